"""Columns that give the target away, and columns that repeat each other exactly."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlr_core.analysis.exploring.correlation import rank_correlations_with_target, rows_in_use
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.choices import transforms
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing import Encoder
from mlr_core.model.fitting import TermPool
from mlr_core.model.fitting.term_correlation import correlation
from mlr_core.model.printing import wording
from mlr_core.questions.ranking import Ranking

LEAKING_R = 0.99
"""A term whose correlation with the target reaches this is suspected of being a leak."""
LEAKING_RANK_R = 0.999
"""A term whose rank correlation with the target reaches this is suspected of being a leak."""
LEAKING_AUC = 0.995
"""A term that alone ranks the rows of a yes/no target this well is suspected of being a leak."""
ALL_BUT_EXACT_R = 0.9999
"""An honest predictor can reach `LEAKING_R`, but hardly this."""
_MIN_ROWS_FOR_RANKS = 100
"""In fewer rows, a strong and honest predictor can have exactly the target's order."""
_MIN_RESIDUAL_DF = 8
"""With fewer residual degrees of freedom, chance alone comes close to a leak."""
_SAMPLE_ROWS = 2_000
_SEPARATION_ROWS = 30_000


@dataclass(frozen=True)
class Leak:
    """A warning that some columns give the target away."""

    sentence: str
    columns: tuple[str, ...]
    all_but_exact: bool = True
    """False where it is close enough for a warning, yet could be an honest predictor."""
    evidence: str = ""
    """The figure behind the warning, such as 'r = 0.995'."""


class _Suspicion(NamedTuple):
    evidence: str
    all_but_exact: bool


def target_leaks(pool: TermPool) -> list[Leak]:
    """Return each way in which the terms that are on give the target away, exactly or all but exactly."""

    def columns_in(terms: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column for name in terms for column in pool.candidates[name].term.columns))

    aliasing = pool.dependencies_among(pool.current_terms)
    target = pool.target.name
    if aliasing.target_is_exact and aliasing.are_real:
        identity = wording.identity(aliasing.identity_of_target())
        parts = aliasing.terms_behind_target()
        sentence = f"The target is given away: {target} = {identity}, exactly, so nothing is left to test."
        return [Leak(sentence, columns_in(parts))]
    advice = "If it is made from the target, or known only afterwards, set it aside."
    leaks = []
    for name, (evidence, all_but_exact) in _suspects(pool).items():
        sentence = f"{text.quoted(name)} all but gives {text.quoted(target)} away ({evidence}). {advice}"
        leaks.append(Leak(sentence, columns_in([name]), all_but_exact, evidence))
    return leaks


def _suspects(pool: TermPool) -> dict[str, _Suspicion]:
    """Return the terms that follow the target suspiciously closely, in a straight line or in their order."""
    rows = pool.factor.rows
    suspects = {}
    to_rank = []
    for name in pool.current_terms:
        width = len(pool.candidates[name].places)
        residual_df = rows - 1 - width
        if residual_df < _MIN_RESIDUAL_DF:
            continue
        r = correlation(pool, name)
        # Adjusted, since a category with many levels fits anything.
        adjusted_r2 = 1 - (1 - r * r) * (rows - 2) / residual_df
        if adjusted_r2 >= LEAKING_R**2:
            evidence = f"{'r' if width == 1 else 'multiple r'} = {text.fixed(r)}"
            suspects[name] = _Suspicion(evidence, adjusted_r2 >= ALL_BUT_EXACT_R**2)
        if width == 1 and adjusted_r2 < ALL_BUT_EXACT_R**2:
            to_rank.append(name)
    if pool.design.event is not None:
        return suspects | _separating(pool, to_rank)
    # A logarithm or a rank of the target is far from a straight line, but keeps its order.
    # A sample clears most columns; the figure that is stated comes from every row.
    close_in_sample = _high_rank_correlations(pool, to_rank, LEAKING_R, _SAMPLE_ROWS)
    for name, rho in _high_rank_correlations(pool, list(close_in_sample), LEAKING_RANK_R).items():
        has_same_order = rows >= _MIN_ROWS_FOR_RANKS and abs(rho) >= ALL_BUT_EXACT_R
        all_but_exact = has_same_order or _is_target_transformed(pool, name)
        if all_but_exact or name not in suspects:
            suspects[name] = _Suspicion(f"rank correlation {text.fixed(rho)}", all_but_exact)
    return suspects


def _separating(pool: TermPool, terms: list[str]) -> dict[str, _Suspicion]:
    """Return the terms that rank all, or nearly all, the rows with the event on one side of those without."""
    frame = frame_for("exploring", pool.available_source)
    columns = pool.design.columns
    at = rows_in_use(pool, _SEPARATION_ROWS)
    outcomes = pool.design.target_values(frame)[at]
    if min(outcomes.sum(), (1 - outcomes).sum()) < _MIN_RESIDUAL_DF:
        return {}
    suspects = {}
    for name in terms:
        values = Encoder(pool.design, frame, [columns[pool.candidates[name].places[0]]]).matrix(at)[:, 0]
        auc = Ranking.of(outcomes, values / (np.ptp(values) or 1)).auc
        if (auc := max(auc, 1 - auc)) >= LEAKING_AUC:
            suspects[name] = _Suspicion(f"AUC {text.fixed(auc)} on its own", auc == 1)
    return suspects


def _is_target_transformed(pool: TermPool, term: str) -> bool:
    """Whether a term follows the target all but exactly, once either is taken on another scale, such as the log."""
    frame = frame_for("exploring", pool.available_source)
    columns = pool.design.columns
    encoder = Encoder(pool.design, frame, [columns[pool.candidates[term].places[0]], columns[-1]])
    values, target = encoder.matrix(rows_in_use(pool, _SAMPLE_ROWS)).T
    with np.errstate(all="ignore"):
        pairs = [(transform.apply(values), target) for transform in transforms.FOR_TARGET.values()]
        pairs += [(values, transform.apply(target)) for transform in transforms.FOR_TARGET.values()]
        return any(abs(np.corrcoef(*pair)[0, 1]) >= ALL_BUT_EXACT_R for pair in pairs)


def _high_rank_correlations(
    pool: TermPool, terms: list[str], least: float, most_rows: int | None = None
) -> dict[str, float]:
    """Return the terms whose Spearman correlation with the target is at least `least` in size, each with it."""
    if not terms:
        return {}
    places = [pool.candidates[name].places[0] for name in terms]
    rhos = rank_correlations_with_target(pool, places, "spearman", rows_in_use(pool, most_rows))
    return {name: rho for name, rho in zip(terms, rhos, strict=True) if abs(rho) >= least}


def dependencies(pool: TermPool) -> list[Note]:
    """Return a note for each candidate column that is an exact combination of earlier ones."""
    aliasing = pool.dependencies_among(pool.candidates)
    if not aliasing.are_real:
        return []
    # That two rare levels coincide is an accident; that numbers add up is a fact about the data.
    aliases = sorted(aliasing.aliases, key=lambda alias: any(level is not None for _, level in alias.column.parts))
    return wording.alias_notes(aliasing.among(aliases))
