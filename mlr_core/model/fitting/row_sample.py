"""A sample of the rows of data that is too large for memory, drawn during the pass that factors them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlr_core.data.preparing import Prepared, RowRules

_MOST_ROWS = 100_000
_MOST_CELLS = 4_000_000


@dataclass(frozen=True)
class RowSampler:
    """Draws rows in use by a hash of their numbers, so that the sample does not depend on the size of the blocks."""

    rules: RowRules
    share: float

    @classmethod
    def of(cls, prepared: Prepared) -> "RowSampler":
        """The sampler that leaves a small table, however many and wide the rows are."""
        wanted = min(_MOST_ROWS, _MOST_CELLS // len(prepared.source.kinds))
        return cls(prepared.rules, wanted / prepared.counts.used)

    def __call__(self, block: pd.DataFrame) -> pd.DataFrame:
        in_use = self.rules.positions(block)
        draws = pd.util.hash_array(block.index.to_numpy(dtype=np.int64)[in_use]) / 2.0**64
        return block.take(in_use[draws <= self.share])


def joined(samples: list[pd.DataFrame]) -> pd.DataFrame:
    """Join the samples of the blocks, whose categories may differ, into one frame."""
    categories = samples[0].select_dtypes("category").columns
    return pd.concat(samples).astype(dict.fromkeys(categories, "category"))
