"""What the tabs say of each column."""

from mlr_app.state.workspace import Workspace
from mlr_core.exploring import columns


def uses(workspace: Workspace) -> dict[str, columns.Use]:
    """Of the file's own columns."""
    found = workspace.cached("uses", lambda: columns.uses(workspace.prepared), "preparing")
    return found if len(found) == len(kinds := workspace.opened.rows.kinds) else {name: found[name] for name in kinds}


def contents(workspace: Workspace) -> dict[str, columns.Contents]:
    return workspace.cached("contents", lambda: columns.contents(workspace.opened.rows), "reading")
