"""Stability: would other rows from the same source have led to the same terms?"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.values import Positions
from mlr_core.model.fitting import Fitter
from mlr_core.validation.replay import Replay
from mlr_core.validation.term_estimates import significant_terms

RESAMPLES = 100
FIRM_SHARE = 0.8
_RIVAL_SHARE = 0.3
_ROLES = {"cluster": "cluster", "hac": "order"}


@dataclass(frozen=True, eq=False)
class Stability:
    table: pd.DataFrame
    """By term: in_model; share, of the resamples that choose it; significant, of those in which it is so too.

    That is NaN for a term whose robust test is withheld.
    """
    searched: bool
    """Without a search every resample has the same terms, and only `significant` varies."""
    resamples: int
    same_terms: float
    """The share of resamples that choose exactly the current terms."""
    method: str
    notes: tuple[Note, ...]

    @property
    def shares(self) -> pd.Series:
        """The column that tells the most."""
        return self.table.share if self.searched else self.table.significant[self.table.in_model].dropna()

    @property
    def sentence(self) -> str:
        shares, what = self.shares, "chosen" if self.searched else "significant"
        on = self.table.in_model[shares.index]
        firm, shaky = shares[on & (shares >= FIRM_SHARE)], shares[on & (shares < FIRM_SHARE)]
        rivals = shares[~on & (shares >= _RIVAL_SHARE)].sort_values(ascending=False, kind="stable")
        parts = []
        if len(firm):
            subject = f"{text.names(firm.index, most=4)} {'is' if len(firm) == 1 else 'are'}"
            least = "every resample" if firm.min() == 1 else f"at least {text.percent(firm.min())} of resamples"
            parts.append(f"{subject} {what} in {least}.")
        if len(shaky):
            parts.append(f"Less often {what}, so in doubt: {_with_shares(shaky)}.")
        if len(rivals):
            parts.append(f"Left out here but often chosen: {_with_shares(rivals)}.")
        if not parts and self.table.in_model.any():
            return "No term of the model can be tested under these errors."
        return " ".join(parts) or f"The model has no term, and none is {what} with any regularity."


def _with_shares(shares: pd.Series) -> str:
    return text.listing((f"{text.quoted(str(name))} ({text.percent(share)})" for name, share in shares.items()), most=4)


@one_blas_thread()
def stability(study: Study, *, resamples: int = RESAMPLES) -> Stability:
    """Redo preparing and the search on bootstrap resamples of the training rows."""
    replay = Replay(study, "The bootstrap")
    resampler = study.splitter.resampler(replay.frame, replay.pool)
    draws = (resampler.resample() for _ in range(resamples))
    runs = list(replay.each(draws, resamples, partial(_run, replay)))
    chosen, significant = (Counter(name for run in runs for name in run[part]) for part in (0, 1))
    terms, current = study.terms, study.fitter.current_terms
    untested = []
    if study.recipe.modelling.se != "classical":
        untested = [name for name in study.model.terms if study.model.term_test(name).withheld]
    table = pd.DataFrame(
        {
            "in_model": [name in current for name in terms],
            "share": [chosen[name] / len(runs) for name in terms],
            "significant": [np.nan if name in untested else significant[name] / len(runs) for name in terms],
        },
        index=pd.Index(terms, name="term", dtype=str),
    ).astype({"in_model": bool})
    same = sum(tuple(run[0]) == current for run in runs) / len(runs)
    method = f"{len(runs):,} bootstrap resamples of {resampler.resample_label}"
    if replay.search:
        method += f", each searched afresh; {text.percent(same)} end with exactly the current terms"
    notes = [*_notes(replay), *replay.troubles("resample")]
    if untested:
        notes.append(Note(f"The robust test of {text.names(untested)} is withheld, here too.", code="withheld"))
    return Stability(table, replay.search is not None, len(runs), same, f"{method}.", tuple(notes))


def _run(replay: Replay, draw: tuple[Positions, Positions]) -> tuple[tuple[str, ...], list[str]]:
    at = replay.pool[draw[0]]
    if replay.automatic:
        return _by_columns(replay.study, replay.model_from(replay.fitter_at(at)))
    fitter = _fitter(replay, at, draw[1])
    # The lasso's own folds must keep the copies of a unit together.
    has_lasso = replay.search and any(stage.method == "lasso" for stage in replay.search.stages)
    regrouped = has_lasso and replay.recipe.modelling.se in _ROLES
    terms = replay.searched(replay.fitter_at(at) if regrouped else fitter)
    return terms, significant_terms(Model.of(fitter, terms))


def _by_columns(study: Study, model: Model) -> tuple[tuple[str, ...], list[str]]:
    """A resample's curve or threshold is never quite the study's, so a term counts for those on the same columns."""

    def columns(fit: Model, name: str) -> frozenset[str]:
        return frozenset(raw for each in fit.candidates[name].term.columns for raw in fit.design.raw_columns(each))

    own = {name: columns(study.model, name) for name in study.terms}
    in_model = {own[name] for name in study.model.asked}
    own = {name: its for name, its in own.items() if name in study.model.asked or its not in in_model}
    chosen, significant = (
        {columns(model, name) for name in names} for names in (model.asked, significant_terms(model))
    )
    return tuple(name for name in own if own[name] in chosen), [name for name in own if own[name] in significant]


def _fitter(replay: Replay, at: Positions, draws: Positions) -> Fitter:
    """To robust errors, a cluster that is drawn twice is two clusters, and time runs in the order of the draws."""
    if not (role := _ROLES.get(replay.recipe.modelling.se)):
        return replay.fitter_at(at)
    name = "draw"
    while name in replay.frame:
        name += "_"
    frame = replay.frame.take(at).assign(**{name: draws if role == "cluster" else np.arange(len(at))})
    return replay.fitter_on(frame, replay.recipe.with_preparing(**{role: name}))


def _notes(replay: Replay) -> Iterator[Note]:
    if replay.search is None:
        kept = "No search chose these terms, so every resample keeps them; what varies is whether they are significant."
        yield Note(kept, code="no_search")
        return
    yield Note(
        "A resample repeats rows, so even a useless term is chosen more often than the significance level suggests.",
        code="repeated_rows",
    )
    if replay.automatic:
        yield Note("A term counts as chosen where any form of the same columns is.", code="by_columns")
    if replay.search.keep:
        yield Note(f"Locked in, so always chosen: {text.names(replay.search.keep)}.", code="locked")
    if replay.study.recipe.modelling.by_hand:
        alone = "The shares are those of the search alone, without the switches flipped by hand afterwards."
        yield Note(alone, code="by_hand")
