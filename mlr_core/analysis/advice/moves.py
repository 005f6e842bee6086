"""The changes to a model that are worth a look: the one list behind suggestions, remedies and the automatic search."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from mlr_core.analysis.advice.features import SHAPES, Feature, Product, as_feature, product_of, width_of
from mlr_core.analysis.advice.least_squares import Fit
from mlr_core.analysis.advice.sources import InputForms
from mlr_core.base.values import Floats, Positions
from mlr_core.data.preparing.learning import FEWEST_LEVEL_ROWS

CURVE_DFS = (2, 3, 5, 8)
_ROWS_PER_COLUMN, _WIDEST_INTERACTION = 6, 70
_NARROW = 9
"""An interaction of at most this many columns can be crossed with a third feature."""
# How many get an exact look in one round, of those that screening puts first.
_MOST_BENDING, _MOST_GATES, _MOST_CROSSED, _MOST_PAIRS, _MOST_PAIR_COLUMNS = 8, 4, 4, 24, 240
_MOST_ABSENT = 12
_CHANCE = 2
"""What each column of a product must explain, in residual variances, to count for it."""


class Move(NamedTuple):
    subject: Product
    """The term that it is about."""
    add: tuple[Product, ...] = ()
    drop: tuple[Product, ...] = ()

    @classmethod
    def adding(cls, term: Product, present: Collection[Product]) -> "Move":
        """With the parts that it needs."""
        parts = (each for size in range(len(term)) for each in combinations(term, size + 1))
        return cls(term, tuple(each for each in parts if each not in present))

    @property
    def sources(self) -> frozenset[str]:
        return frozenset(source for part in self.subject for source in part.sources)

    def applied_to(self, terms: Sequence[Product]) -> list[Product]:
        return [*(term for term in terms if term not in self.drop), *self.add]


class Moves:
    """What can be done to one fit with some columns. Locked terms stay as they are."""

    def __init__(self, fit: Fit, sources: Mapping[str, InputForms], locked: Collection[Product] = ()) -> None:
        self.fit, self.sources, self.locked = fit, sources, locked
        self._present = frozenset(fit.terms)
        self.pull = fit.residuals * fit.sample.root_weights
        self.features = [term[0] for term in fit.terms if len(term) == 1 and set(term[0].sources) <= set(sources)]
        self.shape = {each.sources[0]: each for each in self.features if each.kind in SHAPES}
        self.on_top: dict[str, list[Product]] = {}
        """By column, the terms with a step, bend, group or power of it."""
        for term in fit.terms:
            for name in {part.sources[0] for part in term if part.kind not in (*SHAPES, "product")}:
                self.on_top.setdefault(name, []).append(term)

    def additions(self) -> list[Move]:
        moves = [*self._shapes(), *self._thresholds(), *self._groups(), *self._gated_steps(), *self._interactions()]
        return [move for move in dict.fromkeys(moves) if move and move.add and all(map(self._fits, move.add))]

    def removals(self) -> Iterator[Move]:
        """A term goes with all that need it."""
        interactions = [term for term in self.fit.terms if len(term) > 1]
        for term in self.fit.terms:
            needing = (other for other in interactions if other != term and all(part in other for part in term))
            gone = tuple(sorted((term, *needing), key=self.fit.terms.index))
            if not any(each in self.locked for each in gone):
                yield Move(term, drop=gone)

    def _fits(self, term: Product) -> bool:
        return len(term) == 1 or width_of(term) <= min(self.fit.sample.rows / _ROWS_PER_COLUMN, _WIDEST_INTERACTION)

    def _adding(self, *features: Feature) -> Move:
        return Move.adding(product_of(*features), self._present)

    def _replacing(self, old: Feature | None, new: Feature) -> Move | None:
        """In every term that has it. A category also takes the place of the steps and groups that it spans."""
        holding = [term for term in self.fit.terms if old in term] if old else []
        added = tuple(product_of(*(new if part is old else part for part in term)) for term in holding)
        if new.kind == "category":
            holding += [term for term in self.on_top.get(new.sources[0], ()) if term not in holding]
        if (new,) in self._present or any(term in self.locked for term in holding):
            return None
        return Move((new,), added or ((new,),), tuple(holding))

    @cached_property
    def _bending(self) -> list[InputForms]:
        """The numbers along which the residuals are most uneven, and those with a curve that may be too fine."""
        numbers = [each for each in self.sources.values() if not each.is_category and each.distinct > 2]
        if len(numbers) <= _MOST_BENDING:
            return numbers
        ranked = sorted(numbers, key=lambda each: -each.axis.unevenness(self.pull, self.fit.variance))[:_MOST_BENDING]
        return [
            each for each in numbers if each in ranked or (each.name in self.shape and self.shape[each.name].width > 1)
        ]

    def _shapes(self) -> Iterator[Move | None]:
        for name, source in self.sources.items():
            if any(part.kind == "other" for term in self.on_top.get(name, ()) for part in term):
                continue  # such as a polynomial, whose parts belong together
            forms = [source.plain, source.log]
            if source in self._bending:
                forms += [source.category, *source.curves(CURVE_DFS)]
            yield from (self._replacing(self.shape.get(name), form) for form in forms if form)

    def _takes_thresholds(self, source: InputForms) -> bool:
        coded = source.is_category or (source.name in self.shape and self.shape[source.name].kind == "category")
        return source.in_expressions and source.distinct > 2 and not coded

    def _thresholds(self) -> Iterator[Move | None]:
        for source in filter(self._takes_thresholds, self._bending):
            if jump := source.axis.jump(self.pull, self.fit.variance):
                yield self._adding(source.step(jump[1]))
            if (at := source.axis.bend(self.pull)) is not None:
                yield self._adding(source.bend(at))
                if source.name not in self.shape:
                    yield self._adding(source.bend(at, upper=False))
        # A step was placed before later terms came in.
        for step in (each for each in self.features if each.kind == "step" and not math.isnan(each.at)):
            source = self.sources[step.sources[0]]
            yield from (self._replacing(step, source.step(at)) for at in source.axis.near(step.at))

    def _gated_steps(self) -> Iterator[Move]:
        """A jump in one of two groups only, which may not show in both together."""
        present = dict.fromkeys(self.sources[each.sources[0]] for each in self.features)
        numbers = list(filter(self._takes_thresholds, present))
        for gate in islice(filter(self._is_two_valued, self.features), _MOST_GATES):
            side = gate.centred[0] > 0
            others = (each for each in numbers if each.name not in gate.sources)
            jumps = [(jump, each) for each in others if (jump := each.axis.jump(self.pull, self.fit.variance, side))]
            for (_, at), source in sorted(jumps, key=lambda each: -each[0][0])[:2]:
                yield self._adding(source.step(at), gate)

    def _is_two_valued(self, feature: Feature) -> bool:
        if feature.width > 1 or not len(feature.unit):
            return False
        return feature.kind in ("category", "group", "step") or self.sources[feature.sources[0]].distinct == 2

    def _groups(self) -> Iterator[Move]:
        for name, source in self.sources.items():
            if source.is_category and source.in_expressions and source.distinct > 2 and name not in self.shape:
                yield from (self._adding(source.group(each)) for each in _likely_groups(self.pull, source.levels[1]))

    @cached_property
    def _members(self) -> list[Feature]:
        return [each for each in self.features if each.kind not in ("product", "other")]

    @cached_property
    def _lines(self) -> list[Feature]:
        """The straight lines inside the curves."""
        curved = (self.sources[each.sources[0]].smooth for each in self._members if each.kind == "curve")
        return [each for each in curved if each and each not in self._members]

    def _interactions(self) -> Iterator[Move]:
        """Of the terms that are in and, while they are few, the columns that are not."""
        unused = [each.smooth for name, each in self.sources.items() if name not in self.shape | self.on_top]
        absent = [each for each in unused if each and each.width == 1] if len(unused) <= _MOST_ABSENT else []
        pairs = (term for term in self.fit.terms if len(term) == 2 and all(part in self._members for part in term))
        crossed = {
            as_feature(term): term for term in islice((t for t in pairs if width_of(t) <= _NARROW), _MOST_CROSSED)
        }
        likeliest = _likely_pairs(
            self.pull / math.sqrt(self.fit.variance), [*self._members, *self._lines, *absent, *crossed]
        )
        terms = (product_of(*(part for each in pair for part in crossed.get(each, (each,)))) for pair in likeliest)
        room = _MOST_PAIR_COLUMNS
        for move in islice(filter(None, map(self._crossing, terms)), _MOST_PAIRS):
            if width_of(move.subject) <= room:
                room -= width_of(move.subject)
                yield move

    def _crossing(self, term: Product) -> Move | None:
        if len({part.sources for part in term}) < len(term) or term in self._present or not self._fits(term):
            return None
        if len(term) > 2:
            return self._adding(*term) if len(term) == 3 and all(part in self._members for part in term) else None
        if not any(part in self._lines for part in term):
            return self._adding(*term)
        if not all(self.sources[part.sources[0]].can_multiply(part) for part in term):
            return None
        product = (self.sources[term[0].sources[0]].times(*term),)
        missing = ((part,) for part in term if part not in (*self._members, *self._lines))
        return None if product in self._present else Move(product, (*missing, product))


def _likely_groups(pull: Floats, codes: Positions) -> list[Positions]:
    """The one level that stands out most, and the best split of the levels into two groups."""
    counts, sums, rows = np.bincount(codes), np.bincount(codes, pull), len(codes)
    if len(common := np.flatnonzero(counts >= FEWEST_LEVEL_ROWS)) < 2:
        return []
    alone = common[[(sums[common] ** 2 / (counts[common] * (1 - counts[common] / rows))).argmax()]]
    ranked = common[np.argsort(sums[common] / counts[common], kind="stable")]
    sizes = np.cumsum(counts[ranked])[:-1]
    cut = int((np.cumsum(sums[ranked])[:-1] ** 2 / (sizes * (1 - sizes / rows))).argmax())
    # Rare levels and new ones go with the larger side.
    return [alone, ranked[: cut + 1] if sizes[cut] < rows / 2 else ranked[cut + 1 :]]


def _likely_pairs(pull: Floats, features: Sequence[Feature]) -> Iterator[tuple[Feature, Feature]]:
    """First those whose product goes most with the residuals, which have variance 1. One matrix product gives all."""
    if len(features := [each for each in features if len(each.unit)]) < 2:
        return
    units, rows = np.concatenate([each.unit for each in features]), len(pull)
    widths = np.array([len(each.unit) for each in features])
    starts, squares = np.cumsum(widths) - widths, units**2
    spread = squares @ squares.T - (units @ units.T) ** 2 / rows
    scores = ((units * pull.astype(np.float32)) @ units.T) ** 2 / np.maximum(spread, 1e-3 * rows) - _CHANCE
    scores = np.add.reduceat(np.add.reduceat(scores, starts, axis=0), starts, axis=1)
    firsts, seconds = np.triu_indices(len(features), 1)
    for at in np.argsort(-scores[firsts, seconds], kind="stable"):
        yield features[firsts[at]], features[seconds[at]]
