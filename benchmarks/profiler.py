"""How quick the profiler is: one prediction, and in Chromium a move until the other traces are redrawn.

python -m benchmarks.profiler
"""

import statistics
import tempfile
from pathlib import Path

import statsmodels.formula.api as smf

import mlr_core as mlr
from benchmarks import timing
from benchmarks.clicks import CLICKS, MANY_ROWS, empty_page_time, write_table
from tests.browser.harness import Tab, chromium, serve

# Seconds from a key on one trace to the first frame drawn after another has changed.
MOVE_TO_FRAME = """([moved, watched, key]) => new Promise(done => {
    const observer = new MutationObserver(() => {
        if (watched.ariaValueText === before) return
        observer.disconnect()
        requestAnimationFrame(() => setTimeout(() => done((performance.now() - start) / 1000)))
    })
    observer.observe(watched, {attributes: true})
    const before = watched.ariaValueText, start = performance.now()
    for (const type of ["keydown", "keyup"]) moved.dispatchEvent(new KeyboardEvent(type, {key}))
})"""


def move_time(tab: Tab, table: Path) -> float:
    traces = tab.visit("Upload").upload(table, "y").visit("Predict").page.get_by_role("slider")
    handles, times = [traces.first.element_handle(), traces.last.element_handle()], []
    for move in range(CLICKS):
        times.append(tab.page.evaluate(MOVE_TO_FRAME, [*handles, "ArrowLeft" if move % 2 else "ArrowRight"]))
        tab.settle(500)
    return statistics.median(times)


def one_prediction(table: Path) -> None:
    study = mlr.Study(mlr.read(table), "y")
    model, frame = study.model, study.table.frame
    case, theirs = model.cases.case(), smf.ols(model.formula, frame).fit()
    ours, _ = timing.best_of(20, lambda: model.predict(case))
    peer, _ = timing.best_of(5, lambda: theirs.get_prediction(case).summary_frame())
    timing.faster("one prediction, 80 inputs", ours, "statsmodels", peer, 2)


def main() -> None:
    with tempfile.TemporaryDirectory() as name, chromium() as browser, serve() as url:
        folder = Path(name)
        one_prediction(wide := write_table(folder / "wide.csv", 1500, 40, 40))
        empty, tab = empty_page_time(browser, folder), Tab.in_new_browser(browser, url)
        tables = {
            f"{rows:,} rows, 10 inputs": write_table(folder / f"{rows}.csv", rows, 9, 1) for rows in (50, MANY_ROWS)
        }
        for job, table in (tables | {"1,500 rows, 80 inputs": wide}).items():
            timing.within(f"profiler move, {job}", move_time(tab, table), "empty page", empty, 4)


if __name__ == "__main__":
    main()
