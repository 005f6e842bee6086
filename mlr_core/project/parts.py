"""The values that a Project is made of, and the rules for those that it keeps under a name."""

import hashlib
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Literal, Self, TypeVar

from pydantic import Field

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, LimitError, unknown_name
from mlr_core.choices.recipe import Frozen, Kind, Recipe
from mlr_core.exports.items.kept_cases import LONGEST_NAME, KeptCase, Named


class File(Frozen):
    """A data file or a model file, as it was given."""

    name: str
    data: bytes = Field(repr=False)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


class NamedModel(Named):
    """A model that the user kept, as the recipe that makes it."""

    recipe: Recipe


class Scenario(Named):
    """A case that the user kept. Only its inputs are kept, so its prediction is always the current model's."""

    inputs: KeptCase
    """Its values, by each column's name in the file, which no renaming changes."""


class ColumnLabel(Frozen):
    """What a reader sees in place of a column's name, and its unit."""

    column: str
    """The column's name in the file."""
    label: str = ""
    unit: str = ""


class ReportSettings(Frozen):
    """The user's choices for the report."""

    left_out: tuple[str, ...] = ()
    """The sections that are not ticked."""
    intervals: bool = False
    """This field and the next five are options of the table of models side by side."""
    standardised: bool = False
    apa: bool = False
    same_rows: bool = True
    stars: tuple[float, ...] = Field((0.05, 0.01, 0.001), max_length=4)
    decimals: int | None = Field(None, ge=0, le=10)


class Shelved(Frozen):
    """The choices as they were when the user left a target, or a way of reading the file."""

    layout: str
    """A digest of the sheet, the columns and the number of rows."""
    recipe: Recipe
    remains: Recipe
    """What each target and reading since has left of it. Any other difference from the present is the user's own."""


class KindChoices(Frozen):
    """The choices as they were when a column last had this kind. They come back when it has that kind again."""

    column: str
    """The column's name in the file."""
    kind: Kind
    recipe: Recipe
    remains: Recipe
    """What the change of kind left of the recipe. Any other difference from the present is the user's own."""


class InputRange(Frozen):
    """How far goal seek may move one input, or another model's prediction. None is the data's end, or no end."""

    column: str
    low: float | None = None
    high: float | None = None


class GoalSeek(Frozen):
    """What is set under "What would it take?"."""

    aim: Literal["goal", "highest", "lowest"] = "goal"
    goal: float | None = None
    vary: tuple[str, ...] = ()
    ranges: tuple[InputRange, ...] = ()
    budget: float | None = None
    """The most that the varied numbers may add up to."""
    conditions: str = ""
    """An expression as it was typed, so with the columns' present names."""
    within_data: bool = False

    def range_of(self, column: str) -> InputRange:
        return next((limits for limits in self.ranges if limits.column == column), InputRange(column=column))

    def renamed(self, name_of: Callable[[str], str]) -> Self:
        """Return the settings with other names for the columns in `vary` and `ranges`."""
        ranges = tuple(limits.but(column=name_of(limits.column)) for limits in self.ranges)
        return self.but(vary=tuple(map(name_of, self.vary)), ranges=ranges)


N = TypeVar("N", bound=Named)


def find_named(kept: tuple[N, ...], name: str, noun: str) -> N:
    for item in kept:
        if item.name == name:
            return item
    raise unknown_name(noun, name, (item.name for item in kept))


def free_name(kept: tuple[Named, ...], most: int, noun: str, names: Iterable[str]) -> str:
    """Return the first of `names` that is not taken, or refuse if `most` are kept already."""
    if len(kept) >= most:
        raise LimitError(f"A project keeps up to {text.count(most, noun)}; remove one first.")
    taken = {item.name for item in kept}
    return next(name for name in names if name not in taken)


def with_new_name(kept: tuple[N, ...], name: str, typed: str, noun: str) -> tuple[N, ...]:
    """Return the kept items with one renamed. An empty name changes nothing; a long or taken one is refused."""
    old = find_named(kept, name, noun)
    new = " ".join(typed.split()) or name
    if len(new) > LONGEST_NAME:
        raise LimitError(f"A name has up to {LONGEST_NAME} characters; choose a shorter one.")
    if any(item.name == new for item in kept if item is not old):
        raise ChoiceError(f"There is already a {noun} {text.quoted(new)}; choose another name.")
    return tuple(item.but(name=new) if item is old else item for item in kept)


class ChosenCutOff(Frozen):
    """The probability from which a row is flagged, for one event of one target."""

    column: str
    level: str
    at: float = Field(gt=0, lt=1)
