"""Frames of other libraries, such as Polars, Arrow and DuckDB, as pandas frames over the same memory."""

from typing import Any, Protocol, TypeVar, overload

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core.base.errors import ReadError
from mlr_core.reading.grid import check_width

Other = TypeVar("Other")
_POLARS_CATEGORICAL = b"_PL_CATEGORICAL"
"""How the key starts with which Polars marks a Categorical, as against an Enum."""


class ArrowFrame(Protocol):
    """Any table with Arrow's stream interface: a Polars frame, an Arrow table or reader, or a DuckDB relation."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Frame = pd.DataFrame | ArrowFrame


@overload
def as_pandas(data: Frame) -> pd.DataFrame: ...
@overload
def as_pandas(data: ArrowFrame | Other) -> pd.DataFrame | Other: ...
def as_pandas(data: Any) -> Any:
    """A frame of another library as a pandas frame. Anything else is returned as it is.

    A stream may be good for only one reading, so this comes before any other use of it.
    """
    kind = type(data)
    if not hasattr(kind, "__arrow_c_stream__"):
        if hasattr(kind, "collect"):
            raise ReadError(f"A {kind.__name__} has no rows yet; call its collect() first.")
        return data
    if isinstance(data, pd.DataFrame | pd.Series):
        return data
    try:
        table = pa.RecordBatchReader.from_stream(data).read_all()
    except (pa.ArrowException, OSError) as error:
        raise ReadError(f"This {kind.__name__} cannot be read as a table: {_cause(error)}.") from None
    check_width(table.num_columns)
    fields = {place: field for place, field in enumerate(table.schema) if not field.name.startswith("__index_level_")}
    # DuckDB's only dictionaries are its enums, which are ordered, though its stream does not say so.
    ordered = "duckdb" in kind.__module__
    columns = {place: _column(table.column(place), field, ordered) for place, field in fields.items()}
    frame = pd.DataFrame(columns, index=pd.RangeIndex(table.num_rows), copy=False)
    return frame.set_axis([field.name for field in fields.values()], axis="columns")


def _cause(error: Exception) -> str:
    message = str(error).partition("\n")[0].removesuffix(".")
    if "non-struct" in message:
        return "it is a single column, so put it in a frame"
    if "format string" in message:
        return f"a column has a type that Arrow lacks, such as Int128, so cast it ({message})"
    return message


def _column(cells: Any, field: Any, ordered: bool) -> Any:
    """Plain numbers as a NumPy array, and any other column in its Arrow type. One unbroken column is not copied."""
    kind = cells.type
    if pa.types.is_floating(kind) or (pa.types.is_integer(kind) and not cells.null_count):
        return np.asarray(_whole(cells))
    if pa.types.is_run_end_encoded(kind):
        return _column(pc.run_end_decode(cells), field, ordered)
    if pa.types.is_string_view(kind):  # pandas cannot compute with views
        cells = cells.cast(pa.large_string())
    elif pa.types.is_dictionary(kind):
        # A Polars Categorical sorts by its text, and its dictionary is only the order in which levels turned up.
        by_text = any(key.startswith(_POLARS_CATEGORICAL) for key in field.metadata or ())
        cells = _category(cells, ordered or kind.ordered, by_text)
    return pd.arrays.ArrowExtensionArray(cells)


def _whole(cells: Any) -> Any:
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()


def _category(cells: Any, ordered: bool, by_text: bool) -> Any:
    """A dictionary column with one dictionary for all its chunks, in the dictionary's order or sorted `by_text`."""
    kind = cells.type
    values = pa.large_string() if pa.types.is_string_view(kind.value_type) else kind.value_type
    whole = _whole(cells.cast(pa.dictionary(pa.int32(), values, ordered)))
    if not by_text:
        return whole
    levels = whole.dictionary.sort()
    return pa.DictionaryArray.from_arrays(pc.index_in(whole.dictionary, levels).take(whole.indices), levels)
