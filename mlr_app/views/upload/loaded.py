"""A file that was read: the choice of target, the data, and how it was read."""

from collections import Counter
from functools import partial

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import data_grid, event
from mlr_app.state.workspace import Workspace
from mlr_app.views.preprocess import leaks
from mlr_app.views.upload import overrides, repair, sources
from mlr_core.analysis.exploring.targets import likely_target
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.base.notes import Note
from mlr_core.choices.recipe import Kind, editing
from mlr_core.data.series.recognising import series_in, series_on_offer
from mlr_core.project import File, OpenProject
from mlr_core.reading import OpenQuestion, Table, preview

_GRID_HEIGHT = 455
_QUESTIONS_SHOWN = 3
_PLAIN_GUESSES = (("header_row", 1), ("footer_rows", 0))
_KINDS: dict[Kind, str] = {"number": "numeric", "category": "categorical", "date": "date", "text": "text"}


def render(workspace: Workspace, file: File, table: Table) -> None:
    """Draw a file that was read: its questions and warnings, its cells, the target, and the guesses made."""
    with st.container():
        _show_questions(workspace, file, table)
        _show_warning(workspace, table)
    left, right = st.container(key="data_and_target").columns([8, 5], gap="medium")
    with right:
        with st.container(border=True):
            _choose_target(workspace, table)
        with st.expander("How this was read", expanded=not _was_read_plainly(table)):
            _how_it_was_read(workspace, file, table)
    with left:
        st.markdown(f"**{text.for_markdown(table.name)}** &ensp; :gray[{_size_in_words(table)}]")
        with ui.open_tab(["Data", "Column names", "First lines"], "upload_tab") as title:
            if title == "Data":
                data_grid.show(table.frame, "data", _GRID_HEIGHT)
            elif title == "Column names":
                _rename_box(workspace, table)
            else:
                repair.first_lines(workspace.cached("preview", lambda: preview(file.data, table.reading), "reading"))
        if credit := sources.credit(workspace):
            ui.caption(credit)


def _show_questions(workspace: Workspace, file: File, table: Table) -> None:
    """Draw the file's open questions, first the one that holds the model up. Columns asked the same share a box."""
    groups: dict[object, list[OpenQuestion]] = {}
    for question in sorted(table.questions, key=lambda question: question != workspace.opened.question):
        answers = tuple(answer.changes for answer in question.answers)
        groups.setdefault(answers, []).append(question)
    for first, *alike in list(groups.values())[:_QUESTIONS_SHOWN]:
        widgets.question(first, table.reading, partial(workspace.reread, file), alike)
    if len(groups) > _QUESTIONS_SHOWN:
        ui.caption("More questions follow once these are answered.")


def _show_warning(workspace: Workspace, table: Table) -> None:
    """Draw the banner for the warnings of reading, for missing column names, or for a leak."""
    if warnings := _banner_notes(table):
        ui.banner(" ".join(warnings), "warning")
    elif not table.reading.renames and any((guess.field, guess.value) == ("header_row", 0) for guess in table.guesses):
        ui.banner("The file has no column names, so its columns are numbered. Name them under “Column names”.")
    leaks.warn(workspace)


def _banner_notes(table: Table) -> list[Note]:
    """Return the notes for the banner: warnings, and a guessed encoding. An open question has a box of its own."""
    notes = (note for note in table.notes if note.code != "open_question")
    return [note for note in notes if note.code == "encoding" or note.severity == "warning"][:_QUESTIONS_SHOWN]


def _size_in_words(table: Table) -> str:
    """Return the counts of rows and of each kind of column, which reveal numbers that were read as words."""
    kinds = Counter(table.kinds.values())
    counts_by_kind = ", ".join(f"{kinds[kind]:,} {word}" for kind, word in _KINDS.items() if kinds[kind])
    if len(kinds) == 1:
        columns = text.count(kinds.total(), f"{_KINDS[next(iter(kinds))]} column")
    else:
        columns = f"{kinds.total():,} columns: {counts_by_kind}"
    return f"{text.count(len(table.frame), 'row')} · {columns}"


def _choose_target(workspace: Workspace, table: Table) -> None:
    """Draw the choice of target, and the next step: on to the model, or a likely target to take."""

    def choose(name: str | None) -> OpenProject:
        return workspace.opened.with_target(name)

    target = workspace.recipe.preparing.target
    usable_first = sorted(table.kinds, key=lambda name: ("number", "category", "date", "text").index(table.kinds[name]))
    widgets.select("Target", usable_first, target, choose, placeholder="The column to explain or predict")
    if study := workspace.study:
        event.choose(workspace, study, "upload")
        counts = study.prepared.counts
        aside = len(study.prepared.set_aside.keys() - {study.recipe.preparing.order})
        rows = (
            text.count(counts.used, "row") if counts.used == counts.read else f"{counts.used:,} of {counts.read:,} rows"
        )
        aside_clause = f"; {text.count(aside, 'column')} set aside" if aside else ""
        terms = workspace.opened.model.terms if workspace.opened.model else study.terms
        ui.caption(f"{text.count(len(terms), 'term')} on {rows}{aside_clause}.")
        _show_series(workspace, table, study)
        with st.container(horizontal=True, gap="xsmall"):
            if st.button("See the model", type="primary", icon=":material/arrow_forward:", icon_position="right"):
                ui.go_to("selection")
            if st.button("Check the data first"):
                ui.go_to("preprocess")
    elif workspace.opened.question:
        ui.caption("The model waits for the answer to the first question above.")
    elif likely := workspace.cached("likely target", lambda: likely_target(table), "reading"):
        widgets.button(f"Use {text.quoted(likely)}", lambda: choose(likely), undo=f"Target: {likely}", type="primary")
    elif "number" not in table.kinds.values():
        ui.caption("No column was read as numbers. Check the separator and the row with the names, or change a kind.")
        ui.link("preprocess", "Change a column's kind")


def _show_series(workspace: Workspace, table: Table, study: Study) -> None:
    """Draw the line on a series and, where the dates repeat, the offer to take them as several series."""
    choices = study.recipe.preparing
    facts = series_in(study.source, choices)
    if facts:
        ui.caption(f"{facts.sentence}.")
    offer = choices.series or (None if facts else workspace.cached("series", lambda: series_on_offer(table), "reading"))
    if offer:
        change = widgets.edit(editing.with_series)
        widgets.toggle(f"One series for each {offer}", bool(choices.series), lambda on: change(offer if on else None))


def _was_read_plainly(table: Table) -> bool:
    """Return whether the file is a plain table under one row of names, so that there is no guess to look at."""
    guesses = (
        not guess.doubtful and (guess.field == "delimiter" or (guess.field, guess.value) in _PLAIN_GUESSES)
        for guess in table.guesses
    )
    return all(guesses) and not table.notes


def _how_it_was_read(workspace: Workspace, file: File, table: Table) -> None:
    if table.guesses:
        overrides.render(table.guesses, table.reading, partial(workspace.reread, file))
    else:
        ui.caption("The file states its own names and kinds, so nothing was guessed.")
    shown = _banner_notes(table)
    ui.notes((note for note in table.notes if note.code != "open_question" and note not in shown), "on the reading")


def _rename_box(workspace: Workspace, table: Table) -> None:
    """Draw the box in which all columns are renamed at once."""
    old = tuple(table.kinds)
    typed = workspace.view.names

    def rename() -> OpenProject:
        new = _split_names(st.session_state["names"], len(old))
        renamed = workspace.opened.renamed(dict(zip(old, new, strict=True)))
        typed.pop(old, None)
        return renamed

    label = "One name a line, in the order of the columns. Or paste them all on one line."
    shown = typed.get(old, "\n".join(old))
    keep = partial(typed.__setitem__, old)
    widgets.bound(st.text_area, label, shown, keep, key="names", height=_GRID_HEIGHT - 50)
    widgets.button("Rename", rename, undo="Rename columns")


def _split_names(typed: str, wanted: int) -> list[str]:
    """Split typed names at line ends, tabs, semicolons, commas or else spaces. There must be `wanted` of them."""
    typed = typed.strip()
    separator: str | None = "\n"
    if wanted > 1:
        separator = next((mark for mark in "\n\t;," if mark in typed), None)
    names = [name.strip() for name in typed.split(separator) if name.strip()]
    if len(names) != wanted:
        raise ChoiceError(
            f"That is {text.count(len(names), 'name')} for {text.count(wanted, 'column')}; give one a line."
        )
    return names
