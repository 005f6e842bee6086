"""Writing a file so that nothing is lost."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError

FilePath = str | os.PathLike[str]

_TABLE_ENDINGS = (".csv", ".parquet")


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A stream whose bytes take the file's place once all are written. If that fails, the file stays as it was."""
    target = Path(path).expanduser()
    if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
        with target.open("wb") as stream:
            yield stream
        return
    _check_writable(target, text.quoted(str(path)))
    target = target.resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        # The work goes to a file without a name, so that a run which is killed meanwhile leaves nothing behind.
        with tempfile.TemporaryFile(dir=target.parent) as work:
            yield work
            work.seek(0)
            with draft.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                shutil.copyfileobj(work, stream, 2**22)
                stream.flush()
                os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename is not None and target.parent not in (Path(error.filename), Path(error.filename).parent):
            raise
        reason = (error.strerror or "it failed").lower()
        raise ChoiceError(f"Cannot write {text.quoted(str(path))} ({reason}); choose another place.") from None
    finally:
        if draft.exists():
            draft.unlink()


def _check_writable(target: Path, name: str) -> None:
    """Refuse a read-only file. Replacing it needs only the folder's permission, so would succeed otherwise."""
    if target.is_file() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise ChoiceError(f"Cannot write {name}, as it is read-only; choose another name.")


def check_outputs(outputs: Iterable[FilePath], inputs: Iterable[FilePath] = ()) -> None:
    """Refuse, before any work, a file that cannot be written, is named twice, or would change an input.

    An input is known under any name, link or spelling, and may be a folder of tables.
    """
    expanded = (Path(path).expanduser() for path in inputs)
    sources = [source for source in expanded if source.exists()]
    sources += [file for source in sources if source.is_dir() for file in source.iterdir() if file.exists()]
    named = set()
    for path in outputs:
        target = Path(path).expanduser()
        name = text.quoted(str(path))
        if not target.parent.is_dir() or target.is_dir():
            cause = "it is a folder" if target.is_dir() else "its folder does not exist"
            raise ChoiceError(f"Cannot write {name}, as {cause}; choose another place.")
        if target.is_file() and any(map(target.samefile, sources)):
            raise ChoiceError(f"Writing {name} would overwrite an input; choose another name.")
        _check_writable(target, name)
        if target.suffix.lower() in _TABLE_ENDINGS and any(map(target.parent.samefile, sources)):
            raise ChoiceError(f"In the data's folder, {name} would be read as data next time; choose another place.")
        if target.resolve() in named:
            raise ChoiceError(f"Two results would be written to {name}; give each its own file.")
        named.add(target.resolve())


def namesake(output: FilePath, data_name: str) -> Path:
    """The path beside the output that has the data file's name.

    A table knows its file's name but not its folder, so a file at that path may be the data.
    """
    return Path(output).parent / data_name


def save(content: bytes, path: FilePath, data_names: Iterable[str] = ()) -> Path:
    """Write a file, replacing an existing one whole or not at all. A file named like the data is never replaced."""
    check_outputs([path], [namesake(path, name) for name in data_names])
    with replacing(path) as stream:
        stream.write(content)
    return Path(path).expanduser()
