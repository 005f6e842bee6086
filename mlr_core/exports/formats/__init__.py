"""The formats that a Document is written in. Each is a file here, named for its ending, with `write(document)`."""

import pkgutil
from importlib import import_module

from mlr_core.printing.document import Document


def endings() -> list[str]:
    return [f".{module.name}" for module in pkgutil.iter_modules(__path__)]


def written(document: Document, ending: str) -> bytes:
    """Only the one writer is imported, so a table as text does not wait for Plotly."""
    content: bytes = import_module(f"{__name__}{ending}").write(document)
    return content
