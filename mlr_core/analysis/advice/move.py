"""One change to a model's terms."""

from collections.abc import Collection, Sequence
from itertools import combinations
from typing import NamedTuple

from mlr_core.analysis.advice.features import SearchTerm, width_of


class Move(NamedTuple):
    """One change to a model's terms."""

    subject: SearchTerm
    """The term that the move is about. Any other terms are added or dropped for its sake."""
    add: tuple[SearchTerm, ...] = ()
    drop: tuple[SearchTerm, ...] = ()

    @classmethod
    def adding(cls, term: SearchTerm, present: Collection[SearchTerm]) -> "Move":
        """Return the move that adds a term, after those of its lower-order terms that are not present."""
        if len(term) == 1:
            return cls(term, add=() if term in present else (term,))
        hierarchy = (part for order in range(1, len(term) + 1) for part in combinations(term, order))
        return cls(term, add=tuple(part for part in hierarchy if part not in present))

    @property
    def inputs(self) -> frozenset[str]:
        return frozenset(name for feature in self.subject for name in feature.inputs)

    @property
    def extra_width(self) -> int:
        """The number of design columns that the move adds, less those that it drops."""
        return sum(map(width_of, self.add)) - sum(map(width_of, self.drop))

    def applied_to(self, terms: Sequence[SearchTerm]) -> list[SearchTerm]:
        """Return the terms that a model has after this move."""
        kept = [term for term in terms if term not in self.drop]
        return [*kept, *self.add]
