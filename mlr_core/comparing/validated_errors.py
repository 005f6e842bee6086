"""The cross-validated errors of several models, side by side."""

import math
from collections.abc import Mapping

from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.validation.cross_validation import CrossValidation


def comparable_rmse(results: Mapping[str, CrossValidation], target: str) -> tuple[dict[str, float], list[Note]]:
    """Each model's own validated RMSE, by name, and NaN for a model of another column than `target`.

    Errors are in the column's own units, so a model of its log compares with one of the column itself.
    """
    same = {name: result for name, result in results.items() if result.target == target}
    notes = [
        Note(
            f"{text.quoted(name)} predicts {text.quoted(result.target)}, not {text.quoted(target)}, so its typical "
            "miss cannot be compared and is not shown.",
            code="other_target",
            column=result.target,
        )
        for name, result in results.items()
        if name not in same
    ]
    scored = [result.predictions.dropna().index for result in same.values()]
    if any(not rows.equals(scored[0]) for rows in scored):
        counts = text.listing(f"{result.scored:,} for {text.quoted(name)}" for name, result in same.items())
        notes.append(Note(f"The typical misses are not over the same rows: {counts}.", code="other_rows"))
    return {name: same[name].rmse if name in same else math.nan for name in results}, notes
