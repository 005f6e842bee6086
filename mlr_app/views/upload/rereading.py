"""Read a file again under other overrides, keeping every choice that still fits."""

import re

import streamlit as st

from mlr_app.state.workspace import File, Pending, Workspace
from mlr_core.errors import ChoiceError, MlrError
from mlr_core.reading import Table, read
from mlr_core.recipe import Reading, Recipe, editing

_ROW_LAYOUT = {"sheet", "delimiter", "header_row", "units_row", "footer_rows"}


def in_app_words(message: str) -> str:
    """Without the command line's options: here the override stands beside the message."""
    return re.sub(r" \(--[a-z-]+\)", "", message)


def reread(workspace: Workspace, file: File, recipe: Recipe, reading: Reading, label: str) -> None:
    """If it is refused the work stays, and the attempt is left pending, since a repair can take several overrides."""
    if reading.sheet != recipe.reading.sheet:
        reading = Reading(sheet=reading.sheet)
    try:
        table = _read(file, reading)
    except MlrError as error:
        workspace.pending = Pending(file, recipe.but(reading=reading), str(error))
        return
    wanted, old = recipe.but(reading=table.reading), workspace.table
    if old and recipe.preparing.rows_digest == old.digest and _same_rows(old, table):
        wanted = wanted.with_preparing(rows_digest=table.digest)
    fitting = editing.reconciled(wanted, table.kinds, table.digest)
    afresh = Recipe(reading=table.reading)
    # Levels and ranges may have changed too, which only preparing the rows can tell.
    for attempt in dict.fromkeys([fitting, editing.with_target(afresh, fitting.preparing.target), afresh]):
        if _adopt(workspace, file, table, attempt, label):
            workspace.pending = None
            if attempt.preparing != wanted.preparing:
                st.toast("Choices that do not fit this table were dropped.", icon=":material/info:")
            return


def _adopt(workspace: Workspace, file: File, table: Table, recipe: Recipe, label: str) -> bool:
    if file is workspace.file:
        return workspace.apply(recipe, label, table)
    return workspace.load(file.name, file.data, recipe)


def _read(file: File, reading: Reading) -> Table:
    try:
        return read(file.data, reading, name=file.name)
    except ChoiceError:  # an override speaks of a column that is gone
        bare = read(file.data, editing.reading_for(reading, ()), name=file.name)
        return read(file.data, editing.reading_for(reading, bare.kinds), name=file.name)


def _same_rows(old: Table, new: Table) -> bool:
    layouts = [table.reading.model_dump(include=_ROW_LAYOUT) for table in (old, new)]
    return layouts[0] == layouts[1] and len(old.frame) == len(new.frame)
