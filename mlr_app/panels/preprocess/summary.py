"""Above the tabs: what is in use, the downloads, and any warning about the columns."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath

import pandas as pd
import streamlit as st

from mlr_app import ui, widgets
from mlr_app.panels.preprocess.bench import Bench, switches
from mlr_app.workspace import Workspace
from mlr_core import text
from mlr_core.errors import LimitError
from mlr_core.exploring import cleaned, leaks
from mlr_core.exports import tables
from mlr_core.preparing import Prepared
from mlr_core.reading import Table
from mlr_core.recipe import Recipe, Term, editing

# Writing a workbook takes some microseconds and over a hundred bytes for each cell.
MOST_WORKBOOK_CELLS = 1_000_000
_LONGEST_LABEL = 40


def give_aways(workspace: Workspace) -> list[leaks.GiveAway]:
    study = workspace.study
    return workspace.cached("give-aways", lambda: leaks.give_aways(study.fitter)) if study else []


def dependencies(workspace: Workspace) -> list[str]:
    study = workspace.study
    return workspace.cached("dependencies", lambda: leaks.dependencies(study.fitter), "preparing") if study else []


def render(bench: Bench) -> None:
    counts = bench.prepared.counts
    predictors = sum(bool(use.terms) for use in bench.uses.values())
    aside = sum(use.role == "set aside" for use in bench.uses.values())
    facts = [f"**{counts.used:,}** of {text.count(counts.read, 'row')} in use"]
    facts += [f"**{counts.test:,}** held out"] * bool(counts.test)
    facts += [f"**{predictors:,}** predictor{'s' * (predictors != 1)}", *[f"**{aside:,}** set aside"] * bool(aside)]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(" · ".join(facts), width="stretch")
        if bench.workspace.study is None:
            ui.link("upload", "Choose the target")
        with st.popover("Download", icon=":material/download:"):
            _downloads(bench)
    # The slot is always there, so that a warning that comes or goes does not rebuild the tabs.
    with st.container():
        warn_of_give_away(bench.workspace)


def warn_of_give_away(workspace: Workspace) -> None:
    """The first one as the page's banner, with the way out beside it."""
    if not (found := give_aways(workspace)):
        return
    columns = found[0].columns

    def set_aside() -> Recipe:
        recipe = workspace.recipe
        for column in columns:
            recipe = editing.with_role(recipe, column, False, switches(workspace))
        return recipe

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        ui.banner(found[0].sentence, "warning")
        names = text.names(columns)
        widgets.button(
            f"Set aside {names if len(names) < _LONGEST_LABEL else text.count(len(columns), 'column')}", set_aside
        )


def _downloads(bench: Bench) -> None:
    prepared = bench.prepared
    ui.caption("Every column in its own units, with blanks filled, rare levels merged and dropped rows left out.")
    _offer(bench, "Cleaned", cleaned.cleaned_table, len(bench.table.kinds))
    ui.caption("The same rows as the model sees them: dummies, transforms and added terms, then the target.")
    try:
        cleaned.check_coded_size(prepared)
    except LimitError as error:
        ui.write(str(error))
    else:
        _offer(bench, "Dummy-coded", cleaned.coded_table, len(prepared.design.columns))


def _offer(bench: Bench, title: str, table_of: Callable[[Prepared], pd.DataFrame], width: int) -> None:
    def build(write: Callable[[pd.DataFrame], bytes]) -> bytes:
        return write(table_of(bench.prepared))

    name = f"{PurePath(bench.table.name).stem}-{title.lower()}"
    fits = bench.prepared.counts.read * width <= MOST_WORKBOOK_CELLS
    why_not = None if fits else f"Offered up to {MOST_WORKBOOK_CELLS:,} cells; take the CSV."
    with st.container(horizontal=True):
        ui.download(f"{title} table (CSV)", partial(build, tables.csv_bytes), f"{name}.csv")
        excel = partial(build, tables.xlsx_bytes)
        ui.download("Excel", excel, f"{name}.xlsx", key=f"{title} workbook", disabled=not fits, help=why_not)


def choose_fewer_columns(workspace: Workspace, table: Table) -> None:
    """The way in when the columns cannot all be prepared together, as when they are too many."""
    with st.form("fewer_columns", border=False):
        picked = st.multiselect("Columns to use", list(table.kinds), key="columns_to_use")
        if st.form_submit_button("Use only these", type="primary") and picked:
            recipe = workspace.recipe.with_preparing(terms=tuple(map(Term.over, picked)), extra_terms=())
            widgets.attempt(lambda: recipe, f"Use only {text.listing(picked, most=3)}")
            st.rerun()
