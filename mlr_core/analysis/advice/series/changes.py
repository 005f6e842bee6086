"""Single changes that let a model of a series allow for time, for suggestions and for remedies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from mlr_core.analysis.advice.series import options
from mlr_core.analysis.advice.series.scoring import FADING_ERRORS, INDEPENDENT, MOVING_LEVELS, Option, SeriesSample
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.choices.recipe import Recipe, Term, editing
from mlr_core.data import capabilities
from mlr_core.data.preparing.formula import variable_formula

_MIN_GAIN = 2.0
_SERIALS = {None: (INDEPENDENT,), "level": MOVING_LEVELS, "ar1": FADING_ERRORS}
# Errors that wander for good look as if they faded, and a lag of the target then makes unrelated inputs look
# significant. So both must beat a moving level by a margin, as in a test for a unit root.
_FADING_COST = 4.0
_OWN_LAG_COST = 12.0
_SERIAL_WORDS = {
    "level": ("Let the level move", "Part of each miss stays for good. The slopes keep their meaning."),
    "ar1": ("Let errors fade (AR1)", "Part of each miss lingers, and then fades. The slopes keep their meaning."),
}


@dataclass(frozen=True)
class TimeChange:
    """One change to a model of a series, and by how much it lowers the AICc for each row."""

    label: str
    why: str
    term: str
    """The term as a formula has it, or the kind of serial errors."""
    recipe: Recipe
    gain: float


def time_changes(model: Model) -> list[TimeChange]:
    """The trend, seasons, lags, carry-overs and serial errors that would improve the model's fit, the best first."""
    if model.design.series is None or model.exact or not capabilities.supports("series_advice", model):
        return []
    changes = _Changes(model)
    found = [*changes.of_terms(), *changes.of_errors]
    return sorted((change for change in found if change.gain > 0), key=lambda change: -change.gain)


class _Changes:
    """Tries changes on one model's rows."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._sample = sample = SeriesSample.of(model.pool)
        self._serials = _SERIALS[model.choices.preparing.serial]
        self._aiccs: dict[SeriesSample, float] = {}
        columns = model.columns
        self._current = {
            name: Option(model.candidates[name].term, sample.encoded([columns[place] for place in places]))
            for name, places in model.places.items()
        }

    def _gains(
        self, sample: SeriesSample, terms: list[Option], candidates: Sequence[Option | None], serial: str | None
    ) -> list[float]:
        """The fall in AICc for each row, from the model to these terms with each candidate in turn."""
        if sample not in self._aiccs:
            self._aiccs[sample] = sample.score(list(self._current.values()), self._serials).aicc
        scores = sample.scores(terms, candidates, _SERIALS[serial] if serial else self._serials)
        return [(self._aiccs[sample] - score.aicc - _MIN_GAIN) / sample.rows for score in scores]

    def of_terms(self) -> Iterator[TimeChange]:
        sample = self._sample
        cycle = options.calendar_of(sample).cycle
        for alternatives in [[options.trend(sample)], *options.seasons(sample)]:
            yield self._best_of(alternatives)
        for lag in dict.fromkeys([1, cycle or 1]):
            if lag <= sample.rows / 4:
                yield self._best_of([replace(options.target_lag(sample, lag), cost=_OWN_LAG_COST)])
        for name, current in self._current.items():
            if current.term and (column := options.plain_number(sample, current.term)):
                yield self._of_an_input([options.input_lag(sample, column)])
                carried = list(options.carry_overs(sample, column))
                if carried and name not in self._model.interacting:
                    yield self._of_an_input(carried, in_place_of=name)

    def _of_an_input(self, alternatives: list[Option], in_place_of: str | None = None) -> TimeChange:
        """An input's delayed effect. If it holds up under serial errors it ranks above them, which would hide it."""
        change = self._best_of(alternatives, in_place_of)
        errors = max(self.of_errors, key=lambda each: each.gain, default=None)
        if errors is None or change.gain <= 0:
            return change
        together = self._best_of(alternatives, in_place_of, errors.term).gain
        is_clear = (together - errors.gain) * self._sample.rows > _OWN_LAG_COST
        return replace(change, gain=max(change.gain, together)) if is_clear else change

    def _best_of(
        self, alternatives: list[Option], in_place_of: str | None = None, serial: str | None = None
    ) -> TimeChange:
        sample = self._sample.where_known(alternatives)
        others = [option for name, option in self._current.items() if name != in_place_of]
        gains = dict(zip(alternatives, self._gains(sample, others, alternatives, serial), strict=True))
        best = max(gains, key=gains.__getitem__)
        assert best.term is not None
        finding = best.finding.format(target=text.quoted(self._model.target.column))
        term = variable_formula(best.term.parts[0])
        recipe = self._with_term(best.term, in_place_of) if gains[best] > 0 else self._model.recipe
        return TimeChange(best.label, f"{finding}.", term, recipe, gains[best])

    def _with_term(self, term: Term, in_place_of: str | None) -> Recipe:
        recipe = self._model.recipe
        off = [name for name in recipe.modelling.off if name != term.name]
        if term.name not in self._model.candidates:
            recipe = editing.with_term(recipe, term)
        return recipe.with_modelling(off=(*off, *filter(None, [in_place_of])), by_hand=True)

    @cached_property
    def of_errors(self) -> list[TimeChange]:
        return list(self._of_errors())

    def _of_errors(self) -> Iterator[TimeChange]:
        model = self._model
        if not capabilities.supports("serial_errors", model):
            return
        for kind, (label, why) in _SERIAL_WORDS.items():
            if kind != model.choices.preparing.serial and (kind == "ar1" or model.intercept):
                cost = _FADING_COST / self._sample.rows if kind == "ar1" else 0.0
                gain = self._gains(self._sample, list(self._current.values()), [None], kind)[0] - cost
                yield TimeChange(label, why, kind, model.recipe.with_preparing(serial=kind), gain)
