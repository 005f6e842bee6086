"""How quick the profiler is: one prediction, and in Chromium a move until the other traces are redrawn.

python -m benchmarks.profiler
"""

import statistics
import tempfile
import timeit
from pathlib import Path

import statsmodels.formula.api as smf

import mlr_core as mlr
from benchmarks import timing
from benchmarks.clicks import CLICK_TO_FRAME, CLICKS, EMPTY_PAGE, MANY_ROWS, write_table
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


def move_and_click(tab: Tab, empty: Tab, table: Path) -> tuple[float, float]:
    """By turns, so that whatever else the machine is doing slows both alike."""
    traces = tab.visit("Upload").upload(table, "y").visit("Predict").page.get_by_role("slider")
    own = [traces.first.element_handle(), traces.last.element_handle()]
    theirs = [
        each.element_handle() for each in (empty.page.get_by_role("checkbox"), empty.page.get_by_test_id("stText"))
    ]
    moves, clicks = [], []
    for turn in range(CLICKS):
        moves.append(tab.page.evaluate(MOVE_TO_FRAME, [*own, "ArrowLeft" if turn % 2 else "ArrowRight"]))
        tab.settle(400)
        clicks.append(empty.page.evaluate(CLICK_TO_FRAME, theirs))
        empty.settle(100)
    return statistics.median(moves), statistics.median(clicks)


def one_prediction(table: Path) -> None:
    study = mlr.Study(mlr.read(table), "y")
    model, frame = study.model, study.table.frame
    case, theirs = model.inputs.case(), smf.ols(model.formula, frame).fit()
    jobs = (lambda: model.predict(case), lambda: theirs.get_prediction(case).summary_frame())
    ours, peer = (min(timeit.repeat(job, number=20, repeat=7)) / 20 for job in jobs)
    timing.faster("one prediction, 80 inputs", ours, "statsmodels", peer, 2)


def main() -> None:
    with tempfile.TemporaryDirectory() as name, chromium() as browser, serve() as url:
        folder = Path(name)
        one_prediction(wide := write_table(folder / "wide.csv", 1500, 40, 40))
        tables = {
            f"{rows:,} rows, 10 inputs": write_table(folder / f"{rows}.csv", rows, 9, 1) for rows in (50, MANY_ROWS)
        }
        (folder / "empty.py").write_text(EMPTY_PAGE)
        with serve(folder / "empty.py") as empty_url:
            tab, empty = Tab.in_new_browser(browser, url), Tab.in_new_browser(browser, empty_url)
            for job, table in (tables | {"1,500 rows, 80 inputs": wide}).items():
                move, click = move_and_click(tab, empty, table)
                timing.within(f"profiler move, {job}", move, "empty page", click, 4)


if __name__ == "__main__":
    main()
