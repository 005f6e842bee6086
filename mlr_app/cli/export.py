"""`regress export`: a saved model as a SQL query or a Python function."""

import sys
from pathlib import Path
from typing import Literal

from mlr_app.cli.options import Flag
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError


def export(
    model: Path,
    /,
    *,
    to: Literal["sql", "python"],
    dialect: str | None = None,
    table: str | None = None,
    out: Path | None = None,
    allow_rare_rows: Flag = False,
) -> None:
    """Write a saved model as code that predicts without this program: one SQL query, or a Python function.

    Parameters
    ----------
    model
        A model file, from `regress fit --save` or the app.
    to
        The language.
    dialect
        The database: duckdb (unless given), postgresql, sqlite, bigquery, snowflake or sqlserver.
    table
        The table that the query reads; new_rows unless given.
    out
        A file to write; by default the code goes to standard output.
    allow_rare_rows
        Accept that a row of the data could be recovered from the code.
    """
    from mlr_core.exports.files import check_outputs, save
    from mlr_core.exports.model_file import load_model
    from mlr_core.exports.rare_levels import rare_levels_note

    for_sql = {name: value for name, value in (("dialect", dialect), ("table", table)) if value is not None}
    if to != "sql" and for_sql:
        raise ChoiceError(f"--{next(iter(for_sql))} is for SQL; leave it out, or use --to sql.")
    if out is not None:
        check_outputs([out], [model])
    fit = load_model(model)
    if to == "sql":
        code = fit.to_sql(**for_sql, allow_rare_rows=allow_rare_rows)
    else:
        code = fit.to_python(allow_rare_rows=allow_rare_rows)
    if out is not None:
        save(code.encode(), out, [fit.origin.name])
    elif sys.stdout.isatty():  # a terminal would obey control characters in a column's name
        print(*map(text.for_terminal, code.splitlines()), sep="\n")
    else:
        sys.stdout.buffer.write(code.encode())
        sys.stdout.flush()
    if note := rare_levels_note(fit):
        print(text.for_terminal(note), file=sys.stderr)
