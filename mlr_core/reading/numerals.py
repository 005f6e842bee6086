"""Numbers as people write them. The format is decided for a column, never for a cell."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core.reading import units
from mlr_core.reading.arrays import (
    Floats,
    Mask,
    Strings,
    among,
    cast,
    distinct,
    mask,
    matches,
    sample,
    spellings_of,
    spread,
    trimmed,
)
from mlr_core.recipe.reading import DecimalMark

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
_PLAIN = r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?"
EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_PLAIN_CHARACTERS = str.maketrans("０１２３４５６７８９．，％＄￥－＋−–‐‑", "0123456789.,%$¥-+----")


def _body(mark: str, thousands: str) -> str:
    western = rf"[1-9][0-9]{{0,2}}(?:(?:[{thousands}][0-9]{{3}})+|(?:[{_GROUPING}][0-9]{{3}})+)"
    indian = rf"[1-9][0-9]?(?:[{thousands}][0-9]{{2}})+[{thousands}][0-9]{{3}}" if mark == "." else western
    return rf"^(?:(?:[0-9]+|{western}|{indian})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?$"


_BODIES: dict[DecimalMark, str] = {".": _body(".", ","), ",": _body(",", ".")}


def is_number(cell: str, worded: bool = False) -> bool:
    """Whether a trimmed cell is a number in some format; with `worded`, also if a word follows it."""
    if re.fullmatch(_PLAIN, cell):
        return True
    parts = len(cell) < 400 and re.match(_PARTS, cell.translate(_PLAIN_CHARACTERS))
    if not parts or not (dressing := units.dressing(parts["before"], parts["after"])):
        return False
    return (worded or not dressing.word) and any(re.match(body, parts["body"]) for body in _BODIES.values())


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers."""

    values: npt.NDArray[Any]
    unread: Mask | None = None
    """Filled cells that gave no number."""
    mark: DecimalMark | None = None
    """The decimal mark, where a cell shows it."""
    by_mark: dict[DecimalMark, Floats] = field(default_factory=dict)
    """Both readings, where some cells allow both and none tells which: 1,234."""
    example: str = ""
    """Such a cell."""
    clash: tuple[str, str, int] | None = None
    """A cell that only a point explains, one that only a comma does, and the rows of the rarer kind."""
    units: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    multiplied: str = ""
    """A cell such as 1.5K."""

    def over(self, others: npt.NDArray[Any], at: Mask) -> "Numbers":
        """In their places among numbers that needed no reading."""

        def placed(mine: Any, rest: npt.NDArray[Any]) -> npt.NDArray[Any]:
            rest[at] = mine
            return rest

        return replace(
            self,
            values=placed(self.values, others.astype(float)),
            unread=None if self.unread is None else placed(self.unread, np.zeros(len(at), bool)),
            by_mark={mark: placed(values, others.astype(float)) for mark, values in self.by_mark.items()},
        )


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
    if not forced and sum(is_number(cell, worded=True) for cell in some) < len(some) / 4:
        return None
    return _dressed(cells, bare)


def _plain(cells: Strings, some: list[str]) -> Numbers | None:
    """The quick way, for digits with at most one mark that can only be the decimal mark."""
    joined = "".join(some)
    if re.search(r"[^0-9.,eE+-]", joined) or ("." in joined and "," in joined):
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
    rows = np.bincount(places[places >= 0], minlength=len(spellings))
    bodies, factors, found = _undressed(spellings, rows, bare)
    point, comma = (_read(bodies, mark, factors) for mark in _BODIES)
    only_point, only_comma = ~np.isnan(point) & np.isnan(comma), np.isnan(point) & ~np.isnan(comma)
    either = np.abs(point - comma) > 0

    def first(where: Mask) -> str:
        return str(spellings[int(where.argmax())].as_py())

    points, commas = int(rows[only_point].sum()), int(rows[only_comma].sum())
    mark: DecimalMark | None = "," if commas > points else "." if points else None
    if either.any() and mark is None:
        mark = _mark_by_habit(bodies.filter(either), bodies.filter(~either & ~np.isnan(point)), found.units)
    elif mark and _outweighed(mark, bodies.filter(either), bodies.filter(only_point | only_comma), rows[either].sum()):
        mark = None
    point, comma = np.where(only_comma, comma, point), np.where(only_point, point, comma)
    found = replace(found, values=spread(comma if mark == "," else point, places, np.nan), mark=mark)
    if np.isnan(point).any():
        found = replace(found, unread=spread(np.isnan(point), places, False))
    if points and commas:
        found = replace(found, clash=(first(only_point), first(only_comma), min(points, commas)))
    if either.any() and (mark is None or found.clash):
        both: dict[DecimalMark, Floats] = {".": spread(point, places, np.nan), ",": spread(comma, places, np.nan)}
        found = replace(found, by_mark=both, example=first(either))
    return found


def _undressed(spellings: Strings, rows: npt.NDArray[np.intp], bare: int) -> tuple[Strings, Floats, Numbers]:
    """Each spelling's digits, what to multiply them by, and the units and flags that stood around them."""
    if matches(spellings, "[０-９−–‐‑]").any():
        spellings = pa.array([cell.translate(_PLAIN_CHARACTERS) for cell in spellings.to_pylist()])
    spellings = pc.replace_substring_regex(spellings, _ACCOUNTING_ZERO, r"\1\2 0")
    before, bodies, after = pc.extract_regex(spellings, _PARTS).flatten()
    outlines, places = distinct(pc.binary_join_element_wise(before, after, pa.scalar("0", before.type)))
    dressings = [units.dressing(*outline.split("0", 1)) for outline in outlines.to_pylist()]
    counts = Counter[units.Dressing]()
    for dressing, count in zip(dressings, np.bincount(places + 1, rows, len(outlines) + 1)[1:], strict=True):
        counts.update({dressing: int(count)} if dressing else {})
    meanings = units.meanings(dict(counts.most_common()), bare, bool(matches(bodies, r"[.,]\d").any()))
    factors = spread(
        [each.sign * meanings[each].factor if each in meanings else np.nan for each in dressings], places, np.nan
    )
    by_key = {units.unit_key(each.unit): each.unit for each in reversed(meanings.values()) if each.unit}
    found = Numbers(
        np.empty(0),
        units=tuple(reversed(by_key.values())),
        flags=tuple(dict.fromkeys(each.flag for each in meanings.values() if each.flag)),
        multiplied=next(iter(spellings.filter(np.abs(factors) > 1)[:1].to_pylist()), ""),
    )
    return bodies, factors, found


def _read(bodies: Strings, mark: DecimalMark, factors: Floats) -> Floats:
    fitting = pc.if_else(pc.match_substring_regex(bodies, _BODIES[mark]), bodies, None)
    digits = pc.replace_substring_regex(fitting, f"[^0-9eE+{mark}-]", "")
    values = np.asarray(pc.cast(pc.replace_substring(digits, ",", "."), pa.float64())) * np.sign(factors)
    for factor in np.unique(np.abs(factors[np.abs(factors) > 1])):
        values[np.abs(factors) == factor] = times(values[np.abs(factors) == factor], factor)
    return np.where(np.isinf(values), np.nan, values)


def _mark_by_habit(doubtful: Strings, whole: Strings, signs: tuple[str, ...]) -> DecimalMark | None:
    """For a column of 1,234 and whole numbers: what no program would write the other way."""
    thousands_unmarked = matches(whole, "^[0-9]{4}").any() and not matches(doubtful, ",").any()
    return "." if thousands_unmarked or not {"$", "£", "¥", "₹"}.isdisjoint(signs) else None


def _outweighed(mark: DecimalMark, doubtful: Strings, telling: Strings, doubtful_rows: int) -> bool:
    """One mistyped 1,5 among many of 1.234 must not multiply them all by a thousand."""
    thousands = "," if mark == "." else r"\."
    is_needed = matches(doubtful, thousands).any() and not matches(telling, thousands).any()
    return bool(is_needed and 5 * len(telling) <= doubtful_rows)
