"""Words as the levels of a category, or as free text. This rule takes whatever the others leave."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core import text
from mlr_core.reading.arrays import Places, Strings, among, distinct, spread
from mlr_core.reading.columns import Column, kind_of
from mlr_core.reading.findings import excerpt
from mlr_core.reading.names import unguarded
from mlr_core.reading.numerals import NA_WORDS, NO_NUMBER, SHEET_ERRORS

_FEW_LEVELS = 6
_TRUTHS = {"true", "false"}
_PLAIN_NUMBER = re.compile(r"-?\d+([.,]\d+)?")


def propose(column: Column) -> Any:
    values = as_words(column)
    nearly, what = (column.cells.dates, "dates") if column.cells.dates else (column.cells.numbers, "numbers")
    if not column.kind and nearly and nearly.unread is not None:
        strays = column.cells.strays(nearly.unread)
        if 0 < len(strays) <= 3 * np.count_nonzero(~np.isnan(nearly.values)):
            why = f"{text.count(len(strays), 'cell')} such as {excerpt(strays[0].as_py())}"
            column.chose_kind(kind_of(values), f"{column.quoted} was not read as {what} because of {why}.")
    return values


def as_words(column: Column, blanks: bool = False) -> Any:
    """With `blanks`, every sign for no number is blank, as among digits."""
    if column.kind == "text" and column.context.reading.rest_as_text:
        return _as_text(column.cells.text())
    spellings, places = column.cells.spellings
    if column.context.delimiter and pc.any(pc.starts_with(spellings, "'")).as_py():
        spellings, merged = distinct(pa.array([unguarded(cell) for cell in spellings.to_pylist()]))
        places = spread(merged, places, np.int32(-1))
    if column.kind != "text":
        codes = {f"{code:.12g}" for code in (*column.context.reading.missing_codes, *column.own.missing_codes)}
        is_blank = among(spellings, codes | (NO_NUMBER if blanks else _blank_words(column, spellings)))
        if is_blank.any():
            column.blank(spread(is_blank, places, False))
            spellings = spellings.filter(~is_blank)
            places = spread(np.where(is_blank, -1, np.cumsum(~is_blank) - 1), places, np.int32(-1))
    if column.kind == "category" or (not column.kind and _are_levels(spellings, places)):
        return _as_category(column, spellings, places)
    return _as_text(spellings.take(pa.array(places, mask=places < 0)))


def _as_text(cells: Strings) -> Any:
    return pd.Series(cells.cast(pa.large_string()), dtype="str").array


def _blank_words(column: Column, spellings: Strings) -> frozenset[str]:
    """NA is a level where it is one more short upper-case code, as North America is among EU and APAC."""
    is_level, na_words = column.rule("na_is_level"), spellings.filter(among(spellings, NA_WORDS)).to_pylist()
    others = [word for word in spellings[:1000].to_pylist() if word not in NA_WORDS and word not in SHEET_ERRORS]
    are_codes = (
        all(re.fullmatch(r"[A-Z][A-Z0-9&/-]{0,4}", word) for word in others)
        and any(len(word) > 1 for word in others)
        and not {word.lower() for word in others} <= _TRUTHS | {"yes", "no"}
    )
    if is_level is None and na_words:
        is_only_label = column.kind == "category" and (
            not others or any(re.fullmatch(r"0\d+", word) for word in others)
        )
        is_level = na_words == ["NA"] and (is_only_label or (are_codes and not column.context.numbers_use_na))
        if is_level:
            column.note("na_level", f"“NA” in {column.quoted} was read as a level, not as a blank.")
    if na_words:
        column.choose(text.names(na_words), "na_is_level", is_level, {True: "a level", False: "blank"})
    if is_level is not None or not are_codes:
        column.settled["na_is_level"] = bool(is_level)
    return SHEET_ERRORS if is_level else SHEET_ERRORS | NA_WORDS


def _are_levels(spellings: Strings, places: Places) -> bool:
    """False for text with over half its values distinct, unless a tiny table repeats a few."""
    filled, different = int(np.count_nonzero(places >= 0)), len(spellings)
    if filled / 2 < different <= 1000:
        keys = {text.spelling_key(spelling) for spelling in spellings.to_pylist()}
        if keys <= _TRUTHS:
            return True
        different = len(keys)
    return bool(different <= filled / 2 or different < min(filled, _FEW_LEVELS + 1))


def _as_category(column: Column, spellings: Strings, places: Places) -> pd.Categorical:
    words = [unicodedata.normalize("NFC", spelling) for spelling in spellings.to_pylist()]
    fold, known = column.rule("fold_levels") is not False, (column.context.known_levels or {}).get(column.name, ())
    joined = _folds(words, np.bincount(places + 1, minlength=len(words) + 1)[1:], known) if fold else {}
    if joined:
        pairs = text.listing((f"{excerpt(old)} as {excerpt(new)}" for old, new in joined.items()), most=5)
        column.note("spellings", f"In {column.quoted}, spellings of one level were joined: {pairs}.")
    if joined or (column.own.fold_levels is False and not column.context.reading.borrowed):
        column.choose("Similar spellings", "fold_levels", fold, {True: "one level", False: "apart"})
    labels = [joined.get(word, word) for word in words]
    return categorical(labels, places, in_order(labels))


def in_order(labels: Sequence[str]) -> list[str]:
    """Numbers by value, then words ignoring case."""

    def rank(level: str) -> tuple[bool, float, str, str]:
        is_number = bool(_PLAIN_NUMBER.fullmatch(level))
        return not is_number, float(level.replace(",", ".")) if is_number else 0, level.casefold(), level

    return sorted(set(labels), key=rank)


def categorical(labels: list[str], places: Places, levels: list[str], ordered: bool = False) -> pd.Categorical:
    code_of = {level: code for code, level in enumerate(levels)}
    codes = spread([code_of.get(label, -1) for label in labels], places, np.int32(-1))
    return pd.Categorical.from_codes(codes, pd.Index(levels, dtype="str"), ordered=ordered, validate=False)


def _folds(spellings: list[str], counts: npt.NDArray[np.intp], known: Sequence[str]) -> dict[str, str]:
    """The level that each spelling joins: a `known` one, else the most frequent."""
    groups: dict[str, list[str]] = defaultdict(list)
    for spelling in [*known, *(spellings[index] for index in np.argsort(-counts, kind="stable"))]:
        groups[text.spelling_key(spelling)].append(spelling)
    if len(groups) == 1 and all(len(spelling) <= 2 for spelling in spellings):
        return {}  # genotypes: in AA, Aa and aa the case is all there is
    return {spelling: group[0] for group in groups.values() for spelling in group if spelling != group[0]}
