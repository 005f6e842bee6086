"""The results section of a paper, in the style of APA 7."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from mlr_core import capabilities, text
from mlr_core.comparing import models_table
from mlr_core.comparing.table import BETA_OF_PARTS, absorbed_labels, references, spelt_out
from mlr_core.exploring.descriptives import Description
from mlr_core.exports.report.contents import section_for
from mlr_core.exports.report.findings import Findings
from mlr_core.exports.report.results import r_squared, results
from mlr_core.model import Model
from mlr_core.printing import apa, display, naming
from mlr_core.printing.document import Block, Column, Document, Paragraph, Section, Table, columns_of
from mlr_core.printing.styled import styled
from mlr_core.printing.tables import coefficient_labels

_MOST_CORRELATED = 12


def paper(findings: Findings, wanted: Collection[str], title: str) -> Document:
    model = findings.model
    words: list[Block] = [*results(findings)] if "results" in wanted else []
    tables: list[Table] = []
    if "descriptives" in wanted and (reason := capabilities.why_not("exploring", model.source)):
        words.append(Paragraph(f"There is no table of descriptives. {reason}", "quiet"))
    elif "descriptives" in wanted:
        tables += [_descriptives(model), *_frequencies(model)]
    if "coefficients" in wanted:
        tables.append(_regression(model))
    if "comparison" in wanted and findings.compared:
        tables.append(models_table(findings.compared, replace(findings.compared.layout, apa=True)))
    for question in findings.questions if "questions" in wanted else ():
        section = section_for(model, question, charts=False)
        said, *notes = (each.text for each in section.blocks if isinstance(each, Paragraph))
        words.append(Paragraph(apa.restyled(said)))
        for table in (each for each in section.blocks if isinstance(each, Table)):
            columns = list(map(_restyled, table.columns))
            tables.append(Table(columns, f"{section.title}: {table.caption}", apa.note(*table.notes, *notes)))
    numbered = [replace(table, label=f"Table {number}") for number, table in enumerate(tables, 1)]
    opening = [Section("Results" if title else "", words)] if words else []
    return Document([*opening, *numbered], title or "Results", apa=True)


def _descriptives(model: Model) -> Table:
    design = model.own_design
    numbers = (each.variable.column for each in design.codings if not (each.levels or each.ranks))
    frame = pd.DataFrame({name: model.rows.column(name) for name in (model.target.column, *numbers)})
    frame = frame.select_dtypes(exclude=["datetime", "datetimetz"])
    names = list(frame.columns)
    found = Description(frame, dict.fromkeys(names, "number"))
    means, deviations = found.columns["mean"], found.columns["sd"]
    decimals = list(map(apa.decimals_for, means, deviations))
    correlated = names[:-1] if len(names) <= _MOST_CORRELATED else names[:1]
    pairs = found.correlations[["first", "second", "r", "p"]].to_numpy()
    cells = {(first, second): apa.fraction(r) + apa.stars(p) for first, second, r, p in pairs}
    cells |= {(name, name): "—" for name in names}
    columns = [
        Column("Variable", [f"{place}. {model.labels.axis(name)}" for place, name in enumerate(names, 1)]),
        Column(styled("_M_"), list(map(apa.number, means, decimals)), "number"),
        Column(styled("_SD_"), list(map(apa.number, deviations, decimals)), "number"),
        *(
            Column(str(at), [cells.get((one, other), "") for other in names], "centred")
            for at, one in enumerate(correlated, 1)
        ),
    ]
    notes: list[str] = [styled("_N_ = {}.", f"{model.n:,}")]
    if model.design.weights:
        notes.append("The figures are not weighted.")
    if found.columns.missing.any():
        notes.append("Blanks that the model filled are left out here, pair by pair.")
    if not correlated:
        return Table(columns, "Mean and Standard Deviation", apa.note(*notes))
    return Table(columns, "Means, Standard Deviations, and Correlations", apa.note(*notes, apa.STARS_NOTE))


def _frequencies(model: Model) -> Iterator[Table]:
    rows = [
        ("" if place else model.labels.variable(coding.variable), level, rows, text.fixed(100 * rows / model.n, 1))
        for coding in model.own_design.codings
        if len(coding.levels) <= naming.MOST_LEVELS_SPELT_OUT
        for place, (level, rows) in enumerate(zip(coding.levels, coding.counts, strict=True))
    ]
    if rows:
        columns = columns_of(("Variable", "Level", styled("_n_"), "%"), rows, "number", 2)
        yield Table(columns, "Frequencies of the Categories")


def _regression(model: Model) -> Table:
    rows, labels, tests = [], coefficient_labels(model), model.term_tests
    for name, found in spelt_out(model).iterrows():
        estimate, *spread = apa.with_spread(found)
        spread = ["withheld", ""] if name in model.withheld else spread
        beta, test = "" if name == "Intercept" else apa.number(found.beta), (apa.number(found.t), apa.p_value(found.p))
        rows.append([labels[str(name)], estimate + apa.stars(found.p), *spread, beta, *test])
    for name in naming.folded(model):
        p = apa.p_value(tests.p[name]) if name in tests.index else ""
        rows.append([naming.folded_name(model, name), "Yes", "", "", "", "", p])
    rows += [[label, "Yes", "", "", "", "", ""] for label in absorbed_labels(model)]
    interval = f"{display.confidence_label(model)} CI"
    headings = ("Predictor", styled("_B_"), styled("_SE_"), interval, "β", styled("_t_"), styled("_p_"))
    notes = [
        styled("{}.", r_squared(model)),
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
    """Of an answer's table, with its figures as APA has them."""
    if not (decimals := [apa.decimals_for(cell, 0) for cell in column.cells if not isinstance(cell, str)]):
        return column
    written = apa.p_value if column.kind == "p" else partial(apa.number, decimals=max(decimals))
    cells = [cell if isinstance(cell, str) else written(cell) for cell in column.cells]
    return Column(column.heading, cells, "centred")
