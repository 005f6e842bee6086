"""A report as the person who receives it reads it."""

import io
import re
from collections import Counter
from functools import cache

import docx
import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.choices.expressions import parse
from mlr_core.choices.labels import NO_LABELS
from mlr_core.exports import formats
from mlr_core.exports.report.for_readers import without_advice
from mlr_core.model.printing import plain_names
from mlr_core.model.printing.document import Document, Figure, Items, Paragraph, Section, Table, flattened

FORMULAS = [
    "price ~ ns(age, 3) + area * shore + I(area >= 150) * shore + town",
    'log(price) ~ log(area) + I(area^2) + age * garage + garage * bays + I(town in ["a", "b"]) + log(bays + 1)',
    "sqrt(price) ~ I(min(area, 200)) + I(area / (age + 1)) + ns(age, 2):shore + town * garage + rooms + beds + others",
]


@cache
def houses(n=900):
    """Houses without a garage have no bays, and no house of town c has a garage."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"area": random.lognormal(5, 0.3, n).round(), "age": random.integers(0, 90, n)})
    rows["town"] = random.choice(list("abc"), n)
    rows["shore"] = (random.random(n) < 0.15) * 1
    rows["garage"] = np.where(rows.town == "c", "none", random.choice(["none", "joined", "apart"], n))
    rows["bays"] = np.where(rows.garage == "none", 0, random.integers(1, 5, n))
    rows["beds"], rows["others"] = random.integers(1, 6, (2, n))
    rows["rooms"] = rows.beds + rows.others
    worth = 300 + rows.area - (rows.age - 40) ** 2 / 30 + rows.shore * (80 + 200 * (rows.area >= 150))
    worth += rows.bays * np.where(rows.garage == "joined", 60, 10) + 30 * (rows.town == "c") + 8 * rows.beds
    return rows.assign(price=1000 * worth * random.lognormal(0, 0.05, n)).sort_values("price")


@cache
def report(formula):
    return mlr.Report(mlr.Study(houses(), formula=formula), allow_rare_rows=True)


def texts(document):
    """Each piece of text, and whether it is prose rather than a name in a table, a chart or the equation."""
    for block, _ in flattened(document.blocks):
        match block:
            case Section():
                yield block.title, True
            case Paragraph():
                yield block.text, block.style != "equation"
            case Items():
                yield from ((line, True) for line in block.lines)
            case Table():
                yield from ((note, True) for note in block.notes)
                yield from ((cell, cell.endswith(".")) for row in block.rows for cell in row)
            case Figure():
                yield block.caption, True
                yield from ((tick, False) for tick in block.chart.layout.yaxis.ticktext or ())


def sentences(formula):
    prose = (words for words, is_prose in texts(report(formula).document) if is_prose)
    return [sentence for words in prose for sentence in re.split(r"(?<=\.) ", words) if sentence]


@pytest.mark.parametrize("formula", FORMULAS)
def test_it_has_no_formula_syntax_no_instruction_and_no_sentence_twice(formula):
    everything = " | ".join(words for words, _ in texts(report(formula).document))
    assert not re.findall(r"\bI\(|\bns\(|\w:[a-zI]|`|>=|==", everything)
    assert not [sentence for sentence in sentences(formula) if re.search(r"(log|sqrt)\(|\w\[", sentence)]
    assert not re.findall(r"take one of those|choose the|may help|avoids this|workbook|milder doubt\.", everything)
    assert not [sentence for sentence, count in Counter(sentences(formula)).items() if count > 1 and len(sentence) > 70]


def value_of(words):
    return words.strip("“”") if words.startswith("“") else float(words.replace(",", ""))


def rows_near(column, value):
    values = houses()[column]
    return values == value if isinstance(value, str) else (values - value).abs() <= values.std() / 2


@pytest.mark.parametrize("formula", FORMULAS)
def test_every_sentence_speaks_of_cases_that_exist(formula):
    value = r"(“[^”]*”|\d[\d,]*(?:\.\d+)?)"
    checked = 0
    for sentence in [*sentences(formula), *report(formula).model.drivers().sentence]:
        move = re.search(rf"(\w+) (?:from {value} to {value}|{value} rather than {value})", sentence)
        if move is None or move[1] not in houses():
            assert not re.search(r"\b[Ww]here \w+ is", sentence), sentence
            continue
        held = [(None, None)]
        for name, words in re.findall(rf"where (\w+) is {value}", sentence):
            held.append((held[-1][0] if name == "it" else name, value_of(words)))
        for end in filter(None, move.groups()[1:]):
            for name, side in held:
                like = rows_near(move[1], value_of(end)) & (True if name is None else rows_near(name, side))
                assert like.sum() >= 3, sentence
                checked += name is not None
    assert checked


def test_the_managers_page_tells_a_tail_once_and_names_a_milder_doubt():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"x": random.uniform(0, 10, 1600)})
    rows["y"] = 100 * rows.x + random.normal(0, 10, 1600) + 300 * (np.arange(1600) % 16 == 0)
    document = mlr.Report(mlr.Study(rows, target="y"), sections=["summary"]).document
    page = " ".join(words for words, _ in texts(document))
    assert "(three times in four), but one in sixteen is over 100 too low." in page
    assert "uneven" not in page
    rows["y"] = 100 * rows.x + random.normal(0, 10, 1600) + 70 * (rows.index == 5)
    document = mlr.Report(mlr.Study(rows, target="y"), sections=["summary"]).document
    assert "on outliers (a few rows are unusual)" in " ".join(words for words, _ in texts(document))


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("a >= 30 and not (b < 2)", "a at least 30 and not (b under 2)"),
        ("(a + b)^2 / c", "(a + b) squared ÷ c"),
        ("a - (b - c)", "a − (b − c)"),
        ("min(a, 1300)", "a capped at 1300"),
        ("lag(log(a), 12)", "log of a 12 periods earlier"),
        ('g in ["x", "y"]', "g is x or y"),
    ],
)
def test_an_expression_in_words_keeps_its_meaning(expression, words):
    assert plain_names.of_expression(parse(expression), NO_LABELS) == words


def test_a_finding_after_a_semicolon_is_no_instruction():
    finding = "“a; use b” lies far out; no single row steers the coefficients."
    assert without_advice(finding) == finding


def test_word_keeps_the_last_lines_of_a_page_together():
    lines = [f"Line {number}: {'word ' * 20}" for number in range(40)]
    document = Document([Section("", [Items(lines)], own_page=True), Section("More", [Items(lines)])])
    kept = [
        each.paragraph_format.keep_with_next
        for each in docx.Document(io.BytesIO(formats.written(document, ".docx"))).paragraphs
    ]
    assert kept[:30] == [None] * 30
    assert kept[36:40] == kept[-4:] == [True, True, True, False]


def test_an_input_that_cannot_vary_in_the_typical_case_is_read_where_it_can():
    model = mlr.Study(houses(), formula="price ~ garage * bays + area").model
    assert model.inputs.typical()["garage"] == "none"
    table = model.drivers()
    assert table.start.bays > 0
    assert "where garage is “joined”" in table.sentence.bays
    assert "none" not in (table.start.garage, table.end.garage)


def test_a_calculation_keeps_its_brackets_in_the_equation():
    document = report("price ~ I(area + age) + rooms + beds + others").document
    written = [words for words, _ in texts(document)]
    assert any(words.startswith("price = ") and "× (area + age) " in words for words in written)
    assert "area + age" in written
    assert " ".join(written).count("It cannot be told apart from “others”") == 1


def test_a_report_names_the_columns_that_were_not_tried_for_their_blanks():
    rows = houses()[["area", "age", "price"]].assign(age=lambda rows: rows.age.mask(rows.index % 2 == 0))
    document = mlr.Report(mlr.Study(rows, target="price")).document
    assert "Not tried, for having too many blanks: “age”." in [words for words, _ in texts(document)]
