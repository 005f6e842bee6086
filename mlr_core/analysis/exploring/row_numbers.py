"""Row numbers as people type them: 3, 7, 10-12."""

import re
from collections.abc import Iterable
from itertools import groupby

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError


def parse(typed: str, last: int) -> list[int]:
    spans = set()
    for word in re.findall(r"[^\s,;]+", re.sub(r"\s*[-–]\s*", "-", typed)):
        if not (found := re.fullmatch(r"([0-9]{1,15})(?:-([0-9]{1,15}))?", word)):
            raise ChoiceError(f"{text.quoted(word)} is not a row number; write them like 3, 7, 10-12.")
        low, high = sorted((int(found[1]), int(found[2] or found[1])))
        if low < 1 or high > last:
            raise ChoiceError(f"There is no row {high if low else 0}; the rows are numbered 1 to {last:,}.")
        spans.add(range(low, high + 1))
    return sorted(set().union(*spans))


def spelled(rows: Iterable[int]) -> str:
    runs = ([row for _, row in run] for _, run in groupby(enumerate(sorted(rows)), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
