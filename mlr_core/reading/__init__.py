"""Bytes to cells as typed (`formats`), cells to rows (`header`, `rows`), and columns to a meaning (`rules`)."""

from mlr_core.reading.blocks import read_blocks
from mlr_core.reading.columns import kind_of
from mlr_core.reading.files import Preview, preview, read
from mlr_core.reading.findings import Answer, Guess, OpenQuestion, OverridableError, Unread
from mlr_core.reading.formats.dialect import DELIMITERS, ENCODINGS
from mlr_core.reading.table import Source, Table, check_answered

__all__ = [
    "DELIMITERS",
    "ENCODINGS",
    "Answer",
    "Guess",
    "OpenQuestion",
    "OverridableError",
    "Preview",
    "Source",
    "Table",
    "Unread",
    "check_answered",
    "kind_of",
    "preview",
    "read",
    "read_blocks",
]
