"""How much each page shows at first, how quick the first uses are, and the pages on a phone."""

from playwright.sync_api import expect

from mlr_core.samples import startups
from tests.browser.harness import Tab

LAPTOP = {"width": 1280, "height": 800}
PHONE = {"width": 390, "height": 844}
CONTROLS = {"Upload": 11, "Preprocess": 15, "Assumptions": 9, "Selection": 25, "Predict": 19, "Report": 13, "Learn": 7}
"""What a page adds, it pays for by folding or removing something: raise one of these only with a reason."""

_OPERABLE = "button, input, select, textarea, summary, a[href], [role=tab], [role=slider]"
# A field counts once, without its arrows and its help. The tools of a chart or a grid show only under the pointer.
_NAMES_OF_CONTROLS = """all => all.filter(each => {
    const part = '[data-testid=stElementToolbar], .modebar, [data-testid=stHeaderActionElements]'
    const isPart = each.closest(part) || each.matches('button[aria-label^=Help]')
        || (each.matches('button') && each.closest('[data-testid=stNumberInput], [data-testid=stSelectbox]'))
    const box = (each.matches('input') && each.closest('label')) || each
    return !isPart && box.checkVisibility({visibilityProperty: true}) && box.getBoundingClientRect().width > 1
}).map(each => each.ariaLabel || each.innerText)"""


def controls(tab):
    return tab.main.locator(_OPERABLE).evaluate_all(_NAMES_OF_CONTROLS)


def test_each_page_shows_its_number_of_controls(browser, url):
    with browser.new_context(viewport=LAPTOP) as context:
        tab = Tab(context, url).upload(startups(), "Profit")
        counts = {}
        for page in CONTROLS:
            tab.visit(page)
            expect(tab.page.locator(".chips .pending")).to_have_count(0)
            expect(tab.main.get_by_text("Looking for better terms")).to_have_count(0)
            counts[page] = len(controls(tab.settle()))
    assert counts == CONTROLS


def test_four_clicks_lead_from_an_opened_file_past_a_switch_to_a_prediction(browser, url):
    with browser.new_context(viewport=LAPTOP) as context:
        tab = Tab(context, url).upload(startups()).click("Use “Profit”").click("See the model")
        switches = tab.page.get_by_role("switch")
        for part in (tab.page.get_by_role("button", name="Find a better model"), switches.last):
            expect(part).to_be_in_viewport(ratio=1)
        expect(tab.page.locator(".equation")).to_be_visible()
        expect(tab.page.locator(".formula")).to_be_hidden()
        switches.first.click()
        expect(tab.page.locator(".sentence")).to_contain_text("made “Marketing Spend” significant")
        expect(tab.visit("Predict").main.get_by_text("95% prediction interval")).to_be_in_viewport(ratio=1)


def test_on_a_phone_the_next_step_is_in_view_and_the_sidebar_gets_out_of_the_way(browser, url):
    with browser.new_context(viewport=PHONE, has_touch=True) as context:
        tab = Tab(context, url).upload(startups())
        expect(tab.page.get_by_role("button", name="Use “Profit”")).to_be_in_viewport(ratio=1)
        tab.click("Use “Profit”").page.get_by_test_id("stExpandSidebarButton").click()
        expect(tab.visit("Selection").sidebar).to_have_attribute("data-collapsed", "true")
        expect(tab.page.get_by_role("switch").last).to_be_in_viewport(ratio=1)
