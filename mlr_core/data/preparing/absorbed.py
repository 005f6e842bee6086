"""Absorbed effects: what each level of a category such as the firm adds to every column of the design."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from weakref import ref

import numpy as np
import pandas as pd

from mlr_core.base.values import Floats, Labels, Positions, labels_of
from mlr_core.choices.recipe import Variable

Parts = tuple[tuple[Variable, str | None], ...]


@dataclass(frozen=True, eq=False)
class FixedEffect:
    column: str
    levels: Sequence[str]
    rows: Positions
    weights: Floats
    """The rows of each level, and the sum of their weights."""
    table: Floats
    """(columns of the design, levels + 1). It averages zero over the rows; its last entry, for no level, is NaN."""
    redundant: bool = False
    """Whether another effect holds all of this one, as the firms hold their sectors. Its table is then zero."""
    _coded: list[tuple[Any, Positions]] = field(default_factory=list)
    """The last block that was coded, since every pass over the training rows asks again."""

    def codes_of(self, labels: Labels) -> Positions:
        return labels.looked_up(self._code_of).astype(np.intp)

    def codes_in(self, block: pd.DataFrame) -> Positions:
        """−1 for a blank, or a level that was not seen."""
        if self._coded and (last := self._coded[0])[0]() is block:
            return last[1]
        return self.codes_of(labels_of(block[self.column]))

    def remember(self, block: pd.DataFrame, codes: Positions) -> None:
        self._coded[:] = [(ref(block), codes)]

    @cached_property
    def _code_of(self) -> dict[str, int]:
        return {level: code for code, level in enumerate(self.levels)}


@dataclass(frozen=True, eq=False)
class Absorbed:
    """Taking the effects from a column leaves what varies within the levels, about the column's own mean."""

    effects: tuple[FixedEffect, ...]
    place_of: Mapping[Parts, int]
    """Each column's row in the tables."""
    totals: Floats
    """Each column's weighted length about its mean, before the effects were taken out."""
    df: int
    """The coefficients that the effects stand for, the intercept among them: the rank of all their dummies."""

    @property
    def columns(self) -> list[str]:
        return [each.column for each in self.effects]

    @property
    def one_way(self) -> bool:
        """Whether one category holds all the effects. Only then are leverages and the effects' errors exact."""
        return sum(not each.redundant for each in self.effects) == 1

    @property
    def total_weight(self) -> float:
        return float(self.effects[0].weights.sum())

    def only(self, columns: Sequence[Parts]) -> "Absorbed":
        places = [self.place_of[parts] for parts in columns]
        effects = tuple(replace(each, table=each.table[places]) for each in self.effects)
        return Absorbed(effects, {parts: at for at, parts in enumerate(columns)}, self.totals[places], self.df)

    def codes_in(self, block: pd.DataFrame) -> list[Positions]:
        return [each.codes_in(block) for each in self.effects]

    def of_column(self, parts: Parts, codes: Sequence[Positions]) -> Floats:
        """What their levels add to one column, for some rows."""
        place = self.place_of[parts]
        return np.asarray(sum(each.table[place].take(its) for each, its in zip(self.effects, codes, strict=True)))

    def leverage(self, codes: Sequence[Positions]) -> Floats:
        """That of the effects on a row of weight 1. Exact for one category, and for several that are balanced."""
        pairs = zip(self.effects, codes, strict=True)
        by_effect = [1 / np.append(each.weights, np.nan)[its] for each, its in pairs if not each.redundant]
        return np.asarray(sum(by_effect) - (len(by_effect) - 1) / self.total_weight)
