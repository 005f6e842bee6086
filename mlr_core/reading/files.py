"""The front door."""

import hashlib
import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from mlr_core.reading.table import Table
from mlr_core.recipe import Reading


def read(
    source: str | Path | bytes, reading: Reading | None = None, *, name: str | None = None, **overrides: Any
) -> Table:
    reading = (reading or Reading()).but(**overrides)
    data = source if isinstance(source, bytes) else Path(source).read_bytes()
    frame = pd.read_csv(io.BytesIO(data), float_precision="round_trip", keep_default_na=False, na_values=["", "NA", "?"])
    frame = frame.rename(columns={"Unnamed: 0": "(unnamed)", **dict(reading.renames)})
    for column, kind in reading.kinds:
        if kind == "category":
            frame[column] = frame[column].astype("str")
    table = Table.from_frame(frame, name or ("table" if isinstance(source, bytes) else Path(source).name))
    return replace(table, reading=reading, source_digest=hashlib.sha256(data).hexdigest())
