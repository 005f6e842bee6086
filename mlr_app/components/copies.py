"""The offer to drop the rows that are copies of earlier ones, and to bring them back."""

from mlr_app import widgets
from mlr_app.state.workspace import Workspace
from mlr_core.base import text
from mlr_core.project import Project


def drop_button(workspace: Workspace) -> None:
    """Draw the button that drops the copies, if there are any among the rows in use."""
    if workspace.table is None or not (note := workspace.prepared.copies_note):
        return
    label = f"Drop {text.count(workspace.prepared.copies, 'copied row')}"
    drop = widgets.action(Project.with_copies, "drop")
    widgets.button(label, drop, key="drop_copies", icon=":material/content_copy:", help=str(note))


def keep_button(workspace: Workspace) -> None:
    """Draw the button that brings the copies back, if they were dropped."""
    if workspace.recipe.preparing.copies == "drop":
        widgets.button("Keep copied rows", widgets.action(Project.with_copies, "keep"), key="keep_copies")
