"""The noise baseline: what the same search finds when the target has nothing to do with the predictors."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.base.notes import Note
from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.public import Plotted
from mlr_core.base.values import Positions
from mlr_core.choices.recipe import Variable
from mlr_core.data import capabilities
from mlr_core.model.fitting import TermPool
from mlr_core.model.fitting.factor import factor_of_rows
from mlr_core.model.fitting.resampled import ShuffledFactors
from mlr_core.validation.hand_choices import hand_choices, hand_notes
from mlr_core.validation.replay import FEWER_RUNS, Replay, usual_runs
from mlr_core.validation.term_estimates import significant_terms

_SERIES_NOTE = Note(
    "Series that share a trend or a season look related however they are lined up; this baseline shows how much.",
    code="series",
)


@dataclass(frozen=True, eq=False, repr=False)
class NoiseBaseline(Plotted):
    """A permutation test of the whole model, search included.

    Attributes
    ----------
    shuffles : DataFrame
        A row for each shuffle, with its R² (`r2`) and its numbers of `terms` and of `significant` terms.
    r2 : float
        The R² of the study's own model. For a logistic model this and the shuffles' are McFadden's.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), "Profit")
    >>> mlr.validation.noise_baseline(study, shuffles=19).p
    0.05
    """

    _public = "shuffles r2 p found_share sentence method notes"

    shuffles: pd.DataFrame
    r2: float
    target: Variable
    alpha: float
    searched: bool
    """Whether each shuffle repeated a search, rather than only the fit."""
    method: str
    notes: tuple[Note, ...]
    measure: str = "R²"
    """The name of the figure in `r2`."""

    @property
    def found_share(self) -> float:
        """The share of shuffles that end with at least one significant term."""
        return float((self.shuffles.significant > 0).mean())

    @property
    def as_good(self) -> int:
        """The number of shuffles whose R² reaches the model's."""
        return int((self.shuffles.r2 >= self.r2 - 1e-12).sum())

    @property
    def p(self) -> float:
        """A permutation p-value for the model as a whole, which allows for the search."""
        return (1 + self.as_good) / (1 + len(self.shuffles))

    @property
    def sentence(self) -> str:
        """The verdict in two sentences."""
        total = len(self.shuffles)
        who = "the same search finds" if self.searched else "the same terms include"
        smallest_possible_p = 1 / (1 + max(total, FEWER_RUNS))
        beats_noise = self.p <= max(self.alpha, smallest_possible_p)
        verdict = "The model beats noise" if beats_noise else "Noise could have given this fit"
        r2 = f"{text.fixed(self.r2)} for {self.target.name}" if self.target.transform else text.fixed(self.r2)
        return (
            f"{verdict}: {self.as_good or 'none'} of {text.count(total, 'shuffled target')} reached its "
            f"{self.measure} of {r2} (the best reached {text.fixed(self.shuffles.r2.max())}). "
            f"With nothing to find, {who} a “significant” term {text.percent(self.found_share)} of the time."
        )


@one_blas_thread()
def noise_baseline(study: Study, *, shuffles: int | None = None) -> NoiseBaseline:
    """Redo preparing, the search and the fit with the target shuffled among the training rows.

    Parameters
    ----------
    study : Study
        The study whose current model is tested.
    shuffles : int, optional
        The number of shuffles; by default 100, or 40 for a large table.

    Returns
    -------
    NoiseBaseline

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), "Profit")
    >>> mlr.validation.noise_baseline(study, shuffles=19).p
    0.05
    """
    capabilities.require("validation", study)
    capabilities.require("resampling", study)
    if study.design.target_lags:
        raise ChoiceError("A shuffled target has no past of its own to lag; see the back-test instead.")
    shuffles = usual_runs(study) if shuffles is None else shuffles
    replay = Replay(study, "The noise baseline")
    r2 = _explained_share(study.model)
    resampler = study.splitter.resampler(replay.frame, replay.eligible)
    target = study.design.target_values(replay.frame)[replay.eligible]
    shortcut = ShuffledFactors.of(study, replay.frame) if replay.can_skip_preparing else None
    permutations = (resampler.shuffle(target) for _ in range(shuffles))
    runs = list(replay.each(permutations, shuffles, partial(_run, replay, shortcut)))

    redone = "the search is run again" if replay.search else "the model is fitted again"
    notes = (*hand_notes(hand_choices(replay)), *replay.troubles("shuffle"))
    return NoiseBaseline(
        shuffles=pd.DataFrame(runs),
        r2=r2,
        target=study.target,
        alpha=study.recipe.modelling.alpha,
        searched=replay.search is not None,
        method=f"The target is {resampler.shuffle_label}, and {redone}; {text.count(len(runs), 'time')}.",
        notes=(_SERIES_NOTE, *notes) if study.splitter.in_time else notes,
        measure=study.family.words.r2,
    )


def _explained_share(model: Model) -> float:
    return model.family.r2(model.fit)


class _Run(NamedTuple):
    """What one shuffle finds: a row of `NoiseBaseline.shuffles`."""

    r2: float
    terms: int
    significant: int


def _run(replay: Replay, shortcut: ShuffledFactors | None, donors: Positions) -> _Run:
    factor = shortcut.with_targets_of(donors) if shortcut else None
    pool = replay.pool_from_factor(factor) if factor else _shuffled_pool(replay, donors)
    model = replay.model_from(pool)
    return _Run(_explained_share(model), len(model.terms), len(significant_terms(model)))


def _shuffled_pool(replay: Replay, donors: Positions) -> TermPool:
    """Return the candidate terms of the eligible rows, each with the target of its donor."""
    design = replay.study.prepared.design
    frame = replay.frame.copy(deep=False)
    source_row = np.arange(len(frame))
    source_row[replay.eligible] = replay.eligible[donors]
    # A weight says how precise a target is, so it travels with it.
    for column in {replay.recipe.preparing.target, design.weights} - {None}:
        frame[column] = frame[column].array[source_row]
    if replay.can_skip_preparing:
        return replay.pool_from_factor(factor_of_rows(design, frame, replay.eligible))
    return replay.pool_from_frame(frame.take(replay.eligible))
