"""Hand it over: one thing at a time, in each of its formats, with its title, labels and sections."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import save_model
from mlr_app.state.workspace import Workspace
from mlr_app.views.report import models
from mlr_app.views.selection import search_runs, validate
from mlr_core.analysis.model import Model
from mlr_core.exports import formats
from mlr_core.exports.report import SECTIONS, Report, Style
from mlr_core.exports.scripts import why_no_script
from mlr_core.project import Project, cases

_DOCUMENT = tuple(ending for ending in formats.endings() if ending != ".csv")
_COLUMNS_ON_A_PAGE = 8
_LONGEST = 120


class Offer(NamedTuple):
    title: str
    about: str
    endings: tuple[str, ...] = ()
    style: Style | None = None


_OFFERS = {
    "report": Offer("Report", "A first page for a manager, then the evidence for a reviewer.", _DOCUMENT, "full"),
    "paper": Offer("Paper (APA 7)", "A results paragraph, descriptives and the regression table.", _DOCUMENT, "apa"),
    "models": Offer("Models side by side", "The table on the tab “Compare models”.", _DOCUMENT),
    "coefficients": Offer(
        "Coefficient table", "Rounded to paste, or as CSV with every digit.", (".csv", ".tex", ".md")
    ),
    "calculator": Offer("Calculator", "A workbook whose formulas give a prediction and its intervals.", (".xlsx",)),
    "scripts": Offer("Scripts", "They reproduce the coefficients. Unlike the other files, each zip holds the rows."),
    "model": Offer("Model file", ""),
}


def render(workspace: Workspace, model: Model) -> None:
    name = workspace.view.hand_over
    offer = _OFFERS[name]
    titles = {name: each.title for name, each in _OFFERS.items()}
    box = st.container(border=True, gap="xsmall")
    with box, st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        choose = workspace.view.setter("hand_over")
        widgets.select("Hand over", titles, name, choose, label_visibility="collapsed", width=190)
        buttons = st.container(horizontal=True, gap="xsmall")
        if offer.style:
            _sections(workspace, offer.style)
        _labels(workspace, model)
    with box, ui.refusals_shown():
        if name == "model":
            save_model.render(workspace)
        elif name == "scripts":
            ui.caption(why_no_script(model) or offer.about)
            with buttons:
                _scripts(model)
        else:
            ui.caption(offer.about)
            build, cleared = _builder(workspace, model, name)
            with buttons:
                _documents(workspace, f"{workspace.project.title or model.target.column}"[:40], name, build, cleared)


def _builder(workspace: Workspace, model: Model, name: str) -> tuple[Callable[[str], bytes], bool]:
    """What makes the file for an ending, and whether that may be shared. A click cannot see the workspace."""
    project, style = workspace.project, _OFFERS[name].style
    ticked = [each for each in SECTIONS[style] if each not in project.report.left_out] if style else None
    wants_models = name == "models" or ("comparison" in (ticked or ()) and len(project.compared_recipes) > 1)
    compared = models.compared(workspace) if wants_models else None
    cleared = save_model.clearance(workspace, model, others=list(compared.models.values()) if compared else ())
    if compared and name == "models":
        return partial(compared.file, allow_rare_rows=cleared), cleared
    known = set(model.column_names)  # a label may be of a computed column that is gone
    report = Report(
        ui.require_study(rows=False),
        title=project.title,
        labels={column: label for column, label in model.labels.labels if column in known},
        units={column: unit for column, unit in model.labels.units if column in known},
        style=style,
        sections=ticked,
        scenarios={each: cases.completed(model, inputs) for each, inputs in project.scenario_inputs.items()},
        questions=project.report_questions,
        compared=compared,
        selection=search_runs.latest(workspace),
        validation=validate.finished(workspace),
        allow_rare_rows=cleared,
    )
    return lambda ending: report.files(f"model{ending}")[f"model{ending}"], cleared


def _documents(workspace: Workspace, stem: str, name: str, build: Callable[[str], bytes], cleared: bool) -> None:
    validation = validate.finished(workspace)
    basis = workspace.project.model_dump_json(), tuple(validation.results) if validation else ()
    for place, ending in enumerate(_OFFERS[name].endings):
        kind: Literal["primary", "secondary"] = "secondary" if place else "primary"
        file_name = f"{stem}-{name}{ending}"
        ui.download(formats.name_of(ending), partial(build, ending), file_name, basis, type=kind, disabled=not cleared)


def _scripts(model: Model) -> None:
    report = Report(ui.require_study(rows=False))
    refused = bool(why_no_script(model))
    for language, name in (("Python", "reproduce.py"), ("R", "reproduce.R")):
        file_name = f"{model.target.column[:40]}-{language}.zip"
        ui.download(f"{language} script", partial(report.zipped, name), file_name, disabled=refused)


def _sections(workspace: Workspace, style: Style) -> None:
    with st.popover("Sections", type="tertiary"), st.container(gap="xxsmall"):
        for name, title in SECTIONS[style].items():
            ticked = name not in workspace.project.report.left_out
            widgets.bound(st.checkbox, title, ticked, widgets.action(Project.with_section, name), key=f"section {name}")


def _labels(workspace: Workspace, model: Model) -> None:
    project, design = workspace.project, model.own_design
    columns = list(dict.fromkeys([model.target.column, *design.modelled, *design.input_of]))
    with st.popover("Title and labels", type="tertiary"), st.container(width=520, gap="xsmall"):
        widgets.text_box("Title", project.title, widgets.action(Project.with_title), max_chars=_LONGEST)
        ui.caption("Sentences, axes and tables use each column's label, and its unit, such as $ or kg.")
        for column in ui.page_of(columns, _COLUMNS_ON_A_PAGE, "labels"):
            own = project.label_of(column)
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                st.text(column, width=150)
                for field, value, width in (("label", own.label, 240), ("unit", own.unit, 100)):
                    widgets.text_box(
                        f"{field.title()} of {column}",
                        value,
                        widgets.action(_with_field, column, field),
                        key=f"{field} of column {columns.index(column)}",
                        placeholder=field.title(),
                        label_visibility="collapsed",
                        width=width,
                    )


def _with_field(project: Project, column: str, field: str, typed: str) -> Project:
    own = project.label_of(column).but(**{field: typed[:_LONGEST]})
    return project.with_label(column, own.label, own.unit)
