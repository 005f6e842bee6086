"""The overrides for reading a file, shared by every command."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from mlr_app.cli.options import Repeated
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError

if TYPE_CHECKING:
    from mlr_core.choices.recipe import Reading

_DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " ", "bar": "|", "none": "\x1f"}
# What the words of each option mean. A refusal lists the first two.
_DECIMAL_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}
_DAY_FIRST = {"day-first": True, "month-first": False}
_MINUTES_FIRST = {"h:mm": False, "m:ss": True}
_NA_IS_LEVEL = {"level": True, "blank": False}
_BLANK_FORMULAS = {"blank": True, "zero": False}


@Parameter(name="*", group="Reading the file", negative=(), show_default=False)
@dataclass(frozen=True, kw_only=True)
class ReadingOptions:
    """The options that override what is guessed about a file."""

    sheet: str | None = None
    """The workbook's sheet, by name."""
    encoding: str | None = None
    """Such as utf-8 or cp1252."""
    delimiter: str | None = None
    """One character, or comma, semicolon, tab, space, bar or none."""
    header_row: int | None = None
    """The line or sheet row with the column names; 0 when there are none."""
    name_rows: int | None = None
    """How many rows the names are wrapped over; --header-row is the last of them."""
    units_row: Annotated[bool | None, Parameter(negative="--no-units-row")] = None
    """Whether the row under the names holds units, not data."""
    footer_rows: int | None = None
    """How many rows at the end are totals or remarks; 0 keeps them all."""
    decimal: Repeated = None
    """point or comma, for numbers such as 1,234; COLUMN=comma for one column."""
    dates: Repeated = None
    """day-first or month-first, for dates such as 01/02/2024; COLUMN=day-first for one column."""
    first_year: Repeated = None
    """Two-digit years lie in the hundred years from this one; COLUMN=YEAR for one column."""
    times: Repeated = None
    """h:mm or m:ss, for times such as 3:30; COLUMN=m:ss for one column."""
    scale: Repeated = None
    """COLUMN=FACTOR multiplies its numbers: 100 turns fractions into percentages."""
    missing_code: Repeated = None
    """A number that means "no value". COLUMN=NUMBER for one column; COLUMN=none if it has no codes but those given."""
    keep_missing_codes: bool = False
    """Keep codes such as -999 or 999 as numbers."""
    na: Repeated = None
    """level or blank: what NA is among words; COLUMN=level for one column."""
    formulas: Repeated = None
    """blank or zero, for a workbook's formulas that were never calculated; COLUMN=blank for one column."""
    keep_spellings: bool = False
    """Keep apart levels that differ only in case or spacing."""
    rename: Repeated = None
    """OLD=NEW. Other options then speak of the new name."""
    kind: Repeated = None
    """COLUMN=number, category, date or text."""

    def reading(self) -> "Reading":
        """Return the `Reading` that these options spell."""
        from mlr_core.choices.recipe import Reading

        reading = Reading.of(
            sheet=self.sheet,
            encoding=self.encoding,
            delimiter=self.delimiter and _DELIMITERS.get(self.delimiter, self.delimiter),
            header_row=self.header_row,
            name_rows=self.name_rows,
            units_row=self.units_row,
            footer_rows=self.footer_rows,
            find_missing_codes=False if self.keep_missing_codes else None,
            fold_levels=False if self.keep_spellings else None,
            renames=tuple(_pair("--rename", "OLD=NEW", words) for words in self.rename or ()),
            kinds=tuple(_pair("--kind", "COLUMN=KIND", words) for words in self.kind or ()),
        )
        worded_options: list[tuple[str, Repeated, str, dict[str, Any]]] = [
            ("--decimal", self.decimal, "decimal", _DECIMAL_MARKS),
            ("--dates", self.dates, "day_first", _DAY_FIRST),
            ("--times", self.times, "minutes_first", _MINUTES_FIRST),
            ("--na", self.na, "na_is_level", _NA_IS_LEVEL),
            ("--formulas", self.formulas, "blank_formulas", _BLANK_FORMULAS),
        ]
        for option, typed, setting, meanings in worded_options:
            for column, word in _columns_and_values(typed):
                if word not in meanings:
                    allowed = text.listing(list(meanings)[:2], "or")
                    raise ChoiceError(f"{option} takes {allowed}, not {text.quoted(word)}.")
                reading = reading.with_changes(column, **{setting: meanings[word]})
        for column, year in _columns_and_values(self.first_year):
            reading = reading.with_changes(column, first_year=year)
        for words in self.scale or ():
            column, factor = _pair("--scale", "COLUMN=FACTOR", words)
            reading = reading.with_column(column, scale=factor)
        for column, code in _columns_and_values(self.missing_code):
            if code == "none":
                reading = reading.with_changes(column, find_missing_codes=False)
            else:
                settings = reading.column(column) if column else reading
                reading = reading.with_changes(column, missing_codes=(*settings.missing_codes, code))
        return reading


def _columns_and_values(typed: list[str] | None) -> list[tuple[str | None, str]]:
    """Split each COLUMN=VALUE of an option. A bare VALUE is for the whole file, and has the column None."""
    parts = [words.rpartition("=") for words in typed or ()]
    return [(column or None, value) for column, _, value in parts]


def _pair(option: str, form: str, words: str) -> tuple[str, str]:
    """Split a value that must have the form LEFT=RIGHT."""
    left, _, right = words.rpartition("=")
    if not left:
        raise ChoiceError(f"{option} takes {form}, not {text.quoted(words)}.")
    return left, right


OPTION_FOR = {
    "sheet": "--sheet NAME",
    "encoding": "--encoding NAME",
    "delimiter": "--delimiter MARK",
    "header_row": "--header-row N",
    "name_rows": "--name-rows N",
    "units_row": "--units-row, --no-units-row",
    "footer_rows": "--footer-rows N",
    "decimal": "--decimal point|comma",
    "day_first": "--dates day-first|month-first",
    "first_year": "--first-year YEAR",
    "minutes_first": "--times h:mm|m:ss",
    "missing_codes": "--missing-code COLUMN=N",
    "find_missing_codes": "--keep-missing-codes",
    "na_is_level": "--na level|blank",
    "fold_levels": "--keep-spellings",
    "blank_formulas": "--formulas blank|zero",
    "scale": "--scale COLUMN=FACTOR",
    "kinds": "--kind COLUMN=KIND",
}
"""The option that sets each field of `Reading`."""
