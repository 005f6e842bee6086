"""One column as the source holds it. Whatever is decided later starts from here."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from mlr_core.reading import dates, numerals
from mlr_core.reading.arrays import Mask, Places, Positions, Strings, among, sample, spellings_of, trimmed
from mlr_core.reading.dates import Dates
from mlr_core.reading.numerals import Numbers


@dataclass(frozen=True, eq=False)
class Cells:
    """A row's cell is text, a stored value, or a stored value under a label."""

    written: Strings = None
    stored: npt.NDArray[Any] | None = None
    """Numbers or datetimes that the source holds as such, so that no spelling is in doubt."""
    levels: tuple[str, ...] | None = None
    """Set when the source declares the column a category."""
    ordered: bool = False
    labels: tuple[tuple[str, str], ...] = ()
    missing: tuple[float, ...] = ()
    """A statistics package's pairs of code and label, and the codes that it declares missing."""
    format: str = ""
    """A spreadsheet's number format, where it changes what is shown: 0.0% or 00000."""
    unit: str = ""
    arrow: Any = None
    """The column of a Parquet file or DataFrame, in its own type."""
    types: npt.NDArray[np.bytes_] | None = None
    """For a workbook's cells, a letter for the type of each that is written: see `unpack.TYPES`."""

    def __len__(self) -> int:
        return len(self.written if self.stored is None else self.stored)

    def text(self) -> Strings:
        """Every cell as the user would type it."""
        if self.stored is None:
            return self.written
        if self.arrow is not None and (getattr(self.arrow.type, "tz", None) or pa.types.is_decimal(self.arrow.type)):
            return pc.replace_substring_regex(self.arrow.cast(pa.string()), r"(:\d\d)\.0+([Z+-])", r"\1\2")
        if self.stored.dtype.kind == "M":
            moments = pa.array(self.stored, from_pandas=True).cast(pa.string())
            return pc.replace_substring_regex(moments, r"( 00:00:00)?(\.0+)?$", "")
        spelled = spell(numerals.times(self.stored, 100) if self.is_percent else self.stored)
        if self.is_percent:
            spelled = pc.binary_join_element_wise(spelled, "%", "")
        elif re.fullmatch("0+", self.format):
            spelled = pc.utf8_zero_fill(spelled, len(self.format))
        return spelled if self.written is None else pc.coalesce(self.written, spelled.cast(self.written.type))

    @property
    def is_percent(self) -> bool:
        return "%" in self.format

    @cached_property
    def spellings(self) -> tuple[Strings, Places]:
        """The different cells, padding aside, and each row's place among them."""
        return spellings_of(self.text())

    @cached_property
    def numbers(self) -> Numbers | None:
        """None for a column that is plainly something else."""
        return self.as_numbers()

    def read_numbers(self) -> Numbers | None:
        """`numbers` for threads: a cached property holds one lock for all columns."""
        return vars(self).setdefault("numbers", self.as_numbers())  # type: ignore[no-any-return]

    @cached_property
    def dates(self) -> Dates | None:
        if self.stored is not None and self.stored.dtype.kind == "M":
            return Dates(self.stored)
        return None if self.is_numeric else dates.parse(self.text())

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most cells that say anything are numbers."""
        if (found := self.numbers) is None or found.unread is None:
            return found is not None
        return bool(len(self.strays(found.unread)) <= np.count_nonzero(~np.isnan(found.values)))

    def as_numbers(self, forced: bool = False) -> Numbers | None:
        if self.stored is None:
            return numerals.parse(self.written, forced)
        if self.stored.dtype.kind == "M":
            return numerals.parse(self.text(), forced) if forced else None
        stored = numerals.times(self.stored, 100) if self.is_percent else self.stored
        found: Numbers | None = Numbers(stored)
        if self.written is not None and (is_text := np.isnan(stored)).any():
            bare = len(stored) - int(is_text.sum())
            found = numerals.parse(self.written.filter(is_text), forced or bare > 0, bare)
            found = found and found.over(stored, is_text)
        unit = "%" if self.is_percent else self.unit
        return replace(found, units=(unit,)) if found and unit else found

    def at(self, where: Mask | None) -> Strings:
        return trimmed(self.rows(np.flatnonzero(False if where is None else where)).text()).drop_null()

    def strays(self, unread: Mask | None) -> Strings:
        """The unread cells that are more than a usual sign for no value."""
        return (cells := self.at(unread)).filter(~among(cells, numerals.NO_NUMBER))

    def rows(self, which: slice | Positions) -> Self:
        def part(values: Any) -> Any:
            return None if values is None else values[which] if isinstance(which, slice) else values.take(which)

        some = replace(self, **{name: part(getattr(self, name)) for name in ("written", "stored", "arrow", "types")})
        if (found := vars(self).get("numbers")) and found.unread is None and not (found.by_mark or found.remarks):
            vars(some)["numbers"] = replace(found, values=found.values[which])
        return some

    def blanked(self, where: Mask) -> Self:
        stored = None if self.stored is None else np.where(where, np.nan, self.stored)
        written = None if self.written is None else pc.if_else(where, None, self.written)
        return replace(self, written=written, stored=stored)

    def is_empty(self) -> bool:
        return not sample(self.rows(slice(200)).text()) and trimmed(self.text()).null_count == len(self)


def spell(values: npt.NDArray[Any]) -> Strings:
    """Every digit, and 4 for 4.0."""
    spelled = pa.array(values, from_pandas=True).cast(pa.string())
    if values.dtype.kind != "f":
        return spelled
    whole = (np.abs(values) < 2**63) & (values == np.floor(values))
    return pc.if_else(whole, pa.array(np.where(whole, values, 0).astype(np.int64)).cast(pa.string()), spelled)
