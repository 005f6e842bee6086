"""Linearity of the logit: would a curve in one of the numbers explain what the model leaves over?"""

from mlr_core import progress
from mlr_core.base import text
from mlr_core.data.preparing import Coding
from mlr_core.data.preparing.encoding import coded_values
from mlr_core.model.checks.logistic.score_tests import LOG_ODDS, CurveTests
from mlr_core.model.checks.result import Check, Test, passed
from mlr_core.model.fitting.logistic_rows import LogisticRows


def check(rows: LogisticRows, curves: CurveTests) -> Check:
    """Judge the number that bends most, allowing for how many were tried."""
    if not rows.column_space.has_terms:
        return Check("linearity", "unknown", "The model has no terms, so there is no line whose shape could be wrong.")
    tests = {}
    for term, coding in _numbers_of(rows).items():
        progress.pulse()
        test = curves.along(coded_values(rows.design, coding, rows.block, rows.at)[curves.positions])
        if test.df:
            tests[term] = test
    if not tests:
        return Check("linearity", "ok", "No input takes enough values for its effect to bend.")
    ranked = sorted(tests, key=lambda term: (tests[term].p, -tests[term].size))
    verdicts = {term: LOG_ODDS.grade(tests[term].size, 2 * len(tests) * tests[term].p) for term in ranked}
    bent = tuple(term for term in ranked if verdicts[term] != "ok")
    worst = next((term for term in bent if verdicts[term] == "fail"), (*bent, *ranked)[0])
    test = tests[worst]
    name = f"Bend in {text.quoted(worst)}"
    if len(tests) > 1:
        name += f", the strongest of {len(tests)} (Bonferroni)"
    evidence = (Test("bend", name, f"χ²({test.df})", test.statistic, min(test.p * len(tests), 1.0)),)
    if not bent:
        finding = "The log-odds follow the model along every number"
        return Check("linearity", "ok", passed(finding, rows.n, evidence[0].p, "the score test"), evidence)
    others = [term for term in bent if term != worst]
    also = f", as {'does that' if len(others) == 1 else 'do those'} of {text.names(others, most=3)}" if others else ""
    harm = "are" if verdicts[worst] == "fail" else "may be"
    message = (
        f"The effect of {text.quoted(worst)} on the log-odds bends{also}, so one odds ratio does not describe it, "
        f"and probabilities {harm} too high in some ranges and too low in others."
    )
    return Check("linearity", verdicts[worst], message, evidence, (worst, *others))


def _numbers_of(rows: LogisticRows) -> dict[str, Coding]:
    """The model's numbers, each once, by the name of the first term that holds it alone."""
    space = rows.column_space
    by_column: dict[str, tuple[str, Coding]] = {}
    for column, term in zip(space.columns, space.owners, strict=True):
        if len(column.parts) == 1 and not column.is_dummy:
            variable, _ = column.parts[0]
            if not rows.design.input_of[variable.column].two_valued:
                by_column.setdefault(variable.column, (term, rows.design.coding_of[variable.base]))
    return dict(by_column.values())
