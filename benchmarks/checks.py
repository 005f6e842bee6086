"""The whole report card at 1,000,000 × 50, beside one statsmodels fit."""

from benchmarks.fitting import ROWS, statsmodels_p_values, table
from benchmarks.timing import best_of, within
from mlr_core import Study, report_card


def main() -> None:
    frame = table(ROWS)
    study = Study(frame, "y")
    theirs, _ = best_of(2, lambda: statsmodels_p_values(frame, study.terms))
    # A new Model each time, so that nothing is remembered.
    ours, card = best_of(3, lambda: report_card(study.fit(study.terms)))
    assert [check.verdict for check in card.checks] == ["ok"] * 6
    within("The report card, 1M × 50", ours, "one statsmodels fit", theirs, at_most=1)


if __name__ == "__main__":
    main()
