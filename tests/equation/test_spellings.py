"""Every kind of model, name and cell gives in each language what `predict` gives."""

from functools import cache

import duckdb
import numpy as np
import pandas as pd
import pyreadstat
import pytest
import sqlglot

import mlr_core as mlr
from mlr_core.choices import transforms
from mlr_core.choices.recipe import Reading
from mlr_core.exports.equation import DIALECTS
from mlr_core.exports.equation.formulas import formula
from mlr_core.exports.equation.tree import Tree
from tests.equation.engines import assert_as_predicted, engine, in_calculators, in_r, postgresql_server, with_faults  # noqa: F401
from tests.exports import kinds_of_model
from tests.exports.kinds_of_model import RANKED, frame, study, yes_no
from tests.series.tables import monthly, weekly

# ruff: noqa: F811

SHARED = """transforms root log10 log2 log1p splines spline_dummies computed computed_from_blanks dates old_dates
cleaned no_intercept some_dummies aliased empty_cell far awkward thresholds logistic line_of_words"""
ODD_NAMES = ["x'); DROP TABLE new_rows; --", "100% \\ /* a */ :a ?", "日本語 Ελλάς", "long " * 40 + "name", "a]b`c\nd"]
ODD_LEVELS = ["aa", "AA", "it's", 'say "no"', "back\\", "--", "50%", "%s", "a\nb", "a\tb", "Ωμέγα", "東京", "x" * 300]


def odd_text():
    data = frame()
    columns = [data.x, np.resize(ODD_LEVELS, len(data)), data.z, data.w, data.h]
    table = pd.DataFrame(dict(zip(ODD_NAMES, columns, strict=True))).assign(y=data.y)
    table = table.astype({ODD_NAMES[1]: "category", ODD_NAMES[4]: "category"})
    return mlr.Study(mlr.Table(table.set_axis(range(1, len(table) + 1))), "y")


def levels_of_all_types():
    data = frame().assign(
        flag=lambda data: data.h == "yes",
        code=np.resize(["007", "010", "A1", "12"], 120),
        dose=np.resize([0.1, 0.3, 0, 2.5, -1.25], 120),
        when=np.resize(pd.to_datetime(["2020-01-01 00:00", "2020-06-01 12:30", "2021-01-01 00:00"]), 120),
    )
    return mlr.Study(data, formula="y ~ flag + code + C(dose) + C(when) + I(dose in [0.3, 0]):x")


def texts_compared():
    data = frame().assign(home=np.resize(["north", "west", "west", "yes", "south"], 120))
    compute = {"where": "ifelse(x > 5, g, home)"}
    return mlr.Study(data, formula="y ~ I(g == home) + I(where == h) + I(is_blank(home)) + where", compute=compute)


def coded_and_rescaled():
    data = frame().assign(z=lambda data: data.z.mask(data.index % 7 == 0, -999))
    reading = Reading().with_column("z", missing_codes=(-999,)).with_column("x", scale=1000)
    table = mlr.read(data.to_csv(index=False).encode(), reading, name="coded.csv")
    return mlr.Study(table, formula="y ~ x + z + I(z > 50)", missing="mean"), data


def hourly():
    hours = pd.date_range("2024-02-27", periods=120, freq="h")
    return mlr.Study(frame()[["y"]].assign(hour=hours), formula="y ~ trend(hour) + season(hour)")


def series(dates, terms="trend(day) + season(day)"):
    return mlr.Study(frame()[["y"]].assign(day=dates), formula=f"y ~ {terms}")


def separated():
    data = yes_no("churn ~ x").table.frame
    return mlr.Study(data.assign(churn=data.churn.mask(data.g == "west", "no")), formula="churn ~ x + g")


KINDS = {name: kinds_of_model.KINDS[name] for name in SHARED.split()} | {
    "odd_text": odd_text,
    "levels_of_all_types": levels_of_all_types,
    "texts_compared": texts_compared,
    "coded_and_rescaled": coded_and_rescaled,
    "powers": lambda: study("y ~ I((x - 5)^-1) + I((z - 50)^0.5) + I(w^x) + I(x^7) + I(exp(x))", missing="mean"),
    "computed_date": lambda: study("y ~ month(due) + due", compute={"due": "max(day + x, day + 3)"}),
    "bounded_ranks": lambda: study("y ~ size + shop + C(firm) + I(firm * x)", RANKED, bounded=True),
    "blank_as_level": lambda: mlr.Study(
        frame().assign(g=lambda data: data.g.mask(data.index % 7 == 0), firm=lambda data: data.firm.mask(data.z > 58)),
        formula="y ~ g * h + C(firm) + I(g == 'west'):x",
        recipe=mlr.Recipe().with_rule("g", missing="level").with_rule("firm", missing="level"),
    ),
    "offsets": lambda: study("log(y) ~ x + g | firm + h", bounded=True),
    "separated": separated,
    "weeks": lambda: mlr.Study(weekly(), formula="sales ~ ns(trend(week), 2) + fourier(week, 2) + price", serial="ar1"),
    "months": lambda: mlr.Study(monthly(), formula="log(y) ~ trend(month) + fourier(month, 6)", serial="level"),
    "quarters": lambda: series(pd.date_range("1990-01-01", periods=120, freq="QS")),
    "working_days": lambda: series(pd.bdate_range("2024-01-01", periods=120)),
    "hours": hourly,
}


@cache
def case(kind):
    made = (KINDS | kinds_of_model.KINDS)[kind]()
    found, rows = made if isinstance(made, tuple) else (made, made.table.frame)
    model = found.model
    return model, with_faults(rows[[source.column for source in model.own_design.inputs]], model)


@pytest.mark.parametrize("kind", KINDS)
def test_an_engine_predicts_as_the_model_does(engine, kind):
    model, rows = case(kind)
    assert_as_predicted(engine(model, rows), model, rows)


@pytest.mark.needs("Rscript")
def test_r_predicts_as_the_model_does(tmp_path):
    cases = [case(kind) for kind in [*KINDS, "long_expressions"] if kind != "awkward"]  # read.csv drops its \r
    for found, (model, rows) in zip(in_r(cases, tmp_path), cases, strict=True):
        assert_as_predicted(found, model, rows)


@pytest.mark.needs("soffice")
def test_the_calculator_predicts_as_the_model_does(tmp_path):
    """`tests/exports` has the shared kinds. Its cells are in the model's units, so none is rescaled."""
    kinds = [kind for kind in KINDS if kind not in (*SHARED.split(), "offsets", "coded_and_rescaled")]
    cases = [(model, rows[5:6]) for model, rows in map(case, kinds)]
    for (model, row), sheet in zip(cases, in_calculators(cases, tmp_path), strict=True):
        found = [np.nan if (value := sheet[cell].value) == "–" else value for cell in ("B4", "B6", "C6", "B5", "C5")]
        np.testing.assert_allclose(found, model.predict(row).iloc[0, :5].astype(float), 1e-9, err_msg=model.formula)


@pytest.mark.slow
def test_long_chains_lists_and_sums_stay_within_an_engines_limits(engine):
    model, rows = case("long_expressions")
    assert_as_predicted(engine(model, rows[::8]), model, rows[::8])


@cache
def wide():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.integers(0, 9, size=(1500, 1100))).add_prefix("x")
    return mlr.Study(rows.assign(y=rows.x0 + random.normal(size=1500)), "y").model, rows[:3].astype(
        "float32"
    )  # or PostgreSQL cannot hold a row


@pytest.mark.slow
def test_more_terms_than_sqlite_can_nest(engine):
    model, rows = wide()
    assert_as_predicted(engine(model, rows), model, rows)


def test_names_that_differ_only_in_case_are_kept_apart_or_refused(engine):
    model, rows = case("clashing_names")
    if engine.name in ("python", "postgresql"):
        assert_as_predicted(engine(model, rows), model, rows)
    else:
        with pytest.raises(mlr.MlrError, match="cannot tell “x” and “X” apart"):
            model.to_sql(dialect=engine.name)


def test_a_model_without_terms_is_a_constant(engine):
    model = kinds_of_model.model_of("only_intercept")
    assert engine(model, frame()[["x"]][:2]) == pytest.approx([frame().y.mean()] * 2)


def test_a_slowing_trend_slows(engine):
    recipe = mlr.Recipe().with_preparing(trend_pace=0.5)
    model = mlr.Study(monthly(), formula="log(y) ~ trend(month)", recipe=recipe).model
    assert any(coding.slowing for coding in model.own_design.codings)
    rows = with_faults(monthly()[["month"]], model, count=120)
    assert_as_predicted(engine(model, rows), model, rows)


def test_cells_of_other_types(engine):
    model = study("y ~ x + I(x <= 0.3) + C(firm) + day").model
    rows = pd.DataFrame({"x": np.float32([0.3, 2, np.inf]), "firm": ["3", " 4.0", "4"], "day": "2020-02-29"})
    if engine.name not in ("duckdb", "postgresql"):  # only they have single precision
        rows = rows.assign(x=[0.3, 2, np.inf])
    assert_as_predicted(engine(model, rows), model, rows)
    rows = rows.assign(x=["0.3", "five", ""], day="2020-02-29T10:30:00")
    assert_as_predicted(engine(model, rows), model, rows)


def test_a_number_that_only_the_library_can_read_is_never_filled(engine):
    model = study("y ~ holed + I(max(x, 3)) + I(is_blank(day) or w > 1)", missing="mean").model
    rows = pd.DataFrame({"holed": ["50", "$1,200", "50", "50", "none"], "x": ["2", "2", "2,5", "2", None], "w": 2.0})
    rows = rows.assign(day=["2020-01-01"] * 3 + ["2020-01-01" if engine.name == "postgresql" else "31/12/2020", None])
    found = engine(model, rows)
    assert np.isnan(found).tolist() == [False, True, True, engine.name != "postgresql", False]
    assert_as_predicted(found[[0, 4]], model, rows.iloc[[0, 4]])


def test_codes_stand_for_their_value_labels(engine, tmp_path):
    data = frame()[["y", "x"]].assign(grade=np.resize([1.0, 2.0, 3.0], 120))
    labels = {"grade": {1: "low", 2: "middle", 3: "high"}}
    pyreadstat.write_sav(data, tmp_path / "survey.sav", variable_value_labels=labels)
    model = mlr.Study(tmp_path / "survey.sav", "y").model
    for grades in ([1.0, 3.0, 4.0], ["middle", "HIGH", "top"]):
        rows = pd.DataFrame({"x": 2.0, "grade": grades})
        assert_as_predicted(engine(model, rows), model, rows)


def test_two_columns_with_the_same_unknown_text_are_equal(engine):
    rows = pd.DataFrame({"g": ["Oz", "Oz", "yes"], "home": ["Oz", "Ys", "yes"], "h": "yes", "x": 1.0})
    model = mlr.Study(texts_compared().table.frame[["y", "g", "home"]], formula="y ~ I(g == home)").model
    found = engine(model, rows)
    assert found[0] == found[2] != found[1]
    assert_as_predicted(found, model, rows)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_names_and_levels_stay_text(dialect):
    model, _ = case("odd_text")
    [query] = sqlglot.parse(model.to_sql("my 'table'; --", dialect), DIALECTS[dialect].sqlglot)
    assert set(ODD_NAMES) <= {column.name for column in query.find_all(sqlglot.exp.Column)}
    assert "my 'table'; --" in {table.name for table in query.find_all(sqlglot.exp.Table)}
    texts = {each.name for each in query.find_all(sqlglot.exp.Literal, sqlglot.exp.National)}
    assert {level for level in ODD_LEVELS if level.isprintable()} <= texts


@pytest.mark.parametrize("function", transforms.TRANSFORMS.values(), ids=transforms.TRANSFORMS)
def test_a_transforms_equation_is_its_function(function):
    days = [-719_162, -25_509, -25_508, -1, -0.25, 0, 11_016, 11_017, 47_540, 47_541, 2_932_896]
    values = np.append(days, np.random.default_rng(0).uniform(-2e5, 2e5, 40))

    def through(written, numbers):
        return [formula(Tree(), written, x).value(()) for x in numbers.tolist()]

    with np.errstate(all="ignore"):
        expected = function.apply(values)
    np.testing.assert_allclose(
        through(function.equation, values), np.where(np.isinf(expected), np.nan, expected), 1e-12
    )
    if function.name in transforms.FOR_TARGET:
        small = np.linspace(-3, 3, 7)
        np.testing.assert_allclose(through(function.inverse_equation, small), function.invert(small), 1e-12)


@pytest.mark.parametrize("dialect", ["duckdb", pytest.param("postgresql", marks=pytest.mark.needs("postgres"))])
def test_a_databases_own_types(dialect):
    model = study("y ~ x + z + g + C(firm) + month(day) + day").model
    row = {"x": 2.5, "z": 40, "g": "west", "firm": 3, "day": pd.Timestamp("2020-02-29")}
    with duckdb.connect() if dialect == "duckdb" else postgresql_server() as database:
        database.execute("CREATE TYPE region AS ENUM ('west', 'east')")
        database.execute("CREATE TABLE new_rows (x DECIMAL(9, 3), z SMALLINT, g region, firm DECIMAL(4, 1), day DATE)")
        database.execute("INSERT INTO new_rows VALUES (2.5, 40, 'west', 3, '2020-02-29')")
        database.execute(f"CREATE VIEW scored AS {model.to_sql(dialect=dialect, allow_rare_rows=True)}")
        [[found]] = database.execute("SELECT predicted FROM scored").fetchall()
    assert found == pytest.approx(model.predict(row).predicted[0], rel=1e-12)
