"""The report card: all six checks of one model."""

from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.checks import collinearity, equal_variance, independence, linearity, normality, outliers
from mlr_core.checks.influence import Influence
from mlr_core.checks.result import SEVERITY, TITLES, Check, CheckName, Test
from mlr_core.checks.sweep import sweep
from mlr_core.model import Model
from mlr_core.reading import Table

FEWEST_DF = 5
_OF_RESIDUALS: tuple[CheckName, ...] = ("linearity", "equal_variance", "normality", "independence")
_EXACT = "The fit is exact, so there are no residuals to judge."

# Several pages ask about one model. Neither value refers to its model, so both leave with it.
_CARDS: "WeakKeyDictionary[Model, ReportCard]" = WeakKeyDictionary()
_VARIANCES: WeakKeyDictionary[Model, Check] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False, repr=False)
class ReportCard:
    checks: tuple[Check, ...]
    influence: Influence | None = None
    """None for a model without its rows."""
    influential: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(index=pd.Index([], name="row")))
    """By source row number: cooks_d, leverage and studentized, of the flagged rows and the most influential one."""
    suspects: tuple[int, ...] = ()
    """The rows behind the outlier check's warn or fail, the worst first."""
    notes: tuple[str, ...] = ()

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


def report_card(model: Model) -> ReportCard:
    """Six verdicts for any model; one that cannot be reached is "unknown", with the reason. Computed once a model."""
    if model not in _CARDS:
        _CARDS[model] = _card(model)
    return _CARDS[model]


def equal_variance_of(model: Model) -> Check:
    """The card's equal-variance check alone, at a fraction of the cost."""
    if model not in _VARIANCES:
        if reason := _why_no_rows(model) or _EXACT * model.exact:
            _VARIANCES[model] = Check("equal_variance", "unknown", reason)
        else:
            _VARIANCES[model] = _if_enough_rows(equal_variance.check(model.rows, model.covariance), model)
    return _VARIANCES[model]


def _card(model: Model) -> ReportCard:
    overlap = collinearity.check(model)
    if reason := _why_no_rows(model):
        return ReportCard(tuple(overlap if name == overlap.name else Check(name, "unknown", reason) for name in TITLES))
    if model.exact:
        of_residuals, leverage = [Check(name, "unknown", _EXACT) for name in _OF_RESIDUALS], model.rows.leverage
    else:
        rows, order = model.rows, independence.order_of(model)
        powers, previous = linearity.fitted_powers(rows), independence.lagged(rows, order)
        swept = sweep(rows, np.column_stack([powers, previous]))
        leverage = swept.leverage
        of_residuals = [
            _if_enough_rows(linearity.check(rows, swept, powers, swept.extras[:, :2]), model),
            equal_variance_of(model),
            _if_enough_rows(normality.check(rows.weighted_residuals), model),
            _if_enough_rows(independence.check(model, order, previous, swept.extras[:, 2]), model),
        ]
    influence = Influence(model.rows, leverage)
    found = outliers.examine(influence)
    return ReportCard((*of_residuals, overlap, found.check), influence, found.listed, found.suspects, found.notes)


def _why_no_rows(model: Model) -> str:
    if (prepared := model.prepared) is None:
        return "The model was opened without its data, so there are no residuals to look at."
    if not isinstance(prepared.source, Table):
        return "The data is read block by block, so its residuals are not kept; check a sample that fits in memory."
    return ""


def _if_enough_rows(check: Check, model: Model) -> Check:
    if model.solution.df_residual >= FEWEST_DF:
        return check
    coefficients = text.count(len(model.columns), "coefficient")
    message = f"{text.count(model.n, 'row')} for {coefficients} leave too little over to judge this."
    return replace(check, verdict="unknown", message=message, terms=(), allowed_for=False)
