"""The changes on offer for a model of a series: terms in time, and their settings."""

from collections.abc import Iterator
from functools import partial

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.choices.expressions import Call, Name, Node, Number
from mlr_core.choices.expressions.history import History, is_history
from mlr_core.choices.recipe import Term, Variable
from mlr_core.choices.recipe.terms import inline_name, inline_tree
from mlr_core.data import capabilities
from mlr_core.data.series import Calendar
from mlr_core.project.building import study_of
from mlr_core.project.edit import Edit, with_added_terms, with_changed_variable
from mlr_core.project.opened import OpenProject

_FITTED = "Fitted"
_RATES = (_FITTED, *(f"{tenths / 10:g}" for tenths in range(1, 10)))
_FIRST_PAIRS = 2
_MOST_PAIRS = 10


def time_terms(calendar: Calendar) -> dict[str, Variable]:
    """The trend, the season and the smooth season by name, as far as each has a meaning at this step."""
    waves = 2 * min(_FIRST_PAIRS, max(int(calendar.periods_a_year // 4), 1))
    variables = {
        "trend": Variable(column=calendar.column, transform="trend"),
        "season": Variable(column=calendar.column, transform="season"),
        "smooth season": Variable(column=calendar.column, transform="fourier", spline=waves),
    }
    return {name: variable for name, variable in variables.items() if calendar.form_of(str(variable.transform))}


def for_model(opened: OpenProject) -> Iterator[Edit]:
    """Yield the edit that adds time to a model of a series: a trend, a season, or the target's own past."""
    study = study_of(opened)
    if study.design.series is None or not capabilities.supports("time_terms", study):
        return
    calendar = study.design.series.calendar
    present = {coding.variable.function.time_term for coding in study.design.codings}
    offered = {name: part for name, part in time_terms(calendar).items() if part.function.time_term not in present}
    for periods in dict.fromkeys([1, calendar.cycle or 1]):
        earlier = _looking_back("lag", study.target, str(periods))
        if earlier not in study.design.coding_of:
            offered[f"{study.target.column} {text.count(periods, calendar.noun)} earlier"] = earlier
    if offered:
        yield Edit("Add time", lambda name: with_added_terms(opened, [Term.over(offered[name])]), tuple(offered))


def for_variable(opened: OpenProject, part: Variable) -> Iterator[Edit]:
    """Yield the edits in time of one variable: the settings of one that looks back, or ways to make it look back."""
    design = study_of(opened).design
    if part.function.time_term == "fourier":
        pairs = tuple(map(str, range(1, _MOST_PAIRS + 1)))
        change = partial(with_changed_variable, opened, part)
        yield Edit("Pairs of waves", lambda count: change(spline=2 * int(count)), pairs, str((part.spline or 2) // 2))
    source = design.input_of[part.column]
    tree = inline_tree(part.column)
    if design.series is None or part.column in design.series.roles or source.kind != "number":
        return
    if tree is not None and is_history(tree):
        yield from _for_history(opened, part, History.of_call(tree))
    elif tree is None and not design.coding_of[part].levels:
        yield Edit("Add its lag by", partial(_with_history, opened, "lag", part), start="1")
        yield Edit(
            "Add its change over", partial(_with_history, opened, "diff", Variable(column=part.column)), start="1"
        )
        if source.low >= 0:
            yield Edit("Let it carry over", partial(_as_column, opened, part, Call("adstock", (Name(part.column),))))


def _for_history(opened: OpenProject, part: Variable, history: History) -> Iterator[Edit]:
    if history.function != "adstock":

        def with_periods(typed: str) -> OpenProject:
            return _as_column(opened, part, _call(history.function, history.of, typed))

        yield Edit("Periods back", with_periods, start=str(history.periods))
        return

    def with_rate(rate: str) -> OpenProject:
        arguments = (history.of,) if rate == _FITTED else (history.of, Number(float(rate)))
        return _as_column(opened, part, Call("adstock", arguments))

    yield Edit("Share that carries over", with_rate, _RATES, _FITTED if history.fits_rate else f"{history.rate:g}")
    yield Edit("Stop carrying over", partial(_as_column, opened, part, history.of))


def _call(function: str, of: Node, typed: str) -> Call:
    """A lag or a difference over a typed number of periods, in its one spelling."""
    if not typed.strip().isdecimal():
        raise ChoiceError(f"A number of periods is a whole number, and {text.quoted(typed)} is not.")
    return History.of_call(Call(function, (of, Number(float(typed))))).call


def _as_column(opened: OpenProject, part: Variable, tree: Node) -> OpenProject:
    return with_changed_variable(opened, part, column=tree.name if isinstance(tree, Name) else inline_name(tree))


def _looking_back(function: str, part: Variable, typed: str) -> Variable:
    """A lag or a difference of a variable's column, under the variable's own transform."""
    return Variable(column=inline_name(_call(function, Name(part.column), typed)), transform=part.transform)


def _with_history(opened: OpenProject, function: str, part: Variable, typed: str) -> OpenProject:
    return with_added_terms(opened, [Term.over(_looking_back(function, part, typed))])
