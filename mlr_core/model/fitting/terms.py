"""The candidate terms as groups of a factor's columns, and which need which."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from mlr_core.base.errors import unknown_name
from mlr_core.choices.recipe import Term
from mlr_core.data.preparing import Design
from mlr_core.data.preparing.absorbed import Parts


@dataclass(frozen=True)
class Candidate:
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
    """By name, in the order they are fitted."""

    @classmethod
    def of(cls, design: Design, each_dummy: bool) -> "Candidates":
        groups: list[tuple[str, str, Parts, tuple[int, ...]]] = []
        start = 1
        for name, columns in design.columns_of.items():
            places = range(start, start + len(columns))
            start = places.stop
            if each_dummy:
                by_levels: dict[Parts, list[int]] = {}
                for each, at in zip(columns, places, strict=True):  # a curve stays whole
                    parts = tuple((part.base if part.basis else part, level) for part, level in each.parts)
                    by_levels.setdefault(parts, []).append(at)
                groups += [(design.column(*parts).name, name, parts, tuple(at)) for parts, at in by_levels.items()]
            else:
                groups.append(
                    (name, name, tuple((part, None) for part in design.term_named[name].parts), tuple(places))
                )
        candidates = cls()
        for name, whole, parts, places_of_group in groups:
            compound = len(parts) > 1 or parts[0][0].power > 1
            others = [(other, its) for other, _, its, _ in groups if other != name] if compound else []
            needs = frozenset(other for other, its in others if _is_below(its, parts))
            contains = frozenset(other for other, its in others if set(its) < set(parts))
            candidates[name] = Candidate(name, whole, design.term_named[whole], places_of_group, needs, contains)
        return candidates

    def called(self, name: str) -> list[str]:
        """The candidates that a name stands for: where dummies are on their own, a term's name covers them all."""
        return [name] if name in self else [each.name for each in self.values() if each.whole == name]

    def with_parts(self, names: Iterable[str]) -> tuple[str, ...]:
        """These terms and all they need, in order. An unknown name is refused."""
        wanted: set[str] = set()
        for name in names:
            if not (meant := self.called(name)):
                raise unknown_name("term", name, self)
            wanted.update(meant, *(self[each].needs for each in meant))
        return tuple(name for name in self if name in wanted)

    def without(self, off: Collection[str]) -> tuple[str, ...]:
        """All the terms but these and those that need them."""
        gone = {each for name in off for each in self.called(name)}
        return tuple(name for name, each in self.items() if name not in gone and gone.isdisjoint(each.needs))

    def interacting(self, among: Iterable[str]) -> set[str]:
        """The terms that are part of an interaction among these."""
        return {part for name in among for part in self[name].contains}

    def needing(self, name: str, among: Iterable[str]) -> list[str]:
        """The terms that keep this one from leaving."""
        return [other for other in among if name in self[other].needs]


def _is_below(lower: Parts, upper: Parts) -> bool:
    """x is below I(x^2), and both are below I(x^2):z."""
    return len(lower) <= len(upper) and all(
        any(
            (low.column, low.transform, low.spline, level) == (high.column, high.transform, high.spline, its)
            and low.power <= high.power
            for high, its in upper
        )
        for low, level in lower
    )
