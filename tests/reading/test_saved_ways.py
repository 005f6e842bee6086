import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.reading import read
from tests.reading import saved


def plain(table):
    frame = table.frame.set_axis(saved.NAMES, axis="columns")
    return frame.astype({"region": "str", "rent": float})


def estimates(table):
    return mlr.Study(table, target=table.frame.columns[-1]).fit().coefficients["estimate"].to_numpy()


def test_a_clean_file_is_read_exactly_and_without_remark():
    table = read(saved.text())
    pd.testing.assert_frame_equal(plain(table), saved.frame().astype({"rent": float}).set_axis(range(1, 13)))
    assert list(table.kinds.values()) == ["text", "date", "category", "number", "number", "number", "number"]
    assert table.notes == ()


@pytest.mark.parametrize("way", saved.WAYS)
def test_every_way_of_saving_gives_the_same_cells_and_coefficients(way):
    clean, table = read(saved.text()), read(saved.WAYS[way]())
    assert [name.replace("area", "área") for name in table.frame] == saved.NAMES
    assert list(table.kinds.values()) == list(clean.kinds.values())
    pd.testing.assert_frame_equal(plain(table), plain(clean), check_exact=True)
    assert estimates(table) == pytest.approx(estimates(clean), rel=1e-12)


def test_without_a_header_every_row_is_data():
    table = read(saved.text(saved.ROWS[1:], names=saved.ROWS[0]))
    assert list(table.frame)[:2] == ["Column 1", "Column 2"]
    assert estimates(table) == pytest.approx(estimates(read(saved.text())), rel=1e-12)


@pytest.mark.parametrize("delimiter", [" ", "\t", ","])
def test_the_short_header_that_r_writes(delimiter):
    table = read(saved.text(names=saved.NAMES[1:], delimiter=delimiter))
    assert list(table.frame) == ["(unnamed)", *saved.NAMES[1:]]
    pd.testing.assert_frame_equal(plain(table), plain(read(saved.text())))
