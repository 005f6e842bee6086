"""Columns that are shares of a whole, as the components of a mixture are: in every row they add up to one total.

Each column is regressed on all the others, which one row of the inverse covariance does at once. A share then has a
coefficient of −1 on its fellows and 0 on the rest. Each set found in this way is checked by adding up its columns.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from mlr_core.base.values import Floats, numbers_of
from mlr_core.choices.recipe import Frozen

ROUNDED_TOTALS = (1.0, 100.0)
"""The totals that shares may miss because each was rounded. Any other total must be met exactly."""
ROUNDING_SHARE = 0.021
"""How far rounded shares may add up from their total, as a share of it."""
MOST_ROWS = 2000
"""Of more rows than this, an even sample is searched."""
_EXACT_SHARE = 1e-6
_FEWEST_ROWS = 4
_MOST_COLUMNS = 300
_RIDGE = 1e-10


class Mixture(Frozen):
    """Inputs of a model that are shares of one total."""

    columns: tuple[str, ...]
    total: float = Field(gt=0)
    complete: bool = True
    """False where some shares are not inputs. Those make up the rest, so the inputs add up to at most the total."""

    def among(self, inputs: Collection[str]) -> "Mixture":
        """The same mixture for a model that has only these inputs."""
        columns = tuple(name for name in self.columns if name in inputs)
        return self.but(columns=columns, complete=self.complete and columns == self.columns)

    def topped_up(self, case: Mapping[str, Any], given: Collection[str]) -> dict[str, float]:
        """The shares of a case that are not `given`, scaled to make up the total. Their medians seldom do."""
        free = [name for name in self.columns if name not in given]
        rest = self.total - sum(case[name] for name in self.columns if name in given)
        present = sum(case[name] for name in free)
        if not self.complete or not free or not rest >= 0:
            return {}
        shares = {name: round(rest * (case[name] / present if present else 1 / len(free)), 6) for name in free}
        return shares | {free[-1]: max(0.0, round(shares[free[-1]] + rest - sum(shares.values()), 12))}


def mixtures_in(rows: pd.DataFrame, inputs: Collection[str]) -> list[Mixture]:
    """The mixtures that any of the inputs are shares of. The other shares may be any numeric columns of the rows."""
    numbers = {str(name): numbers_of(cells) for name, cells in rows.items() if cells.dtype.kind in "iuf"}
    numbers = {name: values for name, values in numbers.items() if _could_be_shares(values)}
    own = [name for name in numbers if name in inputs]
    others = [name for name in numbers if name not in inputs and np.isfinite(numbers[name]).sum() > len(rows) / 2]
    found: list[Mixture] = []
    # The inputs alone come first, since a small experiment has too few rows to sort out many columns.
    for names in (own, [*own, *others][:_MOST_COLUMNS]) if others else (own,):
        for mixture in _mixtures(names, np.array([numbers[name] for name in names]).T) if own else ():
            is_new = all(set(mixture.columns).isdisjoint(earlier.columns) for earlier in found)
            if is_new and not set(own).isdisjoint(mixture.columns):
                found.append(mixture)
    return [mixture.among(inputs) for mixture in found]


def _could_be_shares(values: Floats) -> bool:
    """Whether some numbers vary, and none is negative or infinite."""
    return bool(0 <= np.fmin.reduce(values, initial=np.inf) < np.fmax.reduce(values, initial=0) < np.inf)


def _mixtures(names: Sequence[str], values: Floats) -> Iterator[Mixture]:
    """Each set of these columns that has a fixed total, perhaps several times."""
    values = values[~np.isnan(values).any(axis=1)]
    if len(values) < _FEWEST_ROWS:
        return
    varies = np.ptp(values, axis=0) > 0
    names = list(compress(names, varies))
    values = values[:, varies]
    if len(names) < 2:
        return
    with np.errstate(all="ignore"):
        deviations = values.std(axis=0)
        correlations = np.nan_to_num(np.corrcoef(values, rowvar=False))
        precision = np.linalg.inv(correlations + _RIDGE * np.eye(len(deviations))) / np.outer(deviations, deviations)
        is_fellow = np.abs(precision / precision.diagonal()[:, None] - 1) < 0.5
    for members in is_fellow[is_fellow.sum(axis=1) > 1]:
        if (total := _fixed_total(values[:, members])) is not None:
            yield Mixture(columns=tuple(compress(names, members)), total=total)


def _fixed_total(shares: Floats) -> float | None:
    """What these columns add up to in every row; None if their sum varies by more than rounding."""
    sums = shares.sum(axis=1)
    # Two of the columns must trade off, or one that is nearly constant would pass for a mixture.
    if sums.std() > 0.2 * np.sort(shares.std(axis=0))[-2]:
        return None
    for total in ROUNDED_TOTALS:
        if np.abs(sums - total).max() <= ROUNDING_SHARE * total:
            return total
    return float(f"{sums.mean():.10g}") if np.ptp(sums) <= _EXACT_SHARE * sums.mean() else None
