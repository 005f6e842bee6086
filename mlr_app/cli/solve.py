"""`regress solve`: what it would take to reach a goal, or the highest or lowest prediction."""

import datetime
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mlr_app.cli import output
from mlr_app.cli.ask import case_of
from mlr_app.cli.options import Flag, Repeated, by_column, split
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError


def solve(
    model: Path,
    /,
    *,
    goal: float | None = None,
    maximize: Flag = False,
    minimize: Flag = False,
    vary: Repeated = None,
    at: Repeated = None,
    subject_to: Repeated = None,
    json: Flag = False,
) -> None:
    """Find the inputs that reach a goal, or give the highest or the lowest prediction of a saved model.

    Parameters
    ----------
    model
        A model file, from `regress fit --save` or the app.
    goal
        The prediction to reach, in the target's own units.
    maximize
        Find the highest prediction.
    minimize
        Find the lowest prediction.
    vary
        An input that may change over the data's range, or COLUMN=LOW:HIGH; repeat it for more.
    at
        COLUMN=VALUE holds an input there; repeat it for more. The others are typical.
    subject_to
        A condition such as 'TV + Radio <= 50'; repeat it for more.
    json
        Print one JSON object.
    """
    from mlr_core.explaining import outcomes
    from mlr_core.exports.model_file import load_model
    from mlr_core.model.printing import display
    from mlr_core.model.printing.document import Column, Table

    fit = load_model(model)
    ranges = _ranges(vary or (), fit.inputs)
    case, notes = case_of(fit, by_column("at", at, fit.inputs, "value"), ranges)
    solution = fit.solve(goal, maximize=maximize, minimize=minimize, vary=ranges, at=case, subject_to=subject_to or ())
    sentence = outcomes.solved_sentence(fit, solution)
    notes = [*solution.notes, *notes, *fit.prediction_notes]
    if json:
        figures = {name: getattr(solution, name) for name in ("predicted", "low", "high", "reached", "status")}
        inputs = _with_iso_dates(solution.inputs)
        others = list(map(_with_iso_dates, solution.others))
        output.print_json({"inputs": inputs, **figures, "others": others, "sentence": sentence, "notes": notes})
        return
    output.print_heading(sentence)
    level = display.confidence_label(fit)
    output.print_sentence(f"{level} interval for one case: {outcomes.interval(solution.low, solution.high)}")
    values = [outcomes.in_words(solution.inputs[name], 7) for name in solution.varied]
    output.print_table("What it takes", Table([Column("Input", solution.varied), Column("Value", values, "number")]))
    output.print_notes(notes)


def _ranges(vary: Iterable[str], names: Iterable[str]) -> dict[str, tuple[str | None, str | None] | None]:
    """Return each varied input's range as typed. None, for a range or for one end, stands for the data's own."""
    ranges: dict[str, tuple[str | None, str | None] | None] = {}
    for typed in vary:
        name, ends = split(typed, names)
        if ends is None:
            ranges[name] = None
            continue
        if ends.count(":") != 1:
            raise ChoiceError(f"--vary {text.quoted(typed)} needs a range with one colon, as in --vary TV=0:100.")
        low, high = ends.split(":")
        ranges[name] = (low.strip() or None, high.strip() or None)
    return ranges


def _with_iso_dates(case: Mapping[str, Any]) -> dict[str, Any]:
    return {name: str(value)[:10] if isinstance(value, datetime.date) else value for name, value in case.items()}
