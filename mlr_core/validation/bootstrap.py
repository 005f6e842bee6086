"""Stability: would other rows from the same source have led to the same terms?"""

from collections import Counter
from collections.abc import Iterator, Sequence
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
from mlr_core.data import capabilities
from mlr_core.data.splitting import Resample
from mlr_core.model.fitting import TermPool
from mlr_core.validation.replay import Replay, usual_runs
from mlr_core.validation.term_estimates import significant_terms

FIRM_SHARE = 0.8
"""A term of the model counts as stable if at least this share of the resamples agree."""
_RIVAL_SHARE = 0.3
"""A term outside the model is mentioned if at least this share of the resamples choose it."""
_ROLE_NEEDED_BY_ERRORS = {"cluster": "cluster", "hac": "order"}
"""The kinds of standard errors that read a column, and the role of that column in `Preparing`."""


@dataclass(frozen=True, eq=False, repr=False)
class Stability(Plotted):
    """How often each candidate term is chosen, and is significant, in bootstrap resamples.

    Attributes
    ----------
    table : DataFrame
        By candidate term. `in_model` says whether the study's model has it, `share` is the share of resamples that
        choose it, and `significant` the share in which it is chosen and significant (NaN if its test is withheld).
    same_terms : float
        The share of resamples that choose exactly the current terms.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), "Profit")
    >>> mlr.validation.stability(study, resamples=20).table.significant.idxmax()
    'R&D Spend'
    """

    _public = "table same_terms resamples sentence method notes"

    table: pd.DataFrame
    searched: bool
    """Whether a search was repeated. Without one every resample has the same terms, and only `significant` varies."""
    resamples: int
    same_terms: float
    method: str
    notes: tuple[Note, ...]

    @property
    def shares(self) -> pd.Series:
        """How often each term is chosen; without a search, how often each term of the model is significant."""
        if self.searched:
            return self.table.share
        return self.table.significant[self.table.in_model].dropna()

    @property
    def sentence(self) -> str:
        """The verdict in words: which terms are stable, which are in doubt, and which rivals are often chosen."""
        shares = self.shares
        what = "chosen" if self.searched else "significant"
        in_model = self.table.in_model[shares.index]
        firm = shares[in_model & (shares >= FIRM_SHARE)]
        shaky = shares[in_model & (shares < FIRM_SHARE)]
        rivals = shares[~in_model & (shares >= _RIVAL_SHARE)].sort_values(ascending=False, kind="stable")
        sentences = []
        if len(firm):
            subject = f"{text.names(firm.index, most=4)} {'is' if len(firm) == 1 else 'are'}"
            how_often = "every resample" if firm.min() == 1 else f"at least {text.percent(firm.min())} of resamples"
            sentences.append(f"{subject} {what} in {how_often}.")
        if len(shaky):
            sentences.append(f"Less often {what}, so in doubt: {_with_shares(shaky)}.")
        if len(rivals):
            sentences.append(f"Left out here but often chosen: {_with_shares(rivals)}.")
        if sentences:
            return " ".join(sentences)
        if self.table.in_model.any():
            return "No term of the model can be tested under these errors."
        return f"The model has no term, and none is {what} with any regularity."


def _with_shares(shares: pd.Series) -> str:
    """List terms with their shares, as in '“a” (60%) and “b” (45%)'."""
    return text.listing((f"{text.quoted(str(name))} ({text.percent(share)})" for name, share in shares.items()), most=4)


class _Run(NamedTuple):
    """The terms that one resample chooses, and those of them that are significant."""

    chosen: tuple[str, ...]
    significant: list[str]


@one_blas_thread()
def stability(study: Study, *, resamples: int | None = None) -> Stability:
    """Redo preparing and the search on bootstrap resamples of the training rows.

    Parameters
    ----------
    study : Study
        The study whose current model is tested.
    resamples : int, optional
        The number of resamples; by default 100, or 40 for a large table.

    Returns
    -------
    Stability

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), "Profit")
    >>> mlr.validation.stability(study, resamples=20).table.significant.idxmax()
    'R&D Spend'
    """
    capabilities.require("validation", study)
    capabilities.require("resampling", study)
    search = study.recipe.modelling.search
    in_time = study.design.series and (
        study.design.series.looks_back or any(coding.variable.function.time_term for coding in study.design.codings)
    )
    if in_time and search and search.method == "auto":
        raise ChoiceError("A resample is no series, so the search for terms in time cannot be repeated on it.")
    resamples = usual_runs(study) if resamples is None else resamples
    replay = Replay(study, "The bootstrap")
    resampler = study.splitter.resampler(replay.frame, replay.eligible)
    draws = (resampler.resample() for _ in range(resamples))
    runs = list(replay.each(draws, resamples, partial(_run, replay)))

    withheld = []
    if study.recipe.modelling.se != "classical" or study.model.separation:
        withheld = [name for name in study.model.terms if study.model.term_test(name).withheld]
    same_terms = sum(run.chosen == study.current_terms for run in runs) / len(runs)
    method = f"{len(runs):,} bootstrap resamples of {resampler.resample_label}"
    if replay.search:
        method += f", each searched afresh; {text.percent(same_terms)} end with exactly the current terms"
    notes = [*_notes(replay), *replay.troubles("resample")]
    if withheld:
        test = "test" if study.model.separation else "robust test"
        notes.append(Note(f"The {test} of {text.names(withheld)} is withheld, here too.", code="withheld"))
    return Stability(
        table=_shares_by_term(study, runs, withheld),
        searched=replay.search is not None,
        resamples=len(runs),
        same_terms=same_terms,
        method=f"{method}.",
        notes=tuple(notes),
    )


def _shares_by_term(study: Study, runs: Sequence[_Run], withheld: list[str]) -> pd.DataFrame:
    """Count the runs into `Stability.table`."""
    times_chosen = Counter(name for run in runs for name in run.chosen)
    times_significant = Counter(name for run in runs for name in run.significant)
    terms = study.terms
    columns = {
        "in_model": [name in study.current_terms for name in terms],
        "share": [times_chosen[name] / len(runs) for name in terms],
        "significant": [np.nan if name in withheld else times_significant[name] / len(runs) for name in terms],
    }
    table = pd.DataFrame(columns, index=pd.Index(terms, name="term", dtype=str))
    return table.astype({"in_model": bool})


def _run(replay: Replay, resample: Resample) -> _Run:
    at = replay.eligible[resample.rows]
    if replay.automatic:
        model = replay.model_from(replay.pool_from_positions(at))
        return _matched_by_inputs(replay.study, model)
    if replay.recipe.modelling.se not in _ROLE_NEEDED_BY_ERRORS:
        pool = to_search = replay.pool_from_positions(at)
    else:
        pool = _pool_of_draws(replay, at, resample.draw_of)
        # The lasso's own folds must keep the copies of a unit together, so it searches the rows as they were named.
        has_lasso = replay.search and any(stage.method == "lasso" for stage in replay.search.stages)
        to_search = replay.pool_from_positions(at) if has_lasso else pool
    terms = replay.chosen_terms(to_search)
    return _Run(tuple(terms), significant_terms(Model.of(pool, terms)))


def _matched_by_inputs(study: Study, model: Model) -> _Run:
    """Name the terms of a resample's automatic model by the study's terms of the same inputs.

    A resample's curve or threshold is never quite the study's, so the names themselves would not match.
    """
    inputs_of = {name: _inputs_of(study.model, name) for name in study.terms}
    covered = {inputs_of[name] for name in study.model.asked}
    # A candidate that is off gets no credit for inputs that a term of the model stands for already.
    credited = [name for name in study.terms if name in study.model.asked or inputs_of[name] not in covered]
    chosen = {_inputs_of(model, name) for name in model.asked}
    significant = {_inputs_of(model, name) for name in significant_terms(model)}
    return _Run(
        chosen=tuple(name for name in credited if inputs_of[name] in chosen),
        significant=[name for name in credited if inputs_of[name] in significant],
    )


def _inputs_of(model: Model, term: str) -> frozenset[str]:
    """Return the table's columns that a term is made from."""
    columns = model.candidates[term].term.columns
    return frozenset(raw for column in columns for raw in model.design.raw_columns(column))


def _pool_of_draws(replay: Replay, at: Positions, draw_of: Positions) -> TermPool:
    """Prepare a resample for clustered or Newey–West errors.

    To those, a cluster that is drawn twice is two clusters, and time runs in the order of the draws.
    """
    role = _ROLE_NEEDED_BY_ERRORS[replay.recipe.modelling.se]
    new_column = "draw"
    while new_column in replay.frame:
        new_column += "_"
    values = draw_of if role == "cluster" else np.arange(len(at))
    frame = replay.frame.take(at).assign(**{new_column: values})
    return replay.pool_from_frame(frame, replay.recipe.with_preparing(**{role: new_column}))


def _notes(replay: Replay) -> Iterator[Note]:
    """Yield the notes on how to read the shares."""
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
