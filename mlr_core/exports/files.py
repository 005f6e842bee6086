"""Writing a file so that nothing is lost."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from mlr_core import text
from mlr_core.errors import ChoiceError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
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


def refuse_to_overwrite(path: str | os.PathLike[str], *inputs: str | os.PathLike[str]) -> None:
    """Under any name, link or spelling."""
    target = Path(path).expanduser()
    for source in (Path(each).expanduser() for each in inputs):
        if target.is_file() and source.exists() and target.samefile(source):
            raise ChoiceError(f"Writing {text.quoted(str(path))} would overwrite an input; choose another name.")
