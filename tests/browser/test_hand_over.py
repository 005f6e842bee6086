import io

import docx
import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from playwright.sync_api import expect

from tests.shops import shops


def test_a_model_saved_in_one_browser_scores_a_file_in_another(new_browser):
    data = shops()[["area", "staff", "town", "sales"]]
    author = new_browser().upload(data, "sales").visit("Report").choose("Hand over", "Model file")
    saved = author.download("Download the model file")

    reader = new_browser().visit("Predict")
    expect(reader.main).to_contain_text("There is no model yet")
    reader.upload(saved, name="model.json").refresh()
    expect(reader.main).to_contain_text("The saved model model.json")

    new = shops(30, seed=1)[["town", "noise", "staff", "area"]]
    new.loc[29, "town"] = "Hull"
    content = new.rename(columns=str.upper).to_csv(index=False, sep=";", decimal=",").encode()
    reader.click("Score a file", "tab").upload(content, name="new.csv")
    expect(reader.main).to_contain_text("Predicted 29 of 30 rows")

    found = pd.read_csv(io.BytesIO(reader.download("Download CSV")))
    theirs = smf.ols("sales ~ area + staff + town", data).fit().get_prediction(new[:29]).summary_frame()
    ours = found[["predicted", "mean_low", "mean_high", "low", "high"]]
    np.testing.assert_allclose(ours[:29], theirs.drop(columns="mean_se"), rtol=1e-10)
    assert found.TOWN.tolist() == new.town.tolist() and ours.loc[29].isna().all() and "Hull" in found.status[29]


def test_the_guides_job_from_a_panel_to_a_word_table(tab):
    def type_formula(formula):
        box = tab.page.get_by_role("textbox", name="Formula")
        box.fill(formula)
        box.press("Enter")

    tab.click("Company investment").visit("Selection").click("Edit as a formula")
    type_formula("Investment ~ `Market value` + Capital")
    tab.page.get_by_text("2 of 4").wait_for()
    tab.settle().click("Keep this model")
    type_formula("Investment ~ `Market value` + Capital | Firm + Year")
    tab.page.get_by_text("2 of 2").wait_for()
    tab.visit("Assumptions").click("Errors and weights").choose("Cluster by", "Firm").page.keyboard.press("Escape")
    tab.visit("Selection").click("Keep this model").visit("Report").choose("Hand over", "Models side by side")
    table = docx.Document(io.BytesIO(tab.download("Word"))).tables[0]
    rows = {row.cells[0].text: [cell.text for cell in row.cells[1:]] for row in table.rows}
    assert rows["Market value"] == ["0.115***", "0.117***"] and rows["Firm fixed effects"] == ["No", "Yes"]


def test_a_chart_saves_as_a_picture_and_reaches_one_page(tab):
    tab.upload(shops()[["area", "staff", "sales"]], "sales").visit("Predict").click("Contour")
    assert tab.download("Picture").startswith(b"\x89PNG")
    tab.page.locator(".js-plotly-plot").hover()
    with tab.page.expect_download() as saved:
        tab.page.get_by_role("button", name="Save as a picture").click()
    assert saved.value.suggested_filename == "Predicted-sales.png"
    tab.click("Add to the report").visit("Report").choose("Hand over", "One page")
    page = docx.Document(io.BytesIO(tab.download("Word")))
    assert any("the predicted sales runs from" in paragraph.text for paragraph in page.paragraphs)
