"""Years are written without a thousands separator: on pages, in charts, in sentences and in documents."""

import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

from mlr_core import Study
from mlr_core.base import text
from mlr_core.charts import theme
from mlr_core.charts.years import with_plain_years
from mlr_core.choices.recipe import Recipe
from mlr_core.exports import formats
from mlr_core.exports.report import Report
from mlr_core.model.printing.document import Document

GROUPED_YEAR = re.compile(r".{0,40}(?<![\d,.])(?:1,9[0-9]{2}|2,0[0-2][0-9])(?![\d,]).{0,20}")
random = np.random.default_rng(0)
HOUSES = pd.DataFrame(
    {
        "made": random.integers(1950, 2016, 120).astype(float),
        "yr_renovated": random.integers(1980, 2016, 120).astype(float),
        "area": random.uniform(1, 9, 120).round(1),
    }
)
HOUSES["y"] = (
    5 + ((HOUSES.made - 1975) / 20) ** 2 + HOUSES.area * (HOUSES.made - 1980) / 30 + random.normal(0, 0.3, 120)
)
HOUSES.loc[3, "yr_renovated"] = np.nan
FORMULA = "y ~ ns(made, 3) * area + log(yr_renovated)"


@pytest.mark.parametrize(
    ("value", "column", "ends", "written"),
    [
        (1950, "Year.Built", (), "1950"),
        (1971.25, "GarageYrBlt", (), "1971.25"),
        (2004, "yr_renovated", (0, 2015), "2004"),
        (1950, "made", (1900, 2015), "1950"),
        (98004, "zipcode", (), "98004"),
        (1950, "sqft_living", (290, 13540), "1,950"),
        (1950, "price", (1200.5, 2400.25), "1,950"),
        (1950, "income_per_year", (900, 90000), "1,950"),
        (1950, "syrup", (), "1,950"),
    ],
)
def test_only_years_and_postcodes_lose_the_separator(value, column, ends, written):
    assert text.number(text.of_column(value, column, *ends), 6) == written


@pytest.mark.parametrize("style", ["full", "apa"])
@pytest.mark.parametrize("formula", [FORMULA, "y ~ area * made", "yr_renovated ~ ns(made, 3) + area"])
def test_a_report_has_no_grouped_year(style, formula):
    study = Study(HOUSES, formula=formula, missing="median")
    written = Report(study, style=style, scenarios={"Old": {"made": 1955.0, "area": 2.0, "yr_renovated": 1990.0}})
    lines = written.files("report.md")["report.md"].decode().splitlines()
    # Sums of squares and the intercept are amounts, whatever their size.
    prose = [line for line in lines if not re.match(r"\| (Model|Total|Intercept) |\S+ = ", line)]
    assert GROUPED_YEAR.findall("\n".join(prose)) == []


def test_the_summary_has_none_and_its_workbook_keeps_them_as_numbers():
    found = Study(HOUSES).describe()
    assert "from 1950 to 2015" in found.sentence("made")
    book = openpyxl.load_workbook(io.BytesIO(formats.written(Document(found.tables()), ".xlsx")))
    assert {cell.number_format for row in book.active for cell in row if cell.value == 1950} == {"0"}


@pytest.mark.parametrize("formula", [FORMULA, "yr_renovated ~ made + area"])
@pytest.mark.parametrize("page", ["preprocess", "assumptions", "selection", "predict", "report"])
def test_a_page_has_none(app, page, formula):
    recipe = Study(HOUSES, formula=formula, recipe=Recipe().with_preparing(missing="median")).recipe
    app.load(HOUSES, recipe=recipe.but(reading=Recipe().reading)).visit(page)
    components = (each.proto.json for each in app.at.get("bidi_component"))
    shown = re.sub(r"(?<=\d),(?=\d+[,\]])", " ", "\n".join(components))  # commas between the numbers of a JSON list
    assert GROUPED_YEAR.findall(f"{app.text}\n{shown}") == []


def test_an_axis_of_years_has_ticks_and_hovers_without_one():
    chart = theme.figure("", "sold", "price").add_scatter(x=[2006, 2007.5, 2010], y=[1950, 20_000, 90_000])
    layout = with_plain_years(chart).layout
    assert (layout.xaxis.tickformat, layout.xaxis.hoverformat, layout.yaxis.tickformat) == (".10~r", ".7~r", None)
    space = with_plain_years(theme.figure("").add_scatter3d(x=[1, 2], y=[2006, 2010], z=[1, 2])).layout.scene
    assert (space.xaxis.tickformat, space.yaxis.tickformat) == (None, ".10~r")
