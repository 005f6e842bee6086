"""The formats that a Document is written in. Each is a file here, named for its ending, with `write(document)`.

One that shows figures sets `DRAWS`.
"""

import pkgutil
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import PurePath

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.model.printing.document import Block, Document, Figure, Section

_NAMES = {".docx": "Word", ".md": "Markdown", ".tex": "LaTeX", ".xlsx": "Excel"}


def name_of(ending: str) -> str:
    """For a button. Most formats go by their ending."""
    return _NAMES.get(ending, ending[1:].upper())


def endings() -> list[str]:
    return [f".{module.name}" for module in pkgutil.iter_modules(__path__)]


def ending_of(name: str, others: Sequence[str] = ()) -> str:
    """That of a format, or one of the `others`, in any case."""
    known, suffix = [*endings(), *others], PurePath(name).suffix.lower()
    if (ending := next((each for each in known if each.lower() == suffix), None)) is None:
        raise ChoiceError(f"Cannot write {text.quoted(name)}; end the name in {text.listing(known, 'or', len(known))}.")
    return ending


def written(document: Document, ending: str) -> bytes:
    """Only the one writer is imported, so a table as text does not wait for Plotly."""
    writer = import_module(f"{__name__}{ending}")
    if not getattr(writer, "DRAWS", False):
        document = replace(document, blocks=[each for each in document.blocks if not _is_of_figures(each)])
    content: bytes = writer.write(document)
    return content


def _is_of_figures(block: Block) -> bool:
    """A figure, or a section that has only figures and the small print about them."""
    if isinstance(block, Section) and any(isinstance(each, Figure) for each in block.blocks):
        return all(isinstance(each, Figure) or getattr(each, "style", "") == "quiet" for each in block.blocks)
    return isinstance(block, Figure)
