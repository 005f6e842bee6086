"""From `regress app` to the first page, and the first draw of the next pages, in a server that has just started."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import Browser, Page

from benchmarks import timing
from benchmarks.features import table
from tests.browser.harness import SCREEN, Tab, chromium, free_port

HOUSES = table(21_000, 17, 70)
"""About the size and the kinds of King County's house sales."""
SECONDS_TO_CHOOSE_A_FILE = 3
RUNS = 3
FIRST_CHARTS = {"Preprocess": ".st-key-column_chart", "Assumptions": ".st-key-linearity_0"}


def shown(page: Page, selector: str) -> None:
    """Wait for an element frame by frame, since a locator looks only every half second."""
    page.wait_for_function("selector => document.querySelector(selector)", arg=selector)


def one_start(browser: Browser) -> dict[str, float]:
    context = browser.new_context(viewport=SCREEN)
    page = context.new_page()
    command = [sys.executable, "-u", "-c", timing.REGRESS, "app", "--no-browser", "--port", str(free_port())]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            url = next(word for line in server.stdout for word in line.split() if word.startswith("http"))
            page.goto(url, wait_until="commit")
            shown(page, ".st-key-drop_zone button")
            seconds = {"regress app, to the first page": time.perf_counter() - start}
            page.close()
            tab = Tab(context, url)
            time.sleep(SECONDS_TO_CHOOSE_A_FILE)
            tab.upload(HOUSES, "y")
            for name, chart in FIRST_CHARTS.items():
                start, waited = time.perf_counter(), tab.seconds_waited
                tab.page.locator(".st-key-navigation").get_by_role("link", name=name).click()
                shown(tab.page, f"{chart} .main-svg")
                seconds[f"{name}, to its first chart"] = time.perf_counter() - start
                tab.settle()
                seconds[f"{name}, to the end"] = time.perf_counter() - start - (tab.seconds_waited - waited)
            return seconds
        finally:
            server.kill()
            context.close()


def main() -> None:
    floor = timing.of_process(Path.cwd(), "import streamlit, pandas", repeats=RUNS)
    with chromium() as browser:
        runs = [one_start(browser) for _ in range(RUNS)]
    for job in runs[0]:
        timing.within(job, statistics.median(run[job] for run in runs), "importing Streamlit and pandas", floor)


if __name__ == "__main__":
    main()
