"""Overrides for what the reader would guess. None means guess."""

from typing import Literal

from mlr_core.recipe.base import Frozen

Kind = Literal["number", "category", "date", "text"]


class Reading(Frozen):
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    renames: tuple[tuple[str, str], ...] = ()
    """Pairs of (name in the file, name to use). Every other choice speaks of the name to use."""
    kinds: tuple[tuple[str, Kind], ...] = ()
