"""Cases kept for comparison. Only their inputs are kept, so the numbers are always the current model's."""

from functools import partial
from itertools import count

import pandas as pd
import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import data_grid
from mlr_app.state.workspace import Workspace
from mlr_app.views.predict import form, wording
from mlr_core import text
from mlr_core.errors import ChoiceError
from mlr_core.exports.scoring import with_caution
from mlr_core.exports.tables import csv_bytes
from mlr_core.model import Model
from mlr_core.printing import display
from mlr_core.questions.contributions import Case
from mlr_core.questions.status import OK

MOST = 12
_KEPT = "predict_scenarios"


def _scenarios(workspace: Workspace) -> dict[str, Case]:
    return workspace.recall(_KEPT, {})


def keep_button(workspace: Workspace, model: Model) -> None:
    def keep() -> None:
        kept = _scenarios(workspace)
        name = next(name for number in count(len(kept) + 1) if (name := f"Scenario {number}") not in kept)
        workspace.remember(_KEPT, kept | {name: form.current(workspace, model)})

    full = len(_scenarios(workspace)) >= MOST
    reason = f"{MOST} are kept; remove one first." if full else None
    widgets.button("Keep as a scenario", keep, icon=":material/add:", disabled=full, help=reason)


def render(workspace: Workspace, model: Model) -> None:
    from mlr_core.charts.prediction import scenarios_chart

    if not (kept := _scenarios(workspace)):
        return
    cases = pd.DataFrame([form.completed(model, case) for case in kept.values()], index=list(kept))
    predictions = model.predict(cases)
    st.subheader("Scenarios", anchor=False)
    table = _side_by_side(model, cases, predictions)
    st.dataframe(table, **data_grid.grid_options(len(table), 520))
    faulty = predictions.status[predictions.status != OK]
    for name, status in faulty.items():
        ui.caption(f"{name}: {status}.")
    left, right = st.columns([3, 2], gap="medium")
    with left:
        ui.show_chart(scenarios_chart(list(kept), predictions, model.target.column, wording.centre(model)), "scenarios")
    with right:
        for name in kept:
            _controls(workspace, name)
        rows = pd.concat([cases, with_caution(model, predictions)], axis="columns")
        build = partial(csv_bytes, rows.reset_index(names="scenario", allow_duplicates=True))
        ui.download("Download the scenarios", build, "scenarios.csv", depends_on=repr(kept))


def _side_by_side(model: Model, cases: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """The answers, then the inputs, those that differ first."""
    level, gaps = display.confidence_label(model), (predictions.predicted - predictions.predicted.iloc[0]).tolist()
    lines = [
        (wording.predicted(model), map(text.number, predictions.predicted)),
        ("Against the first", ["", *(f"{'+' * (gap > 0)}{text.number(gap)}" for gap in gaps[1:])]),
        (f"{level} interval for one case", map(wording.interval, predictions.low, predictions.high)),
        (
            f"{level} interval for the {wording.centre(model)}",
            map(wording.interval, predictions.mean_low, predictions.mean_high),
        ),
        *(
            (name, map(form.in_words, cases[name].tolist()))
            for name in sorted(cases.columns, key=lambda name: cases[name].nunique() < 2)
        ),
    ]
    return pd.DataFrame([list(cells) for _, cells in lines], index=[name for name, _ in lines], columns=cases.index)


def _controls(workspace: Workspace, name: str) -> None:
    def rename(typed: str) -> None:
        kept, new = _scenarios(workspace), " ".join(typed.split()) or name
        if new != name and new in kept:
            raise ChoiceError(f"There is already a scenario {text.quoted(new)}; choose another name.")
        workspace.remember(_KEPT, {new if old == name else old: case for old, case in kept.items()})

    def remove() -> None:
        workspace.remember(_KEPT, {old: case for old, case in _scenarios(workspace).items() if old != name})

    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        widgets.bound(st.text_input, "Name", name, rename, key=f"name of {name}", label_visibility="collapsed")
        widgets.button(
            "To the form", partial(form.set_case, workspace, _scenarios(workspace)[name]), key=f"load {name}"
        )
        widgets.button("Remove", remove, key=f"remove {name}", type="tertiary")
