"""`regress predict`: score a file with a saved model."""

import codecs
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from mlr_app.cli import output
from mlr_app.cli.options import Flag
from mlr_app.cli.reading_options import ReadingOptions
from mlr_core.base import text

if TYPE_CHECKING:
    from mlr_core.exports.scoring import Scored, Scoring


def predict(
    model: Path,
    file: Path,
    /,
    *,
    out: Path | None = None,
    confidence: float | None = None,
    interval: Literal["auto", "classical", "calibrated"] | None = None,
    json: Flag = False,
    reading: ReadingOptions = ReadingOptions(),
) -> None:
    """Score a file with a saved model: its own columns, then each row's prediction, intervals and status.

    Parameters
    ----------
    model
        A model file, from `regress fit --save` or the app.
    file
        The new rows, with the columns that the model needs.
    out
        A .csv, .xlsx or .parquet file to write; by default CSV goes to standard output.
    confidence
        The level of the intervals; the model's own unless given.
    interval
        The interval for one case; the model's own unless given.
    json
        Print one JSON object.
    """
    from mlr_core.exports.files import replacing
    from mlr_core.exports.model_file import load_model
    from mlr_core.exports.scoring import Scoring, check_output, write_scored

    fit = load_model(model)
    scoring = Scoring(fit if interval is None else fit.with_interval(interval), confidence, reading.reading())
    blocks = scoring.of_path(file)
    if json:
        blocks = _printing_json(blocks)
    if out is not None:
        check_output(fit, out, [file, model])
        with replacing(out) as stream:
            write_scored(blocks, stream, out.name)
    elif json:
        for _ in blocks:  # each block is printed as it passes
            pass
    else:
        _print_csv(blocks)
    if json:
        _close_json(scoring)
    else:
        for note in scoring.notes:
            print(text.for_terminal(note), file=sys.stderr)


def _print_csv(blocks: Iterable["Scored"]) -> None:
    """Write the scored rows to standard output as CSV, without a byte order mark."""
    from mlr_core.exports.scoring import csv_pieces

    for piece in csv_pieces(blocks):
        if piece == codecs.BOM_UTF8:
            continue
        if sys.stdout.isatty():  # a terminal would obey control characters in the cells
            print(*map(text.for_terminal, piece.decode().splitlines()), sep="\n")
        else:
            sys.stdout.buffer.write(piece)
    sys.stdout.flush()


def _printing_json(blocks: Iterable["Scored"]) -> Iterator["Scored"]:
    """Start the JSON object and add each block's predictions as it passes, so that none need be kept."""
    for position, block in enumerate(blocks):
        records = output.json_text(output.records(block.predictions.rename_axis("row")))
        opening = '{"predictions": [' if position == 0 else ", "
        print(opening, records[1:-1], sep="", end="")
        yield block


def _close_json(scoring: "Scoring") -> None:
    """End the JSON object that `_printing_json` began, with the accuracy and the notes."""
    from mlr_core.data import capabilities

    figures = {name: getattr(scoring.tally, name) for name in ("scored", *scoring.model.family.accuracy_fields)}
    rest = {
        "confidence": scoring.confidence,
        "interval": scoring.model.interval if capabilities.supports("case_interval", scoring.model) else None,
        "event": scoring.model.event.level if scoring.model.event else None,
        "accuracy": figures if figures["scored"] else None,
        "notes": scoring.notes,
    }
    print("], " + output.json_text(rest)[1:])
