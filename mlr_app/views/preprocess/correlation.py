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
MAPPED_AT_FIRST, MOST_MAPPED = 11, 60
METHODS: dict[str, correlation.Method] = {"Pearson": "pearson", "Spearman": "spearman", "Kendall": "kendall"}
_HEIGHT = 440


def render(workspace: Workspace) -> None:
    if (study := workspace.study) is None:
        ui.write("Correlations are shown against the target, so choose it first, on the Upload page.")
        return
    ranked = _ranked(workspace, study, "pearson")
    if ranked.empty:
        ui.write("No predictor is in use. Put one to use on the Columns tab.")
        return
    with st.container():
        _warnings(workspace)
    left, right = st.columns([5, 6], gap="medium")
    with left:
        _ranking(workspace, study, ranked)
    with right:
        _heat_map(workspace, study, list(ranked.index[ranked.signed]))


def _ranked(workspace: Workspace, study: Study, method: correlation.Method) -> pd.DataFrame:
    return workspace.cached(("ranking", method), lambda: correlation.ranking(study, method))


def _warnings(workspace: Workspace) -> None:
    """The first leak is already the page's banner."""
    leaking = [each.sentence for each in leaks.found_in(workspace)]
    found = [*leaking, *leaks.repeats(workspace)]
    if found and not leaking:
        ui.banner(found[0], "warning")
    ui.notes(found[1:], "about columns that give the target away or repeat others", noun="more warning")


def _ranking(workspace: Workspace, study: Study, ranked: pd.DataFrame) -> None:
    last = study.recipe.modelling.search
    if (threshold := workspace.view.threshold) is None:
        threshold = (last if last and last.method == "correlation" else Search()).threshold
    weak = int((ranked.r.abs() < threshold).sum())

    def screened() -> Recipe:
        return study.select("correlation", threshold=threshold, keep=last.keep if last else ()).recipe

    with st.container(horizontal=True, vertical_alignment="bottom"):
        remember = workspace.view.setter("threshold")
        widgets.bound(st.slider, "Weak below", threshold, remember, min_value=0.0, max_value=1.0, step=0.01)
        widgets.button(
            f"Switch off {text.count(weak, 'weak term')}",
            screened,
            undo=f"Switch off terms correlated below {text.number(threshold)}",
            key="screen",
            disabled=not (weak or study.recipe.modelling.off),
            help="Switches every other term on. A weak term stays if an interaction or power needs it.",
        )
    place = st.container()
    method = METHODS[workspace.view.correlation]
    ranked = _ranked(workspace, study, method)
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


def _heat_map(workspace: Workspace, study: Study, numbers: list[str]) -> None:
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
    found = workspace.cached(("correlations", method, terms), compute, "preparing")
    ui.show_chart(charts.heat_map(found, max(_HEIGHT + 40, 150 + 14 * size)), "heat_map")
    used = study.prepared.counts.used
    rows = f"the {used:,} rows in use" if found.rows == used else f"a random {found.rows:,} of the {used:,} rows in use"
    weighted = "" if not study.recipe.preparing.weights else ", weighted" if method == "Pearson" else ", unweighted"
    with st.container(horizontal=True, vertical_alignment="center"):
        ui.caption(f"From {rows}{weighted}. Categories of three or more levels are left out.", width="stretch")
        matrix = found.matrix.reset_index(names="", allow_duplicates=True)
        build = partial(tables.csv_bytes, matrix)
        ui.download("CSV", build, f"{found.method}.csv", depends_on=terms, type="tertiary", key="correlations_csv")
