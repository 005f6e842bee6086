"""Set the test rows apart, before anything is learned."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mlr_core.base.values import Flags
from mlr_core.data.capabilities import frame_for, require
from mlr_core.data.preparing.outcome import outcome_of
from mlr_core.data.preparing.steps.base import Stage, Step
from mlr_core.data.splitting import Splitter


@dataclass(frozen=True, eq=False)
class HoldOut(Step):
    rows: Flags
    """By position, so only for a source of one block."""

    @classmethod
    def learn(cls, stage: Stage) -> Self | None:
        if (share := stage.choices.test_size) is None:
            return None
        require("test_share", stage)
        frame = frame_for("test_share", stage.source)
        rows = np.zeros(len(frame), dtype=bool)
        at = stage.used(frame)
        if len(rows[at]):
            candidates = frame[list(stage.choices.roles)].iloc[at]
            outcome = outcome_of(stage.source, stage.choices, stage.used)
            splitter = Splitter.while_preparing(stage.choices).keeping_share(outcome.family, outcome.event)
            rows[at] = splitter.test_rows(candidates, share)
        return cls(rows)
