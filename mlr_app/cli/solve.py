"""`regress solve`: what it would take to reach a goal, or the highest or lowest prediction."""

import datetime
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from cyclopts import Parameter

from mlr_app.cli import output
from mlr_app.cli.options import Flag, Repeated, by_column, split
from mlr_app.cli.output_options import DocumentOptions
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError

if TYPE_CHECKING:
    from mlr_core.analysis.model import Model
    from mlr_core.questions.goal_seek import Solved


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
    others: Annotated[list[Path] | None, Parameter(name="--with", negative="")] = None,
    within_data: Flag = False,
    report: Path | None = None,
    allow_rare_rows: Flag = False,
    document: DocumentOptions = DocumentOptions(),
    json: Flag = False,
) -> None:
    """Find the inputs that reach a goal, or give the highest or the lowest prediction of a saved model.

    Parameters
    ----------
    model
        A model file, from `regress fit --save` or the app.
    goal
        The prediction to reach, in the target's own units; for a yes/no target, a probability such as 0.3.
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
    others
        Another model file. In --subject-to, its target's name stands for its prediction. Repeat it for more.
    within_data
        Give no answer that would be an extrapolation.
    report
        Write one page that leads with the answer (.docx, .html, .md, .tex or .xlsx).
    allow_rare_rows
        Write that page even though a row of the data could be recovered from the model.
    json
        Print one JSON object.
    """
    from mlr_core.explaining.outcomes import in_words
    from mlr_core.exports.model_file import load_model

    document.require_report(report)
    fit = load_model(model)
    models = [load_model(path) for path in others or ()]
    names = list(dict.fromkeys(name for each in (fit, *models) for name in each.inputs))
    ranges = _ranges(vary or (), names)
    held = by_column("at", at, names, "value")
    for name in held.keys() - {*names, fit.design.weights}:
        fit.inputs[name]  # refuses a name that is not an input
    solution = fit.solve(
        goal,
        maximize=maximize,
        minimize=minimize,
        vary=ranges,
        at=held,
        subject_to=subject_to or (),
        models=models,
        within_data=within_data,
    )
    typical = [f"{name} is {in_words(solution.start[name], 6)}" for name in names if name not in {*held, *ranges}]
    notes: list[str] = list(solution.notes)
    if typical:
        notes.append(f"Not given, so typical: {text.listing(typical)}.")
    notes += fit.prediction_notes
    if report:
        from mlr_core.exports.report import Report, write_report

        columns = [name for each in (fit, *models) for name in each.column_names]
        page = Report(
            fit, style="page", questions=[solution], allow_rare_rows=allow_rare_rows, **document.for_document(columns)
        )
        write_report(page, [report], [model, *(others or ())])
        notes.append(f"Wrote {report}.")
    _show(fit, solution, notes, json)


def _show(fit: "Model", solution: "Solved", notes: list[str], json: bool) -> None:
    """Print the answer, what it gains, and what any other models predict for it."""
    from mlr_core.explaining import outcomes
    from mlr_core.explaining.decisions import decision_sentence
    from mlr_core.model.printing import display
    from mlr_core.model.printing.document import Column, Table
    from mlr_core.model.printing.quantity import quantity_of

    sentence = outcomes.solved_sentence(fit, solution)
    decision = decision_sentence(fit, solution)
    if json:
        figures = {name: getattr(solution, name) for name in ("predicted", "low", "high", "reached", "status")}
        figures["others"] = list(map(_with_iso_dates, solution.others))
        figures["models"] = [{"name": name, **other._asdict()} for name, other in solution.also.items()]
        words = {"sentence": sentence, "decision": decision, "notes": notes}
        output.print_json({"inputs": _with_iso_dates(solution.inputs), **figures, **words})
        return
    output.print_heading(sentence)
    if not math.isnan(solution.low):
        level = display.confidence_label(fit)
        output.print_sentence(f"{level} prediction interval: {outcomes.interval(solution.low, solution.high)}")
    for name, other in solution.also.items():
        quantity = quantity_of(cast("Model", solution.models[name]))
        output.print_sentence(f"Predicted {quantity.name}: {quantity.figure(other.predicted)}")
    output.print_sentence(decision)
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
