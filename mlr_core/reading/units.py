"""What people write around a number's digits: a sign, a currency, a unit, a multiplier, a flag."""

import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

SYMBOL = r"(?:US|CA|AU|NZ|HK|MX|[ACRS])?\$|[€£¥₹₩₽₺₪₫₱฿₦¢]"
_CURRENCY = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|BRL|MXN|SEK|NOK|DKK|PLN|CZK|ZAR|kr\\b\\.?|zł|Kč|Rs\\.?|円|元"
_CURRENCY_OR_PERCENT = re.compile(f"{SYMBOL}|{_CURRENCY}|%")
KNOWN_UNIT = re.compile(
    r"(?i)[%$€£¥‰°#]|[°º]?[cfk]|[kcmµμng]?(m|g|l|s|w|v|j|n|pa|hz|wh|mol|cal)[23²³]?|[kmµμ]a|[kmgt]b|\S{1,6}/\S{1,6}"
    r"|[km]?(usd|eur|gbp|chf|\$|€)|euros?|dollars?|in|ft[2²]?|sq\.? ?(ft|m)|mi|lbs?|oz|t|ha|h|hrs?|mins?|secs?|yrs?"
    r"|(year|month|week|day|hour|minute|second|unit|point|met(er|re)|tonne|person|mile|acre)s?|pp[mb]|mph|mpg|b?hp"
    r"|psi|bar|deg\w*|count|pcs|mmhg|hpa|bpm|rpm|db|cc|pct|percent"
)
_FLAG = re.compile(
    r"(?i)[*†‡^#¹]+$|\[\w{1,3}\]$|\([^\W\d][\w .]*\)$"
    r"|(?<= )(provisional|prelim(inary)?|est(imated?)?|revised|approx|forecast)\.?$"
)
_FLAG_LETTERS = re.compile(r"[bcdefnprsuz]{1,3}|[aEPR]")
"""As statistical offices write them: break, estimated, provisional, revised…"""
_WORD = r"(?![¹²³⁰-⁹])(?:[^\W\d_]|[°/‰\"'″′])(?:[^\W\d_]|[°/. ]){0,14}?(?:[23]|/\d+ ?[a-z]+)?"
_AFFIXED_ZERO = re.compile(rf"(?P<lead>[-+(]?) *0(?P<gap> *)(?P<word>{_WORD})? *(?P<end>[-)]?)")
_NO_UNIT = re.compile(r"(?i)st|nd|rd|th|[ap]\.?m\.?|(jan|feb|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*|mar(ch)?")
_MULTIPLIERS = {"k": 1e3, "thousand": 1e3, "mn": 1e6, "mio": 1e6, "mln": 1e6, "million": 1e6, "lakh": 1e5, "crore": 1e7}
_MULTIPLIERS |= {"bn": 1e9, "mrd": 1e9, "billion": 1e9, "tn": 1e12, "trillion": 1e12}
_LETTER_MULTIPLIERS = {"K": 1e3, "M": 1e6, "m": 1e6, "MM": 1e6, "B": 1e9, "b": 1e9, "T": 1e12}
"""These are units or codes as often: kelvins, metres, seat 12B."""
_SYNONYMS = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "percent": "%", "pct": "%", "sec": "s", "second": "s"}
_MOST_UNITS = 4


class Affixes(NamedTuple):
    """What stands before and after the digits of one cell."""

    sign: int
    symbol: str
    """A currency, or %."""
    word: str
    """The letters after the digits: a unit, a multiplier or a flag, which only the whole column can tell."""
    spaced: bool
    """Whether a space parts the word from the digits."""
    flag: str
    """A footnote's mark, or a word such as "provisional"."""


class Meaning(NamedTuple):
    """What a cell's affixes turn out to mean: a multiplier, a unit and a flag."""

    factor: float = 1
    unit: str = ""
    flag: str = ""


def parse_affixes(before: str, after: str) -> Affixes | None:
    """Parse the text before and after a cell's digits; None if it makes the cell a date, a range or a code.

    >>> parse_affixes("-$", " k*")
    Affixes(sign=-1, symbol='$', word='k', spaced=True, flag='*')
    """
    flag = _FLAG.search(after)
    outline = re.sub(r"\s", " ", f"{before}0{after[: flag.start()] if flag else after}")
    parts = _AFFIXED_ZERO.fullmatch(_CURRENCY_OR_PERCENT.sub("", outline).lstrip("'~").strip())
    if not parts:
        return None
    sign_marks = parts["lead"] + parts["end"]
    word = parts["word"] or ""
    if sign_marks not in ("", "+", "-", "()") or _NO_UNIT.fullmatch(word):
        return None
    sign = 1 if sign_marks in ("", "+") else -1
    symbol = next(iter(_CURRENCY_OR_PERCENT.findall(outline)), "")
    approximation_mark = "~" if "~" in before else ""
    return Affixes(sign, symbol, word, bool(parts["gap"]), flag[0] if flag else approximation_mark)


def unit_key(unit: str) -> str:
    """A key that is equal for spellings of one unit: "year" and "Years", or "m2" and "m²", but not "mW" and "MW"."""
    plain = unicodedata.normalize("NFKC", unit).replace(" ", "").replace(".", "")
    key = plain.casefold().removesuffix("s") if len(plain) > 2 else plain.casefold()
    return plain if re.fullmatch("M[WJV]h?", plain) else _SYNONYMS.get(key, key)


def meanings(cells: Mapping[Affixes, int], bare: int, has_decimals: bool) -> dict[Affixes, Meaning]:
    """Decide whether each word after the digits in a column is a multiplier, a flag or a unit.

    `cells` counts the distinct cells that have each set of affixes, and `bare` those that are plain numbers. Cells
    whose affixes are missing from the result are no numbers.
    """
    worded = {affixes: count for affixes, count in cells.items() if affixes.word}
    bare += sum(cells.values()) - sum(worded.values())
    are_flags = _are_flags(worded, bare, has_decimals)
    factors = _multipliers(worded, bare, has_decimals)
    unit_count = len({unit_key(affixes.word) for affixes in worded})
    are_levels = unit_count == sum(worded.values()) > 1 and not bare  # 1 Poor, 2 Fair, 3 Good
    decided = {affixes: Meaning(1, affixes.symbol, affixes.flag) for affixes in cells if not affixes.word}
    for affixes, count in worded.items():
        is_alone = unit_count == 1 and not bare and (affixes.spaced or affixes.word[1:].isalpha())
        is_common = affixes.spaced and count > 1 and unit_count <= _MOST_UNITS and sum(worded.values()) > bare
        if affixes.word in factors:
            decided[affixes] = Meaning(factors[affixes.word], affixes.symbol, affixes.flag)
        elif are_flags:
            decided[affixes] = Meaning(1, affixes.symbol, affixes.word)
        elif not are_levels and (_is_known(affixes, unit_count) or is_alone or is_common):
            decided[affixes] = Meaning(1, affixes.symbol + affixes.word, affixes.flag)
    return decided


def _is_known(affixes: Affixes, unit_count: int) -> bool:
    """Whether the word is a known unit. In 12A, 12C and 14F the letters are seats, and 4G is no weight."""
    if len(affixes.word) == 1 and affixes.word.isalpha() and not affixes.spaced:
        return affixes.word in "gmshltWVLx" and (unit_count == 1 or affixes.word in "gmsh")
    return bool(KNOWN_UNIT.fullmatch(affixes.word)) or affixes.word[0] in "°/\"'″′"


def _are_flags(worded: Mapping[Affixes, int], bare: int, has_decimals: bool) -> bool:
    """Whether the letters after a column's numbers are all flags, such as "p" for provisional."""
    words = {affixes.word for affixes in worded}
    if not all(map(_FLAG_LETTERS.fullmatch, words)):
        return False
    if len(words) == 1 and bare < sum(worded.values()) and not words <= set("bepruEPR"):
        return False  # 12 s, 3 d, 1200 cc
    return has_decimals or all(affixes.spaced or (affixes.word in "eprEPR" and bare > 0) for affixes in worded)


def _multipliers(worded: Mapping[Affixes, int], bare: int, has_decimals: bool) -> dict[str, float]:
    """The factor of each word that multiplies its number. A letter such as M needs support from the column."""
    words = {affixes.word for affixes in worded}
    keys = {word: word.lower().rstrip("s.") for word in words}
    sure = {word: _MULTIPLIERS[key] for word, key in keys.items() if key in _MULTIPLIERS}
    sure.pop("K", None)
    letters = {word: _LETTER_MULTIPLIERS[word] for word in words if word in _LETTER_MULTIPLIERS}
    if any(len(word) == 1 for word in words - sure.keys() - letters.keys()):
        return sure
    attached = not any(affixes.spaced for affixes in worded)
    is_money = any(affixes.symbol for affixes in worded)
    is_ladder = bool(sure) or (len(letters) > 1 and not words.isdisjoint("KM"))
    is_usual = (words <= set("KM") and (attached or bare > 0)) or (words <= set("BT") and attached and has_decimals)
    return sure | letters if is_money or is_ladder or is_usual else sure
