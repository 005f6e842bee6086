"""All that the app needs of Streamlit's private names. They may change in any release, so pyproject.toml caps it."""

import logging
from pathlib import Path

from streamlit import delta_generator, file_util, runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed as is_host_allowed

from mlr_core.base.errors import MlrError


class DownloadDeclinedError(MlrError):
    """Ends a download that was cancelled or refused. The page has told the user why, so it is no fault to log."""


def _is_a_fault(record: logging.LogRecord) -> bool:
    """Return whether a log record is worth keeping, which that of a declined download is not.

    Streamlit logs whatever a download's builder raises, wrapped in an error of its own.
    """
    error = record.exc_info[1] if record.exc_info else None
    return error is None or not isinstance(error.__cause__, DownloadDeclinedError)


logging.getLogger("streamlit.runtime.backend_operation_handler").addFilter(_is_a_fault)


def serve(script: Path, *options: str) -> None:
    """Do what `streamlit run` does, in this process."""
    from streamlit.web import cli

    # The first element would search every loaded module for a console, in order to advise `streamlit run`.
    delta_generator._use_warning_has_been_displayed = True
    cli.main(["run", str(script), *options], prog_name="streamlit")


def slow_scripts() -> list[str]:
    """Return the addresses of the scripts for grids and charts, which Streamlit loads only when a page has one."""
    folder = Path(file_util.get_static_dir()) / "static" / "js"
    return [
        f"./static/js/{script.name}" for name in ("DataFrame", "PlotlyChart") for script in folder.glob(f"{name}.*.js")
    ]


def session_id() -> str:
    """Return the id of the connection that this script runs for, or '' outside a script."""
    context = get_script_run_ctx()
    return context.session_id if context else ""


def is_connected(session: str) -> bool:
    return runtime.exists() and runtime.get_instance().is_active_session(session) is True


def release_uploads() -> None:
    """Free this tab's uploads, whose bytes Streamlit would keep for as long as the tab is open."""
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_session_files(context.session_id)


def redraw(session: str) -> None:
    """Rerun a tab's page from outside its script. The tab stays on its page, with its widgets as they are."""
    if connected := runtime.get_instance().get_app_session(session):
        connected.request_rerun(connected._client_state)


def release_session(session: str) -> None:
    """Free the data that a connection's callbacks and downloads hold.

    An open tab is redrawn, and a closed one is shut down.
    """
    if connected := runtime.get_instance().get_app_session(session):
        # Streamlit keeps the callback and the id of every widget that it has ever drawn, on any page.
        connected.session_state._new_widget_state.widget_metadata.clear()
        connected.request_rerun(None)
    else:
        runtime.get_instance().close_session(session)


def release_downloads() -> None:
    """Free the downloads that no page offers any longer."""
    runtime.get_instance().media_file_mgr.remove_orphaned_files()
