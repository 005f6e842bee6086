"""The automatic search on a series.

A model has slots: the trend, each cycle, each input and its lag. Each slot in turn takes the option with the least
AICc, or none, until no slot changes. That is done on each scale of the target. Interactions and the target's own past
are tried last.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from mlr_core.analysis.advice.series import options
from mlr_core.analysis.advice.series.scoring import (
    FADING_ERRORS,
    INDEPENDENT,
    MOVING_LEVELS,
    Option,
    Score,
    SeriesSample,
)
from mlr_core.data import capabilities
from mlr_core.data.series import SerialErrors

_MAX_SWEEPS = 3
_MOST_INPUTS_CROSSED = 8
_CYCLES_FOR_A_SEASONAL_LAG = 4
_LONGEST_LAGGED_CYCLE = 24
_HALFWAY_T_SQUARED = 100
"""A trend goes on at half its pace if it is doubtful, and at three quarters if its t statistic is the root of this."""
_CLEAR_GAIN = 4.0
"""The fall in AICc without which time is taken to play no part."""


@dataclass
class SeriesModel:
    """The state of the search: the option in each slot, and the score of them all."""

    sample: SeriesSample
    fixed: list[Option]
    """The locked terms, and the series' own levels."""
    serials: tuple[SerialErrors, ...]
    chosen: dict[object, Option] = field(default_factory=dict)
    score: Score = field(init=False)

    def __post_init__(self) -> None:
        self.rescore()

    @property
    def terms(self) -> list[Option]:
        return [*self.fixed, *self.chosen.values()]

    def rescore(self) -> None:
        self.score = self.sample.score(self.terms, self.serials)

    def fill(self, slot: object, candidates: Sequence[Option], hold_errors: bool = False) -> bool:
        """Put the best of some options into a slot, or none. Return whether that changed it."""
        before = self.chosen.pop(slot, None)
        others = self.terms
        serials = (self.score.serial,) if hold_errors else self.serials
        tried = (None, *candidates)
        scores = dict(zip(tried, self.sample.scores(others, tried, serials, recurring=not hold_errors), strict=True))
        best = min(scores, key=lambda option: scores[option].aicc)
        if best is not None:
            self.chosen[slot] = best
        self.score = scores[best]
        return best is not before

    @property
    def trend_pace(self) -> float:
        """The share of its pace at which the trend should go on. A past trend tends to overstate the future."""
        if "trend" not in self.chosen:
            return 1.0
        others = [option for option in self.terms if option is not self.chosen["trend"]]
        t = self.sample.scores(others, [self.chosen["trend"]], (self.score.serial,))[0].t_of_last
        return round(0.5 + 0.5 * t**2 / (t**2 + _HALFWAY_T_SQUARED), 2)


def best_model(
    sample: SeriesSample, fixed: list[Option], inputs: list[Option], should_stop: Callable[[], bool]
) -> SeriesModel | None:
    """The best model of the series; None if time plays no part, so that the rows may as well be independent."""
    serials: tuple[SerialErrors, ...] = (INDEPENDENT,)
    if capabilities.supports("serial_errors", sample.pool):
        # Without inputs, a lag of the target does what fading errors would. With them it would blur their slopes.
        serials = (INDEPENDENT, *MOVING_LEVELS, *(FADING_ERRORS if inputs else ()))
    slots = _Slots(sample, inputs)
    models = [SeriesModel(sample.on_scale(scale), fixed, serials) for scale in _scales(sample)]
    for model in models:
        slots.sweep(model, should_stop)
    best = min(models, key=lambda model: model.score.aicc)
    if not _has_memory_or_season(best, slots):
        return None
    _cross_inputs(best, slots, should_stop)
    if not should_stop():
        _add_own_past(best, has_inputs=any(slot in best.chosen for slot in slots.forms))
    return best


def _scales(sample: SeriesSample) -> list[str | None]:
    prepared = sample.pool.prepared
    assert prepared is not None
    return [None, "log"] if prepared.survey.columns[sample.pool.target.column].low > 0 else [None]


class _Slots:
    """The options of each slot, which all scales share."""

    def __init__(self, sample: SeriesSample, inputs: list[Option]) -> None:
        self.trend = options.trend(sample)
        self.seasons = options.seasons(sample)
        self.forms: dict[Option, list[Option]] = {}
        self.lags: dict[Option, Option] = {}
        for plain in inputs:
            self.forms[plain] = [plain]
            if plain.term and (column := options.plain_number(sample, plain.term)):
                self.forms[plain] += [*options.shapes(sample, column), *options.carry_overs(sample, column, True)]
                self.lags[plain] = options.input_lag(sample, column)

    def sweep(self, model: SeriesModel, should_stop: Callable[[], bool]) -> None:
        model.chosen["trend"] = self.trend
        if sum(plain.values.shape[1] for plain in self.forms) < model.sample.rows / 4:
            model.chosen |= {plain: plain for plain in self.forms}
        for _ in range(_MAX_SWEEPS if self.forms or len(self.seasons) > 1 else 1):
            changes = [model.fill(("cycle", at), season) for at, season in enumerate(self.seasons)]
            model.rescore()
            for plain, forms in self.forms.items():
                if not should_stop():
                    changes.append(model.fill(plain, forms, hold_errors=True))
                if plain in self.lags and not should_stop():
                    changes.append(model.fill(("lag", plain), [self.lags[plain]], hold_errors=True))
            if not any(changes) or should_stop():
                break
        model.rescore()
        # A level that wanders keeps its trend, which `trend_pace` then tempers. That forecasts better than a test.
        if model.score.serial.kind != "level":
            model.fill("trend", [self.trend])


def _has_memory_or_season(model: SeriesModel, slots: _Slots) -> bool:
    """Whether the model is clearly better than its inputs alone, without carry-over, under independent errors."""
    timeless = [*model.fixed]
    for plain in slots.forms:
        option = model.chosen.get(plain)
        if option is not None or ("lag", plain) in model.chosen:
            looks_back = option is None or (option.term is not None and option.term.parts[0].calculation is not None)
            timeless.append(plain if looks_back or option is None else option)
    return model.sample.score(timeless, (INDEPENDENT,)).aicc > model.score.aicc + _CLEAR_GAIN


def _cross_inputs(model: SeriesModel, slots: _Slots, should_stop: Callable[[], bool]) -> None:
    """Add the interactions of the chosen inputs that pay for themselves."""
    chosen = [*model.fixed, *(model.chosen[plain] for plain in slots.forms if plain in model.chosen)]
    simple = [each for each in chosen if each.term and len(each.term.parts) == 1 and not each.term.parts[0].spline]
    pairs = list(combinations(simple[:_MOST_INPUTS_CROSSED], 2))
    for first, second in pairs:
        if not should_stop():
            product = options.interaction(first, second, model.sample.rows, len(pairs))
            model.fill((first, second), [product], hold_errors=True)
    model.rescore()


def _add_own_past(model: SeriesModel, has_inputs: bool) -> None:
    """Add the target of a cycle earlier, by which a season can change over the years, and that of the last period."""
    sample = model.sample
    cycle = options.calendar_of(sample).cycle or 0
    has_season = any(isinstance(slot, tuple) and slot[0] == "cycle" for slot in model.chosen)
    # A lag that reaches into a gap would leave a forecast blank.
    if (sample.gaps[sample.gaps < float("inf")] > 1).any():
        return
    periods = sample.rows / (sample.gaps == float("inf")).sum()
    lags = {} if has_inputs else {"last period": options.target_lag(sample, 1)}
    if 0 < cycle <= _LONGEST_LAGGED_CYCLE and periods >= _CYCLES_FOR_A_SEASONAL_LAG * cycle:
        lags["last cycle"] = options.target_lag(sample, cycle)
    if not lags:
        return
    shorter = replace(model, sample=sample.where_known(list(lags.values())), chosen=dict(model.chosen))
    if "last cycle" in lags and has_season and not has_inputs:
        # Seasons do change, by too little to prove, so this term forecasts better kept than tested.
        shorter.chosen["last cycle"] = lags.pop("last cycle")
    for slot, lag in reversed(lags.items()):
        shorter.fill(slot, [replace(lag, cost=4.0) if has_inputs else lag])
    if len(shorter.chosen) > len(model.chosen):
        model.chosen = shorter.chosen
        model.sample = sample.where_known(model.terms)
        model.rescore()
