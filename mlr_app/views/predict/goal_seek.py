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
from mlr_core.questions.goal_problem import MOST_VARIED

_AIMS = {"goal": "Reach a goal", "highest": "The highest prediction", "lowest": "The lowest prediction"}


def render(workspace: Workspace, model: Model) -> None:
    """Draw the tab "What would it take?": the question on the left, and its answer on the right."""
    if not model.inputs:
        ui.write("This model has no terms, so no input changes its prediction.")
        return
    left, right = st.columns([2, 3], gap="medium")
    with left:
        _show_controls(workspace, model)
    with right:
        if result := _current_answer(workspace, model):
            _show_answer(workspace, model, result)
        else:
            ui.caption("Choose an aim and the inputs that may change. The others stay as they are under One case.")


def _basis(workspace: Workspace, model: Model) -> tuple[object, ...]:
    """Return what an answer depends on: the model, the question, and the inputs that are held fixed."""
    seek = workspace.project.goal_seek_settings
    case = cases.as_kept(cases.in_the_form(workspace.project, model))
    return workspace.fingerprint(), seek, {name: value for name, value in case.items() if name not in seek.vary}


def _current_answer(workspace: Workspace, model: Model) -> GoalSeekResult | None:
    """Return the last answer if it still answers the present question, else None."""
    result = workspace.view.seek_result
    return result if result and result.basis == _basis(workspace, model) else None


def _inputs_to_vary(seek: GoalSeek, model: Model) -> tuple[list[str], list[str]]:
    """The inputs to vary that the model still has, and the numbers among them."""
    varied = [name for name in seek.vary if name in model.inputs]
    return varied, [name for name in varied if model.inputs[name].kind == "number"]


def _show_controls(workspace: Workspace, model: Model) -> None:
    """Draw the aim, the inputs that may change, their budget, ranges and conditions, and the button."""
    seek = workspace.project.goal_seek_settings
    varied, numbers = _inputs_to_vary(seek, model)

    def change(field: str, value: Any) -> Project:
        return workspace.project.with_goal_seek(**{field: value})

    with st.container(border=True):
        aim, goal = st.columns(2) if seek.aim == "goal" else (st.container(), None)
        with aim:
            widgets.select("Aim", _AIMS, seek.aim, partial(change, "aim"))
        if goal:
            with goal:
                current_prediction = model.predict(cases.in_the_form(workspace.project, model)).predicted.iloc[0]
                hint = f"Now {text.number(text.of_column(current_prediction, model.target.column))}"
                set_goal = partial(change, "goal")
                form.number_box(model.target.column, seek.goal, set_goal, key="goal", undo="Goal", placeholder=hint)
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
                    data_limit = outcomes.in_words(getattr(model.inputs[name], end))
                    with place:
                        given = getattr(seek.range_of(name), end)
                        set_limit = widgets.action(Project.with_goal_seek_range, name, end)
                        form.number_box(
                            f"{name} {word}", given, set_limit, key=f"seek {end} {name}", placeholder=data_limit
                        )
            example = f"Such as {quoted_name(numbers[0])} >= 10; join several with and" if numbers else None
            widgets.text_box("Conditions", seek.conditions, partial(change, "conditions"), placeholder=example)
        widgets.button("Find it", partial(_solve, workspace, model), undo="What would it take", type="primary")


def _solve(workspace: Workspace, model: Model) -> Project | None:
    """Find the inputs that meet the aim, and return the project with them in the form."""
    if (last := _current_answer(workspace, model)) and _is_in_the_form(workspace, model, last):
        return None  # a second run would make this answer the "Before" of its own table
    seek = workspace.project.goal_seek_settings
    before = cases.in_the_form(workspace.project, model)
    varied, numbers = _inputs_to_vary(seek, model)
    ranges = {name: (seek.range_of(name).low, seek.range_of(name).high) for name in varied}
    conditions = [seek.conditions] if seek.conditions.strip() else []
    if seek.budget is not None and len(numbers) > 1:
        conditions.append(f"{' + '.join(map(quoted_name, numbers))} <= {seek.budget!r}")
    goal = None
    if seek.aim == "goal":
        goal = float("nan") if seek.goal is None else seek.goal  # `solve` refuses NaN, and asks for a goal
    solution = model.solve(
        goal,
        maximize=seek.aim == "highest",
        minimize=seek.aim == "lowest",
        vary={name: None if ends == (None, None) else ends for name, ends in ranges.items()},
        at=before,
        subject_to=conditions,
    )
    workspace.view.seek_result = GoalSeekResult(_basis(workspace, model), before, solution)
    return workspace.project.with_inputs(cases.as_kept({name: solution.inputs[name] for name in solution.varied}))


def _is_in_the_form(workspace: Workspace, model: Model, result: GoalSeekResult) -> bool:
    return cases.as_kept(cases.in_the_form(workspace.project, model)) == cases.as_kept(result.found.inputs)


def _show_answer(workspace: Workspace, model: Model, result: GoalSeekResult) -> None:
    """Draw the answer in words, and in a table beside the case that it started from."""
    solution = result.found
    cents = form.has_cents(workspace, model)
    ui.write(outcomes.solved_sentence(model, solution, cents))
    before = [outcomes.in_words(result.before[name], 7) for name in solution.varied]
    after = [outcomes.in_words(solution.inputs[name], 7) for name in solution.varied]
    [prediction_before] = model.predict(result.before).to_dict("records")
    amount = partial(outcomes.amount, cents=cents, target=model.target.column)
    interval = partial(outcomes.interval, target=model.target.column)
    columns = [
        Column("", [cases.predicted_label(model), cases.one_case_label(model), *solution.varied]),
        Column(
            "Before",
            [
                amount(prediction_before["predicted"]),
                interval(prediction_before["low"], prediction_before["high"]),
                *before,
            ],
            "number",
        ),
        Column("Answer", [amount(solution.predicted), interval(solution.low, solution.high), *after], "number"),
    ]
    plain_table.show(Table(columns), lead=True)
    if warnings := [note for note in solution.notes if note.severity == "warning"]:
        ui.banner(" ".join(warnings), "warning")
    ui.caption(" ".join(note for note in solution.notes if note.severity != "warning"))
    kept = cases.as_kept(solution.inputs)
    with st.container(horizontal=True, vertical_alignment="center"):
        is_kept = kept in workspace.project.scenario_inputs.values()
        keep = widgets.action(Project.keep_scenario, kept)
        widgets.button(
            "Kept as a scenario" if is_kept else "Keep as a scenario", keep, icon=":material/add:", disabled=is_kept
        )
        if _is_in_the_form(workspace, model, result):
            ui.caption("The form under One case now holds this answer.")
