"""The candidate terms as groups of a factor's columns, and which need which."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from mlr_core.base.errors import unknown_name
from mlr_core.choices.recipe import Term
from mlr_core.data.preparing import Design
from mlr_core.data.preparing.absorbed import Parts


@dataclass(frozen=True)
class Candidate:
    """A term, or one dummy of a term, that can be switched on or off."""

    name: str
    whole: str
    """The name of its term, which differs only for a dummy on its own."""
    term: Term
    places: tuple[int, ...]
    """Its columns in the factor."""
    needs: frozenset[str]
    """Every term that must be in the model while this one is."""
    contains: frozenset[str]
    """The parts of an interaction. Type II tests ignore it while testing those."""


class Candidates(dict[str, Candidate]):
    """The candidates by name, in the order in which they are fitted."""

    @classmethod
    def of(cls, design: Design, each_dummy: bool) -> "Candidates":
        """The design's terms as candidates; with `each_dummy`, every dummy is a candidate of its own."""
        groups = _column_groups(design, each_dummy)
        candidates = cls()
        for name, whole, parts, places in groups:
            first_variable, _ = parts[0]
            is_compound = len(parts) > 1 or first_variable.power > 1
            others = [group for group in groups if group.name != name] if is_compound else []
            needs = frozenset(other.name for other in others if _is_below(other.parts, parts))
            contains = frozenset(other.name for other in others if set(other.parts) < set(parts))
            candidates[name] = Candidate(name, whole, design.term_named[whole], places, needs, contains)
        return candidates

    def called(self, name: str) -> list[str]:
        """The candidates that a name stands for: where dummies are on their own, a term's name covers them all."""
        return [name] if name in self else [candidate.name for candidate in self.values() if candidate.whole == name]

    def with_parts(self, names: Iterable[str]) -> tuple[str, ...]:
        """These terms and all they need, in order. An unknown name is refused."""
        wanted: set[str] = set()
        for name in names:
            meant = self.called(name)
            if not meant:
                raise unknown_name("term", name, self)
            wanted.update(meant, *(self[candidate].needs for candidate in meant))
        return tuple(name for name in self if name in wanted)

    def without(self, off: Collection[str]) -> tuple[str, ...]:
        """All the terms but these and those that need them."""
        gone = {meant for name in off for meant in self.called(name)}
        return tuple(name for name, candidate in self.items() if name not in gone and gone.isdisjoint(candidate.needs))

    def interacting(self, among: Iterable[str]) -> set[str]:
        """The terms that are part of an interaction among these."""
        return {part for name in among for part in self[name].contains}

    def needing(self, name: str, among: Iterable[str]) -> list[str]:
        """The terms that keep this one from leaving."""
        return [other for other in among if name in self[other].needs]


class _ColumnGroup(NamedTuple):
    """Columns of the factor that enter and leave a model together."""

    name: str
    whole: str
    parts: Parts
    places: tuple[int, ...]


def _column_groups(design: Design, each_dummy: bool) -> list[_ColumnGroup]:
    """Group the design's columns by term or, with `each_dummy`, by the levels within each term."""
    groups = []
    start = 1  # after the ones
    for name, columns in design.columns_of.items():
        places = range(start, start + len(columns))
        start = places.stop
        if not each_dummy:
            term_parts = tuple((part, None) for part in design.term_named[name].parts)
            groups.append(_ColumnGroup(name, name, term_parts, tuple(places)))
            continue
        by_levels: dict[Parts, list[int]] = {}
        for column, place in zip(columns, places, strict=True):
            # The columns of a spline share their base, so the curve stays whole.
            parts = tuple((part.base if part.basis else part, level) for part, level in column.parts)
            by_levels.setdefault(parts, []).append(place)
        for parts, level_places in by_levels.items():
            groups.append(_ColumnGroup(design.column(*parts).name, name, parts, tuple(level_places)))
    return groups


def _is_below(lower: Parts, upper: Parts) -> bool:
    """Whether a term needs a lower one in the model: x is below I(x^2), and both are below I(x^2):z."""
    return len(lower) <= len(upper) and all(
        any(
            (low.column, low.transform, low.spline, level) == (high.column, high.transform, high.spline, high_level)
            and low.power <= high.power
            for high, high_level in upper
        )
        for low, level in lower
    )
