"""Set the test rows apart, before anything is learned."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mlr_core.base.values import Flags
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing.split import held_out_rows
from mlr_core.data.preparing.steps.base import Stage, Step


@dataclass(frozen=True, eq=False)
class HoldOut(Step):
    rows: Flags
    """By position, so only for a source of one block."""

    @classmethod
    def learn(cls, stage: Stage) -> Self | None:
        if (share := stage.choices.test_size) is None:
            return None
        frame = frame_for("test_share", stage.source, stage.choices.absorb)
        rows, at = np.zeros(len(frame), dtype=bool), stage.used(frame)
        if len(rows[at]):
            rows[at] = held_out_rows(frame[list(stage.choices.roles)].iloc[at], stage.choices, share)
        return cls(rows)
