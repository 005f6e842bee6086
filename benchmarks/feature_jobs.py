"""Each feature as a call in Python and as a command."""

import shlex
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import mlr_core as mlr
from benchmarks import timing
from mlr_core import progress
from mlr_core.project import File, OpenProject, load_project, project_bytes

MOST_SILENT_SECONDS = 2
IN_TIME = "y ~ trend(date) + season(date) + lag(y, 1) + adstock(x0) + x1 + x2"
Timings = Iterator[tuple[str, float]]


def beside(path: Path, kind: str) -> Path:
    """The file that holds the same table with a yes/no target, or as series."""
    return path.with_stem(f"{path.stem}_{kind}")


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

    def report(ending: str, **choices: object) -> object:
        return mlr.Report(study(), allow_rare_rows=True, **choices).save(out.with_suffix(ending))

    yes_no = partial(mlr.Study, mlr.read(beside(path, "yes_no")), "y")
    series = partial(mlr.Study, mlr.read(beside(path, "series")), series="store")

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
        "Automatic model with its error": lambda: study().select("auto").model.prediction_error,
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
        "Drivers": lambda: fit().drivers(),
        "Gap": lambda: fit().gap("region", ["N", "S"]),
        "Mediation": lambda: study(off=["shop"]).mediation("x1", through=["x2"]),
        "Blocks": lambda: fit(blocks=[["x0", "x1"], ["shop"], ["x2", "region"]]).blocks.table,
        "One page": partial(report, ".docx", style="page"),
        "Paper": partial(report, ".docx", style="apa"),
        "SQL": lambda: fit().to_sql("new_rows", allow_rare_rows=True),
        "Yes/no: fit and check": lambda: yes_no().fit().report_card,
        "Yes/no: automatic model": lambda: yes_no().select("auto").model,
        "Yes/no: HTML report": lambda: mlr.Report(yes_no(), allow_rare_rows=True).html(),
        "Series: fit and check": lambda: series(formula=IN_TIME).fit().report_card,
        "Series: forecast": lambda: series(formula=IN_TIME).fit().forecast(12, plan={"x0": 1, "x1": 10, "x2": 10}),
        "Series: back-test": lambda: series(formula=IN_TIME).fit().back_test(12),
        "Series: automatic model": lambda: series("y").select("auto").model,
    }


def in_python(path: Path) -> Timings:
    for name, job in python_jobs(path).items():
        heard = [time.perf_counter()]
        with progress.watched(lambda *_, heard=heard: heard.append(time.perf_counter())):
            job()
        silent = np.diff([*heard, end := time.perf_counter()]).max()
        yield f"{name} (SILENT for {silent:.1f} s)" if silent > MOST_SILENT_SECONDS else name, end - heard[0]


FIT = "fit {} --target y"
YES_NO = "fit {yes_no} --target y"
SERIES = "fit {series} --series store"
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
    "Drivers": "ask model.json --drivers",
    "Gap": "ask model.json --gap region --between N --between S",
    "Mediation": "mediate {} --formula y~.-shop --cause x1 --through x2",
    "Blocks": f"{FIT} --block x0 x1 --block shop --block x2 region",
    "One page": f"{FIT} --allow-rare-rows --report out.docx --style page",
    "Paper": f"{FIT} --allow-rare-rows --report out.docx --style apa",
    "SQL": "export model.json --to sql --allow-rare-rows",
    "Yes/no: fit and check": YES_NO,
    "Yes/no: automatic model": f"{YES_NO} --select auto",
    "Yes/no: HTML report": f"{YES_NO} --allow-rare-rows --report out.html",
    "Series: fit and check": f"{SERIES} --formula '{IN_TIME}' --allow-rare-rows --save series.json",
    "Series: forecast": "forecast series.json {series} --periods 12 --plan x0=1 --plan x1=10 --plan x2=10",
    "Series: automatic model": f"{SERIES} --target y --select auto",
}


def words_of(job: str, path: Path) -> list[str]:
    """A job's command line for a table."""
    files = {kind: beside(path, kind).name for kind in ("yes_no", "series")}
    return shlex.split(COMMANDS[job].format(path.name, **files))


def on_the_command_line(path: Path) -> Timings:
    for job in COMMANDS:
        yield job, timing.of_process(path.parent, timing.REGRESS, *words_of(job, path), repeats=1)
