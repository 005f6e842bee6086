"""Each feature in the app, timed from the click until the page is drawn and no work goes on behind it."""

import re
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.feature_jobs import Timings, beside
from tests.browser.harness import Tab, chromium, serve

# A locator looks only every half second, so the page itself says for how many seconds it has been idle.
_IDLE_FOR = """quiet => new Promise(done => {
    let since = performance.now()
    const look = () => {
        const busy = !document.querySelector('.stApp[data-test-script-state="notRunning"] h1')
            || document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')
            || [...document.querySelectorAll('progress, [role="progressbar"]')].some(bar => bar.checkVisibility())
        if (busy) since = performance.now()
        performance.now() - since > quiet ? done((performance.now() - since) / 1000) : setTimeout(look, 10)
    }
    look()
})"""


class Walker:
    """Takes steps in one tab, and returns the seconds that each took."""

    def __init__(self, tab: Tab) -> None:
        self.tab = tab

    def timed(self, step: Callable[[], object], quiet_ms: int = 350) -> float:
        start = time.perf_counter()
        step()
        idle = self.tab.page.evaluate(_IDLE_FOR, quiet_ms)
        seconds = time.perf_counter() - start - idle
        assert not self.tab.page.get_by_test_id("stException").count(), "the page raised"
        return seconds

    def click(self, name: str | re.Pattern[str], role: str = "button") -> float:
        control = self.tab.main.get_by_role(role, name=name).first
        control.hover()
        return self.timed(control.click)

    def search(self, button: str) -> float:
        """Start a search, which goes on behind the page and may show its bar only a second or two later."""
        return self.timed(self.tab.main.get_by_role("button", name=button).click, quiet_ms=2_500)

    def visit(self, page: str) -> float:
        return self.timed(self.tab.page.locator(".st-key-navigation").get_by_role("link", name=page).click)

    def choose(self, label: str, option: str) -> float:
        box = self.tab.page.get_by_role("combobox", name=label).first
        box.click()
        box.fill(option)
        choice = self.tab.page.get_by_role("option", name=option, exact=True)
        choice.hover()
        seconds = self.timed(choice.click)
        self.tab.page.keyboard.press("Escape")
        return seconds

    def upload(self, path: Path) -> float:
        field = self.tab.page.locator('input[type="file"]').first.element_handle()

        def drop() -> None:
            field.set_input_files(path)
            self.tab.page.wait_for_function("field => !field.isConnected", arg=field)

        return self.timed(drop)

    def download(self, name: str) -> float:
        return self.timed(lambda: self.tab.download(name))

    def hand_over(self, offer: str) -> float:
        return self.choose("Hand over", offer)

    def every_tab(self, page: str) -> Timings:
        """Time the first draw of a page and of each of its tabs, and leave the first tab open."""
        yield page, self.visit(page)
        tabs = self.tab.main.get_by_role("tablist").first.get_by_role("tab")
        for each in tabs.all()[1:]:
            yield f"{page}: {each.inner_text().splitlines()[-1]}", self.timed(each.click)
        self.timed(tabs.first.click)


def in_the_app(path: Path) -> Timings:
    """Opening the file, the first draw of every tab of every page, the downloads and the long jobs, in turn."""
    with chromium() as browser, serve() as url:
        # The first round pays for imports and for loading the browser's scripts.
        for file in (path.with_name("warm.csv"), path):
            for walk in (_amounts, _yes_no, _series):
                tab = Tab.in_new_browser(browser, url)
                timings = list(walk(Walker(tab), file))
                tab.page.context.close()
                if file == path:
                    yield from timings


def _amounts(walker: Walker, path: Path) -> Timings:
    yield "Read", walker.upload(path)
    yield "Choose the target", walker.choose("Target", "y")
    for page in ("Preprocess", "Assumptions", "Predict", "Report"):
        yield from walker.every_tab(page)
    yield from _reporting(walker)
    yield from walker.every_tab("Selection")
    yield from _searching(walker)
    walker.visit("Predict")
    walker.click("What would it take?", "tab")
    walker.tab.main.get_by_role("spinbutton", name="y").first.fill("60")
    for name in ("x0", "x1"):
        walker.choose("By changing", name)
    yield "Goal seek", walker.click("Find it")
    assert walker.tab.main.get_by_text("Before").count(), "goal seek gave no answer"
    walker.click("Score a file", "tab")
    yield "Score the file", walker.upload(path)
    walker.visit("Selection")
    walker.click("Blocks", "tab")
    walker.choose("Block 1", "x0")
    yield "Blocks", walker.choose("Block 2", "region")


def _reporting(walker: Walker) -> Timings:
    yield "HTML report", walker.download("HTML")
    yield "Word report", walker.download("Word")
    yield "Save a project", walker.download("Save project")
    yield "One page", walker.hand_over("One page") + walker.download("Word")
    yield "Paper", walker.hand_over("Paper (APA 7)") + walker.download("Word")
    yield "Calculator", walker.hand_over("Calculator") + walker.download("Excel")
    yield "SQL", walker.hand_over("SQL or Python")
    walker.hand_over("Report")
    walker.click("Compare groups", "tab")
    yield "Gap", walker.choose("Question", "Explain a gap")
    walker.click("Mediation", "tab")
    seconds = walker.choose("Mediators", "x2")
    if walker.tab.main.locator(".st-key-mediation_chart").count():  # a wide model is refused
        yield "Mediation", seconds


def _searching(walker: Walker) -> Timings:
    yield "Backward", walker.click("Backward elimination")
    seconds = walker.click("Validate", "tab")
    waiting = re.compile(r"Run .* \(")
    while walker.tab.main.get_by_role("button", name=waiting).count():
        seconds += walker.click(waiting)
    yield "Validate a search", seconds
    walker.click("Search", "tab")
    walker.tab.click("Undo")
    for name, method in (("Lasso", "Lasso"), ("Best subsets", "All possible models")):
        walker.choose("Method", method)
        yield name, walker.search("Run search")
    yield "Automatic model", walker.search("Find a better model")


def _yes_no(walker: Walker, path: Path) -> Timings:
    walker.upload(beside(path, "yes_no"))
    yield "Yes/no: choose the target", walker.choose("Target", "y")
    for page in ("Assumptions", "Predict", "Report"):
        yield f"Yes/no: {page}", walker.visit(page)
    yield "Yes/no: HTML report", walker.download("HTML")
    yield "Yes/no: Selection", walker.visit("Selection")
    yield "Yes/no: automatic model", walker.search("Find a better model")


def _series(walker: Walker, path: Path) -> Timings:
    walker.upload(beside(path, "series"))
    yield "Series: choose the target", walker.choose("Target", "y")
    for switch in walker.tab.main.get_by_text("One series for each").all():
        yield "Series: one for each store", walker.timed(switch.click)
    yield "Series: Selection", walker.visit("Selection")
    yield "Series: automatic model", walker.search("Find a better model")
    for offer in walker.tab.main.get_by_role("button", name="Use the model found").all():
        walker.timed(offer.click)
    yield "Series: Assumptions", walker.visit("Assumptions")
    yield "Series: forecast", walker.visit("Predict")
