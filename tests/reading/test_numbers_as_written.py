"""Units, multipliers, flags and times; and digits that are no measurement."""

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core.reading import OverridableError, Table, read
from tests.reading import saved


def table(cells, name="x", **overrides):
    return read(saved.text([[cell, at * 7 % 5] for at, cell in enumerate(cells)], names=[name, "y"]), **overrides)


def values(cells, **options):
    return [None if pd.isna(value) else value for value in table(cells, **options).frame.iloc[:, 0]]


@pytest.mark.parametrize(
    ("cells", "expected", "unit"),
    [
        (["12 kW", "7.5 kW", "1,200 kW"], [12, 7.5, 1200], "kW"),
        (["12kg", "7kg", "9", "8.5 KG"], [12, 7, 9, 8.5], "kg"),
        (["1 year", "2 years", "5 Years"], [1, 2, 5], "year"),
        (["80 m2", "95 m²", "60 m2"], [80, 95, 60], "m2"),
        (["-3 °C", "21.5 °C", "4°C"], [-3, 21.5, 4], "°C"),
        (["80 km/h", "120 km/h"], [80, 120], "km/h"),
        (["1,200 sq ft", "950 sq ft"], [1200, 950], "sq ft"),
        (["12 bushels", "30 bushels"], [12, 30], "bushels"),
        (["300 K", "273.15 K"], [300, 273.15], "K"),
        (["12m", "1.5m"], [12, 1.5], "m"),
        (["1.5K", "2M", "950", "1.1B"], [1500, 2e6, 950, 1.1e9], None),
        (["$1.2m", "$800k", "$3bn"], [1.2e6, 8e5, 3e9], "$"),
        (["1.5 million", "2 billion"], [1.5e6, 2e9], None),
        (["0.07k", "12k"], [70, 12_000], None),
        (["12.5*", "7", "8**", "9†", "3 [1]", "4 (p)"], [12.5, 7, 8, 9, 3, 4], None),
        (["12 b", "7", "8 ep", ":", ": c", "9"], [12, 7, 8, None, None, 9], None),
        (["12.5e", "7.1", "8.2p", "6 provisional"], [12.5, 7.1, 8.2, 6], None),
        (["CHF 12.–", "CHF 7.50", "CHF 9.-"], [12, 7.5, 9], "CHF"),
        (["~12", "7.5a", "8¹", "9"], [12, 7.5, 8, 9], None),
        (["9am", "12am", "3 PM"], [32_400, 0, 54_000], "s"),
        (["8h30", "17:05 Uhr", "10:00:30Z"], [30_600, 61_500, 36_030], "s"),
        (["1:02:03", "0:00:30", "26:00:00"], [3723, 30, 93_600], "s"),
        (["08:30", "17:05"], [30_600, 61_500], "s"),
        (["12:05 AM", "1:30 pm", "12:00 PM"], [300, 48_600, 43_200], "s"),
        (["59:30", "3:05"], [3570, 185], "s"),
        (["9:30", "1:02:10"], [570, 3730], "s"),
        (["1:02.5", "0:59.25"], [62.5, 59.25], "s"),
        (["1h 30m", "45m", "2h"], [5400, 2700, 7200], "s"),
        (["0 days 01:00:00", "2 days 00:00:30"], [3600, 172_830], "s"),
        (["PT1H30M", "PT45S"], [5400, 45], "s"),
    ],
)
def test_a_number_is_read_from_what_stands_around_it(cells, expected, unit):
    found = table(cells)
    assert (values(cells), found.units.get("x"), found.questions) == (expected, unit, ())
    assert found.notes


@pytest.mark.parametrize(
    "cells",
    [
        ["12A", "12B", "14C"],
        ["1st", "2nd", "3rd"],
        ["1 Poor", "2 Fair", "3 Good"],
        ["1 day", "1 week", "6 months"],
        ["1Fam", "2fmCon", "1Fam"],
        ["4G", "5G", "3G"],
        ["1a", "1b", "2a"],
        ["18-24", "25-34", "35-44"],
        ["Q1", "Q2", "Q3"],
        ["2:1", "3:0", "1:1"],
    ],
)
def test_codes_that_start_with_digits_stay_words(cells):
    assert values(cells * 2) == cells * 2


@pytest.mark.parametrize("units", [(" kW", " hp"), ("kg", "lb"), (" crates", " boxes"), (" €", " $"), (" mW", " MW")])
def test_two_units_in_a_column_refuse_only_a_model_that_uses_it(units):
    rows = [[f"{n}{units[n % 2]}", n % 3, n * n] for n in range(1, 13)]
    found = read(saved.text(rows, names=["x", "z", "y"]))
    assert mlr.Study(found, formula="y ~ z").model.n == 12
    with pytest.raises(OverridableError, match=r"kinds=\[\('x', 'text'\)\]") as refusal:
        mlr.Study(found, "y").fit()
    assert all(unit.strip() in refusal.value.question.text for unit in units)


def test_minutes_and_seconds_can_be_chosen():
    assert values(["3:30"], minutes_first=True) == values(["3:30"], name="lap_time") == [210]


def test_many_measurements_among_many_words_are_asked_about():
    found = table([*(n / 4 + 1 for n in range(20)), *["<0.5"] * 8])
    assert found.kinds["x"] == "number" and "“<0.5”" in found.questions[0].text


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("zipcode", ["98010", "98020", "98070"]),
        ("Postal Code", ["2000", "3000", "4000"]),
        ("PLZ", ["01067", "10115", "80331"]),
        ("store", ["00123", "00124", "00200"]),
        ("region_code", ["10", "20", "70"]),
        ("firm", ["900719925474099301", "900719925474099302", "900719925474099303"]),
    ],
)
def test_codes_are_levels_as_typed_and_say_so(name, cells):
    found = table(cells * 4, name)
    assert list(found.frame[name].cat.categories) == cells and found.notes[0].column == name
    assert table(cells * 4, name, kinds=((name, "number"),)).kinds[name] == "number"


@pytest.mark.parametrize(
    ("name", "cells"),
    [("month", ["01", "02", "11"]), ("lines of code", [10, 20, 70]), ("gdp", [10**16, 2 * 10**16, 35 * 10**15])],
)
def test_measurements_that_only_resemble_codes(name, cells):
    assert table(cells * 4, name).kinds[name] == "number"


@pytest.mark.parametrize("name", ["No", "#", "Obs", "S.No", "Case no.", "Nr", "row"])
def test_a_row_counter_is_set_aside(name):
    rows = [[n, n * 5 % 7, n * n % 11] for n in range(1, 21)]
    assert list(mlr.Study(read(saved.text(rows, names=[name, "x", "y"])), "y").prepared.set_aside) == [name]


def test_nitric_oxide_is_no_counter():
    assert mlr.Study(table([n * 13 % 97 for n in range(1, 21)], "NO"), "y").terms == ["NO"]


def test_a_category_or_cluster_starts_from_the_cells_as_typed():
    found = table(["3.1", "3.10", "3.2", "4", "4.0", "3.10"] * 3, "version")
    study = mlr.Study(found, "y", categorical=["version"])
    assert study.model.design.input_of["version"].choices == ("3.1", "3.10", "3.2", "4")
    assert study.model.predict({"version": ["3.1", "3.10"]}).predicted.nunique() == 2
    assert study.with_recipe(mlr.Study(found, "y").recipe).table.kinds["version"] == "number"
    assert mlr.Study(found, "y", cluster="version").table.frame["version"].nunique() == 4


def test_a_dataframes_numbers_are_taken_as_given_with_a_note():
    found = Table.from_frame(pd.DataFrame({"age": [-999, -999, *range(20, 40)], "zip": np.tile([98010, 98020], 11)}))
    assert found.frame["age"].min() == -999 and found.kinds["zip"] == "number" and not found.questions
    assert {note.column: note.code for note in found.notes} == {"zip": "code_as_number", "age": "possible_code"}


@pytest.mark.parametrize(
    ("years", "first", "last"),
    [((40, 63, 86), 1940, 1986), ((98, 99, 2), 1998, 2002), ((5, 20, 35), 2005, 2035), ((55, 60, 65), 1955, 1965)],
)
def test_two_digit_years_stay_in_the_shortest_span_nearest_2000(years, first, last):
    found = values([f"03/22/{year:02}" for year in years])
    assert (found[0].year, found[-1].year) == (first, last)
    assert values(["03/22/40"], first_year=1900)[0].year == 1940


@pytest.mark.parametrize("pattern", ["%b-%y", "%b %y", "%b'%y", "%B-%y", "%Y-%b", "%YM%m"])
def test_months_as_a_spreadsheet_shows_them(pattern):
    months = pd.date_range("2021-11-01", periods=4, freq="MS")
    assert values(months.strftime(pattern)) == list(months)


def test_days_without_a_year_are_no_months():
    assert table(pd.date_range("2021-01-20", periods=20).strftime("%b-%d")).kinds["x"] == "text"


def test_the_ledger_says_why_a_filled_cell_gives_no_value():
    found = table([-999, "NA", "soon", "", -999, *range(20, 50)])
    assert mlr.Study(found, "y").prepared.dropped_rows().tolist() == [
        "“-999” in “x” is a missing-value code",
        "“NA” in “x” stands for no value",
        "“soon” in “x” is not a number",
        "blank in “x”",
        "“-999” in “x” is a missing-value code",
    ]


def test_many_levels_of_digits_never_become_dummies_unannounced():
    assert "“≈25” is no number" in table([f"≈{n}" for n in range(10, 26)] * 2).notes[0]
    assert values(["'12", "'7.5"]) == [12, 7.5]
