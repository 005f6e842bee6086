"""What is found of one input. A *reading* is its effect with the other inputs typical, or with one held at a value."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from mlr_core.data.preparing import Input
from mlr_core.model.fitting.coverage import Value
from mlr_core.questions.change import Change
from mlr_core.questions.dynamics import Timing

_RARE_SHARE = 0.05
"""A value is rare if it has less than this share of the rows."""
_FEW_ROWS = 30


class Leg(NamedTuple):
    """A stretch of an input along which the prediction goes one way, and the change over it."""

    start: Value
    end: Value
    change: Change


@dataclass(frozen=True, eq=False)
class Reading:
    """The change in the prediction as an input moves, and the shape of the way there."""

    whole: Leg
    legs: tuple[Leg, ...]
    """The whole move, cut at its turns."""
    jump: float | None = None
    """The value at which the prediction jumps."""
    steeper: Literal["low", "high"] | None = None
    """The end at which it changes faster."""
    side: Value | None = None
    """The value at which a moderator is held."""
    weight: float = 1.0
    """The share of the rows that the side stands for."""

    @property
    def main(self) -> Leg:
        """The leg with the largest change."""
        return max(self.legs, key=lambda leg: abs(leg.change.estimate))


@dataclass(frozen=True, eq=False)
class Dependence:
    """An input's effect on two sides of a moderator that changes the story."""

    moderator: Input
    sides: tuple[Reading, Reading]
    contrast: Change
    """How much larger the effect is on the second side."""
    jump: float | None = None
    """The moderator's value at which the effect jumps."""

    @property
    def broad(self) -> bool:
        """Whether neither side is rare."""
        return all(side.weight >= _RARE_SHARE for side in self.sides)


@dataclass(frozen=True, eq=False)
class Driver:
    """One input with its effect."""

    input: Input
    typical: Reading | None
    """The effect with the other inputs typical; None if the data cannot show it."""
    dependences: tuple[Dependence, ...] = ()
    """The strongest first."""
    held: tuple[tuple[Input, Value], ...] = ()
    """The partners that are not typical, because the input does not vary where they are, each with its value."""
    followers: tuple[Input, ...] = ()
    """The inputs that move in step with it, because the data has no cases in which it moves so far without them."""
    given: tuple[Input, ...] = ()
    """The inputs that, as `held` or else typical, leave it only the values that it is read over."""
    contrast_only: bool = False
    """Whether the data shows only how the effect differs between the sides, as in a difference in differences."""
    levels_compared: int = 0
    """For a category, the number of common levels whose lowest and highest are compared."""
    commonest: tuple[Value, float] | None = None
    """For an input that is read between its only two values, the commoner one and its share of the rows."""
    timing: Timing | None = None
    """For an input whose effect takes time, how the typical reading unfolds."""
    blank: Change | None = None
    """The change from the typical value to a blank, where a term asks for blanks and that change is clear."""

    @property
    def has_rare_levels(self) -> bool:
        """Whether it is a category with levels that were not compared."""
        return len(self.input.levels) > max(self.levels_compared, 2)

    @property
    def rare(self) -> bool:
        """Whether nearly all rows have the same value, so that the effect applies to few."""
        return self.commonest is not None and self.commonest[1] > 1 - _RARE_SHARE

    def rests_on_few(self, rows: int) -> bool:
        """Whether, in data of this many rows, the effect is both rare and shown by only a handful."""
        return self.commonest is not None and self.rare and (1 - self.commonest[1]) * rows < _FEW_ROWS

    @property
    def story(self) -> Dependence | None:
        """The dependence that a sentence gives in figures. One on a rare side serves only if nothing else is clear."""
        if self.contrast_only:
            return None
        typical_is_clear = self.typical is not None and self.typical.main.change.clear
        broad = (dependence for dependence in self.dependences if dependence.broad)
        return next(broad, None if typical_is_clear else next(iter(self.dependences), None))

    @property
    def conditions(self) -> list[str]:
        """Where the readings hold, apart from the sides of the `story`: phrases such as 'garage is “joined”'."""
        moderator = self.story.moderator if self.story else None
        return [source.at(value) for source, value in self.held if source not in (moderator, *self.given)]

    @property
    def limits(self) -> list[str]:
        """Where the `given` inputs are, as such phrases."""
        held = {source.name: value for source, value in self.held}
        return [source.at(held.get(source.name, source.typical)) for source in self.given]

    @property
    def readings(self) -> tuple[Reading, ...]:
        """The sides of the `story`, or else the typical reading."""
        if self.story:
            return self.story.sides
        return (self.typical,) if self.typical else ()

    @property
    def strength(self) -> float:
        """The least effect that the intervals allow, as changes are ranked, averaged over any sides."""
        least = (reading.weight * reading.main.change.ranking_sizes[1] for reading in self.readings)
        return sum(least) / self._total_weight

    @property
    def _total_weight(self) -> float:
        """The weight that the sides are averaged over. A rare side counts for no more than its share of the rows."""
        is_broad = self.story is not None and self.story.broad
        return sum(reading.weight for reading in self.readings) if is_broad else 1.0

    @property
    def clear(self) -> bool:
        """Whether the data rules out that the input makes no difference."""
        return any(reading.main.change.clear for reading in self.readings)

    @property
    def withheld(self) -> bool:
        """Whether too few cases show the effect to give it an interval."""
        return any(reading.main.change.withheld for reading in self.readings)

    @property
    def idle(self) -> bool:
        """Whether all there is to say is that it makes no clear difference."""
        return bool(self.readings) and not (self.clear or self.withheld or self.blank)
