"""The project file: a zip of the work, as JSON, and the data file as it was given."""

import io
import zipfile
import zlib
from functools import partial
from typing import Literal

import pydantic
from pydantic_core import PydanticSerializationError

from mlr_core import progress
from mlr_core.base import limits, text
from mlr_core.base.errors import ChoiceError, LimitError, MlrError
from mlr_core.choices.recipe import Frozen
from mlr_core.choices.recipe.base import first_fault
from mlr_core.exports.files import FilePath, save
from mlr_core.project.migration import from_format_1
from mlr_core.project.parts import File
from mlr_core.project.value import Project

ENDING = ".mlr"
FORMAT = 2
MAX_WORK_BYTES = 32 * 1024**2
_PIECE_BYTES = 16 * 1024**2
# The zip's two members.
_WORK = "mlr-project.json"
_DATA = "data"
_FIRST_NAME_AT = 30
"""Where a zip has the name of its first member."""
# Parsed, an object or a list takes many times the room of its text.
_MOST_BRACKETS = 500_000


class ProjectFileError(MlrError):
    """The file is not a project that this version can open."""


class _Header(pydantic.BaseModel):
    format: int


class _Work(Frozen):
    """The JSON member of a project file: everything but the data."""

    format: Literal[1, 2]
    data_name: str
    project: Project


def project_bytes(project: Project) -> bytes:
    """Return the content of a project's file. The same project always gives the same bytes."""
    if project.file is None:
        raise ChoiceError("There is nothing to save yet; open a data file first.")
    name = project.file.name.encode(errors="replace").decode()
    if len(project.file.data) > limits.MAX_FILE_BYTES:
        raise LimitError("The data is more than a project file can hold; save the model instead.")
    work = _work_bytes(project, name)
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for member, content in ((_WORK, work), (_DATA, project.file.data)):
            with archive.open(member, "w", force_zip64=len(content) > zipfile.ZIP64_LIMIT // 2) as packed:
                for start in progress.each(range(0, len(content), _PIECE_BYTES), "Saving the project"):
                    packed.write(content[start : start + _PIECE_BYTES])
    return stream.getvalue()


def _work_bytes(project: Project, data_name: str) -> bytes:
    """Return the work as JSON. It is read back at once, so that no file is written that would not open."""
    try:
        work = _Work(format=2, data_name=data_name, project=project).model_dump_json(indent=1).encode()
        if _too_large(work):
            raise LimitError("The choices are more than a project file can hold; remove some named models.")
        _parse_work(work)
    except MlrError:
        raise
    except ValueError as error:
        raise ProjectFileError(
            f"The project was not saved, because its file could not be opened again ({_fault(error)}); "
            "change that or undo it, then save."
        ) from None
    return work


def save_project(project: Project, path: FilePath) -> None:
    """Write a project's file. A file already there is replaced whole or not at all, and the data file never is."""
    save(project_bytes(project), path, [project.file.name] if project.file else [])


def is_project_file(data: bytes) -> bool:
    """Whether the bytes start as a project file does, whole or not."""
    return data.startswith(b"PK\x03\x04") and data.startswith(_WORK.encode(), _FIRST_NAME_AT)


def load_project(data: bytes, name: str = "project") -> Project:
    """Return the project in a file's bytes. Anything but a sound project file raises ProjectFileError."""
    subject = text.quoted(name)
    if not is_project_file(data):
        raise ProjectFileError(f"{subject} is not a project file; choose one that Save project wrote.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            work = _work_of(_member(archive, _WORK, MAX_WORK_BYTES, subject), subject)
            content = _member(archive, _DATA, limits.MAX_FILE_BYTES, subject)
    except MlrError:
        raise
    except pydantic.ValidationError as error:
        raise _damaged_error(subject, first_fault(error, _WORK)) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, OverflowError, RuntimeError, ValueError):
        raise _damaged_error(subject, "it is cut off or was changed") from None
    project = from_format_1(work.project) if work.format == 1 else work.project
    return project.but(file=File(name=work.data_name, data=content))


def _member(archive: zipfile.ZipFile, name: str, most_bytes: int, subject: str) -> bytes:
    """Return one member of the zip. Its declared size is checked first, and no more than that is unpacked."""
    member = archive.getinfo(name)
    if member.file_size > most_bytes:
        raise _oversized_error(subject)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise _damaged_error(subject, "it is packed in another way")
    with archive.open(member) as stream:
        pieces = iter(partial(stream.read, _PIECE_BYTES), b"")
        return b"".join(progress.each(pieces, "Opening the project", member.file_size / _PIECE_BYTES))


def _work_of(content: bytes, subject: str) -> _Work:
    """Return the work in the JSON member, or refuse one that is too large, too new or damaged."""
    if _too_large(content):
        raise _oversized_error(subject)
    file_format = _Header.model_validate_json(content).format
    if file_format > FORMAT:
        raise ProjectFileError(
            f"{subject} is a project from a newer version of MLR Workbench (format {file_format}, where this version "
            f"reads up to {FORMAT}); update MLR Workbench to open it."
        )
    try:
        return _parse_work(content)
    except ValueError as error:
        raise _damaged_error(subject, _fault(error)) from None


def _parse_work(content: bytes) -> _Work:
    work = _Work.model_validate_json(content, strict=True)
    for kept in (work.project.models, work.project.scenarios):
        if len({item.name for item in kept}) < len(kept):
            raise ValueError("a name is used twice")
    return work


def _fault(error: ValueError) -> str:
    """Return in a few words why the work could not be written or read."""
    if isinstance(error, pydantic.ValidationError):
        return first_fault(error, _WORK)
    return "some text in it is not valid Unicode" if isinstance(error, PydanticSerializationError) else str(error)


def _too_large(work: bytes) -> bool:
    return len(work) > MAX_WORK_BYTES or work.count(b"{") + work.count(b"[") > _MOST_BRACKETS


def _damaged_error(subject: str, fault: str) -> ProjectFileError:
    return ProjectFileError(f"{subject} is a damaged project file ({fault}); copy it anew, or save the project again.")


def _oversized_error(subject: str) -> ProjectFileError:
    return ProjectFileError(f"{subject} unpacks to more than a project can hold; choose another file.")
