"""The report card: the checks that a model's family asks for."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.base.parallel import one_blas_thread
from mlr_core.data import capabilities
from mlr_core.model.checks import collinearity, equal_variance, independence, linearity, normality, outliers
from mlr_core.model.checks.influence import Influence
from mlr_core.model.checks.result import SEVERITY, Check, Test
from mlr_core.model.fitting import FitResult, FittedRows
from mlr_core.model.fitting.auxiliary import project
from mlr_core.model.fitting.family import CheckName

FEWEST_DF = 5
_OF_RESIDUALS: tuple[CheckName, ...] = ("linearity", "equal_variance", "normality", "independence")
_EXACT = "The fit is exact, so there are no residuals to judge."


@dataclass(frozen=True, eq=False, repr=False)
class ReportCard:
    checks: tuple[Check, ...]
    influence: Influence | None = None
    """None for a model without its rows."""
    influential: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(index=pd.Index([], name="row")))
    """By source row number: cooks_d, leverage and studentized, of the flagged rows and the most influential one."""
    suspects: tuple[int, ...] = ()
    """The rows behind the outlier check's warn or fail, the worst first."""
    notes: tuple[Note, ...] = ()

    def __getitem__(self, name: CheckName) -> Check:
        return {check.name: check for check in self.checks}[name]

    @property
    def tests(self) -> dict[str, Test]:
        return {test.key: test for check in self.checks for test in check.tests}

    @property
    def worst(self) -> Check:
        """The check that most needs a look."""
        return max(self.checks, key=lambda check: (check.flagged and not check.allowed_for, SEVERITY[check.verdict]))

    def __repr__(self) -> str:
        return "\n".join(f"{check.title}: {check.standing}. {check.message}" for check in self.checks)


def without_rows(fit: FitResult, reason: str) -> ReportCard:
    """Only the overlap of the predictors can be judged from the factor."""
    overlap = collinearity.check(fit)
    checks = (overlap if name == overlap.name else Check(name, "unknown", reason) for name in fit.family.checks)
    return ReportCard(tuple(checks))


@one_blas_thread()
def examine(fit: FitResult, rows: FittedRows) -> ReportCard:
    """A verdict for each check of the model's family; one that cannot be reached is "unknown", with the reason."""
    wanted = fit.family.checks
    of_residuals = _check_residuals(fit, rows) if set(wanted) & set(_OF_RESIDUALS) else []
    influence = Influence(rows, rows.leverage)
    found = outliers.examine(influence)
    by_name = {check.name: check for check in (*of_residuals, collinearity.check(fit), found.check)}
    checks = tuple(by_name[name] for name in wanted)
    return ReportCard(checks, influence, found.listed, found.suspects, found.notes)


def _check_residuals(fit: FitResult, rows: FittedRows) -> list[Check]:
    """The four checks on least-squares residuals. They are run together because they share passes over the rows."""
    if fit.exact:
        return [Check(name, "unknown", _EXACT) for name in _OF_RESIDUALS]
    if reason := capabilities.why_not("residual_shape", fit):
        checks = (equal_variance.check(rows, fit.covariance), normality.check(rows.weighted_residuals))
        judged = [_if_enough_rows(check, fit) for check in checks]
        return [Check("linearity", "unknown", reason), *judged, Check("independence", "unknown", reason)]
    order = independence.order_in(rows, fit.choices.preparing.order)
    powers = linearity.fitted_powers(rows)
    previous = independence.lagged(rows, order)
    with ThreadPoolExecutor(1) as beside:  # these two need only the residuals
        spread = beside.submit(equal_variance.check, rows, fit.covariance)
        shape = beside.submit(normality.check, rows.weighted_residuals)
        shared = project(rows, np.column_stack([powers, previous]))
        rows.leverage = shared.leverage  # spares the rows another pass
        straight = linearity.check(rows, shared, powers, shared.extras[:, :2])
        serial = independence.check(fit, rows, order, previous, shared.extras[:, 2])
    return [_if_enough_rows(check, fit) for check in (straight, spread.result(), shape.result(), serial)]


def _if_enough_rows(check: Check, fit: FitResult) -> Check:
    if fit.df_residual >= FEWEST_DF:
        return check
    coefficients = text.count(len(fit.columns), "coefficient")
    message = f"{text.count(fit.n, 'row')} for {coefficients} leave too little over to judge this."
    return replace(check, verdict="unknown", message=message, terms=(), allowed_for=False)
