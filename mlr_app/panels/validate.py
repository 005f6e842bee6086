"""The Validate tab of the Selection page."""

from mlr_app.workspace import Workspace


def render(workspace: Workspace) -> None:
    """Draw the tab."""
