"""Simple slopes as a paper reports them: each with its t test, in a sentence, a table and a figure."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from mlr_core import explaining
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.charts.explaining import effect_chart
from mlr_core.explaining.answers import answer as plain_answer
from mlr_core.exports.items import Answer, Item, Question
from mlr_core.exports.report.paper_text import paper_for
from mlr_core.model.printing import apa, display, naming
from mlr_core.model.printing import apa_statistics as statistics
from mlr_core.model.printing.document import Table, columns_of
from mlr_core.model.printing.styled import joined, styled
from mlr_core.questions.inputs import Inputs
from mlr_core.questions.reference_grid import ReferenceGrid
from mlr_core.questions.slopes import Slopes

_MOST_PROBED = 3
_MOST_SLOPES_IN_WORDS = 6
_MARKS = ("1 _SD_ below its mean", "at its mean", "1 _SD_ above its mean")


def interactions_to_probe(model: Model, asked: Sequence[Item]) -> list[Question]:
    """A question for each of the clearest significant two-way interactions that involve a number.

    The first number is the predictor and the other input its moderator. Pairs that were `asked` about are left out.
    """
    inputs = Inputs.to_explain(model)
    taken = [{item.about, item.by} for item in asked if isinstance(item, Question) and item.kind == "slopes"]
    questions = []
    for name, p in model.term_tests.p.sort_values().items():
        parts = model.candidates[str(name)].term.parts
        pair = [source for part in parts if (source := inputs.direct_input(part))]
        if len(parts) != 2 or len(set(pair)) != 2 or not p < model.options.alpha:
            continue
        predictor, moderator = sorted(pair, key=lambda source: (bool(source.levels), source.two_valued))
        if not predictor.levels and {predictor.name, moderator.name} not in taken:
            taken.append({predictor.name, moderator.name})
            questions.append(Question(kind="slopes", about=predictor.name, by=moderator.name))
    return questions[:_MOST_PROBED]


def answer(model: Model, slopes: Slopes) -> Answer:
    """The slopes of a predictor at each value of its moderator."""
    assert slopes.by is not None
    title = f"Simple Slopes of {naming.target(model)} on {slopes.of.shown}, by {slopes.by.shown}"
    tables = [_table(model, slopes), *plain_answer(model, slopes).tables[1:]]
    notes = list(map(naming.relabelling(model), slopes.notes))
    sentence = joined(_sentences(model, slopes))
    try:
        effect = explaining.effect(model, slopes.of.name, slopes.by.name)
    except MlrError:  # a computed column that cannot be drawn apart from its inputs
        return Answer(title, sentence, None, tables, notes)
    return Answer(title, sentence, effect_chart(effect), tables, notes, chart_note=effect.caption)


def _places(model: Model, slopes: Slopes) -> list[str]:
    """Where each slope holds, in words that follow the moderator's name and 'was'."""
    names = list(map(str, slopes.table.index))
    if slopes.curve.empty or len(names) != len(_MARKS):
        return names
    by = slopes.by
    if by and by.kind == "number" and not (by.ranks or by.date_part):
        mean, deviation = ReferenceGrid(model, [by.name]).moments(by)
        decimals = apa.decimals_for(mean, deviation)  # as in the table of descriptives
        values = (text.of_column(mean + steps * deviation, by.column, by.low, by.high) for steps in (-1, 0, 1))
        names = [apa.number(value, decimals) for value in values]
    return [styled(mark + " ({})", name) for mark, name in zip(_MARKS, names, strict=True)]


def _figures(row: Any, decimals: int) -> list[str]:
    """A slope's estimate, error, interval, t and p."""
    t = row.estimate / row.se if row.se else math.nan
    return [*apa.with_spread(row, decimals), apa.number(t), apa.p_value(row.p)]


def _decimals(slopes: Slopes) -> int:
    return max(map(apa.decimals_for, slopes.table.estimate, slopes.table.se))


def _table(model: Model, slopes: Slopes) -> Table:
    assert slopes.by is not None
    rows = zip(_places(model, slopes), slopes.table.itertuples(), strict=True)
    cells = [[place, *_figures(row, _decimals(slopes))] for place, row in rows]
    interval = f"{display.confidence_label(model)} CI"
    headings = [
        slopes.by.shown,
        styled("_B_"),
        styled("_SE_"),
        interval,
        statistics.single_symbol(model),
        styled("_p_"),
    ]
    return Table(columns_of(headings, cells, "centred"))


def _sentences(model: Model, slopes: Slopes) -> Iterator[str]:
    """Yield a sentence on each simple slope, and one on the Johnson–Neyman region."""
    by = slopes.by
    assert by is not None
    kind = paper_for(model).slopes
    at_point = "" if slopes.point is None else f", taken where {slopes.of.at(slopes.point)}"
    yield f"We probed the interaction of {slopes.of.shown} and {by.shown} with {kind}{at_point}."
    rows = list(zip(_places(model, slopes), slopes.table.itertuples(), strict=True))
    if len(rows) > _MOST_SLOPES_IN_WORDS:
        significant = int((slopes.table.p < model.options.alpha).sum())
        yield f"The slope of {slopes.of.shown} was significant at {significant} of the {len(rows)} levels."
        return
    for place, row in rows:
        yield styled(
            "Where {} was {}, the slope of {} {}.", by.shown, place, slopes.of.shown, _verdict(model, slopes, row)
        )
    yield _region(model, slopes)


def _verdict(model: Model, slopes: Slopes, row: Any) -> str:
    """The words that follow 'the slope of x': its direction, its significance and its test."""
    if math.isnan(row.p):
        return "could not be tested"
    verdict = "not significant"
    if row.p < model.options.alpha:
        verdict = f"{'positive' if row.estimate > 0 else 'negative'} and significant"
    estimate, se, *_ = _figures(row, _decimals(slopes))
    test = statistics.single_test(model, row.estimate / row.se, row.p)
    return styled("was {}, _B_ = {}, _SE_ = {}, {}", verdict, estimate, se, test)


def _region(model: Model, slopes: Slopes) -> str:
    """The sentence on where along a numeric moderator the slope's interval excludes zero; '' for groups."""
    curve = slopes.curve.dropna()
    by = slopes.by
    if curve.empty or by is None:
        return ""
    ends = [by.words(bound) for bound, inside in zip(slopes.johnson_neyman, slopes.in_data, strict=True) if inside]
    clear_at_first = bool(curve.low.iloc[0] > 0 or curve.high.iloc[0] < 0)
    start = f"By the Johnson–Neyman technique, the slope's {display.confidence_label(model)} CI excluded zero"
    if not ends:
        return f"{start} {'throughout' if clear_at_first else 'nowhere in'} the observed range of {by.shown}."
    stretches = [f"below {ends[0]}", *map("between {} and {}".format, ends, ends[1:]), f"above {ends[-1]}"]
    return f"{start} where {by.shown} was {text.listing(stretches[0 if clear_at_first else 1 :: 2], 'or')}."
