"""An equation as a file to hand over, under the rule on giving rows away."""

import re
from collections.abc import Sequence

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, unknown_name
from mlr_core.exports.equation.building import Equation
from mlr_core.exports.equation.dialects import DIALECTS, OTHER_NAMES
from mlr_core.exports.equation.python import python_function
from mlr_core.exports.rare_levels import check_shareable
from mlr_core.exports.source_code import comment
from mlr_core.model.printing import naming

DEFAULT_TABLE = "new_rows"
_QUALIFIED_NAME = re.compile(r"[\w$-]+(\.[\w$-]+){1,2}")


def to_sql(
    model: Model, table: str | Sequence[str] = DEFAULT_TABLE, dialect: str = "duckdb", *, allow_rare_rows: bool = False
) -> str:
    """One SELECT that gives the table's columns and `predicted`, in one of the `DIALECTS`."""
    from mlr_core.exports.equation.sql import select  # sqlglot is slow to import

    key = "".join(str(dialect).lower().split())
    key = OTHER_NAMES.get(key, key)
    if key not in DIALECTS:
        raise unknown_name("dialect", str(dialect), DIALECTS)
    parts = _parts_of(table)
    return select(_shareable(model, allow_rare_rows), parts, DIALECTS[key]) + "\n"


def to_python(model: Model, *, allow_rare_rows: bool = False) -> str:
    """The source of a module that defines `predict(row)` and needs only the standard library."""
    equation = _shareable(model, allow_rare_rows)
    what = f"the probability of {naming.event(model)}" if model.event else text.quoted(model.target.column)
    inputs = text.names(equation.inputs, most=len(equation.inputs)) if equation.inputs else "no input"
    # The first two lines, where Python looks for an encoding, hold no user's text.
    heading = ["# A model from MLR Workbench. Needs only Python's standard library.", "#"]
    heading += comment([f"predict(row) gives {what} from {inputs}."])
    return "\n".join([*heading, "", python_function(equation)])


def _shareable(model: Model, allow_rare_rows: bool) -> Equation:
    equation = Equation(model)
    check_shareable(model, allow_rare_rows=allow_rare_rows, in_equation=True)
    return equation


def _parts_of(table: str | Sequence[str]) -> list[str]:
    """A table's name, after those of any database and schema. Dots part them only between plain words."""
    if isinstance(table, str):
        table = table.split(".") if _QUALIFIED_NAME.fullmatch(table) else [table]
    is_name = isinstance(table, Sequence) and all(isinstance(part, str) and part.strip() for part in table)
    if not is_name or not 1 <= len(table) <= 3:
        raise ChoiceError("The query needs the name of a table, such as new_rows or sales.new_rows.")
    return list(table)
