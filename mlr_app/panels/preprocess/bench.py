"""What every tab works on, with or without a target, and the state that they keep between clicks."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import streamlit as st

from mlr_app.workspace import Workspace
from mlr_core.exploring import columns
from mlr_core.preparing import Prepared, prepare
from mlr_core.reading import Table
from mlr_core.recipe import Recipe, editing

T = TypeVar("T")


def switches(workspace: Workspace) -> editing.Switches:
    return {name: each.term for name, each in workspace.study.fitter.candidates.items()} if workspace.study else {}


@dataclass(frozen=True, eq=False)
class Bench:
    workspace: Workspace
    table: Table
    prepared: Prepared

    @classmethod
    def of(cls, workspace: Workspace, table: Table) -> "Bench":
        if workspace.study:
            return cls(workspace, table, workspace.study.prepared)
        prepared = workspace.cached("prepared", lambda: prepare(table, workspace.recipe.preparing), "preparing")
        return cls(workspace, table, prepared)

    @property
    def recipe(self) -> Recipe:
        """The present one, also in a callback that follows another."""
        return self.workspace.recipe

    @property
    def switches(self) -> editing.Switches:
        return switches(self.workspace)

    @cached_property
    def uses(self) -> dict[str, columns.Use]:
        return columns.uses(self.prepared)

    @cached_property
    def contents(self) -> dict[str, columns.Contents]:
        return self.workspace.cached("contents", lambda: columns.contents(self.table), "reading")

    def checked(self, recipe: Recipe) -> Recipe:
        """Without choices that no longer fit. The workspace tries a recipe out only once it has a target."""
        if recipe.reading != self.table.reading:
            return recipe
        recipe = editing.reconciled(recipe, self.table.kinds)
        if recipe.preparing.target is None:
            prepare(self.table, recipe.preparing)
        return recipe

    def with_rule(self, column: str, **changes: Any) -> Recipe:
        return self.checked(self.recipe.with_rule(column, **changes))

    def recall(self, name: str, default: T, basis: Hashable = None) -> T:
        """What `remember` kept under this name, for as long as the file and `basis` stay the same."""
        kept_for, value = self.workspace.extras.get(f"preprocess {name}", (None, default))
        return value if kept_for == (self.table.digest, basis) else default

    def remember(self, name: str, value: object, basis: Hashable = None) -> None:
        self.workspace.extras[f"preprocess {name}"] = ((self.table.digest, basis), value)


def page_of(items: Sequence[T], size: int, key: str) -> Sequence[T]:
    """The items on the chosen page, with page buttons if there is more than one."""
    pages = -(-len(items) // size)
    page = st.pagination(pages, key=f"{key} page of {pages}") if pages > 1 else 1
    return items[(page - 1) * size : page * size]
