"""Writing a file so that nothing is lost."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from mlr_core import text
from mlr_core.errors import ChoiceError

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
    target = target.resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename not in (None, str(draft)):
            raise
        reason = (error.strerror or "it failed").lower()
        raise ChoiceError(f"Cannot write {text.quoted(str(path))} ({reason}); choose another place.") from None
    finally:
        if draft.exists():
            draft.unlink()


def check_outputs(outputs: Iterable[FilePath], inputs: Iterable[FilePath] = ()) -> None:
    """Refuse, before any work, a file that cannot be written, is named twice, or would change an input.

    An input is known under any name, link or spelling, and may be a folder of tables.
    """
    sources = [source for each in inputs if (source := Path(each).expanduser()).exists()]
    sources += [file for source in sources if source.is_dir() for file in source.iterdir() if file.exists()]
    named = set()
    for path in outputs:
        target, name = Path(path).expanduser(), text.quoted(str(path))
        if not target.parent.is_dir() or target.is_dir():
            cause = "it is a folder" if target.is_dir() else "its folder does not exist"
            raise ChoiceError(f"Cannot write {name}, as {cause}; choose another place.")
        if target.is_file() and any(map(target.samefile, sources)):
            raise ChoiceError(f"Writing {name} would overwrite an input; choose another name.")
        if target.suffix.lower() in _TABLE_ENDINGS and any(map(target.parent.samefile, sources)):
            raise ChoiceError(f"In the data's folder, {name} would be read as data next time; choose another place.")
        if target.resolve() in named:
            raise ChoiceError(f"Two results would be written to {name}; give each its own file.")
        named.add(target.resolve())


def namesake(output: FilePath, data_name: str) -> Path:
    """A table knows its file's name but not its folder, so a file of that name beside the output may be the data."""
    return Path(output).parent / data_name
