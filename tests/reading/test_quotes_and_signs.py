"""Quotes after a backslash, signs in older encodings, and patterns that every Python 3.11 matches alike."""

import ast
import csv
import re
from pathlib import Path

import pandas as pd
import pytest

import mlr_app
import mlr_core
from mlr_core.reading import files, read
from mlr_core.reading.formats import text

CELLS = ['say "hi"', '5" disk', '12"', '"Big" Al, jr', 'a "b", c', 'two "long"\nlines', "plain"]


@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("shortcut", [range(0), range(2**30)])
def test_a_quote_after_a_backslash_is_a_quote(quoting, separator, shortcut, monkeypatch):
    monkeypatch.setattr(files, "_SHORTCUT_BYTES", shortcut)
    monkeypatch.setattr(text, "_PIECE_BYTES", 101)
    for cells in (CELLS * 30, ["plain"] * 50 + CELLS[:2]):
        frame = pd.DataFrame({"x": [n + 0.5 for n in range(len(cells))], "s": cells, "y": 2})
        content = frame.to_csv(index=False, sep=separator, quoting=quoting, doublequote=False, escapechar="\\")
        assert read(content.encode()).frame.s.tolist() == cells


@pytest.mark.parametrize(
    ("content", "cells"),
    [
        (r'"s" "y"|"say \"hi\" now" 1|"5\" disk" 2', ['say "hi" now', '5" disk']),
        (r"s,y|5\" disk,1|b,2", ['5" disk', "b"]),
        (r's,t|"C:\data\","a"|"D:\","b"', ["C:\\data\\", "D:\\"]),
        (r's,y|"a\""b""",1|"c",2', ['a\\"b"', "c"]),
    ],
)
def test_other_backslashes(content, cells):
    assert read(content.replace("|", "\n").encode()).frame.s.tolist() == cells


@pytest.mark.parametrize("name", ["temp °C", "café", "Málaga", "naïve", "cost £m", "m³"])
@pytest.mark.parametrize("sign", ["£", "¥", "£ "])
def test_a_currency_sign_stays_one(name, sign):
    table = read(f"{name},y\n1,{sign}1\n2,{sign}25.50\n".encode("cp1252"))
    assert (list(table.frame), table.frame.y.tolist(), table.units["y"]) == ([name, "y"], [1, 25.5], sign.strip())


def test_a_polish_letter_stays_one():
    assert read("miasto;linia\nŁódź;Ł1\nWrocław;Ł2\n".encode("cp1250")).frame.linia.tolist() == ["Ł1", "Ł2"]


def is_possessive(pattern):
    """Whether a quantifier is followed by a plus, outside character sets and escapes."""
    return bool(re.search(r"[*+?}]\+", re.sub(r"\\.|\[\^?\]?(?:\\.|[^\]])*\]", "x", pattern)))


def test_no_pattern_has_a_possessive_quantifier():
    """Python 3.11.2, which Debian 12 ships, matches them wrongly."""
    assert is_possessive('(?:[^"]|"")*+') and not is_possessive(r"[*+]\++")
    found = []
    for path in (path for package in (mlr_core, mlr_app) for path in Path(package.__file__).parent.rglob("*.py")):
        source = path.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(source)) if re.search(r"(?m)^import re$", source) else ():
            value = node.value if isinstance(node, ast.Constant) else None
            value = value.decode("latin-1") if isinstance(value, bytes) else value
            if isinstance(value, str) and is_possessive(value) and re.search(r"[(\[\\]", value):
                found.append((path.name, value))
    assert not found
