"""What the rows say of a model, beyond its table: its error on new rows, its verdicts and robust p-values."""

import math
from dataclasses import dataclass

import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.data import capabilities
from mlr_core.model.checks import Check, Test
from mlr_core.model.fitting import FitResult
from mlr_core.model.fitting.prediction_error import PredictionError


@dataclass(frozen=True, eq=False)
class Review:
    """A model's error on new rows and its checks. It holds no rows, so it is cheap to keep."""

    fit: FitResult
    checks: tuple[Check, ...]
    error: PredictionError | None
    """None where a search must be repeated to measure it, which a review does not wait for."""
    error_of_terms: float
    lack_of_fit: Test | None
    robust_p: dict[str, float]
    """Each term's p-value under errors that allow for grouped rows or unequal variance, if the model's own do not."""
    clustered_by: str | None = None
    """The column by which those errors are clustered. None means that they are White's."""

    @classmethod
    def of(cls, model: Model, with_robust_p: bool = True) -> "Review":
        """Review a model, which goes back to its rows. Without `with_robust_p`, a further pass over them is saved."""
        card = model.report_card
        fit = model.pool.result_like(model, model.covariance)  # the same fit, without the model's hold on the rows
        error = None if model.error_needs_search else model.prediction_error
        lack_of_fit = card.tests.get("lack_of_fit")
        cluster = _column_to_cluster_by(model) if with_robust_p else None
        robust_p = _robust_p(model, cluster) if with_robust_p else {}
        return cls(fit, card.checks, error, model.error_of_terms, lack_of_fit, robust_p, cluster)

    @property
    def robust_name(self) -> str:
        """The heading of the robust p-values."""
        return "Robust p" if self.clustered_by is None else "Clustered p"

    def changed_checks(self, after: "Review") -> list[tuple[Check, Check]]:
        """Pair each check whose standing differs in `after` with its counterpart there."""
        return [(old, new) for old, new in zip(self.checks, after.checks, strict=True) if old.standing != new.standing]

    def changed_figures(self, after: "Review") -> dict[str, tuple[str, str]]:
        """Return each key figure that differs in `after`, as its text before and after.

        R² is not among them, because it cannot be compared across transforms of the target.
        """
        old, new = self._key_figures(), after._key_figures()
        if self.error is None or after.error is None:
            old[self.measure] = "as it was"
            new[self.measure] = _relative_change(self.error_of_terms, after.error_of_terms) or "as it was"
        return {name: (old[name], new[name]) for name in old if old[name] != new[name]}

    @property
    def measure(self) -> str:
        """The name of the error on new rows among the key figures."""
        return self.fit.family.measure_label

    def _key_figures(self) -> dict[str, str]:
        return {
            self.measure: text.number(self.error_of_terms),
            "Rows": f"{self.fit.n:,}",
            "Target": self.fit.target.name,
            "Table shows": self.fit.covariance.label,
        }


def _relative_change(before: float, after: float) -> str:
    """Word a change of an error, as in 'about 12% lower'. The text is empty if it rounds to nothing."""
    change = after / before - 1 if before else math.nan
    if not abs(change) >= 0.005:
        return ""
    return f"about {text.percent(abs(change))} {'lower' if change < 0 else 'higher'}"


def clustered_comparison(model: Model) -> pd.DataFrame | None:
    """Each coefficient's se and p, beside its clustered_se and clustered_p under the groups that the model ignores.

    The result is None if the independence check found no such groups.
    """
    column = _column_to_cluster_by(model)
    if column is None:
        return None
    clustered = model.pool.result_clustered_by(model, column).coefficients
    return model.coefficients[["se", "p"]].join(clustered[["se", "p"]].add_prefix("clustered_"))


def _column_to_cluster_by(model: Model) -> str | None:
    """The column whose groups make the model's standard errors too small, if there is one."""
    check = model.report_card["independence"]
    return None if check.allowed_for else check.group


def _robust_p(model: Model, cluster: str | None) -> dict[str, float]:
    """The p-value of each term under errors that allow for what the checks found; empty if they found nothing.

    Clustered errors come first, as they allow for unequal variance too. HC1 stands in where HC3 may not be possible.
    """
    if cluster is not None:
        robust = model.pool.result_clustered_by(model, cluster)
    elif model.unequal_variance and not model.covariance.robust:
        kind = "hc3" if capabilities.supports("hc3_by_default", model) else "hc1"
        robust = model.pool.under(model.choices.with_modelling(se=kind)).result_like(model)
    else:
        return {}
    return dict(zip(robust.terms, robust.term_tests.p.tolist(), strict=True))
