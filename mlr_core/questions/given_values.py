"""An input's value from whatever a user gave for it: any type, or text as it was typed."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, unknown_name
from mlr_core.base.values import Labels, label_of, numbers_of


def level_for(name: str, value: Any, levels: Collection[str]) -> str:
    """The level that a value names, in the data's own spelling."""
    known = list(levels)
    label = "" if value is None else label_of(value)
    if label in known:
        return label
    [place] = Labels(np.zeros(1, dtype=np.intp), [label]).looked_up({level: at for at, level in enumerate(known)})
    if place < 0:
        raise unknown_name("level", label, known, text.quoted(name))
    return known[int(place)]


def number_for(name: str, value: Any) -> float:
    """A value as a finite number, or NaN for a blank."""
    try:
        number = math.nan if pd.isna(value) else float(value)
    except (TypeError, ValueError):
        number = math.inf
    if math.isinf(number):
        raise ChoiceError(f"{text.quoted(name)} needs a number such as 1234.5, and {text.quoted(value)} is none.")
    return number


def days_for(name: str, value: Any) -> float:
    """A date as days since 1970. Text must be year first, since 03/04/2024 is two different days."""
    try:
        if isinstance(value, int | float) and not pd.isna(value):
            raise TypeError
        moment = pd.to_datetime(pd.Series([value]), format="ISO8601").dt.tz_localize(None)
    except (TypeError, ValueError):
        raise ChoiceError(
            f"{text.quoted(name)} needs a date such as 2024-12-31, and {text.quoted(value)} is none."
        ) from None
    return float(numbers_of(moment)[0])
