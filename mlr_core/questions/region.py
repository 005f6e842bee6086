"""Where the data lies. A row can be inside every column's range and still be unlike any row that was seen."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from mlr_core.base.values import Flags, Positions
from mlr_core.data.preparing import Design, Encoder, Prepared, RowRules
from mlr_core.model.fitting import TermPool
from mlr_core.model.fitting.column_space import ColumnSpace
from mlr_core.model.fitting.saved import MaxLeverage
from mlr_core.questions.cases import Cases

_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Region:
    """Where a model's data lies, measured by leverage: over all its columns, and over those of numbers alone."""

    spaces: tuple[ColumnSpace, ColumnSpace]
    """In the order of `MaxLeverage`, each with an intercept, so that distance is from the centre of the data."""
    max_leverage: MaxLeverage | None = None
    """How far out the rows in use go, if that is known."""

    @classmethod
    def of(cls, pool: TermPool, terms: Iterable[str], rows: Prepared | MaxLeverage | None) -> "Region":
        """The region of these terms, from a pass over the rows or from what a model file says of them."""
        names = list(terms)
        coding_of = pool.design.coding_of
        parts_of = {name: pool.candidates[name].term.parts for name in names}
        numbers = [name for name in names if not any(coding_of[part.base].levels for part in parts_of[name])]
        whole = pool.centred_space(names)
        spaces = (whole, whole if numbers == names else pool.centred_space(numbers))
        if not isinstance(rows, Prepared):
            return cls(spaces, rows)
        by_block = rows.source.map(partial(_max_leverage, pool.design, spaces, rows.rules))
        return cls(spaces, MaxLeverage(*np.max(list(by_block), axis=0).tolist()))

    @property
    def limits(self) -> dict[ColumnSpace, float]:
        """Each measure of distance that is known, and the furthest that a row goes by it."""
        pairs = zip(self.spaces, self.max_leverage or (), strict=False)
        return {space: bound for space, bound in pairs if space.has_terms}

    def beyond(self, cases: Cases) -> Iterator[tuple[ColumnSpace, Flags]]:
        """Each measure of distance, with the cases that lie further out by it than any row of the data."""
        for space, bound in self.limits.items():
            flags = np.zeros(cases.count, dtype=bool)
            for place, piece in cases.pieces(space.columns, space.shift):
                flags[place] = space.leverage(piece) > bound * (1 + _ROUNDING)
            yield space, flags


def _max_leverage(design: Design, spaces: Sequence[ColumnSpace], rules: RowRules, block: pd.DataFrame) -> list[float]:
    used = rules.used(block)
    largest = {}
    for each in set(spaces):
        pieces = Encoder(design, block, each.columns, design.levels_in(block)).coded_pieces(used, each.shift)
        largest[each] = max((float(each.leverage(piece).max()) for _, piece in pieces), default=0.0)
    return [largest[each] for each in spaces]


def furthest_inputs(space: ColumnSpace, cases: Cases, at: Positions) -> list[list[str]]:
    """The two inputs with the largest shares of each case's squared Mahalanobis distance."""
    first = int(space.intercept)
    used = [{part.column for part, _ in column.parts} for column in space.columns[first:]]
    modelled = set().union(*used)
    inputs = [column for column in cases.fit.design.input_of if column in modelled]
    belongs = np.array([[(name in names) / len(names) for name in inputs] for names in used])
    found: list[list[str]] = []
    for _, piece in cases.encoder(space.columns[first:]).pieces(at, space.means):
        shares = space.distance_parts(piece) @ belongs
        found += np.array(inputs, dtype=object)[np.sort(np.argsort(-shares, axis=1)[:, :2])].tolist()
    return found
