"""The Python script. It spells out each column, so no name of the user's is ever read as a formula."""

import math
import textwrap
from collections.abc import Mapping
from itertools import groupby

from mlr_core.choices.expressions import Node
from mlr_core.choices.expressions.spelling import Speller, helpers
from mlr_core.choices.recipe import Variable
from mlr_core.data.preparing import DesignColumn
from mlr_core.exports.scripts.table import BOUNDED, LevelMatch, ScriptTable, literal, wrapped
from mlr_core.model.fitting.rows import FULL_LEVERAGE

_FEWEST_IN_LOOP = 3
_COLUMNS_BETWEEN_COPIES = 25

_IMPORTS = """\
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm"""

_READING = """\
data = pd.read_csv(Path(__file__).with_name({file}), dtype=str, keep_default_na=False)
{categories}
data = data.astype({{name: float for name in data if name not in categories}})"""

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
    """The source of a script that refits the model with statsmodels from its cleaned table."""
    categories = wrapped("categories = [", map(literal, table.levels), "]")
    reading = _READING.format(file=literal(table.file_name), categories=categories)
    target = f"y = {_value(table, table.model.target)}"
    body = [
        reading,
        *_preparation_lines(table),
        "",
        target,
        *_design_lines(table),
        *_fit_lines(table),
        *_prediction_lines(table),
    ]
    imports = [_IMPORTS, *(["from scipy.interpolate import CubicSpline"] if table.knots else [])]
    return "\n".join([*table.heading("NumPy, pandas and statsmodels"), "", *imports, "", *body, ""])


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
    if table.model.design.bounds is None:
        return []
    body = ["data = data.copy()"]
    computed = _computed_column_lines(table.computed_inputs)
    for header, bound in table.bounds.items():
        cells = f"data[{literal(header)}]"
        if isinstance(bound, LevelMatch):
            pairs = (f"{literal(given)}: {literal(used)}" for given, used in bound.levels.items())
            body += [
                wrapped("levels = {", pairs, "}"),
                f"{cells} = {cells}.astype(str).map(levels).fillna({literal(bound.otherwise)})",
            ]
        elif bound.log_edge is None:
            body.append(f"{cells} = {cells}.clip({bound.low!r}, {bound.high!r})")
        else:
            body.append(f"{cells} = {cells}.mask({cells} <= {bound.log_edge!r}, {bound.low!r})")
    low, high = (bound if math.isfinite(bound) else None for bound in table.model.design.fitted_bounds)
    clip = "" if low is None and high is None else f".clip({low!r}, {high!r})"
    body += [
        *helpers(computed, "python"),  # again, since they read `data`
        *computed,
        *_design_lines(table),
        f"fitted = ({'(X - centre) / size' if table.ill_conditioned else 'X'} @ fit.params){clip}",
        f"return {table.model.target.function.python_inverse.format(x='fitted')}",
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
    # Left to itself, statsmodels takes a full set of dummies for an intercept and centres R².
    constant = "" if model.intercept else ", hasconst=False"
    weighted = f"WLS(y, X, weights=data[{literal(table.weights)}]" if table.weights else "OLS(y, X"
    lines += ["", f"fit = sm.{weighted}{constant}).fit({_covariance_arguments(table)})"]
    if table.leverage_power:
        kind = model.covariance.kind.upper()
        lines.append(_FULL_LEVERAGE.format(kind=kind, power=table.leverage_power / 2, full=FULL_LEVERAGE))
    alpha = round(1 - model.options.confidence, 10)
    if not (table.ill_conditioned or table.leverage_power):
        return [*lines, f"print(fit.summary(yname={literal(model.target.name)}, alpha={alpha}))"]
    contrasts = "back" if table.ill_conditioned else "[X.columns == name for name in X]"
    return [
        *lines,
        f"results = fit.t_test({contrasts}{', cov_p=half @ half.T' if table.leverage_power else ''})",
        f"print(results.summary(xname=list(X), alpha={alpha}))",
    ]


def _covariance_arguments(table: ScriptTable) -> str:
    """The arguments of statsmodels' `fit` that choose the kind of standard errors."""
    covariance = table.model.covariance
    if not covariance.robust or table.leverage_power:
        return ""
    options = ""
    if table.cluster:
        options = f', cov_kwds={{"groups": data[{literal(table.cluster)}].astype(int)}}'
    elif covariance.kind == "hac":
        options = f', cov_kwds={{"maxlags": {covariance.lags}, "use_correction": False}}'
    return f'cov_type="{"cluster" if table.cluster else covariance.kind.upper()}"{options}, use_t=True'
