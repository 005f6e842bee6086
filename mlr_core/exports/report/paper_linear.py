"""The parts of a paper that are particular to a linear model."""

from collections.abc import Iterable, Iterator
from typing import Any

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.explaining.coefficient_rows import beta_notes
from mlr_core.exports.report.findings import ReportFindings
from mlr_core.model.printing import apa, display, naming
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.model.printing.styled import styled


class LinearPaper:
    """Writes one model's fit and the sizes of its coefficients, in the style of APA 7."""

    title = "Regression"
    abbreviations: str = "CI = confidence interval."
    """The note that explains the `size_headings`."""
    slopes = "simple slopes"

    def __init__(self, model: Model) -> None:
        self.model = model
        self.interval_label = f"{display.confidence_label(model)} CI"

    @property
    def regressed(self) -> str:
        """What was regressed on the terms."""
        return naming.target(self.model)

    @property
    def r_squared(self) -> str:
        """The model's R², with its symbol."""
        fit = self.model.fit
        return styled("_R_² = {}, adjusted _R_² = {}", apa.fraction(fit.r2), apa.fraction(fit.adj_r2))

    @property
    def numeric_targets(self) -> tuple[str, ...]:
        """The target, if it belongs in the table of means and correlations."""
        return (self.model.target.column,)

    @property
    def outcome_counts(self) -> dict[str, int]:
        """The number of rows at each level of the target, if it belongs in the table of frequencies."""
        return {}

    def fit_sentences(self, findings: ReportFindings, subject: str, figures: str) -> Iterator[str]:
        """The sentence that quotes the `figures` of fit, and that on the error on new rows."""
        error = self.model.prediction_error
        share = f"{text.percent(self.model.fit.r2, 1)} of the {quantity_of(self.model).variation}"
        yield styled("The {} accounted for {}, {}.", subject, share, figures)
        yield findings.labelled(f"The prediction error (RMSE) was {text.number(error.rmse)} ({error.method}).")

    def size(self, coefficient: Any) -> str:
        """A coefficient with its error and its interval, for a sentence."""
        estimate, se, interval = apa.with_spread(coefficient)
        return styled("_B_ = {}, _SE_ = {}, {} {}", estimate, se, self.interval_label, interval)

    @property
    def size_headings(self) -> tuple[str, str]:
        """The headings of the two columns between the standard error and the test."""
        return self.interval_label, "β"

    def size_cells(self, coefficient: Any, is_intercept: bool, is_withheld: bool) -> tuple[str, str]:
        """A coefficient's cells under the `size_headings`."""
        _, _, interval = apa.with_spread(coefficient)
        return "" if is_withheld else interval, "" if is_intercept else apa.number(coefficient.beta)

    @property
    def size_notes(self) -> Iterable[str]:
        """Any notes on how those cells were worked out."""
        return beta_notes([self.model])
