"""How quick the app feels in Chromium: a click on a switch, and the first draw of each page.

python -m benchmarks.clicks
"""

import statistics
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import timing
from mlr_app.ui import PAGE_ICONS
from tests.browser.harness import Tab, chromium, serve

CLICKS = 25
MANY_ROWS = 1_000_000
EMPTY_PAGE = """
import streamlit as st
st.title("Empty")
st.text(f"Now {st.checkbox('Flip')}")
"""

# Seconds from a click to the first frame drawn after the watched element's text has changed.
CLICK_TO_FRAME = """([control, watched]) => new Promise(done => {
    const observer = new MutationObserver(() => {
        if (watched.textContent === before) return
        observer.disconnect()
        requestAnimationFrame(() => setTimeout(() => done((performance.now() - start) / 1000)))
    })
    observer.observe(watched, {subtree: true, childList: true, characterData: true})
    const before = watched.textContent, start = performance.now()
    control.click()
})"""
# Seconds from a click on a link until the script has ended and every chart is drawn.
CLICK_TO_PAGE = """([link, title]) => new Promise(done => {
    const start = performance.now()
    const look = () => {
        const heading = document.querySelector('.stApp[data-test-script-state="notRunning"] h1')
        const waiting = document.querySelector(
            '[data-stale="true"], [data-testid="stSkeleton"], [data-testid="stPlotlyChart"]:not(:has(.main-svg))')
        if (heading?.textContent === title && !waiting) done((performance.now() - start) / 1000)
        else requestAnimationFrame(look)
    }
    link.click()
    look()
})"""


def write_table(path: Path, rows: int, numbers: int, categories: int) -> Path:
    random = np.random.default_rng(rows)
    frame = pd.DataFrame(random.normal(size=(rows, numbers))).add_prefix("x")
    frame["y"] = frame.to_numpy() @ random.normal(size=numbers) + 3 * random.normal(size=rows)
    for index in range(categories):
        frame[f"group{index}"] = pd.Categorical.from_codes(random.integers(0, 5, rows), list("abcde"))
    frame.round(4).to_csv(path, index=False)
    return path


def click_time(tab: Tab, control, watched) -> float:
    handles = [control.element_handle(), watched.element_handle()]
    times = []
    for _ in range(CLICKS):
        times.append(tab.page.evaluate(CLICK_TO_FRAME, handles))
        tab.settle()
    return statistics.median(times)


def switch_time(tab: Tab) -> float:
    tab.visit("Selection")
    return click_time(tab, tab.page.get_by_role("switch", name="x0", exact=True), tab.page.locator(".scores"))


def page_times(tab: Tab) -> dict[str, float]:
    """Each page once, Upload last as the tab starts there."""
    upload, *others = (name.title() for name in PAGE_ICONS)
    times = {}
    for title in (*others, upload):
        link = tab.page.locator(".st-key-navigation").get_by_role("link", name=title).element_handle()
        times[title] = tab.page.evaluate(CLICK_TO_PAGE, [link, title])
        tab.settle()
    return times


def empty_page_time(browser, folder: Path) -> float:
    """Under the app's own Streamlit settings, which make it several times quicker than the defaults do."""
    (folder / "empty.py").write_text(EMPTY_PAGE)
    with serve(folder / "empty.py") as url:
        tab = Tab.in_new_browser(browser, url)
        return click_time(tab, tab.page.get_by_role("checkbox"), tab.page.get_by_test_id("stText"))


def main() -> None:
    with tempfile.TemporaryDirectory() as name, chromium() as browser, serve() as url:
        folder = Path(name)
        empty = empty_page_time(browser, folder)
        tab = Tab.in_new_browser(browser, url)
        # The first round pays for imports and for loading the browser's scripts.
        page_times(tab.upload(write_table(folder / "warm.csv", 60, 9, 1), "y"))
        pages, switches = {}, {}
        for rows in (50, MANY_ROWS):
            tab.visit("Upload").upload(write_table(folder / f"{rows}.csv", rows, 9, 1), "y")
            pages[rows], switches[rows] = page_times(tab), switch_time(tab)
        wide = switch_time(tab.visit("Upload").upload(write_table(folder / "wide.csv", 1500, 40, 40), "y"))

    timing.within("switch, 50 rows, 10 terms", switches[50], "empty page", empty, 2.5)
    timing.within("switch, 1,500 rows, 80 terms (200 columns)", wide, "empty page", empty, 2.5)
    timing.within("switch, 1M rows, 10 terms", switches[MANY_ROWS], "50 rows", switches[50], 1.5)
    for title, seconds in pages[MANY_ROWS].items():
        timing.within(f"first draw of {title}, 1M rows", seconds, "50 rows", pages[50][title], 5)


if __name__ == "__main__":
    main()
