"""Numbers as people write them. The format is decided for a column, never for a cell."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core.reading.findings import Floats, Mask
from mlr_core.reading.grid import Cells, Raw, distinct, mask, sample, spread, trimmed
from mlr_core.recipe.reading import DecimalMark

SHEET_ERRORS = frozenset(
    {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#NV", "#WERT!", "#N/D"}
)
NA_WORDS = frozenset({"NA", "N/A", "n/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N", "?", "."})
NO_NUMBER = SHEET_ERRORS | NA_WORDS | {"na", "NAN", "Null", "missing", "Missing", "*", "..", "...", "…", ":"}
NO_NUMBER |= {"-", "--", "–", "—", "−", "inf", "-inf", "Inf", "-Inf", "Infinity", "-Infinity", "∞", "-∞"}

_GROUPING = "[ \u00a0\u2009\u202f'’]"
_SYMBOL = r"(?:US|CA|AU|NZ|HK|MX|[ACRS])?\$|[€£¥₹₩₽₺₪₫₱฿₦¢]"
_CURRENCY = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|BRL|MXN|SEK|NOK|DKK|PLN|CZK|ZAR|kr\\.?|zł|Kč|Rs\\.?|円|元"
_SIGN = re.compile(f"{_SYMBOL}|{_CURRENCY}|%")
_PARTS = r"^(?P<before>[^0-9]*?)(?P<body>[.,]?[0-9](?:.*[0-9])?[.,]?)(?P<after>[^0-9]*)$"
_ACCOUNTING_ZERO = f"^({_SYMBOL}) *-$|^- *({_SYMBOL})$"
PLAIN = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_PLAIN_CHARACTERS = str.maketrans("０１２３４５６７８９．，％＄￥－＋−–‐‑", "0123456789.,%$¥-+----")


def _body(mark: str, thousands: str) -> str:
    western = rf"[1-9][0-9]{{0,2}}(?:(?:[{thousands}][0-9]{{3}})+|(?:{_GROUPING}[0-9]{{3}})+)"
    indian = rf"[1-9][0-9]?(?:[{thousands}][0-9]{{2}})+[{thousands}][0-9]{{3}}" if mark == "." else western
    return rf"^(?:(?:[0-9]+|{western}|{indian})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?$"


_BODIES: dict[DecimalMark, str] = {".": _body(".", ","), ",": _body(",", ".")}


@lru_cache(1024)
def sign_around(before: str, after: str) -> float:
    """1 or -1 from what stands around the digits; NaN when that is more than a sign, a currency or a percent."""
    rest = "".join(_SIGN.sub("", f"{before}0{after}".translate(_PLAIN_CHARACTERS)).split())
    return 1 if rest in ("0", "+0") else -1 if rest in ("-0", "(0)", "0-") else np.nan


def is_number(cell: str) -> bool:
    """Whether a trimmed cell is a number in some format."""
    if PLAIN.fullmatch(cell):
        return True
    parts = len(cell) < 400 and re.match(_PARTS, cell.translate(_PLAIN_CHARACTERS))
    if not parts or np.isnan(sign_around(parts["before"], parts["after"])):
        return False
    return any(re.match(body, parts["body"]) for body in _BODIES.values())


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers."""

    values: Floats
    unread: Mask | None = None
    """Filled cells that gave no number."""
    mark: DecimalMark | None = None
    """The decimal mark, where a cell shows it."""
    by_mark: dict[DecimalMark, "Numbers"] | None = None
    """Both readings, where the cells allow both: 1,234."""
    example: str = ""
    """A cell that allows both."""
    clash: tuple[str, str] | None = None
    """A cell that only a decimal point explains, and one that only a comma does."""
    signs: frozenset[str] = frozenset()
    """Currency and percent signs that were dropped."""


def as_numbers(raw: Raw, forced: bool = False) -> Numbers | None:
    """None for a column that is plainly something else."""
    if raw.stored is None:
        return _from_text(raw.cells, forced)
    if raw.stored.dtype.kind == "M":
        return _from_text(raw.text(), forced)
    mark: DecimalMark | None = "." if raw.decimal_point else None
    if raw.cells is None:
        return Numbers(raw.stored, mark=mark)
    is_stored = ~np.isnan(raw.stored)
    written = _from_text(raw.cells.filter(~is_stored), forced or bool(is_stored.any()))
    return written and _over(replace(written, mark=written.mark or mark), raw.stored, ~is_stored)


def _over(written: Numbers, stored: Floats, is_text: Mask) -> Numbers:
    """The numbers written as text, in their places among the stored ones."""
    values, unread = stored.copy(), np.zeros(len(stored), bool)
    values[is_text], unread[is_text] = written.values, False if written.unread is None else written.unread
    both = written.by_mark and {mark: _over(each, stored, is_text) for mark, each in written.by_mark.items()}
    return replace(written, values=values, unread=unread, by_mark=both)


def _from_text(cells: Cells, forced: bool) -> Numbers | None:
    some = [cell for cell in sample(cells) if cell not in NO_NUMBER]
    if plain := _plain(cells, some):
        return plain
    if not forced and sum(map(is_number, some)) < len(some) / 4:
        return None
    return _formatted(cells)


def _plain(cells: Cells, some: list[str]) -> Numbers | None:
    """The quick way, for digits with at most one mark that can only be the decimal mark."""
    joined = "".join(some)
    if re.search(r"[^0-9.,eE+-]", joined) or ("." in joined and "," in joined):
        return None
    mark: DecimalMark | None = "." if "." in joined else "," if "," in joined else None
    if mark and all(mark not in cell or EITHER_WAY.fullmatch(cell) for cell in some):
        return None
    if mark != "." and pc.any(pc.match_substring(cells, ".")).as_py():
        return None
    if mark == ",":
        cells = pc.replace_substring(cells, ",", ".")
    if (values := _floats(cells)) is None:
        cells = trimmed(cells)
        values = _floats(pc.if_else(pc.is_in(cells, pa.array(NO_NUMBER, cells.type)), None, cells))
    if values is None:
        return None
    finite = np.isfinite(values)
    if len(values) - np.count_nonzero(finite) == cells.null_count:
        return Numbers(values, mark=mark)
    return Numbers(np.where(finite, values, np.nan), ~finite & mask(pc.is_valid(cells)), mark)


def _floats(cells: Cells) -> Floats | None:
    """Correctly rounded."""
    try:
        pc.cast(cells[:500], pa.float64())  # failing on a long column is slow
        return np.asarray(pc.cast(cells, pa.float64()))
    except pa.ArrowInvalid:
        return None


def _formatted(cells: Cells) -> Numbers:
    spellings, places = distinct(trimmed(cells))
    bodies, signs, symbols = _undressed(spellings)
    point, comma = (signs * _read(bodies, mark) for mark in _BODIES)
    rows = np.bincount(places[places >= 0], minlength=len(spellings))
    only_point, only_comma = ~np.isnan(point) & np.isnan(comma), np.isnan(point) & ~np.isnan(comma)
    either = np.abs(point - comma) > 0

    def reading(values: Floats, mark: DecimalMark | None) -> Numbers:
        unread = spread(np.isnan(values), places, False)
        return Numbers(spread(values, places, np.nan), unread, mark, signs=symbols)

    def first(among: Mask) -> str:
        return str(spellings[int(among.argmax())].as_py())

    points, commas = rows[only_point].sum(), rows[only_comma].sum()
    mark: DecimalMark | None = "," if commas > points else "." if points else None
    if either.any():
        doubtful = bodies.filter(either)
        if mark is None:
            mark = _mark_by_habit(doubtful, bodies.filter(~either & ~np.isnan(point)), symbols)
        elif _outweighed(mark, doubtful, bodies.filter(only_point | only_comma), rows[either].sum()):
            mark = None
        if mark is None:
            both: dict[DecimalMark, Numbers] = {".": reading(point, None), ",": reading(comma, None)}
            return replace(both["."], by_mark=both, example=first(either))
    found = reading(comma if mark == "," else point, mark)
    return replace(found, clash=(first(only_point), first(only_comma))) if points and commas else found


def _undressed(spellings: Cells) -> tuple[Cells, Floats, frozenset[str]]:
    """Each cell's digits and marks, its sign, and the symbols that stood around them."""
    if pc.any(pc.match_substring_regex(spellings, "[０-９−]")).as_py():
        spellings = pa.array([cell.translate(_PLAIN_CHARACTERS) for cell in spellings.to_pylist()])
    spellings = pc.replace_substring_regex(spellings, _ACCOUNTING_ZERO, r"\1\2 0")
    before, bodies, after = pc.extract_regex(spellings, _PARTS).flatten()
    dressings, places = distinct(pc.binary_join_element_wise(before, after, pa.scalar("0", before.type)))
    pairs = dressings.to_pylist()
    signs = [sign_around(*pair.split("0")) for pair in pairs]
    symbols = {mark for pair, sign in zip(pairs, signs, strict=True) if abs(sign) == 1 for mark in _SIGN.findall(pair)}
    return bodies, spread(signs, places, np.nan), frozenset(symbols)


def _read(bodies: Cells, mark: DecimalMark) -> Floats:
    fitting = pc.if_else(pc.match_substring_regex(bodies, _BODIES[mark]), bodies, None)
    digits = pc.replace_substring_regex(fitting, f"[^0-9eE+{mark}-]", "")
    values = np.asarray(pc.cast(pc.replace_substring(digits, ",", "."), pa.float64()))
    return np.where(np.isinf(values), np.nan, values)


def _has(cells: Cells, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def _mark_by_habit(doubtful: Cells, whole: Cells, symbols: frozenset[str]) -> DecimalMark | None:
    """For a column of 1,234 and whole numbers: what no program would write the other way."""
    if symbols & {"$", "£", "¥", "₹"}:
        return "."
    thousands_unmarked = _has(whole, "^[0-9]{4}")
    return "." if thousands_unmarked and not _has(doubtful, ",") else None


def _outweighed(mark: DecimalMark, doubtful: Cells, telling: Cells, doubtful_rows: int) -> bool:
    """One mistyped 1,5 among many of 1.234 must not multiply them all by a thousand."""
    thousands = "," if mark == "." else r"\."
    return _has(doubtful, thousands) and not _has(telling, thousands) and 5 * len(telling) <= doubtful_rows
