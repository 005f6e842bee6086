"""Where the data lies. A row can be inside every column's range and still be unlike any row that was seen."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from mlr_core.base.values import Flags, Positions
from mlr_core.data.preparing import Design, Encoder, Prepared, RowRules
from mlr_core.data.preparing.mixtures import MOST_ROWS, Mixture, mixtures_in
from mlr_core.model.fitting import FitResult, TermPool
from mlr_core.model.fitting.column_space import ColumnSpace
from mlr_core.model.fitting.saved import MaxLeverage
from mlr_core.questions.cases import Cases
from mlr_core.reading import Table

_ROUNDING = 1e-6
_MOST_CAUSES = 3
_CAUSE_SHARE = 0.4
"""An input is a cause if it accounts for this share of the distance that the leading input accounts for."""


@dataclass(frozen=True, eq=False)
class Region:
    """Where a model's data lies, measured by leverage: over all its columns, and over those of numbers alone."""

    spaces: tuple[ColumnSpace, ColumnSpace]
    """In the order of `MaxLeverage`, each with an intercept, so that distance is from the centre of the data."""
    max_leverage: MaxLeverage | None = None
    """How far out the rows in use go, if that is known."""
    mixtures: Sequence[Mixture] = ()
    """The shares whose total the leverages do not watch."""

    @classmethod
    def of(
        cls, pool: TermPool, terms: Iterable[str], rows: Prepared | MaxLeverage | None, mixtures: Sequence[Mixture] = ()
    ) -> "Region":
        """The region of these terms, from a pass over the rows or from what a model file says of them."""
        names = list(terms)
        coding_of = pool.design.coding_of
        parts_of = {name: pool.candidates[name].term.parts for name in names}
        numbers = [name for name in names if not any(coding_of[part.base].levels for part in parts_of[name])]
        whole = pool.centred_space(names)
        spaces = (whole, whole if numbers == names else pool.centred_space(numbers))
        if not isinstance(rows, Prepared):
            return cls(spaces, rows, mixtures)
        by_block = rows.source.map(partial(_max_leverage, pool.design, spaces, rows.rules))
        return cls(spaces, MaxLeverage(*np.max(list(by_block), axis=0).tolist()), mixtures)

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


def mixtures_of(fit: FitResult, pool: TermPool) -> list[Mixture]:
    """The sets of a model's inputs that are shares of one total: from its rows, or as its file has them."""
    inputs = [source.column for source in fit.own_design.inputs if source.kind == "number"]
    if pool.prepared is None:
        saved = [mixture.among(inputs) for mixture in (pool.saved.mixtures if pool.saved else ())]
        return [mixture for mixture in saved if mixture.columns]
    source = pool.prepared.source
    rows = source.frame if isinstance(source, Table) else fit.factor.sample
    if rows is None or not inputs:
        return []
    used = np.arange(len(rows))[pool.prepared.rules.used(rows)]
    not_shares = [fit.target.column, *(column.name for column in fit.design.computed)]
    sample = rows.iloc[used[:: 1 + len(used) // MOST_ROWS]]
    return mixtures_in(sample.drop(columns=not_shares, errors="ignore"), inputs)


def furthest_inputs(space: ColumnSpace, cases: Cases, at: Positions) -> list[list[str]]:
    """The inputs that put each case far from the data, in the model's order.

    An input accounts for the part of the squared Mahalanobis distance that would go if its columns took the values that
    the other columns lead one to expect. So an input that is ordinary, given the rest, is not named.
    """
    first = int(space.intercept)
    design = cases.fit.own_design
    behind = [{raw for part, _ in column.parts for raw in design.raw_columns(part.column)} for column in space.columns]
    places = {name: [place for place, raw in enumerate(behind[first:]) if name in raw] for name in design.input_of}
    names = np.array([name for name in places if places[name]], dtype=object)
    root = space.whitener[first:, first:]
    # In whitened coordinates, that part is the squared length of a projection onto the input's own directions.
    bases = [np.linalg.qr(root[places[name]].T)[0] for name in names]
    found: list[list[str]] = []
    for _, piece in cases.encoder(space.columns[first:]).pieces(at, space.means):
        whitened = piece @ root
        parts = np.column_stack([np.square(whitened @ basis).sum(axis=1) for basis in bases])
        ranks = np.argsort(np.argsort(-parts, axis=1), axis=1)
        is_cause = (ranks < _MOST_CAUSES) & ~(parts < _CAUSE_SHARE * parts.max(axis=1, keepdims=True))
        found += [names[flags].tolist() for flags in is_cause]
    return found
