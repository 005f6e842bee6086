"""A file that was refused: why, its first lines, and the overrides that may lift the refusal."""

from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import data_grid
from mlr_app.state.workspace import Pending, Workspace
from mlr_app.views.upload import overrides
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.reading import ENCODINGS, Guess, OverridableError, Preview, preview, read


def render(workspace: Workspace, pending: Pending) -> None:
    """Draw a refused file: the reason, its first lines, the way back, and the overrides."""
    file, reading, problem = pending
    ui.banner(f"{text.quoted(file.name)} was not read. {problem}", "error")
    start, guesses = workspace.cached(("repair", file.digest, reading), lambda: look(pending), "reading")
    left, right = st.columns([8, 5], gap="medium")
    with left:
        if not start.cells.empty:
            first_lines(start)
        kept = workspace.file
        widgets.button(
            f"Go back to {kept.name} as it was" if kept else "Start again", workspace.undo, key="dismiss_pending"
        )
    if guesses:
        with right, st.container(border=True):
            st.markdown("**Read it another way**")
            overrides.render(guesses, reading, partial(workspace.reread, file), key="repair")


def first_lines(start: Preview) -> None:
    ui.caption("The start of the file, cut into cells but otherwise untouched, under its own line numbers.")
    st.dataframe(start.cells.rename_axis("Line"), **data_grid.grid_options(len(start.cells), 365))


def look(pending: Pending) -> tuple[Preview, list[Guess]]:
    """Return the first lines of a refused file, and the guesses whose overrides are worth offering."""
    reading = pending.reading
    start = preview(pending.file.data, reading)
    guesses = {guess.field: guess for guess in start.guesses}
    if not start.cells.empty:
        guesses |= {field: Guess("", "", field, getattr(reading, field)) for field in overrides.COUNTS}
    try:
        read(pending.file.data, reading)
    except MlrError as error:
        if isinstance(error, OverridableError) and error.field == "encoding":
            alternatives = tuple((words, value) for value, words in ENCODINGS.items())
            guesses["encoding"] = Guess("Encoding", "", "encoding", None, alternatives, doubtful=True)
    return start, list(guesses.values())
