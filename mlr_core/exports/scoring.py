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
from mlr_core.base.public import Shown
from mlr_core.base.values import Flags, Floats
from mlr_core.choices.recipe import Reading
from mlr_core.data import capabilities
from mlr_core.data.preparing.computing import as_read
from mlr_core.data.preparing.recasting import recast_table
from mlr_core.exports import tables
from mlr_core.exports.files import check_outputs, replacing
from mlr_core.questions import prediction
from mlr_core.questions.accuracy import Tally
from mlr_core.questions.interval_remarks import is_below_zero
from mlr_core.questions.new_rows import Rows, overridden
from mlr_core.questions.status import extrapolated
from mlr_core.reading import Table, read, read_blocks
from mlr_core.reading.files import digest_of
from mlr_core.reading.sources import Content

CAUTION = "unequal variance: low and high are unreliable"
_ROWS_PER_BLOCK = 50_000
_MOST_NOTES = 30


def with_caution(model: Model, predictions: pd.DataFrame) -> pd.DataFrame:
    """The predictions with columns for any event, the kind of interval, and a caution if a check speaks against it.

    A file has no other place for such notes.
    """
    if model.event is not None:
        predictions = predictions.assign(event=model.event.level)
    if not capabilities.supports("case_interval", model):
        return predictions
    predictions = predictions.assign(interval=model.interval)
    if model.interval == "classical" and model.unequal_variance:
        return predictions.assign(caution=CAUTION)
    return predictions


@dataclass(frozen=True, eq=False)
class Scored:
    """A block of a file's rows with their predictions, indexed by source row number."""

    table: Table
    predictions: pd.DataFrame
    """The columns of `Model.predict`, and those that `with_caution` adds."""
    actual: Floats | None

    @property
    def prefix(self) -> str:
        """What goes before the names of the prediction columns, so that none repeats a name in the file."""
        taken = set(map(text.folded, (*self.table.names_in_file, *self.table.kinds)))
        prefix = ""
        while any(prefix + name in taken for name in self.predictions.columns):
            prefix += "model_"
        return prefix

    def beside_input(self) -> pd.DataFrame:
        """The file's cells as they were typed, followed by the predictions."""
        return self._beside(self.table.as_typed())

    def _beside(self, cells: pd.DataFrame) -> pd.DataFrame:
        named = cells.set_axis(list(self.table.names_in_file or cells.columns), axis="columns")
        return pd.concat([named, self.predictions.add_prefix(self.prefix)], axis="columns")

    def compared(self) -> pd.DataFrame:
        """The actual values of the target, followed by the predictions."""
        actual = np.nan if self.actual is None else self.actual
        return self.predictions.assign(actual=actual)[["actual", *self.predictions]]


class Scoring(Shown):
    """One pass of a model over new rows, whose counts and notes grow as it goes.

    Attributes
    ----------
    rows, unscored, extrapolated : int
        The number of rows in all, of those without a prediction, and of those beyond the data.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
    >>> mlr.samples.startups(rows=5).to_csv("new.csv", index=False)
    >>> mlr.score_file(model, "new.csv", "scored.csv").unscored
    0
    """

    _public = "rows unscored extrapolated notes"

    def __init__(self, model: Model, confidence: float | None = None, overrides: Reading | None = None) -> None:
        self.model = model
        self.confidence = prediction.confidence_of(model, confidence)
        self.reading = model.reader.reading if overrides is None else overridden(model.reader.reading, overrides)
        self.rows = 0
        self.unscored = 0
        self.extrapolated = 0
        self.below_zero = 0
        """The rows with a negative prediction or bound, of a target that is never negative."""
        self.tally = Tally()
        """The errors so far, in the rows that have the target."""
        self._notes: dict[Note, None] = {}

    def of_path(self, path: str | os.PathLike[str]) -> Iterator[Scored]:
        """Score a file block by block, in bounded memory, unless a lag needs all its rows together."""
        if self.model.looks_back:
            yield self._score(read(path, self.reading))
            return
        for table in one_ahead(read_blocks(path, self.reading, _ROWS_PER_BLOCK)):
            yield self._score(table)
            progress.report(table.share_read, f"Predicted {text.count(self.rows, 'row')}")

    def of_bytes(self, data: bytes, name: str) -> Scored:
        return self._score(read(data, self.reading, name=name))

    def of_rows(self, table: Table, flags: Flags) -> Scored:
        """Score the flagged rows of the table that the model was fitted on, with the columns of its file."""
        kinds = self.model.origin.reading.kinds
        table = cast(Table, as_read(table))
        numbers = [name for name, kind in kinds if kind == "number"]
        categories = [name for name, kind in kinds if kind == "category"]
        table = recast_table(table, numbers, categories)
        at = np.flatnonzero(flags)
        rows = self.model.reader.rows_in_file(table).only(at) if self.model.looks_back else None
        return self._score(table.take(at), with_reading_notes=False, rows=rows)

    def _score(self, table: Table, with_reading_notes: bool = True, rows: Rows | None = None) -> Scored:
        """Predict the rows of one table, and add them to the counts and notes."""
        model = self.model
        target = model.target.column
        rows = rows or model.reader.rows_in_file(table)
        with one_blas_thread():
            predictions = with_caution(model, model.predict_rows(rows, self.confidence))
        actual = rows.cases.actual() if rows.cases.has(target) else None
        scored = Scored(table, predictions, actual)
        self.rows += len(predictions)
        self.unscored += int(predictions.predicted.isna().sum())
        self.extrapolated += int(extrapolated(predictions).sum())
        self.below_zero += int(is_below_zero(model, predictions[list(prediction.COLUMNS)].to_numpy()).sum())
        if scored.actual is not None:
            self.tally += Tally.of(scored.compared(), model.family)
        notes = [*(table.notes if with_reading_notes else ()), *self._notes_on(scored, rows.found_as)]
        if len(self._notes) >= _MOST_NOTES:
            notes = [Note("Later rows have more such notes.", "more_notes")]
        self._notes |= dict.fromkeys(notes)
        return scored

    def _notes_on(self, scored: Scored, names_in_file: Mapping[str, str]) -> Iterator[Note]:
        """Notes on how the file's columns were matched. `found` maps the model's names to the file's."""
        weights = self.model.design.weights
        renamed = {name: in_file for name, in_file in names_in_file.items() if in_file != name}
        if renamed:
            loose = [f"{text.quoted(in_file)} as {text.quoted(name)}" for name, in_file in renamed.items()]
            yield Note(f"Took {text.listing(loose)}.", "loose_names")
        if weights is not None and weights not in names_in_file and capabilities.supports("case_interval", self.model):
            yield Note(
                f"There is no column {text.quoted(weights)}, so there are no prediction intervals.",
                "no_weights",
                weights,
            )
        if prefix := scored.prefix:
            yield Note(f"The file uses a prediction column's name, so ours start with {text.quoted(prefix)}.", "prefix")

    @property
    def summary(self) -> Note:
        beyond = f", {self.extrapolated:,} of them by extrapolation" if self.extrapolated else ""
        summary = f"Predicted {self.rows - self.unscored:,} of {text.count(self.rows, 'row')}{beyond}."
        if self.below_zero:
            summary += f" In {self.below_zero:,}, the prediction or a bound is below zero."
        return Note(summary, "scored")

    @property
    def accuracy(self) -> Note | None:
        """A sentence on how well the target was predicted; None if no row has it."""
        tally = self.tally
        target = self.model.target.column
        if not tally.scored:
            return None
        figures = self.model.family.words.on_scored_rows(tally)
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
    """The bytes of one CSV file, a block at a time."""
    for at, block in enumerate(blocks):
        is_first = at == 0
        data = tables.csv_rows(block.beside_input(), names=is_first)
        # Excel needs the byte order mark if any block has an accent, and after a full first block there may be more.
        if is_first and (len(block.predictions) >= _ROWS_PER_BLOCK or not data.isascii()):
            yield codecs.BOM_UTF8
        yield data


def write_scored(blocks: Iterable[Scored], stream: BinaryIO, file_name: str) -> None:
    """Write the blocks in the format that the name ends in.

    They are written as they come, unless a later cell could still change a column's type.
    """
    writer = tables.writer_for(file_name)
    blocks = iter(blocks)
    first = next(blocks)
    blocks = chain([first], blocks)
    if writer is tables.csv_bytes:
        stream.writelines(csv_pieces(blocks))
        return
    if writer is tables.parquet_bytes and all(cells.arrow is not None for cells in first.table.cells()):
        tables.write_parquet((_typed_frame([block]) for block in blocks), stream)
        return
    kept = []
    rows = 0
    for block in blocks:
        kept.append(block)
        rows += len(block.predictions)
        if rows > tables.SHEET_ROWS and writer is tables.xlsx_bytes:
            raise LimitError(f"More than {tables.SHEET_ROWS:,} rows do not fit on an Excel sheet; save them as CSV.")
    stream.write(writer(_typed_frame(kept)))


def _typed_frame(blocks: list[Scored]) -> pd.DataFrame:
    """The blocks as one frame, with the file's cells in their own types and the predictions beside them."""
    cells = typed_cells([block.table for block in blocks])
    frame = Scored(blocks[0].table, pd.concat(block.predictions for block in blocks), None)._beside(cells)
    frame.attrs = cells.attrs
    return frame


def check_output(model: Model, out: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse an output that would overwrite an input or the training data, which is known by its name or content."""
    check_outputs([out], inputs)
    target = Path(out).expanduser().absolute()
    source = model.source or model.pool.saved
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
    """Write a file's rows with their predictions beside them. The output is written whole or not at all.

    Parameters
    ----------
    model : Model
        The model that predicts.
    path : str or Path
        The file of new rows, which may be larger than memory.
    out : str or Path
        The file to write, ending in .csv, .xlsx or .parquet.
    confidence : float, optional
        The level of the intervals. By default, the model's.

    Returns
    -------
    Scoring
        The counts of `rows`, `unscored` and `extrapolated`, and the `notes`.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
    >>> mlr.samples.startups(rows=5).to_csv("new.csv", index=False)
    >>> mlr.score_file(model, "new.csv", "scored.csv").notes[0]
    'Predicted 5 of 5 rows.'
    """
    check_output(model, out, [path])
    scoring = Scoring(model, confidence)
    with replacing(out) as stream:
        write_scored(scoring.of_path(path), stream, os.fspath(out))
    return scoring
