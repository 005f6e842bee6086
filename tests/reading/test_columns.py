"""What cells mean: numbers, missing codes, dates and levels."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from mlr_core.base.errors import ChoiceError
from mlr_core.choices.recipe import Reading
from mlr_core.reading import read
from tests.reading import saved


def table(cells, delimiter=",", beside=1, name="x", **overrides):
    return read(saved.text([[cell, beside] for cell in cells], names=[name, "y"], delimiter=delimiter), **overrides)


def values(cells, *args, **options):
    return [None if pd.isna(value) else value for value in table(cells, *args, **options).frame.iloc[:, 0]]


def answered(cells, *args, **options):
    """The column under each answer to its one question, none of which leaves a question open."""
    [question] = table(cells, *args, **options).questions
    readings = [answer.applied_to(Reading()) for answer in question.answers]
    assert question.column == options.get("name", "x")
    assert not any(table(cells, *args, reading=reading, **options).questions for reading in readings)
    return [values(cells, *args, reading=reading, **options) for reading in readings]


@pytest.mark.parametrize("spell", [repr, lambda n: repr(n).replace(".", ","), lambda n: f"${n!r}"])
def test_floats_are_correctly_rounded(spell):
    rng = np.random.default_rng(0)
    numbers = (rng.normal(size=2000) * 10.0 ** rng.integers(-300, 300, 2000)).tolist()
    assert values(map(spell, numbers), ";") == numbers


@pytest.mark.parametrize(
    ("cells", "delimiter", "beside", "expected"),
    [
        (["1.234", "2.500"], ",", 1, [1.234, 2.5]),
        (["1,234", "2,500"], ",", 1, [1234, 2500]),
        (["1,234", "2,500"], ";", 1, [1.234, 2.5]),
        (["1,234", "2,500"], ";", "0.5", [1234, 2500]),
        (["1.234", "2.500"], ";", "0,5", [1234, 2500]),
        (["1.234", "2.500"], ";", "0.5", [1.234, 2.5]),
        (["1,234", "0,500"], "\t", 1, [1.234, 0.5]),
        (["1,234", "1,000,000"], "\t", "0,5", [1234, 1e6]),
        (["$1,234", "$2,500"], "\t", 1, [1234, 2500]),
        (["1,23,456.5", "12"], ",", 1, [123456.5, 12]),
        (["$ -", "$5", "(3)", "４２"], ",", 1, [0, 5, -3, 42]),
        (["1", "inf", "1e999", "#N/A", "-", "3", "4"], ",", 1, [1, None, None, None, None, 3, 4]),
        (["1.234", "2.345", "3.456", "4.567", "5.678", "1,5"], ",", 1, [1.234, 2.345, 3.456, 4.567, 5.678, 1.5]),
        (["0x10", "0x1F"], ",", 1, ["0x10", "0x1F"]),
        (["10²", "10³"], ",", 1, ["10²", "10³"]),
    ],
)
def test_the_number_format_is_decided_for_the_column(cells, delimiter, beside, expected):
    assert values(cells, delimiter, beside) == expected


def test_one_telling_cell_anywhere_decides_a_long_column():
    assert values(["1,250"] * 700 + ["3,5"] + ["1,250"] * 3000)[0] == 1.25
    assert values(["12"] * 700 + ["1.250"] + ["12"] * 3000, ";", "0,5")[700] == 1250


@pytest.mark.parametrize(("cell", "delimiter"), [("1,234", "\t"), ("1.234", ";")])
def test_a_mark_that_nothing_settles_is_asked_about(cell, delimiter):
    assert f"“x” holds “{cell}”" in table([cell, "12"], delimiter).questions[0].text
    assert {found[0] for found in answered([cell, "12"], delimiter)} == {1.234, 1234}


def test_a_column_written_two_ways_is_asked_about_and_loses_no_cell():
    assert answered(["1.5", "2,5"] * 3 + ["1,250"]) == [[1.5, 2.5] * 3 + [1250], [1.5, 2.5] * 3 + [1.25]]
    day_first, month_first = answered(["31/01/2024", "01/31/2024", "30/01/2024", "01/30/2024", "01/02/2024"])
    assert ([each.day for each in day_first], month_first[-1].day) == ([31, 31, 30, 30, 1], 2)


def test_stray_words_become_blanks_listed_with_their_rows():
    found = table([*range(6), "about 7", *range(20)])
    assert found.unreadable["x"].to_dict() == {7: "about 7"}
    assert "“about 7” (row 7)" in found.notes[0]


def test_a_few_stray_words_in_a_short_column_of_measurements():
    found = table([1.5, "n.d.", 3, "n.d.", 5, 6, "unknown", 8, 9, 2, 4.5, 3.3])
    assert found.kinds["x"] == "number"
    assert list(found.unreadable["x"].index) == [2, 4, 7]


def test_a_bare_number_among_percentages_is_pointed_out():
    assert answered(["15%", "0.2", "0", "7%"]) == [[15, 20, 0, 7], [15, 0.2, 0, 7]]
    assert "no % in row 2;" in table(["15%", "20", "0", "7%"]).notes[0]
    assert not table(["15%", "0", "7%"]).notes


def test_euros_with_three_digits_after_a_point_are_asked_about():
    assert answered(["1.200 €", "900 €"]) == [[1.2, 900], [1200, 900]]


def percent_workbook():
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 1, [2024, "margin", "points", "plain"])
        for place, code in enumerate(["0%", "0.0%;[Red]-0.0%", '0.00"%"', "General"], 1):
            sheet.write_column(2, place, [0.15, 0.07, 0.025], book.add_format({"num_format": code}))
    return out.getvalue()


def test_odd_styles_do_not_keep_a_workbook_from_reading():
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(percent_workbook())) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'patternType="gray125"', b'patternType="plaid"'))
    assert read(out.getvalue()).frame["margin"].tolist() == [0.15, 0.07, 0.025]


def test_cells_formatted_as_percentages_read_as_they_are_shown():
    found = read(percent_workbook())
    shown, stored = [15, 7, 2.5], [0.15, 0.07, 0.025]
    assert found.frame.to_dict("list") == {"2024": shown, "margin": shown, "points": stored, "plain": stored}
    assert found.units == {"2024": "%", "margin": "%"} and "15% as 15" in found.notes[0]


@pytest.mark.parametrize("top", ["4+", "None"])
def test_a_repeated_word_among_few_numbers_is_a_level(top):
    assert list(table([1, 2, 3] * 10 + [top] * 3).frame["x"].cat.categories) == ["1", "2", "3", top]


@pytest.mark.parametrize(
    ("others", "code", "fate"),
    [
        (range(20, 60), -999, "blank"),
        (range(20_000, 90_000, 7000), -999, "blank"),
        ([1, 2, 3, 4, 5] * 4, -9, "blank"),
        (range(40), -9, "kept"),
        (np.linspace(-5, 30, 40), -200, "asked"),
        (range(18, 80), 999, "asked"),
        (range(18, 66), 99, "asked"),
        ([60, 85, 110, 95], 999, "asked"),
        ([1, 2, 3, 4, 5] * 4, 99, "asked"),
        ([1, 2, 3, 4, 5] * 4, 98, "asked"),
        (range(18, 92), 99, "kept"),
        (range(50, 99), 99, "kept"),
        ([0, 1] * 9, -1, "kept"),
        (range(100, 900, 20), -1, "kept"),
        (range(0, 3000, 100), -200, "kept"),
        (range(-150, 400, 10), -200, "kept"),
        (range(-900, 900, 50), -999, "kept"),
        ([199, 249, 299, 349], 999, "kept"),
        (range(100, 900, 50), 999, "kept"),
        ([0, 0, 0], 99, "kept"),
    ],
)
def test_missing_codes_and_real_values_that_look_like_them(others, code, fate):
    cells = [code, *others, code, code]
    assert values(cells)[0] == (None if fate == "blank" else code)
    if fate == "asked":
        assert [each[0] for each in answered(cells)] == [None, code]
    else:
        assert not table(cells).questions


def test_a_missing_code_has_a_note_and_an_undo():
    cells = [-999, *range(20, 40), -999]
    found = table(cells)
    [guess] = [guess for guess in found.guesses if guess.column == "x"]
    assert "-999" in found.notes[0]
    assert values(cells, reading=guess.override(Reading(), False))[0] == -999
    assert values(cells, missing_codes=(20,))[:3] == [None, None, 21]


def test_a_negative_code_that_another_column_shows_is_not_asked_about():
    found = read(saved.text([[-200, -200], *([n, n - 5] for n in range(30)), [-200, -200]], names=["a", "b"]))
    assert found.frame.isna().sum().tolist() == [2, 2] and not found.questions


def test_calling_999_real_leaves_a_negative_code_blank():
    as_code, as_real = answered([-999, 999, *range(20, 40), 999, -999])
    assert (as_code[:2], as_real[:2]) == ([None, None], [None, 999])


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024/1/31", "2024-01-31"),
        ("31st Jan 2024", "2024-01-31"),
        ("31JAN2024", "2024-01-31"),
        ("31. März 2024", "2024-03-31"),
        ("Jan 2024", "2024-01-01"),
        ("1/31/2024 1:05 PM", "2024-01-31 13:05"),
        ("20240131T120000", "2024-01-31 12:00"),
        ("2024-01-31 23:30:00+02:00", "2024-01-31 23:30"),
        ("01.02.2024", "2024-02-01"),
    ],
)
def test_date_spellings(cell, moment):
    assert values([cell, cell]) == [pd.Timestamp(moment)] * 2


@pytest.mark.parametrize(
    "cells", [["1.2.10", "1.3.11"], ["18.00.00", "19.00.00"], ["2010-11", "2011-12", "2009-10", "2012-13"]]
)
def test_versions_times_and_seasons_are_not_dates(cells):
    assert values(cells) == cells


def test_numbers_are_dates_only_under_such_a_name():
    assert (
        values([45322, 45323], name="OrderDate")[0] == values([20240131], name="date")[0] == pd.Timestamp("2024-01-31")
    )
    for name in ("Day", "opened", "created_at", "order_dt", "Geburtsdatum"):
        assert values([45322, 45323], name=name)[0] == pd.Timestamp("2024-01-31")
    assert values([45322, 45323], name="sold")[0] == 45322
    assert values(["12.2023", "01.2024"]) == [pd.Timestamp("2023-12-01"), pd.Timestamp("2024-01-01")]
    assert values([45322, 45323], name="sales to date")[0] == values([45322, 45323], name="steps a day")[0] == 45322


def test_dates_that_read_both_ways_are_named_and_can_be_turned():
    found = table(["01/02/2024", "03/04/2024"])
    assert "“01/02/2024”" in found.notes[0]
    assert [each[0].month for each in answered(["01/02/2024", "03/04/2024"])] == [2, 1]
    assert values(["01/02/2024"], day_first=True) == values(["01/02/2024"], beside="31/01/2024")
    assert values(["01/02/2024"], day_first=True) == [pd.Timestamp("2024-02-01")]
    assert values([f"01/{month:02}/{year}" for year in (2023, 2024) for month in (1, 2)])[1].month == 2


@pytest.mark.parametrize(
    ("others", "beside", "is_level"),
    [(["EU", "APAC"], 1, True), (["Europe", "Asia"], 1, False), (["M", "F"], 1, False), (["TRUE", "FALSE"], 1, False)],
)
def test_na_is_a_level_only_among_codes(others, beside, is_level):
    cells = ["NA", *others] * 3
    assert values(cells, beside=beside)[0] == ("NA" if is_level else None)
    assert values(cells, na_is_level=not is_level)[0] == (None if is_level else "NA")


def test_na_is_blank_where_the_numbers_use_it():
    assert read(b"r,y\nEU,1\nNA,2\nEU,NA\nUS,3\nUS,4\n").frame["r"].isna().sum() == 1


def test_spellings_of_a_level_join_the_most_frequent():
    cells = ["new york", "New York", "New  York", "New York", "None", "None"]
    assert values(cells) == ["New York"] * 4 + ["None"] * 2
    assert values(cells, fold_levels=False) == cells
    assert values(["AA", "Aa", "aa"] * 2) == ["AA", "Aa", "aa"] * 2


def test_text_and_categories():
    assert table([f"note {n // 2 if n < 4 else n}" for n in range(20)]).kinds["x"] == "text"
    assert table(["a", "b", "c", "a"]).kinds["x"] == table(["TRUE", "FALSE"]).kinds["x"] == "category"


@pytest.mark.parametrize("label", ["NA", "007", "4", "1.50", "2024-01-31"])
def test_a_forced_category_keeps_its_label_in_a_one_row_file(label):
    assert values([label], kinds=(("x", "category"),)) == [label]


def test_a_forced_number_tells_what_stood_there():
    assert table(["soon", "later", 3], kinds=(("x", "number"),)).unreadable["x"].to_dict() == {1: "soon", 2: "later"}


@pytest.mark.parametrize(
    ("cell", "kind"), [("soon", "number"), ("2024-01-31", "number"), ("soon", "date"), (3, "date")]
)
def test_a_kind_that_would_blank_the_whole_column_is_refused(cell, kind):
    with pytest.raises(ChoiceError, match="blank the whole column"):
        table([cell] * 3, kinds=(("x", kind),))


def test_overrides_must_name_a_column_and_follow_a_rename():
    with pytest.raises(ChoiceError, match="no column “z”"):
        table([1], kinds=(("z", "number"),))
    with pytest.raises(ChoiceError, match="Two columns"):
        table([1], renames=(("x", "y"),))
    reading = Reading().with_kind("x", "category").with_rename("x", "size").with_rename("size", "class")
    assert table([1, 2], reading=reading).kinds == {"class": "category", "y": "number"}


def test_value_labels_become_levels_unless_they_mark_points_of_a_scale():
    data = pd.DataFrame({"size": [1.0, 2, 3, 1, 9], "mood": [1.0, 2, 3, 4, 5]})
    labels = {"size": {1: "small", 2: "medium", 3: "large"}, "mood": {1: "low", 5: "high"}}
    content = saved.survey("sav", data, variable_value_labels=labels, missing_ranges={"size": [9]})
    found = read(content)
    assert list(found.frame["size"].cat.categories) == ["small", "medium", "large"]
    assert (found.frame["size"].isna().sum(), found.kinds["mood"]) == (1, "number")
    assert read(content, kinds=(("size", "number"),)).frame["size"].sum() == 7
