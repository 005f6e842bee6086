"""Whatever the bytes, the answer is a well-formed Table or an MlrError."""

import random

import pytest

from mlr_core.base.errors import MlrError
from mlr_core.choices.recipe import Reading
from mlr_core.reading import preview, read
from tests.reading import saved

CELLS = [
    *[
        "",
        " ",
        "1",
        "-2.5",
        "1,234",
        "1.234",
        "1 234,5",
        "(3)",
        "$",
        "5%",
        "1e999",
        "-999",
        "٣",
        "²",
        "2020",
        "9" * 400,
    ],
    *[
        "NA",
        "#N/A",
        "Total",
        "Mean",
        "Source: x",
        "m2",
        "a",
        "A",
        "é",
        '"',
        '"a,b"',
        "'",
        "\\",
        "\0",
        "#",
        "---",
        "```",
    ],
    *["01/02/2024", "31/01/2024", "2024-01-31", "2024-13-45", "0000-01-01", "Jan 2024", "date", "45000", "sep=;"],
]
OVERRIDES = [
    *[{}] * 8,
    *[{"header_row": row} for row in (0, 1, 3)],
    *[{"delimiter": mark} for mark in (" ", ";", "'", "\\", "é", "]")],
    *[{"encoding": name} for name in ("utf-16", "ascii", "idna")],
    *[{"units_row": True}, {"footer_rows": 2}, {"decimal": ","}, {"missing_codes": (1,)}],
    *[
        {"kinds": (("a", kind), ("Column 1", kind)), "borrowed": True}
        for kind in ("number", "date", "category", "text")
    ],
]


def generated(rng):
    delimiter, pools = rng.choice(",,;\t |"), [rng.sample(CELLS, rng.randint(1, 4)) for _ in range(rng.randint(1, 5))]
    rows = [[rng.choice(pool if rng.random() < 0.9 else CELLS) for pool in pools] for _ in range(rng.randint(0, 12))]
    lines = [delimiter.join(row) for row in [list("abcde")[: len(pools)]] * rng.randint(0, 1) + rows]
    return rng.choice(["\n", "\r\n", "\r"]).join(lines).encode()


def damaged(content, rng):
    data = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        if (harm := rng.random()) < 0.7:
            data[at : at + 1] = rng.randbytes(1)
        elif harm < 0.9:
            data[at : at + rng.randint(0, 20)] = rng.choice([b"", b'"', b"\n", b"\xff" * 4])
        else:
            del data[at:]
    return bytes(data)


def check(content, overrides):
    try:
        table = read(content, Reading.of(**overrides))
    except MlrError:
        return
    assert list(table.frame.index) == list(range(1, len(table.frame) + 1))
    assert table.frame.columns.is_unique
    assert table.as_typed().shape == table.frame.shape


def test_generated_text():
    rng = random.Random(1)
    for _ in range(150):
        content, overrides = generated(rng), rng.choice(OVERRIDES)
        check(content, overrides)
        preview(content, Reading(**overrides))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("way", "tries"),
    [
        ("accounting", 40),
        ("UTF-16", 30),
        ("aligned", 40),
        ("Parquet", 60),
        ("xlsx", 8),
        ("xls", 8),
        ("SPSS", 4),
        ("Stata", 4),
    ],
)
def test_damaged_files(way, tries):
    rng, content = random.Random(2), saved.WAYS[way]()
    for _ in range(tries):
        check(damaged(content, rng), {})
