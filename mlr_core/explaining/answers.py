"""The answer to each question as one plain sentence, with the tables behind it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mlr_core.base import text
from mlr_core.choices.transforms import Logarithm
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import display, naming
from mlr_core.model.printing.document import Column, Table
from mlr_core.questions.claims import ClaimTest
from mlr_core.questions.means import Means
from mlr_core.questions.slopes import Slopes

_MOST_GROUPS_IN_WORDS = 4


@dataclass(frozen=True)
class Answer:
    title: str
    sentence: str
    tables: Sequence[Table]
    """The main one first."""
    notes: Sequence[str]


def answer(fit: FitResult, found: Means | Slopes | ClaimTest) -> Answer:
    match found:
        case Means():
            title = f"Adjusted {display.centre(fit)} {naming.outcome(fit)} by {fit.labels.name(found.of)}"
            title += f", within {fit.labels.name(found.by)}" if found.by else ""
            sentence = _means_sentence(fit, found)
            tables = _means_tables(fit, found)
        case Slopes():
            title = f"Slope of {found.of.shown}" + (f" by {found.by.shown}" if found.by else "")
            sentence = _slopes_sentence(fit, found)
            tables = _slopes_tables(fit, found)
        case ClaimTest():
            title = f"Test of {text.listing(found.claims, most=3)}"
            sentence = _test_sentence(fit, found)
            tables = [_test_table(fit, found)]
    return Answer(
        title, sentence, tables, list(dict.fromkeys([*map(naming.relabelling(fit), found.notes), *display.basis(fit)]))
    )


def _alpha(fit: FitResult) -> float:
    return 1 - fit.options.confidence


def _figures(fit: FitResult, table: pd.DataFrame, heading: str) -> list[Column]:
    level = display.confidence_label(fit)
    headings = {"estimate": heading, "se": "SE", "low": f"{level} low", "high": f"{level} high"}
    columns = [Column(words, table[name].tolist(), "number") for name, words in headings.items()]
    return [*columns, Column(display.p_heading(fit), table.p.tolist(), "p")] if "p" in table else columns


def _pairs_tables(fit: FitResult, pairs: pd.DataFrame, within: str | None, heading: str) -> list[Table]:
    if pairs.empty:
        return []
    sign = "/" if heading == "Ratio" else "−"
    columns = [Column(within, pairs.by.tolist())] if within else []
    columns.append(Column("Pair", [f"{one} {sign} {other}" for one, other in pairs[["first", "second"]].to_numpy()]))
    note = "The p-values and intervals have Tukey's correction for all pairs" + (
        f" within each {within}." if within else "."
    )
    return [Table([*columns, *_figures(fit, pairs, heading)], "Pairs", [note])]


def _means_tables(fit: FitResult, found: Means) -> list[Table]:
    table = found.table
    notes = []
    columns = [Column(fit.labels.name(found.by), table.by.tolist())] if found.by else []
    columns += [
        Column(fit.labels.name(found.of), table.level.tolist()),
        *_figures(fit, table, display.centre(fit).title()),
    ]
    if (table.letters != "").any():
        columns.insert(2 if found.by else 1, Column("Letters", table.letters.tolist()))
        within = f" where {fit.labels.name(found.by)} is the same" if found.by else ""
        notes.append(f"Groups that share a letter do not clearly differ{within}.")
        if (table.letters == "").any():
            notes.append("A group without a letter could not be compared with all the others.")
    heading = "Ratio" if found.ratios else "Difference" if fit.target.function.linear else f"In {naming.target(fit)}"
    own = Table(columns, f"Adjusted {display.centre(fit)}s", notes)
    return [own, *_pairs_tables(fit, found.differences, found.by and fit.labels.name(found.by), heading)]


def _means_sentence(fit: FitResult, found: Means) -> str:
    known = found.table.dropna(subset="estimate")
    target = naming.outcome(fit)
    if known.empty:
        rest = ", but their pairs can be compared" if found.differences.estimate.notna().any() else ""
        means = f"adjusted means of {target} by {fit.labels.name(found.of)}"
        return f"The data lacks the combinations that {means} need{rest}."

    def ends(rows: pd.DataFrame) -> str:
        top, bottom = (rows.iloc[int(at)] for at in (rows.estimate.argmax(), rows.estimate.argmin()))
        highest, lowest = (
            f"{text.quoted(row.level)} ({fit.labels.with_unit(fit.target.column, text.number(row.estimate))})"
            for row in (top, bottom)
        )
        where = f" where {fit.labels.name(found.by)} is {top.by}" if found.by else ""
        if len(rows) > 1 and math.isclose(top.estimate, bottom.estimate, rel_tol=1e-12):
            return f"{text.number(top.estimate)} for every {fit.labels.name(found.of)}{where}"
        return (
            f"highest for {highest} and lowest for {lowest}" if len(rows) > 1 else f"known only for {highest}"
        ) + where

    parts = [ends(rows) for _, rows in known.groupby("by", sort=False)]
    more = f" (the table has {len(parts) - 2:,} more)" if len(parts) > 2 else ""
    start = f"With the other inputs alike, {target} is {', and '.join(parts[:2])}{more}"
    if not len(p := found.differences.p.dropna()):
        return f"{start}."
    clear = int((p < _alpha(fit)).sum())
    if len(p) == 1:
        return f"{start}; the gap {'is clear' if clear else 'could be chance'} ({text.p_statement(p.iloc[0])})."
    share = "none" if not clear else "all" if clear == len(p) else f"{clear:,}"
    return f"{start}; {share} of the {len(p):,} pairs {'differs' if clear < 2 else 'differ'} clearly."


def _slopes_tables(fit: FitResult, found: Slopes) -> list[Table]:
    names = Column(found.by.shown if found.by else "Input", found.table.index.tolist())
    own = Table(
        [names, *_figures(fit, found.table, "Slope")], f"Change in {naming.target(fit)} for a unit of {found.of.shown}"
    )
    return [own, *_pairs_tables(fit, found.differences, None, "Difference in slope")]


def _slopes_sentence(fit: FitResult, found: Slopes) -> str:
    of = found.of
    by = found.by
    known = found.table.dropna(subset="estimate")
    if known.empty:
        return _slope_gap_sentence(fit, found) or f"The model cannot give the slope of {of.shown} there."
    step = f"each extra unit of {of.axis}"
    size = 1.0
    if of.ranks or of.date_part:
        step = f"each step up in {of.shown}" if of.ranks else f"each {of.date_part and of.date_part.rstrip('s')} later"
    elif (span := of.high - of.low) < 1:
        size = 10.0 ** math.floor(math.log10(span / 2))
        step = f"each {text.number(size)} more of {of.shown}"
    start = step if found.point is None else f"where {of.at(found.point)}, {step}"
    start = f"{start[0].upper()}{start[1:]} goes with"
    if by is None or not found.moderated:
        alike = f", and the model has no term that lets this depend on {by.shown}" if by else ""
        return f"{start} {_change(fit, known.iloc[0], size)}{alike}."
    if len(known) > _MOST_GROUPS_IN_WORDS:
        known = known.iloc[[int(known.estimate.argmin()), int(known.estimate.argmax())]]
        start += " anything from"
    parts = [f"{_change(fit, row, size)} where {by.shown} is {name}" for name, row in known.iterrows()]
    return f"{start} {text.listing(parts, 'to' if start.endswith('from') else 'and')}{_where_clear(found)}."


def _slope_gap_sentence(fit: FitResult, found: Slopes) -> str:
    """For a model that cannot give the slopes, but can give how they differ between groups; else ''."""
    gaps = found.differences.dropna(subset="estimate")
    if gaps.empty or found.by is None:
        return ""
    start = f"The model cannot give the slope of {found.of.shown} itself, only how it differs with {found.by.shown}"
    if len(gaps) > 1:
        return f"{start}; see the pairs."
    gap = gaps.iloc[0]
    size = f"{text.number(abs(gap.estimate), 3)} {'higher' if gap.estimate < 0 else 'lower'}"
    test = "" if math.isnan(gap.p) else f" ({text.p_statement(gap.p)})"
    return f"{start}: it is {size} where {found.by.shown} is {gap['second']} than where it is {gap['first']}{test}."


def _change(fit: FitResult, row: Any, size: float) -> str:
    function = fit.target.function
    direction = "lower" if row.estimate < 0 else "higher"
    number = text.number(abs(row.estimate) * size, 3)
    amount = (
        f"{fit.labels.gap(fit.target.column, number) if function.linear else number} {direction} {naming.target(fit)}"
    )
    if isinstance(function, Logarithm) and not function.offset and abs(row.estimate * size) < 5:
        share = abs(float(function.ratio(row.estimate * size)) - 1)
        amount = f"{text.number(100 * share, 3)}% {direction} {naming.outcome(fit)}"
    return f"{amount} (it could be none)" if row.p >= _alpha(fit) else amount


def _where_clear(found: Slopes) -> str:
    curve = found.curve.dropna()
    by = found.by
    if curve.empty or by is None:
        return ""
    inside = [bound for bound, in_data in zip(found.johnson_neyman, found.in_data, strict=True) if in_data]
    clear_at_first = bool(curve.low.iloc[0] > 0 or curve.high.iloc[0] < 0)
    if not inside:
        return f"; the slope is clear {'over all' if clear_at_first else 'nowhere in'} the data's range of {by.shown}"
    ends = [by.words(bound) for bound in inside]
    stretches = [f"below {ends[0]}", *map("between {} and {}".format, ends, ends[1:]), f"above {ends[-1]}"]
    return f"; the slope is clear where {by.shown} is {text.listing(stretches[0 if clear_at_first else 1 :: 2], 'or')}"


def _test_table(fit: FitResult, found: ClaimTest) -> Table:
    columns = [
        Column("F", [found.f], "statistic"),
        Column("df", [f"{found.df}, {found.df_residual}"], "number"),
        Column(display.p_heading(fit), [found.p], "p"),
    ]
    if found.df == 1:
        one = pd.DataFrame([{name: getattr(found, name) for name in ("estimate", "se", "low", "high")}])
        columns = [*_figures(fit, one, "Left less right"), *columns]
    return Table([Column("Claim", ["; ".join(found.claims)]), *columns], "Wald test")


def _test_sentence(fit: FitResult, found: ClaimTest) -> str:
    claim = text.listing(found.claims) + (" together" if len(found.claims) > 1 else "")
    if math.isnan(found.p):
        return f"There is no test of {claim}; the notes say why."
    if found.p < _alpha(fit):
        return f"The data speaks against {claim} ({text.p_statement(found.p)})."
    return f"The data does not speak against {claim} ({text.p_statement(found.p)}), which is no proof of it."
