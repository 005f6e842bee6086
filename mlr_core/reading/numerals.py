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

_GROUPING = " \u00a0\u2009\u202f'’"
_DIGITS = rf"[.,]?[0-9](?:[0-9.,{_GROUPING}]*[0-9])?[.,]?(?:[eE][+-]?[0-9]+)?"
_PARTS = rf"^(?P<before>[^0-9]*?)(?P<body>{_DIGITS})(?P<after>.*)$"
_ACCOUNTING_ZERO = f"^({units.SYMBOL}) *-$|^- *({units.SYMBOL})$"
_NO_CENTS = r"([0-9])[.,]--?($| )"
"""12,- is twelve euros, not minus twelve."""
_PLAIN = r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?"
_IS_PLAIN = re.compile(_PLAIN).fullmatch
EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_PLAIN_CHARACTERS = str.maketrans("０１２３４５６７８９．，％＄￥－＋−–‐‑", "0123456789.,%$¥-+----")


def _body(mark: str, thousands: str) -> str:
    western = rf"[1-9][0-9]{{0,2}}(?:(?:[{thousands}][0-9]{{3}})+|(?:[{_GROUPING}][0-9]{{3}})+)"
    indian = rf"[1-9][0-9]?(?:[{thousands}][0-9]{{2}})+[{thousands}][0-9]{{3}}" if mark == "." else western
    return rf"^(?:(?:[0-9]+|{western}|{indian})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?$"


_BODIES: dict[DecimalMark, str] = {".": _body(".", ","), ",": _body(",", ".")}


def is_number(cell: str, worded: bool = False) -> bool:
    """Whether a trimmed cell is a number in some format; with `worded`, also if a word follows it."""
    if _IS_PLAIN(cell):
        return True
    parts = len(cell) < 400 and re.match(_PARTS, cell.translate(_PLAIN_CHARACTERS))
    if not parts or not (dressing := units.dressing(parts["before"], parts["after"])):
        return False
    return (worded or not dressing.word) and any(re.match(body, parts["body"]) for body in _BODIES.values())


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
    is_mixed: bool = False
    """Such a cell, and whether others show both marks."""
    units: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()

    def over(self, others: npt.NDArray[Any], at: Flags) -> "Numbers":
        """In their places among numbers that needed no reading."""
        values, both = others.astype(float), {mark: others.astype(float) for mark in self.by_mark}
        unread = np.zeros(len(at), bool)
        values[at], unread[at] = self.values, False if self.unread is None else self.unread
        for mark, each in both.items():
            each[at] = self.by_mark[mark]
        return replace(self, values=values, unread=unread if unread.any() else None, by_mark=both)


def times(values: Floats, factor: float) -> Floats:
    """As in decimals: 0.07 × 100 is 7."""
    different, places = np.unique(values, return_inverse=True)
    products = np.array([float(f"{value * factor:.15g}") for value in different.tolist()])[places]
    return np.where(np.isinf(products), np.nan, products)


def parse(cells: Strings, forced: bool = False, bare: int = 0) -> Numbers | None:
    """None for a column that is plainly something else. It has `bare` more cells that are plain numbers."""
    some = [cell for cell in sample(cells) if cell not in NO_NUMBER]
    if plain := _plain(cells, some):
        return plain
    if not forced and sum(n for cell, n in Counter(some).items() if is_number(cell, True)) < len(some) / 4:
        return None
    return _dressed(cells, bare)


def _plain(cells: Strings, some: list[str]) -> Numbers | None:
    """The quick way, for digits with at most one mark that can only be the decimal mark."""
    joined = "e".join(some)
    if re.search(r"[^0-9.,eE+-]|\d-", joined) or ("." in joined and "," in joined):
        return None
    mark: DecimalMark | None = "." if "." in joined else "," if "," in joined else None
    if mark and all(mark not in cell or EITHER_WAY.fullmatch(cell) for cell in some):
        return None
    if mark is None and (whole := cast(cells, pa.int64())) is not None:
        return Numbers(whole)
    if mark != "." and pc.any(pc.match_substring(cells, ".")).as_py():
        return None
    digits = pc.replace_substring(cells, ",", ".") if mark == "," else cells
    if (values := cast(digits, pa.float64())) is None:
        digits = trimmed(digits)
        odd = mask(pc.is_valid(digits)) & ~matches(digits, f"^{_PLAIN}$")
        rest = trimmed(cells.filter(odd))
        if matches(rest.filter(~among(rest, NO_NUMBER)), r"\d[.,]|[.,]\d").any():
            return None
        values = np.asarray(pc.if_else(odd, None, digits).cast(pa.float64()))
        values = np.where(np.isinf(values), np.nan, values)
        return replace(_dressed(rest, len(cells) - len(rest)).over(values, odd), mark=mark)
    finite = np.isfinite(values)
    if len(values) - np.count_nonzero(finite) == cells.null_count:
        return Numbers(values, mark=mark)
    return Numbers(np.where(finite, values, np.nan), ~finite & mask(pc.is_valid(cells)), mark)


def _dressed(cells: Strings, bare: int) -> Numbers:
    spellings, places = spellings_of(cells)
    if not matches(spellings, r"\pN|\p{Sc}").any():
        return Numbers(np.full(len(cells), np.nan), places >= 0 if len(spellings) else None)
    rows = np.bincount(places[places >= 0], minlength=len(spellings))
    bodies, factors, found = _undressed(spellings, bare)
    point, comma = (_read(bodies, mark, factors) for mark in _BODIES)
    only_point, only_comma = ~np.isnan(point) & np.isnan(comma), np.isnan(point) & ~np.isnan(comma)
    either = np.abs(point - comma) > 0
    points, commas, doubtful = rows[only_point].sum(), rows[only_comma].sum(), bodies.filter(either)
    mark: DecimalMark | None = "," if commas > points else "." if points else None
    if either.any() and mark is None:  # what no program would write the other way
        is_unmarked = matches(bodies, "^[0-9]{4,}$").any() and not matches(doubtful, ",").any()
        mark = "." if is_unmarked or not {"$", "£", "¥", "₹"}.isdisjoint(found.units) else None
    elif either.any():  # one mistyped 1,5 among many of 1.234 must not multiply them all by a thousand
        thousands, telling = "," if mark == "." else r"\.", bodies.filter(only_point | only_comma)
        is_outweighed = not matches(telling, thousands).any() and 5 * len(telling) <= rows[either].sum()
        mark = None if is_outweighed and matches(doubtful, thousands).any() else mark
    point, comma = np.where(only_comma, comma, point), np.where(only_point, point, comma)
    both: dict[DecimalMark, Floats] = {".": spread(point, places, np.nan), ",": spread(comma, places, np.nan)}
    unread = spread(np.isnan(point), places, False) if np.isnan(point).any() else None
    is_mixed = min(points, commas) > max(2, len(cells) / 10)
    found = replace(found, values=both[mark or "."], unread=unread, is_mixed=is_mixed)
    if points and commas:
        shown = text.names(spellings[int(each.argmax())].as_py() for each in (only_point, only_comma))
        found = replace(found, remarks=(*found.remarks, f"has two decimal marks, as in {shown}; both were read"))
    if either.any() and (mark is None or found.is_mixed):
        return replace(found, by_mark=both, example=spellings[int(either.argmax())].as_py())
    return replace(found, mark=None if found.is_mixed else mark)


def _undressed(spellings: Strings, bare: int) -> tuple[Strings, Floats, Numbers]:
    """Each spelling's digits, what to multiply them by, and the units and flags that stood around them."""
    if matches(spellings, "[０-９−–‐‑]").any():
        spellings = pa.array([cell.translate(_PLAIN_CHARACTERS) for cell in spellings.to_pylist()])
    spellings = pc.replace_substring_regex(spellings, _ACCOUNTING_ZERO, r"\1\2 0")
    spellings = pc.replace_substring_regex(spellings, _NO_CENTS, r"\1\2")
    before, bodies, after = pc.extract_regex(spellings, _PARTS).flatten()
    outlines, places = distinct(pc.binary_join_element_wise(before, after, pa.scalar("0", before.type)))
    dressings = [units.dressing(*outline.split("0", 1)) for outline in outlines.to_pylist()]
    counts = Counter[units.Dressing]()
    for dressing, count in zip(dressings, np.bincount(places + 1, minlength=len(outlines) + 1)[1:], strict=True):
        counts.update({dressing: count} if dressing else {})
    meanings = units.meanings(dict(counts.most_common()), bare, bool(matches(bodies, r"[.,]\d").any()))
    signed = {each: each.sign * meaning.factor for each, meaning in meanings.items()}
    factors = spread([signed.get(each, np.nan) if each else np.nan for each in dressings], places, np.nan)
    by_key = {units.unit_key(each.unit): each.unit for each in reversed(meanings.values()) if each.unit}
    multiplied = spellings.filter(np.abs(factors) > 1)[:1].to_pylist()
    remarks = [f"holds numbers such as {text.quoted(cell)}, which were multiplied out" for cell in multiplied]
    if flags := dict.fromkeys(each.flag for each in meanings.values() if each.flag):
        remarks.append(f"has flags after some numbers, which were dropped: {text.names(flags)}")
    return bodies, factors, Numbers(np.empty(0), units=tuple(reversed(by_key.values())), remarks=tuple(remarks))


def _read(bodies: Strings, mark: DecimalMark, factors: Floats) -> Floats:
    fitting = pc.if_else(pc.match_substring_regex(bodies, _BODIES[mark]), bodies, None)
    digits = pc.replace_substring_regex(fitting, f"[^0-9eE+{mark}-]", "")
    values = np.asarray(pc.cast(pc.replace_substring(digits, ",", "."), pa.float64())) * np.sign(factors)
    for factor in np.unique(np.abs(factors[np.abs(factors) > 1])):
        values[np.abs(factors) == factor] = times(values[np.abs(factors) == factor], factor)
    return np.where(np.isinf(values), np.nan, values)
