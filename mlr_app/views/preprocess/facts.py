"""What the tabs say of each column."""

from dataclasses import replace

from mlr_app.state.workspace import Workspace
from mlr_core.analysis.exploring import columns
from mlr_core.analysis.exploring.descriptives import Description, describe
from mlr_core.reading import Table


def table(workspace: Workspace) -> Table:
    """With the computed columns."""
    source = workspace.prepared.source
    assert isinstance(source, Table)
    return source


def names(workspace: Workspace) -> list[str]:
    """The file's columns, then the computed ones that have a name."""
    return [*workspace.opened.rows.kinds, *(each.name for each in workspace.recipe.preparing.compute)]


def uses(workspace: Workspace) -> dict[str, columns.Use]:
    def named() -> dict[str, columns.Use]:
        found = columns.uses(workspace.prepared)
        return {name: found[name] for name in names(workspace)}

    return workspace.cached("uses", named, "preparing")


def contents(workspace: Workspace) -> dict[str, columns.Contents]:
    computed = workspace.recipe.preparing.compute
    return workspace.cached(
        ("contents", computed), lambda: columns.contents(table(workspace), names(workspace)), "reading"
    )


def contents_left(workspace: Workspace) -> dict[str, columns.Contents]:
    """Of the rows that the charts and summaries beside them show."""
    whole = table(workspace)
    left = description(workspace).frame
    if len(left) == len(whole.frame):
        return contents(workspace)
    return workspace.cached("left", lambda: columns.contents(replace(whole, frame=left), names(workspace)), "preparing")


def description(workspace: Workspace, by: str | None = None) -> Description:
    def described() -> Description:
        return describe(table(workspace), workspace.recipe.preparing, by, names(workspace))

    return workspace.cached(("description", by), described, "preparing")
