"""The report card on the assumptions, its tests and the influential rows."""

from typing import Any

from mlr_app.cli import output
from mlr_app.cli.output import records
from mlr_core.model.checks import ReportCard, outliers

_ALWAYS_PRESENT = ("breusch_pagan", "shapiro_wilk", "durbin_watson", "breusch_godfrey", "reset")
_ROWS_SHOWN = 5


def as_json(card: ReportCard) -> dict[str, Any]:
    tests: dict[str, Any] = {key: {"statistic": None, "p": None} for key in _ALWAYS_PRESENT}
    tests |= {key: {"statistic": test.statistic, "p": test.p} for key, test in card.tests.items()}
    checks = [
        {"name": check.name, "verdict": check.verdict, "message": check.message, "allowed_for": check.allowed_for}
        for check in card.checks
    ]
    return {"tests": tests, "checks": checks, "influential": records(card.influential)}


def show(card: ReportCard) -> None:
    output.print_heading("Assumptions")
    for check in card.checks:
        evidence = f" [{'; '.join(check.evidence)}]" if check.evidence else ""
        verdict = check.verdict.upper() if check.flagged else check.verdict
        output.print_sentence(f"{check.title}. {check.message}{evidence}", f"{verdict:<9}")
    if card["outliers"].flagged:
        rows = card.influential.head(_ROWS_SHOWN)
        table = outliers.shown(rows).rename(index="{:,}".format).reset_index(names="Row")
        how_many = f" ({len(rows)} of {len(card.influential)})" if len(rows) < len(card.influential) else ""
        output.print_table(f"Rows to look at{how_many}", table)
