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
    """The effects of one absorbed category's levels."""

    column: str
    levels: Sequence[str]
    rows: Positions
    """The number of rows of each level."""
    weights: Floats
    """The sum of the weights of each level's rows."""
    table: Floats
    """(columns of the design, levels + 1): what each level adds to each column.

    The effects average zero over the rows. The last entry, which stands for no level, is NaN.
    """
    redundant: bool = False
    """Whether another effect holds all of this one, as the firms hold their sectors. Its table is then zero."""
    _coded: list[tuple[Any, Positions]] = field(default_factory=list)
    """The last block that was coded, since every pass over the training rows asks again."""

    def codes_of(self, labels: Labels) -> Positions:
        """The position of each label among the levels, or −1 for a blank or a level that was not seen."""
        return labels.looked_up(self._code_of).astype(np.intp)

    def codes_in(self, block: pd.DataFrame) -> Positions:
        """The level of each row of a block, or −1 for a blank or a level that was not seen."""
        for block_reference, codes in self._coded:
            if block_reference() is block:
                return codes
        return self.codes_of(labels_of(block[self.column]))

    def remember(self, block: pd.DataFrame, codes: Positions) -> None:
        """Keep the codes of this block, without keeping the block alive."""
        self._coded[:] = [(ref(block), codes)]

    @cached_property
    def _code_of(self) -> dict[str, int]:
        return {level: code for code, level in enumerate(self.levels)}


@dataclass(frozen=True, eq=False)
class Absorbed:
    """All of a design's fixed effects.

    Taking them from a column leaves what varies within the levels, about the column's own mean.
    """

    effects: tuple[FixedEffect, ...]
    place_of: Mapping[Parts, int]
    """Each column's row in the tables."""
    totals: Floats
    """Each column's weighted length about its mean, before the effects were taken out."""
    df: int
    """The coefficients that the effects stand for, the intercept among them: the rank of all their dummies."""

    @property
    def columns(self) -> list[str]:
        return [effect.column for effect in self.effects]

    @property
    def one_way(self) -> bool:
        """Whether one category holds all the effects. Only then are leverages and the effects' errors exact."""
        return sum(not effect.redundant for effect in self.effects) == 1

    @property
    def total_weight(self) -> float:
        return float(self.effects[0].weights.sum())

    def only(self, columns: Sequence[Parts]) -> "Absorbed":
        """The same effects for these columns of the design alone."""
        places = [self.place_of[parts] for parts in columns]
        effects = tuple(replace(effect, table=effect.table[places]) for effect in self.effects)
        place_of = {parts: place for place, parts in enumerate(columns)}
        return Absorbed(effects, place_of, self.totals[places], self.df)

    def codes_in(self, block: pd.DataFrame) -> list[Positions]:
        return [effect.codes_in(block) for effect in self.effects]

    def of_column(self, parts: Parts, codes: Sequence[Positions]) -> Floats:
        """What the effects add to one column of the design, for rows whose levels have these codes."""
        place = self.place_of[parts]
        pairs = zip(self.effects, codes, strict=True)
        return np.asarray(sum(effect.table[place].take(levels) for effect, levels in pairs))

    def leverage(self, codes: Sequence[Positions]) -> Floats:
        """The leverage that the effects give a row of weight 1. It is exact for one category, or for balanced ones."""
        pairs = zip(self.effects, codes, strict=True)
        by_effect = [1 / np.append(effect.weights, np.nan)[levels] for effect, levels in pairs if not effect.redundant]
        return np.asarray(sum(by_effect) - (len(by_effect) - 1) / self.total_weight)
