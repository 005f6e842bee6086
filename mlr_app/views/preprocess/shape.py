"""The filter and the computed columns. Clicks write the expression, which can also be typed, and is tried out live."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import data_grid
from mlr_app.state import session
from mlr_app.state.view import ColumnDraft, FilterDraft
from mlr_app.state.workspace import Workspace
from mlr_app.views.preprocess import facts
from mlr_core.analysis.exploring import columns, previews
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.choices.expressions import ExpressionError, quoted_name
from mlr_core.choices.recipe import Recipe, editing, shaping

_WIDTH = 500
_LIVE = "400ms"
"""How long after the last keystroke a draft is tried out."""
_MOST_LEVELS_OFFERED = 2000
_OPERATIONS = {"/": "divided by", "*": "times", "+": "plus", "-": "minus", ">=": "is at least", "<": "is below"}
_SYNTAX = (
    'Use + - * / ^, comparisons, and, or, not, in ["a", "b"], and log, sqrt, exp, abs, round, min, max, ifelse, '
    "is_blank, year, month, weekday. A name with spaces goes in backticks."
)


def buttons(workspace: Workspace) -> None:
    """Draw the menus that filter the rows and that compute a new column."""
    for label, icon, key, draw in (
        ("Filter rows", "filter_alt", "filter", _filter_menu),
        ("New column", "add", "compute", _new_column_menu),
    ):
        place = st.popover(label, icon=f":material/{icon}:", key=key, on_change="rerun")
        if place.open:
            with place, st.container(width=_WIDTH, gap="xsmall"):
                draw(workspace)


def listed(workspace: Workspace) -> None:
    """Draw a chip for the filter and for each computed column and added term. A click removes it."""
    choices = workspace.recipe.preparing
    chips = {
        f"{computed.name} = {computed.expression}": widgets.edit(shaping.without_column, computed.name)
        for computed in choices.compute
    }
    if choices.where:
        chips = {f"Rows where {choices.where}": widgets.edit(shaping.with_filter, ""), **chips}
    for term in editing.added_terms(choices):
        chips[editing.as_fitted(choices, term).name] = widgets.edit(editing.without_term, term)
    if chips:
        with st.container(horizontal=True, gap="xsmall"):
            for label, remove in chips.items():
                shown = label if len(label) <= 60 else f"{label[:59]}…"
                style = {"icon": ":material/close:", "icon_position": "right", "size": "small"}
                widgets.button(shown, remove, undo=f"Remove {shown}", key=f"remove {label}", **style)


@contextmanager
def _draft_refusals_shown() -> Iterator[None]:
    """Show a draft's refusal under it, with a mark at the place in the expression where it arose."""
    try:
        yield
    except ExpressionError as error:
        start = max(0, error.at - 30)
        st.code(f"{error.typed[start : start + 52]}\n{' ' * (error.at - start)}^", language=None)
        st.markdown(f":red[{text.for_markdown(error.fault)}]")
    except MlrError as error:
        st.markdown(f":red[{text.for_markdown(error.sentence)}]")


def _expression_box(label: str, typed: str, keep: Callable[..., None], example: str) -> None:
    syntax = text.for_markdown(_SYNTAX)
    widgets.text_box(label, typed, lambda new: keep(typed=new), live=_LIVE, placeholder=example, help=syntax)


def _filter_menu(workspace: Workspace) -> None:
    """Draw the filter's draft: the picks, the condition, how many rows it keeps, and the button that applies it."""
    where = workspace.recipe.preparing.where or ""
    table = facts.table(workspace)
    view = workspace.view
    draft = view.filter if view.filter.of == where else FilterDraft(of=where, typed=where)

    def keep(**changes: Any) -> None:
        """Keep a change to the draft. A pick of levels or of a range rewrites the condition on its column."""
        new = replace(draft, **changes)
        view.filter = new
        if new.column and changes.keys() & {"levels", "low", "high"}:
            if new.levels:
                picked = shaping.among(new.column, new.levels)
            else:
                picked = shaping.between(new.column, new.low, new.high)
            view.filter = replace(new, typed=shaping.with_condition(new.typed, new.column, picked))

    def start_on(column: str | None) -> None:
        view.filter = FilterDraft(draft.of, draft.typed, column)

    names = facts.names(workspace)
    widgets.select("Keep rows by", names, draft.column, start_on, placeholder="Pick a column")
    if draft.column in names:
        _pick_values(workspace, draft, keep)
    _expression_box("Condition", draft.typed, keep, 'or type one: age >= 18 and region != "north"')
    usable = not draft.typed.strip()
    if not usable:
        with _draft_refusals_shown():
            kept, undecided = previews.filter_counts(table, draft.typed)
            blanks = f"; {undecided:,} of the others fail it because of a blank" if undecided else ""
            ui.write(f"Keeps {kept:,} of {text.count(len(table.frame), 'row')}{blanks}.")
            usable = kept > 0
    apply = partial(
        _close_and_change, "filter", lambda: shaping.with_filter(session.current().recipe, view.filter.typed)
    )
    widgets.button(
        "Apply the filter",
        apply,
        undo=f"Filter: {draft.typed or 'none'}",
        type="primary",
        disabled=not usable or draft.typed.strip() == where,
    )


def _pick_values(workspace: Workspace, draft: FilterDraft, keep: Callable[..., None]) -> None:
    """Draw the pick of the levels, or of the range, that the filter keeps in its column."""
    table = facts.table(workspace)
    cells = table.frame[draft.column]
    kind = table.kinds[str(draft.column)]
    if kind in ("category", "text"):
        levels = list(columns.level_counts(cells))[:_MOST_LEVELS_OFFERED]
        widgets.multiselect(
            "Levels to keep", levels, draft.levels, lambda picked: keep(levels=picked), placeholder="All"
        )
        return

    def keep_end(end: str, value: date | float | None) -> None:
        keep(**{end: value.isoformat() if isinstance(value, date) else value})

    ends = ("From", "low", cells.min()), ("To", "high", cells.max())
    for place, (label, end, edge) in zip(st.columns(2), ends, strict=True):
        value = getattr(draft, end)
        change = partial(keep_end, end)
        with place:
            if kind == "date":
                day = date.fromisoformat(value) if value else None
                key = f"day {end}"
                widgets.bound(st.date_input, label, day, change, key=key, min_value=date.min, max_value=date.max)
            else:
                hint = text.number(text.of_column(edge, str(draft.column), cells.min(), cells.max()), 6)
                widgets.bound(st.number_input, label, value, change, format="%.10g", placeholder=hint)


def _new_column_menu(workspace: Workspace) -> None:
    """Draw a computed column's draft: the picks, the expression, its first rows, and the button that adds it."""
    view = workspace.view
    table = facts.table(workspace)
    draft = view.computed
    numbers = [name for name in facts.names(workspace) if table.kinds[name] == "number"]

    def keep(**changes: Any) -> None:
        """Keep a change to the draft. A pick of a side or of the operation rewrites the expression."""
        if "typed" in changes:
            changes["suggested"] = ""
        new = replace(view.computed, **changes)
        view.computed = new
        if changes.keys() & {"left", "operator", "right"} and new.left and new.right:
            sides = (quoted_name(side) if side in table.kinds else side for side in (new.left, new.right))
            name = f"{new.left} per {new.right}" if new.operator == "/" else f"{new.left} {new.operator} {new.right}"
            view.computed = replace(new, typed=f" {new.operator} ".join(sides), suggested=name)

    def side(label: str, which: str) -> None:
        value = getattr(draft, which)
        options = numbers if value is None or value in numbers else [*numbers, value]
        box_options: dict[str, Any] = {
            "options": options,
            "accept_new_options": True,
            "placeholder": "Column or number",
        }
        widgets.bound(st.selectbox, label, value, lambda picked: keep(**{which: picked}), **box_options)

    left, middle, right = st.columns([4, 3, 4], gap="xsmall")
    with left:
        side("Take", "left")
    with middle:
        widgets.select("Operation", _OPERATIONS, draft.operator, lambda operator: keep(operator=operator))
    with right:
        side("With", "right")
    _expression_box("Expression", draft.typed, keep, "or type one: 2015 - built")
    widgets.text_box(
        "Name of the column",
        draft.name,
        lambda name: keep(name=name),
        live=_LIVE,
        placeholder=draft.suggested or draft.typed,
    )
    usable = False
    name = _name_of(draft)
    if draft.typed.strip():
        with _draft_refusals_shown():
            choices = shaping.with_column(workspace.recipe, name, draft.typed).preparing
            first_rows, blanks = previews.column_preview(workspace.opened.rows, choices, name)
            data_grid.show(first_rows, "preview", 160)
            if blanks:
                ui.caption(f"It is blank in {blanks:,} of {text.count(len(table.frame), 'row')}.")
            usable = True
    replaces = any(computed.name == name for computed in workspace.recipe.preparing.compute)
    label = "Replace the column" if replaces else "Add the column"
    widgets.button(
        label,
        partial(_close_and_change, "compute", _add_drafted_column),
        undo=f"Compute {name}",
        key="add_column",
        type="primary",
        disabled=not usable,
    )


def _name_of(draft: ColumnDraft) -> str:
    """Return a drafted column's name: the typed one, else the suggested one, else its expression."""
    name = draft.name.strip() or draft.suggested or draft.typed
    return " ".join(name.split())


def _add_drafted_column() -> Recipe | None:
    """Add the drafted column to the workspace, and choose it on the Columns tab."""
    workspace = session.current()
    draft = workspace.view.computed
    if not draft.typed.strip():  # the second click of a double one
        return None
    name = _name_of(draft)
    recipe = shaping.with_column(workspace.recipe, name, draft.typed)
    choices = recipe.preparing
    if choices.terms is not None and choices.target not in shaping.columns_behind([name], choices):
        recipe = editing.with_role(recipe, name, True)
    if workspace.apply(recipe, f"Compute {name}"):
        workspace.view.computed = ColumnDraft()
        workspace.view.column = facts.names(workspace).index(name)
    return None


def _close_and_change(popover: str, change: Callable[[], Recipe | None]) -> Recipe | None:
    """Close a menu, and make its change."""
    st.session_state[popover] = False
    return change()
