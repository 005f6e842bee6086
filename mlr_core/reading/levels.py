"""Words as the levels of a category, or as free text."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core import text
from mlr_core.reading.grid import Cells, distinct, mask, spread, trimmed
from mlr_core.reading.numerals import NA_WORDS, SHEET_ERRORS

_FEW_LEVELS = 6
_TRUTHS = {"true", "false"}
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)([.,]\d+)?")


@dataclass(frozen=True)
class Words:
    spellings: Cells
    places: npt.NDArray[np.int32]
    """Each row's place among the spellings: -1 when blank."""

    @classmethod
    def of(cls, cells: Cells) -> "Words":
        padded, places = distinct(cells)
        spellings, merged = distinct(trimmed(padded))
        return cls(spellings, spread(merged, places, np.int32(-1)))

    def among(self, words: Iterable[str]) -> npt.NDArray[np.bool_]:
        return mask(pc.is_in(self.spellings, pa.array(list(words), self.spellings.type)))

    def na_words(self) -> list[str]:
        return list(self.spellings.filter(self.among(NA_WORDS)).to_pylist())

    def without(self, blanks: Iterable[str]) -> "Words":
        kept = ~self.among(blanks)
        if kept.all():
            return self
        moved = np.where(kept, np.cumsum(kept) - 1, -1)
        return Words(self.spellings.filter(kept), spread(moved, self.places, np.int32(-1)))

    def unguarded(self) -> "Words":
        """'=1+1 as =1+1."""
        if not pc.any(pc.starts_with(self.spellings, "'")).as_py():
            return self
        spellings, merged = distinct(pa.array([unguarded(cell) for cell in self.spellings.to_pylist()]))
        return Words(spellings, spread(merged, self.places, np.int32(-1)))

    def are_levels(self) -> bool:
        """False for text with over half its values distinct, unless a tiny table repeats a few."""
        filled, different = int(np.count_nonzero(self.places >= 0)), len(self.spellings)
        if filled / 2 < different <= 1000:
            keys = {text.spelling_key(spelling) for spelling in self.spellings.to_pylist()}
            if keys <= _TRUTHS:
                return True
            different = len(keys)
        return bool(different <= filled / 2 or different < min(filled, _FEW_LEVELS + 1))

    def as_text(self) -> "pd.Series[str]":
        cells = self.spellings.take(pa.array(self.places, mask=self.places < 0))
        return pd.Series(cells.cast(pa.large_string()), dtype="str")


def unguarded(cell: str) -> str:
    """Without the apostrophe that a download puts before what a spreadsheet would run."""
    return cell[1:] if cell.startswith("'") and text.for_spreadsheet(cell[1:]) == cell else cell


def na_is_a_code(words: Words, numbers_use_na: bool, forced: bool) -> bool:
    """Whether NA is one more short upper-case code, as North America is among EU and APAC."""
    if words.na_words() != ["NA"]:
        return False
    others = words.without(NA_WORDS | SHEET_ERRORS).spellings[:1000].to_pylist()
    if forced and (not others or any(re.fullmatch(r"0\d+", other) for other in others)):
        return True
    return not numbers_use_na and are_codes(others)


def are_codes(labels: list[str]) -> bool:
    return (
        all(re.fullmatch(r"[A-Z][A-Z0-9&/-]{0,4}", label) for label in labels)
        and any(len(label) > 1 for label in labels)
        and not {label.lower() for label in labels} <= _TRUTHS | {"yes", "no"}
    )


def _order(level: str) -> tuple[bool, float, str, str]:
    is_number = bool(_PLAIN_NUMBER.fullmatch(level))
    return not is_number, float(level.replace(",", ".")) if is_number else 0, level.casefold(), level


def as_category(words: Words, fold: bool, known: Sequence[str] = ()) -> tuple[pd.Categorical, dict[str, str]]:
    """The column, and the level that each folded spelling joined: a `known` one, else the most frequent."""
    spellings = [unicodedata.normalize("NFC", spelling) for spelling in words.spellings.to_pylist()]
    joined = _folds(spellings, np.bincount(words.places + 1)[1:], known) if fold else {}
    labels = [joined.get(spelling, spelling) for spelling in spellings]
    levels = sorted(set(labels), key=_order)
    return _categorical(words, labels, levels), joined


def as_declared(words: Words, levels: Sequence[str], ordered: bool) -> pd.Categorical:
    labels = words.spellings.to_pylist()
    present = set(labels)
    declared = [level for level in dict.fromkeys([*map(str.strip, levels), *labels]) if level in present]
    return _categorical(words, labels, declared, ordered)


def _categorical(words: Words, labels: list[str], levels: list[str], ordered: bool = False) -> pd.Categorical:
    place = {level: index for index, level in enumerate(levels)}
    codes = spread([place[label] for label in labels], words.places, np.int32(-1))
    return pd.Categorical.from_codes(codes, pd.Index(levels, dtype="str"), ordered=ordered, validate=False)


def _folds(spellings: list[str], counts: npt.NDArray[np.intp], known: Sequence[str]) -> dict[str, str]:
    groups: dict[str, list[str]] = defaultdict(list)
    for spelling in [*known, *(spellings[index] for index in np.argsort(-counts, kind="stable"))]:
        groups[text.spelling_key(spelling)].append(spelling)
    if len(groups) == 1 and all(len(spelling) <= 2 for spelling in spellings):
        return {}  # genotypes: in AA, Aa and aa the case is all there is
    return {spelling: group[0] for group in groups.values() for spelling in group if spelling != group[0]}
