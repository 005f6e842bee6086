"""What every tab works on, with or without a target, and the state that they keep between clicks."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from mlr_app.state.workspace import Workspace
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
        """As `Workspace.recall`, but it also lapses when the file is read another way."""
        return self.workspace.recall(f"preprocess {name}", default, (self.table.digest, basis))

    def remember(self, name: str, value: object, basis: Hashable = None) -> None:
        self.workspace.remember(f"preprocess {name}", value, (self.table.digest, basis))
