"""The noise baseline: what the same search finds when the target has nothing to do with the predictors."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.values import Positions, numbers_of
from mlr_core.choices.recipe import Variable
from mlr_core.model.fitting import FittedRows, Fitter
from mlr_core.model.fitting.factor import factor_of_rows
from mlr_core.validation.replay import Replay, hand_choices, hand_notes
from mlr_core.validation.term_estimates import significant_terms

SHUFFLES = 100
_CLEARLY_LEFT = 1e-4
"""With a smaller share of the target unexplained, subtracting would lose its digits."""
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
    resampler = study.splitter.resampler(replay.frame, replay.pool)
    target = numbers_of(replay.frame[study.fitter.target.column])[replay.pool]
    orders = (resampler.shuffle(target) for _ in range(shuffles))
    runs = list(replay.each(orders, shuffles, partial(_run, replay, _rows_of_every_column(replay))))
    redone = "the search is run again" if replay.search else "the model is fitted again"
    notes = (*hand_notes(hand_choices(replay)), *replay.troubles("shuffle"))
    return NoiseBaseline(
        pd.DataFrame(runs, columns=["r2", "terms", "significant"]),
        r2,
        study.fitter.target,
        study.recipe.modelling.alpha,
        replay.search is not None,
        f"The target is {resampler.shuffle_label}, and {redone}; {text.count(len(runs), 'time')}.",
        (_SERIES, *notes) if study.splitter.in_time else notes,
    )


def _run(replay: Replay, rows: FittedRows | None, donors: Positions) -> tuple[float, int, int]:
    model = replay.model_from(_shuffled(replay, rows, donors))
    return model.fit.r2, len(model.terms), len(significant_terms(model))


def _shuffled(replay: Replay, rows: FittedRows | None, donors: Positions) -> Fitter:
    """With each row of the pool given its donor's target."""
    design, frame = replay.study.prepared.design, replay.frame.copy(deep=False)
    if rows:  # only the factor's last column changes
        target, r = rows.actual[donors] - rows.solution.target_shift, np.pad(rows.solution.r, (0, 1))
        products = np.sum([piece.cross(target[place, None])[:, 0] for place, piece in rows.pieces()], axis=0)
        r[:-1, -1] = products @ rows.solution.r_inverse
        if (left := target @ target - r[:, -1] @ r[:, -1]) > _CLEARLY_LEFT * (target @ target):
            r[-1, -1] = np.sqrt(left)
            return Fitter(design, replace(replay.study.factor, r=r), replay.recipe)
    source = np.arange(len(frame))
    source[replay.pool] = replay.pool[donors]
    # A weight says how precise a target is, so it travels with it.
    for column in {replay.recipe.preparing.target, design.weights} - {None}:
        frame[column] = frame[column].to_numpy()[source]
    if replay.from_factors:
        return Fitter(design, factor_of_rows(design, frame, replay.pool), replay.recipe)
    return replay.fitter_on(frame.take(replay.pool))


def _rows_of_every_column(replay: Replay) -> FittedRows | None:
    """None unless every shuffle has the same columns, and their cross-products keep enough digits."""
    prepared, solver = replay.study.prepared, replay.study.fitter.with_intercept()
    if not replay.from_factors or prepared.design.weights:
        return None
    solution = solver.solve(solver.candidates)
    usable = solution.columns == tuple(prepared.design.columns[:-1]) and solution.well_conditioned
    return FittedRows(prepared.design, prepared.rules, solution, replay.frame) if usable else None
