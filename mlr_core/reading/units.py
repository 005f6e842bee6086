"""What people write around a number's digits: a sign, a currency, a unit, a multiplier, a flag."""

import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

SYMBOL = r"(?:US|CA|AU|NZ|HK|MX|[ACRS])?\$|[€£¥₹₩₽₺₪₫₱฿₦¢]"
_CURRENCY = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|BRL|MXN|SEK|NOK|DKK|PLN|CZK|ZAR|kr\\b\\.?|zł|Kč|Rs\\.?|円|元"
_SIGN = re.compile(f"{SYMBOL}|{_CURRENCY}|%")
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
_DRESSED = re.compile(rf"(?P<lead>[-+(]?) *0(?P<gap> *)(?P<word>{_WORD})? *(?P<end>[-)]?)")
_NO_UNIT = re.compile(r"(?i)st|nd|rd|th|[ap]\.?m\.?|(jan|feb|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*|mar(ch)?")
_MULTIPLIERS = {"k": 1e3, "thousand": 1e3, "mn": 1e6, "mio": 1e6, "mln": 1e6, "million": 1e6, "lakh": 1e5, "crore": 1e7}
_MULTIPLIERS |= {"bn": 1e9, "mrd": 1e9, "billion": 1e9, "tn": 1e12, "trillion": 1e12}
_LETTER_MULTIPLIERS = {"K": 1e3, "M": 1e6, "m": 1e6, "MM": 1e6, "B": 1e9, "b": 1e9, "T": 1e12}
"""These are units or codes as often: kelvins, metres, seat 12B."""
_SYNONYMS = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "percent": "%", "pct": "%", "sec": "s", "second": "s"}
_MOST_UNITS = 4


class Dressing(NamedTuple):
    sign: int
    symbol: str
    """A currency, or %."""
    word: str
    spaced: bool
    flag: str


class Meaning(NamedTuple):
    factor: float = 1
    unit: str = ""
    flag: str = ""


def dressing(before: str, after: str) -> Dressing | None:
    """None when what stands around the digits makes the cell something else: a date, a range, a code.

    >>> dressing("-$", " k*")
    Dressing(sign=-1, symbol='$', word='k', spaced=True, flag='*')
    """
    flag = _FLAG.search(after)
    outline = re.sub(r"\s", " ", f"{before}0{after[: flag.start()] if flag else after}")
    found = _DRESSED.fullmatch(_SIGN.sub("", outline).lstrip("'~").strip())
    if not found or found["lead"] + found["end"] not in ("", "+", "-", "()") or _NO_UNIT.fullmatch(found["word"] or ""):
        return None
    sign = 1 if found["lead"] + found["end"] in ("", "+") else -1
    symbol = next(iter(_SIGN.findall(outline)), "")
    return Dressing(
        sign, symbol, found["word"] or "", bool(found["gap"]), flag[0] if flag else "~" if "~" in before else ""
    )


def unit_key(unit: str) -> str:
    """Equal for "year" and "Years", or "m2" and "m²"; not for "mW" and "MW"."""
    plain = unicodedata.normalize("NFKC", unit).replace(" ", "").replace(".", "")
    key = plain.casefold().removesuffix("s") if len(plain) > 2 else plain.casefold()
    return plain if re.fullmatch("M[WJV]h?", plain) else _SYNONYMS.get(key, key)


def meanings(cells: Mapping[Dressing, int], bare: int, has_decimals: bool) -> dict[Dressing, Meaning]:
    """What each word after the digits is, by how many different cells have it. One left out makes them no number."""
    worded = {each: count for each, count in cells.items() if each.word}
    bare += sum(cells.values()) - sum(worded.values())
    are_flags, factors = _are_flags(worded, bare, has_decimals), _multipliers(worded, bare, has_decimals)
    units = len({unit_key(each.word) for each in worded})
    are_levels = units == sum(worded.values()) > 1 and not bare  # 1 Poor, 2 Fair, 3 Good
    found = {each: Meaning(1, each.symbol, each.flag) for each in cells if not each.word}
    for each, count in worded.items():
        is_alone = units == 1 and not bare and (each.spaced or each.word[1:].isalpha())
        is_common = each.spaced and count > 1 and units <= _MOST_UNITS and sum(worded.values()) > bare
        if each.word in factors:
            found[each] = Meaning(factors[each.word], each.symbol, each.flag)
        elif are_flags:
            found[each] = Meaning(1, each.symbol, each.word)
        elif not are_levels and (_is_known(each, units) or is_alone or is_common):
            found[each] = Meaning(1, each.symbol + each.word, each.flag)
    return found


def _is_known(each: Dressing, units: int) -> bool:
    """In 12A, 12C and 14F the letters are seats, and 4G is no weight."""
    if len(each.word) == 1 and each.word.isalpha() and not each.spaced:
        return each.word in "gmshltWVLx" and (units == 1 or each.word in "gmsh")
    return bool(KNOWN_UNIT.fullmatch(each.word)) or each.word[0] in "°/\"'″′"


def _are_flags(worded: Mapping[Dressing, int], bare: int, has_decimals: bool) -> bool:
    words = {each.word for each in worded}
    if not all(map(_FLAG_LETTERS.fullmatch, words)):
        return False
    if len(words) == 1 and bare < sum(worded.values()) and not words <= set("bepruEPR"):
        return False  # 12 s, 3 d, 1200 cc
    return has_decimals or all(each.spaced or (each.word in "eprEPR" and bare > 0) for each in worded)


def _multipliers(worded: Mapping[Dressing, int], bare: int, has_decimals: bool) -> dict[str, float]:
    words = {each.word for each in worded}
    sure = {word: _MULTIPLIERS[key] for word in words if (key := word.lower().rstrip("s.")) in _MULTIPLIERS}
    sure.pop("K", None)
    letters = {word: _LETTER_MULTIPLIERS[word] for word in words if word in _LETTER_MULTIPLIERS}
    if any(len(word) == 1 for word in words - sure.keys() - letters.keys()):
        return sure
    attached = not any(each.spaced for each in worded)
    is_money = any(each.symbol for each in worded)
    is_ladder = bool(sure) or (len(letters) > 1 and not words.isdisjoint("KM"))
    is_usual = (words <= set("KM") and (attached or bare > 0)) or (words <= set("BT") and attached and has_decimals)
    return sure | letters if is_money or is_ladder or is_usual else sure
