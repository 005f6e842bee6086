"""`regress ask`: drivers, gaps, adjusted means, slopes, claims and chances, from a saved model."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mlr_app.cli import output
from mlr_app.cli.options import Flag, Repeated, by_column
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError

if TYPE_CHECKING:
    from mlr_core.analysis.model import Model
    from mlr_core.explaining.answers import Found


def ask(
    model: Path,
    /,
    *,
    drivers: Flag = False,
    gap: str | None = None,
    between: Repeated = None,
    means: str | None = None,
    slope: str | None = None,
    by: str | None = None,
    test: Repeated = None,
    above: float | None = None,
    at: Repeated = None,
    json: Flag = False,
) -> None:
    """Ask a saved model one question: what matters, how groups compare, a slope, whether a claim holds, or a chance.

    Parameters
    ----------
    model
        A model file, from `regress fit --save` or the app.
    drivers
        Each input's effect, its share of R² and a sentence, the largest effect first.
    gap
        A category: the raw difference between two of its groups, split into what each input explains and the rest.
    between
        With --gap, a group; give it twice. By default the first level less the second.
    means
        A category: its adjusted means, and all pairs with Tukey's correction.
    slope
        A number: its slope, from the whole model.
    by
        Give the means or the slope for each level of this input; for a number, at its mean and one SD either side.
    test
        A claim on the coefficients, such as 'TV = Radio'. Repeat it to test several together.
    above
        The chance that one case comes out above this value.
    at
        COLUMN=VALUE holds an input there; repeat it for more.
    json
        Print one JSON object.
    """
    from mlr_core.exports.model_file import load_model

    if [drivers or None, gap, means, slope, test, above].count(None) != 5:
        raise ChoiceError("Ask one question: --drivers, --gap, --means, --slope, --test or --above.")
    if between and gap is None:
        raise ChoiceError("--between names the two groups of --gap; leave it out.")
    if at and (drivers or gap is not None):
        raise ChoiceError("--drivers and --gap are read where the data is, which --at does not change; leave it out.")
    if by is not None and means is None and slope is None:
        raise ChoiceError("--by splits only --means and --slope; leave it out.")
    if at and test:
        raise ChoiceError("A claim is about coefficients, which --at does not change; leave it out.")
    fit = load_model(model)
    held = by_column("at", at, fit.own_design.input_of, "value")
    if drivers:
        from mlr_app.cli.ask_inputs import show_drivers

        show_drivers(fit, json)
    elif gap is not None:
        from mlr_app.cli.ask_inputs import show_gap

        show_gap(fit, gap, between or (), json)
    elif above is not None:
        _show_chance(fit, held, above, json)
    elif means is not None:
        _show(fit, fit.means(means, by, held), json)
    elif slope is not None:
        _show(fit, fit.slopes(slope, by, held), json)
    else:
        claims = test or ()
        _show(fit, fit.test(*claims), json)


def case_of(fit: "Model", held: dict[str, str], varied: Iterable[str] = ()) -> tuple[dict[str, Any], list[str]]:
    """Return the whole case, with typical values for the inputs that were not given, and a note that names those."""
    from mlr_core.explaining.outcomes import in_words

    for name in held.keys() - {fit.design.weights}:
        fit.inputs[name]  # refuses a name that is not an input
    case = fit.inputs.as_given(fit.inputs.case(held))
    typical = [f"{name} is {in_words(value, 6)}" for name, value in case.items() if name not in {*held, *varied}]
    notes = [f"Not given, so typical: {text.listing(typical)}."] if typical else []
    return case, notes


def _show_chance(fit: "Model", held: dict[str, str], mark: float, json: bool) -> None:
    """Print the chance that one case comes out above `mark`, with its prediction."""
    from mlr_core.explaining import outcomes
    from mlr_core.model.printing import display
    from mlr_core.questions.status import OK

    case, notes = case_of(fit, held)
    chance = fit.chance(case, above=mark)
    [row] = fit.predict(case).to_dict("records")
    if row["status"] != OK:
        notes.append(f"Status: {row['status']}.")
    notes += fit.prediction_notes
    sentence = outcomes.chance_sentence(fit, chance, mark)
    if json:
        figures = {name: row[name] for name in ("predicted", "low", "high", "status")}
        output.print_json({"chance": chance, **figures, "sentence": sentence, "notes": notes})
        return
    output.print_heading(sentence)
    bounds = f"{display.confidence_label(fit)} prediction interval {outcomes.interval(row['low'], row['high'])}"
    output.print_sentence(f"Predicted {outcomes.predicted(fit)}: {outcomes.amount(row['predicted'])} ({bounds}).")
    output.print_notes(notes)


def _show(fit: "Model", result: "Found", json: bool) -> None:
    """Print adjusted means, slopes or the test of a claim."""
    from mlr_core.explaining.answers import answer

    explanation = answer(fit, result)
    if json:
        output.print_json(_as_json(result) | {"sentence": explanation.sentence, "notes": explanation.notes})
        return
    output.print_heading(explanation.title)
    output.print_sentence(explanation.sentence)
    for table in explanation.tables:
        output.print_table(table.caption, table)
    table_notes = [note for table in explanation.tables for note in table.notes]
    output.print_notes([*table_notes, *explanation.notes])


def _as_json(result: "Found") -> dict[str, Any]:
    from mlr_core.questions.means import Means
    from mlr_core.questions.slopes import Slopes

    match result:
        case Means():
            tables = {"means": output.records(result.table), "differences": output.records(result.differences)}
            return {**tables, "ratios": result.ratios}
        case Slopes():
            tables = {"slopes": output.records(result.table), "differences": output.records(result.differences)}
            return {**tables, "johnson_neyman": result.johnson_neyman, "johnson_neyman_in_data": result.in_data}
        case _:
            return {"test": {name: value for name, value in vars(result).items() if name not in ("notes", "fit")}}
