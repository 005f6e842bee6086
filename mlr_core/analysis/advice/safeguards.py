"""The guards on a search's result: it must beat what a search finds in noise and the plain model, and not explode.

The error on left-out rows flatters a searched model, since those rows helped to choose its terms. The plain model's
error has no such *optimism*, so the search's is estimated and added before the two are compared.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from mlr_core.analysis.advice.features import SearchTerm, width_of
from mlr_core.analysis.advice.input_forms import InputForms
from mlr_core.analysis.advice.least_squares import TINY, SearchFit
from mlr_core.analysis.advice.likelihood_fit import LikelihoodFit
from mlr_core.analysis.advice.move import Move
from mlr_core.analysis.advice.ranking import Ranking, advantage
from mlr_core.analysis.advice.shapes import cost_of_holding
from mlr_core.choices import transforms

_CLEAR_ADVANTAGE = 2.5
"""A transform of the target must predict better by this many standard errors to be chosen for its own sake."""
_BONFERRONI_LEVEL = 0.01
_MAX_PLAIN_WIDTH_SHARE = 0.8
"""A plain model with more columns than this share of the rows predicts too wildly to be a rival."""
_OPTIMISM_PER_PENALTY = 1.5
"""A form that entered by chance seems to gain at least its selection penalty, and really loses about as much."""
_MAX_HOLDING_COST_PER_ROW = 0.2
"""The cost of holding curves is estimated from a few outermost rows, which may be errors, so it is limited."""
_BANDWIDTH = 0.7
"""The width, in standard errors, of the kernel that counts the inputs near the threshold of entry."""
# A longer model must save a deviance of this constant plus this share of the rows, or the two count as tied.
_TIE_DEVIANCE = 3
_TIE_DEVIANCE_PER_ROW = 0.01
_MIN_STEEP_INPUTS_FOR_CEILING = 5
"""With fewer lines and curves than this, a ceiling is set only if it would stop no input from going on."""
# The highest target is a limit of its scale if at least this many rows, and this share of them, have it.
_MIN_ROWS_AT_LIMIT = 5
_MIN_SHARE_AT_LIMIT = 0.01
_TAIL_ROWS = 10
_MAX_CEILING_COST = 0.1
"""The share by which a ceiling may be expected to raise the squared error on ordinary new rows."""


def without_chance_findings(fit: SearchFit, locked: Sequence[SearchTerm], ranking: Ranking) -> SearchFit:
    """Return the fit, or the fit of the locked terms alone if a search of pure noise could have gained as much."""
    new_terms = [term for term in fit.terms if term not in locked]
    if new_terms:
        locked_fit = fit.with_terms(locked)
        gain = (locked_fit.deviance - fit.deviance) / _design_effect(fit)
        if gain >= ranking.critical_gain(new_terms) or _passes_bonferroni(fit, locked_fit, ranking.inputs):
            return fit
        fit = locked_fit
    untransformed = replace(fit, scale=None)
    return untransformed if advantage(fit, over=untransformed) < _CLEAR_ADVANTAGE else fit


def _passes_bonferroni(fit: SearchFit, locked_fit: SearchFit, inputs: Mapping[str, InputForms]) -> bool:
    """Return whether a fit's F test holds after allowing for every model with as many terms.

    This is the milder test in a small experiment, where the search has few models to choose from.
    """
    added_df = len(fit.effects) - len(locked_fit.effects)
    residual_df = fit.sample.rows - len(fit.effects)
    has_plain_parts = all(len(term) <= 2 and part.kind in ("line", "category") for term in fit.terms for part in term)
    if (
        fit.sample.units is not None
        or isinstance(fit, LikelihoodFit)
        or not has_plain_parts
        or min(added_df, residual_df) < 1
    ):
        return False
    explained = float(locked_fit.residuals @ locked_fit.residuals) - fit.variance * residual_df
    p_value = special.fdtrc(added_df, residual_df, explained / added_df / max(fit.variance, TINY))
    possible_terms = len(inputs) + math.comb(len(inputs), 2)
    added_terms = len(fit.terms) - len(locked_fit.terms)
    return bool(p_value * special.comb(possible_terms, added_terms) < _BONFERRONI_LEVEL)


def plain_fit_if_better(
    chosen: SearchFit, inputs: Mapping[str, InputForms], locked: Sequence[SearchTerm], ranking: Ranking
) -> SearchFit:
    """Return the plain model of every input if it would predict new rows better, and otherwise the chosen fit.

    Where many inputs each matter a little, choosing among them loses more than it saves. So the chosen fit with all its
    unused inputs added is a third candidate.
    """
    main_effects = {name: (forms.plain,) for name, forms in inputs.items() if forms.plain}
    plain_terms = list(dict.fromkeys([*locked, *main_effects.values()]))
    max_width = _MAX_PLAIN_WIDTH_SHARE * chosen.sample.rows
    if sum(map(width_of, plain_terms)) > max_width or chosen.is_exact:
        return chosen

    rows = chosen.sample.rows / _design_effect(chosen)
    new_terms = [term for term in chosen.terms if term not in locked]
    used = {name for term in chosen.terms for feature in term for name in feature.inputs}
    unused = [term for name, term in main_effects.items() if name not in used]
    picked_forms = [term for term in new_terms if term not in plain_terms]
    curved = (inputs[term[0].inputs[0]] for term in picked_forms if len(term) == 1 and term[0].kind == "curve")
    optimism_of_forms = _OPTIMISM_PER_PENALTY * ranking.total_selection_penalty(picked_forms) + chosen.optimism
    # Leaving a row out lets a curve go on to it, where a new row beyond the data would be held.
    holding_cost = sum(cost_of_holding(chosen, forms) for forms in curved)
    optimism_of_forms += min(holding_cost, _MAX_HOLDING_COST_PER_ROW * rows)
    optimism_of_inputs = _optimism_of_choosing_inputs(chosen, new_terms, unused, ranking) if new_terms else 0.0

    def saved_deviance(fit: SearchFit, optimism: float) -> float:
        """Return how much better than the chosen fit another would do on new rows, given its own optimism."""
        if fit.scale == chosen.scale:
            saved = (chosen.deviance - fit.deviance) * rows / chosen.sample.rows
        else:
            saved = rows * math.log(max((chosen.error / max(fit.error, TINY)) ** 2, TINY))
        is_longer = len(fit.terms) > len(chosen.terms)
        tie_margin = _TIE_DEVIANCE + _TIE_DEVIANCE_PER_ROW * ranking.parsimony * rows if is_longer else 0
        return saved + optimism_of_forms + optimism_of_inputs - optimism - tie_margin

    completed = chosen.with_terms([*chosen.terms, *unused])
    is_plain = set(completed.terms) == set(plain_terms)
    plain = replace(completed if is_plain else chosen.with_terms(plain_terms), scale=None)
    savings = {chosen: 0.0, plain: saved_deviance(plain, 0)}
    if unused and len(completed.effects) <= max_width and not any(completed.basis.aliased):
        savings[completed] = saved_deviance(completed, optimism_of_forms)
    return max(savings, key=savings.__getitem__)


def needs_ceiling(fit: SearchFit, inputs: Mapping[str, InputForms]) -> bool:
    """Return whether a fit's predictions should stop at the highest target in the data.

    They do where rows pile up there, as at the top of a rating scale. They also do under a transformed target, where
    effects multiply, so that many can explode together though each input is within its range. No ceiling is set for a
    model of time, or for a target whose long tail new rows would often pass.
    """
    features = [feature for term in fit.terms for feature in term]
    numeric = [feature for feature in features if feature.kind not in ("category", "group", "step")]
    used = {name: inputs[name] for feature in numeric for name in feature.inputs if inputs[name].distinct > 2}
    if isinstance(fit, LikelihoodFit) or any(forms.is_time for forms in used.values()):
        return False
    target = fit.sample.target
    rows_at_highest = np.sum((target == target.max()) / fit.sample.copies)
    if rows_at_highest >= max(_MIN_ROWS_AT_LIMIT, _MIN_SHARE_AT_LIMIT * len(target)):
        return True
    if fit.scale is None:
        return False
    steep = {name for feature in numeric if feature.kind != "log" for name in feature.inputs if name in used}
    has_log_target = isinstance(transforms.named(fit.scale), transforms.Logarithm)
    holds_every_input = has_log_target and 0 < len(steep) == len(used)
    if len(steep) < _MIN_STEEP_INPUTS_FOR_CEILING and not holds_every_input:
        return False
    # Of as many new rows, one is expected to pass the highest. In an exponential tail its mean square excess is this.
    threshold, *highest = np.sort(target)[-_TAIL_ROWS - 1 :]
    expected_cost = 2 * float(np.mean(highest) - threshold) ** 2
    return expected_cost < _MAX_CEILING_COST * fit.sample.rows * fit.error**2


def _design_effect(fit: SearchFit) -> float:
    """Return how many rows count as one, because rows of one unit, such as copies, have like residuals."""
    if fit.sample.units is None:
        return 1.0
    return max(1.0, float(np.sum(fit.sample.sum_by_unit(fit.left_out_residuals) ** 2)) / fit.press)


def _optimism_of_choosing_inputs(
    fit: SearchFit, chosen: Sequence[SearchTerm], unused: Sequence[SearchTerm], ranking: Ranking
) -> float:
    """Return how far the choice of which inputs to use flatters the fit's deviance on left-out rows.

    This is twice the search degrees of freedom of Tibshirani (2015). An input that enters once its |z| exceeds t adds
    t times the density of |z| at t, so only inputs that are close calls count. A normal kernel estimates that density.
    """
    in_interactions = {feature for term in fit.terms if len(term) > 1 for feature in term}
    droppable = [term for term in chosen if len(term) == 1 and term[0] not in in_interactions]
    gains = fit.gains([*(((term,), ()) for term in droppable), *(((), (term,)) for term in unused)])
    z = np.sqrt(np.abs(gains) / (fit.variance * _design_effect(fit)))
    thresholds = np.sqrt([ranking.required_gain(Move(term, add=(term,))) for term in (*droppable, *unused)])
    densities = np.exp(-(((z - thresholds) / _BANDWIDTH) ** 2) / 2) / (_BANDWIDTH * math.sqrt(2 * math.pi))
    return 2 * float(thresholds @ densities)
