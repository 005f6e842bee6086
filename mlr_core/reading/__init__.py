"""Bytes to a Table, with notes on how they were read."""

from mlr_core.reading.files import read
from mlr_core.reading.table import Source, Table

__all__ = ["Source", "Table", "read"]
