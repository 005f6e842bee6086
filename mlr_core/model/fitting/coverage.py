"""Where a model's rows lie, input by input. It holds no row, so a model file can keep it."""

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

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if any(list(points) != sorted(points) for points in self.percentiles.values()):
            raise ValueError("its percentiles are out of order")
        return self
