"""The steps and results of a search, as tables and sentences."""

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
