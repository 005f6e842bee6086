"""Cached facts about each column, which the tabs of the Preprocess page share."""

from dataclasses import replace

from mlr_app.state.workspace import Workspace
from mlr_core.analysis.exploring import columns
from mlr_core.analysis.exploring.descriptives import Description, describe
from mlr_core.reading import Table


def table(workspace: Workspace) -> Table:
    """Return the data's table with its computed columns."""
    source = workspace.prepared.source
    assert isinstance(source, Table)
    return source


def names(workspace: Workspace) -> list[str]:
    """The file's columns, then the computed ones that have a name."""
    return [*workspace.opened.rows.kinds, *(each.name for each in workspace.recipe.preparing.compute)]


def uses(workspace: Workspace) -> dict[str, columns.ColumnUse]:
    """Return each column's kind, role and terms."""

    def named() -> dict[str, columns.ColumnUse]:
        all_uses = columns.uses(workspace.prepared)
        return {name: all_uses[name] for name in names(workspace)}

    return workspace.cached("uses", named, "preparing")


def contents(workspace: Workspace) -> dict[str, columns.ColumnContents]:
    """Return a summary of each column's values, over all rows."""
    computed = workspace.recipe.preparing.compute
    return workspace.cached(
        ("contents", computed), lambda: columns.contents(table(workspace), names(workspace)), "reading"
    )


def has_blanks(workspace: Workspace) -> bool:
    """Return whether any column has a blank."""
    return any(column.blanks for column in contents(workspace).values())


def contents_left(workspace: Workspace) -> dict[str, columns.ColumnContents]:
    """Return a summary of each column's values, over only the rows that the charts and summaries show."""
    whole = table(workspace)
    rows_left = description(workspace).frame
    if len(rows_left) == len(whole.frame):
        return contents(workspace)
    return workspace.cached(
        "left", lambda: columns.contents(replace(whole, frame=rows_left), names(workspace)), "preparing"
    )


def description(workspace: Workspace, by: str | None = None) -> Description:
    """Return the columns' descriptive statistics, for each level of `by` if that is given."""

    def described() -> Description:
        return describe(table(workspace), workspace.recipe.preparing, by, names(workspace))

    return workspace.cached(("description", by), described, "preparing")
