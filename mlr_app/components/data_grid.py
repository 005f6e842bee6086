"""A table's rows under their source numbers, a window at a time when there are many."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mlr_app import ui
from mlr_core.base import text

MOST_ROWS = 10_000
MOST_CELLS = 150_000
MOST_COLUMNS = 500
_ROW_PIXELS = 30
_HEADER_PIXELS = 35
_DIGIT_PIXELS = 7
_LETTER_PIXELS = 6
_PADDING_PIXELS = 20
_DEFAULT_DECIMALS = 4
_INDEX = "_index"


def grid_options(rows: int, most_pixels: int) -> dict[str, Any]:
    """Return `st.dataframe` options that leave no empty lines, and show half a row where a table goes on."""
    rows_that_fit = (most_pixels - _HEADER_PIXELS) // _ROW_PIXELS
    rows_in_view = rows if rows <= rows_that_fit else rows_that_fit - 0.5
    height = _HEADER_PIXELS + int(_ROW_PIXELS * rows_in_view)
    return {"height": height, "row_height": _ROW_PIXELS, "placeholder": ""}


def with_widths(frame: pd.DataFrame, config: Mapping[str, Any]) -> dict[str, Any]:
    """The column configuration, with each column of numbers as wide as its longest one.

    Streamlit measures only a few rows, and cuts the first digits off a longer number further down.
    """
    sized = dict(config)
    for key, column in [(_INDEX, frame.index.to_series()), *frame.items()]:
        column_config = dict(sized.get(str(key)) or {})
        hidden = str(key) in sized and not column_config
        if column_config.get("width") or hidden or not len(column):
            continue
        heading = column_config.get("label") or str(column.name or "")
        pixels = _DIGIT_PIXELS * _longest_number(column, column_config)
        if pixels > _LETTER_PIXELS * max(len(heading) - 1, 0):
            sized[str(key)] = column_config | {"width": max(pixels, _DIGIT_PIXELS * len(heading)) + _PADDING_PIXELS}
    return sized


def _longest_number(column: pd.Series, config: Mapping[str, Any]) -> int:
    """The characters of the longest number in a column as the grid writes it; 0 for a column of words."""
    if column.dtype.kind not in "fiu":
        return max(map(len, column)) if config.get("alignment") == "right" else 0
    values = column.to_numpy(dtype=float, na_value=np.nan)
    values = values[np.isfinite(values)]
    if not len(values):
        return 0
    pattern = config.get("type_config", {}).get("format") or ""
    if pattern == "plain":
        return max(len(np.format_float_positional(value)) for value in values[np.argsort(np.abs(values))[:20]])
    if given := re.search(r"\.(\d+)f", pattern):
        decimals = int(given[1])
    else:
        decimals = _DEFAULT_DECIMALS if (values % 1).any() else 0
    separator = "," if "," in pattern or pattern == "localized" else ""
    return max(len(f"{end:{separator}.{decimals}f}") for end in (values.min(), values.max()))


def show(frame: pd.DataFrame, key: str, height: int, leading: pd.DataFrame | None = None) -> None:
    """Draw a frame's rows, a page at a time. With `leading`, only its rows are shown, and its columns come first."""
    rows = frame.index if leading is None else leading.index
    columns_shown = min(frame.shape[1], MOST_COLUMNS)
    page_size = min(MOST_ROWS, MOST_CELLS // columns_shown // 100 * 100)
    place = st.container()
    start = 0
    if len(rows) > page_size:
        with st.container(horizontal=True, vertical_alignment="center"):
            start = ui.page_of(range(len(rows)), page_size, key)[0]
            ui.caption(f"{page_size:,} of {text.count(len(rows), 'row')} at a time")
    if columns_shown < frame.shape[1]:
        ui.caption(f"The first {columns_shown:,} of {text.count(frame.shape[1], 'column')} are shown.")
    window = frame.iloc[:, :columns_shown].loc[rows[start : start + page_size]]
    window = pd.DataFrame({name: _readable(column) for name, column in window.items()})
    # Four decimals, the default, would show 0.00004 as 0.
    small = (name for name, column in window.items() if column.dtype.kind == "f" and 0 < column.abs().max() < 0.1)
    config = {str(name): st.column_config.NumberColumn(format="plain") for name in small}
    if leading is not None:
        # A column of the data may have one of these names, so an invisible character keeps them distinct.
        leading_window = (
            leading.iloc[start : start + page_size].rename(columns=lambda name: f"{name}\u2060").astype("str")
        )
        longest = {str(name): max(map(len, [str(name), *cells])) for name, cells in leading_window.items()}
        config |= {
            name: st.column_config.TextColumn(width=min(360, 24 + 6 * letters)) for name, letters in longest.items()
        }
        window = leading_window.join(window)
    window = window.rename_axis("Row")
    place.dataframe(window, column_config=with_widths(window, config), **grid_options(len(window), height))


def _readable(column: pd.Series) -> pd.Series:
    """Return a column as the grid shows it best: categories as text, and dates without a time of midnight."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.astype("str")
    if column.dtype.kind == "M" and column.dropna().dt.normalize().equals(column.dropna()):
        return pd.Series(column.dt.date)
    return column
