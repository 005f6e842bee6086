"""The fonts in which a picture's text is drawn: Matplotlib's own, then installed ones for the letters that it lacks."""

from functools import cache, lru_cache
from pathlib import Path

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

_BUNDLED_FONT = "DejaVu Sans"


def families_for(words: str) -> list[str]:
    """Font families that together have as many of these letters as this machine can draw."""
    lacking = {ord(letter) for letter in set(words) if letter.isprintable()} - _bundled_letters()
    return [_BUNDLED_FONT, *_installed_families(frozenset(lacking))] if lacking else [_BUNDLED_FONT]


@cache
def _bundled_letters() -> frozenset[int]:
    """The code points that Matplotlib's own font can draw."""
    return frozenset(FT2Font(font_manager.findfont(_BUNDLED_FONT)).get_charmap())


@lru_cache(maxsize=64)
def _installed_families(letters: frozenset[int]) -> list[str]:
    """Installed font families that together cover as many of these code points as possible."""
    families = []
    lacking = set(letters)
    for path in _font_files():
        try:
            font = FT2Font(path)
            covered = {letter for letter in lacking if font.get_char_index(letter)}
            # Colour emoji have no outlines, and a "last resort" font has only a box for each script.
            if not (covered and font.scalable) or "lastresort" in font.family_name.replace(" ", "").lower():
                continue
            _register(path)
        except (OSError, RuntimeError):
            continue  # a file that FreeType cannot read
        families.append(font.family_name)
        lacking -= covered
        if not lacking:
            break
    return families


@cache
def _font_files() -> list[str]:
    """The paths of the installed fonts, regular sans-serif ones first.

    They are looked up afresh, since Matplotlib's own list lacks those installed after it was first run.
    """

    def preference(path: str) -> tuple[bool, bool, str]:
        name = Path(path).stem.lower()
        return "sans" not in name, "regular" not in name, name

    return sorted(font_manager.findSystemFonts(), key=preference)


@cache
def _register(path: str) -> None:
    font_manager.fontManager.addfont(path)
