"""A forecast with its plans, and the returns on spend, as items of a report."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field

from mlr_core.analysis.model import Model
from mlr_core.analysis.outlook import Outlook, Planned
from mlr_core.base.errors import MlrError
from mlr_core.explaining import forecasts as words
from mlr_core.exports.items.base import Answer, Context, Item, register
from mlr_core.exports.items.kept_cases import Named
from mlr_core.questions.forecasting.forecast import notes_on_forecast
from mlr_core.questions.forecasting.future import MAX_PERIODS
from mlr_core.questions.new_rows import NewRows

if TYPE_CHECKING:
    import plotly.graph_objects as go

MOST_PLANS = 6
CURRENT_PLAN = "This plan"


class KeptPlan(Named):
    """A plan that was kept for comparison."""

    entries: tuple[Planned, ...] = ()


@register
class Forecast(Item):
    """The next periods of a series under a plan, beside any plans that were kept."""

    kind: Literal["forecast"] = "forecast"
    periods: int | None = Field(None, ge=1, le=MAX_PERIODS)
    """By default the table's last rows without a target, or else one seasonal cycle."""
    series: str | None = None
    """The one to show, of several; by default the first."""
    plan: tuple[Planned, ...] = ()
    kept: tuple[KeptPlan, ...] = Field((), max_length=MOST_PLANS)

    HOLDS_ROWS = True

    def with_entries(self, entries: Iterable[Planned]) -> Self:
        """The same question with more entries in its plan. Each replaces the earlier ones that it covers."""
        plan = self.plan
        for new in entries:
            plan = (*(old for old in plan if not _covers(new, old)), new)
        return self.but(plan=plan)

    def outlook(self, model: Model, history: NewRows | None = None) -> Outlook:
        return Outlook.of(model, self.periods, self.plan, history)

    def plans(self, model: Model, history: NewRows | None = None) -> dict[str, Outlook]:
        """The outlook under each kept plan, and then under the current one unless it is among them."""
        entries = {plan.name: plan.entries for plan in self.kept}
        if self.plan not in entries.values():
            entries[CURRENT_PLAN] = self.plan
        return {name: Outlook.of(model, self.periods, plan, history) for name, plan in entries.items()}

    def chart(self, outlook: Outlook, plans: dict[str, Outlook]) -> "go.Figure":
        from mlr_core.charts.forecasts import forecast_chart

        series = outlook.known_series(self.series)
        others = {plan.name: plans[plan.name].forecasts_of(series) for plan in self.kept if plan.entries != self.plan}
        target = outlook.model.labels.axis(outlook.model.target.column)
        return forecast_chart(outlook.history_of(series), outlook.forecasts_of(series), target, others)

    def answer(self, context: Context) -> Answer:
        model = context.model
        outlook = self.outlook(model, context.history)
        plans = self.plans(model, context.history)
        series = outlook.known_series(self.series)
        sentences = [words.forecast_sentence(outlook, series), *words.cautions(outlook, series)]
        tables = [words.forecast_table(outlook, series)]
        if len(plans) > 1:
            sentences += words.plan_sentences(plans)
            tables.insert(0, words.plans_table(plans))
        notes = [words.assumptions_sentence(outlook), notes_on_forecast(model)[0]]
        with suppress(MlrError):  # the series is too short for one, or the model came from a file
            back_test = model.back_test(outlook.future.steps)
            sentences.append(back_test.sentence)
            notes.append(back_test.method)
        chart = self.chart(outlook, plans)
        return Answer("Forecast", " ".join(sentences), chart, tables, list(filter(None, notes)), is_decision=True)

    def renamed(self, new_name: Callable[[str], str]) -> Self:
        def renamed(entries: tuple[Planned, ...]) -> tuple[Planned, ...]:
            return tuple(entry._replace(column=new_name(entry.column)) for entry in entries)

        kept = tuple(plan.but(entries=renamed(plan.entries)) for plan in self.kept)
        return self.but(plan=renamed(self.plan), kept=kept)

    def __str__(self) -> str:
        periods = f" for {self.periods:,} periods" if self.periods else ""
        return f"Forecast{f' of {self.series}' if self.series else ''}{periods}{', planned' if self.plan else ''}"


def _covers(new: Planned, old: Planned) -> bool:
    return new.column == old.column and new.period in (None, old.period) and new.series in (None, old.series)


@register
class Returns(Item):
    """What each kind of spend between two dates brought."""

    kind: Literal["returns"] = "returns"
    start: str | None = None
    end: str | None = None

    def answer(self, context: Context) -> Answer:
        model = context.model
        returns = model.returns(self.start, self.end, context.history)
        return Answer(str(self), words.returns_sentence(model, returns), tables=[words.returns_table(model, returns)])

    def __str__(self) -> str:
        span = (f" {word} {date}" for word, date in (("from", self.start), ("up to", self.end)) if date)
        return "What each spend brought" + "".join(span)
