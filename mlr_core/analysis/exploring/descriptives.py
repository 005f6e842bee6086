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
from mlr_core.base.public import Shown
from mlr_core.base.values import BLANK_LEVEL, Floats, Positions, blanks_of, date_of, labels_of, numbers_of
from mlr_core.choices.recipe import Kind, Preparing
from mlr_core.data.capabilities import frame_for
from mlr_core.data.event import Event
from mlr_core.data.preparing import prepare
from mlr_core.data.preparing.prepared import training_rules
from mlr_core.data.preparing.steps import Fences
from mlr_core.data.preparing.survey import is_category
from mlr_core.model.checks.logistic.calibration import bands_of, wilson_interval
from mlr_core.model.fitting.distributions import t_p_value
from mlr_core.model.printing.document import Column, Table
from mlr_core.reading import Source

FIGURES = ("mean", "sd", "min", "q1", "median", "q3", "max", "skew")
_LOCATION_FIGURES = ("mean", "min", "q1", "median", "q3", "max")
"""The figures that lie on the column's own scale, so that for dates they are dates."""
MOST_PLOTTED_LEVELS = 12
_FEWEST_BAND_ROWS = 20
_MOST_BINS = 40
_SPARKLINE_BINS = 16
_MOST_LEVELS_SHOWN = 6
_HEADINGS = {"n": "n", "missing": "Blank", "sd": "SD"}


@dataclass(frozen=True, eq=False)
class Scatter:
    """The points of a column against the target, with their source rows."""

    x: Floats
    y: Floats
    rows: Positions


@dataclass(frozen=True, eq=False, repr=False)
class Description(Shown):
    """Descriptive statistics of a table's columns, and the correlations among its numbers, from `Study.describe`.

    Each column is summarised over all the rows that have it, and each correlation over all that have both columns.

    Attributes
    ----------
    groups : dict of Description
        The description of each level of `by`, in order. The rows where it is blank are the last group.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), "Profit")
    >>> list(study.describe(by="State").groups)
    ['California', 'Florida', 'New York']
    """

    _public = "columns levels correlations groups"

    frame: pd.DataFrame
    kinds: dict[str, Kind]
    by: str | None = None
    groups: dict[str, "Description"] = field(default_factory=dict)
    _summaries: dict[str, dict[str, float | str]] = field(default_factory=dict)
    _has_times_cache: dict[str, bool] = field(default_factory=dict)

    @cached_property
    def columns(self) -> pd.DataFrame:
        """A row for each column, with its kind, n, missing and, for numbers and dates, the FIGURES.

        The SD of dates is in days.
        """
        rows = list(progress.each(in_parallel(self._dated_summary, list(self.kinds)), "Summarising", len(self.kinds)))
        return pd.DataFrame(rows, pd.Index(list(self.kinds), name="name"), ["kind", "n", "missing", *FIGURES])

    def summary(self, name: str) -> dict[str, float | str]:
        """Return a column's kind, n and missing, with its FIGURES if it holds numbers or dates."""
        if name not in self._summaries:
            self._summaries[name] = self._compute_summary(name)
        return self._summaries[name]

    def _dated_summary(self, name: str) -> dict[str, object]:
        """The summary, with a date's mean and quantiles as Timestamps."""
        figures: dict[str, object] = dict(self.summary(name))
        if self.kinds[name] == "date" and figures["n"]:
            # The mean of whole days is given as the day that it falls in.
            unit = "s" if self._has_times(name) else "D"
            for figure in _LOCATION_FIGURES:
                figures[figure] = date_of(float(self.summary(name)[figure])).floor(unit)
        return figures

    def _has_times(self, name: str) -> bool:
        """Whether any of a column's dates has a time of day."""
        if name not in self._has_times_cache:
            days = numbers_of(self.frame[name])
            self._has_times_cache[name] = bool((days > np.floor(days)).any())
        return self._has_times_cache[name]

    def _compute_summary(self, name: str) -> dict[str, float | str]:
        """Summarise one column. Quartiles are R's and `QUARTILE.INC`'s, and skew is adjusted as in SPSS and Excel."""
        progress.pulse()
        blanks = blanks_of(self.frame[name])
        n = len(blanks) - int(blanks.sum())
        counts: dict[str, float | str] = {"kind": self.kinds[name], "n": n, "missing": len(blanks) - n}
        if self.kinds[name] not in ("number", "date") or not n:
            return counts
        values = numbers_of(self.frame[name])[~blanks]
        centred = values - values.mean()
        sd = math.sqrt(centred @ centred / (n - 1)) if n > 1 else math.nan
        skew = math.nan
        if n > 2 and np.ptp(values) > 0:
            standardised = centred / sd
            skew = n / (n - 1) / (n - 2) * float(standardised**2 @ standardised)
        figures = (float(values.mean()), sd, *np.quantile(values, [0, 0.25, 0.5, 0.75, 1]).tolist(), skew)
        return counts | dict(zip(FIGURES, figures, strict=True))

    @cached_property
    def levels(self) -> dict[str, dict[str, int]]:
        """The number of rows at each level of each category."""
        return {name: level_counts(self.frame[name]) for name, kind in self.kinds.items() if kind == "category"}

    def histogram(self, name: str, most: int = _MOST_BINS) -> tuple[Floats, Floats]:
        """Return the counts and the edges of at most `most` bins. A few whole numbers get a bin each."""
        values = numbers_of(self.frame[name])
        values = values[np.isfinite(values)]
        if not len(values):
            return np.zeros(0), np.zeros(1)
        low = values.min()
        high = values.max()
        whole = bool((values == np.rint(values)).all())
        bins = min(most, math.ceil(2 * len(values) ** (1 / 3)) + 2)  # Rice's rule, plus two
        if whole and high - low < 2**50:
            width = 1 if high - low < most else math.ceil((high - low + 1) / bins)
            bins = math.ceil((high - low + 1) / width)
            low -= 0.5
            high = low + bins * width
        span = high - low if high > low else 1
        counts, edges = np.histogram(values - low, bins, (0, span))
        return counts.astype(float), edges + low

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """A row for each pair of numeric columns, such as 'a ~ b': first, second, Pearson's r, two-sided p and n."""
        names = [name for name, kind in self.kinds.items() if kind == "number"]
        if len(names) > limits.MAX_CODED_COLUMNS:
            raise LimitError(f"Correlations are limited to {limits.MAX_CODED_COLUMNS:,} columns; use fewer.")
        values = np.array([numbers_of(self.frame[name]) for name in names]).reshape(len(names), len(self.frame))
        r, n = _pairwise_correlations(values)
        first, second = np.triu_indices(len(names), 1)
        r = r[first, second]
        n = n[first, second]
        with np.errstate(all="ignore"):
            t = r * np.sqrt((n - 2) / (1 - r * r))
            p = t_p_value(t, np.where(n > 2, n - 2, np.nan))
        first_names = pd.Index(names, dtype=str).take(first)
        second_names = pd.Index(names, dtype=str).take(second)
        figures = {"first": first_names, "second": second_names, "r": r, "p": p, "n": n.astype(int)}
        return pd.DataFrame(figures, (first_names + " ~ " + second_names).rename("name"))

    def few_values(self, name: str) -> bool:
        """Whether a column of numbers could serve as groups."""
        column = self.frame[name]
        # The first rows rule most columns out, which spares counting all of them.
        return all(1 < cells.nunique() <= FEW_VALUES for cells in (column.head(2000), column))

    def shape(self, name: str) -> list[float]:
        """Return the bar heights of a small histogram, or of the commonest levels. Text has none."""
        if self.kinds[name] in ("number", "date"):
            counts, _ = self.histogram(name, _SPARKLINE_BINS)
            return list(counts.tolist())
        largest_first = sorted(self.levels.get(name, {}).values(), reverse=True)
        return [float(rows) for rows in largest_first[:_SPARKLINE_BINS]]

    def sentence(self, name: str) -> str:
        """Return the summary of a column of numbers or dates as a sentence."""
        cells = [self._cell(name, figure) for figure in FIGURES]
        mean, sd, low, q1, median, q3, high, _ = Column("", cells, "number").texts
        spread = f"Mean {mean}, SD {sd}; median" if self.kinds[name] == "number" else "Median"
        return f"{spread} {median}, middle half {q1} to {q3}; from {low} to {high}."

    def against(self, name: str, target: str) -> Scatter | list[Box]:
        """Return a column plotted against the target: points, or a box for each of a category's commonest levels."""
        y = numbers_of(self.frame[target])
        rows = self.frame.index.to_numpy()
        if self.kinds[name] != "category":
            return Scatter(numbers_of(self.frame[name]), y, rows)
        labels = labels_of(self.frame[name])
        levels = self.levels[name]
        commonest = sorted(levels, key=lambda level: -levels[level])[:MOST_PLOTTED_LEVELS]
        boxes = []
        for level in levels:
            if level in commonest:
                members = (labels.codes == labels.names.index(level)) & np.isfinite(y)
                if members.any():
                    boxes.append(Box.of(level, y[members], rows[members]))
        return boxes

    def event_shares(self, name: str, event: Event) -> pd.DataFrame:
        """Return the share of events at a category's commonest levels, or in bands of a number.

        The columns are estimate, low, high (Wilson's 95% interval) and rows. A band is indexed by its mean.
        """
        outcomes = event.indicator(self.frame[event.column])
        is_known = np.isfinite(outcomes) & ~blanks_of(self.frame[name])
        cells = self.frame[name][is_known]
        groups: Floats | pd.Index
        if self.kinds[name] == "category":
            labels = labels_of(cells)
            groups = pd.Index(labels.names).take(labels.codes)
        else:
            groups = numbers_of(cells)
            if len(np.unique(groups)) > MOST_PLOTTED_LEVELS:
                bands = bands_of(groups, int(np.clip(len(groups) // _FEWEST_BAND_ROWS, 2, 10)))
                groups = (np.bincount(bands, groups) / np.bincount(bands))[bands]
        by_group = pd.Series(outcomes[is_known]).groupby(groups)
        table = pd.DataFrame({"estimate": by_group.mean(), "rows": by_group.size()})
        table = table[table.rows.rank(method="first", ascending=False) <= MOST_PLOTTED_LEVELS]
        low, high = wilson_interval(table.estimate.to_numpy(), table.rows.to_numpy())
        return table.assign(low=low, high=high)

    def long_form(self) -> pd.DataFrame:
        """Return `written_columns` as plain rows, for each group if there are groups."""
        parts = [part.written_columns().reset_index().assign(group=level) for level, part in self.groups.items()]
        return pd.concat(parts) if parts else self.written_columns().reset_index()

    def written_columns(self) -> pd.DataFrame:
        """Return `columns` as it is written to a file, with dates as text such as 2024-03-31."""
        return self.columns.map(lambda cell: _date_text(cell) if isinstance(cell, pd.Timestamp) else cell)

    def correlation_table(self, most: int | None = None) -> Table:
        """Return the table of the `most` strongest correlations, with the strongest first."""
        pairs = self.correlations.sort_values("r", key=abs, ascending=False, kind="stable")
        shown = pairs.iloc[:most]
        figures = [
            Column("r", list(shown.r), "fraction"),
            Column("p", list(shown.p), "p"),
            Column("n", list(shown.n), "number"),
        ]
        caption = "Correlations"
        if len(shown) < len(pairs):
            caption = f"The {len(shown)} strongest of {len(pairs):,} correlations"
        if self.by:
            caption += ", over all groups"
        return Table([Column("Pair", list(shown.index)), *figures], caption)

    def tables(self) -> list[Table]:
        """Return a table of the numbers and dates, and one of the categories and text, by group if there are groups."""
        names = [name for name in self.kinds if name != self.by]
        numeric = [name for name in names if self.kinds[name] in ("number", "date")]
        others = [name for name in names if name not in numeric]
        tables = []
        if numeric:
            tables.append(Table(self._table_columns(numeric, are_numeric=True), "Numbers"))
        if others:
            tables.append(Table(self._table_columns(others, are_numeric=False), "Categories and text"))
        return tables

    def _table_columns(self, names: Sequence[str], are_numeric: bool) -> list[Column]:
        """Return the columns of a table with a row for each of these names in each group."""
        groups = self.groups if self.groups else {"": self}
        rows = [(name, level, group) for name in names for level, group in groups.items()]
        columns = [Column("Column", [name for name, _, _ in rows])]
        if self.by:
            columns.append(Column(f"By {self.by}", [level for _, level, _ in rows]))
        figures = ("n", "missing", *FIGURES) if are_numeric else ("n", "missing")
        for figure in figures:
            heading = _HEADINGS.get(figure, figure.title())
            cells = [group._cell(name, figure) for name, _, group in rows]
            columns.append(Column(heading, cells, "statistic" if figure == "skew" else "number"))
        if not are_numeric:
            columns.append(Column("Most frequent levels", [group._commonest_levels(name) for name, _, group in rows]))
        return columns

    def _cell(self, name: str, figure: str) -> float | str:
        """Return one figure of a column as a table shows it."""
        value = float(self.summary(name).get(figure, math.nan))
        if self.kinds[name] == "number" and figure in _LOCATION_FIGURES:
            low, high = (float(self.summary(name).get(end, math.nan)) for end in ("min", "max"))
            return text.of_column(value, name, low, high)
        if self.kinds[name] != "date" or not math.isfinite(value):
            return value
        if figure == "sd":
            return f"{text.number(value)} days"
        return _date_text(self._dated_summary(name)[figure]) if figure in _LOCATION_FIGURES else value

    def _commonest_levels(self, name: str, most: int = _MOST_LEVELS_SHOWN) -> str:
        ranked = sorted(self.levels.get(name, {}).items(), key=lambda pair: -pair[1])
        return text.listing((f"{level} ({rows:,})" for level, rows in ranked), most=most)


def _date_text(moment: object) -> str:
    return str(moment).removesuffix(" 00:00:00")


def _pairwise_correlations(values: Floats) -> tuple[Floats, Floats]:
    """Return Pearson's r and n for each pair of the matrix's rows, over the places where both have a value."""
    present = np.isfinite(values)
    with np.errstate(all="ignore"):
        values = np.where(present, values, 0)
        means = values.sum(axis=1) / present.sum(axis=1).clip(min=1)
        values = (values - means[:, None]) * present  # centring first keeps the digits
        if present.all():
            n = np.full((len(values),) * 2, float(values.shape[1]))
            sums = values.sum(axis=1, keepdims=True)
            squares = np.einsum("ij,ij->i", values, values)[:, None]
        else:
            ones = present.astype(float)
            n = ones @ ones.T
            sums = values @ ones.T
            squares = np.square(values) @ ones.T
        centred_squares = squares - sums**2 / n
        centred_squares[centred_squares <= 1e-12 * squares] = np.nan  # constant over the shared rows
        centred_products = values @ values.T - sums * sums.T / n
        return np.clip(centred_products / np.sqrt(centred_squares * centred_squares.T), -1, 1), n


def describe(source: Source, choices: Preparing, by: str | None = None, names: Sequence[str] = ()) -> Description:
    """Describe the columns in `names`, or all of them, and optionally for each level of `by`.

    The rows are the training rows that the filter, exclusions and fences leave, with any fills. A blank costs no row.
    """
    frame = frame_for("exploring", source)
    has_column_cleaning = any(rule.fence or rule.missing for rule in choices.rules)
    cleans = choices.outliers == "iqr" or choices.missing != "drop" or has_column_cleaning
    training = training_rules(source, choices)
    rules = prepare(source, choices).rules if cleans else training
    kept = training.then(rules.step(Fences)).used(frame)
    frame = with_fills(frame, rules.fills).iloc[kept]
    kinds: dict[str, Kind] = {}
    for name, kind in source.kinds.items():
        if not names or name in names:
            kinds[name] = "category" if kind == "number" and is_category(name, kind, choices) else kind
    if by is None:
        return Description(frame, kinds)
    if by not in kinds:
        raise unknown_name("column", by, kinds)
    labels = labels_of(frame[by])
    levels = level_counts(frame[by])
    if len(levels) > limits.MAX_UNASKED_LEVELS:
        raise LimitError(f"{text.quoted(by)} has {len(levels):,} values, too many to describe by; choose a category.")
    labels = labels.filled(BLANK_LEVEL)
    members = {level: labels.codes == labels.names.index(level) for level in [*levels, BLANK_LEVEL]}
    groups = {level: Description(frame[rows], kinds) for level, rows in members.items() if rows.any()}
    return Description(frame, kinds, by, groups)
