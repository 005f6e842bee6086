"""A path or some bytes, and the format that they turn out to be."""

import hashlib
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import BinaryIO, Literal, cast

from mlr_core import limits, text
from mlr_core.errors import LimitError, MlrError, ReadError
from mlr_core.reading.grid import gigabytes

Input = str | PathLike[str] | bytes
Format = Literal["text", "workbook", "parquet", "spss", "stata", "sas"]

HELD_BYTES = 2**25
_SIGNATURES: dict[Format, bytes] = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1[\x00-\x08\x15-\x1f]",
    "spss": rb"\$FL[23]@",
    "stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "sas": rb"\x00{12}\xc2\xea\x81\x60",
}
_TABLE_FILE = re.compile(
    r"(?i)(?!.*(readme|licen[cs]e|metadata)).*\.(csv|tsv|txt|data?|xls[xmb]?|ods|parquet|sav|dta|sas7bdat)"
)
_NOT_TABLES = {
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|Rar!": "The file is compressed; unpack it first.",
    rb"(?s)PK\x03\x04.{26}mlr-project": "The file is a saved project; open it with regress app.",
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
class Content:
    """Bytes that can be read again: held, or left in a large file so that they are not in memory twice."""

    held: bytes = field(default=b"", repr=False)
    path: Path | None = None
    stamp: tuple[int, int] = (0, 0)
    """The large file's size and time of change."""

    @classmethod
    def of(cls, source: Input) -> "Content":
        """Of a zip archive, the one table inside."""
        content = cls._whole(source)
        with content.open() as stream:
            inside = _unzipped(stream) if content.format == "workbook" and stream.read(2) == b"PK" else None
        return content if inside is None else cls(inside)

    @classmethod
    def _whole(cls, source: Input) -> "Content":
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
    def format(self) -> Format:
        return format_of(self.start(64))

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
        return self.start(self.stamp[0]) if self.path else self.held

    def digest(self) -> str:
        with self.open() as stream:
            return hashlib.file_digest(cast(io.BytesIO, stream), "sha256").hexdigest()


class Origin(Content):
    @classmethod
    def of(cls, source: Input) -> Content:
        return cls._whole(source)


def _unzipped(stream: BinaryIO) -> bytes | None:
    """None for a workbook, which is a zip archive too."""
    try:
        with zipfile.ZipFile(stream) as archive:
            parts = [part for part in archive.infolist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", part.filename)]
            if (size := sum(part.file_size for part in parts)) > limits.MAX_UNPACKED_BYTES:
                limit = gigabytes(limits.MAX_UNPACKED_BYTES)
                raise LimitError(
                    f"The file unpacks to {gigabytes(size)} and the limit is {limit}; save the table as CSV."
                )
            if any(part.filename.startswith(("xl/", "content.xml")) for part in parts):
                return None
            tables = parts if len(parts) == 1 else [part for part in parts if _TABLE_FILE.fullmatch(part.filename)]
            if len(tables) != 1:
                held = text.names((part.filename for part in tables), most=3) or "no table"
                raise ReadError(f"The zip archive holds {held}; unpack it and open the table that you want.")
            return archive.read(tables[0])
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError, OverflowError) as error:
        if isinstance(error, MlrError):
            raise
        fault = "has a password" if "password" in str(error) else "is damaged or cut short"
        raise ReadError(f"The workbook or zip archive {fault}; save it again, or as CSV.") from None


def stamp_of(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _check_size(size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise LimitError(
            f"The file is larger than the limit of {gigabytes(limits.MAX_FILE_BYTES)}; "
            "keep only the rows and columns you need."
        )
