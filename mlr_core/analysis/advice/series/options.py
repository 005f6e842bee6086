"""The terms that advice tries on a series: those of time, of the target's past, and each input's forms."""

import math
from collections.abc import Iterator

import numpy as np

from mlr_core.analysis.advice.series.scoring import Option, SeriesSample
from mlr_core.base import text
from mlr_core.base.values import Floats
from mlr_core.choices import transforms
from mlr_core.choices.expressions import Call, Name, Number
from mlr_core.choices.recipe import Term, Variable
from mlr_core.choices.recipe.terms import inline_name
from mlr_core.choices.transforms import periods, spline
from mlr_core.data.series import Calendar
from mlr_core.data.series.timeline import taken

_RATES = (0.2, 0.4, 0.6, 0.75, 0.9)
_WAVE_PAIRS = (1, 2, 3, 5, 8)
_FEWEST_CYCLES = 1.5
_CURVE_DF = 3
_FEWEST_CURVE_VALUES = 12


def calendar_of(sample: SeriesSample) -> Calendar:
    assert sample.pool.design.series is not None
    return sample.pool.design.series.calendar


def _span(sample: SeriesSample) -> float:
    """The number of periods that the sample covers."""
    return float(np.ptp(sample.timeline.periods[sample.at])) + 1


def trend(sample: SeriesSample) -> Option:
    variable = Variable(column=calendar_of(sample).column, transform="trend")
    values = sample.timeline.periods[sample.at, None]
    return Option(Term.over(variable), values, "Add a trend", "{target} has a trend")


def seasons(sample: SeriesSample) -> list[list[Option]]:
    """For each cycle that the rows are long enough to show, the ways to describe it."""
    calendar = calendar_of(sample)
    span = _span(sample)
    dates = sample.column(calendar.column)[sample.at]
    by_cycle: dict[str, list[Option]] = {"day": [], "week": [], "year": []}
    if calendar.cycle and span >= _FEWEST_CYCLES * calendar.cycle:
        finding = f"{{target}} follows a pattern through the {calendar.cycle_name}"
        dummies = _dummies(transforms.named(calendar.form_of("season")).apply(dates))
        term = Term.over(Variable(column=calendar.column, transform="season"))
        by_cycle[calendar.cycle_name].append(Option(term, dummies, "Add a season", finding))
    if calendar.unit == "days" and calendar.step < 1 and span * calendar.step >= 21:
        dummies = _dummies(transforms.named("weekday").apply(dates))
        term = Term.over(Variable(column=calendar.column, transform="weekday"))
        by_cycle["week"].append(Option(term, dummies, "Add the weekday", "{target} differs by weekday"))
    if calendar.periods_a_year >= 4 and span >= _FEWEST_CYCLES * calendar.periods_a_year:
        time_of_year = transforms.named(calendar.form_of("fourier")).apply(dates)
        for pairs in (pairs for pairs in _WAVE_PAIRS if pairs <= calendar.periods_a_year / 4):
            term = Term.over(Variable(column=calendar.column, transform="fourier", spline=2 * pairs))
            waves = periods.waves(time_of_year, 2 * pairs).T
            by_cycle["year"].append(Option(term, waves, "Add a smooth season", "{target} swings through the year"))
    return [options for options in by_cycle.values() if options]


def _dummies(codes: Floats) -> Floats:
    return np.asarray(codes[:, None] == np.unique(codes)[1:], dtype=float)


def target_lag(sample: SeriesSample, lag: int) -> Option:
    """The target, on the sample's scale, so many periods earlier."""
    target = Variable(column=sample.pool.target.column, transform=sample.scale)
    with np.errstate(all="ignore"):
        values = target.function.apply(sample.column(target.column))
    ago = f"{text.count(lag, calendar_of(sample).noun)} earlier"
    # The lag comes before the transform, so that a form asks for it in the target's own units.
    term = Term.over(target.but(column=inline_name(Call("lag", (Name(target.column), Number(float(lag)))))))
    earlier = np.asarray(taken(values, sample.timeline.earlier(lag)))[sample.at, None]
    return Option(term, earlier, f"Add {text.quoted(target.column)} {ago}", f"{{target}} follows its own value {ago}")


def as_it_is(sample: SeriesSample, name: str) -> Option:
    """One of the pool's candidates."""
    term = sample.pool.candidates[name].term
    values = sample.encoded(sample.pool.design.columns_of[name])
    verb = "differs by" if sample.pool.design.columns_of[name][0].is_dummy else "moves with"
    return Option(term, values, f"Add {text.quoted(name)}", f"{{target}} {verb} {braced(name)}", cost=1.0)


def braced(name: str) -> str:
    """A name in quotes, safe inside a format string."""
    return text.quoted(name).replace("{", "{{").replace("}", "}}")


def carry_overs(sample: SeriesSample, column: str, diminishing: bool = False) -> Iterator[Option]:
    """An amount's carry-over at several rates, which all stand for the term whose rate is fitted."""
    values = sample.column(column)
    if not np.nanmin(values) >= 0:
        return
    name = inline_name(Call("adstock", (Name(column),)))
    label = f"Let {text.quoted(column)} carry over"
    finding = f"The effect of {braced(column)} carries over to later {calendar_of(sample).noun}s"
    cost = 2 + math.log(sample.rows)
    for rate in _RATES:
        carried = sample.timeline.carried_over(values, rate)[sample.at, None]
        yield Option(Term.over(name), carried, label, finding, cost)
        if diminishing:
            term = Term.over(Variable(column=name, transform="sqrt"))
            yield Option(term, np.sqrt(carried), label, f"{finding}, and each unit adds less than the last", cost + 2)


def input_lag(sample: SeriesSample, column: str) -> Option:
    """An input one period earlier. Where that is not known, its own value stands in, so that no row is lost."""
    values = sample.column(column)
    earlier = np.asarray(taken(values, sample.timeline.earlier(1)))
    earlier = np.where(np.isfinite(earlier), earlier, values)[sample.at, None]
    ago = f"a {calendar_of(sample).noun} earlier"
    term = Term.over(inline_name(Call("lag", (Name(column), Number(1.0)))))
    label = f"Add {text.quoted(column)} {ago}"
    return Option(term, earlier, label, f"{{target}} moves with {braced(column)} {ago}", 2 + math.log(sample.rows))


def shapes(sample: SeriesSample, column: str) -> Iterator[Option]:
    """An input's logarithm and a curve in it."""
    values = sample.column(column)[sample.at]
    name = braced(column)
    if len(np.unique(values)) < _FEWEST_CURVE_VALUES:
        return
    if sample.pool.design.input_of[column].low > 0:
        term = Term.over(Variable(column=column, transform="log"))
        yield Option(term, np.log(values)[:, None], finding=f"{{target}} moves with the log of {name}", cost=3.0)
    knots = spline.knots_for(values, _CURVE_DF)
    if len(knots) > _CURVE_DF:
        term = Term.over(Variable(column=column, spline=_CURVE_DF))
        cost = (_CURVE_DF - 1) * math.log(sample.rows)
        yield Option(term, spline.basis(values, knots).T, finding=f"{{target}} follows a curve in {name}", cost=cost)


def interaction(first: Option, second: Option, rows: int, pairs: int) -> Option:
    """The product of two terms, which is one of so many pairs that were tried."""
    assert first.term is not None and second.term is not None
    values = (first.values[:, :, None] * second.values[:, None, :]).reshape(len(first.values), -1)
    one, other = (braced(option.term.inputs[0]) for option in (first, second) if option.term)
    cost = values.shape[1] * math.log(rows) + 2 * math.log(pairs)
    term = Term.over(*first.term.parts, *second.term.parts)
    return Option(term, values, finding=f"The effect of {one} depends on {other}", cost=cost)


def plain_number(sample: SeriesSample, term: Term) -> str | None:
    """The column of a term that is a raw column of numbers as it stands; None for any other term."""
    column = term.columns[0]
    source = sample.pool.design.input_of.get(column)
    is_plain = term == Term.over(column) and not term.parts[0].calculation
    return column if is_plain and source and source.kind == "number" else None
