"""Searches, comparisons and changes of a model, as people read them."""

from collections.abc import Callable, Mapping
from functools import partial

import pandas as pd

from mlr_core.analysis.selection.comparing import Comparison
from mlr_core.analysis.selection.result import Selection, Subsets
from mlr_core.base import text
from mlr_core.choices.recipe.search import CRITERION_LABELS, STEPWISE
from mlr_core.model.fitting import FitResult
from mlr_core.model.fitting.result import OPTIMISM
from mlr_core.model.printing import display
from mlr_core.model.printing.document import Column, Table
from mlr_core.model.printing.tables import unless_withheld

_STEPS_IN_SENTENCE = 4


def tests_its_coefficient(fit: FitResult, term: str) -> bool:
    """Whether the term's test is that of one coefficient. It is not where an interaction contains the term."""
    return len(fit.places[term]) == 1 and term not in fit.interacting


def path_sentence(selection: Selection) -> str:
    actions = {step.action for step in selection.steps}
    if len(actions) != 1 or selection.search.method not in STEPWISE:
        return selection.summary
    moves = [f"{text.quoted(step.term)} ({text.p_statement(step.p)})" for step in selection.steps]
    verb, listed = "added" if actions == {"add"} else "removed", text.listing(moves, most=_STEPS_IN_SENTENCE)
    return f"{selection.search.label} {verb}, in turn, {listed}. {selection.ending}"


def step_table(selection: Selection, step: int) -> Table:
    """The terms after that many steps. An estimate stands only beside its own p-value."""
    model, steps = selection.model_at(step), selection.steps
    tests, fit = model.term_tests, model.fit
    marks = {each.term: "just added" for each in steps[step - 1 : step] if each.action == "add"}
    marks |= {each.term: "leaves next" for each in steps[step : step + 1] if each.action == "remove"}

    def estimate(name: str, places: list[int]) -> float | str:
        if tests_its_coefficient(model, name):
            return float(model.estimates[places[0]])
        return text.count(len(places), "column") if len(places) > 1 else "varies"

    columns = [
        Column("Term", [f"{name} ({marks[name]})" if name in marks else name for name in model.terms]),
        Column("Estimate", [estimate(name, places) for name, places in model.places.items()], "number"),
        Column("F", tests.f.tolist(), "statistic"),
        Column("Term's p-value", unless_withheld(tests.p, tests.withheld), "p"),
    ]
    figures = f"Adjusted R² {text.fixed(fit.adj_r2, 4)} · AIC {text.fixed(fit.aic, 1)} · BIC {text.fixed(fit.bic, 1)}."
    caveat = "After a search, p-values are optimistic." if model.terms else "No term is in."
    return Table(columns, notes=[figures, caveat])


def ranking_table(selection: Selection, subsets: Subsets) -> Table:
    ranking, criterion = subsets.ranking, selection.search.measure
    label, decimals = CRITERION_LABELS[criterion], 5 if criterion == "adj-r2" else 2
    names = subset_names(selection, subsets)
    columns = [
        Column("Model", [names[terms] for terms in ranking.terms]),
        Column("R²", [text.fixed(r2, 4) for r2 in ranking.r2], "number"),
        Column(label[0].upper() + label[1:], [text.fixed(value, decimals) for value in ranking.value], "number"),
    ]
    unproven = [] if ranking.proven.all() else ["* The best found for that place; a better one may exist."]
    return Table(columns, notes=unproven)


def subset_names(selection: Selection, subsets: Subsets) -> dict[tuple[str, ...], str]:
    """By their terms: the runners-up, as differences from the chosen model, then the best of each size."""
    names = {}
    for rank, (terms, proven) in enumerate(zip(subsets.ranking.terms, subsets.ranking.proven, strict=True), 1):
        extra = [name for name in terms if name not in selection.terms]
        lacking = [name for name in selection.terms if name not in terms]
        changes = {"with": extra, "without": lacking}
        words = [f"{word} {text.listing(some, most=3)}" for word, some in changes.items() if some]
        names[terms] = f"{rank}{'' if proven else '*'}. {'; '.join(words) or 'The chosen terms'}"
    for terms, size in zip(subsets.by_size.terms, subsets.by_size["size"], strict=True):
        names.setdefault(terms, f"{text.count(size, 'coefficient')}: {text.listing(terms, most=4) or 'no term'}")
    return names


def comparison_table(comparison: Comparison, rmse: Mapping[str, float], current: str | None) -> Table:
    table = comparison.table
    names = [f"{name} (current)" if name == current else name for name in table.index]
    described = zip(names, table.target, table.terms, strict=True)
    models = [f"{name}: {target} on {text.listing(terms, most=5) or 'no term'}" for name, target, terms in described]
    columns = [
        Column("Model", models),
        Column("Rows", [f"{rows:,}" for rows in table.rows], "number"),
        Column("Adjusted R²", [text.fixed(value, 4) for value in table.adj_r2], "number"),
        Column("AIC", [text.fixed(value, 1) for value in table.aic], "number"),
        Column("BIC", [text.fixed(value, 1) for value in table.bic], "number"),
        Column("Typical miss (validated)", [text.number(rmse.get(name)) for name in table.index], "number"),
    ]
    return Table(columns, notes=comparison.notes)


def partial_f_table(comparison: Comparison, selected: bool) -> Table:
    """Smaller models that give the same test, as those with the same terms do, share a row."""
    alike = comparison.tests.groupby(["larger", "df", "f"], sort=False, dropna=False, as_index=False)
    tests = alike.agg(smaller=("smaller", text.listing), p=("p", "first"))
    pairs = zip(tests.larger, tests.smaller, strict=True)
    columns = [
        Column("Partial F test", [f"What {larger} adds to {smaller}" for larger, smaller in pairs]),
        Column("Coefficients", tests.df.tolist(), "number"),
        Column("F", tests.f.tolist(), "statistic"),
        Column("p-value", tests.p.tolist(), "p"),
    ]
    if tests.empty:
        return Table(columns, notes=["There is no partial F test: no model here is part of another on the same rows."])
    notes = ["A small p-value says that the larger model's extra terms matter."]
    if selected:
        notes.append("The terms were chosen by looking at this data, so take these p-values as a guide only.")
    return Table(columns, notes=notes)


def changes_table(changes: pd.DataFrame, fit: FitResult, sides: tuple[str, str] = ("Before", "After")) -> Table:
    """From `coefficient_changes`, the largest move first. `fit` is either of the two models."""
    same_scale, notes = "moved" in changes, [OPTIMISM] if fit.selected else []
    table = changes.sort_values("moved", key=abs, ascending=False, kind="stable") if same_scale else changes

    def arrows(figure: str, as_text: Callable[[float], str]) -> list[str]:
        pairs = zip(table[f"{figure}_before"], table[f"{figure}_after"], strict=True)
        return [f"{as_text(old)} → {as_text(new)}" for old, new in pairs]

    names, p = (
        Column("Coefficient", table.index.tolist()),
        Column(display.p_heading(fit), arrows("p", text.p_value), "p"),
    )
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
