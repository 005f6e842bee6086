"""Small tools for Arrow's arrays of strings."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core.base.values import Flags

Strings = Any
"""An Arrow array or chunked array of strings; null is an empty cell."""
Places = npt.NDArray[np.int32]
_PADDING = " \t\r\n\x00\u00a0\u2009\u200b\u202f\u3000\ufeff"


def trimmed(cells: Strings) -> Strings:
    """The cells without their padding. A cell of nothing but padding becomes null."""
    bare = pc.utf8_trim(cells, _PADDING)
    empty = pc.equal(bare, "")
    return pc.if_else(empty, None, bare) if pc.any(empty).as_py() else bare


def as_list(cells: Strings) -> list[str]:
    """The cells as Python strings without padding, with '' for an empty one."""
    return pc.utf8_trim(cells, _PADDING).fill_null("").to_pylist()  # type: ignore[no-any-return]


def joined(parts: Iterable[Strings]) -> Strings:
    """Several arrays of cells end to end, without copying them."""
    chunks = (chunk for part in parts for chunk in getattr(part, "chunks", [part]))
    return pa.chunked_array([each if each.type == "string" else each.cast("string") for each in chunks], "string")


def mask(truths: Any) -> Flags:
    """Arrow booleans as NumPy's; null is false."""
    return np.asarray(pc.fill_null(truths, False), dtype=bool)


def matches(cells: Strings, pattern: str) -> Flags:
    """Which cells hold a match of a regular expression."""
    return mask(pc.match_substring_regex(cells, pattern))


def among(cells: Strings, words: Any) -> Flags:
    """Which cells equal one of the words."""
    return mask(pc.is_in(cells, pa.array(list(words), cells.type)))


def as_series(cells: Strings) -> "pd.Series[str]":
    return pd.Series(cells.cast(pa.large_string()), dtype="str")


def sample(cells: Strings, size: int = 100) -> list[str]:
    """About `size` filled cells, from a few places down the column."""
    filled = cells.drop_null() if cells.null_count > len(cells) / 2 else cells
    starts = range(0, len(filled), max(len(filled) // 4 + 1, size // 4))
    return [cell for start in starts for cell in as_list(filled.slice(start, size // 4)) if cell]


def distinct(cells: Strings) -> tuple[Strings, Places]:
    """The different cells, and each row's place among them: -1 when empty."""
    coded = pc.dictionary_encode(cells)
    coded = coded.combine_chunks() if isinstance(coded, pa.ChunkedArray) else coded
    return coded.dictionary, pc.fill_null(coded.indices, -1).to_numpy()


def spellings_of(cells: Strings) -> tuple[Strings, Places]:
    """The different cells once their padding is trimmed, and each row's place among them: -1 when empty."""
    padded, places = distinct(cells)
    spellings, merged = distinct(trimmed(padded))
    return spellings, places if len(spellings) == len(padded) else spread(merged, places, np.int32(-1))


def spread(values: npt.ArrayLike, places: Places, empty: Any) -> npt.NDArray[Any]:
    """A value for each row, from one for each different cell. An empty cell gets `empty`."""
    return np.append(np.asarray(values, np.asarray(empty).dtype), empty)[places]


def cast(cells: Strings, to: Any) -> npt.NDArray[Any] | None:
    """The cells converted to an Arrow type; None unless every cell converts."""
    try:
        pc.cast(cells[:500], to)  # failing on a long column is slow
        return np.asarray(pc.cast(cells, to))
    except pa.ArrowInvalid:
        return None
