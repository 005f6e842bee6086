"""A path or some bytes, and the format that they turn out to be."""

import hashlib
import io
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import BinaryIO, Literal

from mlr_core import limits, text
from mlr_core.errors import LimitError, ReadError
from mlr_core.reading.grid import gigabytes

Input = str | PathLike[str] | bytes
Format = Literal["text", "workbook", "parquet", "spss", "stata"]

HELD_BYTES = 2**25
_SIGNATURES: dict[Format, bytes] = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1[\x00-\x08\x15-\x1f]",
    "spss": rb"\$FL[23]@",
    "stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
}
_NOT_TABLES = {
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|Rar!": "The file is compressed; unpack it first.",
    rb"%PDF-": "The file is a PDF; copy its table into a spreadsheet and save that as CSV or .xlsx.",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "The file is a picture, not a table; open a CSV file or a workbook.",
}


def format_of(start: bytes) -> Format:
    """By content: a file's extension is often wrong, and pasted cells have none."""
    if not start:
        raise ReadError("The file is empty.")
    for signature, refusal in _NOT_TABLES.items():
        if re.match(signature, start):
            raise ReadError(refusal)
    return next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, start)), "text")


def name_of(source: Input) -> str:
    return "table" if isinstance(source, bytes) else Path(source).name


@contextmanager
def opened(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    try:
        stream = Path(path).expanduser().open("rb")
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or "it is not a path"
        raise ReadError(f"Cannot open {text.quoted(str(path)[:200])}: {reason.lower()}.") from None
    with stream:
        yield stream


@dataclass(frozen=True)
class Origin:
    """Bytes that can be read again: held, or left in a large file so that they are not in memory twice."""

    held: bytes = field(default=b"", repr=False)
    path: Path | None = None
    stamp: tuple[int, int] = (0, 0)
    """The large file's size and time of change."""

    @classmethod
    def of(cls, source: Input) -> "Origin":
        if isinstance(source, bytes):
            _check_size(len(source))
            return cls(source)
        with opened(source) as stream:
            path = Path(source).expanduser().absolute()
            if path.is_file() and (stamp := stamp_of(path))[0] > HELD_BYTES:
                _check_size(stamp[0])
                return cls(path=path, stamp=stamp)
            data = bytearray()
            while piece := stream.read(2**24):  # a pipe does not say how long it is
                data += piece
                _check_size(len(data))
            return cls(bytes(data))

    @property
    def size(self) -> int:
        return self.stamp[0] if self.path else len(self.held)

    def open(self) -> AbstractContextManager[BinaryIO]:
        if self.path is None:
            return io.BytesIO(self.held)
        if not self.path.is_file() or stamp_of(self.path) != self.stamp:
            raise ReadError(f"{text.quoted(self.path.name)} has changed since it was opened; read it again.")
        return opened(self.path)

    def start(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def load(self) -> bytes:
        return self.start(self.size) if self.path else self.held

    def digest(self) -> str:
        with self.open() as stream:
            digest = hashlib.sha256()
            while piece := stream.read(2**20):
                digest.update(piece)
            return digest.hexdigest()


def stamp_of(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _check_size(size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise LimitError(
            f"The file is larger than the limit of {gigabytes(limits.MAX_FILE_BYTES)}; "
            "keep only the rows and columns you need."
        )
