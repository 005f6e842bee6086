"""Block by block, and on a cluster, the numbers are those of the table in memory."""

import os
import signal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mlr_core import FileBlocks, MlrError, Recipe, Study, progress
from mlr_core.choices.recipe import Reading
from mlr_core.data.partitions import is_large
from tests.tables import mixed

FORMULA = "y ~ scale(a) + log(b) + c * g + h"


@pytest.fixture
def frame():
    """Sorted so that most blocks lack a level, with blanks, and one level spelt otherwise at the end."""
    frame = mixed(900).sort_values("g", ignore_index=True)
    frame.loc[[5, 450, 899], "a"] = frame.loc[700, "h"] = np.nan
    frame.loc[800:, "h"] = frame.h.str.upper()
    return frame


def written(frame, folder, ending, parts=3):
    folder.mkdir(exist_ok=True)
    for number, rows in zip([2, 9, 10][:parts], np.array_split(frame.index, parts), strict=True):
        part, path = frame.loc[rows], folder / f"part.{number}.{ending}"
        part.to_csv(path, index=False) if ending == "csv" else part.to_parquet(path, index=False)
    return folder if parts > 1 else path


def assert_same(study, expected):
    pd.testing.assert_frame_equal(study.fit().coefficients, expected.fit().coefficients, rtol=1e-9)
    assert study.prepared.dropped_rows().to_dict() == expected.prepared.dropped_rows().to_dict()


@pytest.mark.parametrize(("ending", "parts"), [("csv", 1), ("csv", 3), ("parquet", 1), ("parquet", 3)])
@pytest.mark.parametrize(
    "options", [{"exclude_rows": [2, 640]}, {"missing": "mean", "weights": "w", "se": "hc3"}, {"cluster": "firm"}]
)
def test_blocks_give_the_numbers_of_the_whole(frame, tmp_path, ending, parts, options):
    blocks = FileBlocks(written(frame, tmp_path / "data", ending, parts), rows_per_block=100)
    assert_same(Study(blocks, formula=FORMULA, **options), Study(frame, formula=FORMULA, **options))


def test_a_folder_is_read_in_blocks_with_progress_and_can_be_searched(frame, tmp_path):
    folder = written(frame, tmp_path / "data", "csv")
    (folder / "_SUCCESS").touch()
    assert is_large(folder)
    assert not is_large(folder / "part.2.csv")
    assert Study(folder, "y").select("best").terms == Study(frame, "y").select("best").terms
    calls = []
    with progress.watched(lambda *call: calls.append(call)):
        assert sum(FileBlocks(folder).map(len)) == 900
    assert [call for call in dict.fromkeys(calls) if call[0]] == [(n / 3, "Pass 1 over the rows") for n in (1, 2, 3)]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"missing": "median"}, "median"),
        ({"outliers": "iqr"}, "quartiles"),
        ({"test_size": 0.2}, "test share"),
        ({"se": "hac"}, "Newey–West"),
        ({"recipe": Recipe().with_rule("a", missing="mode")}, "most frequent"),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(frame, tmp_path, options, words):
    with pytest.raises(MlrError, match=f"{words}.* block by block"):
        Study(written(frame, tmp_path / "data", "csv"), formula="y ~ a", **options).fit()


@pytest.mark.parametrize(
    ("last", "words"),
    [
        (lambda rows: rows.drop(columns="c"), "do not both have “c”"),
        (lambda rows: rows.assign(c=rows.h), "“c” is a number"),
    ],
)
def test_files_that_disagree_are_refused(frame, tmp_path, last, words):
    folder = written(frame, tmp_path / "data", "csv")
    last(frame).to_csv(folder / "part.11.csv", index=False)
    with pytest.raises(MlrError, match=words):
        Study(folder, "y").fit()


def test_columns_in_another_order_or_all_blank_are_matched(frame, tmp_path):
    folder = written(frame, tmp_path / "data", "csv")
    more = frame[:50].assign(h=None, c=np.nan)
    more.iloc[:, ::-1].to_csv(folder / "part.11.csv", index=False)
    assert_same(Study(folder, formula="y ~ a + g"), Study(pd.concat([frame, more]), formula="y ~ a + g"))


def test_dates_that_read_either_way_are_refused_until_their_order_is_given(frame, tmp_path):
    days = [f"{1 + row % 12:02}/{1 + row % 5:02}/2024" for row in range(len(frame))]
    path = written(frame.assign(day=days), tmp_path / "data", "csv", parts=1)
    with pytest.raises(MlrError, match="day or the month come first"):
        Study(FileBlocks(path, rows_per_block=100), formula="y ~ month(day)").fit()
    day_first = FileBlocks(path, Reading(day_first=True), rows_per_block=100)
    assert Study(day_first, formula="y ~ month(day)").fit().term_tests.df.tolist() == [4]


def test_a_file_that_changes_between_passes_is_refused(frame, tmp_path):
    path = written(frame, tmp_path / "data", "csv", parts=1)
    study = Study(FileBlocks(path), "y")
    assert study.prepared.counts.read == 900
    frame[:800].to_csv(path, index=False)
    with pytest.raises(MlrError, match="changed while"):
        study.fit()


@pytest.mark.slow
def test_a_dask_frame_with_an_empty_partition(frame):
    dask_frames = pytest.importorskip("dask.dataframe")
    parts = dask_frames.from_pandas(frame, npartitions=9)
    options = {"formula": FORMULA, "se": "hc1", "exclude_rows": [300]}
    assert_same(Study(parts.map_partitions(lambda rows: rows.loc[100:]), **options), Study(frame[100:], **options))


@pytest.mark.slow
def test_a_cluster_gives_the_same_coefficients_also_when_a_worker_dies(frame, tmp_path, capsys):
    distributed = pytest.importorskip("distributed")
    import json

    import dask.dataframe

    from mlr_app.cli import main

    expected = Study(frame, formula=FORMULA)
    killed = tmp_path / "killed"

    def die_once(rows):
        if rows.index[0] == 450 and armed.exists() and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return rows

    armed = tmp_path / "armed"
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        with distributed.Client(cluster):
            parts = dask.dataframe.from_pandas(frame, npartitions=6)
            study = Study(parts.map_partitions(die_once, meta=parts._meta), formula=FORMULA)
            assert study.prepared.counts.read == 900
            armed.touch()
            assert_same(study, expected)
            assert killed.exists()
        folder = written(frame, tmp_path / "data", "parquet")
        assert main(["fit", str(folder), "--formula", FORMULA, "--scheduler", cluster.scheduler_address, "--json"]) == 0
    estimates = [each["estimate"] for each in json.loads(capsys.readouterr().out)["coefficients"]]
    assert_allclose(estimates, expected.fit().coefficients.estimate)
