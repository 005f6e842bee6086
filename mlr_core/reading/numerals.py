"""Numbers as people write them. The format is decided for a column, never for a cell."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core.base import text
from mlr_core.base.strings import Strings, among, cast, distinct, mask, matches, sample, spellings_of, spread, trimmed
from mlr_core.base.values import Flags, Floats
from mlr_core.choices.recipe.reading import DecimalMark
from mlr_core.reading import units

SHEET_ERRORS = frozenset(
    {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#NV", "#WERT!", "#N/D"}
)
NA_WORDS = frozenset({"NA", "N/A", "n/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N", "?", "."})
NO_NUMBER = SHEET_ERRORS | NA_WORDS | {"na", "NAN", "Null", "missing", "Missing", "*", "..", "...", "…"}
NO_NUMBER |= {"-", "--", "–", "—", "−", "inf", "-inf", "Inf", "-Inf", "Infinity", "-Infinity", "∞", "-∞"}
NO_NUMBER |= {":", *(f": {flag}" for flag in "bcdemnpuz")}
"""Every usual sign for no value in a column of numbers."""

_GROUPING = " \u00a0\u2009\u202f'’"
_DIGITS = rf"[.,]?[0-9](?:[0-9.,{_GROUPING}]*[0-9])?[.,]?(?:[eE][+-]?[0-9]+)?"
_PARTS = rf"^(?P<before>[^0-9]*?)(?P<body>{_DIGITS})(?P<after>.*)$"
_ACCOUNTING_ZERO = f"^({units.SYMBOL}) *-$|^- *({units.SYMBOL})$"
_NO_CENTS = r"([0-9])[.,]--?($| )"
"""12,- is twelve euros, not minus twelve."""
_PLAIN = r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?"
_IS_PLAIN = re.compile(_PLAIN).fullmatch
EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
"""A number such as 1,234, whose mark may be a decimal or a thousands mark."""
_PLAIN_CHARACTERS = str.maketrans("０１２３４５６７８９．，％＄￥－＋−–‐‑", "0123456789.,%$¥-+----")


def _digits_pattern(mark: str, thousands: str) -> str:
    """The pattern of a number's digits with this decimal mark and thousands mark, in Western or Indian groups."""
    western = rf"[1-9][0-9]{{0,2}}(?:(?:[{thousands}][0-9]{{3}})+|(?:[{_GROUPING}][0-9]{{3}})+)"
    indian = rf"[1-9][0-9]?(?:[{thousands}][0-9]{{2}})+[{thousands}][0-9]{{3}}" if mark == "." else western
    return rf"^(?:(?:[0-9]+|{western}|{indian})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?$"


_BODIES: dict[DecimalMark, str] = {".": _digits_pattern(".", ","), ",": _digits_pattern(",", ".")}


def is_number(cell: str, worded: bool = False) -> bool:
    """Whether a trimmed cell is a number in some format; with `worded`, also if a word follows it."""
    if _IS_PLAIN(cell):
        return True
    if len(cell) >= 400:
        return False
    parts = re.match(_PARTS, cell.translate(_PLAIN_CHARACTERS))
    if not parts:
        return False
    affixes = units.parse_affixes(parts["before"], parts["after"])
    if not affixes:
        return False
    return (worded or not affixes.word) and any(re.match(body, parts["body"]) for body in _BODIES.values())


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers."""

    values: npt.NDArray[Any]
    unread: Flags | None = None
    """Filled cells that gave no number."""
    mark: DecimalMark | None = None
    """The decimal mark, where a cell shows it."""
    by_mark: dict[DecimalMark, Floats] = field(default_factory=dict)
    """Both readings, where some cells allow both and none tells which: 1,234."""
    example: str = ""
    """A cell that can be read with either mark."""
    is_mixed: bool = False
    """Whether many cells show a decimal point and many others a decimal comma."""
    units: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    """What to tell the user, as predicates of sentences about the column."""

    def placed_among(self, others: npt.NDArray[Any], at: Flags) -> "Numbers":
        """A whole column: these numbers in the rows of the mask `at`, and `others` in the rest."""
        values = others.astype(float)
        both = {mark: others.astype(float) for mark in self.by_mark}
        unread = np.zeros(len(at), bool)
        values[at] = self.values
        if self.unread is not None:
            unread[at] = self.unread
        for mark, reading in both.items():
            reading[at] = self.by_mark[mark]
        return replace(self, values=values, unread=unread if unread.any() else None, by_mark=both)


def times(values: Floats, factor: float) -> Floats:
    """The values times a factor, rounded as in decimal arithmetic: 0.07 × 100 is 7."""
    different, places = np.unique(values, return_inverse=True)
    products = np.array([float(f"{value * factor:.15g}") for value in different.tolist()])[places]
    return np.where(np.isinf(products), np.nan, products)


def parse(cells: Strings, forced: bool = False, bare: int = 0) -> Numbers | None:
    """Read a column of text as numbers. Unless `forced`, give None if it is plainly something else.

    `bare` counts further cells of the column that are plain numbers and are not among `cells`.
    """
    sampled = [cell for cell in sample(cells) if cell not in NO_NUMBER]
    if plain := _parse_plain(cells, sampled):
        return plain
    if not forced and sum(n for cell, n in Counter(sampled).items() if is_number(cell, True)) < len(sampled) / 4:
        return None
    return _parse_with_affixes(cells, bare)


def _parse_plain(cells: Strings, sampled: list[str]) -> Numbers | None:
    """Read the cells the quick way, if they are digits with one sure decimal mark at most; otherwise None."""
    joined = "e".join(sampled)
    if re.search(r"[^0-9.,eE+-]|\d-", joined) or ("." in joined and "," in joined):
        return None
    mark: DecimalMark | None = None
    if "." in joined:
        mark = "."
    elif "," in joined:
        mark = ","
    if mark and all(mark not in cell or EITHER_WAY.fullmatch(cell) for cell in sampled):
        return None
    if mark is None:
        whole = cast(cells, pa.int64())
        if whole is not None:
            return Numbers(whole)
    if mark != "." and pc.any(pc.match_substring(cells, ".")).as_py():
        return None
    digits = pc.replace_substring(cells, ",", ".") if mark == "," else cells
    values = cast(digits, pa.float64())
    if values is None:
        digits = trimmed(digits)
        odd = mask(pc.is_valid(digits)) & ~matches(digits, f"^{_PLAIN}$")
        rest = trimmed(cells.filter(odd))
        if matches(rest.filter(~among(rest, NO_NUMBER)), r"\d[.,]|[.,]\d").any():
            return None
        values = np.asarray(pc.if_else(odd, None, digits).cast(pa.float64()))
        values = np.where(np.isinf(values), np.nan, values)
        return replace(_parse_with_affixes(rest, len(cells) - len(rest)).placed_among(values, odd), mark=mark)
    finite = np.isfinite(values)
    if len(values) - np.count_nonzero(finite) == cells.null_count:
        return Numbers(values, mark=mark)
    return Numbers(np.where(finite, values, np.nan), ~finite & mask(pc.is_valid(cells)), mark)


def _parse_with_affixes(cells: Strings, bare: int) -> Numbers:
    """Read cells that may have thousands marks, currencies, units or flags, trying both decimal marks."""
    spellings, places = spellings_of(cells)
    if not matches(spellings, r"\pN|\p{Sc}").any():
        return Numbers(np.full(len(cells), np.nan), places >= 0 if len(spellings) else None)
    rows = np.bincount(places[places >= 0], minlength=len(spellings))
    bodies, factors, numbers = _strip_affixes(spellings, bare)
    point, comma = (_values_with_mark(bodies, mark, factors) for mark in _BODIES)
    only_point = ~np.isnan(point) & np.isnan(comma)
    only_comma = np.isnan(point) & ~np.isnan(comma)
    is_ambiguous = np.abs(point - comma) > 0
    points = rows[only_point].sum()
    commas = rows[only_comma].sum()
    doubtful = bodies.filter(is_ambiguous)
    mark: DecimalMark | None = None
    if commas > points:
        mark = ","
    elif points:
        mark = "."
    if is_ambiguous.any() and mark is None:  # what no program would write the other way
        is_unmarked = matches(bodies, "^[0-9]{4,}$").any() and not matches(doubtful, ",").any()
        mark = "." if is_unmarked or not {"$", "£", "¥", "₹"}.isdisjoint(numbers.units) else None
    elif is_ambiguous.any():  # one mistyped 1,5 among many of 1.234 must not multiply them all by a thousand
        thousands = "," if mark == "." else r"\."
        telling = bodies.filter(only_point | only_comma)
        is_outweighed = not matches(telling, thousands).any() and 5 * len(telling) <= rows[is_ambiguous].sum()
        if is_outweighed and matches(doubtful, thousands).any():
            mark = None
    # A cell that fits only one mark is read that way in both.
    point = np.where(only_comma, comma, point)
    comma = np.where(only_point, point, comma)
    both: dict[DecimalMark, Floats] = {".": spread(point, places, np.nan), ",": spread(comma, places, np.nan)}
    unread = spread(np.isnan(point), places, False) if np.isnan(point).any() else None
    is_mixed = min(points, commas) > max(2, len(cells) / 10)
    numbers = replace(numbers, values=both[mark or "."], unread=unread, is_mixed=is_mixed)
    if points and commas:
        shown = text.names(spellings[int(fits.argmax())].as_py() for fits in (only_point, only_comma))
        numbers = replace(numbers, remarks=(*numbers.remarks, f"has two decimal marks, as in {shown}; both were read"))
    if is_ambiguous.any() and (mark is None or numbers.is_mixed):
        return replace(numbers, by_mark=both, example=spellings[int(is_ambiguous.argmax())].as_py())
    return replace(numbers, mark=None if numbers.is_mixed else mark)


def _strip_affixes(spellings: Strings, bare: int) -> tuple[Strings, Floats, Numbers]:
    """Each spelling's digits, what to multiply them by, and the units and flags that stood around them."""
    if matches(spellings, "[０-９−–‐‑]").any():
        spellings = pa.array([cell.translate(_PLAIN_CHARACTERS) for cell in spellings.to_pylist()])
    spellings = pc.replace_substring_regex(spellings, _ACCOUNTING_ZERO, r"\1\2 0")
    spellings = pc.replace_substring_regex(spellings, _NO_CENTS, r"\1\2")
    before, bodies, after = pc.extract_regex(spellings, _PARTS).flatten()
    outlines, places = distinct(pc.binary_join_element_wise(before, after, pa.scalar("0", before.type)))
    all_affixes = [units.parse_affixes(*outline.split("0", 1)) for outline in outlines.to_pylist()]
    counts = Counter[units.Affixes]()
    for affixes, count in zip(all_affixes, np.bincount(places + 1, minlength=len(outlines) + 1)[1:], strict=True):
        if affixes:
            counts[affixes] += count
    meanings = units.meanings(dict(counts.most_common()), bare, bool(matches(bodies, r"[.,]\d").any()))
    signed = {affixes: affixes.sign * meaning.factor for affixes, meaning in meanings.items()}
    factors = spread([signed.get(affixes, np.nan) if affixes else np.nan for affixes in all_affixes], places, np.nan)
    by_key = {units.unit_key(meaning.unit): meaning.unit for meaning in reversed(meanings.values()) if meaning.unit}
    multiplied = spellings.filter(np.abs(factors) > 1)[:1].to_pylist()
    remarks = [f"holds numbers such as {text.quoted(cell)}, which were multiplied out" for cell in multiplied]
    flags = dict.fromkeys(meaning.flag for meaning in meanings.values() if meaning.flag)
    if flags:
        remarks.append(f"has flags after some numbers, which were dropped: {text.names(flags)}")
    return bodies, factors, Numbers(np.empty(0), units=tuple(reversed(by_key.values())), remarks=tuple(remarks))


def _values_with_mark(bodies: Strings, mark: DecimalMark, factors: Floats) -> Floats:
    """The value of each string of digits with this decimal mark, times its factor; NaN where the mark does not fit."""
    fitting = pc.if_else(pc.match_substring_regex(bodies, _BODIES[mark]), bodies, None)
    digits = pc.replace_substring_regex(fitting, f"[^0-9eE+{mark}-]", "")
    values = np.asarray(pc.cast(pc.replace_substring(digits, ",", "."), pa.float64())) * np.sign(factors)
    for factor in np.unique(np.abs(factors[np.abs(factors) > 1])):
        values[np.abs(factors) == factor] = times(values[np.abs(factors) == factor], factor)
    return np.where(np.isinf(values), np.nan, values)
