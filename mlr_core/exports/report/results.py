"""A paper's results in running text: the model, its rows, its fit, each term, and the checks."""

import math
from collections.abc import Iterator

from mlr_core import explaining, text
from mlr_core.exports.report.findings import Findings
from mlr_core.fitting.result import OPTIMISM
from mlr_core.model import Model
from mlr_core.printing import apa, display, naming
from mlr_core.printing.document import Paragraph
from mlr_core.printing.styled import joined, styled
from mlr_core.printing.tables import coefficient_labels

_MOST_TERMS = 8


def results(findings: Findings) -> list[Paragraph]:
    return [Paragraph(joined(sentences(findings))) for sentences in (_method, _fit, _checks)]


def _method(findings: Findings) -> Iterator[str]:
    model, labels = findings.model, findings.model.labels
    terms = text.listing((naming.in_prose(model, name) for name in model.terms), most=20) or "a constant"
    weights = f", weighted by {labels.name(model.design.weights)}," if model.design.weights else ""
    yield f"We regressed {naming.target(model)} on {terms} by least squares{weights} with {model.covariance.label}."
    if absorbed := model.choices.preparing.absorb:
        yield f"Fixed effects of {text.listing(map(labels.name, absorbed))} were absorbed."
    n, counts = styled("_N_ = {}", f"{model.n:,}"), model.prepared.counts if model.prepared else None
    if counts and counts.read > model.n:
        gone = [f"{findings.labelled(reason)}, {rows:,}" for reason, rows in counts.dropped.items()]
        gone += [f"held out for testing, {counts.test:,}"] if counts.test else []
        lost = counts.read - model.n
        start = f"Of {counts.read:,} rows, {lost:,} {'was' if lost == 1 else 'were'} left out ({'; '.join(gone)})"
        yield styled("{}, leaving {}.", start, n)
    else:
        yield styled("No row was left out ({})." if counts else "The sample size was {}.", n)
    if where := model.choices.preparing.where:
        yield f"Rows had to meet the condition {where}."
    yield from findings.preparation
    if model.selected:
        yield from (apa.restyled(findings.how_chosen), OPTIMISM)


def _fit(findings: Findings) -> Iterator[str]:
    model, fit = findings.model, findings.model.fit
    figures: list[str] = [r_squared(model)]
    if model.design.absorbed:
        figures.append(styled("within _R_² = {}", apa.fraction(fit.within_r2)))
    if not math.isnan(fit.f):
        figures.append(_f_test(model, fit.df_model, fit.f, fit.p))
    share = f"{text.percent(fit.r2, 1)} of the {display.variation(model)}"
    yield styled("The model accounted for {}, {}.", share, joined(figures, ", "))
    leading = findings.shares.ranked.index[:_MOST_TERMS]
    yield from (_term(model, name) for name in model.terms if name in leading)
    if len(model.terms) > len(leading):
        yield f"The other {text.count(len(model.terms) - len(leading), 'term')} had smaller shares of the fit."


def r_squared(model: Model) -> str:
    return styled("_R_² = {}, adjusted _R_² = {}", apa.fraction(model.fit.r2), apa.fraction(model.fit.adj_r2))


def _term(model: Model, name: str) -> str:
    test, (first, *more) = model.term_tests.to_dict("index")[name], model.places[name]
    shown, column, found = naming.in_prose(model, name), model.columns[first], model.coefficients.iloc[first]
    # The coefficient of a part holds at one value of the other, often one that no row has.
    is_part = name in model.interacting
    p = test["p"] if more or is_part else found.p
    if math.isnan(p):
        return f"There is no test of {shown}."
    verdict = "significant" if p < model.options.alpha else "not significant"
    if more or is_part:
        overall = f"{verdict} overall (Type II test)" if is_part else verdict
        said = styled("The term {} was {}, {}.", shown, overall, _f_test(model, test["df"], test["f"], p))
        return joined([said, explaining.shape_sentence(model, name)]) if more else said
    (estimate, se, interval), level = apa.with_spread(found), display.confidence_label(model)
    size = styled("_B_ = {}, _SE_ = {}, {} CI {}", estimate, se, level, interval)
    t = styled("_t_({}) = {}, {}", str(model.covariance.df), apa.number(found.t), apa.p_statement(p))
    return styled("The coefficient of {} was {}, {}, {}.", coefficient_labels(model)[column.name], verdict, size, t)


def _f_test(model: Model, df: int, f: float, p: float) -> str:
    return styled("_F_({}, {}) = {}, {}", str(df), str(model.covariance.df), apa.number(f), apa.p_statement(p))


def _checks(findings: Findings) -> Iterator[str]:
    model, checks = findings.model, findings.model.report_card.checks
    if passed := [check.title.lower() for check in checks if check.verdict == "ok"]:
        yield f"Checks of {text.listing(passed)} gave no cause for concern."
    for check in (check for check in checks if check.flagged):
        verdict = "failed" if check.verdict == "fail" else "raised a doubt"
        telling = [str(test) for test in check.tests if test.p < model.options.alpha]
        evidence = f" ({'; '.join(telling)})" if telling else ""
        said = f"The check of {check.title.lower()} {verdict}{evidence}. {check.message}"
        yield apa.restyled(findings.labelled(said))
    if unknown := [check.title.lower() for check in checks if check.verdict == "unknown"]:
        yield f"We could not check {text.listing(unknown, 'or')}."
