"""Every feature on a small, a wide and a long table, in Python, on the command line and in the app.

python -m benchmarks.features [python] [command] [app] [small] [wide] [long]

Each time is also given as a multiple of a fresh process that reads the same file with pandas. In Python, a job is
marked SILENT if it goes two seconds with no progress report, and so with no chance to cancel.
"""

import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Locator

import mlr_core as mlr
from benchmarks import timing
from mlr_core import progress
from mlr_core.project import File, OpenProject, load_project, project_bytes
from tests.browser.harness import Tab, chromium, serve

SHAPES = {"small": (200, 6, 5), "wide": (4_000, 150, 150), "long": (500_000, 10, 30)}
"""Rows, columns of numbers, and levels of the larger category."""
MOST_SILENT_SECONDS = 2
Timings = Iterator[tuple[str, float]]


def table(rows: int, numbers: int, levels: int) -> pd.DataFrame:
    """Skewed, correlated, curved and unevenly spread, with a few blanks."""
    random = np.random.default_rng(rows)
    x = random.normal(size=(rows, numbers)) + 0.6 * random.normal(size=(rows, 1))
    shop, region = random.integers(levels, size=rows), random.integers(4, size=rows)
    mean = 3 + 0.3 * x[:, 0] + 0.2 * np.sin(2 * x[:, 1]) + 0.1 * x[:, 2] * (region == 1) + shop / levels
    frame = pd.DataFrame(10 + x).add_prefix("x")
    frame.loc[random.random(rows) < 0.01, "x3"] = np.nan
    groups = {"shop": pd.Series(shop).map("shop {}".format), "region": np.array(["N", "E", "S", "W"])[region]}
    return frame.assign(x0=np.exp(x[:, 0]), **groups, y=np.exp(mean + 0.2 * random.normal(size=rows))).round(4)


def saved_and_opened(path: Path) -> mlr.Model | None:
    recipe = mlr.Recipe().with_preparing(target="y")
    project = OpenProject().with_file(File(name=path.name, data=path.read_bytes()), recipe).project
    return OpenProject().at(load_project(project_bytes(project))).model


def python_jobs(path: Path) -> dict[str, Callable[[], object]]:
    """Each starts from the table as read, so none gains from another's work."""
    read, out = mlr.read(path), path.with_name("out")
    study = partial(mlr.Study, read, "y")

    def fit(**choices: object) -> mlr.Model:
        model = study(**choices).fit()
        model.coefficients, model.term_tests  # noqa: B018
        return model

    def report(ending: str) -> object:
        return mlr.Report(study(), allow_rare_rows=True).save(out.with_suffix(ending))

    return {
        "Read": lambda: mlr.read(path),
        "Describe by group": lambda: study().describe("region").tables(),
        "Fill, fence, compute, filter": lambda: fit(
            missing="median", outliers="iqr", compute={"ratio": "x0 / x1"}, where="x2 > 8"
        ),
        "Fit and check": lambda: fit().report_card,
        "HC3 errors": lambda: fit(se="hc3"),
        "Newey–West errors": lambda: fit(se="hac"),
        "Absorb and cluster": lambda: fit(absorb="shop", cluster="shop"),
        "Backward": lambda: study().select("backward").model,
        "Best subsets": lambda: study().select("best", seconds=5).model,
        "Lasso": lambda: study().select("lasso").model,
        "Suggestions": lambda: study().suggest(),
        "Automatic model": lambda: study().select("auto").model,
        "Validate a search": lambda: mlr.validate((each := study()).with_recipe(each.select("backward").recipe)),
        "Compare models": lambda: mlr.compare({"Few": study().fit(["x0"]), "All": fit()}).table,
        "Adjusted means": lambda: fit().means("shop").differences,
        "Profile": lambda: fit().profile(),
        "Goal seek": lambda: fit().solve(60, vary=["x0", "x1", "x2", "region"]),
        "Score the file": lambda: mlr.score_file(fit(), path, out.with_suffix(".csv")),
        "Save a model": lambda: mlr.save_model(fit(), out.with_suffix(".json"), allow_rare_rows=True),
        "HTML report": partial(report, ".html"),
        "Word report": partial(report, ".docx"),
        "Calculator": partial(report, ".xlsx"),
        "R script and its table": partial(report, ".R"),
        "Save and open a project": partial(saved_and_opened, path),
    }


def in_python(path: Path) -> Timings:
    for name, job in python_jobs(path).items():
        heard = [time.perf_counter()]
        with progress.watched(lambda *_, heard=heard: heard.append(time.perf_counter())):
            job()
        silent = np.diff([*heard, end := time.perf_counter()]).max()
        yield f"{name} (SILENT for {silent:.1f} s)" if silent > MOST_SILENT_SECONDS else name, end - heard[0]


FIT = "fit {} --target y"
PREPARING = "--missing median --outliers iqr --compute ratio=x0/x1 --where x2>8"
COMMANDS = {
    "Read": "inspect {}",
    "Describe by group": "describe {} --by region",
    "Fill, fence, compute, filter": f"clean {{}} --out out.csv {PREPARING}",
    "Fit and check": FIT,
    "HC3 errors": f"{FIT} --se hc3",
    "Newey–West errors": f"{FIT} --se hac",
    "Absorb and cluster": f"{FIT} --absorb shop --cluster shop",
    "Backward": f"{FIT} --select backward",
    "Best subsets": f"{FIT} --select best --seconds 5",
    "Lasso": f"{FIT} --select lasso",
    "Automatic model": f"{FIT} --select auto",
    "Validate a search": f"{FIT} --select backward --validate",
    "Compare models": "compare {} --formula y~x0 --formula y~.",
    "Save a model": f"{FIT} --allow-rare-rows --save model.json",
    "Adjusted means": "ask model.json --means shop",
    "Goal seek": "solve model.json --goal 60 --vary x0 --vary x1 --vary x2 --vary region",
    "Score the file": "predict model.json {} --out out.csv",
    "HTML report": f"{FIT} --allow-rare-rows --report out.html",
    "Word report": f"{FIT} --allow-rare-rows --report out.docx",
    "Calculator": f"{FIT} --allow-rare-rows --report out.xlsx",
    "R script and its table": f"{FIT} --allow-rare-rows --report out.R",
}


def on_the_command_line(path: Path) -> Timings:
    for name, words in COMMANDS.items():
        yield name, timing.of_process(path.parent, timing.REGRESS, *words.format(path.name).split(), repeats=1)


def in_the_app(path: Path) -> Timings:
    """Opening the file, the first draw of every tab of every page, the downloads and the long jobs, in turn."""
    with chromium() as browser, serve() as url:
        # The first round pays for imports and for loading the browser's scripts.
        table(*SHAPES["small"]).head(150).to_csv(warm := path.with_name("warm.csv"), index=False)
        list(_walk(Tab.in_new_browser(browser, url), warm))
        yield from _walk(Tab.in_new_browser(browser, url), path)


def _walk(tab: Tab, path: Path) -> Timings:
    def timed(step: Callable[..., object], *arguments: object) -> float:
        start, waited = time.perf_counter(), tab.seconds_waited
        step(*arguments)
        return time.perf_counter() - start - (tab.seconds_waited - waited)

    yield "Read", timed(tab.upload, path)
    yield "Choose the target", timed(tab.choose, "Target", "y")
    for page in ("Preprocess", "Assumptions", "Predict", "Report", "Selection"):
        yield page, timed(tab.visit, page)
        tabs = tab.main.get_by_role("tablist").first.get_by_role("tab")
        if page == "Report":
            for name in ("HTML", "Word", "Save project"):
                yield f"{page}: {name}", timed(tab.download, name)
        for place in (*range(1, tabs.count()), 0):
            seconds = timed(lambda each: (each.click(), tab.settle()), tabs.nth(place))
            if place:
                yield f"{page}: {tabs.nth(place).inner_text().splitlines()[-1]}", seconds
    yield "Backward", timed(tab.click, "Backward elimination")
    opening = timed(tab.click, "Validate", "tab")
    waiting = tab.main.get_by_role("button", name=re.compile(r"Run .* \("))
    yield "Validate a search", opening + sum(timed(_to_the_end, tab, waiting.first) for _ in range(waiting.count()))
    yield "Undo", timed(tab.click, "Undo")
    for name, method in (("Lasso", "Lasso"), ("Best subsets", "All possible models")):
        tab.click("Search", "tab").choose("Method", method)
        yield name, timed(_to_the_end, tab, tab.main.get_by_role("button", name="Run search"))
    yield "Automatic model", timed(_to_the_end, tab, tab.main.get_by_role("button", name="Find a better model"))
    tab.visit("Predict").click("What would it take?", "tab").main.get_by_role("spinbutton", name="y").first.fill("60")
    for name in ("x0", "x1"):
        tab.choose("By changing", name).page.keyboard.press("Escape")
    yield "Goal seek", timed(tab.click, "Find it")
    assert tab.main.get_by_text("Before").count(), "goal seek gave no answer"
    yield "Score the file", timed(tab.click("Score a file", "tab").upload, path)


def _to_the_end(tab: Tab, button: Locator) -> None:
    """Of work that goes on behind the page, too."""
    before = tab.seconds_waited
    button.click()
    while tab.settle().page.get_by_role("progressbar").count():
        tab.seconds_waited = before  # the work went on meanwhile


FACES = {"python": in_python, "command": on_the_command_line, "app": in_the_app}


def _target(job: str, shape: str) -> float | None:
    return None if shape == "small" else {"Automatic model": 15, "Validate a search": 10}.get(job)


def main(asked: set[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if not asked & {*FACES} or "python" in asked:  # pays for the imports
            table(*SHAPES["small"]).to_csv(folder / "warm.csv", index=False)
            list(in_python(folder / "warm.csv"))
        for shape in [each for each in SHAPES if each in asked] or SHAPES:
            table(*SHAPES[shape]).to_csv(path := folder / f"{shape}.csv", index=False)
            floor = timing.of_process(folder, f"import pandas; pandas.read_csv('{path.name}')", repeats=3)
            for face in [each for each in FACES if each in asked] or FACES:
                for job, seconds in FACES[face](path):
                    timing.within(f"{job}: {shape}, {face}", seconds, "reading it", floor, _target(job, shape))


if __name__ == "__main__":
    main(set(sys.argv[1:]))
