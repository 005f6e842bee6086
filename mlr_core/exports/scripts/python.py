"""The Python script. It spells out each column, so no name of the user's is ever read as a formula."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import groupby

from mlr_core.base import text
from mlr_core.choices.expressions import Node
from mlr_core.choices.expressions.spelling import Speller, helpers
from mlr_core.choices.recipe import Variable
from mlr_core.data.preparing import DesignColumn
from mlr_core.exports.equation.python import python_function
from mlr_core.exports.scripts import fixed_effects, logistic
from mlr_core.exports.scripts.table import BOUNDED, ScriptTable
from mlr_core.exports.source_code import literal, wrapped
from mlr_core.model.fitting.rows import FULL_LEVERAGE

_FEWEST_IN_LOOP = 3
_COLUMNS_BETWEEN_COPIES = 25

_IMPORTS = """\
from pathlib import Path

import numpy as np
import pandas as pd"""

_AS_NUMBERS = "data = data.astype({name: float for name in data if name not in categories})"

_SPLINE = """\
def spline(x, knots):
    \"""A natural cubic spline. Column j is 1 at knot j and 0 at the others.\"""
    return pd.DataFrame(CubicSpline(knots, np.eye(len(knots)), bc_type="natural")(x), index=x.index)"""

_RESCALE = """
# These columns differ hugely in size, so they are fitted standardised, and `back` undoes that.
centre = {centre}
size = ((X - centre) ** 2).mean() ** 0.5
X = (X - centre) / size
back = [((X.columns == name) - (name == "Intercept") * centre) / size for name in X]"""

_FULL_LEVERAGE = """
# {kind} by hand: a row with leverage 1 adds nothing, where statsmodels would divide by zero.
leverage = pd.Series((fit.model.wexog * fit.model.pinv_wexog.T).sum(axis=1))
scale = (fit.wresid / (1 - leverage) ** {power}).where(leverage < {full}, 0)
half = fit.model.pinv_wexog * scale.to_numpy()
"""


def python_script(table: ScriptTable) -> str:
    """The source of a script that refits the model from its cleaned table, with statsmodels or pyfixest."""
    body = [reading_line("data", table.file_name), *model_lines(table), *_prediction_lines(table)]
    return "\n".join([*table.heading(needs([table])), "", *imports([table]), "", *body, ""])


def _libraries(tables: Sequence[ScriptTable]) -> dict[str, str]:
    """The line that imports each library which fits one of these models."""
    lines = {"pyfixest": "import pyfixest as pf", "statsmodels": "import statsmodels.api as sm"}
    used = {"pyfixest" if table.effects else "statsmodels" for table in tables}
    return {library: line for library, line in lines.items() if library in used}


def needs(tables: Sequence[ScriptTable]) -> str:
    """What must be installed to run a script of these models."""
    return text.listing(["NumPy", "pandas", *_libraries(tables)])


def imports(tables: Sequence[ScriptTable]) -> list[str]:
    """The imports of a script of these models."""
    lines = [_IMPORTS, *_libraries(tables).values()]
    if any(table.effects and not table.fits_by_feols for table in tables):
        lines.append("from scipy import stats")
    if any(table.knots for table in tables):
        lines.append("from scipy.interpolate import CubicSpline")
    return lines


def reading_line(variable: str, file_name: str) -> str:
    """The line that reads a table beside the script, with every cell as text."""
    return f"{variable} = pd.read_csv(Path(__file__).with_name({literal(file_name)}), dtype=str, keep_default_na=False)"


def model_lines(table: ScriptTable) -> list[str]:
    """The lines that lead from `data`, as it was read, to the model's printed table."""
    return [
        wrapped("categories = [", map(literal, table.levels), "]"),
        _AS_NUMBERS,
        *_preparation_lines(table),
        "",
        f"y = {_value(table, table.model.target)}",
        *_design_lines(table),
        *(["", fixed_effects.python_lines(table)] if table.effects else _fit_lines(table)),
    ]


def result_name(table: ScriptTable) -> str:
    """The variable in which `model_lines` leave the coefficients with the model's own errors."""
    return "results" if table.effects or table.is_logistic or _needs_own_table(table) else "fit"


def _needs_own_table(table: ScriptTable) -> bool:
    """Whether the summary that statsmodels prints would not have the model's coefficients or errors."""
    return table.ill_conditioned or bool(table.leverage_power) or len(table.clusters) > 1


def _statements(tree: Node, before: str, after: str = "") -> list[str]:
    """Python statements that compute an expression, the last of which has its value between `before` and `after`."""
    speller = Speller("python", lambda header: f"data[{literal(header)}]", literal)
    return speller.lines(tree, before, after)


def _computed_column_lines(trees: Mapping[str, Node]) -> list[str]:
    """The lines that add these computed columns to `data`."""
    lines = []
    for place, (header, tree) in enumerate(trees.items(), 1):
        lines += _statements(tree, f"data[{literal(header)}] = ")
        if place % _COLUMNS_BETWEEN_COPIES == 0:
            lines.append("data = data.copy()  # or pandas warns that the table is fragmented")
    return lines


def _prediction_lines(table: ScriptTable) -> list[str]:
    """The lines that define `predict_bounded`; none unless the model is bounded."""
    if (equation := table.bounded_equation) is None:
        return []
    each_row = "(predict({name: cells[at] for name, cells in columns.items()}) for at in range(len(data)))"
    body = [
        python_function(equation).replace("\n\n\n", "\n\n"),
        "columns = {name: cells.array for name, cells in data.items()}",
        f"predictions = {each_row}",
        "return pd.Series(list(predictions), index=data.index, dtype=float)",
    ]
    return ["", "", BOUNDED, "def predict_bounded(data):", textwrap.indent("\n".join(body), "    ")]


def _preparation_lines(table: ScriptTable) -> list[str]:
    """The lines that add the computed columns, apply the filter and define any splines."""
    lines = _computed_column_lines(table.computed)
    if table.condition:
        lines += _statements(table.condition, "data = data[column(", ").fillna(0) != 0]")
    lines = [*helpers(lines, "python"), *lines]
    if table.knots:
        lines += [_SPLINE, *(wrapped(f"{name} = [", map(repr, knots), "]") for name, knots in table.knots.values())]
    return ["", *lines] if lines else []


def _design_lines(table: ScriptTable) -> list[str]:
    """The lines that build the design matrix X."""
    space = table.model.column_space
    lines = ["X = {}"]
    for _, owned in groupby(zip(space.owners, space.columns, strict=True), lambda pair: pair[0]):
        columns = [column for _, column in owned]
        loop = _dummy_loop(table, columns)
        if loop:
            lines += loop
        else:
            lines += [f"X[{literal(column.name)}] = {_product(table, column)}" for column in columns]
    return [*lines, "X = pd.DataFrame(X, index=data.index).astype(float)"]


def _dummy_loop(table: ScriptTable, columns: list[DesignColumn]) -> list[str]:
    """A two-line loop that makes a category's many dummies; no lines unless the table spells them as the model does."""
    if len(columns) < _FEWEST_IN_LOOP or len(columns[0].parts) > 1 or not columns[0].is_dummy:
        return []
    variable = columns[0].parts[0][0]
    levels = [column.parts[0][1] or "" for column in columns]
    if any(table.levels[table.header(variable)][level] != level for level in levels):
        return []
    opening = literal(columns[0].name.removesuffix(f"{levels[0]}]"))
    return [
        wrapped("for level in [", map(literal, levels), "]:"),
        f'    X[{opening} + level + "]"] = {_value(table, variable)} == level',
    ]


def _product(table: ScriptTable, column: DesignColumn) -> str:
    """The expression for one column of the design matrix."""
    factors = []
    for variable, level in column.parts:
        factor = _value(table, variable)
        if level is not None:
            factor = f"{factor} == {table.level(variable, level)}"
        factors.append(f"({factor})" if level is not None and len(column.parts) > 1 else factor)
    return " * ".join(factors) or "1"


def _value(table: ScriptTable, variable: Variable) -> str:
    """The expression for a variable, with its transform, scaling, spline or power."""
    value = variable.function.python.format(x=f"data[{literal(table.header(variable))}]")
    scaling = table.scaling(variable)
    if scaling:
        centre, scale = scaling
        value += f".sub({centre!r}).div({scale!r})"
    if wave := table.wave(variable, value, "np."):
        return wave
    if variable.basis:
        return f"spline({value}, {table.knots[variable.base][0]})[{variable.basis}]"
    return value if variable.power == 1 else f"{value} ** {variable.power}"


def _fit_lines(table: ScriptTable) -> list[str]:
    """The lines that fit the model and print its table."""
    model = table.model
    lines = []
    if table.ill_conditioned:
        centre = 'X.mean() * (X.columns != "Intercept")' if model.intercept else "X.mean() * 0"
        lines.append(_RESCALE.format(centre=centre))
    if table.is_logistic:
        return [*lines, "", *logistic.python_lines(table, _covariance_arguments(table))]
    # Left to itself, statsmodels takes a full set of dummies for an intercept and centres R².
    constant = "" if model.intercept else ", hasconst=False"
    weighted = f"WLS(y, X, weights=data[{literal(table.weights)}]" if table.weights else "OLS(y, X"
    lines += ["", f"fit = sm.{weighted}{constant}).fit({_covariance_arguments(table)})"]
    if table.leverage_power:
        kind = model.covariance.kind.upper()
        lines.append(_FULL_LEVERAGE.format(kind=kind, power=table.leverage_power / 2, full=FULL_LEVERAGE))
    alpha = round(1 - model.options.confidence, 10)
    if not _needs_own_table(table):
        return [*lines, f"print(fit.summary(yname={literal(model.target.name)}, alpha={alpha}))"]
    contrasts = "back" if table.ill_conditioned else "[X.columns == name for name in X]"
    covariance = ", cov_p=half @ half.T" if table.leverage_power else ""
    if len(table.clusters) > 1:
        covariance = f", cov_p=fit.cov_params(){table.cluster_scale}"
    return [
        *lines,
        f"results = fit.t_test({contrasts}{covariance})",
        f"print(results.summary(xname=list(X), alpha={alpha}))",
    ]


def _covariance_arguments(table: ScriptTable) -> str:
    """The arguments of statsmodels' `fit` that choose the kind of standard errors."""
    covariance = table.model.covariance
    if not covariance.robust or table.leverage_power:
        return ""
    options = ""
    if len(table.clusters) == 1 and not table.is_logistic:
        options = f', cov_kwds={{"groups": data[{literal(table.clusters[0])}].astype(int)}}'
    elif table.clusters:
        groups = f"data[[{', '.join(map(literal, table.clusters))}]].to_numpy(int).squeeze()"
        options = f', cov_kwds={{"groups": {groups}, "use_correction": False}}'
    elif covariance.kind == "hac":
        options = f', cov_kwds={{"maxlags": {covariance.lags}, "use_correction": False}}'
    return (
        f'cov_type="{"cluster" if table.clusters else covariance.kind.upper()}"{options}, use_t={not table.is_logistic}'
    )
