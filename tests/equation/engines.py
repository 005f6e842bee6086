"""Runs an exported equation on some rows: in Python, DuckDB, SQLite, and a PostgreSQL server of the tests' own."""

import io
import os
import runpy
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import psycopg
import pytest

from mlr_core.exports.equation import Equation
from mlr_core.exports.equation.r import r_function
from mlr_core.exports.workbook import workbook_bytes
from tests.exports.test_workbook import input_cells

ENGINES = ["python", "duckdb", "sqlite", pytest.param("postgresql", marks=pytest.mark.needs("postgres"))]
_TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP"}


@contextmanager
def postgresql_server():
    """A connection to a new server, which lives in a temporary folder and listens only on a socket there."""
    on_debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
    programs = Path(shutil.which("postgres") or on_debian[-1]).resolve().parent
    # Not under pytest's folder: a socket's path must be short, and the server does not run as root.
    with tempfile.TemporaryDirectory(prefix="pg") as folder:
        as_user = {}
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
            as_user = {"user": "nobody"}
        run = partial(subprocess.run, check=True, capture_output=True, cwd=folder, **as_user)
        run([programs / "initdb", "-D", "data", "-U", "tests", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"])
        options = f"-c listen_addresses='' -c unix_socket_directories='{folder}' -c port=5432 -c fsync=off"
        run([programs / "pg_ctl", "start", "-D", "data", "-l", "log", "-w", "-o", options])
        try:
            with psycopg.connect(host=folder, port=5432, user="tests", dbname="postgres", autocommit=True) as database:
                yield database
        finally:
            run([programs / "pg_ctl", "stop", "-D", "data", "-m", "immediate", "-w"])


@pytest.fixture(scope="module", params=ENGINES)
def engine(request):
    """`engine(model, rows)` gives the exported model's prediction for each row of a frame, with NaN for none."""
    if request.param == "python":
        yield Python()
        return
    connect = {
        "duckdb": partial(duckdb.connect, config={"threads": 1, "autoinstall_known_extensions": False}),
        "sqlite": lambda: closing(sqlite3.connect(":memory:")),
        "postgresql": postgresql_server,
    }
    with connect[request.param]() as connection:
        yield Database(request.param, connection)


def cells_of(rows):
    return rows.astype(object).where(rows.notna(), None).to_dict("records")


class Python:
    name = "python"

    def __call__(self, model, rows):
        predict = self.function(model)
        found = [predict(row) for row in cells_of(rows)]
        assert all(each is None or (type(each) is float and np.isfinite(each)) for each in found)
        return np.array(found, float)

    @staticmethod
    def function(model):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder) / "model.py").write_text(model.to_python(allow_rare_rows=True), "utf-8")
            return runpy.run_path(str(path))["predict"]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Database:
    def __init__(self, name, connection):
        self.name = name
        self.connection = connection

    def __call__(self, model, rows, table="new_rows"):
        rows = rows.assign(row_place=np.arange(len(rows)))
        self.load(rows, table)
        found = self.connection.execute(model.to_sql(table, self.name, allow_rare_rows=True))
        names = [column[0] for column in found.description]
        assert [name[:20] for name in names] == [name[:20] for name in [*rows, "predicted"]]
        return np.array([row[-1] for row in sorted(found.fetchall(), key=lambda row: row[-2])], float)

    def load(self, rows, table):
        types = {
            name: "REAL" if kind == "float32" else _TYPES.get(kind.kind, "TEXT") for name, kind in rows.dtypes.items()
        }
        self.connection.execute(f"DROP TABLE IF EXISTS {quoted(table)}")
        self.connection.execute(
            f"CREATE TABLE {quoted(table)} ({', '.join(f'{quoted(n)} {t}' for n, t in types.items())})"
        )
        if self.name == "duckdb":
            self.connection.from_df(rows).create_view("given")
            self.connection.execute(f"INSERT INTO {quoted(table)} SELECT * FROM given")
            return
        values = [
            [str(cell) if isinstance(cell, pd.Timestamp) else cell for cell in row.values()] for row in cells_of(rows)
        ]
        if self.name == "sqlite":
            self.connection.executemany(f"INSERT INTO {quoted(table)} VALUES ({','.join('?' * len(types))})", values)
            return
        with self.connection.cursor().copy(f"COPY {quoted(table)} FROM STDIN") as copy:
            for row in values:
                copy.write_row(row)


def in_r(cases, folder):
    """The predictions of R's function for each pair of a model and some rows, which it reads as a CSV file."""
    script = []
    for place, (model, rows) in enumerate(cases):
        rows.to_csv(folder / f"{place}.csv", index=False)
        options = 'check.names = FALSE, colClasses = "character", na.strings = "", blank.lines.skip = FALSE'
        reading = f'read.csv("{place}.csv", {options})'
        script += [r_function(Equation(model), "f"), f'writeLines(sprintf("%.17g", f({reading})), "{place}.out")']
    (folder / "all.R").write_text("\n".join(script), "utf-8")
    environment = os.environ | {"LC_ALL": "C.UTF-8", "R_ENABLE_JIT": "0"}
    done = subprocess.run(["Rscript", "all.R"], cwd=folder, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    return [np.genfromtxt(folder / f"{place}.out", ndmin=1) for place in range(len(cases))]


def in_calculators(cases, folder):
    """The Calculator sheet for each pair of a model and one row, typed in and recalculated by LibreOffice."""
    paths = [folder / f"{place}.xlsx" for place in range(len(cases))]
    for path, (model, row) in zip(paths, cases, strict=True):
        book = openpyxl.load_workbook(io.BytesIO(workbook_bytes(model)))
        cells = input_cells(book["Calculator"], model)
        for name, value in cells_of(row)[0].items():
            cells[name].value = str(value) if isinstance(value, pd.Timestamp) and value.year < 1901 else value
        book.save(path)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out"]
    for first in range(0, len(paths), 100):  # LibreOffice passes over files beyond about 250
        subprocess.run([*command, *paths[first : first + 100]], check=True, capture_output=True)
    return [openpyxl.load_workbook(folder / "out" / path.name, data_only=True)["Calculator"] for path in paths]


def assert_as_predicted(found, model, rows):
    """Equal to nine digits, and blank in the same rows. Near zero, the digits are those of the other predictions."""
    expected = model.predict(rows).predicted.to_numpy()
    assert np.isfinite(expected).any()
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12 * np.nanmedian(np.abs(expected)))


def with_faults(rows, model, count=3):
    """The rows, and then some with one input blank, of an unknown level, in other letters, or far from the data."""
    rows = rows.astype(dict.fromkeys(rows.select_dtypes("category"), "str"))
    changed = [rows]
    for source in model.own_design.inputs[:12]:
        some = rows[:count]
        cells = some[source.column]
        if cells.dtype.kind == "M":
            variants = [cells + pd.Timedelta(days=days) for days in (-40_000, 400, 3000.25)]
        elif cells.dtype.kind in "fi":
            variants = [cells * 0, -cells, cells * 1000, cells + 0.5]
        else:
            variants = [
                cells.map(lambda _: "Atlantis"),
                cells.map(lambda _: "N/A"),
                " " + cells.astype("str").str.upper(),
            ]
        for variant in (cells.mask(cells.notna()), *variants):
            changed.append(some.assign(**{source.column: variant}))
    return pd.concat(changed, ignore_index=True).astype(dict.fromkeys(rows.select_dtypes("str"), "str"))
