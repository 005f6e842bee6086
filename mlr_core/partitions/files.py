"""A file or a folder of files, read again block by block for each pass. Nothing is copied to disk."""

import hashlib
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TypeVar

import pandas as pd

from mlr_core import limits, text
from mlr_core.errors import ReadError
from mlr_core.notes import Note
from mlr_core.partitions.layout import Blocks, Layout, Met, Progress, levels_of
from mlr_core.reading import read_blocks
from mlr_core.reading.sources import format_of, opened
from mlr_core.recipe import Reading

T = TypeVar("T")
_BLOCK_CELLS = 2_000_000
_SAMPLE_BYTES = 2**20
_TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".parquet", ".pq")


class FileBlocks(Blocks):
    """A Source. The files of a folder are taken in the order of their names, and their rows numbered on."""

    def __init__(
        self,
        path: str | PathLike[str],
        reading: Reading | None = None,
        *,
        rows_per_block: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        path = Path(path).expanduser()
        self.name, self.reading, self.progress = path.resolve().name, reading or Reading(), progress
        self.files, passed_over = _files_in(path) if path.is_dir() else ([path], [])
        if rows_per_block is None:
            width = next(read_blocks(self.files[0], self.reading, 1_000)).frame.shape[1]
            rows_per_block = max(_BLOCK_CELLS // width, 1_000)
        self.rows_per_block = rows_per_block
        first = next(read_blocks(self.files[0], self.reading, rows_per_block))
        self.layout = Layout.of(first)
        self.kinds, self.settled = first.kinds, first.settled
        self.digest = hashlib.sha256(f"{first.digest}{self._state()}".encode()).hexdigest()
        self._first_state, self._passes = self._state(), 0
        self.met, self._path, self.codes = Met(), path, tuple(first.codes)
        if passed_over:
            self.met.notes[Note(f"Passed over {text.names(passed_over)}: not CSV or Parquet.", "passed_over")] = None

    def reread(self, reading: Reading) -> "FileBlocks":
        return FileBlocks(self._path, reading, rows_per_block=self.rows_per_block, progress=self.progress)

    def map(self, work: Callable[[pd.DataFrame], T]) -> Iterator[T]:
        self._passes += 1
        rows = 0
        for file in self.files:
            for block in read_blocks(file, self.reading_for(file), self.rows_per_block):
                self.met.add(block, self.label_of(file))
                frame = self.layout.checked(block)
                self.layout.meet(levels_of(frame))
                yield work(self.layout.placed(frame, rows + 1))
                rows += len(frame)
                if self.progress:
                    self.progress(self._passes, min(rows / self._rows, 1))
        self._rows = rows
        if self._state() != self._first_state:
            raise ReadError(f"{text.quoted(self.name)} changed while it was being read; run again once it is complete.")

    def reading_for(self, file: Path) -> Reading:
        if file == self.files[0]:
            return self.reading
        layout = self.reading.model_dump(include={"encoding", "delimiter", "header_row", "units_row", "footer_rows"})
        return self.layout.reading.but(**layout)

    def label_of(self, file: Path) -> str:
        """What a note on that file starts with."""
        return f"In {file.name}: " if len(self.files) > 1 else ""

    @cached_property
    def _rows(self) -> int:
        """An estimate until the first pass has counted them."""
        return max(sum(_size_of(file)[0] for file in self.files), 1)

    def _state(self) -> list[tuple[int, int]]:
        return [(file.stat().st_size, file.stat().st_mtime_ns) for file in self.files]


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
    """part.2 comes before part.10."""
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", file.name)]


def _size_of(file: Path) -> tuple[int, int]:
    """About how many rows, and how many bytes once unpacked. Zeros for what cannot be read in blocks."""
    with opened(file) as stream:
        start = stream.read(_SAMPLE_BYTES)
    size, kind = file.stat().st_size, format_of(start)
    if kind == "text":
        return size * max(start.count(b"\n"), start.count(b"\r")) // len(start), size
    if kind != "parquet":
        return 0, 0
    import pyarrow.parquet as pq

    try:
        about = pq.read_metadata(file)
    except (OSError, ValueError):  # the reader says what is wrong with it
        return 0, 0
    return about.num_rows, max(size, 8 * about.num_rows * about.num_columns)


def is_large(path: str | PathLike[str], limit: int = limits.BLOCKWISE_FROM_BYTES) -> bool:
    """Whether this is a folder, or a file better read block by block."""
    path = Path(path).expanduser()
    return path.is_dir() or (path.is_file() and _size_of(path)[1] > limit)
