"""What surrounds every page: navigation, the state of the work, Undo and Redo, Save and Forget."""

import html
import json
from pathlib import PurePath

import streamlit as st

from mlr_app import browser_code, streamlit_internals, ui, widgets
from mlr_app.state import session
from mlr_app.state.store import OtherTab
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.data.preparing.ledger import RowCounts
from mlr_core.project import ENDING, project_bytes

ICON = browser_code.read("icon.svg")
STYLE = browser_code.style("app.css")
SCRIPT = f"window.mlrSlowScripts = {json.dumps(streamlit_internals.slow_scripts())};\n" + browser_code.script(
    "frame.js", "pictures.js"
)
SIDEBAR_PIXELS = 224
_TABS_LISTED = 4


def run() -> None:
    """Draw the frame, and in it the page that the URL names."""
    st.set_page_config(page_icon=ICON, layout="wide", initial_sidebar_state=SIDEBAR_PIXELS)
    pages = [st.Page(ui.page_file(name), title=name.title(), default=name == "upload") for name in ui.PAGE_ICONS]
    page = st.navigation(pages, position="hidden")
    st.set_page_config(page_title=f"{page.title} · MLR Workbench")
    workspace = session.current()
    session.keep_tab_in_url()
    st.html(STYLE)
    with st.sidebar:
        _sidebar(workspace)
    with ui.refusals_shown():
        page.run()


def _sidebar(workspace: Workspace) -> None:
    """Draw the navigation, the state of the work, and the buttons for Undo, Redo, Save and Forget."""
    # As a module, the script keeps its names to itself, and so can run again when the token changes.
    script = f'<script type="module">window.mlrToken = "{workspace.token}";\n{SCRIPT}</script>'
    st.html(f'<div class="mlr-brand">MLR Workbench</div>{script}', unsafe_allow_javascript=True)
    # Links of our own, because Streamlit's menu would drop the tab id from the URL.
    with st.container(gap="xxsmall", key="navigation"):
        for name in ui.PAGE_ICONS:
            ui.link(name)
    others = session.other_tabs() if workspace.is_empty else []
    st.html(_other_tabs_html(others) if others else _status_html(workspace))
    if not workspace.is_empty:
        _undo_and_redo(workspace)
        _save_button(workspace)
    holds_data = bool(others) or not workspace.is_empty
    if holds_data and st.button("Forget my data", key="forget", icon=":material/delete:", type="tertiary"):
        _confirm_forget()


def _other_tabs_html(tabs: list[OtherTab]) -> str:
    """Return HTML that lists the other tabs whose data the server holds. A closed tab's link reopens its work."""
    heading = f"No data here; still held for {text.count(len(tabs), 'other tab')}"
    items = []
    for tab in tabs[-_TABS_LISTED:]:
        name = html.escape(tab.name or "Unfinished work")
        link = f'<a href="?{session.TAB_PARAMETER}={tab.tab}" target="_self">{name}</a> (closed)'
        items.append(f"<dd>{name if tab.is_open else link}</dd>")
    return f'<dl class="mlr-status"><dt>{heading}</dt>{"".join(items)}</dl>'


def _save_button(workspace: Workspace) -> None:
    """Draw the button that saves the project. The file is built on the click, from the Project as it is then."""
    if file := workspace.file:
        name = f"{workspace.project.title or PurePath(file.name).stem}{ENDING}"
        with st.container(gap="xxsmall"):
            ui.download(
                "Save project", lambda: project_bytes(workspace.project), name, hash(workspace.project), width="stretch"
            )
            _small_print("The file holds your data and all your work.")


def _undo_and_redo(workspace: Workspace) -> None:
    """Draw the buttons for Undo and Redo, and name the step that each would take."""
    future = workspace.history.future
    undo = workspace.undo_label
    redo = future[-1].label if future else None
    with st.container(gap="xxsmall"):
        with st.container(horizontal=True, gap="xxsmall", wrap=False):
            widgets.button(
                "Undo", workspace.undo, key="undo", icon=":material/undo:", disabled=not undo, width="stretch"
            )
            widgets.button(
                "Redo", workspace.redo, key="redo", icon=":material/redo:", disabled=not redo, width="stretch"
            )
        _small_print(f"Undo: {undo}" if undo else "Nothing to undo")
        if redo:
            _small_print(f"Redo: {redo}")


def _small_print(words: str) -> None:
    st.html(f'<div class="mlr-small-print">{html.escape(words)}</div>')


def _status_html(workspace: Workspace) -> str:
    """Return HTML that names the data, the target and the rows in use."""
    table, study = workspace.table, workspace.study
    if table is None and study and workspace.file:
        rows = f"{study.factor.rows:,} rows, not opened"
        facts = {"Saved model": workspace.file.name, "Target": _target_in_words(study), "Fitted on": rows}
    elif table is None:
        facts = {"Data": "None yet"}
    elif study is None:
        facts = {
            "Data": table.name,
            "Target": workspace.recipe.preparing.target or "Not chosen",
            "Rows read": f"{len(table.frame):,}",
        }
    else:
        facts = {
            "Data": table.name,
            "Target": _target_in_words(study),
            "Rows in use": _rows_in_words(study.prepared.counts),
        }
    items = "".join(f"<dt>{name}</dt><dd>{html.escape(value)}</dd>" for name, value in facts.items())
    return f'<dl class="mlr-status">{items}</dl>'


def _target_in_words(study: Study) -> str:
    """Return the target's name, with its event if it has one."""
    event = study.design.event
    return study.target.name if event is None else f"{event.column} = {event.level}"


def _rows_in_words(counts: RowCounts) -> str:
    used = f"{counts.used:,}" if counts.used == counts.read else f"{counts.used:,} of {counts.read:,}"
    return f"{used} ({counts.test:,} held out)" if counts.test else used


@st.dialog("Forget my data")
def _confirm_forget() -> None:
    st.write("This removes your files and choices from the server's memory, for every tab of this browser.")
    if st.button("Forget everything", key="forget_confirmed", type="primary"):
        session.forget()
        ui.go_to("upload")
