"""A file or a folder of files, read again block by block for each pass. Nothing is copied to disk."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TypeVar

import pandas as pd

from mlr_core import progress
from mlr_core.base import limits, text
from mlr_core.base.errors import ReadError
from mlr_core.base.notes import Note
from mlr_core.base.parallel import one_ahead
from mlr_core.base.public import Public
from mlr_core.choices.recipe import Reading
from mlr_core.data.partitions.layout import BlockFacts, Blocks
from mlr_core.reading import read_blocks
from mlr_core.reading.sources import IN_PARTS, format_of, opened, stamp_of

T = TypeVar("T")
_BLOCK_CELLS = 2_000_000
_TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".parquet", ".pq")


class FileBlocks(Blocks, Public):
    """A large file, or a folder of files in the order of their names, that a `Study` reads a block at a time.

    Parameters
    ----------
    path : str or Path
        A CSV or Parquet file, or a folder of them.
    reading : Reading, optional
        Overrides for what the reader would guess.
    rows_per_block : int, optional
        By default, this goes by the number of columns.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> mlr.samples.startups().to_csv("startups.csv", index=False)
    >>> mlr.Study(mlr.FileBlocks("startups.csv"), "Profit").fit().n
    50
    """

    _public = "name files kinds notes questions"

    def __init__(
        self, path: str | PathLike[str], reading: Reading | None = None, *, rows_per_block: int | None = None
    ) -> None:
        self._path = Path(path).expanduser()
        reading = reading or Reading()
        self.files, passed_over = _files_in(self._path) if self._path.is_dir() else ([self._path], [])
        if rows_per_block is None:
            width = next(read_blocks(self.files[0], reading, 1_000)).frame.shape[1]
            rows_per_block = max(_BLOCK_CELLS // width, 1_000)
        self.rows_per_block, self._stamps = rows_per_block, list(map(stamp_of, self.files))
        first = next(read_blocks(self.files[0], reading, rows_per_block))
        super().__init__(self._path.resolve().name, reading, first, (str(self._path.resolve()), self._stamps))
        if passed_over:
            self.notes = (Note(f"Passed over {text.names(passed_over)}: not CSV or Parquet.", "passed_over"),)

    def reread(self, reading: Reading) -> "FileBlocks":
        return FileBlocks(self._path, reading, rows_per_block=self.rows_per_block)

    def map(self, work: Callable[[pd.DataFrame], T]) -> Iterator[T]:
        first_row = 1
        doing = self._next_pass()
        for done, file in enumerate(self.files):
            for block in one_ahead(read_blocks(file, self.reading_for(file), self.rows_per_block)):
                frame = self.schema.checked(block)
                self._take_in(BlockFacts.of(block, self.label_of(file)))
                yield work(self.schema.placed(frame, first_row))
                first_row += len(frame)
                progress.report((done + block.share_read) / len(self.files), doing)
        if list(map(stamp_of, self.files)) != self._stamps:
            raise ReadError(f"{text.quoted(self.name)} changed while it was being read; run again once it is complete.")

    def reading_for(self, file: Path) -> Reading:
        """How to read one of the files: later ones follow what the first one settled."""
        if file == self.files[0]:
            return self.reading
        layout = self.reading.model_dump(include={"encoding", "delimiter", "header_row", "units_row", "footer_rows"})
        return self.schema.reading.but(**layout)

    def label_of(self, file: Path) -> str:
        """What a note on that file starts with."""
        return f"In {file.name}: " if len(self.files) > 1 else ""


def _files_in(folder: Path) -> tuple[list[Path], list[str]]:
    """The tables, and the names of other files. Spark and Dask mark their bookkeeping with _ or a dot."""
    entries = sorted((entry for entry in folder.iterdir() if entry.name[0] not in "._"), key=_natural_order)
    if inner := [entry.name for entry in entries if entry.is_dir()]:
        raise ReadError(
            f"{text.quoted(folder.name)} holds folders ({text.names(inner, most=3)}); name one of files alone."
        )
    if not (files := [entry for entry in entries if entry.suffix.lower() in _TABLE_ENDINGS]):
        raise ReadError(f"{text.quoted(folder.name)} holds no CSV or Parquet files; name a file, or another folder.")
    return files, [entry.name for entry in entries if entry not in files]


def _natural_order(file: Path) -> list[str]:
    """A sort key under which part.2 comes before part.10."""
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", file.name)]


def is_large(path: str | PathLike[str], limit: int = limits.BLOCKWISE_FROM_BYTES) -> bool:
    """Whether this is a folder, or a text or Parquet file that unpacks to more bytes than the limit."""
    if not (path := Path(path).expanduser()).is_file():
        return path.is_dir()
    with opened(path) as stream:
        size = path.stat().st_size
        kind = format_of(stream.read(64))
    if kind == "parquet":
        import pyarrow.parquet as pq

        with suppress(OSError, ValueError):  # the reader says what is wrong with it
            about = pq.read_metadata(path)
            size = max(size, 8 * about.num_rows * about.num_columns)
    return kind in IN_PARTS and size > limit
