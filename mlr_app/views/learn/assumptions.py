"""Why the assumptions are checked: Anscombe's quartet, and each assumption broken by degrees."""

import streamlit as st

from mlr_app import ui
from mlr_app.components import plain_table, report_card
from mlr_app.state.workspace import Workspace
from mlr_core import checks
from mlr_core.charts.checks import figures_for
from mlr_core.charts.lessons import exhibit_chart, quartet_chart
from mlr_core.lessons import anscombe
from mlr_core.lessons.gallery import EXHIBITS, exhibit_study


def quartet(workspace: Workspace) -> None:
    ui.write(
        "Four data sets with the same line, R² and p-value. The usual statistics cannot tell them apart; "
        "a picture can, and so can the report card."
    )
    models = anscombe.quartet()
    for column, (name, model) in zip(st.columns(len(models)), models.items(), strict=True):
        with column:
            ui.show_chart(quartet_chart(name, model), key=f"quartet {name}")
            check = anscombe.telling_check(model)
            report_card.show([check], sentences=False)
            ui.caption(check.message if check.flagged else "So are the other five checks: a line suits this set.")
    cards = {f"Report card of set {name}": model for name, model in models.items()}
    shown = st.segmented_control(
        "Show", ["Statistics", *cards], default="Statistics", required=True, label_visibility="collapsed"
    )
    if shown in cards:
        report_card.show(cards[shown].report_card.checks)
    else:
        plain_table.show(anscombe.statistics())
    ui.caption(anscombe.CREDIT)


def gallery(workspace: Workspace) -> None:
    name = st.pills(
        "Assumption",
        list(EXHIBITS),
        default="linearity",
        format_func=checks.TITLES.__getitem__,
        required=True,
        label_visibility="collapsed",
    )
    exhibit = EXHIBITS[name]
    words, dial = st.columns(2, gap="medium", vertical_alignment="center")
    amount = dial.slider(exhibit.dial, 0, 100, step=5, format="%d%%", key=f"break {name}")
    study = exhibit_study(name, amount / 100)
    with words:
        ui.write(f"The assumption: {exhibit.assumption} In this simulated data it holds until you move the slider.")
    report_card.show([study.model.report_card[name]])
    data, diagnosis = st.columns(2, gap="medium")
    with data:
        ui.show_chart(exhibit_chart(name, study.model), key="exhibit")
        ui.caption(exhibit.cost(study))
    with diagnosis:
        report_card.show_figure(figures_for(study.model, name)[0], key="diagnosis")
