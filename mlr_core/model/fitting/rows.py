"""A fitted model against the rows it was fitted on. Checks, influence and robust errors start here."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg import blas

from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.values import EVERY_ROW, At, Floats, Positions, numbers_of
from mlr_core.data.preparing import Design, Encoder, RowRules
from mlr_core.data.preparing.coded import CodedRows
from mlr_core.model.fitting.column_space import ColumnSpace
from mlr_core.model.fitting.filtered import FilteredEncoder
from mlr_core.model.fitting.solution import Solution

FULL_LEVERAGE = 1 - 1e-9
"""A leverage of at least this counts as 1: the row decides its own fitted value."""


class FittedRows:
    """The residuals, fitted values and leverage of a fit over one block of its data.

    Arrays have one entry per row in use, in file order, on the scale that the model was fitted on.
    """

    def __init__(self, design: Design, rules: RowRules, solution: Solution, block: pd.DataFrame) -> None:
        self.design = design
        self.solution = solution
        self.block = block
        self.at: At = rules.used(block)
        self._levels = design.levels_in(block)
        self.encoder = Encoder(design, block, solution.columns, self._levels)
        if design.serial:
            self.encoder = FilteredEncoder(design, block, solution.columns, self.at)

    @cached_property
    def column_space(self) -> ColumnSpace:
        """The model's columns, with the term of each and their geometry over these rows."""
        return ColumnSpace(self.solution)

    @property
    def n(self) -> int:
        """The number of rows that the model was fitted on."""
        return self.solution.rows

    @property
    def df_residual(self) -> int:
        """The degrees of freedom that the residuals have."""
        return self.solution.df_residual

    @property
    def rss(self) -> float:
        """The sum of squares of the weighted residuals."""
        return self.solution.rss

    @property
    def exact(self) -> bool:
        """Whether the residuals are no more than rounding."""
        return self.solution.exact

    @cached_property
    def levels(self) -> list[Positions]:
        """For each absorbed column, each row's level."""
        return [codes[self.at] for codes in self._levels]

    @cached_property
    def numbers(self) -> pd.Index:
        """The number that each row has in the source."""
        return self.block.index[self.at]

    def column(self, name: str) -> pd.Series:
        """A source column as it was read, by source row number."""
        return self.block[name].iloc[self.at]

    @cached_property
    def root_weights(self) -> Floats | None:
        """The square root of each row's weight; None for a model without weights."""
        return np.sqrt(numbers_of(self.block[self.design.weights])[self.at]) if self.design.weights else None

    def weights(self, place: slice = EVERY_ROW) -> Floats | float:
        """The weights of these rows, or 1 for a model without weights."""
        return 1.0 if self.root_weights is None else self.root_weights[place] ** 2

    @cached_property
    def actual(self) -> Floats:
        """The target, after any transform."""
        return Encoder(self.design, self.block, self.design.columns[-1:]).matrix(self.at)[:, 0]

    @cached_property
    def residuals(self) -> Floats:
        """The actual values less the fitted ones, unweighted."""
        residuals = np.empty(len(self.numbers))
        for place, piece in self.pieces():
            residuals[place] = self.residuals_of(piece, place)
        return residuals

    @cached_property
    def _net_target(self) -> Floats:
        """The target less its shift and absorbed effects, and filtered if the errors are serial."""
        if self.design.serial:
            target = FilteredEncoder(self.design, self.block, self.design.columns[-1:], self.at)
            return target.matrix(self.at, np.array([self.solution.target_shift]))[:, 0]
        absorbed = self.design.absorbed
        effects = absorbed.of_column(self.design.columns[-1].parts, self.levels) if absorbed else 0.0
        return self.actual - (effects + self.solution.target_shift)

    def scores(self) -> Iterator[tuple[slice, Floats]]:
        """Each row's shifted columns times its weight and residual, in pieces, from a single pass."""
        # Under absorbed effects the leverage is wanted next, and costs little while the columns are at hand.
        leverage = np.empty(len(self.numbers)) if self.design.absorbed else None
        for place, piece in self.encoder.pieces(self.at, self.solution.shift):
            weights = self.weights(place)
            if leverage is not None:
                basis = piece @ self.solution.r_inverse
                leverage[place] = np.einsum("ij,ij->i", basis, basis) * weights
            piece *= ((self._net_target[place] - piece @ self.solution.slopes) * weights)[:, None]
            yield place, piece
        if leverage is not None:
            self.own_leverage = leverage

    @cached_property
    def fitted(self) -> Floats:
        return self.actual - self.residuals

    @cached_property
    def predicted(self) -> Floats:
        """The expected target of each row, after any transform: `fitted` through the family's inverse link."""
        return self.fitted

    def less(self, errors: Floats) -> Floats:
        """The linear predictor of each row, if its residual were this error."""
        return self.actual - errors

    def shifted_fitted(self) -> Floats:
        """The fitted values less a constant near their mean, which keeps digits that `fitted` may lose."""
        return self.actual - self.solution.target_shift - self.residuals

    def contribution(self, places: list[int]) -> Floats:
        """What the columns at these places add to each fitted value, about its mean."""
        solution = self.solution
        encoder = Encoder(self.design, self.block, [solution.columns[place] for place in places])
        pieces = encoder.pieces(self.at, solution.shift[places])
        added = np.concatenate([piece @ solution.slopes[places] for _, piece in pieces])
        return np.asarray(added - added.mean())

    @cached_property
    def weighted_residuals(self) -> Floats:
        """√w times the residuals: what should have equal variance."""
        return self.residuals if self.root_weights is None else self.residuals * self.root_weights

    @cached_property
    def leverage(self) -> Floats:
        """The diagonal of the hat matrix, absorbed effects included."""
        return self.with_effects(self.own_leverage)

    @cached_property
    @one_blas_thread()
    def own_leverage(self) -> Floats:
        """The leverage from the model's own columns, without that of absorbed effects."""
        leverage = np.empty(len(self.numbers))
        for place, piece in self.pieces():
            leverage[place] = self.leverage_of(piece, place)
        return leverage

    def pieces(self) -> Iterator[tuple[slice, CodedRows]]:
        """The model's shifted columns, unweighted, in pieces; each overwrites the last."""
        return self.encoder.coded_pieces(self.at, self.solution.shift)

    def leverage_of(self, piece: CodedRows, place: slice) -> Floats:
        """The leverage of one of the `pieces`, from the model's own columns."""
        return piece.squares(self.solution.leverage_form(piece.layout)) * self.weights(place)

    @property
    def response_residuals(self) -> Floats:
        """The target less its fitted mean, unweighted."""
        return self.residuals

    def residuals_of(self, piece: CodedRows, place: slice) -> Floats:
        """The residuals of one of the `pieces`, for a pass that has it at hand anyway."""
        return self._net_target[place] - piece.times(self.solution.slopes)

    def with_effects(self, leverage: Floats) -> Floats:
        """Add the absorbed effects' leverage to that of the model's own columns, and round a full leverage to 1."""
        if self.design.absorbed:
            leverage = leverage + self.effects_leverage
        return np.where(leverage < FULL_LEVERAGE, leverage, 1.0)

    @property
    def start_leverage(self) -> Floats | float:
        """The part of each row's leverage that only sets where a moving level starts; 0 for other models."""
        if self.design.series is None or self.design.serial is None:
            return 0.0
        timeline = self.design.series.timeline(self.block, self.at)
        leverage = np.empty(len(timeline))
        leverage[timeline.order] = self.design.serial.start_leverage(timeline.gaps)
        return leverage

    @cached_property
    def effects_leverage(self) -> Floats:
        """The leverage that absorbed effects give each row; zeros without any."""
        if self.design.absorbed is None:
            return np.zeros(len(self.numbers))
        return self.design.absorbed.leverage(self.levels) * self.weights()

    def basis(self, order: np.ndarray | None = None) -> Iterator[tuple[slice, Floats]]:
        """Q = √W X R⁻¹, the model's columns made orthonormal, in pieces; each overwrites the last.

        `order` lists positions among the rows in use, to go through some of them or in another order.
        """
        at = self.at
        if order is not None:
            at = order if isinstance(self.at, slice) else self.at[order]
        for place, piece in self.encoder.pieces(at, self.solution.shift):
            if self.root_weights is not None:
                positions = place if order is None else order[place]
                piece *= self.root_weights[positions][:, None]
            if piece.size:
                yield place, blas.dtrmm(1.0, self.solution.r_inverse, piece, side=1, overwrite_b=True)
            else:
                yield place, piece
