"""One check's tab: its charts, its tests and its remedies."""

import pandas as pd
import streamlit as st

from mlr_app import ui
from mlr_app.components import plain_table, plane
from mlr_app.state.workspace import Workspace
from mlr_app.views.assumptions import controls, remedies, rows
from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.charts import checks as charts
from mlr_core.data import capabilities
from mlr_core.model.checks import Check, curves
from mlr_core.model.checks.collinearity import VIF_METHOD, vif_by_term
from mlr_core.validation.review import clustered_comparison


def render(workspace: Workspace, study: Study, check: Check) -> None:
    """Draw one check's charts and tests, with its remedies at the side where it has any."""
    model = study.model
    picked = []
    # Remedies take the longest to find, so where there is something to mend the charts do not wait for them.
    has_side = (check.flagged and not check.allowed_for) or remedies.on_offer(workspace, study, check.name)
    main, side = st.columns([3, 1]) if has_side else (st.container(), None)
    with main:
        if check.name == "outliers" and not model.exact:
            picked = rows.show_charts(workspace, study)
        else:
            _show_charts(model, check)
        if check.evidence:
            st.markdown(" &nbsp;·&nbsp; ".join(map(text.for_markdown, check.evidence)))
        if check.name == "outliers" and not model.exact:
            rows.show_picked(workspace, study, picked)
    if check.name == "outliers":
        rows.show_excluded(study)
        rows.show_table(study, picked)
    elif check.name == "linearity" and capabilities.supports("plane", study):
        if main.button("Regression plane", icon=":material/3d_rotation:"):
            plane.in_dialog()
    elif check.name == "collinearity" and model.terms:
        with main, st.expander("Every term's VIF, and what it overlaps", type="compact"):
            _show_inflation(model)
    elif check.name == "independence":
        if check.group is not None and not check.allowed_for:
            with main:
                _show_clustered(workspace, model, check.group)
        with main, st.container(width=320):
            controls.order(study)
    if side is not None:
        with side:
            remedies.show_offers(workspace, study, check)


def _show_charts(model: Model, check: Check) -> None:
    """Draw a check's charts side by side, with a choice of predictor where they take one."""
    places = st.columns(2)
    slots = [place.container() for place in places]
    predictor = None
    if check.name in ("linearity", "equal_variance") and model.terms and not model.exact:
        predictors = list(curves.predictors_of(model.rows))
        telling = charts.telling_predictor(model, check.name)
        first = predictors.index(telling) if telling else 0
        with places[1]:
            predictor = st.selectbox(
                "Predictor", predictors, first, "Predictor: {}".format, label_visibility="collapsed"
            )
    figures = charts.figures_for(model, check.name, predictor)
    for number, (slot, figure) in enumerate(zip(slots, figures, strict=False)):
        with slot:
            ui.show_chart(figure.chart, f"{check.name}_{number}")
            if number == 0 or figure.caption != figures[0].caption:
                ui.caption(figure.caption)
    if not figures:
        with slots[0]:
            ui.caption(f"There is nothing to draw. {check.message}")


def _show_inflation(model: Model) -> None:
    """Draw the table of each term's variance inflation factor, largest first."""
    overlap = model.overlap
    vifs = vif_by_term(model)
    predictor_of = {term: name for name, terms in overlap.terms.items() for term in terms}

    def overlaps(term: str) -> str:
        if term not in predictor_of:
            return "its parts, by design"
        return text.listing(overlap.partners(predictor_of[term])) if vifs[term] >= 2 else ""

    table = pd.DataFrame(
        {
            "Term": model.terms,
            "df": model.term_tests.df,
            "VIF": vifs.map(lambda value: text.fixed(value, 2)),
            "Overlaps": [overlaps(term) for term in model.terms],
        }
    ).loc[vifs.sort_values(ascending=False, kind="stable").index]
    plain_table.show(table)
    ui.caption(VIF_METHOD)


def _show_clustered(workspace: Workspace, model: Model, column: str) -> None:
    """Draw, folded, each coefficient's error and p-value beside those that are clustered by a column."""
    compared = workspace.cached("clustered_comparison", lambda: clustered_comparison(model))
    if compared is None:
        return
    table = pd.DataFrame(
        {
            "Coefficient": compared.index,
            "Std. error": compared.se.map(text.number),
            "Clustered std. error": compared.clustered_se.map(text.number),
            "p": compared.p.map(text.p_value),
            "Clustered p": compared.clustered_p.map(text.p_value),
        }
    )
    with st.expander(text.for_markdown(f"What clustering by {text.quoted(column)} would change"), type="compact"):
        plain_table.show(table)
