"""Explain a gap: the raw difference between two groups, what each input explains of it, and the rest."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlr_app import ui, widgets
from mlr_app.components import plain_table, report_item
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.exports.items import Context
from mlr_core.exports.items.gaps import GapQuestion
from mlr_core.model.fitting.coverage import Value


def choose(workspace: Workspace, model: Model, groupings: dict[str, list[Value]]) -> GapQuestion:
    """Draw the controls of a gap, and return the question: the one last chosen, as far as this model has its groups."""
    keep = workspace.view.setter("gap")
    about, between = workspace.view.gap
    if about not in groupings:
        about = min(groupings, key=lambda name: len(groupings[name]))
    groups = groupings[about]
    first, second = between if between and set(between) <= set(groups) else groups[:2]
    names = {name: model.labels.name(name) for name in groupings}
    widgets.select("Groups of", names, about, lambda new: keep((new, ())))
    words = {group: group if isinstance(group, str) else text.number(group) for group in groups}
    widgets.select("Group", words, first, lambda new: keep((about, (new, first if new == second else second))))
    if len(groups) > 2:
        others = {group: name for group, name in words.items() if group != first}
        widgets.select("Against", others, second, lambda new: keep((about, (first, new))))
    return GapQuestion(about=about, between=(first, second))


def show(workspace: Workspace, model: Model, question: GapQuestion, buttons: DeltaGenerator) -> None:
    """Draw a gap's sentences, waterfall and table, and in `buttons` the ways to hand it over."""
    answer = workspace.cached((question, model.labels), lambda: question.answer(Context.of(model)))
    assert answer.chart is not None
    with buttons:
        report_item.buttons(question, answer.chart)
    ui.write(answer.sentence)
    picture, figures = st.columns(2)
    with picture:
        ui.show_chart(answer.chart, "gap_chart")
    with figures:
        plain_table.show(answer.tables[0])
    ui.caption(" ".join(answer.notes))
