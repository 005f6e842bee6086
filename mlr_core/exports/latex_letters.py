"""Any text as LaTeX, so that it is never a command and no letter stops the run or vanishes.

A word that LaTeX's standard font lacks goes into `\\unicodeword`. XeLaTeX and LuaLaTeX look for an installed font that
has its letters. Where there is none, and under pdfLaTeX, a stand-in is printed, such as INR for ₹ or [U+0416] for Ж.
"""

import re
import unicodedata
from collections.abc import Iterator

from mlr_core.base import text

# The letters that LaTeX has a command for, which is their name.
_GREEK = {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψω"} | {"λ": "lambda"}
_GREEK |= {letter.upper(): _GREEK[letter].capitalize() for letter in "γδθλξπσφψω"}
_SPELLINGS = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    # In braces, so that none starts an option or joins its neighbour in a ligature.
    **{mark: f"{{{mark}}}" for mark in "[]*"},
    "-": "-{}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    '"': r"\texttt{\char34}",
    "−": "$-$",
    "×": r"$\times$",
    **{letter: f"$\\{name}$" for letter, name in _GREEK.items()},
    "∞": r"$\infty$",
    "≠": r"$\neq$",
    "≈": r"$\approx$",
    "√": r"$\surd$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "→": r"$\rightarrow$",
    "←": r"$\leftarrow$",
}
_RESPELLING = str.maketrans(_SPELLINGS)
_RAISED = "⁺⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
_LOWERED = "₊₋₀₁₂₃₄₅₆₇₈₉"
_IN_T1_ONLY = frozenset("ĄąĘęĮįŲųÐðĐđÞþŊŋ«»‹›‚„")
"""pdfLaTeX has these in the font encoding T1, which is not its default."""
_LATIN = {chr(code) for code in range(0xC0, 0x17F)} - set("ĦħĸĿŀŉŦŧ") - _IN_T1_ONLY
_IN_EVERY_ENGINE = frozenset([*_LATIN, *_SPELLINGS, *_RAISED, *_LOWERED, *"ȘșȚț¡¢£¥§©®°±µ¶·ªº¼½¾¿–—‘’“”†‡•…‰€™"])
_STAND_INS = {"₹": "INR", "₽": "RUB", "₩": "KRW", "₺": "TRY", "₴": "UAH", "₪": "ILS", "₦": "NGN", "₫": "VND"}
_STAND_INS |= {"₱": "PHP", "฿": "THB", "₸": "KZT", "℃": "°C", "℉": "°F"}
COMMAND = r"\unicodeword"
DEFINITION = r"""% \unicodeword{word}{stand-in}: XeLaTeX and LuaLaTeX print the word in the first font here that has it.
\ifdefined\unicodeword\else\begingroup\makeatletter
\gdef\uw@fonts{CMU Serif,Noto Serif,Times New Roman,DejaVu Serif,DejaVu Sans,Noto Serif CJK SC,Noto Sans CJK SC,%
  Noto Sans Devanagari,Noto Sans Thai,Songti SC,Microsoft YaHei,Yu Gothic,Malgun Gothic,Nirmala UI,Arial Unicode MS}
\gdef\uw@try#1{\def\uw@found{1}%
  \@tfor\uw@letter:=#1\do{\iffontchar\font\expandafter`\uw@letter\relax\else\def\uw@found{0}\fi}}
\gdef\uw@select#1{\ifcsname uw@#1@\f@size\endcsname\else\suppressfontnotfounderror=1
  \global\expandafter\font\csname uw@#1@\f@size\endcsname="#1" at \f@size pt\relax\fi\csname uw@#1@\f@size\endcsname}
\protected\gdef\unicodemissing#1{\@latex@warning{The letter U+#1 needs XeLaTeX and a font that has it}\allowbreak[U+#1]}
\ifdefined\Umathchar
  \protected\gdef\unicodeword#1#2{\leavevmode{\uw@try{#1}%
    \@for\uw@name:=\uw@fonts\do{\if0\uw@found\uw@select\uw@name\uw@try{#1}\fi}%
    \if1\uw@found#1\else\selectfont\let\fontencoding\@gobble#2\fi}}
\else % pdfLaTeX has other scripts only in a document that is set up for them.
  \protected\gdef\unicodeword#1#2{\ifnum0\ifcsname T@T2A\endcsname1\fi\ifcsname T@LGR\endcsname1\fi
    \ifdefined\CJKfamily1\fi>0 #1\else{#2}\fi}
\fi\endgroup\fi"""


def escaped(plain: str) -> str:
    """The text as LaTeX that prints it."""
    return "".join(
        _respelled(word) if all(map(_is_standard, word)) else f"{COMMAND}{{{word}}}{{{_stand_in(word)}}}"
        for word in _words(plain)
    )


def as_stand_ins(plain: str) -> str:
    """The text as LaTeX without `\\unicodeword`, for a list of tables, where that may not be defined yet."""
    return "".join(_stand_in(word, missing="(U+{:04X})") for word in _words(plain))


def _is_standard(letter: str) -> bool:
    return letter.isascii() or letter in _IN_EVERY_ENGINE


def _words(plain: str) -> Iterator[str]:
    """Split the text into runs of letters of one script, with their accents. Any other character stands alone."""
    word = ""
    script = ""
    for letter in unicodedata.normalize("NFC", re.sub(r"\s", " ", text.for_terminal(plain))):
        category = unicodedata.category(letter)
        if category == "Cf":
            continue  # a soft hyphen or a direction mark has no shape
        letter_script = unicodedata.name(letter, "").partition(" ")[0] if category[0] == "L" else ""
        if letter in _RAISED or letter in _LOWERED:
            letter_script = "small digits"
        continues = (letter_script and letter_script == script) or (category[0] == "M" and word[-1:].isalpha())
        if not continues:
            yield word
            word = ""
            script = letter_script
        word += letter
    yield word


def _respelled(word: str) -> str:
    """A word of standard letters as LaTeX, with special characters escaped and small digits raised or lowered."""

    def shifted(digits: re.Match[str]) -> str:
        plain = unicodedata.normalize("NFKC", digits[0]).replace("−", "-")
        shift = "^" if digits[0][0] in _RAISED else "_"
        return f"${shift}{{{plain}}}$"

    return re.sub(f"[{_RAISED}]+|[{_LOWERED}]+", shifted, word.translate(_RESPELLING))


def _stand_in(word: str, missing: str = r"\unicodemissing{{{:04X}}}") -> str:
    """What pdfLaTeX can print for a word. `missing` is the pattern for the number of a letter that it lacks."""

    def spelled(letter: str) -> str:
        if _is_standard(letter) or letter in _IN_T1_ONLY:
            return _respelled(letter)
        return _STAND_INS.get(letter) or missing.format(ord(letter))

    if all(map(_is_standard, word)):
        return _respelled(word)
    spelling = "".join(map(spelled, word))
    return spelling if _IN_T1_ONLY.isdisjoint(word) else rf"{{\fontencoding{{T1}}\selectfont {spelling}}}"
