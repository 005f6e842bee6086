"""The overrides for reading a file, shared by every command."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from mlr_app.cli.options import Repeated
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError

if TYPE_CHECKING:
    from mlr_core.choices.recipe import Reading

_DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " ", "bar": "|", "none": "\x1f"}
_MARKS = {"point": ".", "comma": ","}
_ORDERS = {"day-first": True, "month-first": False}
_NA = {"level": True, "blank": False}


@Parameter(name="*", group="Reading the file", negative=(), show_default=False)
@dataclass(frozen=True, kw_only=True)
class ReadingOptions:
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
        for option, typed, name, meanings in (
            ("--decimal", self.decimal, "decimal", _MARKS | {".": ".", ",": ","}),
            ("--dates", self.dates, "day_first", _ORDERS),
            ("--times", self.times, "minutes_first", {"h:mm": False, "m:ss": True}),
            ("--na", self.na, "na_is_level", _NA),
            ("--formulas", self.formulas, "blank_formulas", {"blank": True, "zero": False}),
        ):
            for column, _, word in (words.rpartition("=") for words in typed or ()):
                if word not in meanings:
                    raise ChoiceError(
                        f"{option} takes {text.listing(list(meanings)[:2], 'or')}, not {text.quoted(word)}."
                    )
                reading = reading.with_changes(column or None, **{name: meanings[word]})
        for column, _, year in (words.rpartition("=") for words in self.first_year or ()):
            reading = reading.with_changes(column or None, first_year=year)
        for column, factor in (_pair("--scale", "COLUMN=FACTOR", words) for words in self.scale or ()):
            reading = reading.with_column(column, scale=factor)
        for column, _, word in (words.rpartition("=") for words in self.missing_code or ()):
            codes = (*(reading.column(column) if column else reading).missing_codes, word)
            changes = {"find_missing_codes": False} if word == "none" else {"missing_codes": codes}
            reading = reading.with_changes(column or None, **changes)
        return reading


def _pair(option: str, form: str, words: str) -> tuple[str, str]:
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
