"""Columns that give the target away, and columns that repeat each other exactly."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlr_core.analysis.exploring.correlation import rows_in_use, with_target
from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.choices import transforms
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing import Encoder
from mlr_core.model.fitting import TermPool
from mlr_core.model.fitting.term_correlation import correlation
from mlr_core.model.printing import wording

LEAKING_R = 0.99
SAME_ORDER = 0.999
ALL_BUT_EXACT_R = 0.9999
"""An honest predictor can reach `LEAKING_R`, but hardly this."""
# In fewer rows, a strong and honest predictor can have just the target's order.
_FEWEST_ROWS_FOR_ORDER = 100
# With fewer spare rows than this, chance alone comes close.
_FEWEST_SPARE_ROWS = 8
_SAMPLE_ROWS = 2_000


@dataclass(frozen=True)
class Leak:
    sentence: str
    columns: tuple[str, ...]
    all_but_exact: bool = True
    """False where it is close enough for a warning, yet could be an honest predictor."""
    evidence: str = ""
    """Such as 'r = 0.995'."""


class _Suspicion(NamedTuple):
    evidence: str
    all_but_exact: bool


def target_leaks(pool: TermPool) -> list[Leak]:
    """Each way in which the terms that are on all but spell out the target."""

    def columns_in(terms: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column for name in terms for column in pool.candidates[name].term.columns))

    found, target = pool.dependencies_among(pool.current_terms), pool.target.name
    if found.target_is_exact and found.are_real:
        identity, parts = wording.identity(found.identity_of_target()), found.terms_behind_target()
        sentence = f"The target is given away: {target} = {identity}, exactly, so nothing is left to test."
        return [Leak(sentence, columns_in(parts))]
    advice, leaks = "If it is made from the target, or known only afterwards, set it aside.", []
    for name, (evidence, all_but_exact) in _suspects(pool).items():
        sentence = f"{text.quoted(name)} all but gives {text.quoted(target)} away ({evidence}). {advice}"
        leaks.append(Leak(sentence, columns_in([name]), all_but_exact, evidence))
    return leaks


def _suspects(pool: TermPool) -> dict[str, _Suspicion]:
    rows, suspects, numbers = pool.factor.rows, {}, []
    for name in pool.current_terms:
        width = len(pool.candidates[name].places)
        if (spare := rows - 1 - width) < _FEWEST_SPARE_ROWS:
            continue
        r = correlation(pool, name)
        # Adjusted, since a category with many levels fits anything.
        adjusted_r2 = 1 - (1 - r * r) * (rows - 2) / spare
        if adjusted_r2 >= LEAKING_R**2:
            evidence = f"{'r' if width == 1 else 'multiple r'} = {text.fixed(r)}"
            suspects[name] = _Suspicion(evidence, adjusted_r2 >= ALL_BUT_EXACT_R**2)
        if width == 1 and adjusted_r2 < ALL_BUT_EXACT_R**2:
            numbers.append(name)
    # A logarithm or a rank of the target is far from a straight line, but keeps its order.
    # A sample clears most columns; the figure that is stated comes from every row.
    close = _same_order(pool, list(_same_order(pool, numbers, LEAKING_R, _SAMPLE_ROWS)), SAME_ORDER)
    for name, rho in close.items():
        by_order = rows >= _FEWEST_ROWS_FOR_ORDER and abs(rho) >= ALL_BUT_EXACT_R
        all_but_exact = by_order or _is_target_transformed(pool, name)
        if all_but_exact or name not in suspects:
            suspects[name] = _Suspicion(f"rank correlation {text.fixed(rho)}", all_but_exact)
    return suspects


def _is_target_transformed(pool: TermPool, term: str) -> bool:
    """Whether a term follows the target all but exactly, once either is taken on another scale, such as the log."""
    frame, columns = frame_for("exploring", pool.available_source), pool.design.columns
    encoder = Encoder(pool.design, frame, [columns[pool.candidates[term].places[0]], columns[-1]])
    own, target = encoder.matrix(rows_in_use(pool, _SAMPLE_ROWS)).T
    with np.errstate(all="ignore"):
        pairs = [(each.apply(own), target) for each in transforms.FOR_TARGET.values()]
        pairs += [(own, each.apply(target)) for each in transforms.FOR_TARGET.values()]
        return any(abs(np.corrcoef(*pair)[0, 1]) >= ALL_BUT_EXACT_R for pair in pairs)


def _same_order(pool: TermPool, terms: list[str], least: float, most_rows: int | None = None) -> dict[str, float]:
    if not terms:
        return {}
    places = [pool.candidates[name].places[0] for name in terms]
    ranked = zip(terms, with_target(pool, places, "spearman", rows_in_use(pool, most_rows)), strict=True)
    return {name: rho for name, rho in ranked if abs(rho) >= least}


def dependencies(pool: TermPool) -> list[Note]:
    """A sentence for each candidate column that is an exact combination of earlier ones."""
    found = pool.dependencies_among(pool.candidates)
    if not found.are_real:
        return []
    # That two rare levels coincide is an accident; that numbers add up is a fact about the data.
    aliases = sorted(found.aliases, key=lambda alias: any(level is not None for _, level in alias.column.parts))
    return wording.alias_notes(found.among(aliases))
