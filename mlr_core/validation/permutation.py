"""The noise baseline: what the same search finds when the target has nothing to do with the predictors."""

from dataclasses import dataclass
from functools import partial

import pandas as pd

from mlr_core import text
from mlr_core.notes import Note
from mlr_core.parallel import one_blas_thread
from mlr_core.recipe import Variable
from mlr_core.study import Study
from mlr_core.validation.manual_choices import hand_choices, hand_notes
from mlr_core.validation.replay import Replay
from mlr_core.validation.resampling import Resampler
from mlr_core.validation.term_estimates import significant_terms
from mlr_core.values import Positions, numbers_of

SHUFFLES = 100
_SERIES = Note(
    "Series that share a trend or a season look related however they are lined up; this baseline shows how much.",
    code="series",
)


@dataclass(frozen=True, eq=False)
class NoiseBaseline:
    shuffles: pd.DataFrame
    """One row a shuffle: r2, terms (how many were chosen), significant (how many of those are)."""
    r2: float
    """Of the current model."""
    target: Variable
    alpha: float
    searched: bool
    method: str
    notes: tuple[Note, ...]

    @property
    def found_share(self) -> float:
        """The share of shuffles that end with at least one significant term."""
        return float((self.shuffles.significant > 0).mean())

    @property
    def as_good(self) -> int:
        """The shuffles whose R² reaches the model's."""
        return int((self.shuffles.r2 >= self.r2 - 1e-12).sum())

    @property
    def p(self) -> float:
        """A permutation p-value for the model as a whole, which allows for the search."""
        return (1 + self.as_good) / (1 + len(self.shuffles))

    @property
    def sentence(self) -> str:
        total, who = len(self.shuffles), "the same search finds" if self.searched else "the same terms include"
        beaten = self.p <= max(self.alpha, 1 / (1 + SHUFFLES))
        verdict = "The model beats noise" if beaten else "Noise could have given this fit"
        r2 = f"{text.fixed(self.r2)} for {self.target.name}" if self.target.transform else text.fixed(self.r2)
        return (
            f"{verdict}: {self.as_good or 'none'} of {text.count(total, 'shuffled target')} reached its R² of "
            f"{r2} (the best reached {text.fixed(self.shuffles.r2.max())}). With nothing to find, "
            f"{who} a “significant” term {text.percent(self.found_share)} of the time."
        )


@one_blas_thread()
def noise_baseline(study: Study, *, shuffles: int = SHUFFLES) -> NoiseBaseline:
    """Redo preparing, the search and the fit with the target shuffled among the training rows."""
    replay = Replay(study, "The noise baseline")
    r2 = study.model.fit.r2
    resampler = Resampler(replay.units, study.recipe.preparing.seed)
    target = numbers_of(replay.frame[study.fitter.target.column])[replay.pool]
    orders = (resampler.shuffle(target) for _ in range(shuffles))
    runs = list(replay.each(orders, shuffles, partial(_run, replay)))
    redone = "the search is run again" if replay.search else "the model is fitted again"
    notes = (*hand_notes(hand_choices(replay)), *replay.troubles("shuffle"))
    return NoiseBaseline(
        pd.DataFrame(runs, columns=["r2", "terms", "significant"]),
        r2,
        study.fitter.target,
        study.recipe.modelling.alpha,
        replay.search is not None,
        f"The target is {resampler.shuffle_label}, and {redone}; {text.count(len(runs), 'time')}.",
        (_SERIES, *notes) if replay.units.order else notes,
    )


def _run(replay: Replay, donors: Positions) -> tuple[float, int, int]:
    model = replay.model_from(replay.fitter_shuffled(donors))
    return model.fit.r2, len(model.terms), len(significant_terms(model))
