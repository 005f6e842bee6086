"""The choices for one column. Which are offered depends on its kind."""

from functools import partial
from typing import Any, get_args

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlr_app import ui, widgets
from mlr_app.components import data_grid, event
from mlr_app.state.workspace import Workspace
from mlr_app.views.preprocess import facts
from mlr_core.analysis.exploring import columns
from mlr_core.analysis.exploring.descriptives import MOST_PLOTTED_LEVELS
from mlr_core.base import text
from mlr_core.choices import transforms
from mlr_core.choices.recipe import Kind, Recipe, Term, Variable, editing, shaping
from mlr_core.data.preparing import Coding
from mlr_core.data.series import Calendar
from mlr_core.project import OpenProject, term_edits, time_edits

MOST_RANKS = 50


def render(workspace: Workspace, column: str) -> None:
    """Draw one column's name and kind, and the choices that its kind and role allow."""
    use = facts.uses(workspace)[column]
    name_place, kind_place = st.columns([3, 2])
    with name_place:
        widgets.text_box(
            "Name", column, lambda name: workspace.opened.renamed({column: name}), **_key_and_undo(column, "Name")
        )
    with kind_place:
        kinds = {kind: kind.title() for kind in get_args(Kind)}
        widgets.select("Kind", kinds, use.kind, partial(_with_kind, workspace, column), **_key_and_undo(column, "Kind"))
    if use.role == "target":
        _target_choices(workspace, column)
    elif use.kind == "date":
        _date_choices(workspace, column)
    else:
        _role_choices(workspace, column)
        if use.kind != "number" and use.role != "absorbed":
            _category_choices(workspace, column)
        if use.terms and (use.kind == "number" or workspace.recipe.preparing.rule(column).ranks):
            _number_choices(workspace, column)


def _key_and_undo(column: str, what: str) -> dict[str, Any]:
    """Return a widget's key and Undo label. Each column has its own, so that typed text never lands on the next."""
    return {"key": f"{what} of {column}", "undo": f"{what} of {column}"}


def _with_kind(workspace: Workspace, column: str, kind: Kind) -> OpenProject:
    return workspace.opened.with_kind(column, kind)


def _target_choices(workspace: Workspace, column: str) -> None:
    """Draw the transform of a target that is a number, or the event of one that is yes or no."""
    if workspace.prepared.design.event is None:
        _choose_transform(workspace, column, transforms.FOR_TARGET)
        ui.caption("This is the target. Predictions come back in its own units.")
    else:
        ui.caption("This is the target.")
    if workspace.study:
        event.choose(workspace, workspace.study, "card")


def _role_choices(workspace: Workspace, column: str) -> None:
    """Draw whether a column is a predictor, with the reason if it is not, and the choice to absorb it."""
    use = facts.uses(workspace)[column]
    change = widgets.edit(editing.with_role, column)
    widgets.toggle("Use as a predictor", bool(use.terms), change, **_key_and_undo(column, "Use"))
    if use.role == "set aside":
        by_choice = workspace.recipe.preparing.rule(column).role == "aside"
        ui.caption("Set aside by choice." if by_choice else f"Set aside: {use.reason}.")
    elif use.role == "input":
        ui.caption(f"It is {use.reason}.")
    elif use.role not in ("predictor", "absorbed"):
        ui.caption(f"This column gives the {use.role}.")
    if use.role == "absorbed" or (use.kind in ("category", "text") and _has_many_levels(workspace, column)):
        change = widgets.edit(shaping.with_absorbed, column)
        explanation = term_edits.FIXED_EFFECTS
        if workspace.prepared.design.event is not None:
            explanation += " The model is then a linear one."
        widgets.toggle(
            "Fixed effects", use.role == "absorbed", change, help=explanation, **_key_and_undo(column, "Fixed effects")
        )


def _has_many_levels(workspace: Workspace, column: str) -> bool:
    levels = facts.description(workspace).levels
    return column not in levels or len(levels[column]) > MOST_PLOTTED_LEVELS


def _choose_transform(workspace: Workspace, column: str, offered: dict[str, transforms.Transform]) -> None:
    current = editing.transform_of(workspace.recipe.preparing, column)
    choices: dict[str | None, str] = {None: "None", **{name: transform.title for name, transform in offered.items()}}
    widgets.select(
        "Transform",
        choices,
        current,
        widgets.edit(editing.with_transform, column),
        **_key_and_undo(column, "Transform"),
    )


def _number_choices(workspace: Workspace, column: str) -> None:
    """Draw a number's transform, and offer to make it a category if it holds few whole values."""
    _choose_transform(workspace, column, transforms.FOR_NUMBERS)
    if facts.uses(workspace)[column].kind == "number" and facts.contents(workspace)[column].may_be_category:
        ui.caption(
            "It holds only a few whole numbers. If they are codes, or their steps are not equal, it is a category."
        )
        widgets.button(
            "Make it a category", partial(_with_kind, workspace, column, "category"), undo=f"{column}: category"
        )


def _date_choices(workspace: Workspace, column: str) -> None:
    """Draw a switch for each part of a date that can be a term."""
    codings = workspace.prepared.design.codings
    present = {coding.variable.transform for coding in codings if coding.variable.column == column}
    series = workspace.prepared.design.series
    place: DeltaGenerator
    if series and series.calendar.column == column:
        _time_choices(workspace, series.calendar)
        place = st.expander("Parts of the date", type="compact")
    else:
        place = st.container(gap="xsmall")
    with place:
        ui.caption("A date enters the model through its parts. Month and weekday are categories.")
        for part, transform in transforms.DATE_PARTS.items():
            change = widgets.edit(editing.with_date_part, column, part)
            widgets.toggle(transform.title, part in present, change, **_key_and_undo(column, transform.title))


def _time_choices(workspace: Workspace, calendar: Calendar) -> None:
    """Draw a switch for the trend and for each kind of season of a series."""
    present = {coding.variable.function.time_term for coding in workspace.prepared.design.codings}
    ui.caption(f"These dates give the order of the rows, one {calendar.pace}.")

    def switched(variable: Variable, on: bool) -> Recipe:
        if on:
            return editing.with_term(workspace.recipe, Term.over(variable))
        return editing.without_time_term(workspace.recipe, calendar.column, str(variable.function.time_term))

    for name, variable in time_edits.time_terms(calendar).items():
        label = name.capitalize()
        is_on = variable.function.time_term in present
        widgets.toggle(label, is_on, partial(switched, variable), **_key_and_undo(calendar.column, label))


def _category_choices(workspace: Workspace, column: str) -> None:
    """Draw a category's reference level, merging of rare levels, dummy coding and ranks."""
    rule = workspace.recipe.preparing.rule(column)
    codings = workspace.prepared.design.codings
    coding = next((coding for coding in codings if coding.variable.column == column), None)
    if not rule.ranks:
        reference_place, merge_place = st.columns(2)
        with merge_place:
            widgets.number(
                "Merge if fewer rows than",
                rule.merge_below,
                lambda rows: workspace.recipe.with_rule(column, merge_below=rows),
                min_value=0,
                help="Levels with fewer rows than this become one level, “Other”.",
                **_key_and_undo(column, "Merging"),
            )
        if coding:
            with reference_place:
                widgets.select(
                    "Reference level",
                    coding.levels,
                    coding.reference,
                    lambda level: workspace.recipe.with_rule(column, reference=level),
                    help="The other levels' coefficients are differences from this one.",
                    **_key_and_undo(column, "Reference level"),
                )
            _show_dummy_coding(coding)
    if coding and len(coding.levels) <= MOST_RANKS:
        _choose_ranks(workspace, column)


def _show_dummy_coding(coding: Coding) -> None:
    table = columns.dummy_coding(coding)
    if len(table) <= MOST_PLOTTED_LEVELS:  # the chart above has all the counts
        table = table.drop(columns="Rows")
    st.dataframe(table, alt="The dummy coding", **data_grid.grid_options(len(table), 155))
    dummies = text.count(len(coding.levels) - 1, "dummy", "dummies")
    merged = f" {text.quoted(coding.levels[-1])} holds {text.names(coding.merged, most=4)}." if coding.merged else ""
    ui.caption(f"{dummies}, each against {text.quoted(str(coding.reference))}.{merged}")


def _choose_ranks(workspace: Workspace, column: str) -> None:
    """Draw the choice of an order for a category's levels, which codes it as ranks."""
    cells = facts.table(workspace).frame[column]
    key = ("levels", column, workspace.recipe.preparing.compute)
    levels = list(workspace.cached(key, lambda: columns.level_counts(cells), "reading"))
    if len(levels) > MOST_RANKS:
        return
    ranks = workspace.recipe.preparing.rule(column).ranks
    picked = ranks or workspace.view.ranks.get(column, ())

    def change(order: tuple[str, ...]) -> Recipe:
        """Apply the order once it has every level. Until then it is kept as a draft."""
        whole = len(order) == len(levels)
        workspace.view.ranks[column] = () if whole else order
        recipe = workspace.recipe.with_rule(column, ranks=order if whole else ())
        return editing.reconciled(recipe, workspace.opened.kinds)

    label = "Order, lowest first" if ranks else "Or code it as ranks 1, 2, 3…"
    widgets.multiselect(
        label, levels, picked, change, placeholder="Pick the levels, lowest first", **_key_and_undo(column, "Ranks")
    )
    if ranks:
        ui.caption("One slope: each step up counts the same. Clear the order to go back to dummies.")
    elif picked:
        ui.caption(f"Pick {text.count(len(levels) - len(picked), 'more level')} to finish the order.")
