"""From surveyed columns to typed ones: what one column leaves open, the overrides or the other columns settle."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from mlr_core import text
from mlr_core.reading import codes
from mlr_core.reading.dates import Dates, likely_order
from mlr_core.reading.findings import Findings, Floats, Mask, OverridableError, excerpt, numbered
from mlr_core.reading.grid import Raw, mask, spread, trimmed
from mlr_core.reading.levels import Words, are_codes, as_category, as_declared, na_is_a_code
from mlr_core.reading.numerals import NA_WORDS, NO_NUMBER, SHEET_ERRORS, Numbers
from mlr_core.reading.survey import Survey, survey
from mlr_core.recipe import Kind, Reading
from mlr_core.recipe.reading import ColumnReading, DecimalMark

_MARKS = {".": "point (1,234.5)", ",": "comma (1.234,5)"}
_USUAL_MARKS: dict[tuple[str | None, bool], DecimalMark] = {(",", True): ".", (",", False): ".", (";", False): ","}
"""By the separator, and whether the number in doubt holds a point."""
_ORDERS: dict[bool | None, str] = {True: "day first (31/01/2024)", False: "month first (01/31/2024)"}
_KINDS = {"number": "number", "category": "category", "date": "date", "text": "text"}


def kind_of(column: "pd.Series[Any]") -> Kind:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    return "number" if column.dtype.kind in "fiu" else "date" if column.dtype.kind == "M" else "text"


class Typist:
    """Types the columns of one table, and records how."""

    def __init__(
        self,
        raws: Mapping[str, Raw],
        reading: Reading,
        findings: Findings,
        delimiter: str | None = None,
        first_row: int = 1,
        in_memory: bool = False,
        known_levels: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        """`in_memory` leaves stored numbers exactly as they are, unscanned."""
        self._reading, self._findings, self.delimiter, self._in_memory = reading, findings, delimiter, in_memory
        self._known_levels = known_levels or {}
        self._own = {rules.name: rules for rules in reading.columns}
        self._blank_words: dict[str, list[str]] = {}
        self._index = pd.RangeIndex(first_row, first_row + len(next(iter(raws.values()))))
        self.settled: dict[str, dict[str, Any]] = defaultdict(dict)
        self.unreadable: dict[str, pd.Series[str]] = {}
        kinds: dict[str, Kind] = dict.fromkeys(raws, "text") if reading.rest_as_text else {}
        kinds.update(reading.kinds)
        with ThreadPoolExecutor(4) as pool:
            each = pool.map if len(self._index) > 20_000 and not in_memory else map
            self.surveys = list(each(lambda name: survey(name, raws[name], kinds.get(name)), raws))
        self.decimal: DecimalMark | None = self._shown("mark", "decimal")
        self.day_first: bool | None = self._shown("day_first", "day_first")
        self._numbers_use_na = any(column.uses_na for column in self.surveys)

    def _shown(self, attribute: str, field: str) -> Any:
        """What the columns that show a convention agree on. One that defies a borrowed rule outranks it."""
        shown = {c.name: value for c in self.surveys if (value := getattr(c.found, attribute, None)) is not None}
        if self._reading.borrowed and any(self._rule(name, field) not in (None, v) for name, v in shown.items()):
            self._reading = self._reading.but(**{field: None})
            self._own = {name: rules.but(**{field: None}) for name, rules in self._own.items()}
        return next(iter(shown.values())) if len(set(shown.values())) == 1 else None

    def _rule(self, name: str, field: str) -> Any:
        own = getattr(self._own.get(name), field, None)
        return getattr(self._reading, field) if own is None else own

    def frame(self) -> pd.DataFrame:
        numbers = {c.name: self._numbers(c, c.found) for c in self.surveys if isinstance(c.found, Numbers)}
        typed: dict[str, Any] = self._without_codes(numbers)
        for column in self.surveys:
            if isinstance(column.found, Dates):
                typed[column.name] = self._dates(column, column.found)
            elif isinstance(column.found, Words):
                typed[column.name] = self._words(column, column.found)
        frame = pd.DataFrame({c.name: typed[c.name] for c in self.surveys}, index=self._index, copy=False)
        for column in self.surveys:
            if column.remark:
                self._findings.notes.append(column.remark)
                self._findings.choose("Kind", "kinds", kind_of(frame[column.name]), _KINDS, column.name)
        if self._blank_words:
            words = text.names(dict.fromkeys(word for words in self._blank_words.values() for word in words))
            self._findings.notes.append(f"Read as blank: {words} in {text.names(self._blank_words)}.")
        return frame

    def _numbers(self, column: Survey, found: Numbers) -> Floats:
        name, mark = column.name, found.mark
        if found.by_mark:
            mark = self._open_mark(name, found)
            found = found.by_mark[mark]
        if mark:
            self.settled[name]["decimal"] = mark
        if len(found.signs) > 1:
            signs = text.names(sorted(found.signs))
            self._findings.notes.append(f"{text.quoted(name)} mixes {signs}; the signs were dropped, not converted.")
        elif "%" in found.signs:
            self._note_bare(column, found.values)
        self._note_unread(column, found.unread, "a number")
        return found.values

    def _note_bare(self, column: Survey, values: Floats) -> None:
        """Among percentages, a bare 0.2 may well mean 20%."""
        bare = (np.abs(values) > 0) & ~mask(pc.match_substring_regex(column.raw.text(), "[%％]"))
        if bare.any():
            self._findings.notes.append(
                f"{text.quoted(column.name)} holds percentages, but no % in {numbered('row', self._index[bare])}; "
                "those numbers were read as percentages too, so 0.2 is 0.2%."
            )

    def _open_mark(self, name: str, found: Numbers) -> DecimalMark:
        """For a column whose every cell reads both ways."""
        chosen: DecimalMark | None = self._rule(name, "decimal")
        has_point = "." in found.example
        usual = _USUAL_MARKS.get((self.delimiter, has_point), "." if has_point and self.delimiter != ";" else None)
        if has_point and "€" in found.signs:  # 1.200 € is a rent as often as 1.659 € is a litre
            usual = None
        saved_otherwise = self._reading.borrowed_delimiter not in (None, self.delimiter)
        if saved_otherwise and (self.delimiter, has_point) in _USUAL_MARKS:
            chosen = None
        mark = chosen or self.decimal or usual
        if mark is None:
            raise OverridableError(
                f"{excerpt(found.example)} in {text.quoted(name)} could have a decimal mark or a thousands mark, and "
                "nothing in the file tells which; say whether decimals follow a point or a comma (--decimal).",
                "decimal",
                name,
            )
        as_anyone_would = has_point and mark == "." and (self.decimal == "." or self.delimiter != "\t")
        if not as_anyone_would or (chosen and not self._reading.borrowed):
            doubtful = not chosen and (not self.decimal or (self.delimiter == "," and mark == ","))
            self._findings.choose("Decimal mark", "decimal", mark, _MARKS, name, doubtful)
            if doubtful or (chosen and self._reading.borrowed):
                role = "decimal" if mark in found.example else "thousands"
                self._findings.notes.append(
                    f"In {text.quoted(name)}, the mark in {excerpt(found.example)} was read as a {role} mark."
                )
        return mark

    def _dates(self, column: Survey, found: Dates) -> Any:
        name, order, values = column.name, found.day_first, found.values
        if found.by_order:
            order = next((rule for rule in (self._rule(name, "day_first"), self.day_first) if rule is not None), None)
            if doubtful := order is None:
                order = likely_order(found.by_order)
                if order is None and ("." in found.example[:3] or self.decimal == "," or self.delimiter == ";"):
                    order = True
                self._findings.notes.append(
                    f"The dates in {text.quoted(name)}, such as {excerpt(found.example)}, can be read either way "
                    f"and were read {'day' if order else 'month'} first{'; to use them, say which' * (order is None)}."
                )
            options = {None: "month first, unconfirmed", **_ORDERS} if order is None else _ORDERS
            self._findings.choose("Date order", "day_first", order, options, name, doubtful)
            order = bool(order)
            values = found.by_order[order]
        if order is not None:
            self.settled[name]["day_first"] = order
        self._note_unread(column, found.unread, "a date")
        return values

    def _keep_text(self, column: Survey, blanked: Mask) -> "pd.Series[str]":
        positions = np.flatnonzero(blanked)
        cells = trimmed(column.raw.rows(positions).text())
        stood = pd.Series(cells, index=self._index[positions], dtype="str").dropna()
        if len(stood):
            before = self.unreadable.get(column.name)
            self.unreadable[column.name] = stood if before is None else pd.concat([before, stood]).sort_index()
        return stood

    def _note_unread(self, column: Survey, unread: Mask | None, what: str) -> None:
        if unread is None or not unread.any():
            return
        stood = self._keep_text(column, unread)
        usual = stood.isin(NO_NUMBER)
        if usual.any():
            self._blank_words[column.name] = list(stood[usual].unique())
        if len(strays := stood[~usual]):
            shown = [f"{excerpt(cell)} (row {row})" for row, cell in strays.head(8).items()]
            shown += [f"{len(strays) - 8:,} more"] if len(strays) > 8 else []
            self._findings.notes.append(
                f"Not {what}, so read as blank in {text.quoted(column.name)}: {text.listing(shown, most=9)}."
            )
            if not column.forced:
                self._findings.choose("Kind", "kinds", what.removeprefix("a "), _KINDS, column.name)

    def _without_codes(self, numbers: dict[str, Floats]) -> dict[str, Any]:
        found = {name: [] if self._in_memory else codes.candidates(values) for name, values in numbers.items()}
        certain = {each.code for candidates in found.values() for each in candidates if each.is_code(())}
        columns = {column.name: column for column in self.surveys}
        blanked: dict[float, dict[str, int]] = defaultdict(dict)
        typed = {}
        for name, values in numbers.items():
            if column_codes := self._codes(name, found[name], certain):
                self.settled[name]["missing_codes"] = column_codes
                for code in column_codes:
                    if count := int(np.count_nonzero(values == code)):
                        blanked[code][name] = count
                self._keep_text(columns[name], coded := np.isin(values, column_codes))
                values = np.where(coded, np.nan, values)
            typed[name] = values if self._in_memory and columns[name].raw.cells is None else _whole(values)
        for code, counts in blanked.items():
            self._findings.notes.append(
                f"{code:.12g} was taken as a code for a missing value and read as blank in "
                f"{text.count(sum(counts.values()), 'cell')} of {text.names(counts)}."
            )
        return typed

    def _codes(self, name: str, candidates: list[codes.Candidate], certain: set[float]) -> tuple[float, ...]:
        given = {*self._reading.missing_codes, *(self._own[name].missing_codes if name in self._own else ())}
        candidates = [each for each in candidates if each.code not in given]
        found = [each.code for each in candidates if each.is_code(certain)]
        find = self._rule(name, "find_missing_codes") is not False
        if found:
            label = text.listing(f"{code:.12g}" for code in found)
            self._findings.choose(label, "find_missing_codes", find, {True: "blank", False: "a number"}, name)
        for each in candidates:
            if find and each.code not in found and (each.far or each.code == -1):
                self._findings.notes.append(
                    f"{each.code:.12g} in {text.quoted(name)} lies apart from the other values "
                    f"({text.number(each.low)} to {text.number(each.high)}) and was kept as a number; "
                    "it may be a code for a missing value."
                )
                options = {(): "a number", (each.code,): "blank"}
                self._findings.choose(f"{each.code:.12g}", "missing_codes", (), options, name, doubtful=True)
        return tuple(sorted(given.union(found if find else ())))

    def _words(self, column: Survey, words: Words) -> Any:
        name, raw = column.name, column.raw
        if raw.levels is not None and column.forced != "text":
            self.settled[name] |= {"na_is_level": True, "fold_levels": False} if raw.ordered else {}
            return as_declared(words, raw.levels, raw.ordered)
        words = words.unguarded() if self.delimiter else words
        words = words if column.forced == "text" else self._without_blanks(column, words)
        if not (column.forced == "category" if column.forced else words.are_levels()):
            return words.as_text().array
        fold = self._rule(name, "fold_levels") is not False
        category, joined = as_category(words, fold, self._known_levels.get(name, ()))
        if joined:
            pairs = text.listing((f"{excerpt(old)} as {excerpt(new)}" for old, new in joined.items()), most=5)
            self._findings.notes.append(f"In {text.quoted(name)}, spellings of one level were joined: {pairs}.")
        if joined or (name in self._own and not fold and not self._reading.borrowed):
            self._findings.choose("Similar spellings", "fold_levels", fold, {True: "one level", False: "apart"}, name)
        return category

    def _without_blanks(self, column: Survey, words: Words) -> Words:
        name, blanks = column.name, set(SHEET_ERRORS)
        if na_words := words.na_words():
            is_level = self._rule(name, "na_is_level")
            if is_level is None:
                is_level = na_is_a_code(words, self._numbers_use_na, column.forced == "category")
                if is_level:
                    self._findings.notes.append(f"“NA” in {text.quoted(name)} was read as a level, not as a blank.")
            self.settled[name]["na_is_level"] = is_level
            self._findings.choose(
                text.names(na_words), "na_is_level", is_level, {True: "a level", False: "blank"}, name
            )
            blanks |= set() if is_level else NA_WORDS
        elif self._rule(name, "na_is_level") is None and not are_codes(words.spellings[:1000].to_pylist()):
            self.settled[name]["na_is_level"] = False
        if (blank := words.among(blanks)).any():
            self._blank_words[name] = words.spellings.filter(blank).to_pylist()
            self._keep_text(column, spread(blank, words.places, False))
        return words.without(blanks)

    def settled_columns(self) -> tuple[ColumnReading, ...]:
        names = [column.name for column in self.surveys if column.name in self._own or self.settled.get(column.name)]
        return tuple((self._own.get(name) or ColumnReading(name=name)).but(**self.settled[name]) for name in names)


def _whole(values: Floats) -> Any:
    """As integers, when every value is one."""
    if values.dtype.kind == "u" and values.max(initial=0) >= 2**63:
        return values
    for part in (values[:100], values) if values.dtype.kind == "f" else ():
        if not ((part == np.floor(part)) & (np.abs(part) < 2**53)).all():
            return values
    return values.astype(np.int64, copy=False)
