"""Plans, their comparison, and the forecast in a report and on the command line."""

import io
import json

import docx
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from mlr_app.cli import main
from mlr_core import Report, Study, explaining
from mlr_core.analysis.outlook import Outlook, Planned
from mlr_core.exports.items import Context
from mlr_core.exports.items.forecasts import Forecast, KeptPlan, Returns
from mlr_core.exports.items.scenarios import Scenarios
from tests.series.tables import monthly, stores, weekly

SALES = weekly()
FORMULA = "sales ~ price + adstock(tv, 0.7)"


def test_a_plan_overrules_the_assumption_period_by_period():
    model = Study(SALES, formula=FORMULA).model
    outlook = Outlook.of(model, 3, [Planned("tv", 10.0), Planned("tv", 99.0, "2024-01-08"), Planned("gone", 1.0)])
    plan = outlook.plan_of(None)
    assert plan.tv.tolist() == [10, 99, 10]
    assert plan.price.iloc[0] == pytest.approx(SALES.price.tail(52).mean(), abs=1e-3)
    assert outlook.assumptions == ["“price” stays at its average over the last 52 weeks"]
    pd.testing.assert_frame_equal(outlook.forecasts, model.forecast(3, plan=plan.to_dict("list")))


def test_a_plan_for_one_series_leaves_the_others_alone():
    model = Study(stores(), formula=FORMULA, series="store").model
    before, after = Outlook.of(model, 2), Outlook.of(model, 2, [Planned("price", 20.0, series="South")])
    moved = after.forecasts.predicted != before.forecasts.predicted
    assert after.forecasts.series[moved].tolist() == ["South", "South"]


@pytest.mark.parametrize("options", [{}, {"se": "hac"}, {"serial": "ar1"}])
def test_the_gain_of_a_plan_has_the_interval_of_the_coefficient_that_makes_it(options):
    model = Study(SALES, formula=FORMULA, **options).model
    dear, cheap = (Outlook.of(model, 5, [Planned("price", price)]).total for price in (11.0, 9.0))
    price = model.coefficients.loc["price"]
    assert dear.over(cheap, model) == pytest.approx((10 * price.estimate, 10 * price.low, 10 * price.high))


def test_the_gain_of_a_plan_follows_the_lags_of_the_target_and_the_way_back_from_a_log():
    sales = weekly(persistence=0.7)
    model = Study(sales, formula="log(sales) ~ price + log(lag(sales, 1))").model
    cheap, dear = (Outlook.of(model, 6, [Planned("price", price)]).total for price in (9.0, 11.0))

    def total(coefficients, price):
        values = [sales.sales.iloc[-1]]
        for _ in range(6):
            values.append(np.exp(coefficients @ [1, price, np.log(values[-1])]))
        return sum(values[1:])

    def gain(coefficients):
        return total(coefficients, 9) - total(coefficients, 11)

    peer = smf.ols("np.log(sales) ~ price + np.log(sales.shift())", sales).fit()
    fitted = peer.params.to_numpy()
    slopes = np.array([(gain(fitted + step) - gain(fitted - step)) / 2e-7 for step in 1e-7 * np.eye(3)])
    margin = np.ptp(peer.t_test(slopes).conf_int()) / 2
    assert cheap.over(dear, model) == pytest.approx(gain(fitted) + np.array([0, -margin, margin]), rel=1e-4)


def test_the_return_on_spend_has_the_interval_of_its_long_run_effect():
    model = Study(SALES, formula=FORMULA).model
    carried = model.coefficients.loc["adstock(tv, 0.7)", ["estimate", "low", "high"]] / 0.3
    assert model.returns().loc["tv", ["per_unit", "low", "high"]].tolist() == pytest.approx(carried.tolist(), rel=1e-3)


def test_scenarios_are_no_history_for_one_another():
    model = Study(SALES, formula=FORMULA).model
    cases = {"Low": {"tv": 0.0}, "High": {"tv": 30.0}}
    table = Scenarios().answer(Context(model, Study.of_model(model), cases)).tables[0]
    assert table.columns[2].cells[1] == pytest.approx(model.predict({**model.inputs.typical(), "tv": 30}).predicted[0])


def test_a_report_holds_the_forecast_its_plans_and_the_returns(tmp_path):
    study = Study(SALES, formula=FORMULA)
    kept = (KeptPlan(name="No TV", entries=(Planned("tv", 0.0),)),)
    items = [Forecast(periods=4, plan=(Planned("tv", 100.0),), kept=kept), Returns(start="2023-01-02")]
    Report(study, questions=items).save(tmp_path / "report.docx")
    words = " ".join(paragraph.text for paragraph in docx.Document(tmp_path / "report.docx").paragraphs)
    assert "Over the next 4 weeks, the forecast of sales averages" in words
    assert "This plan gives about" in words
    assert "same as last season" in words
    assert "each unit of tv brought" in words
    assert "adstock" not in words.split("Methods")[0]


def test_the_command_forecasts_from_a_saved_model(tmp_path, capsys):
    history, saved = tmp_path / "months.csv", tmp_path / "model.json"
    monthly().to_csv(history, index=False)
    main(["fit", str(history), "--formula", "log(y) ~ trend(month) + season(month)", "--save", str(saved)])
    capsys.readouterr()
    main(["forecast", str(saved), str(history), "--periods", "3"])
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    expected = Study(history, formula="log(y) ~ trend(month) + season(month)").model.forecast(3)
    assert printed.period.tolist() == ["2020-01-01", "2020-02-01", "2020-03-01"]
    assert printed.high.tolist() == pytest.approx(expected.high.tolist())
    main(["forecast", str(saved), str(history), "--json"])
    assert len(json.loads(capsys.readouterr().out)["forecasts"]) == 12


def test_an_input_that_follows_the_season_is_assumed_to_repeat_its_last_year():
    random, month = np.random.default_rng(0), np.arange(60)
    warmth = (11 - 8 * np.cos(2 * np.pi * month / 12) + random.normal(size=60)).round(1)
    rows = pd.DataFrame({"month": pd.date_range("2020-01-01", periods=60, freq="MS"), "warmth": warmth})
    rows["price"] = random.uniform(8, 12, 60)
    rows["visits"] = 300 * warmth - 50 * rows.price + random.normal(0, 99, 60)
    outlook = Outlook.of(Study(rows, formula="visits ~ warmth + price").model, 14)
    plan = outlook.plan_of(None)
    assert plan.warmth.tolist() == [*warmth[-12:], *warmth[-12:-10]] and plan.price.nunique() == 1
    assert outlook.assumptions[0] == "“warmth” follows the season, so it repeats the last year"


def test_the_command_writes_one_page_with_the_forecast_and_its_chart(tmp_path):
    history, saved, page = tmp_path / "weeks.csv", tmp_path / "model.json", tmp_path / "page.docx"
    SALES.to_csv(history, index=False)
    main(["fit", str(history), "--formula", FORMULA, "--save", str(saved)])
    plan = ["--plan", "price=9", "--plan", "tv=0"]
    main(["forecast", str(saved), str(history), "--periods", "3", *plan, "--report", str(page), "--title", "Spring"])
    asked = Forecast(periods=3, plan=(Planned("price", 9), Planned("tv", 0)))
    expected = asked.answer(Context.of(Study(history, formula=FORMULA).model)).sentence
    title, _, lead, picture, *_ = docx.Document(page).paragraphs
    assert title.text == "Spring"
    assert lead.text.startswith("Over the next 3 weeks")
    assert expected.startswith(lead.text)
    assert picture._p.xpath(".//w:drawing")


def test_the_shape_of_a_year_speaks_of_what_happens_in_a_month():
    model = Study(monthly(), formula="y ~ trend(month) + fourier(month, 1)").model
    shape = list(explaining.sentences(model).values())[-1]
    assert " in Jan" in shape
    assert " at " not in shape


def test_several_terms_of_time_are_not_called_one_predictor():
    model = Study(monthly(), formula="y ~ trend(month) + season(month) + lag(y, 12)").model
    expected = "All terms are made from “month” and the target's own past, so any overlap is by design."
    assert model.report_card["collinearity"].message == expected


def test_the_page_of_a_forecast_does_not_say_that_it_holds_only_for_past_dates():
    page = Report(Study(SALES, formula="sales ~ trend(week) + price"), style="page", questions=[Forecast()]).html()
    assert "most of which have price from" in page
    assert "time from" not in page.split("most of which have")[1]
