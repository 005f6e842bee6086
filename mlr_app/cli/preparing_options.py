"""The options that decide rows and columns, shared by the commands that prepare data."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from mlr_app.cli.options import SEVERAL, Repeated, Several, given
from mlr_core.base.errors import ChoiceError


@Parameter(name="*", group="Preparing")
@dataclass(frozen=True, kw_only=True)
class PreparingOptions:
    """The options for computed columns, filters, blanks, outliers and copies."""

    compute: Repeated = None
    """'NAME = EXPRESSION': a new column, such as `age = 2015 - built`. It can be given several times."""
    where: str | None = None
    """Keep only the rows that meet a condition, such as `age >= 18 and region != "north"`."""
    categorical: Several = None
    """Columns of numbers to treat as categories."""
    missing: Literal["drop", "median", "mean"] | None = None
    """Drop rows with blanks (the default), or fill blanks in numbers. The target is never filled."""
    outliers: Literal["keep", "iqr"] | None = None
    """Keep outliers (the default), or drop rows outside the IQR fences of any number in use, the target too."""
    fence_multiplier: float | None = None
    """How many IQRs beyond the quartiles the fences stand; 1.5 unless given."""
    copies: Literal["keep", "drop"] | None = None
    """Keep rows that are copies of an earlier row (the default), or drop them. Rows that merely tie always stay."""
    exclude_rows: Annotated[list[int] | None, SEVERAL] = None
    """Rows to leave out; the first data row is 1."""

    def for_study(self) -> dict[str, Any]:
        """Return the keyword arguments for `Study`."""
        from mlr_core.choices.expressions import parse_definition

        definitions = [parse_definition(definition) for definition in self.compute or ()]
        if len(dict(definitions)) < len(definitions):
            raise ChoiceError("--compute defines one name twice; give each new column a name of its own.")
        return given(**(vars(self) | {"compute": dict(definitions) or None}))
