"""How the calculator's cells look."""

from collections.abc import Sequence
from typing import Any

from mlr_core.exports.formats.xlsx import GREY, TITLE, write_paragraph

_RED = "#b3261e"


class Styles:
    def __init__(self, book: Any) -> None:
        self._book, self.add = book, book.add_format
        self.title = self.add(TITLE)
        self.heading = self.add({"bold": True, "bottom": 1})
        self.strong = self.add({"bold": True, "font_size": 13})
        self.muted = self.add({"font_color": GREY})
        self.indented = self.add({"font_color": GREY, "indent": 1})
        self.warning = self.add({"font_color": _RED, "bold": True})

    def entry(self, pattern: str) -> Any:
        shaded = {"bg_color": "#fff6d9", "border": 1, "border_color": "#d9c68a"}
        return self.add(shaded | {"num_format": pattern, "align": "right"})

    def number(self, decimals: int, *, strong: bool = False, upper: bool = False) -> Any:
        """`upper` is for the high end of an interval, which reads on from the low one."""
        pattern = f"#,##0.{'0' * decimals}".rstrip(".")
        if upper:
            return self.add({"num_format": f'"to  "{pattern};"to  "-{pattern}', "align": "left", "indent": 1})
        return self.add({"num_format": pattern, "align": "right", "bold": strong, "font_size": 13 if strong else 11})

    def paragraph(self, sheet: Any, row: int, widths: Sequence[float], words: str, warn: bool = False) -> None:
        write_paragraph(self._book, sheet, row, widths, words, _RED if warn else GREY)
