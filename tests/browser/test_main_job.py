"""Upload, switch, refresh and predict in a real browser, against statsmodels."""

import re

import pandas as pd
import statsmodels.formula.api as smf
from playwright.sync_api import expect

from mlr_core.samples import startups
from tests.browser import faults

DATA = startups(rows=60, seed=11)
WITHOUT_RESEARCH = "Profit ~ Administration + Q('Marketing Spend') + State"


def switch(tab, term):
    return tab.page.get_by_role("switch", name=term, exact=True)


def cell(tab, term, column):
    return tab.page.locator(f'tbody[data-term="{term}"] td.{column}').first


def test_upload_switch_refresh_predict(tab):
    full = smf.ols(f"{WITHOUT_RESEARCH} + Q('R&D Spend')", DATA).fit()
    reduced = smf.ols(WITHOUT_RESEARCH, DATA).fit()
    before, after = full.pvalues["Administration"], reduced.pvalues["Administration"]
    assert abs(before - after) > 0.01

    tab.upload(DATA, target="Profit").visit("Selection")
    expect(cell(tab, "Administration", "p")).to_have_text(f"{before:.3f}")
    switch(tab, "R&D Spend").click()
    expect(cell(tab, "Administration", "p")).to_have_text(f"{after:.3f}")
    expect(cell(tab, "Administration", "moved")).to_contain_text(f"{abs(after - before):.3f}")
    expect(tab.page.locator(".sentence")).to_contain_text("Removing “R&D Spend” made “Marketing Spend” significant")
    expect(switch(tab, "R&D Spend")).to_be_focused()

    tab.refresh()
    expect(switch(tab, "R&D Spend")).not_to_be_checked()
    expect(cell(tab, "Administration", "p")).to_have_text(f"{after:.3f}")

    case = {"Administration": 120_000, "Marketing Spend": 250_000}
    tab.visit("Predict")
    for name, value in case.items():
        field = tab.main.get_by_role("spinbutton", name=name)
        field.fill(str(value))
        field.press("Enter")
        tab.settle()
    tab.choose("State", "New York")
    wanted = reduced.get_prediction(pd.DataFrame([case | {"State": "New York"}])).summary_frame().iloc[0]
    for figure in ("mean", "obs_ci_lower", "obs_ci_upper"):
        expect(tab.main).to_contain_text(f"{wanted[figure]:,.0f}")


def test_browsers_and_tabs_keep_apart(tab, new_browser):
    tab.upload(DATA, target="Profit", name="private.csv").visit("Selection")
    assert tab.page.evaluate("document.cookie.includes('mlr_browser')") is False

    stranger = new_browser(tab.page.url)
    expect(stranger.main).to_contain_text("There is no data yet")
    expect(stranger.sidebar).not_to_contain_text("private.csv")

    twin = tab.duplicate()
    switch(twin, "State").click()
    switch(tab, "Administration").click()
    for each, off, on in ((twin, "State", "Administration"), (tab, "Administration", "State")):
        each.settle().refresh()
        expect(switch(each, off)).not_to_be_checked()
        expect(switch(each, on)).to_be_checked()

    tab.click("Forget my data").page.get_by_role("button", name="Forget everything").click()
    for each in (tab, twin):
        expect(each.sidebar).to_contain_text("None yet")


def test_eighty_terms_fit_one_screen_and_quick_clicks_all_count(tab, wide_frame):
    marked = "<b>x</b> ![](y) $a$"
    tab.upload(wide_frame(200, 80).rename(columns={"x79": marked}), target="y").visit("Selection")
    expect(tab.page.locator(".name", has_text=marked)).to_be_in_viewport(ratio=1)
    for part in (".formula", ".scores", ".footnote"):
        expect(tab.page.locator(part)).to_be_in_viewport(ratio=1)

    tab.page.get_by_role("switch").evaluate_all("all => all.slice(0, 10).forEach(each => each.click())")
    expect(tab.page.locator(".facts")).to_contain_text("70 of 80")

    tab.click("Details")
    switch(tab, "x60").focus()
    tab.page.keyboard.press("ArrowDown")
    scrolled = tab.page.locator(".scroller").evaluate("box => box.scrollTop")
    tab.page.keyboard.press("Space")
    expect(tab.page.locator('tbody[data-term="x61"] tr')).to_have_class(re.compile("off"))
    assert tab.settle().page.locator(".scroller").evaluate("box => box.scrollTop") == scrolled > 0
    tab.click("Undo")
    expect(switch(tab, "x61")).to_be_checked()


def test_no_flip_is_lost_whenever_it_meets_a_run_of_the_page(tab, wide_frame):
    tab.upload(wide_frame(100_000, 7), "y").visit("Selection")
    switches = tab.page.get_by_role("switch").element_handles()
    flip_all = """async switches => {
        for (let turn = 0; turn < 7 * 31; turn++) {
            switches[turn % 7].click()
            await new Promise(done => setTimeout(done, turn * 13 % 60))
        }
        return switches.every(each => each.isConnected)
    }"""
    assert tab.page.evaluate(flip_all, switches)
    expect(tab.page.locator(".board")).to_have_attribute("aria-busy", "false")
    expect(tab.refresh().page.locator(".facts")).to_contain_text("0 of 7")


def test_the_policy_stops_a_request_to_another_origin(tab, url):
    same_server_other_origin = url.replace("127.0.0.1", "localhost")
    attempt = "address => fetch(address, {mode: 'no-cors'}).then(() => 'sent', () => 'stopped')"
    assert tab.page.evaluate(attempt, url) == "sent"
    assert tab.page.evaluate(attempt, same_server_other_origin) == "stopped"
    complaints = faults.take()
    assert complaints and all("Content Security Policy" in each for each in complaints)
