"""Score a file: its own cells and rows as they stood, with the predictions beside them."""

import codecs
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.analysis.exploring.stored import typed_cells
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, LimitError, MlrError
from mlr_core.base.notes import Note
from mlr_core.base.parallel import one_ahead, one_blas_thread
from mlr_core.base.values import Flags, Floats
from mlr_core.choices.recipe import Reading
from mlr_core.data.preparing.computing import as_read
from mlr_core.data.preparing.recasting import recast_table
from mlr_core.exports import tables
from mlr_core.exports.files import check_outputs, replacing
from mlr_core.questions import prediction
from mlr_core.questions.accuracy import Tally
from mlr_core.questions.new_rows import overridden
from mlr_core.questions.status import extrapolated
from mlr_core.reading import Table, read, read_blocks
from mlr_core.reading.files import digest_of
from mlr_core.reading.sources import Content

CAUTION = "unequal variance: low and high are unreliable"
_ROWS_PER_BLOCK = 50_000
_MOST_NOTES = 30


def with_caution(model: Model, predictions: pd.DataFrame) -> pd.DataFrame:
    """A file has no place for notes, so the kind of interval, and a check that speaks against it, go in columns."""
    named = predictions.assign(interval=model.interval)
    return named.assign(caution=CAUTION) if model.interval == "classical" and model.unequal_variance else named


@dataclass(frozen=True, eq=False)
class Scored:
    """Some rows of a file, by source row number."""

    table: Table
    predictions: pd.DataFrame
    """The columns of `Model.predict`, and those that `with_caution` adds."""
    actual: Floats | None

    @property
    def prefix(self) -> str:
        """Put before the prediction columns' names when the file has one of them already."""
        taken, prefix = set(map(text.folded, (*self.table.names_in_file, *self.table.kinds))), ""
        while any(prefix + name in taken for name in self.predictions.columns):
            prefix += "model_"
        return prefix

    def beside_input(self) -> pd.DataFrame:
        """The input is text, cell for cell."""
        return self._beside(self.table.as_typed())

    def _beside(self, cells: pd.DataFrame) -> pd.DataFrame:
        named = cells.set_axis(list(self.table.names_in_file or cells.columns), axis="columns")
        return pd.concat([named, self.predictions.add_prefix(self.prefix)], axis="columns")

    def compared(self) -> pd.DataFrame:
        """Actual, then the predictions."""
        actual = np.nan if self.actual is None else self.actual
        return self.predictions.assign(actual=actual)[["actual", *self.predictions]]


class Scoring:
    """One pass over new rows. The counts and notes grow as it goes."""

    def __init__(self, model: Model, confidence: float | None = None, overrides: Reading | None = None) -> None:
        self.model, self.confidence = model, prediction.confidence_of(model, confidence)
        self.reading = model.reader.reading if overrides is None else overridden(model.reader.reading, overrides)
        self.rows = self.unscored = self.extrapolated = 0
        self.tally = Tally()
        """Against the target, where the rows have it."""
        self._notes: dict[Note, None] = {}

    def of_path(self, path: str | os.PathLike[str]) -> Iterator[Scored]:
        """Block by block, in bounded memory."""
        for table in one_ahead(read_blocks(path, self.reading, _ROWS_PER_BLOCK)):
            yield self._score(table)
            progress.report(table.share_read, f"Predicted {text.count(self.rows, 'row')}")

    def of_bytes(self, data: bytes, name: str) -> Scored:
        return self._score(read(data, self.reading, name=name))

    def of_rows(self, table: Table, flags: Flags) -> Scored:
        """Some rows of the table that the model was fitted on, with the columns of its file."""
        kinds, table = self.model.origin.reading.kinds, cast(Table, as_read(table))
        table = recast_table(
            table, *([name for name, kind in kinds if kind == wanted] for wanted in ("number", "category"))
        )
        return self._score(table.take(np.flatnonzero(flags)), with_its_notes=False)

    def _score(self, table: Table, with_its_notes: bool = True) -> Scored:
        model, target = self.model, self.model.target.column
        rows = model.reader.rows_in_file(table)
        with one_blas_thread():
            predictions = with_caution(model, model.predict_rows(rows, self.confidence))
        scored = Scored(table, predictions, rows.cases.as_given.numbers(target) if rows.cases.has(target) else None)
        self.rows += len(predictions)
        self.unscored += int(predictions.predicted.isna().sum())
        self.extrapolated += int(extrapolated(predictions).sum())
        if scored.actual is not None:
            self.tally += Tally.of(scored.compared(), model.family)
        notes = [*(table.notes if with_its_notes else ()), *self._notes_on(scored, rows.found_as)]
        if len(self._notes) >= _MOST_NOTES:
            notes = [Note("Later rows have more such notes.", "more_notes")]
        self._notes |= dict.fromkeys(notes)
        return scored

    def _notes_on(self, scored: Scored, found: Mapping[str, str]) -> Iterator[Note]:
        weights = self.model.design.weights
        if loose := [f"{text.quoted(its)} as {text.quoted(name)}" for name, its in found.items() if its != name]:
            yield Note(f"Took {text.listing(loose)}.", "loose_names")
        if weights is not None and weights not in found:
            yield Note(
                f"There is no column {text.quoted(weights)}, so there are no intervals for one case.",
                "no_weights",
                weights,
            )
        if prefix := scored.prefix:
            yield Note(f"The file uses a prediction column's name, so ours start with {text.quoted(prefix)}.", "prefix")

    @property
    def summary(self) -> Note:
        beyond = f", {self.extrapolated:,} of them by extrapolation" if self.extrapolated else ""
        return Note(f"Predicted {self.rows - self.unscored:,} of {text.count(self.rows, 'row')}{beyond}.", "scored")

    @property
    def accuracy(self) -> Note | None:
        """A sentence, if some rows have the target."""
        tally, target = self.tally, self.model.target.column
        if not tally.scored:
            return None
        figures = f"RMSE {text.number(tally.rmse)}, MAE {text.number(tally.mae)}, R² {text.fixed(tally.r2)}"
        if tally.with_interval:
            level = text.number(100 * self.confidence)
            figures += f"; {text.percent(tally.coverage, 1)} lie inside their {level}% interval"
        return Note(
            f"Against {text.quoted(target)} in {text.count(tally.scored, 'row')}: {figures}.", "accuracy", target
        )

    @property
    def file_notes(self) -> list[Note]:
        return list(self._notes)

    @property
    def notes(self) -> list[Note]:
        """All that a reader of the scored file should know."""
        return [self.summary, *filter(None, [self.accuracy]), *self.model.prediction_notes, *self._notes]


def csv_pieces(blocks: Iterable[Scored]) -> Iterator[bytes]:
    """One CSV file, a block at a time."""
    for at, block in enumerate(blocks):
        data = tables.csv_rows(block.beside_input(), names=not at)
        # Excel needs the mark if any block has an accent, and after a full first one there may be more.
        if not at and (len(block.predictions) >= _ROWS_PER_BLOCK or not data.isascii()):
            yield codecs.BOM_UTF8
        yield data


def write_scored(blocks: Iterable[Scored], stream: BinaryIO, file_name: str) -> None:
    """In the format that the name ends in, and as the rows come wherever no later cell can change a column's type."""
    writer, first = tables.writer_for(file_name), next(blocks := iter(blocks))
    blocks = chain([first], blocks)
    if writer is tables.csv_bytes:
        stream.writelines(csv_pieces(blocks))
        return
    if writer is tables.parquet_bytes and all(cells.arrow is not None for cells in first.table.cells()):
        tables.write_parquet((_typed([block]) for block in blocks), stream)
        return
    kept, rows = [], 0
    for block in blocks:
        kept.append(block)
        if (rows := rows + len(block.predictions)) > tables.SHEET_ROWS and writer is tables.xlsx_bytes:
            raise LimitError(f"More than {tables.SHEET_ROWS:,} rows do not fit on an Excel sheet; save them as CSV.")
    stream.write(writer(_typed(kept)))


def _typed(blocks: list[Scored]) -> pd.DataFrame:
    cells = typed_cells([block.table for block in blocks])
    frame = Scored(blocks[0].table, pd.concat(block.predictions for block in blocks), None)._beside(cells)
    frame.attrs = cells.attrs
    return frame


def check_output(model: Model, out: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Besides the inputs, spare the model's training data: known by its name or, if renamed, by its content."""
    check_outputs([out], inputs)
    target, source = Path(out).expanduser().absolute(), model.source or model.pool.saved
    is_data = target.is_file() and model.origin.name in (target.name, target.parent.name)
    if target.is_file() and source and not is_data:
        with suppress(MlrError):
            is_data = digest_of(Content(target).digest, model.recipe.reading) == source.digest
    if is_data:
        raise ChoiceError(
            f"Writing {text.quoted(str(out))} would overwrite the model's training data; choose another name."
        )


def score_file(
    model: Model, path: str | os.PathLike[str], out: str | os.PathLike[str], confidence: float | None = None
) -> Scoring:
    """Write the scored file as .csv, .xlsx or .parquet, whole or not at all."""
    check_output(model, out, [path])
    scoring = Scoring(model, confidence)
    with replacing(out) as stream:
        write_scored(scoring.of_path(path), stream, os.fspath(out))
    return scoring
