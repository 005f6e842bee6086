"""What the tabs say of each column."""

from mlr_app.state.workspace import Workspace
from mlr_core.exploring import columns


def uses(workspace: Workspace) -> dict[str, columns.Use]:
    return workspace.cached("uses", lambda: columns.uses(workspace.prepared), "preparing")


def contents(workspace: Workspace) -> dict[str, columns.Contents]:
    return workspace.cached("contents", lambda: columns.contents(workspace.opened.rows), "reading")
