"""One script for several models. Models of the same rows read one table, and each keeps its own variables."""

import textwrap
from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.exports.scripts import python, r
from mlr_core.exports.scripts.table import ScriptTable, table_name, why_no_script
from mlr_core.exports.source_code import comment, literal, wrapped
from mlr_core.exports.tables import csv_bytes

SCRIPT_ENDINGS = (".py", ".R")


class _Part(NamedTuple):
    """One model of a script, and where its columns are."""

    name: str
    table: ScriptTable
    file: int
    """Which of the script's files it reads, counted from 0."""
    places: list[int]
    """The positions of its columns in that file."""


def why_no_shared_script(models: Mapping[str, Model]) -> str:
    """Why one of the models cannot be written as a script; "" if all can."""
    refusals = (f"{name}: {reason}" for name, model in models.items() if (reason := why_no_script(model)))
    return next(refusals, "")


def script_files(models: Mapping[str, Model], name: str, ending: str) -> dict[str, bytes]:
    """The script that reproduces all these models, and the tables that it reads, by file name."""
    if refusal := why_no_shared_script(models):
        raise ChoiceError(refusal)
    frames: list[pd.DataFrame] = []
    parts = [_placed(model_name, ScriptTable(model), frames) for model_name, model in models.items()]
    contents = [csv_bytes(frame) for frame in frames]
    file_names = list(map(table_name, contents))
    write = _r_script if ending == ".R" else _python_script
    return dict(zip(file_names, contents, strict=True)) | {name: write(parts, file_names).encode()}


def _placed(name: str, table: ScriptTable, frames: list[pd.DataFrame]) -> _Part:
    """Add a model's columns to the first of `frames` that agrees with them, or else to a new one."""
    own = table.frame.reset_index(drop=True)

    def agrees(frame: pd.DataFrame) -> bool:
        common = frame.columns.intersection(own.columns)
        return len(frame) == len(own) and all(_same_cells(frame[header], own[header]) for header in common)

    file = next((place for place, frame in enumerate(frames) if agrees(frame)), len(frames))
    if file == len(frames):
        frames.append(own)
    frames[file] = frames[file].join(own.drop(columns=frames[file].columns, errors="ignore"))
    return _Part(name, table, file, frames[file].columns.get_indexer(own.columns).tolist())


def _same_cells(first: pd.Series, second: pd.Series) -> bool:
    return bool((first.to_numpy() == second.to_numpy()).all())


def _opening(parts: list[_Part], needs: str, file_names: list[str]) -> list[str]:
    return [
        f"# Reproduces {text.count(len(parts), 'model')} from MLR Workbench. Needs {needs}.",
        *comment([f"Keep {text.listing(file_names, most=len(file_names))} beside it."]),
    ]


def _r_script(parts: list[_Part], file_names: list[str]) -> str:
    """An R script that leaves each model's `fit` and `results` in the list `models`."""
    tables = [part.table for part in parts]
    lines = [*_opening(parts, r.needs(tables), file_names), "", r.FOLDER]
    lines += [r.reading_line(f"table{number}", name) for number, name in enumerate(file_names, 1)]
    lines.append("models <- list()")
    for part in parts:
        columns = wrapped(f"data <- table{part.file + 1}[c(", (str(place + 1) for place in part.places), ")]")
        body = [
            f'cat("\\n==", {literal(part.name)}, "==\\n")',
            columns,
            *r.model_lines(part.table),
            "list(fit = fit, results = results)",
        ]
        lines += ["", *comment([part.name, *part.table.facts]), f"models[[{literal(part.name)}]] <- local({{"]
        lines += [textwrap.indent("\n".join(body), "    "), "})"]
    return "\n".join([*lines, ""])


def _python_script(parts: list[_Part], file_names: list[str]) -> str:
    """A Python script that leaves each model's results in the dictionary `models`."""
    tables = [part.table for part in parts]
    lines = [*_opening(parts, python.needs(tables), file_names), "", *python.imports(tables), ""]
    lines += [python.reading_line(f"table{number}", name) for number, name in enumerate(file_names, 1)]
    calls = []
    for number, part in enumerate(parts, 1):
        columns = wrapped(f"data = table{part.file + 1}[[", map(literal, part.table.frame.columns), "]]")
        body = [columns, *python.model_lines(part.table), f"return {python.result_name(part.table)}"]
        lines += ["", "", *comment([part.name, *part.table.facts]), f"def model{number}():"]
        lines.append(textwrap.indent("\n".join(body), "    "))
        calls.append(f"({literal(part.name)}, model{number})")
    running = [
        wrapped("for name, fitting in [", calls, "]:"),
        '    print(f"\\n== {name} ==")',
        "    models[name] = fitting()",
    ]
    return "\n".join([*lines, "", "", "models = {}", *running, ""])
