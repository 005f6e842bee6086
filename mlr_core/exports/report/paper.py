"""The results section of a paper, in the style of APA 7."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import pandas as pd

from mlr_core import capabilities, text
from mlr_core.comparing import models_table
from mlr_core.comparing.table import BETA_OF_PARTS, references, spelt_out
from mlr_core.exploring.descriptives import Description
from mlr_core.exports.answers import section_for
from mlr_core.exports.report.choices import Choices
from mlr_core.exports.report.findings import Findings
from mlr_core.exports.report.results import results
from mlr_core.model import Model
from mlr_core.printing import apa, display, naming
from mlr_core.printing.conditions import conditions
from mlr_core.printing.document import Block, Column, Document, Paragraph, Section, Table
from mlr_core.printing.styled import styled

_MOST_CORRELATED = 12


def paper(findings: Findings, choices: Choices) -> Document:
    model, wanted = findings.model, choices.wanted
    words: list[Block] = list(map(Paragraph, results(findings))) if "results" in wanted else []
    tables: list[Table] = []
    if "descriptives" in wanted and (reason := capabilities.why_not("exploring", model.source)):
        words.append(Paragraph(f"There is no table of descriptives. {reason}", "quiet"))
    elif "descriptives" in wanted:
        tables += [_descriptives(model), *_frequencies(model)]
    if "coefficients" in wanted:
        tables.append(_regression(model))
    if "comparison" in wanted and choices.compared:
        tables.append(models_table(choices.compared, replace(choices.compared.layout, apa=True)))
    for question in choices.questions if "questions" in wanted else ():
        section = section_for(model, question, charts=False)
        said, *notes = (each.text for each in section.blocks if isinstance(each, Paragraph))
        words.append(Paragraph(apa.restyled(said)))
        tables += [_restyled(each, section.title, notes) for each in section.blocks if isinstance(each, Table)]
    numbered = [replace(table, label=f"Table {number}") for number, table in zip(count(1), tables)]
    opening = [Section("Results" if choices.title else "", words)] if words else []
    return Document([*opening, *numbered], choices.title or "Results", apa=True)


def _descriptives(model: Model) -> Table:
    design = model.own_design
    numbers = (each.variable.column for each in design.codings if not (each.levels or each.ranks))
    names = [
        name for name in dict.fromkeys([model.target.column, *numbers]) if model.rows.block[name].dtype.kind != "M"
    ]
    frame = pd.DataFrame({name: model.rows.column(name) for name in names})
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
        ("" if place else model.labels.variable(coding.variable), level, rows)
        for coding in model.own_design.codings
        if len(coding.levels) <= naming.MOST_LEVELS_SPELT_OUT
        for place, (level, rows) in enumerate(zip(coding.levels, coding.counts, strict=True))
    ]
    if rows:
        names, levels, counts = zip(*rows, strict=True)
        shares = [text.fixed(100 * each / model.n, 1) for each in counts]
        figures = [Column(styled("_n_"), counts, "number"), Column("%", shares, "number")]
        yield Table([Column("Variable", names), Column("Level", levels), *figures], "Frequencies of the Categories")


def _regression(model: Model) -> Table:
    rows: list[tuple[str, ...]] = []
    holds, tests = conditions(model, model.labels), model.term_tests
    for name, found in spelt_out(model).to_dict("index").items():
        decimals = apa.decimals_for(found["estimate"], found["se"])
        estimate, se, low, high = (apa.number(found[each], decimals) for each in ("estimate", "se", "low", "high"))
        label = found["label"] + (f" ({holds[str(name)]})" if name in holds else "")
        spread = ("withheld", "") if name in model.withheld else (se, f"[{low}, {high}]")
        beta = "" if name == "Intercept" else apa.number(found["beta"])
        rows.append(
            (label, estimate + apa.stars(found["p"]), *spread, beta, apa.number(found["t"]), apa.p_value(found["p"]))
        )
    for name in naming.folded(model):
        p = apa.p_value(tests.p[name]) if name in tests.index else ""
        rows.append((naming.folded_name(model, name), "Yes", "", "", "", "", p))
    rows += [(f"{model.labels.name(each)} (absorbed)", "Yes", *[""] * 5) for each in model.choices.preparing.absorb]
    interval = f"{display.confidence_label(model)} CI"
    headings = ("Predictor", styled("_B_"), styled("_SE_"), interval, "β", styled("_t_"), styled("_p_"))
    columns = [
        Column(each, [row[at] for row in rows], "centred" if at else "words") for at, each in enumerate(headings)
    ]
    notes = [
        styled("_R_² = {}, adjusted _R_² = {}.", apa.fraction(model.fit.r2), apa.fraction(model.fit.adj_r2)),
        *display.basis(model),
        "CI = confidence interval. For β, numbers are standardised and dummies stay 0 or 1.",
        *([BETA_OF_PARTS] if holds else []),
        *references([model]),
        *map(naming.relabelling(model), model.notes),
        apa.STARS_NOTE,
    ]
    return Table(columns, f"Regression of {naming.target(model, unit=True)}", apa.note(*dict.fromkeys(notes)))


def _restyled(table: Table, title: str, notes: list[str]) -> Table:
    """A table of an answer, with its figures as APA has them."""
    columns = []
    for column in table.columns:
        figures = [cell for cell in column.cells if not isinstance(cell, str)]
        if figures:
            decimals = max(apa.decimals_for(each, 0) for each in figures)
            cells = [apa.p_value(each) if column.kind == "p" else apa.number(each, decimals) for each in figures]
            columns.append(Column(column.heading, cells, "centred"))
        else:
            columns.append(column)
    return Table(columns, f"{title}: {table.caption}", apa.note(*table.notes, *notes))
