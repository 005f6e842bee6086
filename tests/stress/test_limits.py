"""The limits on terms, formulas and model files refuse before the memory is spent. The reader's have their own test."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from mlr_core.exports.model_file import MAX_MODEL_BYTES

pytestmark = pytest.mark.slow

MODEL = Path(__file__).parents[1] / "exports" / "format-1.json"
UNDER_A_CAP = """
import json, resource, sys
import numpy as np, pandas as pd
import mlr_core as mlr
from mlr_core.base.errors import MlrError

rows, random = 200_000, np.random.default_rng(0)
tall = pd.DataFrame({name: random.integers(0, 450, rows) for name in "abcdef"} | {"y": random.normal(size=rows)})
tall["x"] = np.arange(rows)
wide = pd.DataFrame(random.normal(size=(20, 2100))).add_prefix("x")
in_use = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_DATA, (in_use + 2**30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for kind, given in json.load(sys.stdin):
    try:
        if kind == "model":
            mlr.load_model(given)
        else:
            mlr.Study({"tall": tall, "wide": wide}[kind], formula=given).fit()
        print("accepted", flush=True)
    except MlrError as error:
        print(error, flush=True)
"""
MANY = " + ".join(f"x{number}" for number in range(1, 200))
FORMULAS = [
    ("tall", "y ~ C(a) + C(b) + C(c) + C(d) + C(e)", "coded columns"),
    ("tall", "y ~ C(a):C(b):C(c):C(d):C(e):C(f)", "coded columns"),
    ("tall", "y ~ C(x)", "coded columns"),
    ("tall", "y ~ " + "a + " * 100_000 + "b", "characters"),
    ("tall", "y ~ I(a^999999999)", "power"),
    ("tall", "y ~ (a + b)^" + "9" * 5000, "accepted"),  # it is a * b, as from the second power on
    ("tall", "y ~ (a + b)^9^9^9", "accepted"),
    ("wide", "x0 ~ .", "limit"),
    ("wide", "x0 ~ .^2", "limit"),
    ("wide", f"x0 ~ ({MANY})^3", "expands to over"),
    ("wide", f"x0 ~ {MANY.replace('+', '*')}", "expands to over"),
    ("wide", f"x0 ~ {MANY.replace('+', '/')}", "parts"),
]


def model_files(folder):
    """Each path, and words of its refusal."""
    sound = json.loads(MODEL.read_bytes())
    text = json.dumps(sound)
    contents = [
        (text, "larger than"),
        (json.dumps(sound | {"factor": sound["factor"] | {"shift": [0.0] * 100_000}}), "damaged"),
        (json.dumps(sound | {"candidates": sound["candidates"] * 5000}), "damaged"),
        (text.replace('"terms": [', '"terms": [' + "[]," * 20_000_000, 1), "larger than"),
        (text.replace('"terms": [', '"terms": [' + "0," * 7_000_000, 1), "damaged"),
        (text.replace('"excluded_rows": [', '"excluded_rows": [' + '"",' * 5_000_000 + '1], "was": [', 1), "damaged"),
    ]
    for number, (content, words) in enumerate(contents):
        (path := folder / f"{number}.json").write_text(content)
        yield "model", str(path), words
    with (folder / "0.json").open("ab") as sparse:
        sparse.truncate(20 * MAX_MODEL_BYTES)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a memory cap")
def test_each_limit_refuses_under_a_memory_cap(tmp_path):
    cases = [*FORMULAS, *model_files(tmp_path)]
    asked = json.dumps([case[:2] for case in cases])
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP], input=asked, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr[-2000:]
    for (_, given, words), refusal in zip(cases, done.stdout.splitlines(), strict=True):
        assert words in refusal, given[:60]
