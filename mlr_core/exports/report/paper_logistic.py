"""The parts of a paper that are particular to a logistic model."""

from collections.abc import Iterable, Iterator
from typing import Any

from mlr_core.base.values import label_of
from mlr_core.exports.report.findings import ReportFindings
from mlr_core.exports.report.paper_linear import LinearPaper
from mlr_core.model.printing import apa, naming
from mlr_core.model.printing import apa_statistics as statistics
from mlr_core.model.printing.styled import styled


class LogisticPaper(LinearPaper):
    """Writes McFadden's R², the AUC and odds ratios in place of R², the RMSE and β."""

    title = "Logistic Regression"
    abbreviations = styled("_OR_ = odds ratio; CI = its confidence interval.")
    slopes = "simple slopes of the log-odds"

    @property
    def regressed(self) -> str:
        return f"the log-odds of {naming.event(self.model)}"

    @property
    def r_squared(self) -> str:
        return styled("{} = {}", statistics.r2_symbol(self.model), apa.fraction(statistics.r2_of(self.model)))

    @property
    def numeric_targets(self) -> tuple[str, ...]:
        return ()

    @property
    def outcome_counts(self) -> dict[str, int]:
        counts = self.model.rows.column(self.model.target.column).value_counts(sort=False)
        return {label_of(level): count for level, count in counts.items() if count}

    def fit_sentences(self, findings: ReportFindings, subject: str, figures: str) -> Iterator[str]:
        error = self.model.prediction_error
        yield styled("The {} had {}.", subject, figures)
        if error.measured:
            measures = f"the AUC was {apa.fraction(error.auc)} and the log loss {apa.number(error.log_loss)}"
            yield findings.labelled(f"On unseen rows, {measures} ({error.method}).")

    def size(self, coefficient: Any) -> str:
        estimate, se, _ = apa.with_spread(coefficient)
        ratio, interval = apa.odds_ratio(coefficient)
        return styled("_B_ = {}, _SE_ = {}, _OR_ = {}, {} {}", estimate, se, ratio, self.interval_label, interval)

    @property
    def size_headings(self) -> tuple[str, str]:
        return styled("_OR_"), self.interval_label

    def size_cells(self, coefficient: Any, is_intercept: bool, is_withheld: bool) -> tuple[str, str]:
        if is_intercept:
            return "", ""
        ratio, interval = apa.odds_ratio(coefficient)
        return ratio, "" if is_withheld else interval

    @property
    def size_notes(self) -> Iterable[str]:
        return ()
