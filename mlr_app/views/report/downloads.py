"""Hand it over: one thing at a time, in each of its formats, with its title, labels and sections."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import save_model
from mlr_app.state.workspace import Workspace
from mlr_app.views.report import equation, items, scripts
from mlr_app.views.selection import search_runs, side_by_side, validate
from mlr_core.analysis.model import Model
from mlr_core.explaining.tables import terms_title
from mlr_core.exports import formats
from mlr_core.exports.report import SECTIONS, Report, Style
from mlr_core.project import Project

_DOCUMENT_ENDINGS = tuple(ending for ending in formats.endings() if ending != ".csv")
_COLUMNS_ON_A_PAGE = 8
_LONGEST_LABEL = 120
_FORMATS_IN_VIEW = 2
_MENU_PIXELS = 520


class Offer(NamedTuple):
    """One thing that can be handed over, with the file endings of its formats."""

    title: str
    about: str
    endings: tuple[str, ...] = ()
    style: Style | None = None


_OFFERS = {
    "report": Offer(
        "Report", "A first page for a manager, then the evidence for a reviewer.", _DOCUMENT_ENDINGS, "full"
    ),
    "page": Offer(
        "One page",
        "The decision, if you added one, and the main findings. It fits one page.",
        (".docx", ".html", ".md"),
        "page",
    ),
    "paper": Offer(
        "Paper (APA 7)", "A results paragraph, descriptives and the regression table.", _DOCUMENT_ENDINGS, "apa"
    ),
    "models": Offer(
        "Models side by side",
        "The regression table of the kept models, as it is set under Compare on the Selection page.",
        _DOCUMENT_ENDINGS,
    ),
    "coefficients": Offer(
        "Coefficient table", "Rounded to paste, or as CSV with every digit.", (".csv", ".tex", ".md")
    ),
    "calculator": Offer("Calculator", "A workbook whose formulas give a prediction and its intervals.", (".xlsx",)),
    "scripts": Offer("Scripts", ""),
    "equation": Offer("SQL or Python", ""),
    "model": Offer("Model file", ""),
}


def render(workspace: Workspace, model: Model) -> None:
    """Draw the choice of what to hand over, and its downloads."""
    titles = {name: choice.title for name, choice in _OFFERS.items() if name != "models" or _has_several(workspace)}
    name = workspace.view.hand_over if workspace.view.hand_over in titles else "report"
    offer = _OFFERS[name]
    box = st.container(border=True, gap="xsmall")
    with box, st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        choose = workspace.view.setter("hand_over")
        widgets.select("Hand over", titles, name, choose, label_visibility="collapsed", width=190)
        buttons = st.container(horizontal=True, gap="xsmall", key="hand_over_buttons")
        if offer.style:
            items.menu(workspace, model)
        if name != "equation":  # code speaks in the columns' own names
            _options_menu(workspace, model, offer.style)
    with box, ui.refusals_shown():
        if name == "model":
            save_model.render(workspace)
        elif name == "equation":
            equation.render(workspace, model, buttons)
        elif name == "scripts":
            scripts.render(workspace, model, buttons)
        else:
            ui.caption(offer.about)
            build, cleared = _builder(workspace, model, name)
            with buttons:
                stem = (workspace.project.title or model.target.column)[:40]
                _document_downloads(workspace, stem, name, build, cleared)


def _has_several(workspace: Workspace) -> bool:
    """Return whether there are models to set side by side."""
    return len(workspace.project.compared_recipes) > 1


def _builder(workspace: Workspace, model: Model, name: str) -> tuple[Callable[[str], bytes], bool]:
    """Return the function that makes the file for an ending, and whether the file may be shared.

    All that it needs is gathered here, since it runs outside the page's script.
    """
    project = workspace.project
    style = _OFFERS[name].style
    left_out = () if style == "page" else project.report.left_out
    ticked = [section for section in SECTIONS[style] if section not in left_out] if style else None
    has_comparison = ticked is not None and "comparison" in ticked
    wants_models = name == "models" or (has_comparison and _has_several(workspace))
    compared = side_by_side.compared(workspace, titled=name == "models") if wants_models else None
    cleared = save_model.clearance(workspace, model, others=list(compared.models.values()) if compared else ())
    if compared and name == "models":
        return partial(compared.file, allow_rare_rows=cleared), cleared
    known = set(model.column_names)  # a label may be of a computed column that is gone
    context = items.context_of(workspace, model)
    report = Report(
        context.study,
        title=project.title,
        labels={column: label for column, label in model.labels.labels if column in known},
        units={column: unit for column, unit in model.labels.units if column in known},
        style=style,
        sections=ticked,
        scenarios=context.scenarios,
        models=context.models.values(),
        questions=project.report_questions,
        compared=compared,
        selection=search_runs.latest(workspace),
        validation=validate.finished(workspace),
        allow_rare_rows=cleared,
    )

    def build(ending: str) -> bytes:
        file_name = f"model{ending}"
        return report.files(file_name)[file_name]

    return build, cleared


def _document_downloads(
    workspace: Workspace, stem: str, name: str, build: Callable[[str], bytes], cleared: bool
) -> None:
    """Draw a download button for each format of an offer. Of many formats, the less usual ones are folded."""
    validation = validate.finished(workspace)
    basis = workspace.project.model_dump_json(), tuple(validation.results) if validation else ()
    endings = _OFFERS[name].endings
    unfolded = endings if len(endings) <= _FORMATS_IN_VIEW + 1 else endings[:_FORMATS_IN_VIEW]

    def button(ending: str) -> None:
        kind: Literal["primary", "secondary"] = "primary" if ending == endings[0] else "secondary"
        file_name = f"{stem}-{name}{ending}"
        ui.download(formats.name_of(ending), partial(build, ending), file_name, basis, type=kind, disabled=not cleared)

    for ending in unfolded:
        button(ending)
    if folded := endings[len(unfolded) :]:
        with st.popover("Other formats"), st.container(horizontal=True, gap="xsmall"):
            for ending in folded:
                button(ending)


def _options_menu(workspace: Workspace, model: Model, style: Style | None) -> None:
    """Draw the menu for the title and the labels, and for the sections of a document that has some."""
    if style is None or style == "page":
        with st.popover("Title and labels", type="tertiary"):
            _choose_labels(workspace, model)
        return
    with st.popover("Title, labels and sections", type="tertiary"):
        _choose_labels(workspace, model)
        _choose_sections(workspace, model, style)


def _choose_sections(workspace: Workspace, model: Model, style: Style) -> None:
    """Draw a box to tick for each of the report's sections."""
    ui.caption("Sections")
    with st.container(horizontal=True, width=_MENU_PIXELS, gap="small"):
        for name, title in SECTIONS[style].items():
            if name == "comparison" and not _has_several(workspace):
                continue
            title = terms_title(model) if name == "anova" else title
            ticked = name not in workspace.project.report.left_out
            widgets.bound(st.checkbox, title, ticked, widgets.action(Project.with_section, name), key=f"section {name}")


def _choose_labels(workspace: Workspace, model: Model) -> None:
    """Draw the boxes for the report's title, and each column's label and unit."""
    project, design = workspace.project, model.own_design
    columns = list(dict.fromkeys([model.target.column, *design.modelled, *design.input_of]))
    with st.container(width=_MENU_PIXELS, gap="xsmall"):
        widgets.text_box("Title", project.title, widgets.action(Project.with_title), max_chars=_LONGEST_LABEL)
        ui.caption("Sentences, axes and tables use each column's label, and its unit, such as $ or kg.")
        for column in ui.page_of(columns, _COLUMNS_ON_A_PAGE, "labels"):
            column_label = project.label_of(column)
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                st.text(column, width=150)
                for field, value, width in (("label", column_label.label, 240), ("unit", column_label.unit, 100)):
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
    """Return the project with a column's label or unit set, as `field` says."""
    column_label = project.label_of(column).but(**{field: typed[:_LONGEST_LABEL]})
    return project.with_label(column, column_label.label, column_label.unit)
