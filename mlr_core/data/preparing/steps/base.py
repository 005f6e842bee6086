"""What every step is given to learn from, and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Self

import pandas as pd

from mlr_core.base.notes import Note
from mlr_core.base.values import At, Flags
from mlr_core.choices.recipe import Preparing
from mlr_core.data.capabilities import ModelKind
from mlr_core.data.preparing.summary import Summary
from mlr_core.reading import Source

Fills = Mapping[str, float | str]


@dataclass(frozen=True)
class Stage:
    """What a step learns from: the source, the choices, and what the earlier steps leave."""

    source: Source
    choices: Preparing
    used: Callable[[pd.DataFrame], At]
    """The rows that the earlier steps leave to learn from."""
    fills: Fills
    columns: Mapping[str, Summary] = field(default_factory=dict)
    """Of the training rows. Like `modelled`, it is empty until the candidates are settled."""
    modelled: tuple[str, ...] = ()
    """The target, and the columns of the candidates."""

    @property
    def model_kind(self) -> ModelKind:
        """What `capabilities` needs to know of the model that is being prepared."""
        return ModelKind(self.source, self.choices)


class Step(ABC):
    """One reason for rows to leave or change. Once learned, it decides any block's rows from that block alone."""

    @classmethod
    @abstractmethod
    def learn(cls, stage: Stage) -> Self | None:
        """The step as learned from the rows; None if the choices do not call for it."""

    @property
    def reasons(self) -> list[str]:
        """Why a row may leave at this step."""
        return []

    def apply(self, block: pd.DataFrame, held_out: Flags | None) -> Iterator[Flags]:
        """For each of the `reasons` in turn, which rows of the block it applies to."""
        yield from ()

    @property
    def learned(self) -> str:
        """What the step took from the rows, in words, and so what every fold must learn again; '' if nothing."""
        return ""

    def notes(self) -> Iterator[Note]:
        yield from ()
