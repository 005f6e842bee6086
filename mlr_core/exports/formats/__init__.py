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
    """The name of a format for a button, such as "Word" or "CSV"."""
    return _NAMES.get(ending, ending[1:].upper())


def endings() -> list[str]:
    return [f".{module.name}" for module in pkgutil.iter_modules(__path__)]


def ending_of(name: str, others: Sequence[str] = ()) -> str:
    """The ending of a file name, in any case, which must be that of a format or one of the `others`."""
    known = [*endings(), *others]
    suffix = PurePath(name).suffix.lower()
    ending = next((ending for ending in known if ending.lower() == suffix), None)
    if ending is None:
        raise ChoiceError(f"Cannot write {text.quoted(name)}; end the name in {text.listing(known, 'or', len(known))}.")
    return ending


def written(document: Document, ending: str) -> bytes:
    """The document's bytes in a format. Only that one writer is imported, so text does not wait for Plotly."""
    writer = import_module(f"{__name__}{ending}")
    if not getattr(writer, "DRAWS", False):
        document = replace(document, blocks=[block for block in document.blocks if not _is_of_figures(block)])
    content: bytes = writer.write(document)
    return content


def _is_of_figures(block: Block) -> bool:
    """Whether the block is a figure, or a section that has only figures and the small print about them."""
    if isinstance(block, Section) and any(isinstance(part, Figure) for part in block.blocks):
        return all(isinstance(part, Figure) or getattr(part, "style", "") == "quiet" for part in block.blocks)
    return isinstance(block, Figure)
