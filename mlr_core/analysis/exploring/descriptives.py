"""Exact summaries of every column, and correlations with their n and p, before any model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from mlr_core import progress
from mlr_core.analysis.exploring.cleaned import with_fills
from mlr_core.analysis.exploring.columns import FEW_VALUES, level_counts
from mlr_core.analysis.exploring.outliers import Box
from mlr_core.base import limits, text
from mlr_core.base.errors import LimitError, unknown_name
from mlr_core.base.parallel import in_parallel
from mlr_core.base.values import BLANK_LEVEL, Floats, Positions, blanks_of, date_of, labels_of, numbers_of
from mlr_core.choices.recipe import Kind, Preparing
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing import prepare
from mlr_core.data.preparing.prepared import training_rules
from mlr_core.data.preparing.steps import Fences
from mlr_core.data.preparing.survey import is_category
from mlr_core.model.fitting.distributions import t_p_value
from mlr_core.model.printing.document import Column, Table
from mlr_core.reading import Source

FIGURES = ("mean", "sd", "min", "q1", "median", "q3", "max", "skew")
_POSITIONS = ("mean", "min", "q1", "median", "q3", "max")
"""The figures of a date that are dates themselves."""
MOST_PLOTTED_LEVELS = 12
_MOST_BINS, _SMALL_BINS = 40, 16
_MOST_LEVELS_SHOWN = 6


@dataclass(frozen=True, eq=False)
class Scatter:
    x: Floats
    y: Floats
    rows: Positions


@dataclass(frozen=True, eq=False, repr=False)
class Description:
    """Each column is summarised over all the rows that have it, and each correlation over all that have both."""

    frame: pd.DataFrame
    kinds: dict[str, Kind]
    by: str | None = None
    groups: dict[str, "Description"] = field(default_factory=dict)
    """By level of `by`, in order. Rows where it is blank are the last group."""
    _summaries: dict[str, dict[str, float | str]] = field(default_factory=dict)
    _timed: dict[str, bool] = field(default_factory=dict)

    @cached_property
    def columns(self) -> pd.DataFrame:
        """By name: kind, n, missing, and the FIGURES of numbers and dates. The SD of dates is in days."""
        rows = list(progress.each(in_parallel(self._dated_summary, list(self.kinds)), "Summarising", len(self.kinds)))
        return pd.DataFrame(rows, pd.Index(list(self.kinds), name="name"), ["kind", "n", "missing", *FIGURES])

    def summary(self, name: str) -> dict[str, float | str]:
        if name not in self._summaries:
            self._summaries[name] = self._summary(name)
        return self._summaries[name]

    def _dated_summary(self, name: str) -> dict[str, object]:
        """The summary, with a date's mean and quantiles as Timestamps."""
        figures: dict[str, object] = dict(self.summary(name))
        if self.kinds[name] == "date" and figures["n"]:
            # The mean of whole days is given as the day that it falls in.
            unit = "s" if self._has_times(name) else "D"
            figures |= {each: date_of(float(self.summary(name)[each])).floor(unit) for each in _POSITIONS}
        return figures

    def _has_times(self, name: str) -> bool:
        """Whether any of a column's dates has a time of day."""
        if name not in self._timed:
            days = numbers_of(self.frame[name])
            self._timed[name] = bool((days > np.floor(days)).any())
        return self._timed[name]

    def _summary(self, name: str) -> dict[str, float | str]:
        """Quartiles are R's and `QUARTILE.INC`'s; skew is adjusted for the sample, as in SPSS and Excel."""
        progress.pulse()
        blanks = blanks_of(self.frame[name])
        n = len(blanks) - int(blanks.sum())
        counts: dict[str, float | str] = {"kind": self.kinds[name], "n": n, "missing": len(blanks) - n}
        if self.kinds[name] not in ("number", "date") or not n:
            return counts
        values = numbers_of(self.frame[name])[~blanks]
        centred = values - values.mean()
        sd = math.sqrt(centred @ centred / (n - 1)) if n > 1 else math.nan
        varies = n > 2 and np.ptp(values) > 0
        skew = n / (n - 1) / (n - 2) * float((centred / sd) ** 2 @ (centred / sd)) if varies else math.nan
        figures = (float(values.mean()), sd, *np.quantile(values, [0, 0.25, 0.5, 0.75, 1]).tolist(), skew)
        return counts | dict(zip(FIGURES, figures, strict=True))

    @cached_property
    def levels(self) -> dict[str, dict[str, int]]:
        """For each category, the rows of each level."""
        return {name: level_counts(self.frame[name]) for name, kind in self.kinds.items() if kind == "category"}

    def histogram(self, name: str, most: int = _MOST_BINS) -> tuple[Floats, Floats]:
        """The counts and the edges of the bins. A few whole numbers get a bin each."""
        values = numbers_of(self.frame[name])
        if not len(values := values[np.isfinite(values)]):
            return np.zeros(0), np.zeros(1)
        low, high, whole = values.min(), values.max(), bool((values == np.rint(values)).all())
        bins = min(most, math.ceil(2 * len(values) ** (1 / 3)) + 2)
        if whole and high - low < 2**50:
            width = 1 if high - low < most else math.ceil((high - low + 1) / bins)
            bins = math.ceil((high - low + 1) / width)
            low, high = low - 0.5, low - 0.5 + bins * width
        counts, edges = np.histogram(values - low, bins, (0, high - low or 1))
        return counts.astype(float), edges + low

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """By pair, such as 'a ~ b': first, second, Pearson's r, its two-sided p, and n."""
        names = [name for name, kind in self.kinds.items() if kind == "number"]
        if len(names) > limits.MAX_CODED_COLUMNS:
            raise LimitError(f"Correlations are limited to {limits.MAX_CODED_COLUMNS:,} columns; use fewer.")
        r, n = _pairwise(
            np.array([numbers_of(self.frame[name]) for name in names]).reshape(len(names), len(self.frame))
        )
        first, second = np.triu_indices(len(names), 1)
        r, n = r[first, second], n[first, second]
        with np.errstate(all="ignore"):
            p = t_p_value(r * np.sqrt((n - 2) / (1 - r * r)), np.where(n > 2, n - 2, np.nan))
        one, other = (pd.Index(names, dtype=str).take(places) for places in (first, second))
        figures = {"first": one, "second": other, "r": r, "p": p, "n": n.astype(int)}
        return pd.DataFrame(figures, (one + " ~ " + other).rename("name"))

    def few_values(self, name: str) -> bool:
        """Whether a column of numbers could serve as groups."""
        return all(1 < cells.nunique() <= FEW_VALUES for cells in (self.frame[name].head(2000), self.frame[name]))

    def shape(self, name: str) -> list[float]:
        """The heights of a small histogram or of the commonest levels' bars; none for text."""
        if self.kinds[name] in ("number", "date"):
            return list(self.histogram(name, _SMALL_BINS)[0].tolist())
        return [float(rows) for rows in sorted(self.levels.get(name, {}).values(), reverse=True)[:_SMALL_BINS]]

    def sentence(self, name: str) -> str:
        if self.kinds[name] not in ("number", "date"):
            return f"{text.count(len(self.levels.get(name, ())), 'level')}: {self._commonest(name, 3)}."
        mean, sd, low, q1, median, q3, high, _ = Column(
            "", [self._cell(name, each) for each in FIGURES], "number"
        ).texts
        spread = f"Mean {mean}, SD {sd}; median" if self.kinds[name] == "number" else "Median"
        return f"{spread} {median}, middle half {q1} to {q3}; from {low} to {high}."

    def against(self, name: str, target: str) -> Scatter | list[Box]:
        """Points for a number or a date; for a category, a box of the target for each of its commonest levels."""
        y, rows = numbers_of(self.frame[target]), self.frame.index.to_numpy()
        if self.kinds[name] != "category":
            return Scatter(numbers_of(self.frame[name]), y, rows)
        labels, levels = labels_of(self.frame[name]), self.levels[name]
        commonest = sorted(levels, key=lambda level: -levels[level])[:MOST_PLOTTED_LEVELS]
        groups = (
            (level, (labels.codes == labels.names.index(level)) & np.isfinite(y))
            for level in levels
            if level in commonest
        )
        return [Box.of(level, y[within], rows[within]) for level, within in groups if within.any()]

    def long_form(self) -> pd.DataFrame:
        """`written_columns`, for each group if there are groups."""
        parts = [part.written_columns().reset_index().assign(group=level) for level, part in self.groups.items()]
        return pd.concat(parts) if parts else self.written_columns().reset_index()

    def written_columns(self) -> pd.DataFrame:
        """`columns` for a file, with dates as text such as 2024-03-31."""
        return self.columns.map(lambda cell: _date_text(cell) if isinstance(cell, pd.Timestamp) else cell)

    def correlation_table(self, most: int | None = None) -> Table:
        """The strongest first."""
        pairs = self.correlations.sort_values("r", key=abs, ascending=False, kind="stable")
        shown = pairs.iloc[:most]
        figures = [
            Column("r", list(shown.r), "fraction"),
            Column("p", list(shown.p), "p"),
            Column("n", list(shown.n), "number"),
        ]
        caption = (
            "Correlations" if len(shown) == len(pairs) else f"The {len(shown)} strongest of {len(pairs):,} correlations"
        )
        return Table(
            [Column("Pair", list(shown.index)), *figures], f"{caption}, over all groups" if self.by else caption
        )

    def tables(self) -> list[Table]:
        """Of the numbers and dates, and of the categories; by group where there are groups."""
        parts = self.groups or {"": self}
        measured = [name for name, kind in self.kinds.items() if kind in ("number", "date") and name != self.by]
        others = [name for name in self.kinds if name not in measured and name != self.by]
        tables = []
        for caption, names in (("Numbers", measured), ("Categories and text", others)):
            rows = [(name, level, part) for name in names for level, part in parts.items()]
            columns = [Column("Column", [name for name, _, _ in rows])]
            if self.by:
                columns.append(Column(f"By {self.by}", [level for _, level, _ in rows]))
            for figure in ("n", "missing", *(FIGURES if names is measured else ())):
                cells = [part._cell(name, figure) for name, _, part in rows]
                columns.append(
                    Column(_HEADINGS.get(figure, figure.title()), cells, "statistic" if figure == "skew" else "number")
                )
            if names is others:
                columns.append(Column("Most frequent levels", [part._commonest(name) for name, _, part in rows]))
            if rows:
                tables.append(Table(columns, caption))
        return tables

    def _cell(self, name: str, figure: str) -> float | str:
        value = float(self.summary(name).get(figure, math.nan))
        if self.kinds[name] == "number" and figure in _POSITIONS:
            low, high = (float(self.summary(name).get(end, math.nan)) for end in ("min", "max"))
            return text.of_column(value, name, low, high)
        if self.kinds[name] != "date" or not math.isfinite(value):
            return value
        if figure == "sd":
            return f"{text.number(value)} days"
        return _date_text(self._dated_summary(name)[figure]) if figure in _POSITIONS else value

    def _commonest(self, name: str, most: int = _MOST_LEVELS_SHOWN) -> str:
        ranked = sorted(self.levels.get(name, {}).items(), key=lambda pair: -pair[1])
        return text.listing((f"{level} ({rows:,})" for level, rows in ranked), most=most)

    def __repr__(self) -> str:
        parts = {level: part.written_columns() for level, part in self.groups.items()}
        return repr(pd.concat(parts) if parts else self.written_columns())


_HEADINGS = {"n": "n", "missing": "Blank", "sd": "SD"}


def _date_text(moment: object) -> str:
    return str(moment).removesuffix(" 00:00:00")


def _pairwise(values: Floats) -> tuple[Floats, Floats]:
    """r and n for each pair of the matrix's rows, over the places where both have a value."""
    present = np.isfinite(values)
    with np.errstate(all="ignore"):
        values = np.where(present, values, 0)
        values = (values - (values.sum(axis=1) / present.sum(axis=1).clip(min=1))[:, None]) * present
        if present.all():
            n, sums = np.full((len(values),) * 2, float(values.shape[1])), values.sum(axis=1, keepdims=True)
            squares = np.einsum("ij,ij->i", values, values)[:, None]
        else:
            ones = present.astype(float)
            n, sums, squares = ones @ ones.T, values @ ones.T, np.square(values) @ ones.T
        spreads = squares - sums**2 / n
        spreads[spreads <= 1e-12 * squares] = np.nan
        return np.clip((values @ values.T - sums * sums.T / n) / np.sqrt(spreads * spreads.T), -1, 1), n


def describe(source: Source, choices: Preparing, by: str | None = None, names: Sequence[str] = ()) -> Description:
    """Of the training rows that the filter, exclusions and fences leave, with any fills. A blank costs no row."""
    frame = frame_for("exploring", source)
    cleans = choices.outliers == "iqr" or choices.missing != "drop" or any(r.fence or r.missing for r in choices.rules)
    training = training_rules(source, choices)
    rules = prepare(source, choices).rules if cleans else training
    kept = training.then(rules.step(Fences)).used(frame)
    frame = with_fills(frame, rules.fills).iloc[kept]
    kinds = {
        name: "category" if kind == "number" and is_category(name, kind, choices) else kind
        for name, kind in source.kinds.items()
        if not names or name in names
    }
    if by is None:
        return Description(frame, kinds)
    if by not in kinds:
        raise unknown_name("column", by, kinds)
    labels, levels = labels_of(frame[by]), level_counts(frame[by])
    if len(levels) > limits.MAX_UNASKED_LEVELS:
        raise LimitError(f"{text.quoted(by)} has {len(levels):,} values, too many to describe by; choose a category.")
    labels = labels.filled(BLANK_LEVEL)
    members = {level: labels.codes == labels.names.index(level) for level in [*levels, BLANK_LEVEL]}
    groups = {level: Description(frame[rows], kinds) for level, rows in members.items() if rows.any()}
    return Description(frame, kinds, by, groups)
