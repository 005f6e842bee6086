import io

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from playwright.sync_api import expect

from tests.shops import shops


def test_a_model_saved_in_one_browser_scores_a_file_in_another(new_browser):
    data = shops()[["area", "staff", "town", "sales"]]
    author = new_browser().upload(data, "sales").visit("Predict").click("Save or open a model", "tab")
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
