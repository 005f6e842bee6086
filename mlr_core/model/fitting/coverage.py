"""Where a model's rows lie, input by input. It holds no row, so a model file can keep it."""

from collections.abc import Container
from typing import Annotated, NamedTuple, Self

from pydantic import Field, model_validator

from mlr_core.choices.recipe import Frozen

Value = float | str
"""A level, or a number with a date as days since 1970."""
Share = Annotated[float, Field(ge=0, le=1)]


class Percentiles(NamedTuple):
    """The percentiles of a number, rounded so that they are short to write."""

    p1: float
    p10: float
    p25: float
    p75: float
    p90: float
    p99: float


class Exceptions(NamedTuple):
    """The rows in which a number differs from the one value that nearly all rows have."""

    median: float
    share: Share


class Tie(Frozen):
    """How an input that the others all but fix can move without leaving the data."""

    values: tuple[Value, ...] = ()
    """The values or levels that it moves over; none if the other inputs leave it no room."""
    followers: dict[str, tuple[Value, ...]] = Field(default_factory=dict)
    """The inputs that move in step with it, closest first, each with its own value at each of the `values`."""
    given: tuple[str, ...] = ()
    """The inputs that stay put and so keep it to these values, closest first."""
    held: dict[str, Value] = Field(default_factory=dict)
    """The value of a `given` input, where this one does not vary at its typical value."""
    usual: float | None = None
    """Its median beside the `given` inputs, which takes the place of its typical value."""

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if any(len(path) != len(self.values) for path in self.followers.values()):
            raise ValueError("an input that follows another lacks some values")
        return self

    def among(self, names: Container[str]) -> Self:
        """The tie in a model that has only these inputs."""
        followers = {name: path for name, path in self.followers.items() if name in names}
        held = {name: value for name, value in self.held.items() if name in names}
        return self.but(followers=followers, held=held, given=tuple(name for name in self.given if name in names))


class Coverage(Frozen):
    """The values at which a model's inputs have data, by the inputs' names."""

    percentiles: dict[str, Percentiles] = Field(default_factory=dict)
    exceptions: dict[str, Exceptions] = Field(default_factory=dict)
    """For a number whose 10th and 90th percentiles are the same."""
    share_high: dict[str, Share] = Field(default_factory=dict)
    """For a number with two values, the share of the rows that have the higher."""
    level_shares: dict[str, dict[str, Share]] = Field(default_factory=dict)
    """For a category that only a calculation reads, each common level's share of the rows."""
    unseen: tuple[tuple[str, Value, str, Value], ...] = ()
    """Two inputs that share a term, each with a value, where the data has no such combination."""
    ties: dict[str, Tie] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if any(list(points) != sorted(points) for points in self.percentiles.values()):
            raise ValueError("its percentiles are out of order")
        return self
