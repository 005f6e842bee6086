"""Score a file: its own cells and rows as they stood, with the predictions beside them."""

import codecs
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import pandas as pd

from mlr_core import text
from mlr_core.errors import LimitError
from mlr_core.exports import tables
from mlr_core.exports.files import check_outputs, replacing
from mlr_core.model import Model
from mlr_core.preparing.values import Flags, Floats, numbers_of
from mlr_core.questions import prediction
from mlr_core.questions.new_rows import Cases, cases_in_file, reading_for
from mlr_core.questions.prediction import Tally
from mlr_core.questions.status import extrapolated
from mlr_core.reading import Table, read, read_blocks
from mlr_core.recipe import Reading

CAUTION = "unequal variance: low and high are unreliable"
_ROWS_PER_BLOCK = 50_000
_MOST_NOTES = 30
_PLAIN_NUMBER = r"-?(0|[1-9]\d{0,14})(\.\d+)?"


def with_caution(model: Model, predictions: pd.DataFrame) -> pd.DataFrame:
    """A file has no place for notes, so a failed equal-variance check goes in a column."""
    return predictions.assign(caution=CAUTION) if model.unequal_variance else predictions


@dataclass(frozen=True, eq=False)
class Scored:
    """Some rows of a file, by source row number."""

    table: Table
    cases: Cases
    predictions: pd.DataFrame
    """The columns of `Model.predict`, and `caution` if the model failed the equal-variance check."""
    actual: Floats | None

    @property
    def prefix(self) -> str:
        """Put before the prediction columns' names when the file has one of them already."""
        taken, prefix = set(map(text.folded, self.table.names_in_file)), ""
        while any(prefix + name in taken for name in self.predictions.columns):
            prefix += "model_"
        return prefix

    def beside_input(self, typed: bool = False) -> pd.DataFrame:
        """The input is text, cell for cell; with `typed`, numbers and dates are so wherever that loses nothing."""
        cells = self.table.as_typed()
        if typed:
            cells = pd.DataFrame({name: self._typed(name, cells[name]) for name in self.table.kinds})
        named = cells.set_axis(list(self.table.names_in_file), axis="columns")
        return pd.concat([named, self.predictions.add_prefix(self.prefix)], axis="columns")

    def _typed(self, name: str, cells: "pd.Series[str]") -> pd.Series:
        if self.table.kinds[name] in ("number", "date"):
            return cells if name in self.table.unreadable else self.table.frame[name]
        plain = self.table.settled.decimal != "," and cells.dropna().str.fullmatch(_PLAIN_NUMBER).all()
        return cells.astype(float) if plain else cells

    def compared(self) -> pd.DataFrame:
        """Actual, then the predictions."""
        return self.predictions.assign(actual=np.nan if self.actual is None else self.actual)[
            ["actual", *self.predictions]
        ]


class Scoring:
    """One pass over new rows. The counts and notes grow as it goes."""

    def __init__(self, model: Model, confidence: float | None = None, overrides: Reading | None = None) -> None:
        self.model, self.confidence = model, prediction.confidence_of(model, confidence)
        self.reading = reading_for(model, overrides)
        self.rows = self.unscored = self.extrapolated = 0
        self.tally = Tally()
        """Against the target, where the rows have it."""
        self._notes: dict[str, None] = {}

    def of_path(self, path: str | os.PathLike[str]) -> Iterator[Scored]:
        """Block by block, in bounded memory."""
        return map(self._score, read_blocks(path, self.reading, _ROWS_PER_BLOCK))

    def of_bytes(self, data: bytes, name: str) -> Scored:
        return self._score(read(data, self.reading, name=name))

    def of_rows(self, table: Table, flags: Flags) -> Scored:
        """Some rows of the table that the model was fitted on."""
        return self._score(table.take(np.flatnonzero(flags)), with_its_notes=False)

    def _score(self, table: Table, with_its_notes: bool = True) -> Scored:
        cases, target, weights = cases_in_file(self.model, table), self.model.target.column, self.model.design.weights
        predictions = with_caution(self.model, prediction.predict(self.model, cases, self.confidence))
        actual = numbers_of(cases.frame[target]) if target in cases.frame else None
        scored = Scored(table, cases, predictions, actual)
        self.rows += len(predictions)
        self.unscored += int(predictions.predicted.isna().sum())
        self.extrapolated += int(extrapolated(predictions).sum())
        if actual is not None:
            self.tally += Tally.of(scored.compared())
        notes = list(table.notes) * with_its_notes
        if loose := [
            f"{text.quoted(its)} as {text.quoted(name)}" for name, its in cases.found_as.items() if its != name
        ]:
            notes.append(f"Took {text.listing(loose)}.")
        if weights is not None and weights not in cases.frame:
            notes.append(f"There is no column {text.quoted(weights)}, so there are no intervals for one case.")
        if scored.prefix:
            notes.append(f"The file uses a prediction column's name, so ours start with {text.quoted(scored.prefix)}.")
        self._notes |= dict.fromkeys(notes if len(self._notes) < _MOST_NOTES else ["Later rows have more such notes."])
        return scored

    @property
    def summary(self) -> str:
        beyond = f", {self.extrapolated:,} of them by extrapolation" * bool(self.extrapolated)
        return f"Predicted {self.rows - self.unscored:,} of {text.count(self.rows, 'row')}{beyond}."

    @property
    def accuracy(self) -> str | None:
        """A sentence, if some rows have the target."""
        tally = self.tally
        if not tally.scored:
            return None
        figures = f"RMSE {text.number(tally.rmse)}, MAE {text.number(tally.mae)}, R² {text.fixed(tally.r2)}"
        if tally.with_interval:
            level = text.number(100 * self.confidence)
            figures += f"; {text.percent(tally.coverage, 1)} lie inside their {level}% interval"
        return f"Against {text.quoted(self.model.target.column)} in {text.count(tally.scored, 'row')}: {figures}."

    @property
    def file_notes(self) -> list[str]:
        return list(self._notes)

    @property
    def notes(self) -> list[str]:
        """All that a reader of the scored file should know."""
        return [self.summary, *filter(None, [self.accuracy]), *self.model.prediction_notes, *self._notes]


def csv_pieces(blocks: Iterable[Scored]) -> Iterator[bytes]:
    """One CSV file, a block at a time."""
    for at, block in enumerate(blocks):
        frame = block.beside_input()
        data, header = tables.csv_bytes(frame), tables.csv_bytes(frame.iloc[:0]).removeprefix(codecs.BOM_UTF8)
        # Excel needs the mark if any block has an accent, and after a full first one there may be more.
        mark = codecs.BOM_UTF8 if len(frame) >= _ROWS_PER_BLOCK and data.isascii() else b""
        yield data.removeprefix(codecs.BOM_UTF8).removeprefix(header) if at else mark + data


def write_scored(blocks: Iterable[Scored], stream: BinaryIO, file_name: str) -> None:
    """In the format that the name ends in. CSV is written as it comes; the others are put together in memory."""
    writer = tables.writer_for(file_name)
    if writer is tables.csv_bytes:
        stream.writelines(csv_pieces(blocks))
    else:
        stream.write(writer(_gathered(blocks, tables.SHEET_ROWS if writer is tables.xlsx_bytes else None)))


def _gathered(blocks: Iterable[Scored], most_rows: int | None) -> pd.DataFrame:
    kept, rows = [], 0
    for block in blocks:
        kept.append(block)
        rows += len(block.predictions)
        if most_rows is not None and rows > most_rows:
            raise LimitError(f"More than {most_rows:,} rows do not fit on an Excel sheet; save them as CSV.")
    frames = [block.beside_input(typed=True) for block in kept]
    if mixed := [name for name in frames[0] if len({frame[name].dtype == "str" for frame in frames}) > 1]:
        frames = [frame.assign(**block.beside_input()[mixed]) for frame, block in zip(frames, kept, strict=True)]
    return pd.concat(frames)


def score_file(
    model: Model, path: str | os.PathLike[str], out: str | os.PathLike[str], confidence: float | None = None
) -> Scoring:
    """Write the scored file as .csv, .xlsx or .parquet, whole or not at all."""
    check_outputs([out], [path])
    scoring = Scoring(model, confidence)
    with replacing(out) as stream:
        write_scored(scoring.of_path(path), stream, os.fspath(out))
    return scoring
