"""Score an uploaded file, or the data's own rows that lack the target."""

from pathlib import PurePath

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.state.workspace import Pending, Workspace
from mlr_app.views.predict import results
from mlr_app.views.upload import overrides, repair
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.base.values import Flags, blanks_of
from mlr_core.choices.recipe import Reading
from mlr_core.exports.scoring import Scored, Scoring
from mlr_core.project import File
from mlr_core.reading import OverridableError, Table

_OWN_ROWS = "own rows"


def render(workspace: Workspace, model: Model) -> None:
    """Draw the tab "Score a file": the uploader, and the predictions for what it was given."""
    table = workspace.table
    target = model.target.column
    view = workspace.view

    def receive(name: str, data: bytes) -> None:
        view.to_score = File(name=name, data=data)
        view.score_reading = Reading()
        view.score_own_rows = False

    rows_without_target = int(_without_target(model, table).sum()) if table else 0
    left, right = st.columns(2, gap="medium", vertical_alignment="center")
    with left:
        widgets.uploader("File of new rows", receive, key="new_rows", label_visibility="collapsed")
    with right:
        needed = (
            text.names((needed_input.column for needed_input in model.own_design.inputs), most=6)
            or "no particular columns"
        )
        ui.caption(f"The file needs {needed}, in any order. With {text.quoted(target)} too, you see the errors.")
        if rows_without_target and not view.score_own_rows:
            label = f"Predict the {text.count(rows_without_target, 'row')} of the data with no {target}"
            widgets.button(label, lambda: view.setter("score_own_rows")(True), key="own_rows")
    if view.score_own_rows and table and rows_without_target:
        _show_own_rows(workspace, model, table)
    elif view.to_score:
        _show_uploaded(workspace, model, view.to_score, view.score_reading)


def _without_target(model: Model, table: Table) -> Flags:
    """Flag the rows whose target is blank. A computed target is only in the model's own table."""
    source = model.source if isinstance(model.source, Table) else table
    return blanks_of(source.frame[model.target.column])


def _show_own_rows(workspace: Workspace, model: Model, table: Table) -> None:
    """Draw the predictions for the data's own rows that lack the target."""

    def score() -> tuple[Scoring, Scored]:
        scoring = Scoring(model)
        return scoring, scoring.of_rows(table, _without_target(model, table))

    title = f"The rows of {table.name} with no {model.target.column}"
    st.markdown(f"**{text.for_markdown(title)}**")
    scoring, scored = results.latest(workspace, "scored", _OWN_ROWS, score)
    results.show(scoring, scored, f"{PurePath(table.name).stem}-predicted", _OWN_ROWS)


def _show_uploaded(workspace: Workspace, model: Model, file: File, chosen: Reading) -> None:
    """Draw the predictions for an uploaded file, or why it was refused, and how it was read."""
    scoring = Scoring(model, overrides=chosen)
    key = (file.name, file.digest, chosen)

    def reread(reading: Reading, _: str) -> None:
        workspace.view.score_reading = reading

    st.markdown(f"**{text.for_markdown(file.name)}**")
    try:
        finished_scoring, scored = results.latest(
            workspace, "scored", key, lambda: (scoring, scoring.of_bytes(file.data, file.name))
        )
    except MlrError as error:
        if isinstance(error, OverridableError) and error.question:
            widgets.question(error.question, chosen, reread)
        else:
            ui.banner(error.sentence, "error")
        _, guesses = repair.look(Pending(file, scoring.reading, error.sentence))
    else:
        guesses = list(scored.table.guesses)
        results.show(finished_scoring, scored, f"{PurePath(file.name).stem}-predicted", key)
    if guesses:
        with st.expander("How the file was read", expanded=any(guess.doubtful for guess in guesses), type="compact"):
            overrides.render(guesses, chosen, reread, key="score")
