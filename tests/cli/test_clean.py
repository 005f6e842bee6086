import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlr_app.cli import main
from mlr_core.reading import read

ROWS = 24
FRAME = pd.DataFrame(
    {
        "id": range(1, ROWS + 1),
        "=x": [np.nan, 500, *np.random.default_rng(0).uniform(size=ROWS - 2)],
        "kind": ["=1+1", 'Café, "bar"', "-", "@home"] * (ROWS // 4),
        "day": pd.date_range("2024-01-01", periods=ROWS),
        "note": [None, *(f"note {row}" for row in range(1, ROWS))],
        "y": [*np.arange(ROWS - 1) / 3, np.nan],
    }
)


@pytest.fixture
def clean(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("in.csv", index=False)

    def run(*options, status=0):
        assert main(["clean", "in.csv", *options]) == status
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out) if "--json" in options else printed.out

    return run


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx", "out.parquet"])
def test_what_is_written_reads_back_the_same_with_columns_set_aside_kept(clean, out):
    result = clean("--out", out, "--exclude-rows", "5", "--json")
    source = read("in.csv").frame
    dropped = [each["row"] for each in result["rows"]["dropped"]]
    assert {1, 5, ROWS} <= set(dropped)
    expected, back = source.drop(dropped).reset_index(drop=True), read(out).frame.reset_index(drop=True)
    pd.testing.assert_frame_equal(back, expected, check_exact=True, check_dtype=False)
    assert not any("guesses" in note for note in result["notes"])


def test_blanks_are_filled_before_fences_and_the_target_never(clean):
    printed = clean("--out", "out.csv", "--target", "y", "--missing", "median", "--outliers", "iqr")
    back = read("out.csv").frame
    assert back["=x"][1] == FRAME["=x"].median() and not {2, ROWS} & set(back["id"])
    assert "outside the IQR fences of “=x”: 2" in printed and "optimistic" in printed


def test_filling_with_no_target_says_so(clean):
    assert any("--target" in note for note in clean("--out", "out.csv", "--missing", "mean", "--json")["notes"])


def test_the_coded_table_and_the_ledger(clean):
    result = clean("--out", "out.csv", "--target", "y", "--coded", "--ledger", "ledger.csv", "--json")
    assert result["columns"][0] == "=x" and "kind[@home]" in result["columns"] and "id" not in result["columns"]
    ledger = pd.read_csv("ledger.csv", index_col="row")
    assert len(ledger) == ROWS and ledger.loc[1].tolist() == ["dropped", "blank in “=x”"]


def test_a_file_that_needs_its_override_again_says_so(clean):
    pd.DataFrame({"x": [*range(20), -999, -999, -999], "y": range(23)}).to_csv("in.csv", index=False)
    notes = clean("--out", "out.csv", "--keep-missing-codes", "--json")["notes"]
    assert any("“x” would be read differently" in note for note in notes)


@pytest.mark.parametrize(
    "options",
    [["--out", "./in.csv"], ["--out", "link.csv"], ["--out", "out.csv", "--ledger", "in.csv"]],
)
def test_the_input_is_never_overwritten(clean, options):
    before = Path("in.csv").read_bytes()
    Path("link.csv").hardlink_to("in.csv")
    assert "overwrite" in clean(*options, status=2)
    assert Path("in.csv").read_bytes() == before and not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--out", "out.csv", "--exclude-rows", "99"], "no row 99"),
        (["--out", "out.csv", "--target", "kind"], "holds categories"),
        (["--out", "out.csv", "--ledger", "out.csv"], "its own file"),
        (["--out", "out.sav"], ".csv, .xlsx or .parquet"),
        (["--out", "absent/out.csv"], "absent/out.csv"),
    ],
)
def test_a_refusal_leaves_an_earlier_output_alone(clean, options, words):
    Path("out.csv").write_text("earlier")
    assert words in clean(*options, status=2)
    assert Path("out.csv").read_text() == "earlier"
