"""What a reader sees in place of a column's name, and the unit of its values. No number depends on them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from mlr_core.base import text
from mlr_core.base.errors import unknown_name
from mlr_core.choices.recipe import Term, Variable
from mlr_core.choices.recipe.shaping import renamed_column

_LONGEST = 60
_GROUPED_YEAR = re.compile(r"[12],\d{3}(\.\d+)?")


@dataclass(frozen=True)
class ColumnLabels:
    """The labels and units that readers see for some columns.

    >>> labels = ColumnLabels.of({"rd": "R&D"}, {"rd": "$", "mass": "kg"})
    >>> labels.axis("rd"), labels.with_unit("rd", "−5"), labels.with_unit("mass", "70"), labels.name("mass")
    ('R&D ($)', '−$5', '70 kg', 'mass')
    >>> labels.name("I(rd / mass)")
    'I(`R&D` / mass)'
    """

    labels: tuple[tuple[str, str], ...] = ()
    units: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(
        cls, labels: Mapping[str, str] | None, units: Mapping[str, str] | None, known: Collection[str] | None = None
    ) -> Self:
        """Labels and units from mappings by column. If the `known` columns are given, any other is refused."""
        for column in (*(labels or ()), *(units or ())):
            if known is not None and column not in known:
                raise unknown_name("column", column, known)
        return cls(_tidied(labels), _tidied(units))

    def completed_by(self, in_file: Mapping[str, str], columns: Collection[str]) -> Self:
        """These labels, and a file's own for the other columns.

        One that is too long for a sentence is left out, as is one that would give two of the `columns` the same name.
        """
        offered = {column: label for column, label in _tidied(in_file) if column not in self._labels}
        uses = Counter([*offered.values(), *map(self.name, columns)])
        usable = {column: label for column, label in offered.items() if uses[label] == 1 and len(label) <= _LONGEST}
        return replace(self, labels=_tidied(usable | self._labels))

    @cached_property
    def _labels(self) -> dict[str, str]:
        return dict(self.labels)

    def name(self, column: str) -> str:
        """A column's label, or else its name."""
        return renamed_column(column, self._labels) if self.labels else column

    def unit(self, column: str) -> str:
        return dict(self.units).get(column, "")

    def axis(self, column: str) -> str:
        """A column's label with its unit, for an axis or a heading."""
        return name_with_unit(self.name(column), self.unit(column))

    def with_unit(self, column: str, number: str) -> str:
        """A value of the column, written with its unit. A year loses its thousands separator."""
        if _GROUPED_YEAR.fullmatch(number) and text.holds_years(column):
            number = number.replace(",", "")
        return with_unit(number, self.unit(column))

    def gap(self, column: str, number: str) -> str:
        """A difference between two values with its unit: percentage points, where the unit is %."""
        if self.unit(column) == "%":
            return f"{number} percentage point{'' if number == '1' else 's'}"
        return self.with_unit(column, number)

    def variable(self, variable: Variable, unit: bool = False) -> str:
        """A variable for a reader, such as 'log(Price)'. With `unit`, a column as it is names its unit too."""
        if unit and variable.name == variable.column:
            return self.axis(variable.column)
        return variable.label(self.name(variable.column))

    def parts(self, name: str, parts: Collection[tuple[Variable, str | None]], unit: bool = False) -> str:
        """The label of the coefficient that has this name and these parts."""
        if not any(self.axis(part.column) != part.column for part, _ in parts):
            return name
        unit = unit and len(parts) == 1
        return ":".join(
            self.variable(part, unit) if level is None else f"{self.variable(part)}[{level}]" for part, level in parts
        )

    def term(self, name: str, term: Term) -> str:
        """The label of a term, or of one dummy of it if `name` is a dummy's."""
        whole = self.parts(term.name, [(part, None) for part in term.parts])
        return whole + name.removeprefix(term.name) if name.startswith(term.name) else name


NO_LABELS = ColumnLabels()


def name_with_unit(name: str, unit: str) -> str:
    """A name with its unit in brackets, unless it already ends in that unit.

    >>> name_with_unit("Length", "g"), name_with_unit("Discount %", "%"), name_with_unit("Speed (km/h)", "km/h")
    ('Length (g)', 'Discount %', 'Speed (km/h)')
    """
    return name if not unit or re.search(rf"(?<![^\s(]){re.escape(unit)}\)?$", name) else f"{name} ({unit})"


def with_unit(number: str, unit: str) -> str:
    """A number with its unit. A currency's sign goes in front."""
    if not unit or number == text.NO_NUMBER:
        return number
    if unicodedata.category(unit[-1]) == "Sc" and len(unit) <= 3:
        number += "0" if number[-2:-1] == "." else ""  # cents have two digits
        return f"−{unit}{number[1:]}" if number.startswith("−") else f"{unit}{number}"
    return f"{number}{unit}" if unit in ("%", "°") else f"{number} {unit}"


def _tidied(by_column: Mapping[str, str] | None) -> tuple[tuple[str, str], ...]:
    pairs = ((column, " ".join(text.for_terminal(str(words)).split())) for column, words in (by_column or {}).items())
    return tuple(sorted(pair for pair in pairs if pair[1]))
