"""The tables of a paper's results, in the style of APA 7."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from mlr_core.analysis.exploring.descriptives import Description
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.choices.recipe import Variable
from mlr_core.explaining import blocks as block_wording
from mlr_core.explaining.coefficient_rows import spelt_out
from mlr_core.exports.report.findings import ReportFindings
from mlr_core.exports.report.paper_text import filling_sentence, joint_test, paper_for
from mlr_core.model.fitting import describing
from mlr_core.model.printing import apa, display, naming, prose
from mlr_core.model.printing import apa_statistics as statistics
from mlr_core.model.printing.document import Column, Table, columns_of
from mlr_core.model.printing.styled import Styled, styled
from mlr_core.questions.blocks import Blocks

_MOST_CORRELATED = 12


def descriptive_tables(model: Model) -> list[Table]:
    """The table of means, deviations and correlations, and any of frequencies."""
    return [*_descriptives_tables(model), *_frequency_tables(model)]


def steps_table(blocks: Blocks[Model]) -> Table:
    """The table of what each step of a hierarchical regression adds."""
    table = block_wording.steps_table(blocks, as_apa=True)
    return replace(table, caption="Steps of the Hierarchical Regression", notes=apa.note(*table.notes))


def _descriptives_tables(model: Model) -> list[Table]:
    """The table of means, standard deviations and correlations of the target and the numeric predictors, if any."""
    design = model.own_design
    numbers = (coding.variable.column for coding in design.codings if not (coding.levels or coding.ranks))
    frame = pd.DataFrame({name: model.rows.column(name) for name in (*paper_for(model).numeric_targets, *numbers)})
    frame = frame.select_dtypes(exclude=["datetime", "datetimetz"])
    names = list(frame.columns)
    if not names:
        return []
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
        Column(
            "Variable",
            [
                f"{place}. {prose.variable(model, Variable(column=name), unit=True)}"
                for place, name in enumerate(names, 1)
            ],
        ),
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
        return [Table(columns, "Mean and Standard Deviation", apa.note(*notes))]
    return [Table(columns, "Means, Standard Deviations, and Correlations", apa.note(*notes, apa.STARS_NOTE))]


def _frequency_tables(model: Model) -> Iterator[Table]:
    """The table of each category's levels with their counts, if the model has a category."""
    counts_by_variable = [(naming.outcome(model), paper_for(model).outcome_counts)]
    counts_by_variable += [
        (prose.variable(model, coding.variable), dict(zip(coding.levels, coding.counts, strict=True)))
        for coding in model.own_design.codings
        if len(coding.levels) <= naming.MOST_LEVELS_SPELT_OUT
    ]
    rows = [
        ("" if place else variable, level, count, text.fixed(100 * count / model.n, 1))
        for variable, counts in counts_by_variable
        for place, (level, count) in enumerate(counts.items())
    ]
    if rows:
        columns = columns_of(("Variable", "Level", styled("_n_"), "%"), rows, "number", 2)
        yield Table(columns, "Frequencies of the Categories")


def regression_table(findings: ReportFindings) -> Table:
    """The regression table: B, SE, interval, β, t and p for each coefficient, at each step if there are several."""
    model = findings.model
    steps = findings.blocks.models if findings.blocks else {"": model}
    rows = []
    for name, step in steps.items():
        if name:
            rows.append([Styled.of([(name, True)]), *[""] * 6])
        rows += _coefficient_rows(step)
    paper = paper_for(model)
    sizes = paper.size_headings
    headings = ("Predictor", styled("_B_"), styled("_SE_"), *sizes, statistics.single_symbol(model), styled("_p_"))
    has_joint_tests = any(len(places) > 1 for places in model.places.values())
    notes = [
        "" if findings.blocks else styled("{}.", paper.r_squared),
        *display.basis(model),
        filling_sentence(model),
        paper.abbreviations,
        styled("A _p_ without a coefficient is that of the whole term's joint test.") if has_joint_tests else "",
        *paper.size_notes,
        *map(naming.relabelling(model), model.notes),
        apa.STARS_NOTE,
    ]
    kind = "Hierarchical " if findings.blocks else ""
    caption = f"{kind}{paper.title} of {naming.event(model)}"
    return Table(columns_of(headings, rows, "centred"), caption, apa.note(*filter(None, dict.fromkeys(notes))))


def _coefficient_rows(model: Model) -> Iterator[list[str]]:
    """Yield a row for each coefficient. A term of several has a row with their joint test too, or only that."""
    paper = paper_for(model)
    listed = dict(spelt_out(model).iterrows())
    first_of = {places[0]: name for name, places in model.places.items() if len(places) > 1}
    for place, column in enumerate(model.columns):
        if column.name not in listed:
            continue
        if place in first_of:
            yield [prose.term(model, first_of[place]), *[""] * 5, _joint_p(model, first_of[place])]
        coefficient = listed[column.name]
        estimate, se, _ = apa.with_spread(coefficient)
        is_withheld = column.name in model.withheld
        if is_withheld:
            se = "withheld"
        sizes = paper.size_cells(coefficient, is_intercept=not column.parts, is_withheld=is_withheld)
        test = (apa.number(coefficient.t), apa.p_value(coefficient.p))
        label = prose.coefficient(model, column, reference=True)
        yield [label, estimate + apa.stars(coefficient.p), se, *sizes, *test]
    for name in naming.folded(model):
        p = _joint_p(model, name) if name in model.places else ""
        yield [prose.term(model, name), "Yes", *[""] * 4, p]
    yield from ([term.label, "Yes", *[""] * 5] for term in describing.unlisted_terms(model))


def _joint_p(model: Model, name: str) -> str:
    return apa.p_value(model.p_of(joint_test(model, name)))


def restyled(column: Column) -> Column:
    """A column of an answer's table, with its figures written as APA has them."""
    decimals = [apa.decimals_for(cell, 0) for cell in column.cells if not isinstance(cell, str)]
    if not decimals:
        return column
    written = apa.p_value if column.kind == "p" else partial(apa.number, decimals=max(decimals))
    cells = [cell if isinstance(cell, str) else written(cell) for cell in column.cells]
    return Column(column.heading, cells, "centred")
