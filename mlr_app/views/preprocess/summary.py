"""Above the tabs: what is in use, the downloads, and any warning about the columns."""

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.workspace import Workspace
from mlr_app.views.preprocess import downloads, give_aways
from mlr_app.views.preprocess.bench import Bench
from mlr_core import text
from mlr_core.reading import Table
from mlr_core.recipe import Term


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
            downloads.render(bench)
    # The slot is always there, so that a warning that comes or goes does not rebuild the tabs.
    with st.container():
        give_aways.warn(bench.workspace)


def choose_fewer_columns(workspace: Workspace, table: Table) -> None:
    """The way in when the columns cannot all be prepared together, as when they are too many."""
    with st.form("fewer_columns", border=False):
        picked = st.multiselect("Columns to use", list(table.kinds), key="columns_to_use")
        if st.form_submit_button("Use only these", type="primary") and picked:
            recipe = workspace.recipe.with_preparing(terms=tuple(map(Term.over, picked)), extra_terms=())
            widgets.attempt(lambda: recipe, f"Use only {text.listing(picked, most=3)}")
            st.rerun()
