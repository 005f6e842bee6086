"""Upload and Preprocess in a real browser: overrides, the grids' ticks and clicks, and downloads."""

import io

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from mlr_core.samples import startups

ROW_PIXELS = 30


def type_into(tab, label, value):
    field = tab.page.get_by_role("spinbutton", name=label)
    field.fill(str(value))
    field.press("Enter")
    tab.settle()


def click_cell(tab, row, x):
    """In the first grid, which is a canvas."""
    tab.page.get_by_test_id("stDataFrame").first.click(position={"x": x, "y": ROW_PIXELS * (row + 1.6)})
    tab.settle()


def cleaned_table(tab):
    return pd.read_csv(io.BytesIO(tab.click("Download").download("Cleaned table (CSV)")))


def test_a_messy_file_is_repaired_through_the_overrides(tab):
    random = np.random.default_rng(0)
    clean = pd.DataFrame({"Größe": random.integers(1001, 9999, 30) / 1000, "Balance": random.integers(1, 50, 30)})
    clean.loc[:3, "Balance"] = -999  # an overdraft, not a code for a blank
    clean["Price"] = random.integers(100, 900, 30)
    cells = clean.to_csv(sep="\t", decimal=",", float_format="%.3f", index=False)
    tab.upload(f"Shop export\n\n{cells}1,000\t1\t100\n".encode("cp1252"), name="export.txt")

    expect(tab.main).to_contain_text("please answer")
    tab.click("comma").choose("Target", "Price")
    expect(tab.sidebar).to_contain_text("27 of 31")
    tab.choose("999 in “Balance”", "a number")
    type_into(tab, "Footer rows left out", 1)
    pd.testing.assert_frame_equal(cleaned_table(tab.refresh().visit("Preprocess")), clean)


def test_a_column_is_picked_and_an_outlier_spared_by_clicking(tab):
    frame = startups().rename(columns={"Administration": "*a* <b>x</b> ($) ($)"})
    frame.loc[[11, 20], "Marketing Spend"] = [5e6, 3e6]
    tab.upload(frame, "Profit").visit("Preprocess")
    click_cell(tab, 1, x=60)
    expect(tab.page.get_by_role("textbox", name="Name")).to_have_value("*a* <b>x</b> ($) ($)")

    tab.click("Outliers", "tab")
    expect(tab.main).to_contain_text("*a* <b>x</b> ($) ($) · 0 outside")
    click_cell(tab, 0, x=16)
    tab.click("Remove 1 row")
    assert set(frame["Marketing Spend"]) - set(cleaned_table(tab)["Marketing Spend"]) == {3e6}
