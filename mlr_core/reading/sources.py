"""A path or some bytes, and the format that they turn out to be."""

import hashlib
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO, Literal, cast

from mlr_core.base import limits, text
from mlr_core.base.errors import MlrError, ReadError
from mlr_core.reading.grid import check_size

PathOrBytes = str | PathLike[str] | bytes
Format = Literal["text", "workbook", "parquet", "spss", "stata", "sas"]

IN_PARTS = ("text", "parquet")
"""The formats that can be read block by block."""
HELD_BYTES = 2**25
"""A text or Parquet file that is larger than this is left on disk."""
_TOO_LARGE = "The file is larger"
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
    rb"\Z": "The file is empty.",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|Rar!": "The file is compressed; unpack it first.",
    rb"(?s)PK\x03\x04.{26}mlr-project": "The file is a saved project; open it with regress app.",
    rb"%PDF-": "The file is a PDF; copy its table into a spreadsheet and save that as CSV or .xlsx.",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "The file is a picture, not a table; open a CSV file or a workbook.",
}


def format_of(start: bytes) -> Format:
    """A file's format, told by its first bytes, since an extension is often wrong and pasted cells have none."""
    for signature, refusal in _NOT_TABLES.items():
        if re.match(signature, start):
            raise ReadError(refusal)
    return next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, start)), "text")


@contextmanager
def opened(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    """Open a file for reading bytes, or refuse with the reason why it cannot be opened."""
    try:
        stream = Path(path).expanduser().open("rb")
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or "it is not a path"
        raise ReadError(f"Cannot open {text.quoted(str(path)[:200])}: {reason.lower()}.") from None
    with stream:
        yield stream


def load(path: str | PathLike[str]) -> bytes:
    """All the bytes of a file or pipe, refused as soon as they pass the size limit."""
    pieces = list[bytes]()
    with opened(path) as stream:
        check_size(os.fstat(stream.fileno()).st_size, limits.MAX_FILE_BYTES, _TOO_LARGE)
        while piece := stream.read(2**24):  # a pipe does not say how long it is
            pieces.append(piece)
            check_size(sum(map(len, pieces)), limits.MAX_FILE_BYTES, _TOO_LARGE)
    return b"".join(pieces)


class Content:
    """Bytes that can be read again: held, or left in a large text or Parquet file so that they are not in memory twice.

    Of a zip archive they are those of the one table inside.
    """

    def __init__(self, source: PathOrBytes, in_blocks: bool = False) -> None:
        path = Path() if isinstance(source, bytes) else Path(os.path.expanduser(source)).absolute()  # noqa: PTH111
        self.name = "table" if isinstance(source, bytes) else path.name
        self.path = path
        self.stamp = stamp_of(path)
        self.size = len(source) if isinstance(source, bytes) else self.stamp[0]
        check_size(0 if in_blocks else self.size, limits.MAX_FILE_BYTES, _TOO_LARGE)
        self.held = b""
        """The bytes in memory; empty if they are left in the file."""
        self.unzipped_size = 0
        is_large = self.stamp[0] > (0 if in_blocks else HELD_BYTES)
        if is_large:
            with opened(path) as stream:
                self.format = format_of(stream.read(64))
        if not is_large or self.format not in IN_PARTS:
            self.held = source if isinstance(source, bytes) else load(source)
            if format_of(self.held) == "workbook" and self.held.startswith(b"PK"):
                self.held, self.unzipped_size = _unzipped(self.held)
            self.format = format_of(self.held)
            self.size = len(self.held)

    def open(self) -> AbstractContextManager[BinaryIO]:
        if not self.held and stamp_of(self.path) != self.stamp:
            raise ReadError(f"{text.quoted(self.name)} has changed since it was opened; read it again.")
        return io.BytesIO(self.held) if self.held else opened(self.path)

    def digest(self) -> str:
        with self.open() as stream:
            return hashlib.file_digest(cast(io.BytesIO, stream), "sha256").hexdigest()


def _unzipped(data: bytes) -> tuple[bytes, int]:
    """The one table in a zip archive, and a size for the memory cap. A workbook is returned as it is."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = [part for part in archive.infolist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", part.filename)]
            size = sum(part.file_size for part in parts)
            check_size(size, limits.MAX_UNPACKED_BYTES, "The file unpacks to more")
            if any(part.filename.startswith(("xl/", "content.xml")) for part in parts):
                return data, size
            tables = parts if len(parts) == 1 else [part for part in parts if _TABLE_FILE.fullmatch(part.filename)]
            if len(tables) != 1 or tables[0].filename.endswith(".zip"):
                held = text.names((part.filename for part in tables), most=3) or "no table"
                raise ReadError(f"The zip archive holds {held}; unpack it and open the table that you want.")
            return archive.read(tables[0]), 10 * size
    except MlrError:
        raise
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError, OverflowError) as error:
        fault = "has a password" if "password" in str(error) else "is damaged or cut short"
        raise ReadError(f"The workbook or zip archive {fault}; save it again, or as CSV.") from None


def stamp_of(path: Path) -> tuple[int, int]:
    """A file's size and time of change; zeros for anything else."""
    if not os.path.isfile(path):  # noqa: PTH113
        return 0, 0
    status = path.stat()
    return status.st_size, status.st_mtime_ns
