"""A decision from probabilities: who is caught and who is missed if the rows at or above a cut-off are flagged."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, DataError
from mlr_core.questions.ranking import Ranking


@dataclass(frozen=True)
class Confusion:
    """The four counts of a confusion matrix at one cut-off.

    >>> ranking = Ranking.of(np.array([0, 0, 1, 1]), np.array([0.1, 0.4, 0.4, 0.8]))
    >>> Confusion.at(ranking, 0.4)
    Confusion(cut_off=0.4, caught=2, missed=0, false_alarms=1, cleared=1)
    """

    cut_off: float
    caught: int
    """The flagged rows with the event: the true positives."""
    missed: int
    false_alarms: int
    cleared: int
    """The rows without the event that are not flagged: the true negatives."""

    @classmethod
    def at(cls, ranking: Ranking, cut_off: float | None = None) -> "Confusion":
        """Count the rows on each side of a cut-off, which by default is the `usual_cut_off`."""
        if cut_off is None:
            cut_off = usual_cut_off(ranking)
        if not 0 < cut_off < 1:
            raise ChoiceError(f"A cut-off is a probability between 0 and 1, such as 0.2, not {text.number(cut_off)}.")
        is_flagged = ranking.probabilities >= cut_off
        counts = (rows[side].sum() for rows in (ranking.events, ranking.others) for side in (is_flagged, ~is_flagged))
        return cls(cut_off, *map(int, counts))

    @property
    def events(self) -> int:
        return self.caught + self.missed

    @property
    def flagged(self) -> int:
        return self.caught + self.false_alarms

    @property
    def rows(self) -> int:
        return self.events + self.false_alarms + self.cleared

    @property
    def sensitivity(self) -> float:
        """The share of the rows with the event that are flagged."""
        return _share(self.caught, self.events)

    @property
    def specificity(self) -> float:
        """The share of the rows without the event that are not flagged."""
        return _share(self.cleared, self.rows - self.events)

    @property
    def precision(self) -> float:
        """The share of the flagged rows that have the event; NaN if none is flagged."""
        return _share(self.caught, self.flagged)


def _share(part: int, whole: int) -> float:
    return part / whole if whole else math.nan


def ranking_of(compared: pd.DataFrame) -> Ranking:
    """Rank the rows that have both an `actual` outcome and a `predicted` probability. Both outcomes must occur."""
    rows = compared[["actual", "predicted"]].dropna()
    ranking = Ranking.of(rows.actual.to_numpy(), rows.predicted.to_numpy())
    if math.isnan(ranking.auc):
        raise DataError("The rows that could be predicted do not have both outcomes, so no cut-off can be judged.")
    return ranking


def usual_cut_off(ranking: Ranking) -> float:
    """The share of events, rounded. It flags the rows that are likelier than average to have the event.

    For sound probabilities that gives the highest sum of sensitivity and specificity.
    """
    return _rounded(ranking.events.sum() / (ranking.events.sum() + ranking.others.sum()))


def round_cut_offs(ranking: Ranking) -> list[float]:
    """The cut-offs to offer: every whole percentage, and finer ones at an end where many of the rows lie."""
    shares_below = np.cumsum(ranking.events + ranking.others)
    deciles = ranking.probabilities[np.searchsorted(shares_below, np.arange(2, 9) / 10 * shares_below[-1])]
    whole = (percent / 100 for percent in range(1, 100))
    return sorted({*whole, *map(_rounded, deciles.tolist()), usual_cut_off(ranking)})


def _rounded(probability: float) -> float:
    """A probability as a whole percentage or, within 1% of 0 or 1, with one digit of its distance from that end."""
    margin = max(min(probability, 1 - probability), 1e-6)
    margin = round(float(margin), 2) if margin >= 0.01 else float(f"{margin:.1g}")
    return margin if probability < 0.5 else round(1 - margin, 10)


def roc_curve(ranking: Ranking) -> pd.DataFrame:
    """The `false_alarm_rate` and the `sensitivity` at each cut-off, from flagging no row to flagging all."""
    counts = {"false_alarm_rate": ranking.others, "sensitivity": ranking.events}
    return pd.DataFrame({name: np.append(0, np.cumsum(rows[::-1])) / rows.sum() for name, rows in counts.items()})
