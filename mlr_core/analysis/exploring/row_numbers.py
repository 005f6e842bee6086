"""Row numbers as people type them: 3, 7, 10-12."""

import re
from collections.abc import Iterable

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError


def parse(typed: str, last: int) -> list[int]:
    """Return the sorted row numbers that a text lists, or refuse any that is outside 1 to `last`."""
    spans = set()
    with_tight_dashes = re.sub(r"\s*[-–]\s*", "-", typed)
    for word in re.findall(r"[^\s,;]+", with_tight_dashes):
        match = re.fullmatch(r"([0-9]{1,15})(?:-([0-9]{1,15}))?", word)
        if not match:
            raise ChoiceError(f"{text.quoted(word)} is not a row number; write them like 3, 7, 10-12.")
        ends = [int(end) for end in match.groups() if end]
        low = min(ends)
        high = max(ends)
        if low < 1 or high > last:
            missing = 0 if low < 1 else high
            raise ChoiceError(f"There is no row {missing}; the rows are numbered 1 to {last:,}.")
        spans.add(range(low, high + 1))
    return sorted(set().union(*spans))


def as_text(rows: Iterable[int]) -> str:
    """Return row numbers as `parse` reads them, with consecutive rows as a range."""
    runs: list[list[int]] = []
    for row in sorted(rows):
        if runs and row == runs[-1][-1] + 1:
            runs[-1].append(row)
        else:
            runs.append([row])
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
