import numpy as np
import pandas as pd
from playwright.sync_api import expect

rng = np.random.default_rng(0)
X = rng.uniform(1, 10, 300)
E = rng.normal(size=300)


def verdict(tab, name):
    return tab.main.locator(f'.mlr-card [data-check="{name}"] .mlr-verdict')


def test_a_cone_goes_from_fail_to_a_remedy_and_back(tab):
    tab.upload(pd.DataFrame({"x": X, "y": np.exp(0.3 * X + 0.3 * E)}), "y").visit("Assumptions")
    expect(verdict(tab, "equal_variance")).to_have_text("fail")
    tab.click("Equal variance", "tab").click("Take the log of")
    expect(verdict(tab, "equal_variance")).to_have_text("ok")
    expect(tab.main.locator(".st-key-remedy_outcome")).to_contain_text("Equal variance fail → ok")
    expect(tab.main.get_by_role("tab", name="Equal variance")).to_have_attribute("aria-selected", "true")
    tab.click("Undo")
    expect(verdict(tab, "equal_variance")).to_have_text("fail")
    expect(tab.main.locator(".st-key-remedy_outcome")).to_have_count(0)


def test_points_are_picked_by_click_or_lasso_and_excluded(tab):
    data = pd.DataFrame({"x": [*X[:40], 40, 30], "y": [*(X + E)[:40], 0, 30]})
    tab.upload(data, "y").visit("Assumptions").click("Outliers", "tab")
    mouse, picked = tab.page.mouse, tab.main.locator(".st-key-picked_rows")

    def centre(row):
        point = tab.main.get_by_test_id("stPlotlyChart").first.locator(".point").nth(row - 1)
        point.scroll_into_view_if_needed()
        box = point.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    mouse.move(*centre(42))
    expect(tab.main.locator(".hovertext")).to_contain_text("Row 42")
    mouse.click(*centre(42))
    expect(picked).to_contain_text("Exclude row 42")
    tab.settle().main.get_by_text("Pick rows by lasso").click()
    expect(picked).to_have_count(0)
    tab.settle()

    x, y = centre(41)
    mouse.move(x - 20, y - 20)
    mouse.down()
    for corner in ((x + 20, y - 20), (x + 20, y + 20), (x - 20, y + 20)):
        mouse.move(*corner, steps=4)
    mouse.up()
    picked.get_by_role("button", name="Exclude row 41").click()
    expect(tab.sidebar).to_contain_text("41 of 42")
    expect(picked).to_have_count(0)
    tab.settle().click("Bring them back")
    expect(verdict(tab, "outliers")).to_have_text("fail")
