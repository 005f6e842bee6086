"""The results section of a paper, in the style of APA 7: running text, then its tables."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from mlr_core import explaining
from mlr_core.analysis.exploring.descriptives import Description
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.data import capabilities
from mlr_core.explaining.coefficient_rows import BETA_OF_PARTS, references, spelt_out
from mlr_core.exports.report.contents import section_for
from mlr_core.exports.report.findings import ReportFindings
from mlr_core.model.fitting import describing
from mlr_core.model.fitting.result import OPTIMISM
from mlr_core.model.printing import apa, display, naming
from mlr_core.model.printing.document import Column, Document, Paragraph, Section, Table, columns_of
from mlr_core.model.printing.styled import joined, styled
from mlr_core.model.printing.tables import coefficient_labels

_MOST_CORRELATED = 12
_MOST_TERMS = 8


def paper(findings: ReportFindings, wanted: Collection[str], title: str) -> Document:
    """The results section as a document, with the `wanted` parts and its tables numbered."""
    model = findings.model
    paragraphs = []
    if "results" in wanted:
        paragraphs = [
            Paragraph(joined(part(findings))) for part in (_method_sentences, _fit_sentences, _check_sentences)
        ]
    tables: list[Table] = []
    if "descriptives" in wanted:
        reason = capabilities.why_not("exploring", model)
        if reason:
            paragraphs.append(Paragraph(f"There is no table of descriptives. {reason}", "quiet"))
        else:
            tables += [_descriptives_table(model), *_frequency_tables(model)]
    if "coefficients" in wanted:
        tables.append(_regression_table(model))
    if "comparison" in wanted and findings.compared:
        tables.append(findings.compared.apa_table)
    questions = findings.questions if "questions" in wanted else ()
    for question in questions:
        section = section_for(findings.context, question, charts=False)
        sentence, *notes = (block.text for block in section.blocks if isinstance(block, Paragraph))
        paragraphs.append(Paragraph(apa.restyled(sentence)))
        for place, table in enumerate(block for block in section.blocks if isinstance(block, Table)):
            caption = section.title if question.kind == "means" and not place else f"{section.title}: {table.caption}"
            tables.append(Table(list(map(_restyled, table.columns)), caption, apa.note(*table.notes, *notes)))
    numbered = [replace(table, label=f"Table {number}") for number, table in enumerate(tables, 1)]
    opening = [Section("Results" if title else "", paragraphs)] if paragraphs else []
    return Document([*opening, *numbered], title or "Results", apa=True)


def _descriptives_table(model: Model) -> Table:
    """The table of means, standard deviations and correlations of the target and the numeric predictors."""
    design = model.own_design
    numbers = (coding.variable.column for coding in design.codings if not (coding.levels or coding.ranks))
    frame = pd.DataFrame({name: model.rows.column(name) for name in (model.target.column, *numbers)})
    frame = frame.select_dtypes(exclude=["datetime", "datetimetz"])
    names = list(frame.columns)
    description = Description(frame, dict.fromkeys(names, "number"))
    means = description.columns["mean"]
    deviations = description.columns["sd"]
    decimals = list(map(apa.decimals_for, means, deviations))
    centres = [text.of_column(means[name], name, frame[name].min(), frame[name].max()) for name in names]
    correlated = names[:-1] if len(names) <= _MOST_CORRELATED else names[:1]
    pairs = description.correlations.loc[lambda table: table["first"].isin(correlated), ["first", "second", "r", "p"]]
    cells = {(first, second): apa.fraction(r) + apa.stars(p) for first, second, r, p in pairs.to_numpy()}
    cells |= {(name, name): "—" for name in names}
    columns = [
        Column("Variable", [f"{place}. {model.labels.axis(name)}" for place, name in enumerate(names, 1)]),
        Column(styled("_M_"), list(map(apa.number, centres, decimals)), "number"),
        Column(styled("_SD_"), list(map(apa.number, deviations, decimals)), "number"),
        *(
            Column(str(at), [cells.get((one, other), "") for other in names], "centred")
            for at, one in enumerate(correlated, 1)
        ),
    ]
    notes: list[str] = [styled("_N_ = {}.", f"{model.n:,}")]
    if model.design.weights:
        notes.append("The figures are not weighted.")
    if description.columns.missing.any():
        notes.append("Blanks that the model filled are left out here, pair by pair.")
    if not correlated:
        return Table(columns, "Mean and Standard Deviation", apa.note(*notes))
    return Table(columns, "Means, Standard Deviations, and Correlations", apa.note(*notes, apa.STARS_NOTE))


def _frequency_tables(model: Model) -> Iterator[Table]:
    """The table of each category's levels with their counts, if the model has a category."""
    rows = [
        ("" if place else model.labels.variable(coding.variable), level, rows, text.fixed(100 * rows / model.n, 1))
        for coding in model.own_design.codings
        if len(coding.levels) <= naming.MOST_LEVELS_SPELT_OUT
        for place, (level, rows) in enumerate(zip(coding.levels, coding.counts, strict=True))
    ]
    if rows:
        columns = columns_of(("Variable", "Level", styled("_n_"), "%"), rows, "number", 2)
        yield Table(columns, "Frequencies of the Categories")


def _regression_table(model: Model) -> Table:
    """The regression table: B, SE, interval, β, t and p for each coefficient."""
    rows = []
    labels = coefficient_labels(model)
    tests = model.term_tests
    for name, coefficient in spelt_out(model).iterrows():
        estimate, *spread = apa.with_spread(coefficient)
        if name in model.withheld:
            spread = ["withheld", ""]
        beta = "" if name == "Intercept" else apa.number(coefficient.beta)
        test = (apa.number(coefficient.t), apa.p_value(coefficient.p))
        rows.append([labels[str(name)], estimate + apa.stars(coefficient.p), *spread, beta, *test])
    for name in naming.folded(model):
        p = apa.p_value(tests.p[name]) if name in tests.index else ""
        rows.append([naming.folded_name(model, name), "Yes", "", "", "", "", p])
    rows += [[term.label, "Yes", "", "", "", "", ""] for term in describing.unlisted_terms(model)]
    interval = f"{display.confidence_label(model)} CI"
    headings = ("Predictor", styled("_B_"), styled("_SE_"), interval, "β", styled("_t_"), styled("_p_"))
    notes = [
        styled("{}.", _r_squared(model)),
        *display.basis(model),
        "CI = confidence interval. For β, numbers are standardised and dummies stay 0 or 1.",
        *([BETA_OF_PARTS] if model.conditions else []),
        *references([model]),
        *map(naming.relabelling(model), model.notes),
        apa.STARS_NOTE,
    ]
    caption = f"Regression of {naming.target(model, unit=True)}"
    return Table(columns_of(headings, rows, "centred"), caption, apa.note(*dict.fromkeys(notes)))


def _restyled(column: Column) -> Column:
    """A column of an answer's table, with its figures written as APA has them."""
    decimals = [apa.decimals_for(cell, 0) for cell in column.cells if not isinstance(cell, str)]
    if not decimals:
        return column
    written = apa.p_value if column.kind == "p" else partial(apa.number, decimals=max(decimals))
    cells = [cell if isinstance(cell, str) else written(cell) for cell in column.cells]
    return Column(column.heading, cells, "centred")


def _method_sentences(findings: ReportFindings) -> Iterator[str]:
    """Sentences on the model, the rows that it used, and how its terms were chosen."""
    model = findings.model
    labels = model.labels
    terms = text.listing((naming.in_prose(model, name) for name in model.terms), most=20) or "a constant"
    weights = f", weighted by {labels.name(model.design.weights)}," if model.design.weights else ""
    yield f"We regressed {naming.target(model)} on {terms} by least squares{weights} with {model.covariance.label}."
    yield from describing.method_sentences(model)
    n = styled("_N_ = {}", f"{model.n:,}")
    counts = model.prepared.counts if model.prepared else None
    if counts and counts.read > model.n:
        reasons = [f"{findings.labelled(reason)}, {rows:,}" for reason, rows in counts.dropped.items()]
        if counts.test:
            reasons.append(f"held out for testing, {counts.test:,}")
        lost = counts.read - model.n
        start = f"Of {counts.read:,} rows, {lost:,} {'was' if lost == 1 else 'were'} left out ({'; '.join(reasons)})"
        yield styled("{}, leaving {}.", start, n)
    else:
        yield styled("No row was left out ({})." if counts else "The sample size was {}.", n)
    if where := model.choices.preparing.where:
        yield f"Rows had to meet the condition {where}."
    yield from findings.preparation
    if model.selected:
        yield from (apa.restyled(findings.how_chosen), OPTIMISM)


def _fit_sentences(findings: ReportFindings) -> Iterator[str]:
    """Sentences on the overall fit and on each of the leading terms."""
    model = findings.model
    fit = model.fit
    figures: list[str] = [_r_squared(model)]
    figures += [styled("{} _R_² = {}", kind, apa.fraction(r2)) for kind, r2 in describing.other_r2(model).items()]
    if not math.isnan(fit.f):
        figures.append(_f_test(model, fit.df_model, fit.f, fit.p))
    share = f"{text.percent(fit.r2, 1)} of the {display.variation(model)}"
    yield styled("The model accounted for {}, {}.", share, joined(figures, ", "))
    error = model.prediction_error
    rmse = text.number(error.rmse)
    yield findings.labelled(f"The prediction error (RMSE) was {rmse} ({error.method}).")
    leading = findings.shares.ranked.index[:_MOST_TERMS]
    yield from (_term_sentence(model, name) for name in model.terms if name in leading)
    if len(model.terms) > len(leading):
        yield f"The other {text.count(len(model.terms) - len(leading), 'term')} had smaller shares of the fit."


def _r_squared(model: Model) -> str:
    return styled("_R_² = {}, adjusted _R_² = {}", apa.fraction(model.fit.r2), apa.fraction(model.fit.adj_r2))


def _term_sentence(model: Model, name: str) -> str:
    """A sentence on one term: a t test of a single coefficient, and otherwise an F test."""
    test = model.term_tests.to_dict("index")[name]
    first, *more = model.places[name]
    shown = naming.in_prose(model, name)
    column = model.columns[first]
    coefficient = model.coefficients.iloc[first]
    # The coefficient of a part holds at one value of the other, often one that no row has.
    is_part = name in model.interacting
    p = test["p"] if more or is_part else coefficient.p
    if math.isnan(p):
        return f"There is no test of {shown}."
    verdict = "significant" if p < model.options.alpha else "not significant"
    if more or is_part:
        overall = f"{verdict} overall (Type II test)" if is_part else verdict
        sentence = styled("The term {} was {}, {}.", shown, overall, _f_test(model, test["df"], test["f"], p))
        return joined([sentence, explaining.shape_sentence(model, name)]) if more else sentence
    estimate, se, interval = apa.with_spread(coefficient)
    level = display.confidence_label(model)
    size = styled("_B_ = {}, _SE_ = {}, {} CI {}", estimate, se, level, interval)
    t = styled("_t_({}) = {}, {}", str(model.covariance.df), apa.number(coefficient.t), apa.p_statement(p))
    return styled("The coefficient of {} was {}, {}, {}.", coefficient_labels(model)[column.name], verdict, size, t)


def _f_test(model: Model, df: int, f: float, p: float) -> str:
    return styled("_F_({}, {}) = {}, {}", str(df), str(model.covariance.df), apa.number(f), apa.p_statement(p))


def _check_sentences(findings: ReportFindings) -> Iterator[str]:
    """Sentences on the checks of the assumptions."""
    model = findings.model
    checks = model.report_card.checks
    passed = [check.title.lower() for check in checks if check.verdict == "ok"]
    if passed:
        yield f"Checks of {text.listing(passed)} gave no cause for concern."
    flagged = [check for check in checks if check.flagged]
    for check in flagged:
        verdict = "failed" if check.verdict == "fail" else "raised a doubt"
        significant = [str(test) for test in check.tests if test.p < model.options.alpha]
        evidence = f" ({'; '.join(significant)})" if significant else ""
        sentence = f"The check of {check.title.lower()} {verdict}{evidence}. {check.message}"
        yield apa.restyled(findings.labelled(sentence))
    unknown = [check.title.lower() for check in checks if check.verdict == "unknown"]
    if unknown:
        yield f"We could not check {text.listing(unknown, 'or')}."
