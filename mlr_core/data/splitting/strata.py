"""Splits that keep the share of events. `outcomes` are the `Event.strata` of some rows, and `unit_of` their units."""

import numpy as np

from mlr_core.base.values import Positions


def ranked_by_outcome(ranks: Positions, outcomes: Positions, unit_of: Positions) -> Positions:
    """Rank the units by their share of one outcome, with ties in the order of `ranks`.

    Dealt out in turn by these ranks, every fold gets a like mix.
    """
    shares = np.bincount(unit_of, outcomes) / np.bincount(unit_of)
    shuffled = np.empty_like(ranks)
    shuffled[ranks] = np.arange(len(ranks))
    in_order = shuffled[np.argsort(shares[shuffled], kind="stable")]
    ranked = np.empty_like(ranks)
    ranked[in_order] = np.arange(len(ranks))
    return ranked


def strata_of_units(outcomes: Positions, unit_of: Positions, test_size: int) -> Positions | None:
    """The strata from which to draw a test share of this many units; None if there are too few units for that.

    A row's stratum is its outcome. A cluster's is whether its share of events lies above the median.
    """
    sizes = np.bincount(unit_of)
    strata = outcomes
    if len(sizes) < len(outcomes):
        shares = np.bincount(unit_of, outcomes == 1) / sizes
        strata = (shares > np.median(shares)).astype(np.intp)
    elif np.count_nonzero(outcomes == 2) == 1:  # a lone blank cannot be a stratum
        strata = outcomes % 2
    by_unit = np.empty(len(sizes), dtype=np.intp)
    by_unit[unit_of if len(sizes) == len(outcomes) else slice(None)] = strata
    _, counts = np.unique(by_unit, return_counts=True)
    has_room = counts.min() > 1 and len(counts) <= min(test_size, len(sizes) - test_size)
    return by_unit if has_room else None
