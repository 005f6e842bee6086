"""The cut-off of a yes/no model: who is caught and missed on unseen rows, beside the ROC and calibration charts."""

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import plain_table, report_item
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.model import Model
from mlr_core.explaining.cut_offs import confusion_table, cut_off_sentence
from mlr_core.exports.items.cut_offs import CutOff
from mlr_core.model.printing import naming
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.project import Project
from mlr_core.questions.cut_off import Confusion, ranking_of, round_cut_offs

_HEIGHT = 360
_HINT = "Lower it if a miss costs more than a false alarm. It starts at the share of events."


def render(workspace: Workspace, model: Model, method: str) -> None:
    """Draw the slider with its counts, and the two charts. `method` says how the rows were left out."""
    from mlr_core.charts.cut_offs import calibration_of, roc_chart

    assert model.event is not None
    unseen = model.out_of_sample.predictions
    ranking = workspace.cached("ranking", lambda: ranking_of(unseen))
    confusion = Confusion.at(ranking, workspace.project.cut_off_for(model.event))
    roc = roc_chart(ranking, confusion, _HEIGHT)
    counts_place, roc_place, calibration_place = st.columns([5, 4, 4], gap="medium")
    with counts_place:
        stops = {quantity_of(model).exact(at): at for at in sorted({*round_cut_offs(ranking), confusion.cut_off})}
        set_cut_off = widgets.action(Project.with_cut_off, model.event)
        widgets.bound(
            st.select_slider,
            "Flag a row from this probability",
            quantity_of(model).exact(confusion.cut_off),
            lambda words: set_cut_off(stops[words]),
            options=list(stops),
            key="cut_off",
            undo="Cut-off",
            help=_HINT,
        )
        ui.write(cut_off_sentence(model, confusion))
        plain_table.show(confusion_table(model, confusion), lead=True)
        report_item.buttons(CutOff(at=confusion.cut_off), roc)
    with roc_place:
        ui.show_chart(roc, "roc")
    with calibration_place:
        calibration = workspace.cached(
            "calibration chart", lambda: calibration_of(unseen, naming.event(model), _HEIGHT)
        )
        ui.show_chart(calibration, "calibration")
    ui.caption(method)
