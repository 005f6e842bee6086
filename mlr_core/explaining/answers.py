"""The answer to each question as one plain sentence, with the tables behind it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mlr_core.base import text
from mlr_core.choices.transforms.periods import DAYS_A_YEAR
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import display, naming
from mlr_core.model.printing.document import Column, Kind, Table
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.questions.change import takes_part_of_a_unit
from mlr_core.questions.claims import ClaimTest
from mlr_core.questions.means import Means
from mlr_core.questions.phrasing import phrases_for
from mlr_core.questions.slopes import Slopes

_MOST_GROUPS_IN_WORDS = 4
Found = Means | Slopes | ClaimTest


@dataclass(frozen=True)
class WrittenAnswer:
    """The answer to a question, ready to be shown."""

    title: str
    sentence: str
    tables: Sequence[Table]
    """The tables behind the sentence, the main one first."""
    notes: Sequence[str]


def answer(fit: FitResult, result: Found) -> WrittenAnswer:
    """Put adjusted means, slopes or the test of a claim into a sentence, with tables and notes."""
    match result:
        case Means():
            title = f"Adjusted {quantity_of(fit).average} by {fit.labels.name(result.of)}"
            if result.by:
                title += f", within {fit.labels.name(result.by)}"
            sentence = _means_sentence(fit, result)
            tables = _means_tables(fit, result)
        case Slopes():
            title = f"Slope of {result.of.shown}"
            if result.by:
                title += f" by {result.by.shown}"
            sentence = _slopes_sentence(fit, result)
            tables = _slopes_tables(fit, result)
        case ClaimTest():
            title = f"Test of {text.listing(result.claims, most=3)}"
            sentence = _test_sentence(fit, result)
            tables = [_test_table(fit, result)]
    notes = [*map(naming.relabelling(fit), result.notes), *display.basis(fit)]
    return WrittenAnswer(title, sentence, tables, list(dict.fromkeys(notes)))


def _alpha(fit: FitResult) -> float:
    return 1 - fit.options.confidence


def _estimate_columns(fit: FitResult, table: pd.DataFrame, heading: str, kind: Kind = "number") -> list[Column]:
    """The columns for a table's estimates, errors, intervals and any p-values."""
    level = display.confidence_label(fit)
    headings = {"estimate": heading, "se": "SE", "low": f"{level} low", "high": f"{level} high"}
    columns = [Column(words, table[name].tolist(), kind) for name, words in headings.items()]
    return [*columns, Column(display.p_heading(fit), table.p.tolist(), "p")] if "p" in table else columns


def _pairs_tables(fit: FitResult, pairs: pd.DataFrame, within: str | None, heading: str) -> list[Table]:
    if pairs.empty:
        return []
    sign = "/" if heading in ("Ratio", "Odds ratio") else "−"
    columns = [Column(within, pairs.by.tolist())] if within else []
    columns.append(Column("Pair", [f"{one} {sign} {other}" for one, other in pairs[["first", "second"]].to_numpy()]))
    scope = f" within each {within}" if within else ""
    note = f"The p-values and intervals have Tukey's correction for all pairs{scope}."
    return [Table([*columns, *_estimate_columns(fit, pairs, heading)], "Pairs", [note])]


def _means_tables(fit: FitResult, means: Means) -> list[Table]:
    """The table of adjusted means, with any letters, and the table of their pairs."""
    table = means.table
    notes = []
    columns = [Column(fit.labels.name(means.by), table.by.tolist())] if means.by else []
    columns += [
        Column(fit.labels.name(means.of), table.level.tolist()),
        *_estimate_columns(fit, table, display.centre(fit).capitalize(), quantity_of(fit).kind),
    ]
    if (table.letters != "").any():
        columns.insert(2 if means.by else 1, Column("Letters", table.letters.tolist()))
        within = f" where {fit.labels.name(means.by)} is the same" if means.by else ""
        notes.append(f"Groups that share a letter do not clearly differ{within}.")
        if (table.letters == "").any():
            notes.append("A group without a letter could not be compared with all the others.")
    if means.ratios:
        heading = fit.family.words.ratio
    elif fit.target.function.linear:
        heading = "Difference"
    else:
        heading = f"In {naming.target(fit)}"
    main_table = Table(columns, f"Adjusted {display.centres(fit)}", notes)
    by_label = fit.labels.name(means.by) if means.by else None
    return [main_table, *_pairs_tables(fit, means.differences, by_label, heading)]


def _means_sentence(fit: FitResult, means: Means) -> str:
    """Say which groups are highest and lowest, and how many pairs differ clearly."""
    known = means.table.dropna(subset="estimate")
    quantity = quantity_of(fit)
    target = quantity.name if fit.event is None else f"the {quantity.name}"
    if known.empty:
        rest = ", but their pairs can be compared" if means.differences.estimate.notna().any() else ""
        subject = f"adjusted means of {target} by {fit.labels.name(means.of)}"
        return f"The data lacks the combinations that {subject} need{rest}."

    def ends(rows: pd.DataFrame) -> str:
        top = rows.iloc[int(rows.estimate.argmax())]
        bottom = rows.iloc[int(rows.estimate.argmin())]
        highest, lowest = (f"{text.quoted(row.level)} ({quantity.value(row.estimate)})" for row in (top, bottom))
        where = f" where {fit.labels.name(means.by)} is {top.by}" if means.by else ""
        if len(rows) > 1 and math.isclose(top.estimate, bottom.estimate, rel_tol=1e-12):
            return f"{quantity.value(top.estimate)} for every {fit.labels.name(means.of)}{where}"
        if len(rows) > 1:
            return f"highest for {highest} and lowest for {lowest}{where}"
        return f"known only for {highest}{where}"

    parts = [ends(rows) for _, rows in known.groupby("by", sort=False)]
    more = f" (the table has {len(parts) - 2:,} more)" if len(parts) > 2 else ""
    start = f"With the other inputs alike, {target} is {', and '.join(parts[:2])}{more}"
    p = means.differences.p.dropna()
    if p.empty:
        return f"{start}."
    clear = int((p < _alpha(fit)).sum())
    if len(p) == 1 and len(means.differences) > 1:
        verdict = f"{'differs clearly' if clear else 'could differ by chance'} ({text.p_statement(p.iloc[0])})"
        pair = text.names(means.differences.loc[p.index, ["first", "second"]].iloc[0])
        return f"{start}; the only pair with a test, {pair}, {verdict}."
    if len(p) == 1:
        return f"{start}; the gap {'is clear' if clear else 'could be chance'} ({text.p_statement(p.iloc[0])})."
    share = f"{clear:,}"
    if clear == 0:
        share = "none"
    elif clear == len(p):
        share = "all"
    return f"{start}; {share} of the {len(p):,} pairs {'differs' if clear < 2 else 'differ'} clearly."


def _slopes_tables(fit: FitResult, slopes: Slopes) -> list[Table]:
    names = Column(slopes.by.shown if slopes.by else "Input", slopes.table.index.tolist())
    caption = f"Change in {naming.fitted_scale(fit)} for a unit of {slopes.of.shown}"
    main_table = Table([names, *_estimate_columns(fit, slopes.table, "Slope")], caption)
    return [main_table, *_pairs_tables(fit, slopes.differences, None, "Difference in slope")]


def _slopes_sentence(fit: FitResult, slopes: Slopes) -> str:
    """Say what goes with a step of the input, in each group or at each value of the moderator."""
    of = slopes.of
    by = slopes.by
    known = slopes.table.dropna(subset="estimate")
    if known.empty:
        return _slope_gap_sentence(fit, slopes) or f"The model cannot give the slope of {of.shown} there."
    step = f"each extra unit of {of.axis}"
    size = 1.0
    span = of.high - of.low
    if of.ranks:
        step = f"each step up in {of.shown}"
    elif of.calendar:
        size = DAYS_A_YEAR / of.calendar.periods_a_year
        step = f"each {of.calendar.noun} later"
    elif of.date_part:
        step = f"each {'month' if of.variable.function.time_term else of.date_part.rstrip('s')} later"
    elif span < 1 or takes_part_of_a_unit(fit, of):
        size = min(10.0 ** math.floor(math.log10(span / 2)), 0.1)
        step = f"each {text.number(size)} more of {of.shown}"
    start = step if slopes.point is None else f"where {of.at(slopes.point)}, {step}"
    start = f"{start[0].upper()}{start[1:]} goes with"
    if by is None or not slopes.moderated:
        alike = f", and the model has no term that lets this depend on {by.shown}" if by else ""
        return f"{start} {_change_in_words(fit, known.iloc[0], size)}{alike}."
    conjunction = "and"
    if len(known) > _MOST_GROUPS_IN_WORDS:
        conjunction = "to"
        known = known.iloc[[int(known.estimate.argmin()), int(known.estimate.argmax())]]
        start += " anything from"
    parts = [f"{_change_in_words(fit, row, size)} where {by.shown} is {name}" for name, row in known.iterrows()]
    return f"{start} {text.listing(parts, conjunction)}{_where_clear(slopes)}."


def _slope_gap_sentence(fit: FitResult, slopes: Slopes) -> str:
    """Say how the slopes differ between groups, where the model cannot give the slopes themselves; else ''."""
    gaps = slopes.differences.dropna(subset="estimate")
    if gaps.empty or slopes.by is None:
        return ""
    start = f"The model cannot give the slope of {slopes.of.shown} itself, only how it differs with {slopes.by.shown}"
    if len(gaps) > 1:
        return f"{start}; see the pairs."
    gap = gaps.iloc[0]
    size = f"{text.number(abs(gap.estimate), 3)} {'higher' if gap.estimate < 0 else 'lower'}"
    test = "" if math.isnan(gap.p) else f" ({text.p_statement(gap.p)})"
    return f"{start}: it is {size} where {slopes.by.shown} is {gap['second']} than where it is {gap['first']}{test}."


def _change_in_words(fit: FitResult, row: Any, size: float) -> str:
    """The change in the target that goes with a step of this size, at the slope in `row`."""
    amount = phrases_for(fit).along_slope(row, size)
    return f"{amount} (it could be none)" if row.p >= _alpha(fit) else amount


def _where_clear(slopes: Slopes) -> str:
    """The clause on where along the moderator the slope differs clearly from zero (Johnson and Neyman)."""
    curve = slopes.curve.dropna()
    by = slopes.by
    if curve.empty or by is None:
        return ""
    inside = [bound for bound, in_data in zip(slopes.johnson_neyman, slopes.in_data, strict=True) if in_data]
    clear_at_first = bool(curve.low.iloc[0] > 0 or curve.high.iloc[0] < 0)
    if not inside:
        return f"; the slope is clear {'over all' if clear_at_first else 'nowhere in'} the data's range of {by.shown}"
    ends = [by.words(bound) for bound in inside]
    stretches = [f"below {ends[0]}", *map("between {} and {}".format, ends, ends[1:]), f"above {ends[-1]}"]
    # Clear and unclear stretches alternate.
    clear_stretches = stretches[::2] if clear_at_first else stretches[1::2]
    return f"; the slope is clear where {by.shown} is {text.listing(clear_stretches, 'or')}"


def _test_table(fit: FitResult, test: ClaimTest) -> Table:
    columns = [
        Column(fit.family.joint_symbol, [fit.family.joint_statistic(test.f, test.df)], "statistic"),
        Column("df", [str(test.df) if math.isinf(test.df_residual) else f"{test.df}, {test.df_residual}"], "number"),
        Column(display.p_heading(fit), [test.p], "p"),
    ]
    if test.df == 1:
        one = pd.DataFrame([{name: getattr(test, name) for name in ("estimate", "se", "low", "high")}])
        columns = [*_estimate_columns(fit, one, "Left less right"), *columns]
    return Table([Column("Claim", ["; ".join(test.claims)]), *columns], "Wald test")


def _test_sentence(fit: FitResult, test: ClaimTest) -> str:
    claim = text.listing(test.claims) + (" together" if len(test.claims) > 1 else "")
    if math.isnan(test.p):
        return f"There is no test of {claim}; the notes say why."
    if test.p < _alpha(fit):
        return f"The data speaks against {claim} ({text.p_statement(test.p)})."
    return f"The data does not speak against {claim} ({text.p_statement(test.p)}), which is no proof of it."
