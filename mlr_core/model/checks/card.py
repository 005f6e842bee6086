"""The report card: the checks that a model's family asks for."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.public import Shown
from mlr_core.data import capabilities
from mlr_core.model.checks import collinearity, equal_variance, independence, linearity, normality, outliers
from mlr_core.model.checks.groups import groupings_in
from mlr_core.model.checks.influence import Influence
from mlr_core.model.checks.result import SEVERITY, Check, Test
from mlr_core.model.fitting import FitResult, FittedRows
from mlr_core.model.fitting.auxiliary import project
from mlr_core.model.fitting.family import CheckName
from mlr_core.model.fitting.logistic_rows import LogisticRows

FEWEST_DF = 5
_RESIDUAL_CHECKS: tuple[CheckName, ...] = ("linearity", "equal_variance", "normality", "independence")
_EXACT_MESSAGE = "The fit is exact, so there are no residuals to judge."


@dataclass(frozen=True, eq=False, repr=False)
class ReportCard(Shown):
    """A verdict on each assumption of one model, from `report_card`. ``card["normality"]`` gives one check by name.

    Attributes
    ----------
    checks : tuple of Check
        The six checks.
    influence : Influence or None
        Each row's influence on the fit; None for a model without its rows.
    influential : DataFrame
        The flagged rows and the most influential one, by source row number: cooks_d, leverage and studentized.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
    >>> [check.name for check in mlr.report_card(model).checks]
    ['linearity', 'equal_variance', 'normality', 'independence', 'collinearity', 'outliers']
    """

    _public = "checks tests worst influential influence notes"

    checks: tuple[Check, ...]
    influence: Influence | None = None
    influential: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(index=pd.Index([], name="row")))
    suspects: tuple[int, ...] = ()
    """The rows behind the outlier check's warn or fail, the worst first."""
    notes: tuple[Note, ...] = ()

    def __getitem__(self, name: CheckName) -> Check:
        return {check.name: check for check in self.checks}[name]

    @property
    def tests(self) -> dict[str, Test]:
        """The tests of all the checks, by key."""
        return {test.key: test for check in self.checks for test in check.tests}

    @property
    def worst(self) -> Check:
        """The check that most needs a look."""
        return max(self.checks, key=lambda check: (check.flagged and not check.allowed_for, SEVERITY[check.verdict]))

    def __str__(self) -> str:
        """A line for each check, since a table of sentences is too wide as text."""
        lines = (f"{check.title}: {check.standing}. {check.message}" for check in self.checks)
        return "\n".join(map(text.for_terminal, [*lines, *self.notes]))


def without_rows(fit: FitResult, reason: str) -> ReportCard:
    """The card of a model whose rows are not at hand. Only multicollinearity and the events can be judged."""
    checks = [Check(name, "unknown", reason) for name in fit.family.checks]
    checks.append(collinearity.check(fit))
    if "events" in fit.family.checks:
        from mlr_core.model.checks.logistic import events

        checks.append(events.check(fit))
    return ReportCard(_in_order(checks, fit))


@one_blas_thread()
def examine(fit: FitResult, rows: FittedRows) -> ReportCard:
    """A verdict for each check of the model's family; one that cannot be reached is "unknown", with the reason."""
    influence: Influence
    if isinstance(rows, LogisticRows):
        from mlr_core.model.checks.logistic import card  # imported here, to keep a linear fit's start short

        checks, influence, outlying = card.examine(fit, rows)
    else:
        residual_checks = _check_residuals(fit, rows) if set(fit.family.checks) & set(_RESIDUAL_CHECKS) else []
        influence = Influence(rows, rows.leverage)
        outlying = outliers.examine(influence)
        checks = [*residual_checks, collinearity.check(fit), outlying.check]
    return ReportCard(_in_order(checks, fit), influence, outlying.listed, outlying.suspects, outlying.notes)


def _in_order(checks: list[Check], fit: FitResult) -> tuple[Check, ...]:
    """The family's checks in its own order and under its own titles. Of two with one name, the later counts."""
    by_name = {check.name: check for check in checks}
    return tuple(replace(by_name[name], family=fit.family) for name in fit.family.checks)


def _check_residuals(fit: FitResult, rows: FittedRows) -> list[Check]:
    """The four checks on least-squares residuals. They are run together because they share passes over the rows."""
    if fit.exact:
        return [Check(name, "unknown", _EXACT_MESSAGE) for name in _RESIDUAL_CHECKS]
    if reason := capabilities.why_not("residual_shape", fit):
        checks = (equal_variance.check(rows, fit.covariance), normality.check(rows.weighted_residuals))
        judged = [_if_enough_rows(check, fit) for check in checks]
        return [Check("linearity", "unknown", reason), *judged, Check("independence", "unknown", reason)]
    order = independence.order_in(rows, fit.choices.preparing.order)
    powers = linearity.fitted_powers(rows)
    previous = independence.lagged(rows, order)
    with ThreadPoolExecutor(1) as executor:  # these need only the residuals
        variance_job = executor.submit(equal_variance.check, rows, fit.covariance)
        normality_job = executor.submit(normality.check, rows.weighted_residuals)
        groupings_job = executor.submit(lambda: list(groupings_in(fit, rows)))
        projections = project(rows, np.column_stack([powers, previous]))
        rows.leverage = projections.leverage  # spares the rows another pass
        linearity_check = linearity.check(rows, projections, powers, projections.extras[:, :2])
        independence_check = independence.check(
            fit, rows, order, previous, projections.extras[:, 2], groupings_job.result()
        )
    return [
        _if_enough_rows(check, fit)
        for check in (linearity_check, variance_job.result(), normality_job.result(), independence_check)
    ]


def _if_enough_rows(check: Check, fit: FitResult) -> Check:
    """The check as it is, or as "unknown" if too few degrees of freedom are left to trust it."""
    if fit.df_residual >= FEWEST_DF:
        return check
    coefficients = text.count(len(fit.columns), "coefficient")
    message = f"{text.count(fit.n, 'row')} for {coefficients} leave too little over to judge this."
    return replace(check, verdict="unknown", message=message, terms=(), allowed_for=False)
