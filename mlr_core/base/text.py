"""Numbers and names as people read them, and users' text made inert for each place it is shown."""

import difflib
import html
import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

NO_NUMBER = "–"
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_WORD_JOINER = "\u2060"
YEARS = range(1000, 3000)
_NAMED_AS_YEAR = re.compile(r"(?<![a-z])(?:year|yr|built|born|vintage|jahr|baujahr|année|año|anno)(?![a-z])")
_NAMED_AS_POSTCODE = re.compile(r"(?<![a-z])(?:zip|zipcode|postcode|postal|plz)(?![a-z])")
_POWER_OF_TEN = re.compile(" × (?=10[⁻⁰¹²³⁴⁵⁶⁷⁸⁹])")


class Ungrouped(float):
    """A year or a postcode, which `number` and `fixed` write without a thousands separator."""


def holds_years(column: str, low: float | None = None, high: float | None = None) -> bool:
    """Whether a column's name says that it holds years, or its lowest and highest values are both years."""
    if _NAMED_AS_YEAR.search(words_of(column)):
        return high is None or high < YEARS.stop
    return all(end is not None and end % 1 == 0 and YEARS.start <= end < YEARS.stop for end in (low, high))


def of_column(value: float, column: str, low: float | None = None, high: float | None = None) -> float:
    """A column's value, marked as `Ungrouped` if it is a year or a postcode. `low` and `high` are the column's range.

    >>> number(of_column(1950, "yr_built")), number(of_column(1950, "area", 290, 13540))
    ('1950', '1,950')
    """
    is_year = YEARS.start <= value < YEARS.stop and holds_years(column, low, high)
    is_postcode = value >= YEARS.start and _NAMED_AS_POSTCODE.search(words_of(column))
    return Ungrouped(value) if is_year or is_postcode else value


def number(value: float | None, digits: int = 4) -> str:
    """A number to `digits` significant digits, with its whole part in full.

    >>> number(50125.34), number(-0.027004), number(1.2345e-32), number(2.0)
    ('50,125', '−0.027', '1.234 × 10⁻³²', '2')
    """
    if value is None or math.isnan(value):
        return NO_NUMBER
    if value == 0:
        return "0"
    sign = "−" if value < 0 else ""
    size = abs(value)
    if math.isinf(size):
        return f"{sign}∞"
    if 1e-6 <= size < 1e15:
        decimals = max(0, digits - 1 - math.floor(math.log10(size)))
        return sign + _without_trailing_zeros(f"{size:{_separator(value)}.{decimals}f}")
    mantissa, exponent = f"{size:.{digits - 1}e}".split("e")
    return f"{sign}{_without_trailing_zeros(mantissa)} × 10{str(int(exponent)).translate(_SUPERSCRIPTS)}"


def _separator(value: float) -> str:
    return "" if isinstance(value, Ungrouped) else ","


def _without_trailing_zeros(digits: str) -> str:
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def fixed(value: float | None, decimals: int = 3, signed: bool = False) -> str:
    """A number with a set count of decimals, for figures on a known scale such as R². `signed` adds a plus."""
    if value is None or not math.isfinite(value) or abs(value) >= 1e15:
        return number(value)
    digits = f"{abs(value):{_separator(value)}.{decimals}f}"
    if round(value, decimals) == 0:
        return digits
    if value < 0:
        return f"−{digits}"
    return f"+{digits}" if signed else digits


def ratio(value: float | None, digits: int = 4) -> str:
    """A ratio such as an odds ratio. Near 1 it has the decimals that show two digits of its distance from 1.

    >>> ratio(2.3456), ratio(1.001634), ratio(0.99999961), ratio(1.0)
    ('2.346', '1.0016', '1', '1')
    """
    if value is None or not 1e-6 < abs(value - 1) < 0.1:
        return number(value, digits)
    return fixed(value, max(digits - 1, 1 - math.floor(math.log10(abs(value - 1)))))


def p_value(value: float | None) -> str:
    """A p-value to three decimals, or '< 0.001'."""
    return "< 0.001" if value is not None and value < 0.001 else fixed(value)


def p_statement(value: float | None) -> str:
    """A p-value for a sentence: 'p = 0.602' or 'p < 0.001'."""
    shown = p_value(value)
    return f"p {shown}" if shown.startswith("<") else f"p = {shown}"


def percent(share: float | None, decimals: int = 0) -> str:
    """A share from 0 to 1 as a percentage."""
    return NO_NUMBER if share is None or math.isnan(share) else f"{fixed(100 * share, decimals)}%"


def count(amount: int, noun: str, plural: str | None = None) -> str:
    """An amount with its noun: '1 row', '1,200 rows'."""
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def quoted(name: str) -> str:
    return f"“{name}”"


def listing(items: Iterable[object], last: str = "and", most: int = 8) -> str:
    """Items as a sentence lists them: 'a, b and c', or past `most` items 'a, b and 12 more'."""
    words = [str(item) for item in items]
    if len(words) > most + 1:  # "1 more" would be no shorter than the item
        words = [*words[:most], f"{len(words) - most:,} more"]
    return "".join(words) if len(words) < 2 else f"{', '.join(words[:-1])} {last} {words[-1]}"


def names(items: Iterable[str], last: str = "and", most: int = 8) -> str:
    """A `listing` of quoted names."""
    return listing(map(quoted, items), last, most)


def numbered(noun: str, numbers: Any) -> str:
    """A noun with its numbers, such as 'row 4' or 'rows 4, 9 and 12'. Only the first eight are read."""
    shown = [*numbers[:8], *([f"{len(numbers) - 8:,} more"] if len(numbers) > 8 else [])]
    return f"{noun}{'s' if len(numbers) > 1 else ''} {listing(shown, most=9)}"


def excerpt(cell: str) -> str:
    """A cell, quoted and short enough for a sentence."""
    plain = " ".join(cell.split())
    return quoted(plain if len(plain) <= 40 else f"{plain[:39]}…")


def folded(label: str) -> str:
    """What is left of a name or level when case and spacing are ignored."""
    return " ".join(label.split()).casefold()


def words_of(name: str) -> str:
    """A column's name in lower case, and parted where its case changes: 'firm id' for 'firmId'."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()


def spelling_key(level: str) -> str:
    """A key that is equal for all ways of typing a level: case, spacing, Unicode forms and a full stop do not count."""
    return folded(unicodedata.normalize("NFKC", level)).removesuffix(".")


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that is most like a misspelt one; None if none is close."""
    by_folded = {folded(option): option for option in known}
    matches = difflib.get_close_matches(folded(name), by_folded, n=1, cutoff=0.5)
    return by_folded[matches[0]] if matches else None


def for_markdown(plain: str) -> str:
    """Text that Streamlit's Markdown shows as typed. The joiner stops its emoji, arrows and links."""

    def escape(mark: re.Match[str]) -> str:
        return "\\" + mark[0] + (_WORD_JOINER if mark[0] in ":-<>~@" else "")

    unbroken = _POWER_OF_TEN.sub("\u00a0×\u00a0", " ".join(plain.split()))  # so that no line ends inside a number
    return _PUNCTUATION.sub(escape, unbroken).replace("www\\.", f"www{_WORD_JOINER}\\.")


def for_plotly(plain: str) -> str:
    """Text that a Plotly title, label or hover template shows as typed."""
    return html.escape(plain, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def for_spreadsheet(plain: str) -> str:
    """A CSV text cell that a spreadsheet will not run as a formula.

    >>> for_spreadsheet("=1+1"), for_spreadsheet("-2.5")
    ("'=1+1", '-2.5')
    """
    is_number = re.fullmatch(r"[+-]?[\d.,]*(e[+-]?\d+)?%?", plain.strip(), re.IGNORECASE)
    return f"'{plain}" if plain.lstrip().startswith(("=", "+", "-", "@")) and not is_number else plain


def from_spreadsheet(cell: str) -> str:
    """A cell without the apostrophe that `for_spreadsheet` puts in front."""
    return cell[1:] if cell.startswith("'") and for_spreadsheet(cell[1:]) == cell else cell


def for_terminal(plain: str) -> str:
    """Text without the control characters that would move a terminal's cursor or recolour it."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", plain)
