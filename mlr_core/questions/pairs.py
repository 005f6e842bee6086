"""Estimates for groups as tables: each group's own, every pair's difference, and the letters that sum those up."""

from collections.abc import Sequence
from string import ascii_letters

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.base.values import Floats
from mlr_core.model.fitting import FitResult, offsets
from mlr_core.model.fitting.inference import Estimates
from mlr_core.model.fitting.result import OPTIMISM
from mlr_core.questions import tukey

MOST_PAIRS = 10_000
_ROUNDING = 1e-13
FIGURES = ["estimate", "se", "p", "low", "high"]


def figures(found: Estimates) -> pd.DataFrame:
    """Estimates as a table, with NaN for those that the data cannot give."""
    values = np.column_stack([getattr(found, figure) for figure in FIGURES])
    return pd.DataFrame(np.where(found.estimable[:, None], values, np.nan), columns=FIGURES)


def named(table: pd.DataFrame, names: Sequence[str], within: Sequence[str]) -> pd.DataFrame:
    """A table indexed by name, with a row for each name in each of `within`, which varies slowest."""
    index = [f"{name} | {by}" if by else name for by in within for name in names]
    return table.assign(by=np.repeat(within, len(names))).set_axis(pd.Index(index, name="name", dtype=str))


def differences(
    fit: FitResult, weights: Floats, levels: Sequence[str], within: Sequence[str] = ("",), sign: str = "-"
) -> pd.DataFrame:
    """Earlier level minus later, with Tukey's p and interval in each of `within`. Empty past `MOST_PAIRS`.

    A pair that the model takes as one group, as when a dummy is off, differs by exactly 0 and has no p.
    """
    count = len(levels)
    too_many = len(within) * count * (count - 1) // 2 > MOST_PAIRS
    first, second = np.triu_indices(0 if too_many else count, 1)
    by_group = weights.reshape(len(within), count, -1)
    contrasts = (by_group[:, first] - by_group[:, second]).reshape(-1, weights.shape[1])
    contrasts[np.abs(contrasts) <= _ROUNDING * np.abs(weights).max(axis=0)] = 0
    found = fit.estimate(contrasts)
    table = figures(found)
    if len(table):
        margin = table.se * tukey.quantile(fit.options.confidence, count, found.df)
        p = tukey.p_value((table.estimate / table.se).to_numpy(), count, found.df)
        table = table.assign(p=p, low=table.estimate - margin, high=table.estimate + margin)
    ends = {"first": [levels[at] for at in first.tolist()], "second": [levels[at] for at in second.tolist()]}
    table = table.assign(**{end: names * len(within) for end, names in ends.items()})
    return named(table, [f"{one} {sign} {other}" for one, other in zip(*ends.values(), strict=True)], within)


def tied(pairs: pd.DataFrame) -> "pd.Series[bool]":
    """The pairs of `differences` that the model takes as one group."""
    return (pairs.estimate == 0) & (pairs.se == 0)


def letters(estimates: Floats, p: Floats, level: float) -> list[str]:
    """The compact letter display: groups share a letter just where their difference is not clear, and "a" is highest.

    `p` runs over the pairs as `differences` does. A group gets no letter if its estimate or a test of it does not
    exist, and no group does where the alphabet is too short.
    """
    count = len(estimates)
    if not len(p):
        return [""] * count
    table = np.ones((count, count))
    table[np.triu_indices(count, 1)] = table.T[np.triu_indices(count, 1)] = p
    known = np.flatnonzero(np.isfinite(estimates))
    while (lacking := np.isnan(table[np.ix_(known, known)]).sum(axis=1)).any():
        known = known[lacking < lacking.max()]
    order = known[np.argsort(-estimates[known], kind="stable")].tolist()
    sets = [frozenset[int]()]
    for rank, group in enumerate(order):  # the largest sets in which no pair differs, a group at a time
        alike = {at for at in range(rank) if table[group, order[at]] >= level}
        grown = {*sets, *(each & alike | {rank} for each in sets)}
        sets = [each for each in grown if not any(each < other for other in grown)]
        if len(sets) > len(ascii_letters):
            return [""] * count
    lettered = list(zip(ascii_letters, sorted(sets, key=sorted), strict=False))
    own = {group: "".join(letter for letter, ranks in lettered if rank in ranks) for rank, group in enumerate(order)}
    return [own.get(group, "") for group in range(count)]


def notes_on(fit: FitResult, weights: Floats, found: Estimates, names: Sequence[str]) -> list[Note]:
    """Notes on why some estimates are not stated, and on what all of them rest on."""
    notes = []
    labels = np.array(names, dtype=object)
    confounded = ~found.estimable & fit.confounded_with_offset(weights)
    if confounded.any():
        notes.append(offsets.confounded_note(labels[confounded].tolist()))
    if len(lacking := labels[~found.estimable & ~confounded]):
        tied = fit.dependencies.columns_broken_by(weights)
        inputs = dict.fromkeys(part.column for column in tied for part, _ in column.parts)
        why = f"it needs a combination of {text.listing(inputs, most=5)} that no row of the data has"
        notes.append(Note(f"There is no estimate for {text.names(lacking, most=4)}: {why}.", "not_estimable"))
    if len(undefined := labels[found.estimable & ~found.withheld & ~np.isfinite(found.estimate)]):
        why = "a term, such as a logarithm, does not exist there"
        notes.append(Note(f"There is no estimate for {text.names(undefined, most=4)}: {why}.", "undefined"))
    if len(withheld := labels[found.estimable & found.withheld]):
        why = fit.covariance.why_unsupported
        notes.append(Note(f"The interval for {text.names(withheld, most=4)} is withheld: {why}.", "withheld"))
    return notes + notes_on_tests(fit)


def notes_on_tests(fit: FitResult) -> list[Note]:
    """A note where the tests do not exist or are optimistic."""
    if fit.exact:
        return [Note("The fit is exact, so there are no intervals or tests.", "exact")]
    return [Note(OPTIMISM, "optimistic")] if fit.selected else []
