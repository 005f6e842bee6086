"""What a search found: its path with the table at each step, or the best models."""

from functools import partial

import pandas as pd
import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import plain_table
from mlr_app.state.workspace import Workspace
from mlr_app.views.selection.term_table import tests_its_coefficient
from mlr_core import text
from mlr_core.errors import TooFewRowsError
from mlr_core.model import Model
from mlr_core.recipe.search import CRITERION_LABELS
from mlr_core.selection import Selection, Subsets

_STEPS_IN_VIEW = 9


def show(workspace: Workspace, selection: Selection) -> None:
    with st.container(border=True, key="search_result"):
        st.markdown(f"**{text.for_markdown(selection.summary)}**")
        if selection.subsets:
            _subsets(workspace, selection, selection.subsets)
        else:
            _path(workspace, selection)
        if selection.penalties is not None:
            from mlr_core.charts.selection import penalty_chart

            ui.show_chart(penalty_chart(selection.penalties), "penalty_chart")
        ui.notes([note for note in selection.notes if note != selection.ending], "on this search")


def _path(workspace: Workspace, selection: Selection) -> None:
    last = len(selection.steps)
    adopted = workspace.recipe.modelling.search
    start = last if adopted is None or adopted.steps is None else adopted.steps
    at = min(workspace.view.steps.get(selection.search, start), last)

    def go(step: int) -> None:
        workspace.view.steps = {selection.search: step}

    lines = [f"Start with {text.count(len(selection.start), 'term') if selection.start else 'no term'}."]
    lines += [f"{number}. {step.sentence}" for number, step in enumerate(selection.steps, 1)]
    steps, table = st.columns(2, gap="medium")
    with steps:
        with st.container(horizontal=True, gap="xsmall", key="stepping"):
            widgets.button("Previous", partial(go, at - 1), icon=":material/chevron_left:", disabled=at == 0)
            widgets.button("Next", partial(go, at + 1), icon=":material/chevron_right:", disabled=at == last)
            _adopt(selection, at)
        with st.container(height=300 if last >= _STEPS_IN_VIEW else "content", border=False):
            shown = [text.for_markdown(line) for line in lines]
            radio = partial(st.radio, options=range(last + 1), format_func=shown.__getitem__)
            widgets.bound(radio, "Step", at, go, key="search_step", label_visibility="collapsed")
        ui.caption(selection.ending)
    with table:
        ui.write(f"After step {at} of {last}. {selection.steps[at - 1].sentence}" if at else "At the start.")
        marks = {step.term: "just added" for step in selection.steps[at - 1 : at] if step.action == "add"}
        marks |= {step.term: "leaves next" for step in selection.steps[at : at + 1] if step.action == "remove"}
        try:
            _model_table(selection.model_at(at), marks)
        except TooFewRowsError as error:
            ui.caption(str(error))


def _adopt(selection: Selection, step: int) -> None:
    in_use = selection.terms_at(step) == ui.require_study(rows=False).fitter.current_terms
    adopt, hint = partial(selection.recipe_at, step), "This is the current model." if in_use else None
    widgets.button("Use this step", adopt, undo=f"Step {step} of the search", disabled=in_use, help=hint)


def _model_table(model: Model, marks: dict[str, str]) -> None:
    tests, places, fit = model.term_tests, model.places, model.fit

    def estimate(name: str) -> str:
        if tests_its_coefficient(model, name):
            return text.number(model.estimates[places[name][0]])
        return text.count(len(places[name]), "column") if len(places[name]) > 1 else "varies"

    columns = {
        "Term": [f"{name} ({marks[name]})" if name in marks else name for name in model.terms],
        "Estimate": [estimate(name) for name in model.terms],
        "F": [text.fixed(f, 2) for f in tests.f],
        "Term's p-value": [text.p_value(p) for p in tests.p],
    }
    plain_table.show(pd.DataFrame(columns))
    figures = f"Adjusted R² {text.fixed(fit.adj_r2, 4)} · AIC {text.fixed(fit.aic, 1)} · BIC {text.fixed(fit.bic, 1)}."
    ui.caption(f"{figures} After a search, p-values are optimistic." if model.terms else f"No term is in. {figures}")


def _subsets(workspace: Workspace, selection: Selection, subsets: Subsets) -> None:
    from mlr_core.charts.selection import by_size_chart

    ui.write(selection.ending)
    ranking, criterion = subsets.ranking, selection.search.measure
    label, decimals = CRITERION_LABELS[criterion], 5 if criterion == "adj-r2" else 2
    differences = ["The chosen terms", *(_difference(selection.terms, terms) for terms in ranking.terms[1:])]
    ranks = [f"{rank}{'' if proven else '*'}" for rank, proven in enumerate(ranking.proven, 1)]
    table, chart = st.columns(2, gap="medium")
    with table:
        columns = {
            "Model": [f"{rank}. {words}" for rank, words in zip(ranks, differences, strict=True)],
            "R²": [text.fixed(r2, 4) for r2 in ranking.r2],
            label[0].upper() + label[1:]: [text.fixed(value, decimals) for value in ranking.value],
        }
        plain_table.show(pd.DataFrame(columns), lead=True)
        if not ranking.proven.all():
            ui.caption("* The best found for that place; a better one may exist.")
    with chart:
        ui.show_chart(by_size_chart(subsets, criterion), "by_size_chart")
        models = {
            terms: f"{rank}. {words}" for terms, rank, words in zip(ranking.terms, ranks, differences, strict=True)
        }
        for terms, size in zip(subsets.by_size.terms, subsets.by_size["size"], strict=True):
            models.setdefault(terms, f"{text.count(size, 'coefficient')}: {text.listing(terms, most=4) or 'no term'}")
        current = ui.require_study(rows=False).fitter.current_terms
        widgets.select("Use a model", models, current, selection.recipe_for, undo="Model from the search")


def _difference(best: tuple[str, ...], other: tuple[str, ...]) -> str:
    changes = {"with": [name for name in other if name not in best], "without": [n for n in best if n not in other]}
    return "; ".join(f"{word} {text.listing(names, most=3)}" for word, names in changes.items() if names)
