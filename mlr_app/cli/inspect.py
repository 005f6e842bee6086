"""`regress inspect`: how a file was read."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mlr_app.cli.options import Flag
from mlr_app.cli.output import print_json, print_notes, print_table
from mlr_app.cli.reading_options import OPTION_FOR, ReadingOptions
from mlr_app.cli.refusals import as_options, worded
from mlr_core.base import text

if TYPE_CHECKING:
    import pandas as pd

    from mlr_core.reading import Table


def inspect(file: Path, /, *, json: Flag = False, reading: ReadingOptions = ReadingOptions()) -> None:
    """Show how a file was read: its columns, and each guess with the option that overrides it.

    Parameters
    ----------
    file
        CSV or other text, a workbook, Parquet, SPSS, Stata or SAS, or a zip of one.
    json
        Print one JSON object.
    """
    from mlr_core.reading import read

    table = read(file, reading.reading())
    columns = [
        _column_summary(name, kind, table.frame[name]) | {"unit": table.units.get(name)}
        for name, kind in table.kinds.items()
    ]
    if json:
        guesses = [asdict(guess) | {"option": OPTION_FOR[guess.field]} for guess in table.guesses]
        about = {"rows": len(table.frame), "notes": table.notes, "columns": columns}
        questions = [
            {
                "column": question.column,
                "text": question.text,
                "answers": {answer.label: as_options(answer) for answer in question.answers},
            }
            for question in table.questions
        ]
        print_json(about | {"questions": questions, "guesses": guesses, "sheets": table.sheets})
    else:
        _show(table, columns)


def _column_summary(name: str, kind: str, column: "pd.Series[Any]") -> dict[str, Any]:
    """Return a column's kind, its count of blanks, and a summary of its values that suits the kind."""
    summary: dict[str, Any] = {"name": name, "kind": kind, "missing": int(column.isna().sum())}
    if kind == "number":
        return summary | {"sum": column.astype(float).sum(), "min": float(column.min()), "max": float(column.max())}
    if kind == "category":
        return summary | {"levels": list(column.cat.categories)}
    if kind == "date" and column.count():
        first, last = (str(moment).removesuffix(" 00:00:00") for moment in (column.min(), column.max()))
        return summary | {"first": first, "last": last}
    return summary | {"examples": list(column.dropna().head(2))}


def _values_in_words(summary: dict[str, Any]) -> str:
    """Return a column's range, levels or examples as a few words."""
    if "sum" in summary:
        ends = summary["min"], summary["max"]
        low, high = (text.number(text.of_column(end, summary["name"], *ends), 6) for end in ends)
        return f"{low} to {high} {summary['unit'] or ''}"
    if "first" in summary:
        return f"{summary['first']} to {summary['last']}"
    words = [word[:24] for word in summary.get("levels") or summary.get("examples", ())]
    return text.listing(words, most=4) if "levels" in summary else ", ".join([*words, "…"])


def _show(table: "Table", columns: list[dict[str, Any]]) -> None:
    """Print the columns, the guesses made in reading, the open questions and the notes."""
    import pandas as pd

    size = f"{text.count(len(table.frame), 'row')}, {text.count(len(columns), 'column')}"
    rows = [(about["name"], about["kind"], f"{about['missing']:,}", _values_in_words(about)) for about in columns]
    print_table(f"{table.name}: {size}", pd.DataFrame(rows, columns=["Column", "Kind", "Blank", "Values"]))
    guesses = [
        (
            f"{guess.label} in {guess.column}" if guess.column else guess.label,
            f"{guess.decided} (please check)" if guess.doubtful else guess.decided,
            OPTION_FOR[guess.field],
        )
        for guess in table.guesses
    ]
    if guesses:
        print_table("How this was read", pd.DataFrame(guesses, columns=["Question", "Read as", "To change it"]))
    print_notes((worded(question.refusal()) for question in table.questions), "To answer before a model uses it")
    print_notes(note for note in table.notes if note.code != "open_question")
