"""The Correlation tab: terms ranked against the target, and a heat map."""

from functools import partial

import pandas as pd
import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.workspace import Workspace
from mlr_app.views.preprocess import leaks
from mlr_core.analysis.exploring import correlation
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.charts import exploring as charts
from mlr_core.choices.recipe import Recipe, Search
from mlr_core.exports import tables

BARS_A_PAGE = 18
MAPPED_AT_FIRST = 11
MOST_MAPPED = 60
METHODS: dict[str, correlation.Method] = {"Pearson": "pearson", "Spearman": "spearman", "Kendall": "kendall"}
_HEIGHT = 440


def render(workspace: Workspace) -> None:
    """Draw the Correlation tab: warnings, the ranking against the target, and the heat map."""
    if (study := workspace.study) is None:
        ui.write("Correlations are shown against the target, so choose it first, on the Upload page.")
        return
    ranked = _ranking_table(workspace, study, "pearson")
    if ranked.empty:
        ui.write("No predictor is in use. Put one to use on the Columns tab.")
        return
    with st.container():
        _show_warnings(workspace)
    left, right = st.columns([5, 6], gap="medium")
    with left:
        _show_ranking(workspace, study, ranked)
    with right:
        _show_heat_map(workspace, study, list(ranked.index[ranked.signed]))


def _ranking_table(workspace: Workspace, study: Study, method: correlation.Method) -> pd.DataFrame:
    return workspace.cached(("ranking", method), lambda: correlation.ranking(study, method))


def _show_warnings(workspace: Workspace) -> None:
    """Draw the warnings of leaks and repeated columns, but for the first leak, which is the page's banner."""
    leaking = [leak.sentence for leak in leaks.found_in(workspace)]
    warnings = [*leaking, *leaks.repeats(workspace)]
    if warnings and not leaking:
        ui.banner(warnings[0], "warning")
    ui.notes(warnings[1:], "about columns that give the target away or repeat others", noun="more warning")


def _show_ranking(workspace: Workspace, study: Study, ranked: pd.DataFrame) -> None:
    """Draw each term's correlation with the target, and the button that switches off the weak ones."""
    last_search = study.recipe.modelling.search
    threshold = workspace.view.threshold
    if threshold is None:
        threshold = last_search.threshold if last_search and last_search.method == "correlation" else Search().threshold
    weak_terms = int((ranked.r.abs() < threshold).sum())

    def without_weak_terms() -> Recipe:
        return study.select("correlation", threshold=threshold, keep=last_search.keep if last_search else ()).recipe

    with st.container(horizontal=True, vertical_alignment="bottom"):
        remember = workspace.view.setter("threshold")
        widgets.bound(st.slider, "Weak below", threshold, remember, min_value=0.0, max_value=1.0, step=0.01)
        widgets.button(
            f"Switch off {text.count(weak_terms, 'weak term')}",
            without_weak_terms,
            undo=f"Switch off terms correlated below {text.number(threshold)}",
            key="screen",
            disabled=not (weak_terms or study.recipe.modelling.off),
            help="Switches every other term on. A weak term stays if an interaction or power needs it.",
        )
    place = st.container()
    method = METHODS[workspace.view.correlation]
    ranked = _ranking_table(workspace, study, method)
    shown = ranked.loc[list(ui.page_of(list(ranked.index), BARS_A_PAGE, "ranking"))]
    with place:
        ui.show_chart(charts.ranking_bars(shown, study.target.name, threshold, _HEIGHT, method), "ranking")
    if off := [name for name in study.terms if name not in study.current_terms]:
        ui.write(f"Switched off: {text.names(off, most=4)}.")
    categories = "has its multiple r, which has no sign" if method == "pearson" else "of three or more levels has none"
    ui.caption(
        f"{charts.METHOD_NAMES[method]}; a category {categories}. A term that is weak alone can matter "
        "beside others, and choosing terms this way makes p-values optimistic."
    )


def _show_heat_map(workspace: Workspace, study: Study, numbers: list[str]) -> None:
    """Draw the correlations among the strongest terms. `numbers` are the terms that can have one, in order."""
    if not numbers:
        ui.write("A heat map needs a predictor that is a number or has two levels.")
        return
    method = workspace.view.correlation
    most = min(len(numbers), MOST_MAPPED)
    size = min(most, workspace.view.mapped or MAPPED_AT_FIRST)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        remember = workspace.view.setter("correlation")
        widgets.bound(st.segmented_control, "Measure", method, remember, options=list(METHODS), required=True)
        if most > MAPPED_AT_FIRST:
            remember = workspace.view.setter("mapped")
            widgets.bound(st.slider, "Strongest terms shown", size, remember, min_value=1, max_value=most)
    terms = tuple(numbers[:size])
    compute = partial(correlation.correlations, study, terms, METHODS[method])
    correlations = workspace.cached(("correlations", method, terms), compute, "preparing")
    ui.show_chart(charts.heat_map(correlations, max(_HEIGHT + 40, 150 + 14 * size)), "heat_map")
    used = study.prepared.counts.used
    rows = (
        f"the {used:,} rows in use"
        if correlations.rows == used
        else f"a random {correlations.rows:,} of the {used:,} rows in use"
    )
    weighted = ""
    if study.recipe.preparing.weights:
        weighted = ", weighted" if method == "Pearson" else ", unweighted"
    with st.container(horizontal=True, vertical_alignment="center"):
        ui.caption(f"From {rows}{weighted}. Categories of three or more levels are left out.", width="stretch")
        matrix = correlations.matrix.reset_index(names="", allow_duplicates=True)
        build = partial(tables.csv_bytes, matrix)
        ui.download(
            "CSV", build, f"{correlations.method}.csv", depends_on=terms, type="tertiary", key="correlations_csv"
        )
