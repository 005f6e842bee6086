"""The calculator, recalculated by LibreOffice. openpyxl types the inputs and drops every stored result."""

import io
import subprocess
from functools import cache

import numpy as np
import openpyxl
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core import samples
from mlr_core.analysis.study import Study
from mlr_core.exports.workbook import workbook_bytes
from mlr_core.exports.workbook.calculator import BEYOND, NO_PREDICTION, UNLIKE
from tests.exports.kinds_of_model import KINDS, LEVELS, NAMES, frame, model_of, study

needs_office = pytest.mark.needs("soffice")
CALCULATED = [kind for kind in KINDS if not kind.startswith(("hc", "hac", "logistic_h", "logistic_two"))]
RESULTS = ("B4", "B6", "C6", "B5", "C5")
UNUSABLE = {
    "unknown_level": ("plain", {"g": "east"}),
    "wildcard": ("plain", {"g": "n*"}),
    "blank_level": ("plain", {"g": None}),
    "blank_number": ("plain", {"z": None}),
    "words_for_a_number": ("plain", {"x": "five"}),
    "no_blank_though_unread": ("cleaned", {"holed": "1,5"}),
    "log_of_zero": ("transforms", {"x": 0}),
    "blank_date": ("dates", {"day": None}),
}
TYPED = {
    "as_saved": ("dates", {}),
    "as_saved_weighted": ("awkward", {}),
    "as_saved_aliased": ("empty_cell", {}),
    "merged_level": ("cleaned", {"shop": "lone", "size": "LARGE ", "firm": 7}),
    "filled": ("cleaned", {"holed": None}),
    "as_saved_logistic": ("logistic_robust", {}),
    "starred_level": ("awkward", {NAMES[2]: "~?"}),
    "formula_level": ("awkward", {NAMES[2]: "=2+2"}),
    "no_weight": ("cluster", {"w": None}),
    "out_of_range": ("plain", {"x": 30}),
    "unseen_pair": ("empty_cell", {"g": "west", "nested": "yes"}),
    "odd_pair": ("overlapping", {"x": 8.5, "near": 2}),
    "confidence": ("plain", {"Confidence": 0.5}),
}
ON_THRESHOLDS = range(12)


@cache
def workbook(kind):
    return workbook_bytes(model_of(kind))


def opened(content, **options):
    return openpyxl.load_workbook(io.BytesIO(content), **options)


def input_cells(sheet, model):
    names = [each.column for each in model.own_design.inputs] + [model.design.weights] * bool(model.design.weights)
    first = next(cell.row for cell in sheet["A"] if cell.value == "Input") + 1
    return {name: sheet.cell(row, 2) for row, name in enumerate(dict.fromkeys(names), first)}


def a_row(kind):
    return model_of(kind).rows.block.iloc[[10]]


def typed_in(kind, changes):
    book = opened(workbook(kind))
    cells = input_cells(book["Calculator"], model_of(kind)) | {"Confidence": book["Calculator"]["B8"]}
    for name, value in changes.items():
        if name in cells:
            cells[name].value = str(value.date()) if name == "old" else value
            cells[name].data_type = "s" if isinstance(cells[name].value, str) else cells[name].data_type
    return book


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    cases = {kind: (kind, a_row(kind).to_dict("records")[0]) for kind in CALCULATED} | UNUSABLE | TYPED
    rows = model_of("thresholds").rows.block.to_dict("records")
    cases |= {f"threshold{row}": ("thresholds", rows[row]) for row in ON_THRESHOLDS}
    for name, (kind, changes) in cases.items():
        typed_in(kind, changes).save(folder / f"{name}.xlsx")
    command = [
        "soffice",
        f"-env:UserInstallation={(folder / 'profile').as_uri()}",
        "--headless",
        "--convert-to",
        "xlsx",
    ]
    subprocess.run([*command, "--outdir", folder / "out", *folder.glob("*.xlsx")], check=True, capture_output=True)
    return cache(lambda name: openpyxl.load_workbook(folder / "out" / f"{name}.xlsx", data_only=True))


def results(book):
    return [book["Calculator"][cell].value for cell in RESULTS]


def expected(kind, book, confidence=None):
    case = {name: [cell.value] for name, cell in input_cells(book["Calculator"], model_of(kind)).items()}
    return model_of(kind).predict(pd.DataFrame(case, index=[0]), confidence).iloc[0]


@needs_office
@pytest.mark.parametrize("kind", CALCULATED)
def test_the_formulas_give_the_models_prediction_and_both_intervals(kind, recalculated):
    ours = model_of(kind).predict(a_row(kind)).iloc[0]
    # openpyxl saves 16 digits, which moves a shift of ten billion.
    found = [np.nan if each == "–" else each for each in results(recalculated(kind))]
    np.testing.assert_allclose(found, ours.iloc[:5].astype(float), 1e-7 if "far" in kind else 1e-9)
    assert not recalculated(kind)["Calculator"]["A7"].value.strip()


@needs_office
@pytest.mark.parametrize("row", ON_THRESHOLDS)
def test_the_formulas_take_decimals_and_days_as_the_model_does(row, recalculated):
    model = model_of("thresholds")
    ours = model.predict(model.rows.block.iloc[[row]]).iloc[0]
    np.testing.assert_allclose(results(recalculated(f"threshold{row}")), ours.iloc[:5].astype(float), 1e-9)


def longest_formula(content):
    cells = (cell.value for sheet in opened(content) for row in sheet.iter_rows() for cell in row)
    return max(len(getattr(cell, "text", str(cell))) for cell in cells)


def test_no_formula_grows_with_a_list():
    assert longest_formula(workbook("long_expressions")) < 1_000


@needs_office
@pytest.mark.parametrize("name", UNUSABLE)
def test_an_unusable_input_gives_no_number(name, recalculated):
    book = recalculated(name)
    assert results(book) == ["–"] * 5
    assert book["Calculator"]["A7"].value == NO_PREDICTION
    kind, changes = UNUSABLE[name]
    cells = input_cells(book["Calculator"], model_of(kind))
    assert [name for name, cell in cells.items() if cell.offset(0, 2).value.strip()] == list(changes)


@needs_office
@pytest.mark.parametrize("name", ["merged_level", "filled", "starred_level", "formula_level", "confidence"])
def test_typed_values_mean_what_they_do_in_the_model(name, recalculated):
    book, (kind, changes) = recalculated(name), TYPED[name]
    ours = expected(kind, book, changes.get("Confidence"))
    np.testing.assert_allclose(results(book), ours.iloc[:5].astype(float), rtol=1e-9)


@needs_office
def test_without_a_weight_only_the_interval_for_one_case_is_withheld(recalculated):
    assert [isinstance(each, float) for each in results(recalculated("no_weight"))] == [True] * 3 + [False] * 2


@needs_office
@pytest.mark.parametrize(("name", "warning"), [("out_of_range", BEYOND), ("unseen_pair", UNLIKE), ("odd_pair", UNLIKE)])
def test_extrapolation_is_flagged_as_it_is_by_the_model(name, warning, recalculated):
    book = recalculated(name)
    assert book["Calculator"]["A7"].value.startswith(warning)
    assert "extrapolation" in expected(TYPED[name][0], book).status


@needs_office
@pytest.mark.parametrize("name", [name for name in TYPED if name.startswith("as_saved")])
def test_every_stored_result_is_what_its_formula_gives(name, recalculated):
    stored, fresh = opened(workbook(TYPED[name][0]), data_only=True), recalculated(name)
    for sheet in ("Calculator", "Workings"):
        for row in stored[sheet].iter_rows():
            for cell in row:
                again = fresh[sheet][cell.coordinate].value
                if isinstance(cell.value, float | int):
                    assert again == pytest.approx(cell.value, rel=1e-9, abs=1e-9), cell
                elif isinstance(cell.value, str) and cell.column > 2:
                    assert (again or "").strip() == cell.value.strip(), cell


def words_in(book, sheet):
    return [cell for row in book[sheet].iter_rows() for cell in row if isinstance(cell.value, str)]


def test_users_text_is_never_a_formula_nor_inside_one():
    book = opened(workbook("awkward"))
    cells = [cell for sheet in book.sheetnames for cell in words_in(book, sheet)]
    assert {cell.data_type for cell in cells if cell.value in (*NAMES, *LEVELS)} == {"s"}
    assert {"=1+1", "=2+2", "<r>x</r>"} <= {cell.value for cell in cells}
    assert not [cell for cell in cells if cell.data_type == "f" and any(name in cell.value for name in NAMES[:5])]


def test_levels_are_offered_in_a_drop_down():
    book = opened(workbook("plain"))
    (rule,) = (each for each in book["Calculator"].data_validations.dataValidation if each.type == "list")
    assert str(rule.sqref) == input_cells(book["Calculator"], model_of("plain"))["g"].coordinate
    sheet, cells = rule.formula1.split("!")
    assert [cell.value for (cell,) in book[sheet][cells]] == ["north", "south", "west"]


def test_a_failed_variance_check_and_a_selection_travel_with_the_calculator():
    book = opened(workbook_bytes(study("y ~ x * h + z + g").select("backward").model))
    said = " ".join(cell.value for cell in words_in(book, "Calculator"))
    assert "equal-variance check failed" in said
    assert "chosen by looking at the data" in said
    assert "classical standard errors" in said
    assert "p (optimistic)" in [cell.value for cell in words_in(book, "Coefficients")]


def test_the_tables_hold_numbers_with_every_digit():
    rows = {row[0]: row[1:7] for row in opened(workbook("far"))["Coefficients"].iter_rows(values_only=True)}
    for name, figures in model_of("far").coefficients.iterrows():
        assert list(rows[name]) == figures.tolist()


def test_an_exact_fit_has_a_prediction_and_no_intervals():
    book = opened(workbook_bytes(Study(frame(), formula="total ~ x + z").model), data_only=True)
    assert isinstance(results(book)[0], float)
    assert results(book)[1:] == ["–"] * 4


def test_the_calculator_speaks_in_labels_and_units(tmp_path):
    model = mlr.Study(samples.startups(), "Profit").fit(["R&D Spend"])
    mlr.Report(model, labels={"R&D Spend": "Research"}, units={"R&D Spend": "$", "Profit": "$"}).save(
        tmp_path / "m.xlsx"
    )
    names = [cell.value for cell in openpyxl.load_workbook(tmp_path / "m.xlsx")["Calculator"]["A"]]
    assert "Predicted Profit ($)" in names and names[-1] == "Research ($)"
