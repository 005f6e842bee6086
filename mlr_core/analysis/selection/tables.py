"""The steps and results of a search, as tables and sentences."""

import math

from mlr_core.analysis.selection.result import Selection, Subsets
from mlr_core.base import text
from mlr_core.choices.recipe.search import CRITERION_LABELS, STEPWISE
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing.document import Column, Table
from mlr_core.model.printing.tables import unless_withheld

_STEPS_IN_SENTENCE = 4


def tests_its_coefficient(fit: FitResult, term: str) -> bool:
    """Whether the term's test is that of one coefficient. It is not where an interaction contains the term."""
    return len(fit.places[term]) == 1 and term not in fit.interacting


def path_sentence(selection: Selection) -> str:
    """Return the steps in one sentence if they all add or all remove, and otherwise the selection's summary."""
    actions = {step.action for step in selection.steps}
    if len(actions) != 1 or selection.search.method not in STEPWISE:
        return selection.summary
    moves = [f"{text.quoted(step.term)} ({text.p_statement(step.p)})" for step in selection.steps]
    verb = "added" if actions == {"add"} else "removed"
    listed = text.listing(moves, most=_STEPS_IN_SENTENCE)
    return f"{selection.search.label} {verb}, in turn, {listed}. {selection.ending}"


def step_table(selection: Selection, step: int) -> Table:
    """Return the table of the terms after that many steps.

    A term shows an estimate only if its p-value is the test of that one coefficient.
    """
    model = selection.model_at(step)
    steps = selection.steps
    tests = model.term_tests
    fit = model.fit
    marks = {}
    if step > 0 and steps[step - 1].action == "add":
        marks[steps[step - 1].term] = "just added"
    if step < len(steps) and steps[step].action == "remove":
        marks[steps[step].term] = "leaves next"

    def estimate(name: str, places: list[int]) -> float | str:
        if tests_its_coefficient(model, name):
            return float(model.coefficients.estimate.iloc[places[0]])
        return text.count(len(places), "column") if len(places) > 1 else "varies"

    columns = [
        Column("Term", [f"{name} ({marks[name]})" if name in marks else name for name in model.terms]),
        Column("Estimate", [estimate(name, places) for name, places in model.places.items()], "number"),
        Column(model.family.joint_symbol, model.family.joint_statistic(tests.f, tests.df).tolist(), "statistic"),
        Column("Term's p-value", unless_withheld(tests.p, tests.withheld), "p"),
    ]
    of_fit = (
        f"Deviance {text.fixed(fit.deviance, 1)}"
        if math.isnan(fit.adj_r2)
        else f"Adjusted R² {text.fixed(fit.adj_r2, 4)}"
    )
    figures = f"{of_fit} · AIC {text.fixed(fit.aic, 1)} · BIC {text.fixed(fit.bic, 1)}."
    caveat = "After a search, p-values are optimistic." if model.terms else "No term is in."
    return Table(columns, notes=[figures, caveat])


def ranking_table(selection: Selection, subsets: Subsets) -> Table:
    """Return the table of the best subset and the runners-up, with their R² and criterion."""
    ranking = subsets.ranking
    criterion = selection.search.measure
    label = CRITERION_LABELS[criterion]
    decimals = 5 if criterion == "adj-r2" else 2
    names = subset_names(selection, subsets)
    columns = [
        Column("Model", [names[terms] for terms in ranking.terms]),
        Column("R²", [text.fixed(r2, 4) for r2 in ranking.r2], "number"),
        Column(label[0].upper() + label[1:], [text.fixed(value, decimals) for value in ranking.value], "number"),
    ]
    unproven = [] if ranking.proven.all() else ["* The best found for that place; a better one may exist."]
    return Table(columns, notes=unproven)


def subset_names(selection: Selection, subsets: Subsets) -> dict[tuple[str, ...], str]:
    """Return a label for each ranked subset and for the best of each size, keyed by its terms."""
    names = {}
    for rank, (terms, proven) in enumerate(zip(subsets.ranking.terms, subsets.ranking.proven, strict=True), 1):
        mark = "" if proven else "*"
        names[terms] = f"{rank}{mark}. {_difference(terms, selection.terms)}"
    for terms, size in zip(subsets.by_size.terms, subsets.by_size["size"], strict=True):
        listed = text.listing(terms, most=4) if terms else "no term"
        names.setdefault(terms, f"{text.count(size, 'coefficient')}: {listed}")
    return names


def _difference(terms: tuple[str, ...], chosen: tuple[str, ...]) -> str:
    """Return how a subset differs from the chosen one, such as 'with a; without b'."""
    extra = [name for name in terms if name not in chosen]
    lacking = [name for name in chosen if name not in terms]
    phrases = []
    if extra:
        phrases.append(f"with {text.listing(extra, most=3)}")
    if lacking:
        phrases.append(f"without {text.listing(lacking, most=3)}")
    return "; ".join(phrases) if phrases else "The chosen terms"
