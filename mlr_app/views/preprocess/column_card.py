"""The choices for one column. Which are offered depends on its kind."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import data_grid
from mlr_app.views.preprocess.bench import Bench
from mlr_core import text
from mlr_core.exploring import columns
from mlr_core.preparing import Coding
from mlr_core.recipe import Kind, Recipe, Term, Variable, editing
from mlr_core.recipe.terms import DatePart, NumberTransform

TRANSFORMS: dict[NumberTransform | None, str] = {
    None: "None",
    "log": "Logarithm",
    "sqrt": "Square root",
    "scale": "Standardise",
}
PARTS: dict[DatePart, str] = {"year": "Year", "month": "Month", "weekday": "Weekday", "days": "Elapsed days"}
MOST_RANKS = 50


def render(bench: Bench, column: str) -> None:
    use = bench.uses[column]
    name_place, kind_place = st.columns([3, 2])
    with name_place:
        rename = partial(_renamed, bench, column)
        widgets.bound(st.text_input, "Name", column, rename, **_about(column, "Name"))
    with kind_place:
        kinds = {kind: kind.title() for kind in get_args(Kind)}
        widgets.select("Kind", kinds, use.kind, partial(_with_kind, bench, column), **_about(column, "Kind"))
    if use.role == "target":
        _transform(bench, column, {key: words for key, words in TRANSFORMS.items() if key != "scale"})
        ui.caption("This is the target. Predictions come back in its own units.")
    elif use.kind == "date":
        _date(bench, column)
    else:
        _role(bench, column)
        if use.kind != "number":
            _category(bench, column)
        if use.terms and (use.kind == "number" or bench.recipe.preparing.rule(column).ranks):
            _number(bench, column)


def _about(column: str, what: str) -> dict[str, Any]:
    """A key for each column, so that text typed for one never lands on the next."""
    return {"key": f"{what} of {column}", "undo": f"{what} of {column}"}


def _renamed(bench: Bench, column: str, name: str) -> Recipe:
    return editing.renamed(bench.recipe, {column: name}, bench.table.kinds, bench.switches)


def _with_kind(bench: Bench, column: str, kind: Kind) -> Recipe:
    return bench.checked(editing.with_kind(bench.recipe, column, kind, bench.table.kinds))


def _role(bench: Bench, column: str) -> None:
    def change(on: bool) -> Recipe:
        return bench.checked(editing.with_role(bench.recipe, column, on, bench.switches))

    use = bench.uses[column]
    widgets.toggle("Use as a predictor", bool(use.terms), change, **_about(column, "Use"))
    if use.role == "set aside":
        ui.caption("Set aside by choice." if use.reason.startswith("set aside") else f"Set aside: {use.reason}.")
    elif use.role != "predictor":
        ui.caption(f"This column gives the {use.role}.")


def _transform(bench: Bench, column: str, choices: dict[NumberTransform | None, str]) -> None:
    def change(transform: NumberTransform | None) -> Recipe:
        return bench.checked(editing.with_transform(bench.recipe, column, transform, bench.switches))

    now = editing.transform_of(bench.recipe.preparing, column)
    widgets.select("Transform", choices, now, change, **_about(column, "Transform"))


def _number(bench: Bench, column: str) -> None:
    _transform(bench, column, TRANSFORMS)
    choices = bench.recipe.preparing
    squared = Variable(column=column, transform=editing.transform_of(choices, column), power=2)
    square = Term.over(editing.as_asked(choices, squared))
    added = square in editing.added_terms(choices)
    widgets.toggle("Add its square, to fit a curve", added, _adding(bench, square), **_about(column, "Square"))
    if bench.uses[column].kind == "number" and bench.contents[column].may_be_category:
        ui.caption(
            "It holds only a few whole numbers. If they are codes, or their steps are not equal, it is a category."
        )
        widgets.button("Make it a category", partial(_with_kind, bench, column, "category"), undo=f"{column}: category")


def _adding(bench: Bench, term: Term) -> Callable[[bool], Recipe]:
    return lambda on: bench.checked((editing.with_term if on else editing.without_term)(bench.recipe, term))


def _date(bench: Bench, column: str) -> None:
    present = {part.transform for term in bench.prepared.design.terms for part in term.parts if part.column == column}
    ui.caption("A date enters the model through its parts. Month and weekday are categories.")
    for part in PARTS:

        def change(on: bool, part: DatePart = part) -> Recipe:
            return bench.checked(editing.with_date_part(bench.recipe, column, part, on, bench.switches))

        widgets.toggle(PARTS[part], part in present, change, **_about(column, PARTS[part]))


def _category(bench: Bench, column: str) -> None:
    rule = bench.recipe.preparing.rule(column)
    coding = next((each for each in bench.prepared.design.codings if each.variable.column == column), None)
    if not rule.ranks:
        reference_place, merge_place = st.columns(2)
        with merge_place:
            widgets.number(
                "Merge if fewer rows than",
                rule.merge_below,
                lambda rows: bench.with_rule(column, merge_below=rows),
                min_value=0,
                help="Levels with fewer rows than this become one level, “Other”.",
                **_about(column, "Merging"),
            )
        if coding:
            with reference_place:
                widgets.select(
                    "Reference level",
                    coding.levels,
                    coding.reference,
                    lambda level: bench.with_rule(column, reference=level),
                    help="The other levels' coefficients are differences from this one.",
                    **_about(column, "Reference level"),
                )
            _dummies(coding)
    if coding and len(coding.levels) <= MOST_RANKS:
        _ranks(bench, column)


def _dummies(coding: Coding) -> None:
    table = columns.dummy_coding(coding)
    st.dataframe(table, alt="The dummy coding", **data_grid.grid_options(len(table), 155))
    dummies = text.count(len(coding.levels) - 1, "dummy", "dummies")
    merged = f" {text.quoted(coding.levels[-1])} holds {text.names(coding.merged, most=4)}." if coding.merged else ""
    ui.caption(f"{dummies}, each against {text.quoted(str(coding.reference))}.{merged}")


def _ranks(bench: Bench, column: str) -> None:
    levels = list(
        bench.workspace.cached(("levels", column), lambda: columns.level_counts(bench.table.frame[column]), "reading")
    )
    if len(levels) > MOST_RANKS:
        return
    ranks = bench.recipe.preparing.rule(column).ranks
    picked = bench.recall(f"ranks of {column}", ranks, basis=ranks)

    def change(order: tuple[str, ...]) -> Recipe:
        """The order counts once it is whole; until then it is only kept."""
        whole = len(order) == len(levels)
        bench.remember(f"ranks of {column}", () if whole else order, basis=())
        return bench.with_rule(column, ranks=order if whole else ())

    label = "Order, lowest first" if ranks else "Or code it as ranks 1, 2, 3…"
    widgets.multiselect(
        label, levels, picked, change, placeholder="Pick the levels, lowest first", **_about(column, "Ranks")
    )
    if ranks:
        ui.caption("One slope: each step up counts the same. Clear the order to go back to dummies.")
    elif picked:
        ui.caption(f"Pick {text.count(len(levels) - len(picked), 'more level')} to finish the order.")
