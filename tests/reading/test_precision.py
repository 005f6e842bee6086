"""Single precision means the decimal that was typed, from every source."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import mlr_core as mlr
from mlr_core.reading import Table, read, read_blocks
from mlr_core.reading.precision import untruncated, widened

DOSES = [0.1, 0.2, 0.3, 0.7, 1234.567, 3e10] * 4
FRAME = pd.DataFrame({"dose": np.array(DOSES, "float32"), "y": np.arange(24.0) ** 2 % 7})


def stata():
    FRAME.to_stata(stream := io.BytesIO(), write_index=False)
    return read(stream.getvalue())


SOURCES = {
    "Parquet": lambda: read(FRAME.to_parquet()),
    "Stata": stata,
    "a DataFrame": lambda: Table.from_frame(FRAME),
    "nullable": lambda: Table.from_frame(FRAME.astype({"dose": "Float32"})),
    "sparse": lambda: Table.from_frame(FRAME.astype({"dose": pd.SparseDtype("float32")})),
    "objects": lambda: Table.from_frame(FRAME.assign(dose=pd.Series([0.1, *FRAME.dose.to_numpy()[1:]], dtype=object))),
}


@pytest.mark.parametrize("source", SOURCES)
def test_every_source_gives_the_decimals(source):
    table = SOURCES[source]()
    assert table.frame.dose.tolist() == DOSES and table.as_typed().dose[2] == "0.2"
    assert mlr.Study(table, "y", where="dose <= 0.2").model.n == 8


def test_blocks_give_the_decimals(tmp_path):
    FRAME.to_parquet(path := tmp_path / "t.parquet")
    assert pd.concat(block.frame for block in read_blocks(path, rows_per_block=10)).dose.tolist() == DOSES


def test_half_precision():
    assert Table.from_frame(pd.DataFrame({"x": np.array([0.1, 0.2], "float16")})).frame.x.tolist() == [0.1, 0.2]


@pytest.mark.parametrize("rows", [1, 3, 300])
@pytest.mark.parametrize("dtype", ["float32", "Float32"])
def test_new_rows_give_the_decimals(rows, dtype):
    model = mlr.Study(FRAME[FRAME.dose < 1], formula="y ~ dose + I(dose <= 0.2)").model
    typed = pd.DataFrame({"dose": [0.2] * rows})
    assert model.predict(typed.astype(dtype)).predicted.tolist() == model.predict(typed).predicted.tolist()
    assert (
        model.predict({"dose": np.float32(0.2)}).predicted.tolist() == model.predict({"dose": 0.2}).predicted.tolist()
    )


def test_any_single_widens_to_the_decimal_that_arrow_prints():
    any_bits = np.random.default_rng(0).integers(0, 2**32, 200_000, dtype=np.uint32).view("float32")
    for singles in (any_bits, (2.0 ** np.arange(-149, 128)).astype("float32"), np.float32([0, np.inf, np.nan, -0.3])):
        printed = pa.array(singles).cast(pa.string()).cast(pa.float64())
        np.testing.assert_array_equal(widened(singles), printed)


@pytest.mark.parametrize("stored_bytes", [4, 5, 6, 7])
def test_the_short_numbers_of_sas(stored_bytes):
    typed = np.array([0.2, -0.3, 12.35, 0.5, 7, 0.00071, np.nan])
    dropped = np.uint64(64 - 8 * stored_bytes)
    cut = (typed.view(np.uint64) >> dropped << dropped).view(float)
    np.testing.assert_array_equal(untruncated(cut, stored_bytes), typed)
