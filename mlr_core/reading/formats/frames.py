"""Columns that already have a type, from pandas or Parquet, as cells."""

import json
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core.base.errors import MlrError, ReadError
from mlr_core.reading.grid import CellGrid, Cells, check_size, check_width


def from_pandas(frame: pd.DataFrame) -> CellGrid:
    check_width(frame.shape[1])
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    return CellGrid(names, [_from_series(column) for _, column in frame.items()], is_frame=True)


def _from_series(column: "pd.Series[Any]") -> Cells:
    """Cells from a pandas column of any dtype, sharing its memory where it holds plain numbers or dates."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiuM":
        values = column.to_numpy()
        return Cells(stored=values.astype(float) if dtype.kind == "f" and dtype.itemsize > 8 else values)
    if isinstance(dtype, pd.CategoricalDtype):
        levels = _from_series(pd.Series(dtype.categories)).text().cast(pa.large_string())
        codes = column.cat.codes.to_numpy()
        cells = levels.take(pa.array(codes, mask=codes < 0))
        return Cells(cells, levels=tuple(filter(None, levels.to_pylist())), ordered=bool(dtype.ordered))
    if isinstance(dtype, pd.SparseDtype):
        return _from_series(pd.Series(np.asarray(column)))
    if isinstance(dtype, pd.PeriodDtype):
        return Cells(stored=column.dt.to_timestamp().to_numpy())
    if not isinstance(dtype, pd.IntervalDtype):
        try:
            cells = pa.array(column, from_pandas=True)
            # Arrow copies the bits of any singles that stand among doubles.
            if not (dtype.kind == "O" and cells.type == pa.float64() and np.float32 in set(map(type, column))):
                return _from_arrow(cells)
        except (pa.ArrowException, OverflowError, TypeError, ValueError):
            pass  # objects of several types
    return _from_objects(column.tolist())


def _from_objects(values: list[Any]) -> Cells:
    """Cells from Python objects of mixed types: numbers are stored, and anything else becomes text."""
    numbers = np.full(len(values), np.nan)
    cells: list[str | None] = [None] * len(values)
    for row, value in enumerate(values):
        if isinstance(value, np.float32 | np.float16):
            numbers[row] = float(str(value))
        elif isinstance(value, Real | Decimal) and not isinstance(value, bool):
            numbers[row] = value if not isinstance(value, int) or abs(value) < 1e308 else np.nan
        elif value is not None and value is not pd.NA and value is not pd.NaT:
            cells[row] = str(value).encode(errors="replace").decode()
    return Cells(pa.array(cells, pa.string()), np.where(np.isinf(numbers), np.nan, numbers))


def _from_arrow(cells: Any) -> Cells:
    return replace(_cells_by_arrow_type(cells), arrow=cells)


def _cells_by_arrow_type(cells: Any) -> Cells:
    """Cells from an Arrow array of any type. Durations and times of day become seconds."""
    kind = cells.type
    types = pa.types
    if types.is_dictionary(kind):
        cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
        levels = _from_arrow(cells.dictionary).text().cast(pa.large_string())
        return Cells(levels.take(cells.indices), levels=tuple(filter(None, levels.to_pylist())), ordered=kind.ordered)
    if types.is_boolean(kind):
        return Cells(pc.if_else(cells, "True", "False"), levels=("False", "True"))
    if types.is_integer(kind) and not cells.null_count:
        return Cells(stored=np.asarray(cells))
    if types.is_integer(kind) and max(map(abs, filter(None, pc.min_max(cells).as_py().values())), default=0) > 2**53:
        return Cells(cells.cast(pa.string()))  # a float would lose the last digits
    if types.is_duration(kind) or types.is_time(kind):
        ticks = cells.cast(pa.int32() if types.is_time32(kind) else pa.int64()).cast(pa.float64(), safe=False)
        return Cells(stored=np.asarray(ticks) / 1000 ** ("s", "ms", "us", "ns").index(kind.unit), unit="s")
    if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind) or types.is_null(kind):
        cells = cells.cast(pa.string()) if types.is_decimal(kind) else cells  # its digits round correctly
        values = np.asarray(cells if types.is_floating(kind) else cells.cast(pa.float64(), safe=False))
        return Cells(stored=np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values)
    if types.is_timestamp(kind) or types.is_date(kind):
        local = pc.local_timestamp(cells) if getattr(kind, "tz", None) else cells
        return Cells(stored=np.asarray(local.cast(pa.timestamp("us"), safe=False)))
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return Cells(cells.cast(pa.large_string()))
    return _from_objects(cells.to_pylist())


def from_parquet(source: Any, rows_per_block: int | None = None) -> Iterator[CellGrid]:
    """Read a Parquet file as one grid, or as one grid for each block of rows."""
    import pyarrow.parquet as pq

    try:
        metadata = pq.read_metadata(source)
        check_width(metadata.num_columns)
        schema = metadata.schema.to_arrow_schema()
        strings = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
        categories = _categories(metadata.metadata or {})
        if rows_per_block is None:
            unpacked = sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
            check_size(max(unpacked, 8 * metadata.num_rows * metadata.num_columns))
        # As dictionaries, so that one long string repeated down a column is measured before it is unpacked.
        with pq.ParquetFile(source, read_dictionary=strings, pre_buffer=False) as file:
            rows = 0
            for block in [file.read()] if rows_per_block is None else file.iter_batches(rows_per_block):
                block.validate(full=True)
                pairs = [(field, block[at]) for at, field in enumerate(schema) if "__index_level" not in field.name]
                check_size(sum(_text_bytes(cells) for _, cells in pairs))
                columns = [_from_arrow(_as_written(cells, field, field.name in categories)) for field, cells in pairs]
                rows += len(block)
                yield CellGrid([field.name for field, _ in pairs], columns, share_read=rows / max(metadata.num_rows, 1))
    except MlrError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError, KeyError, TypeError, AttributeError):
        raise ReadError("The Parquet file is damaged or cut short; write it again, or as CSV.") from None


def _categories(file_metadata: dict[bytes, bytes]) -> set[str]:
    """The names of the columns that were written as categories, from Arrow's or pandas's metadata.

    Parquet itself gives back only strings as a dictionary, so categories of numbers would be lost.
    """
    fields = (
        pa.ipc.read_schema(pa.py_buffer(b64decode(file_metadata[b"ARROW:schema"])))
        if b"ARROW:schema" in file_metadata
        else ()
    )
    described = json.loads(file_metadata.get(b"pandas", "{}")).get("columns", ())
    in_pandas = {column["field_name"] for column in described if column["pandas_type"] == "categorical"}
    return in_pandas | {field.name for field in fields if pa.types.is_dictionary(field.type)}


def _as_written(cells: Any, field: Any, is_category: bool) -> Any:
    """A column in the type that it had before it was written to Parquet."""
    if not is_category or pa.types.is_dictionary(field.type):
        return cells.cast(field.type)
    cells = cells.cast(field.type)
    levels = pc.unique(cells).drop_null().sort()
    return pa.DictionaryArray.from_arrays(pa.chunked_array(pc.index_in(cells, levels)).combine_chunks(), levels)


def _text_bytes(cells: Any) -> int:
    """The bytes that a dictionary of strings would take once unpacked; 0 for any other column."""
    if not pa.types.is_dictionary(cells.type) or cells.type.value_type not in (pa.string(), pa.large_string()):
        return 0
    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    return sum(pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0 for chunk in chunks)
