"""Words as the levels of a category, or as free text. This rule takes whatever the others leave."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core.base import text
from mlr_core.base.strings import Places, Strings, among, as_series, distinct, spread
from mlr_core.base.values import in_order, label_of
from mlr_core.reading.columns import SourceColumn, kind_of
from mlr_core.reading.numerals import NA_WORDS, NO_NUMBER, SHEET_ERRORS

_FEW_LEVELS = 6
_LONGEST_TYPED_DECIMAL = 16
_TRUTHS = {"true", "false"}


def propose(column: SourceColumn) -> Any:
    """The column as a category or as text, with a note if it was nearly numbers or dates."""
    if column.kind == "text" and column.context.reading.rest_as_text:
        return as_series(column.cells.text()).array
    values = as_words(column)
    partly_parsed = None if column.kind else (column.cells.dates or column.cells.numbers)
    strays = column.cells.strays(partly_parsed.unread) if partly_parsed else []
    if partly_parsed and 0 < len(strays) <= 3 * np.sum(~np.isnan(partly_parsed.values)):
        why = f"{text.count(len(strays), 'cell')} such as {text.excerpt(strays[0].as_py())}"
        what = "dates" if column.cells.dates else "numbers"
        column.record_kind(kind_of(values), f"was not read as {what} because of {why}")
    elif kind_of(values) == "category" and sum(not re.search(r"[^\W\d]", level) for level in values.categories) > 12:
        column.record_kind("category", f"is a category, as {text.excerpt(values.categories[-1])} is no number")
    return values


def as_words(column: SourceColumn, among_digits: bool = False) -> Any:
    """The cells as a Categorical if they are levels, and otherwise as text. `among_digits` is for identifiers."""
    spellings, places = column.cells.spellings
    if column.context.grid.delimiter and pc.any(pc.starts_with(spellings, "'")).as_py():
        spellings, merged = distinct(pa.array([text.from_spreadsheet(cell) for cell in spellings.to_pylist()]))
        places = spread(merged, places, np.int32(-1))
    if column.kind != "text":
        codes = {f"{code:.12g}" for code in (*column.context.reading.missing_codes, *column.overrides.missing_codes)}
        signs_for_blank = NO_NUMBER if among_digits else _blank_words(column, spellings)
        is_blank = among(spellings, codes | signs_for_blank)
        if is_blank.any():
            column.blank(spread(is_blank, places, False))
            spellings = spellings.filter(~is_blank)
            places = spread(np.where(is_blank, -1, np.cumsum(~is_blank) - 1), places, np.int32(-1))
    if column.kind == "category" or (not column.kind and _are_levels(spellings, places)):
        labels = _fold_spellings(column, [unicodedata.normalize("NFC", word) for word in spellings.to_pylist()], places)
        if column.rule("fold_levels") is not False:
            labels = [_without_binary_noise(label) for label in labels]
        return categorical(labels, places, in_order(set(labels)))
    return as_series(spellings.take(pa.array(places, mask=places < 0))).array


def _without_binary_noise(label: str) -> str:
    """A decimal with more digits than people type, such as 0.30000000000000004, as the level that its number has."""
    is_long_decimal = len(label) > _LONGEST_TYPED_DECIMAL and re.fullmatch(r"-?(0|[1-9][0-9]{0,9})\.[0-9]+", label)
    return label_of(float(label)) if is_long_decimal and repr(float(label)) == label else label


def _blank_words(column: SourceColumn, spellings: Strings) -> frozenset[str]:
    """The words that mean no value in this column.

    NA is a level where it is one more short upper-case code, as North America is among EU and APAC.
    """
    is_level = column.rule("na_is_level")
    na_words = spellings.filter(among(spellings, NA_WORDS)).to_pylist()
    others = [word for word in spellings[:1000].to_pylist() if word not in NA_WORDS and word not in SHEET_ERRORS]
    long = {word for word in others if len(word) > 1} - {"TRUE", "FALSE", "YES", "NO"}
    are_codes = bool(long) and all(re.fullmatch(r"[A-Z][A-Z0-9&/-]{0,4}", word) for word in others)
    if is_level is None and na_words:
        is_label = column.kind == "category" and (not others or any(re.fullmatch(r"0\d+", word) for word in others))
        is_level = na_words == ["NA"] and (is_label or (are_codes and not _numbers_use_na(column)))
        if is_level:
            column.note("na_level", "holds “NA”, which was read as a level and not as a blank")
    if na_words:
        column.choose(text.names(na_words), "na_is_level", is_level, {True: "a level", False: "blank"})
    if is_level is not None or not are_codes:
        column.settled["na_is_level"] = bool(is_level)
    return SHEET_ERRORS if is_level else SHEET_ERRORS | NA_WORDS


def _numbers_use_na(column: SourceColumn) -> bool:
    """Whether any column of numbers in the table writes its blanks as NA."""
    numeric = (other.cells for other in column.context.columns if other.cells.is_numeric)
    return any(among(cells.text_at(cells.numbers.unread), ["NA"]).any() for cells in numeric if cells.numbers)


def _are_levels(spellings: Strings, places: Places) -> bool:
    """Whether the words are a category's levels: at most half are distinct, or a tiny table repeats a few."""
    filled = int(np.count_nonzero(places >= 0))
    different = len(spellings)
    if filled / 2 < different <= 1000:
        keys = {text.spelling_key(spelling) for spelling in spellings.to_pylist()}
        different = 0 if keys <= _TRUTHS else len(keys)
    return bool(different <= filled / 2 or different < min(filled, _FEW_LEVELS + 1))


def _fold_spellings(column: SourceColumn, words: list[str], places: Places) -> list[str]:
    """The level of each spelling, which is the most frequent one that differs from it only in case or spacing."""
    keys = list(map(text.spelling_key, words))
    fold = column.rule("fold_levels") is not False
    most_frequent_first = np.arange(len(words))
    if len(set(keys)) < len(keys):  # only then does it matter
        most_frequent_first = np.argsort(-np.bincount(places + 1)[1:], kind="stable")
    level_of = {keys[at]: words[at] for at in most_frequent_first[::-1]}  # the last one written wins
    are_genotypes = len(level_of) == 1 and all(len(word) <= 2 for word in words)  # in AA, Aa and aa, case is all
    labels = [level_of[key] for key in keys] if fold and not are_genotypes else words
    changed = [(old, new) for old, new in zip(words, labels, strict=True) if old != new]
    pairs = [f"{text.excerpt(old)} as {text.excerpt(new)}" for old, new in changed]
    if pairs:
        column.note("spellings", f"has spellings of one level, which were joined: {text.listing(pairs, most=5)}")
    if pairs or (column.overrides.fold_levels is False and not column.context.reading.borrowed):
        column.choose("Similar spellings", "fold_levels", fold, {True: "one level", False: "apart"})
    return labels


def categorical(labels: list[str], places: Places, levels: list[str], ordered: bool = False) -> pd.Categorical:
    """A Categorical with these levels, in which each row has the label at its position in `places`."""
    code_of = {level: code for code, level in enumerate(levels)}
    codes = spread([code_of.get(label, -1) for label in labels], places, np.int32(-1))
    return pd.Categorical.from_codes(codes, pd.Index(levels, dtype="str"), ordered=ordered, validate=False)
