"""What would it take? The inputs that reach a goal, or the highest or lowest prediction."""

from functools import partial
from typing import Any

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import plain_table
from mlr_app.state.view import GoalSeekResult
from mlr_app.state.workspace import Workspace
from mlr_app.views.predict import form
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.choices.expressions import quoted_name
from mlr_core.explaining import outcomes
from mlr_core.model.printing.document import Column, Table
from mlr_core.project import Project, cases
from mlr_core.project.value import GoalSeek
from mlr_core.questions.goal_seek import MOST_VARIED

_AIMS = {"goal": "Reach a goal", "highest": "The highest prediction", "lowest": "The lowest prediction"}


def render(workspace: Workspace, model: Model) -> None:
    if not model.inputs:
        ui.write("This model has no terms, so no input changes its prediction.")
        return
    left, right = st.columns([2, 3], gap="medium")
    with left:
        _controls(workspace, model)
    with right:
        if result := _standing(workspace, model):
            _answer(workspace, model, result)
        else:
            ui.caption("Choose an aim and the inputs that may change. The others stay as they are under One case.")


def _basis(workspace: Workspace, model: Model) -> tuple[object, ...]:
    seek = workspace.project.goal_seek_settings
    case = cases.as_kept(cases.in_the_form(workspace.project, model))
    return workspace.fingerprint(), seek, {name: value for name, value in case.items() if name not in seek.vary}


def _standing(workspace: Workspace, model: Model) -> GoalSeekResult | None:
    result = workspace.view.seek_result
    return result if result and result.basis == _basis(workspace, model) else None


def _in_force(seek: GoalSeek, model: Model) -> tuple[list[str], list[str]]:
    """The inputs to vary that the model still has, and the numbers among them."""
    varied = [name for name in seek.vary if name in model.inputs]
    return varied, [name for name in varied if model.inputs[name].kind == "number"]


def _controls(workspace: Workspace, model: Model) -> None:
    seek = workspace.project.goal_seek_settings
    varied, numbers = _in_force(seek, model)

    def change(field: str, value: Any) -> Project:
        return workspace.project.with_goal_seek(**{field: value})

    with st.container(border=True):
        aim, goal = st.columns(2) if seek.aim == "goal" else (st.container(), None)
        with aim:
            widgets.select("Aim", _AIMS, seek.aim, partial(change, "aim"))
        if goal:
            with goal:
                now = model.predict(cases.in_the_form(workspace.project, model)).predicted.iloc[0]
                hint = f"Now {text.number(text.of_column(now, model.target.column))}"
                keep = partial(change, "goal")
                form.number_box(model.target.column, seek.goal, keep, key="goal", undo="Goal", placeholder=hint)
        choices = model.inputs.by_importance
        options = {"max_selections": MOST_VARIED, "placeholder": "Choose inputs"}
        widgets.multiselect("By changing", choices, varied, partial(change, "vary"), **options)
        if len(numbers) > 1:
            label, empty = "Budget: these numbers add up to at most", "No budget"
            form.number_box(
                label, seek.budget, partial(change, "budget"), key="budget", undo="Budget", placeholder=empty
            )
        with st.expander("Ranges and conditions", type="compact"):
            for name in numbers:
                for place, end, word in zip(st.columns(2), ("low", "high"), ("from", "to"), strict=True):
                    own = outcomes.in_words(getattr(model.inputs[name], end))
                    with place:
                        given = getattr(seek.range_of(name), end)
                        move = widgets.action(Project.with_goal_seek_range, name, end)
                        form.number_box(f"{name} {word}", given, move, key=f"seek {end} {name}", placeholder=own)
            example = f"Such as {quoted_name(numbers[0])} >= 10; join several with and" if numbers else None
            widgets.text_box("Conditions", seek.conditions, partial(change, "conditions"), placeholder=example)
        widgets.button("Find it", partial(_solve, workspace, model), undo="What would it take", type="primary")


def _solve(workspace: Workspace, model: Model) -> Project | None:
    if (last := _standing(workspace, model)) and _is_in_the_form(workspace, model, last):
        return None  # asked again, the answer would take the place of what it is set against
    seek = workspace.project.goal_seek_settings
    before = cases.in_the_form(workspace.project, model)
    varied, numbers = _in_force(seek, model)
    ranges = {name: (seek.range_of(name).low, seek.range_of(name).high) for name in varied}
    conditions = [seek.conditions] if seek.conditions.strip() else []
    if seek.budget is not None and len(numbers) > 1:
        conditions.append(f"{' + '.join(map(quoted_name, numbers))} <= {seek.budget!r}")
    found = model.solve(
        (float("nan") if seek.goal is None else seek.goal) if seek.aim == "goal" else None,
        maximize=seek.aim == "highest",
        minimize=seek.aim == "lowest",
        vary={name: None if ends == (None, None) else ends for name, ends in ranges.items()},
        at=before,
        subject_to=conditions,
    )
    workspace.view.seek_result = GoalSeekResult(_basis(workspace, model), before, found)
    return workspace.project.with_inputs(cases.as_kept({name: found.inputs[name] for name in found.varied}))


def _is_in_the_form(workspace: Workspace, model: Model, result: GoalSeekResult) -> bool:
    return cases.as_kept(cases.in_the_form(workspace.project, model)) == cases.as_kept(result.found.inputs)


def _answer(workspace: Workspace, model: Model, result: GoalSeekResult) -> None:
    found = result.found
    cents = form.has_cents(workspace, model)
    ui.write(outcomes.solved_sentence(model, found, cents))
    before, after = (
        [outcomes.in_words(case[name], 7) for name in found.varied] for case in (result.before, found.inputs)
    )
    [was] = model.predict(result.before).to_dict("records")
    amount = partial(outcomes.amount, cents=cents, target=model.target.column)
    interval = partial(outcomes.interval, target=model.target.column)
    columns = [
        Column("", [cases.predicted_label(model), cases.one_case_label(model), *found.varied]),
        Column("Before", [amount(was["predicted"]), interval(was["low"], was["high"]), *before], "number"),
        Column("Answer", [amount(found.predicted), interval(found.low, found.high), *after], "number"),
    ]
    plain_table.show(Table(columns), lead=True)
    if warnings := [note for note in found.notes if note.severity == "warning"]:
        ui.banner(" ".join(warnings), "warning")
    ui.caption(" ".join(note for note in found.notes if note.severity != "warning"))
    kept = cases.as_kept(found.inputs)
    with st.container(horizontal=True, vertical_alignment="center"):
        is_kept = kept in workspace.project.scenario_inputs.values()
        keep = widgets.action(Project.keep_scenario, kept)
        widgets.button(
            "Kept as a scenario" if is_kept else "Keep as a scenario", keep, icon=":material/add:", disabled=is_kept
        )
        if _is_in_the_form(workspace, model, result):
            ui.caption("The form under One case now holds this answer.")
