"""A pricing analyst's walk: from the plain model to a good one without leaving Selection."""

import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

rng = np.random.default_rng(2)
HOUSES = pd.DataFrame(
    {
        "floor_area": rng.lognormal(4.6, 0.4, 900).round(),
        "age": rng.integers(0, 100, 900),
        "district": rng.integers(1, 13, 900),
        "garden": rng.choice(["no", "yes"], 900),
    }
)
TRUTH = 3000 * HOUSES.floor_area**0.9 * np.exp(((HOUSES.age - 55) / 70) ** 2 + rng.normal(0, 0.3, 13)[HOUSES.district])
HOUSES["price"] = (TRUTH * rng.lognormal(0, 0.1, 900)).round()
BEST_MISS = np.sqrt(np.mean((HOUSES.price - TRUTH) ** 2))


def miss(tab):
    figure = tab.settle().page.locator(".scores b").first
    expect(figure).not_to_have_text("…")
    return float(figure.inner_text().replace(",", ""))


def test_a_good_model_takes_under_ten_clicks(tab):
    tab.upload(HOUSES, "price").visit("Selection").click("Edit as a formula")
    assert miss(tab) > 2 * BEST_MISS
    box = tab.page.get_by_role("textbox", name="Formula")
    for term, edit, written in (("district", "Treat as a category", "C(district)"), ("age", "Fit a curve", "ns(age")):
        tab.click(f"Change {term}").page.get_by_role("dialog").get_by_role("button", name=edit).click()
        expect(box).to_have_value(re.compile(re.escape(written)))
    expect(tab.page.locator('tbody[data-term="ns(age, 3)"] .curve')).to_be_visible()
    for _ in range(3):
        before = box.input_value()
        tab.page.locator(".suggestions button").first.click()
        expect(box).not_to_have_value(before)
    assert miss(tab) < 1.15 * BEST_MISS
    tab.refresh().click("Undo").click("Undo").click("Undo").click("Equal variance:")
    expect(tab.page.get_by_role("tab", name="Equal variance")).to_have_attribute("aria-selected", "true")


def test_or_one_formula(tab):
    page = tab.upload(HOUSES, "price").visit("Selection").click("Edit as a formula").page
    box = page.get_by_role("textbox", name="Formula")
    box.fill("log(price) ~ log(floor_area) + ns(age, 3) + C(district) + gardn")
    box.press("Enter")
    expect(page.locator(".fault")).to_contain_text("did you mean “garden”?")
    for key in ("Backspace", "Backspace", "Backspace", "Enter"):  # the fault is selected
        page.keyboard.press(key)
    expect(page.get_by_role("switch", name="garden")).not_to_be_checked()
    assert miss(tab) < 1.1 * BEST_MISS
    expect(page.locator(".facts")).not_to_contain_text("optimistic")
    page.get_by_role("switch", name="garden").click()
    expect(box).to_have_value("log(price) ~ log(floor_area) + ns(age, 3) + C(district) + garden")
    expect(page.locator(".facts")).to_contain_text("optimistic")
    tab.click("This model was planned")
    expect(page.locator(".facts")).not_to_contain_text("optimistic")

    page.set_viewport_size({"width": 390, "height": 1200})
    tab.refresh()
    expect(page.locator('tbody[data-term="garden"] td.p')).to_be_in_viewport(ratio=1)


def test_the_plane_is_whole_on_screen_and_names_are_plain(tab):
    tab.upload(HOUSES, "price").visit("Assumptions").click("Linearity", "tab").click("Regression plane")
    expect(tab.page.get_by_role("dialog").get_by_test_id("stPlotlyChart")).to_be_in_viewport(ratio=1)
    expect(tab.page.get_by_role("slider").first).to_have_attribute("aria-label", "Predict at floor_area")


def test_suggested_is_not_shown_where_there_can_be_no_suggestions(tab):
    main = tab.click("Company investment").visit("Selection").main
    expect(main.get_by_role("heading", name="Suggested")).to_be_visible()
    main.get_by_role("combobox", name="Fixed effects for").select_option("Firm")
    expect(main.get_by_role("heading", name="Suggested")).to_be_hidden()
