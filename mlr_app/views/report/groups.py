"""Compare groups: adjusted means, gaps, slopes and claims, each of which can be added to the report."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlr_app import ui, widgets
from mlr_app.components import plain_table, report_item
from mlr_app.state.workspace import Workspace
from mlr_app.views.report import gap
from mlr_core.analysis.model import Model
from mlr_core.charts.answers import answer_chart
from mlr_core.data.capabilities import supports
from mlr_core.explaining.answers import answer
from mlr_core.exports.items import Question
from mlr_core.exports.items.gaps import GapQuestion
from mlr_core.questions.gap import groupings
from mlr_core.questions.reference_grid import askable, partner_of

_KINDS = {"means": "Adjusted means", "gap": "Explain a gap", "slopes": "Simple slopes", "test": "Test a claim"}


def render(workspace: Workspace, model: Model) -> None:
    """Draw the tab "Compare groups": the question and its answer."""
    controls, place = st.columns([2, 7], gap="medium")
    with controls:
        question = _choose_question(workspace, model, place)
        button = st.container()
    with place, ui.refusals_shown():
        if isinstance(question, GapQuestion):
            gap.show(workspace, model, question, button)
            return
        if not question.about.strip():
            ui.caption(
                "A claim is an equation between coefficients. Several, with ; between them, are tested together."
            )
            ui.caption(f"The coefficients: {', '.join(model.coefficients.index[:40])}")
            return
        _show_answer(workspace, model, question, button)


def _choose_question(workspace: Workspace, model: Model, wide: DeltaGenerator) -> Question | GapQuestion:
    """Draw the controls of a question, and return it: the one last chosen, as far as this model can answer it.

    A claim is typed in the container `wide`, which has room for it.
    """
    view = workspace.view
    groups, numbers = workspace.cached("askable", lambda: askable(model))
    gaps = workspace.cached("groupings", lambda: groupings(model)) if supports("gap", model) else {}
    subjects = {"means": groups, "gap": list(gaps), "slopes": numbers}
    kinds = {kind: words for kind, words in _KINDS.items() if subjects.get(kind, True)}
    if "means" in kinds:
        kinds["means"] = f"Adjusted {model.family.words.means}"
    kind = view.question_kind if view.question_kind in kinds else next(iter(kinds))
    widgets.select("Question", kinds, kind, view.setter("question_kind"))
    if kind == "gap":
        return gap.choose(workspace, model, gaps)

    def keep(question: Question) -> None:
        view.question_kind = kind
        view.questions[kind] = question

    def about(name: str) -> Question:
        return Question.of(kind=kind, about=name, by=partner_of(model, name) if kind == "slopes" else None)

    asked = view.questions.get(kind)
    if kind == "test":
        if asked is None:
            asked = about("")
        example = _example_claim(model)
        with wide:
            widgets.text_box("Claim", asked.about, lambda typed: keep(about(typed)), placeholder=example)
        return asked
    if asked is None or asked.about not in subjects[kind]:
        interacting = {part.column for column in model.columns if len(column.parts) > 1 for part, _ in column.parts}
        subject = next((name for name in subjects[kind] if name in interacting), subjects[kind][0])
        asked = about(subject)
    others = [name for name in dict.fromkeys([*groups, *numbers]) if name != asked.about]
    current = asked if asked.by in others else asked.but(by=None)
    widgets.select(
        "Groups of" if kind == "means" else "Slope of", subjects[kind], asked.about, lambda new: keep(about(new))
    )
    splits: dict[str | None, str] = {name: name or "None" for name in (None, *others)}
    widgets.select("Moderator", splits, current.by, lambda new: keep(current.but(by=new)))
    ui.caption("The answer is given for each value of the moderator.")
    return current


def _example_claim(model: Model) -> str:
    """Return a claim on this model's own coefficients, as a hint of what to type."""
    names = model.coefficients.index
    slopes = names[1:] if model.intercept else names
    if len(slopes) == 0:
        return "Intercept = 0"
    return f"{slopes[0]} = {slopes[1] if len(slopes) > 1 else 0}"


def _show_answer(workspace: Workspace, model: Model, question: Question, buttons: DeltaGenerator) -> None:
    """Draw a question's answer: its sentence, chart and tables, and in `buttons` the ways to hand it over."""
    result = workspace.cached((question, model.labels), lambda: question.put_to(model))
    explanation = answer(model, result)
    chart = answer_chart(model, result)
    with buttons:
        report_item.buttons(question, chart)
    ui.write(explanation.sentence)
    table, *pair_tables = explanation.tables
    if chart is None:
        plain_table.show(table)
    else:
        picture, figures = st.columns([5, 6])
        with picture:
            ui.show_chart(chart, "answer_chart")
        with figures:
            plain_table.show(table)
    for pairs in pair_tables:
        title = f"All {len(pairs):,} pairs" if len(pairs) > 1 else "The pair"
        with st.expander(title, expanded=len(pairs) <= 6 or chart is None, type="compact"):
            plain_table.show(pairs)
    ui.caption(" ".join(explanation.notes))
