"""The files that hand a model over."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlr_app import ui
from mlr_app.components import save_model
from mlr_app.state.workspace import Workspace
from mlr_app.views.selection import search_runs, validate
from mlr_core.exports.report import Report
from mlr_core.exports.scripts import why_no_script
from mlr_core.model import Model


def render(workspace: Workspace, model: Model) -> None:
    cleared, validation = save_model.clearance(workspace, model), validate.finished(workspace)
    report = Report(
        ui.require_study(rows=False),
        selection=search_runs.latest(workspace),
        validation=validation,
        allow_rare_rows=cleared,
    )
    stem = model.target.column[:40]
    ran = tuple(validation.results) if validation else ()

    def offer(label: str, what: str, ending: str, primary: bool = False) -> None:
        name = f"model{ending}"
        kind = "primary" if primary else "secondary"
        ui.download(
            label,
            lambda: report.files(name)[name],
            f"{stem}-{what}{ending}",
            type=kind,
            depends_on=ran,
            disabled=not cleared,
        )

    first, second, third = st.columns(3, border=True)
    with _card(
        first, "Report", "A first page for a manager, then tables, charts and checks. Opens offline; prints well."
    ):
        offer("HTML report", "report", ".html", primary=True)
    with _card(second, "Workbook", "The tables, and a calculator whose formulas give a prediction and its intervals."):
        offer("Excel workbook", "workbook", ".xlsx")
    with _card(third, "Coefficient table", "Rounded for a paper or a README, or with every digit for another program."):
        for label, ending in (("CSV", ".csv"), ("Markdown", ".md"), ("LaTeX", ".tex")):
            offer(label, "coefficients", ending)
    scripts, model_file = st.columns([1, 2.06], border=True)
    _scripts(scripts, report, stem)
    with model_file, st.container(gap="xsmall"):
        st.markdown("**Model file**")
        save_model.render(workspace, cleared)


def _scripts(place: DeltaGenerator, report: Report, stem: str) -> None:
    refusal = why_no_script(report.model)
    about = "They reproduce the coefficients and errors. Unlike the other files, each zip holds the rows in use."
    with _card(place, "Scripts", refusal or about):
        for language, name in (("Python", "reproduce.py"), ("R", "reproduce.R")):
            build = partial(report.zipped, name)
            ui.download(f"{language} script", build, f"{stem}-{language}.zip", disabled=bool(refusal))


@contextmanager
def _card(place: DeltaGenerator, title: str, about: str) -> Iterator[None]:
    with place, st.container(gap="xsmall"):
        st.markdown(f"**{title}**")
        ui.caption(about)
        with st.container(horizontal=True, gap="xsmall"):
            yield
