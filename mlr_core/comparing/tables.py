"""Tables for the screen: models' criteria, their partial F tests, and coefficients before and after a change."""

from collections.abc import Callable, Mapping
from functools import partial

import pandas as pd

from mlr_core.base import text
from mlr_core.comparing.criteria import Comparison
from mlr_core.comparing.validated_errors import PENDING
from mlr_core.data import capabilities
from mlr_core.model.fitting import FitResult
from mlr_core.model.fitting.family import LINEAR, Family
from mlr_core.model.fitting.prediction_error import PredictionError
from mlr_core.model.fitting.result import OPTIMISM
from mlr_core.model.printing import display
from mlr_core.model.printing.document import Column, Table


def comparison_table(
    comparison: Comparison, errors: Mapping[str, PredictionError] | None, current: str | None, family: Family = LINEAR
) -> Table:
    """Return the table of each model's criteria and error, if that is known yet.

    `current` names a model to mark, and `family` is that of the first, which the others are compared with.
    """
    table = comparison.table
    names = [f"{name} (current)" if name == current else name for name in table.index]
    described = zip(names, table.target, table.terms, strict=True)
    models = [f"{name}: {target} on {text.listing(terms, most=5) or 'no term'}" for name, target, terms in described]

    def on_new_rows(figure: str, as_text: Callable[[float], str]) -> list[str]:
        return [PENDING if errors is None else as_text(getattr(errors[name], figure)) for name in table.index]

    columns = [
        Column("Model", models),
        Column("Rows", [f"{rows:,}" for rows in table.rows], "number"),
        Column("AIC", [text.fixed(value, 1) for value in table.aic], "number"),
        Column("BIC", [text.fixed(value, 1) for value in table.bic], "number"),
    ]
    if capabilities.suits_family("roc_curve", family.name):
        columns.append(Column("AUC", on_new_rows("auc", text.fixed), "number"))
    if capabilities.suits_family("sums_of_squares", family.name):
        columns.insert(2, Column("Adjusted R²", [text.fixed(value, 4) for value in table.adj_r2], "number"))
    columns.append(Column(family.measure_label, on_new_rows("figure", text.number), "number"))
    return Table(columns, notes=comparison.notes)


def partial_f_table(comparison: Comparison, selected: bool, family: Family = LINEAR) -> Table:
    """Return the table of partial F or χ² tests. Smaller models that give the same test share a row."""
    test = f"partial {family.joint_symbol} test"
    alike = comparison.tests.groupby(["larger", "df", "f"], sort=False, dropna=False, as_index=False)
    tests = alike.agg(smaller=("smaller", text.listing), p=("p", "first"))
    pairs = zip(tests.larger, tests.smaller, strict=True)
    columns = [
        Column(f"P{test[1:]}", [f"What {larger} adds to {smaller}" for larger, smaller in pairs]),
        Column("Coefficients", tests.df.tolist(), "number"),
        Column(family.joint_symbol, family.joint_statistic(tests.f, tests.df).tolist(), "statistic"),
        Column("p-value", tests.p.tolist(), "p"),
    ]
    if tests.empty:
        return Table(columns, notes=[f"There is no {test}: no model here is part of another on the same rows."])
    notes = ["A small p-value says that the larger model's extra terms matter."]
    if selected:
        notes.append("The terms were chosen by looking at this data, so take these p-values as a guide only.")
    return Table(columns, notes=notes)


def changes_table(changes: pd.DataFrame, fit: FitResult, sides: tuple[str, str] = ("Before", "After")) -> Table:
    """Return `coefficient_changes` as a table, the largest move first. `fit` is either of the two models."""
    same_scale = "moved" in changes
    notes = [OPTIMISM] if fit.selected else []
    table = changes.sort_values("moved", key=abs, ascending=False, kind="stable") if same_scale else changes

    def arrows(figure: str, as_text: Callable[[float], str]) -> list[str]:
        pairs = zip(table[f"{figure}_before"], table[f"{figure}_after"], strict=True)
        return [f"{as_text(old)} → {as_text(new)}" for old, new in pairs]

    names = Column("Coefficient", table.index.tolist())
    p = Column(display.p_heading(fit), arrows("p", text.p_value), "p")
    if not same_scale:
        return Table([names, p], notes=notes)
    figures = [
        Column(sides[0], table.estimate_before.tolist(), "number"),
        Column(sides[1], table.estimate_after.tolist(), "number"),
        Column("Moves", [text.fixed(moved, 2, signed=True) for moved in table.moved], "number"),
        Column("Std. error", arrows("se", partial(text.number, digits=3)), "number"),
    ]
    method = "Moves are in standard errors, the largest first. More than one is a lot."
    return Table([names, *figures, p], notes=[method, *notes])
