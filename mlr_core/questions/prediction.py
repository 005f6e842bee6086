"""Predictions for rows, with both intervals, in the target's own units."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.base.values import Floats, Positions
from mlr_core.data import capabilities
from mlr_core.data.event import Event
from mlr_core.data.preparing import Design
from mlr_core.data.preparing.coded import CodedRows
from mlr_core.data.preparing.encoding import coded_values
from mlr_core.model.fitting import FitResult, offsets
from mlr_core.model.fitting.calibration import Calibration
from mlr_core.model.fitting.distributions import t_quantile
from mlr_core.model.fitting.separation import happening
from mlr_core.model.printing import display
from mlr_core.questions.cases import Cases

COLUMNS = ("predicted", "mean_low", "mean_high", "low", "high")


def confidence_of(fit: FitResult, asked: float | None = None) -> float:
    return (fit.options if asked is None else fit.options.but(confidence=asked)).confidence


def predicted(fit: FitResult, rows: Cases | pd.DataFrame) -> Floats:
    """The predictions without intervals, in the target's own units; NaN for a row that the model cannot code."""
    cases = rows if isinstance(rows, Cases) else Cases.of_frame(fit, rows)
    return in_own_units(fit, cases.fitted().clip(*fit.design.fitted_bounds))


def intervals(cases: Cases, calibration: Calibration | None, confidence: float) -> Floats:
    """Each case's prediction and both its intervals, in the order of `COLUMNS`; NaN for a case that cannot be coded."""
    fit = cases.fit
    tail = (1 - confidence) / 2
    bounds = np.empty((cases.count, len(COLUMNS)))
    widening = None if calibration is None else widening_of(cases, calibration)
    for place, coded in cases.pieces(fit.columns, fit.linear_predictor.shift):
        levels = [each[place] for each in cases.levels]
        mean = fit.mean(coded, levels, confidence)
        scale = case_scale(fit, coded, cases.own_weights[place], mean.se, levels)
        with np.errstate(all="ignore"):
            if calibration is None or widening is None:
                margin = t_quantile(confidence, fit.df_residual) * fit.sigma * scale
                low = mean.estimate - margin
                high = mean.estimate + margin
            else:
                scale = scale * widening[place]
                low = np.minimum(calibration.value_at(tail, mean.estimate, scale), mean.estimate)
                high = np.maximum(calibration.value_at(1 - tail, mean.estimate, scale), mean.estimate)
        bounds[place] = in_own_units(fit, np.column_stack([mean.estimate, mean.low, mean.high, low, high]))
    if calibration is not None and calibration.stops_at_zero:
        low = bounds[:, COLUMNS.index("low")]
        low[(low < 0) & (bounds[:, 0] >= 0)] = 0
    return bounds


def widening_of(cases: Cases, calibration: Calibration) -> Floats:
    """What each case's classical scale is multiplied by, for its groups and for the search that chose the terms."""
    design = cases.fit.own_design
    widening = np.full(cases.count, calibration.search_allowance)
    for factor in calibration.factors:
        with np.errstate(all="ignore"):
            widening *= factor.at(coded_values(design, factor.coding_in(design), cases))
    return widening


def case_scale(
    fit: FitResult,
    coded: Floats | CodedRows,
    own_weight: Floats | float,
    se: Floats | None = None,
    levels: Sequence[Positions] = (),
) -> Floats:
    """√(1/weight + leverage): one case's error in units of σ. `se` is that of the mean, to save working it out."""
    if fit.exact:
        return np.full(len(coded), math.nan)
    with np.errstate(all="ignore"):
        if se is None or fit.covariance.robust or not offsets.is_constant(fit):
            leverage = np.square(fit.lengths(coded, fit.column_space.whitener))
            leverage += fit.offset_leverage(levels)
        else:
            leverage = np.square(se / fit.sigma)
        own_variance = fit.design.serial.case_variance if fit.design.serial else 1 / own_weight
        return np.asarray(np.sqrt(own_variance + leverage))


def in_own_units(fit: FitResult, values: Floats) -> Floats:
    """From the linear predictor to the target: undo the family's link, then the target's transform.

    Under a transform, a mean on the fitted scale comes back as a median. Overflow is NaN.
    """
    with np.errstate(all="ignore"):
        mean = fit.family.inverse_link(np.where(np.isfinite(values), values, np.nan))
        own = fit.target.function.invert(mean)
    return np.where(np.isfinite(own), own, np.nan)


def on_fitted_scale(fit: FitResult, values: Floats) -> Floats:
    """From the target's own units to the linear predictor; the inverse of `in_own_units`."""
    return fit.family.link(fit.target.function.apply(values))


def notes_on(fit: FitResult, calibration: Calibration | None, unequal_variance: str | None) -> list[Note]:
    """What a reader of a model's predictions must know. `unequal_variance` is the failed check's sentence, if any."""
    target = fit.target
    weights = fit.design.weights
    has_case_interval = capabilities.supports("case_interval", fit)
    notes = [_interval_note(fit, calibration, unequal_variance)] if has_case_interval else []
    if fit.event is not None:
        notes.insert(0, _probability_note(fit.event, has_case_interval))
    if target.transform:
        notes.append(Note(scale_sentence(fit), "median", target.column))
    if fit.design.bounds:
        notes.append(Note(_bounds_sentence(fit.own_design), "bounded"))
    notes += _series_notes(fit.own_design)
    if weights is not None and has_case_interval:
        weighted = f"The model is weighted: a prediction interval needs that case's {text.quoted(weights)}."
        notes.append(Note(weighted, "weighted", weights))
    if fit.covariance.robust and not fit.exact and has_case_interval:
        notes.append(Note(f"The {fit.covariance.label} change only the confidence interval.", "robust"))
    if reason := offsets.why_no_mean_interval(fit):
        notes.append(Note(reason, "withheld"))
    elif fit.covariance.unsupported is not None:
        reason = f"The confidence interval is withheld for some cases: {fit.covariance.why_unsupported}."
        notes.append(Note(reason, "withheld"))
    if note := _search_note(fit, calibration):
        notes.append(note)
    return notes


def _series_notes(design: Design) -> list[Note]:
    """What a prediction, unlike a forecast, takes for granted about earlier periods."""
    sentences = []
    history = design.series.definitions if design.series else ()
    if any(each.history and each.name in design.definition_of for each in history):
        sentences.append("For one case on its own, the inputs are taken to have been the same in earlier periods.")
    if design.serial and design.serial.kind == "level":
        sentences.append("A prediction holds at the latest level. For later periods, a forecast gives wider intervals.")
    elif design.serial:
        sentences.append("A prediction does not use the latest errors, which linger. A forecast does.")
    return [Note(sentence, "series") for sentence in sentences]


def _probability_note(event: Event, has_case_interval: bool) -> Note:
    """The note that says what a prediction of a yes/no target is the probability of."""
    sentence = f"Each prediction is the probability that {happening(event)}."
    if not has_case_interval:
        sentence += " Its confidence interval is given; one case is simply yes or no, so it has no interval."
    return Note(sentence, "probability", event.column)


def scale_sentence(fit: FitResult) -> str:
    """The sentences that say what a prediction of a transformed target is."""
    centre = f"a {display.centre(fit)} of {text.quoted(fit.target.column)}"
    sentences = [f"The model is of {fit.target.name}, so each prediction is {centre}, in its own units."]
    sentences.append(display.share_above(fit))
    sentences.append("The ordinary mean is higher, and a sum of predictions falls short of the total.")
    return " ".join(filter(None, sentences))


def _search_note(fit: FitResult, calibration: Calibration | None) -> Note | None:
    """The note on how far the intervals allow for terms that were chosen by looking at the data."""
    if not fit.selected:
        return None
    chosen = "The terms were chosen by looking at the data"
    if calibration is None or calibration.search_allowance == 1:
        return Note(f"{chosen}, so the intervals are somewhat too narrow.", "optimistic")
    wider = text.percent(calibration.search_allowance - 1) if calibration.search_allowance >= 1.01 else "a little"
    allowed = f"The prediction interval is {wider} wider to allow for the search"
    return Note(f"{chosen}. {allowed}; that for the {display.centre(fit)} is somewhat too narrow.", "optimistic")


def _bounds_sentence(design: Design) -> str:
    """The sentence that says what a bounded model holds."""
    assert design.bounds is not None
    low, high = design.bounds
    held = [name for name, hold in design.holds.items() if hold.log_edge is None]
    clauses = []
    if design.holds_lines:
        clauses.append("numbers are held to their range in the data")
    elif held:
        verb = "is held to its" if len(held) == 1 else "are held to their"
        clauses.append(f"{text.names(held)} {verb} range in the data")
    clauses.append("a new level counts as the commonest")
    if low is not None and high is not None:
        clauses.append(f"predictions stay between {text.number(low)} and {text.number(high)}")
    elif high is not None:
        clauses.append(f"no prediction is above {text.number(high)}")
    elif low is not None:
        clauses.append(f"no prediction is below {text.number(low)}")
    if len(clauses) > 1:
        clauses[-1] = f"and {clauses[-1]}"
    return f"The model is bounded: {', '.join(clauses)}."


def _interval_note(fit: FitResult, calibration: Calibration | None, unequal_variance: str | None) -> Note:
    """The note that says which prediction interval is given, and what it assumes."""
    if fit.exact:
        return Note("The fit is exact, so there are no intervals.", "exact")
    if calibration is not None:
        return Note(_calibration_sentence(fit, calibration), "interval")
    classical = "The prediction interval is the classical one, which takes all cases to scatter alike"
    if unequal_variance is None:
        return Note(f"{classical}; that was not checked for this model.", "interval")
    if unequal_variance:
        return Note(
            f"{classical}. The equal-variance check failed, so it is too wide for some cases and too narrow for "
            f"others. {unequal_variance}",
            "unequal_variance",
            severity="warning",
        )
    return Note(f"{classical}, along a normal curve.", "interval")


def _calibration_sentence(fit: FitResult, calibration: Calibration) -> str:
    """The sentences that say what a calibrated interval follows."""
    similar = "rows with a similar prediction" if len(calibration.knots) > 1 else "rows"
    follows = f"it follows how far the model missed {similar} when each was left out"
    sentences = [f"The prediction interval is calibrated: {follows}."]
    if calibration.factors:
        design = fit.own_design
        columns = (factor.coding_in(design).variable.column for factor in calibration.factors)
        inputs = dict.fromkeys(name for column in columns for name in design.raw_columns(column))
        sentences.append(f"Its width also depends on {text.names(inputs)}.")
    if calibration.stops_at_zero and fit.target.function.linear:
        sentences.append(f"It stops at zero, as {text.quoted(fit.target.column)} is never negative in the data.")
    return " ".join(sentences)
