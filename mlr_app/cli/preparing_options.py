"""The options that decide rows and columns, shared by `fit` and `clean`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from mlr_core import text
from mlr_core.errors import ChoiceError

Several = Parameter(consume_multiple=True, json_list=False)


@Parameter(name="*", group="Preparing")
@dataclass(frozen=True, kw_only=True)
class PreparingOptions:
    compute: Annotated[list[str] | None, Parameter(json_list=False, negative="")] = None
    """'NAME = EXPRESSION': a new column, such as `age = 2015 - built`. It can be given several times."""
    where: str | None = None
    """Keep only the rows that meet a condition, such as `age >= 18 and region != "north"`."""
    categorical: Annotated[list[str] | None, Several] = None
    """Columns of numbers to treat as categories."""
    missing: Literal["drop", "median", "mean"] | None = None
    """Drop rows with blanks (the default), or fill blanks in numbers. The target is never filled."""
    outliers: Literal["keep", "iqr"] | None = None
    """Keep outliers (the default), or drop rows outside the IQR fences of any number in use, the target too."""
    fence_multiplier: float | None = None
    """How many IQRs beyond the quartiles the fences stand; 1.5 unless given."""
    exclude_rows: Annotated[list[int] | None, Several] = None
    """Rows to leave out; the first data row is 1."""

    def for_study(self) -> dict[str, Any]:
        """Keyword arguments for `Study`."""
        from mlr_core.expressions import parse_definition

        definitions = [parse_definition(each) for each in self.compute or ()]
        if len(dict(definitions)) < len(definitions):
            raise ChoiceError("--compute defines one name twice; give each new column a name of its own.")
        return given(**vars(self) | {"compute": dict(definitions) or None})


def given(**options: Any) -> dict[str, Any]:
    """Only the options that were typed, so that defaults live in the Recipe alone."""
    return {name: value for name, value in options.items() if value is not None}


def by_column(option: str, pairs: list[str], columns: Sequence[str], noun: str | None = None) -> dict[str, str]:
    """COLUMN=VALUE pairs, where either side may hold an equals sign of its own."""
    values, noun = {}, noun or option
    for pair in pairs:
        if "=" not in pair:
            raise ChoiceError(f"--{option} {text.quoted(pair)} names no {noun}; write it as COLUMN={noun.upper()}.")
        known = [column for column in columns if pair.startswith(f"{column}=")]
        column = max(known, key=len, default=pair.partition("=")[0])
        values[column] = pair[len(column) + 1 :]
    return values
