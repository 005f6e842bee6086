"""Time terms, rates and serial errors in plain words."""

from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.choices.expressions import Name, Node, written
from mlr_core.choices.expressions.history import History, is_history
from mlr_core.choices.recipe import Variable
from mlr_core.choices.recipe.terms import inline_tree
from mlr_core.model.fitting import FitResult

_SEASONS = {"season_weekdays": "weekday", "season_hours": "hour of the day"}


def of_variable(fit: FitResult, variable: Variable) -> str | None:
    """A trend, a season or a column that looks back, before any power or curve; None for any other variable."""
    function = variable.function
    if function.time_term:
        return {"trend": "time", "season": _SEASONS.get(function.name, "season")}.get(
            function.time_term, "time of year"
        )
    words = of_column(fit, variable.column)
    if words is None or variable.transform is None:
        return words
    return f"{function.title.lower()} of {words}"


def of_column(fit: FitResult, column: str) -> str | None:
    """A column that looks back, such as 'sales 12 months earlier'; None for any other."""
    tree = inline_tree(column)
    return _words(fit, tree) if tree and is_history(tree) and fit.design.series else None


def _words(fit: FitResult, node: Node) -> str:
    if isinstance(node, Name):
        return fit.labels.name(node.name)
    if not is_history(node):
        return written(node).replace("`", "")
    assert fit.design.series is not None
    history = History.of_call(node)
    inner = _words(fit, history.of)
    periods = text.count(history.periods, fit.design.series.calendar.noun)
    spellings = {"lag": f"{inner} {periods} earlier", "diff": f"change in {inner} over {periods}"}
    return spellings.get(history.function, f"{inner} with carry-over")


def notes_on(fit: FitResult) -> list[Note]:
    """What a reader must know of a model's fitted rates, its serial errors and a trend that slows."""
    series = fit.design.series and fit.own_design.series
    if series is None:
        return []
    noun = series.calendar.noun
    notes = []
    for definition in series.definitions:
        tree = inline_tree(definition.name)
        if definition.history and tree and is_history(tree) and History.of_call(tree).fits_rate:
            sentence = (
                f"{text.percent(definition.history.rate)} of the effect of "
                f"{text.quoted(_words(fit, History.of_call(tree).of))} carries over from each {noun} to the next. "
                "That rate was fitted, which the standard errors do not allow for."
            )
            notes.append(Note(sentence, "carry_over", definition.name))
    if serial := series.serial:
        share = text.percent(abs(serial.rate))
        sentence = f"{share} of each {noun}'s miss moves the level for good, and the intercept is the latest level."
        if serial.kind == "ar1":
            sign = "" if serial.rate >= 0 else ", with the opposite sign"
            sentence = f"{share} of each {noun}'s miss is still there in the next{sign}."
        notes.append(Note(f"{sentence} R² and the residuals are of what earlier misses do not foretell.", "serial"))
    for coding in fit.own_design.codings:
        if coding.slowing:
            last = series.calendar.label(fit.design.input_of[coding.variable.column].high)
            sentence = (
                f"After {last} the trend goes on at {text.percent(coding.slowing[1])} of its pace, since past trends "
                "tend to overstate future ones."
            )
            notes.append(Note(sentence, "trend_pace", coding.variable.column))
    return notes
