"""The group lasso for many penalties at once, by the alternating direction method of multipliers."""

import numpy as np

from mlr_core import progress
from mlr_core.base.values import Floats, Positions

_MOST_ROUNDS = 3000
_CHECK_EVERY = 10
_RELAXATION = 1.7


class GroupLasso:
    """Minimises ½‖y − Xb‖² + λ Σ weight ‖b_group‖. Each fit starts where the first ended, which suits folds."""

    def __init__(self, widths: Positions, weights: Floats, penalties: Floats) -> None:
        self.widths, self.penalties = widths, penalties
        self._starts = np.cumsum(widths) - widths
        self._thresholds = weights[:, None] * penalties
        self._start: tuple[Floats, Floats, Floats] | None = None

    def lengths(self, coefficients: Floats) -> Floats:
        """(groups, penalties): the length of each group's coefficients."""
        if len(self.widths) == len(coefficients):
            return np.abs(coefficients)
        return np.sqrt(np.add.reduceat(coefficients**2, self._starts))

    def fit(self, design: Floats, target: Floats, tolerance: float) -> Floats:
        """(columns, penalties), with exact zeros. `tolerance` is relative to each penalty."""
        curvatures, directions = _spectrum(design)
        pull = (design.T @ target)[:, None]
        zeros = np.zeros((len(pull), len(self.penalties)))
        first = (zeros, zeros, np.sqrt(self.penalties / self.penalties[0]))
        sparse, dual, step = (each.copy() for each in self._start or first)
        live = np.arange(len(self.penalties))
        for _ in range(_MOST_ROUNDS // _CHECK_EVERY):
            progress.pulse()
            z, u, rho = sparse[:, live], dual[:, live] / step[live], step[live]
            damping, thresholds = curvatures[:, None] / (curvatures[:, None] + rho), self._thresholds[:, live] / rho
            for _ in range(_CHECK_EVERY):
                x = pull / rho + z - u
                x -= directions @ (damping * (directions.T @ x))
                before, u = z, u + z + _RELAXATION * (x - z)
                kept = np.maximum(1 - thresholds / np.maximum(self.lengths(u), 1e-300), 0)
                z = u * np.repeat(kept, self.widths, axis=0)
                u -= z
            sparse[:, live], dual[:, live] = z, u * rho
            apart, moved = np.abs(x - z).max(axis=0), np.abs(z - before).max(axis=0) * rho
            # Unlike `apart`, this is zero while a fit slides along dependent columns, so the slide speeds up.
            strain = np.abs(before + _RELAXATION * (x - before) - z).max(axis=0)
            step[live] *= np.clip(np.sqrt((strain * np.sqrt(rho) + 1e-300) / (moved + 1e-300)), 0.5, 2)
            live = live[np.maximum(apart, moved) > tolerance * self.penalties[live]]
            if not len(live):
                break
        self._start = self._start or (sparse, dual, step)
        return sparse


def _spectrum(design: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues and eigenvectors of XᵀX; of a wide X, only as many as it has rows."""
    if len(design) >= design.shape[1]:
        curvatures, directions = np.linalg.eigh(design.T @ design)
        return curvatures.clip(min=0), directions
    _, values, rotation = np.linalg.svd(design, full_matrices=False)
    return values**2, rotation.T
