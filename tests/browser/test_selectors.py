"""The scripts and style sheets find Streamlit's elements by selectors that any release of Streamlit may break."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from mlr_app.browser_code import SELECTORS
from tests.browser.harness import Tab, serve
from tests.selection.tables import numbers

MATCHING = "selectors => Object.keys(selectors).filter(name => document.querySelector(selectors[name]))"
SEEN_DURING_LONG_WORK = {"runningApp", "staleElement", "refusal", "downloadError", "waitingForJob"}


def matching(tab):
    return set(tab.page.evaluate(MATCHING, SELECTORS))


def test_each_selector_matches_somewhere_in_the_app(tab):
    seen = matching(tab)
    seen |= matching(tab.visit("Predict"))
    seen |= matching(tab.visit("Upload").upload(numbers(), "y"))
    tab.visit("Selection").click("Find a better model")
    tab.page.get_by_text("boosted trees").wait_for()
    seen |= matching(tab.click("Search", role="tab").click("Run search"))
    seen |= matching(tab.visit("Predict"))
    seen |= matching(tab.visit("Report"))
    seen |= matching(tab.click("Coefficients", role="tab"))
    tab.visit("Selection").click("Compare", role="tab").page.get_by_text("Regression table").click()
    seen |= matching(tab.settle())
    tab.sidebar.hover()
    tab.page.get_by_test_id("stSidebarCollapseButton").get_by_role("button").click()
    seen |= matching(tab.settle())
    assert set(SELECTORS) - SEEN_DURING_LONG_WORK - seen == set()


@pytest.fixture
def endless_tab(browser):
    with serve(Path(__file__).with_name("endless_app.py")) as address:
        tab = Tab.in_new_browser(browser, address)
        yield tab
        tab.page.context.close()


def test_the_other_selectors_match_during_long_work(endless_tab):
    page, seen = endless_tab.page, set()
    for work, names in {
        "In a download": ["refusal", "downloadError"],
        "In the page": [],
        "In the background": [],
    }.items():
        page.get_by_role("button", name=work).click()
        expect(page.locator(".mlr-task")).to_be_visible()
        seen |= matching(endless_tab)
        page.get_by_role("button", name="Cancel").click()
        for name in names:
            page.locator(SELECTORS[name]).wait_for(state="attached")
        seen |= matching(endless_tab.settle())
        expect(page.locator(".mlr-task")).to_be_hidden()
    assert SEEN_DURING_LONG_WORK - seen == set()


def test_the_scripts_for_grids_and_charts_are_loaded_before_any_page_needs_them(tab):
    loaded = "names => names.every((name) => performance.getEntries().some((each) => each.name.includes(name)))"
    assert tab.page.wait_for_function(loaded, arg=["/DataFrame.", "/PlotlyChart."]).json_value()
