"""The real server's memory over a thousand toggles and fifty uploads in Chromium. It should stay flat.

python -m benchmarks.memory
"""

import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import timing
from benchmarks.clicks import CLICK_TO_FRAME, write_table
from tests.browser.harness import Tab, chromium, server_process

TOGGLES, UPLOADS = 1000, 50
TOGGLES_A_READING = 20
ROWS = 100_000
PAGES = ("Preprocess", "Assumptions", "Selection", "Predict", "Report")
FLAT = 1.1


def resident_bytes(pid: int) -> int:
    return 1024 * int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)]))


def toggling(tab: Tab, measure: Callable[[], int]) -> list[int]:
    """The switches take turns in the order of a Gray code, so that no model is met twice in 512 toggles."""
    switches = tab.visit("Selection").page.get_by_role("switch").element_handles()[:9]
    scores, readings = tab.page.locator(".scores").element_handle(), []
    for done in range(1, TOGGLES + 1):
        tab.page.evaluate(CLICK_TO_FRAME, [switches[min((done & -done).bit_length() - 1, 8)], scores])
        if done % TOGGLES_A_READING == 0:
            tab.settle()
            readings.append(measure())
    return readings


def uploading(tab: Tab, folder: Path, measure: Callable[[], int]) -> list[int]:
    """Each file is new. One of the pages is drawn for it, in turn, with a download on Report and a refresh after it."""
    readings, kept_for_undo = [], 0
    for done in range(UPLOADS):
        page = PAGES[done % len(PAGES)]
        tab.visit("Upload").upload(write_table(folder / "data.csv", ROWS + 1 + done, 9, 1), "y").visit(page)
        if page == "Report":
            tab.download("HTML")
            tab.refresh()
        kept_for_undo += (folder / "data.csv").stat().st_size
        readings.append(measure() - kept_for_undo)
    return readings


def report(job: str, readings: list[int]) -> None:
    """The first fifth pays for imports and fills the bounded caches, so the last is held against the second."""
    fifth = len(readings) // 5
    early, late = statistics.median(readings[fifth : 2 * fifth]), statistics.median(readings[-fifth:])
    timing.within(f"server memory, last fifth of {job}", late, "second fifth", early, FLAT, show=timing.megabytes)


def main() -> None:
    with tempfile.TemporaryDirectory() as name, chromium() as browser, server_process() as (url, server):
        folder, tab = Path(name), Tab.in_new_browser(browser, url)

        def measure() -> int:
            return resident_bytes(server.pid)

        tab.upload(write_table(folder / "data.csv", ROWS, 9, 1), "y")
        report(f"{TOGGLES:,} toggles, {ROWS:,} rows", toggling(tab, measure))
        report(f"{UPLOADS} uploads of {ROWS:,} rows, less the files kept for Undo", uploading(tab, folder, measure))


if __name__ == "__main__":
    main()
