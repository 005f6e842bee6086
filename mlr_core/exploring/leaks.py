"""Columns that give the target away, and columns that repeat each other exactly."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from mlr_core import text
from mlr_core.exploring.correlation import rows_in_use, with_target
from mlr_core.fitting import Fitter
from mlr_core.fitting.solution import NEGLIGIBLE_SHARE
from mlr_core.notes import Note
from mlr_core.printing import wording
from mlr_core.selection.change import correlation

LEAKING_R = 0.99
SAME_ORDER = 0.999
# With fewer spare rows than this, chance alone comes close.
_FEWEST_SPARE_ROWS = 8
_SAMPLE_ROWS = 2_000


@dataclass(frozen=True)
class Leak:
    sentence: str
    columns: tuple[str, ...]


def target_leaks(fitter: Fitter) -> list[Leak]:
    """Each way in which the terms that are on all but spell out the target."""

    def found(sentence: str, terms: Iterable[str]) -> Leak:
        columns = (column for name in terms for column in fitter.candidates[name].term.columns)
        return Leak(sentence, tuple(dict.fromkeys(columns)))

    solution, target = fitter.solve(fitter.current_terms), fitter.target.name
    if solution.exact and solution.df_residual > 0:
        identity = wording.identity(solution, solution.slopes, solution.target_shift)
        shares = np.abs(solution.slopes) * solution.norms
        parts = [name for name, at in solution.places.items() if shares[at].max() > NEGLIGIBLE_SHARE * shares.max()]
        return [found(f"The target is given away: {target} = {identity}, exactly, so nothing is left to test.", parts)]
    advice = "If it is made from the target, or known only afterwards, set it aside."
    return [
        found(f"{text.quoted(name)} all but gives {text.quoted(target)} away ({evidence}). {advice}", [name])
        for name, evidence in _suspects(fitter).items()
    ]


def _suspects(fitter: Fitter) -> dict[str, str]:
    rows, suspects, numbers = fitter.factor.rows, {}, []
    for name in fitter.current_terms:
        width = len(fitter.candidates[name].places)
        if (spare := rows - 1 - width) < _FEWEST_SPARE_ROWS:
            continue
        r = correlation(fitter, name)
        # Adjusted, since a category with many levels fits anything.
        if 1 - (1 - r * r) * (rows - 2) / spare >= LEAKING_R**2:
            suspects[name] = f"{'r' if width == 1 else 'multiple r'} = {text.fixed(r)}"
        elif width == 1:
            numbers.append(name)
    # A logarithm or a rank of the target is far from a straight line, but keeps its order.
    # A sample clears most columns; the figure that is stated comes from every row.
    close = _same_order(fitter, list(_same_order(fitter, numbers, LEAKING_R, _SAMPLE_ROWS)), SAME_ORDER)
    return suspects | {name: f"rank correlation {text.fixed(rho)}" for name, rho in close.items()}


def _same_order(fitter: Fitter, terms: list[str], least: float, most_rows: int | None = None) -> dict[str, float]:
    if not terms:
        return {}
    places = [fitter.candidates[name].places[0] for name in terms]
    ranked = zip(terms, with_target(fitter, places, "spearman", rows_in_use(fitter, most_rows)), strict=True)
    return {name: rho for name, rho in ranked if abs(rho) >= least}


def dependencies(fitter: Fitter) -> list[Note]:
    """A sentence for each candidate column that is an exact combination of earlier ones."""
    solution = fitter.solve(fitter.candidates)
    if solution.df_residual < 1:
        return []
    # That two rare levels coincide is an accident; that numbers add up is a fact about the data.
    aliases = sorted(solution.aliases, key=lambda alias: any(level is not None for _, level in alias.column.parts))
    return wording.alias_notes(replace(solution, aliases=tuple(aliases)))
