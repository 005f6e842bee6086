"""How the workbook's cells look."""

import textwrap
from collections.abc import Sequence
from typing import Any

from mlr_core.exports.tables import write_cell

_LINE_HEIGHT = 15
_GREY, _RED = "#5b6577", "#b3261e"


class Styles:
    def __init__(self, book: Any) -> None:
        self.add = book.add_format
        self.title = self.add({"bold": True, "font_size": 15})
        self.heading = self.add({"bold": True, "bottom": 1})
        self.strong = self.add({"bold": True, "font_size": 13})
        self.muted = self.add({"font_color": _GREY})
        self.indented = self.add({"font_color": _GREY, "indent": 1})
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
        """Text across some columns."""
        style = self.add({"font_color": _RED if warn else _GREY, "text_wrap": True, "valign": "top"})
        sheet.merge_range(row, 0, row, len(widths) - 1, "", style)
        write_cell(sheet, row, 0, words, style)
        sheet.set_row(row, height_of(words, sum(widths)))


def height_of(words: str, width: float) -> float:
    """Of a row of wrapped text, which spreadsheets do not reliably work out themselves."""
    return _LINE_HEIGHT * max(1, len(textwrap.wrap(words, int(1.05 * width))))
