"""What would it take? The inputs that reach a goal, or the highest or lowest prediction."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import other_models, plain_table, report_item
from mlr_app.state.view import GoalSeekResult
from mlr_app.state.workspace import Workspace
from mlr_app.views.predict import form
from mlr_core.analysis.model import Model
from mlr_core.base.errors import ChoiceError
from mlr_core.choices.expressions import quoted_name
from mlr_core.data.preparing import Input
from mlr_core.explaining import decisions, outcomes
from mlr_core.exports.items.optimum import Optimum
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.project import Project, cases
from mlr_core.project.parts import GoalSeek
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
    held = {name: value for name, value in case.items() if name not in seek.vary}
    others = {target: workspace.project.models_of_other_targets[target].recipe for target in _limited(workspace, model)}
    return workspace.fingerprint(), seek, held, others


def _current_answer(workspace: Workspace, model: Model) -> GoalSeekResult | None:
    """Return the last answer if it still answers the present question, else None."""
    result = workspace.view.seek_result
    return result if result and result.basis == _basis(workspace, model) else None


def _other_targets(workspace: Workspace, model: Model) -> list[str]:
    """Return the targets of the kept models that a limit can be set on. An input's name means the input."""
    return [target for target in workspace.project.models_of_other_targets if target not in model.inputs]


def _limited(workspace: Workspace, model: Model) -> list[str]:
    """Return the other targets that have a limit, or that the conditions name."""
    seek = workspace.project.goal_seek_settings
    return [
        target
        for target in _other_targets(workspace, model)
        if any(limits.column == target for limits in seek.ranges)
        or re.search(rf"(?<!\w){re.escape(target)}(?!\w)", seek.conditions)
    ]


def _inputs(workspace: Workspace, model: Model) -> dict[str, Input]:
    """Return the inputs that may be varied: the model's, then those that only a model with a limit has."""
    inputs = {name: model.inputs[name] for name in model.inputs.by_importance}
    for other in other_models.fitted(workspace, _limited(workspace, model)).values():
        inputs |= {name: source for name, source in other.inputs.items() if name not in {*inputs, model.target.column}}
    return inputs


def _inputs_to_vary(seek: GoalSeek, inputs: Mapping[str, Input]) -> tuple[list[str], list[str]]:
    """The inputs to vary that a model still has, and the numbers among them."""
    varied = [name for name in seek.vary if name in inputs]
    return varied, [name for name in varied if inputs[name].kind == "number"]


def _show_limits(seek: GoalSeek, name: str, words: tuple[str, str], hints: Iterable[str]) -> None:
    """Draw the two boxes for the low and the high end of an input, or of another model's prediction."""
    for place, end, word, hint in zip(st.columns(2), ("low", "high"), words, hints, strict=True):
        with place:
            given = getattr(seek.range_of(name), end)
            set_limit = widgets.action(Project.with_goal_seek_range, name, end)
            form.number_box(f"{name} {word}", given, set_limit, key=f"seek {end} {name}", placeholder=hint)


def _show_controls(workspace: Workspace, model: Model) -> None:
    """Draw the aim, the inputs that may change, their budget, ranges and conditions, and the button."""
    seek = workspace.project.goal_seek_settings
    inputs = _inputs(workspace, model)
    varied, numbers = _inputs_to_vary(seek, inputs)

    def change(field: str, value: Any) -> Project:
        return workspace.project.with_goal_seek(**{field: value})

    with st.container(border=True):
        aim, goal = st.columns(2) if seek.aim == "goal" else (st.container(), None)
        with aim:
            widgets.select("Aim", _AIMS, seek.aim, partial(change, "aim"))
        if goal:
            with goal:
                _goal_box(workspace, model, seek.goal)
        options = {"max_selections": MOST_VARIED, "placeholder": "Choose inputs"}
        widgets.multiselect("By changing", list(inputs), varied, partial(change, "vary"), **options)
        if len(numbers) > 1:
            label, empty = "Budget: these numbers add up to at most", "No budget"
            form.number_box(
                label, seek.budget, partial(change, "budget"), key="budget", undo="Budget", placeholder=empty
            )
        for target in _other_targets(workspace, model):
            _show_limits(seek, target, ("at least", "at most"), ["No limit"] * 2)
        with st.expander("Ranges and conditions", type="compact"):
            for name in numbers:
                _show_limits(seek, name, ("from", "to"), map(outcomes.in_words, (inputs[name].low, inputs[name].high)))
            example = f"Such as {quoted_name(numbers[0])} >= 10; join several with and" if numbers else None
            widgets.text_box("Conditions", seek.conditions, partial(change, "conditions"), placeholder=example)
            if not _other_targets(workspace, model) and workspace.table:
                ui.caption("To limit another outcome, such as a cost, keep a model of it on the Selection page.")
        with st.container(horizontal=True, vertical_alignment="center"):
            widgets.button("Find it", partial(_solve, workspace, model), undo="What would it take", type="primary")
            widgets.toggle("Stay within the data", seek.within_data, partial(change, "within_data"))


def _goal_box(workspace: Workspace, model: Model, goal: float | None) -> None:
    """Draw the box for the goal. A probability is typed in percent."""
    quantity = quantity_of(model)
    least, most = model.family.target_range
    now = model.predict(cases.in_the_form(workspace.project, model)).predicted.iloc[0]

    def set_goal(typed: float | None) -> Project:
        if typed is not None and not least <= typed / quantity.scale <= most:
            raise ChoiceError(f"The goal must lie between {quantity.exact(least)} and {quantity.exact(most)}.")
        return workspace.project.with_goal_seek(goal=None if typed is None else typed / quantity.scale)

    label = quantity.box_label
    shown = None if goal is None else goal * quantity.scale
    form.number_box(label, shown, set_goal, key="goal", undo="Goal", placeholder=f"Now {quantity.figure(now, False)}")


def _solve(workspace: Workspace, model: Model) -> Project | None:
    """Find the inputs that meet the aim, and return the project with them in the form."""
    if (last := _current_answer(workspace, model)) and _is_in_the_form(workspace, model, last):
        return None  # a second run would make this answer the "Before" of its own table
    seek = workspace.project.goal_seek_settings
    before = cases.in_the_form(workspace.project, model)
    varied, numbers = _inputs_to_vary(seek, _inputs(workspace, model))
    ranges = {name: (seek.range_of(name).low, seek.range_of(name).high) for name in varied}
    conditions = [seek.conditions] if seek.conditions.strip() else []
    if seek.budget is not None and len(numbers) > 1:
        conditions.append(f"{' + '.join(map(quoted_name, numbers))} <= {seek.budget!r}")
    others = other_models.fitted(workspace, _limited(workspace, model))
    for target in others:
        limits = {">=": seek.range_of(target).low, "<=": seek.range_of(target).high}
        conditions += [f"{quoted_name(target)} {sign} {end!r}" for sign, end in limits.items() if end is not None]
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
        models=list(others.values()),
        within_data=seek.within_data,
    )
    workspace.view.seek_result = GoalSeekResult(_basis(workspace, model), solution)
    return workspace.project.with_inputs(cases.as_kept({name: solution.inputs[name] for name in solution.varied}))


def _is_in_the_form(workspace: Workspace, model: Model, result: GoalSeekResult) -> bool:
    in_the_form = cases.as_kept(cases.in_the_form(workspace.project, model))
    return in_the_form.items() <= cases.as_kept(result.found.inputs).items()


def _show_answer(workspace: Workspace, model: Model, result: GoalSeekResult) -> None:
    """Draw the answer in words, and in a table beside the course that it is measured against."""
    solution = result.found
    cents = form.has_cents(workspace, model)
    ui.write(outcomes.solved_sentence(model, solution, cents))
    ui.write(decisions.decision_sentence(model, solution))
    plain_table.show(decisions.decision_table(model, solution, ("Before", "Answer"), cents), lead=True)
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
        report_item.buttons(Optimum.behind(solution))
    if _is_in_the_form(workspace, model, result):
        ui.caption("The form under One case now holds this answer.")
