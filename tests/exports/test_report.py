import html
import io
import json
import re
import subprocess
import zipfile
from functools import cache
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, DisclosureError
from mlr_core.charts.anonymous import without_row_details
from mlr_core.charts.checks import leverage_plot, residuals_against_fitted
from mlr_core.exports import formats
from mlr_core.exports.model_file import load_model, model_bytes, save_model
from mlr_core.exports.report import Report, write_report
from mlr_core.exports.report.first_page import answer, headlines
from mlr_core.model.printing.tables import coefficient_table
from mlr_core.validation import cross_validate
from tests.exports.kinds_of_model import NAMES, awkward, frame, model_of, study
from tests.shops import shops


class Page(HTMLParser):
    """What a browser would make of it."""

    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += "" if self.cdata_elem else data

    @property
    def charts(self):
        return [json.loads(value) for name, value in self.attributes if name == "data-chart"]


@cache
def selected():
    return Report(study("y ~ x * h + z + size + holed", se="hc3").select("backward"))


@cache
def selected_page():
    return Page(selected().html())


def test_the_first_page_has_the_question_the_answer_the_accuracy_and_the_caveats():
    first = selected_page().text.split("Coefficients")[0]
    unseen = cross_validate(selected().findings.study)
    assert "What goes with y" in first
    assert f"{selected().model.fit.r2:.0%} of the differences in y" in first
    assert f"typical miss for y was {text.number(unseen.rmse, 3)}" in first
    assert all(words in first for words in ("not causes", "look surer", "much larger for some", "14 of 120 rows"))
    assert not re.search(r"R²|p-value|p [<=]|variance|residual|coefficient|interval|RMSE|MAE|significan", first)


@pytest.mark.parametrize(("target", "function"), [("log(y)", np.log), ("sqrt(y)", np.sqrt)])
def test_the_report_keeps_r2_on_one_named_scale(target, function):
    skewed = Study(frame().assign(y=np.exp(frame().y / 5)), formula=f"{target} ~ x", test_size=0.4)
    actual, predicted = (function(skewed.model.leave_one_out.predictions[name]) for name in ("actual", "predicted"))
    r2 = 1 - np.mean((actual - predicted) ** 2) / np.var(actual)
    assert abs(r2 - skewed.model.leave_one_out.r2) > 0.02
    first, rest = Page(Report(skewed).html()).text.split("Coefficients", 1)
    assert f"{skewed.model.fit.r2:.0%} of the differences in y, " in first
    assert f"R² of {target} on unseen rows{r2:.3f}" in rest
    assert "intervals for the median y" in rest
    assert f"For the {'log' if function is np.log else 'square root'} of y: R² " in rest


def test_a_curve_whose_parts_hide_each_other_is_not_called_unclear():
    found = Report(study("y ~ x + I(x^2) + I(x^3) + I(x^4) + I(x^5) + w")).findings
    assert (found.model.term_tests.p > 0.05).all()
    assert "No single input" not in answer(found)
    assert headlines(found)[0].startswith("x from")
    assert headlines(found)[-1] == "Given the other inputs, the data shows no clear link with w."


def test_the_rest_has_the_tables_the_checks_the_path_and_the_rows():
    page = selected_page()
    assert all(cell in page.text for row in coefficient_table(selected().model).rows for cell in row[1:])
    assert all(words in page.text for words in ("robust (HC3)", "Sequential SS", "Linearity", "blank in “holed”"))
    assert "Removed “size”" in page.text
    assert len(page.charts) >= 10


def test_a_search_is_run_again_when_only_its_recipe_is_known():
    assert Report(selected().model).findings.selection.steps == selected().findings.selection.steps


def test_held_out_rows_are_a_check_beside_the_prediction_error():
    split = study("y ~ x", test_size=0.25)
    words = Page(Report(split).html()).text
    assert f"typical miss for y was {text.number(split.model.prediction_error.rmse)}" in words
    assert f"held out from the fit was {text.number(split.holdout().rmse)}" in words


def test_a_selected_model_goes_out_with_the_quick_validations():
    chosen = Report(study("y ~ x + z").select("backward"))
    assert {"Stability", "Noise baseline", "Sensitivity"} <= set(re.findall("<h3>(.*?)</h3>", chosen.html()))
    assert Report(study("y ~ x + z")).findings.validation is None


def test_nothing_points_outside_the_file():
    attributes = selected_page().attributes
    assert [value for name, value in attributes if name in ("src", "href")] == ["data:,"]
    assert any(value.startswith("default-src 'none'") for _, value in attributes)


def test_no_chart_carries_a_row():
    rows = selected().model.rows
    charts = json.dumps(selected_page().charts)
    assert "customdata" not in charts
    embedded = np.array([float(each) for each in re.findall(r"-?\d+\.\d+", charts)])
    x = rows.column("x").to_numpy()
    for values in (rows.fitted, rows.residuals, rows.actual, rows.leverage, x):
        assert not np.isclose(embedded[:, None], values, rtol=1e-9, atol=0).any()


@pytest.mark.parametrize("draw", [residuals_against_fitted, leverage_plot])
def test_shared_points_are_near_the_real_ones_and_forget_their_order(draw):
    real = draw(model_of("hc2")).chart
    backwards = draw(Study(frame()[::-1], formula="y ~ x + g", weights="w").model).chart
    points, shared, again = (
        np.vstack([np.column_stack([each.x, each.y]) for each in chart.data if each.mode == "markers"])
        for chart in (real, without_row_details(real), without_row_details(backwards))
    )
    assert (shared == again).all()
    assert (np.abs(points[:, None] - shared) / np.ptp(points, axis=0)).max(axis=2).min(axis=1).max() < 0.02


def test_users_text_stays_text_in_the_report_and_in_a_notebook():
    report = Report(awkward())
    for markup, scripts in ((report.html(), 1), (report.model._repr_html_(), 0)):
        page = Page(markup)
        assert (page.tags.count("script"), page.tags.count("r")) == (scripts, 0)
        assert NAMES[4] in page.text
        assert "<r>x</r>" in page.text


def test_a_notebook_shows_the_report_in_a_frame_of_its_own():
    opening, _, rest = Report(study("y ~ 1"))._repr_html_().partition('srcdoc="')
    assert opening.startswith('<iframe sandbox="allow-scripts"')
    assert "uses no input" in html.unescape(rest.partition('"')[0])


@pytest.mark.parametrize("name", ["a.html", "a.xlsx", "a.tex"])
def test_an_exact_fit_an_empty_model_and_a_model_without_data_can_be_reported(name):
    saved = load_model(model_bytes(model_of("aliased")))
    for report in (Report(study("total ~ x + z")), Report(study("y ~ x - 1").fit([])), Report(saved)):
        content = report.files(name)[name]
        assert "nan" not in Page(content.decode()).text if name != "a.xlsx" else content.startswith(b"PK")


@pytest.mark.parametrize("name", ["a.csv", "a.md", "a.tex", "a.py", "a.R"])
def test_every_text_export_names_its_errors_and_its_optimism(name):
    content = selected().files(name)[name].decode()
    assert "robust (HC3) standard errors" in content
    assert "optimistic" in content


def test_csv_has_every_digit_and_no_formula():
    content = Report(awkward()).files("a.csv")["a.csv"]
    table = pd.read_csv(io.BytesIO(content), dtype=str)
    assert (table.iloc[:, 1:7].astype(float).to_numpy() == model_of("awkward").coefficients.to_numpy()).all()
    assert "'=1+1" in table.name.tolist()
    assert set(table.p_is_optimistic) == {"false"}


def named(name, ending):
    report = Report(Study(frame()[["y", "x"]].rename(columns={"x": name}), "y"))
    return report.files(f"a{ending}")[f"a{ending}"].decode()


def test_markdown_shows_a_name_as_typed():
    from markdown_it import MarkdownIt

    name = r"a|b *c* `d` ![e](http://f) <b>&amp; \ ~~g~~"
    page = Page(MarkdownIt().enable(["table", "strikethrough"]).render(named(name, ".md")))
    assert name in page.text
    assert set(page.tags) == {"p", "table", "thead", "tbody", "tr", "th", "td"}


def test_latex_shows_a_name_as_typed():
    row = named(r"[\input{a}] & 5% $b_c^d #~", ".tex").splitlines()[8]
    assert row.startswith(r"{[}\textbackslash{}input\{a\}{]} \& 5\% \$b\_c\textasciicircum{}d \#\textasciitilde{} & ")


@pytest.mark.needs("pdflatex")
def test_latex_compiles_short_and_long_tables(tmp_path):
    tables = [
        Report(model, allow_rare_rows=True).files("a.tex")["a.tex"]
        for model in (model_of("awkward"), study("y ~ z", categorical="z"))
    ]
    assert b"longtable" in tables[1]
    opening = rb"\documentclass{article}\usepackage{longtable}\begin{document}"
    (tmp_path / "a.tex").write_bytes(b"\n".join([opening, *tables, rb"\end{document}"]))
    done = subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout[-1000:]


def test_a_script_is_written_with_its_table_and_zipped_with_it(tmp_path):
    python, r, table = write_report(selected(), [tmp_path / "fit.py", tmp_path / "fit.r"])
    assert sorted(tmp_path.iterdir()) == sorted([python, r, table])
    assert table.name in python.read_text(encoding="utf-8")
    assert zipfile.ZipFile(io.BytesIO(selected().zipped("fit.R"))).namelist() == [table.name, "fit.R"]


@pytest.mark.parametrize(
    ("name", "refusal"),
    [("data.csv", "overwrite an input"), ("link.md", "overwrite an input"), ("a.pdf", ".html"), ("no/a.md", "folder")],
)
def test_a_refused_name_writes_nothing(name, refusal, tmp_path):
    (data := tmp_path / "data.csv").write_text("kept")
    (tmp_path / "link.md").symlink_to(data)
    with pytest.raises(ChoiceError, match=refusal):
        write_report(selected(), [tmp_path / "first.md", tmp_path / name], [data])
    assert data.read_text() == "kept"
    assert len(list(tmp_path.iterdir())) == 2


def test_saving_from_python_spares_the_data_too(tmp_path):
    frame()[["y", "x"]].to_csv(data := tmp_path / "data.csv", index=False)
    with pytest.raises(ChoiceError, match="overwrite"):
        Report(Study(data, "y")).save(data)
    with pytest.raises(ChoiceError, match="overwrite"):
        save_model(Study(data, "y").model, data)


@pytest.mark.parametrize("ending", formats.endings())
def test_a_file_that_would_give_a_row_away_is_refused_until_that_is_accepted(ending, tmp_path):
    report, path = Report(study("y ~ shop")), tmp_path / f"a{ending}"
    with pytest.raises(DisclosureError):
        report.save(path)
    assert not path.exists()
    assert report.save(path, allow_rare_rows=True) == [path]
    for shared in (report.html, lambda: report.zipped(path.name)):
        with pytest.raises(DisclosureError):
            shared()


def test_scripts_and_notebooks_are_not_refused_for_a_rare_row():
    report = Report(study("y ~ shop"))
    assert "a.R" in report.files("a.R")
    assert "lone" in report._repr_html_()


def test_under_a_log_target_the_report_says_which_scale_each_figure_is_on():
    logged = Study(shops(), formula="log(sales) ~ area + town")
    written = Report(logged, style="full").files("r.md")["r.md"].decode().replace("\\", "")
    assert "These misses are of sales in its own units, and both R² are of the log of sales." in written
    assert "cross-validated figures are of" not in written
