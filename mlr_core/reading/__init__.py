"""Bytes to a Table, with notes on how they were read."""

from mlr_core.reading.blocks import read_blocks
from mlr_core.reading.dialect import DELIMITERS
from mlr_core.reading.files import Preview, preview, read
from mlr_core.reading.findings import Guess, OverridableError, Unread
from mlr_core.reading.lines import ENCODINGS
from mlr_core.reading.table import Source, Table

__all__ = [
    "DELIMITERS",
    "ENCODINGS",
    "Guess",
    "OverridableError",
    "Preview",
    "Source",
    "Table",
    "Unread",
    "preview",
    "read",
    "read_blocks",
]
