"""Handing the equation over: what is refused, what the code needs, and `regress export`."""

import ast
import io
import sqlite3
import sys
from contextlib import closing

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_app.cli import main
from mlr_core.base.errors import ChoiceError, DisclosureError
from mlr_core.choices.recipe import Reading
from mlr_core.exports.equation import DIALECTS, dialects, python, r
from mlr_core.exports.equation.tree import MEANINGS, READINGS
from mlr_core.exports.workbook import cells, workbook_bytes
from tests.equation.engines import Python
from tests.exports.kinds_of_model import frame, model_of, study
from tests.series.tables import weekly

for_both = pytest.mark.parametrize("export", [mlr.Model.to_sql, mlr.Model.to_python])


def test_every_language_spells_every_operation():
    languages = [python._TEMPLATES, r._TEMPLATES, cells._TEMPLATES]
    for templates in [*languages, *(dialects.TEMPLATES | each.templates for each in DIALECTS.values())]:
        assert {*MEANINGS, *READINGS} - set(templates) <= {"sum"}


@for_both
def test_a_model_that_gives_a_row_away_needs_accepting(export):
    model = study("y ~ x + shop").model
    with pytest.raises(DisclosureError, match="Row 1 could be recovered"):
        export(model)
    assert "lone" in export(model, allow_rare_rows=True)


@for_both
def test_so_does_the_offset_of_a_pair_of_rows(export):
    with pytest.raises(DisclosureError, match="60 levels of “firm” with under 3 rows"):
        export(mlr.Study(frame().assign(firm=np.arange(120) // 2), formula="y ~ x | firm").model)
    assert export(mlr.Study(frame().assign(firm=np.arange(120) // 3), formula="y ~ x | firm").model)


@for_both
def test_the_code_holds_nothing_of_terms_that_are_off(export):
    assert "north" not in export(study("y ~ x + g").fit(["x"]))


@for_both
@pytest.mark.parametrize("term", ["lag(price, 1)", "diff(price)", "adstock(tv, 0.5)"])
def test_terms_that_look_back_are_refused_while_they_are_on(export, term):
    series = mlr.Study(weekly(), formula=f"sales ~ price + {term}")
    with pytest.raises(ChoiceError, match="does not work with lags or carry-over"):
        export(series.model)
    assert "price" in export(series.fit(["price"]))


def test_two_long_names_that_postgresql_would_cut_to_one_are_refused():
    data = frame()[["y", "x", "z"]].rename(columns={"x": "a" * 63 + "x", "z": "a" * 63 + "z"})
    with pytest.raises(ChoiceError, match="PostgreSQL cannot tell"):
        mlr.Study(data, "y").model.to_sql(dialect="postgres")


@pytest.mark.parametrize(("table", "dialect"), [("", "duckdb"), (None, "duckdb"), ([], "duckdb"), ("rows", "oracle")])
def test_a_bad_table_or_dialect_is_refused(table, dialect):
    with pytest.raises(ChoiceError):
        model_of("plain").to_sql(table, dialect)


@pytest.mark.parametrize(("table", "created"), [("main.rows", "rows"), (["a.b"], '"a.b"'), ("order", '"order"')])
def test_a_table_is_found_by_its_name(table, created):
    with duckdb.connect() as database:
        database.execute(f"CREATE TABLE {created} AS SELECT 2 AS x")
        assert database.sql(model_of("log1p").to_sql(table)).columns == ["x", "predicted"]


def test_an_input_called_predicted_keeps_its_column():
    model = mlr.Study(frame()[["y", "x"]].rename(columns={"x": "Predicted"}), "y").model
    with duckdb.connect() as database:
        database.execute("CREATE TABLE new_rows AS SELECT 2 AS Predicted")
        assert database.sql(model.to_sql()).columns == ["Predicted", "model_predicted"]


def test_sqlite_refuses_a_table_that_lacks_an_input_and_minds_case_despite_its_collation():
    model = mlr.Study(frame()[["y"]].assign(g=np.resize(["AA", "Aa", "aa"], 120)), "y").model
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE other (x)")
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            database.execute(model.to_sql("other", "sqlite"))
        database.executescript("CREATE TABLE t (g TEXT COLLATE NOCASE); INSERT INTO t VALUES ('aa'), ('AA'), ('aA')")
        found = np.array([row[-1] for row in database.execute(model.to_sql("t", "sqlite"))], float)
    np.testing.assert_allclose(found, model.predict({"g": ["aa", "AA", "aA"]}).predicted)


def test_the_python_function_needs_only_the_standard_library():
    tree = ast.parse(model_of("computed").to_python(allow_rare_rows=True))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert {getattr(node, "module", None) or node.names[0].name for node in imports} <= sys.stdlib_module_names


def test_the_python_function_takes_a_columns_old_name_and_pandas_blanks():
    table = mlr.read(frame().to_csv(index=False).encode(), Reading(renames=(("x", "size (m²)"),)), name="a.csv")
    model = mlr.Study(table, formula="y ~ `size (m²)` + g + day").model
    predict = Python.function(model)
    row = {"x": 3, "G": "west", "day": pd.Timestamp("2020-01-01 09:00", tz="Asia/Tokyo")}
    assert predict(row) == pytest.approx(model.predict(row).predicted[0], rel=1e-12)
    assert [predict(row | blank) for blank in ({"x": pd.NA}, {"G": np.nan}, {"day": pd.NaT})] == [None] * 3
    with pytest.raises(KeyError, match="day"):
        predict({"x": 3, "g": "west"})


@pytest.mark.slow
def test_a_wide_calculator_has_no_formula_that_excel_would_refuse(wide_frame):
    book = openpyxl.load_workbook(io.BytesIO(workbook_bytes(mlr.Study(wide_frame(200, 90), "y", bounded=True).model)))
    formulas = (getattr(cell, "text", cell) for sheet in book for row in sheet.values for cell in row)
    assert max(len(formula) for formula in formulas if isinstance(formula, str)) < 8192


@pytest.fixture
def saved(tmp_path):
    mlr.save_model(model_of("plain"), tmp_path / "model.json")
    return str(tmp_path / "model.json")


def test_the_command_prints_or_writes_the_code(saved, tmp_path, capsys):
    assert main(["export", saved, "--to", "sql", "--dialect", "SQL Server", "--table", "sales.rows"]) == 0
    assert capsys.readouterr().out == mlr.load_model(saved).to_sql("sales.rows", "sqlserver")
    assert main(["export", saved, "--to", "python", "--out", str(tmp_path / "model.py")]) == 0
    assert (tmp_path / "model.py").read_text("utf-8") == mlr.load_model(saved).to_python()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--to", "sql", "--dialect", "postgress"], "did you mean “postgresql”"),
        (["--to", "python", "--table", "rows"], "--table is for SQL"),
        (["--to", "sql", "--out", "{saved}"], "would overwrite an input"),
    ],
)
def test_the_command_refuses_in_a_sentence(saved, options, words, capsys):
    assert main(["export", saved, *(option.format(saved=saved) for option in options)]) == 2
    assert words in capsys.readouterr().err


def test_the_command_waits_for_rare_rows_to_be_accepted(tmp_path, capsys):
    mlr.save_model(study("y ~ x + shop").model, path := tmp_path / "model.json", allow_rare_rows=True)
    assert main(["export", str(path), "--to", "sql"]) == 2
    printed = capsys.readouterr()
    assert not printed.out and "--allow-rare-rows" in printed.err
    assert main(["export", str(path), "--to", "sql", "--allow-rare-rows"]) == 0
