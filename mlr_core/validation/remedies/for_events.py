"""The remedies that are a logistic model's own: curves in the log-odds, and fewer coefficients for few events."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from mlr_core.analysis.searching import eliminate_from_current
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.choices.recipe import Recipe, Search, Term
from mlr_core.data.preparing.encoding import coded_values
from mlr_core.model.checks import Check
from mlr_core.model.checks.logistic import events
from mlr_core.validation.remedies.offers import Remedy

_CURVE_DF = 4
_MOST_OFFERS = 2


def curves(study: Study, check: Check) -> Iterator[Remedy]:
    """Offer a natural spline for each number whose effect bends, where that lowers the AIC."""
    model = study.model
    bent = check.terms or model.report_card["linearity"].terms
    for name in bent[:_MOST_OFFERS]:
        variable = model.candidates[name].term.parts[0]
        curve = Term.over(variable.straight.but(spline=(variable.spline or 0) + _CURVE_DF))
        recipe = study.recipe.with_preparing(extra_terms=(*study.recipe.preparing.extra_terms, curve))
        if not model.candidates.needing(name, model.asked):  # the curve holds the straight line
            recipe = recipe.with_modelling(off=(*recipe.modelling.off, name))
        with suppress(MlrError):
            if gain := max(model.fit.aic - study.with_recipe(recipe).model.fit.aic, 0):
                why = f"The log-odds may then bend along it, and the AIC falls by {text.fixed(gain, 1)}."
                yield Remedy(f"Fit a curve in {text.quoted(variable.column)}", why, recipe)


def for_separation(study: Study, check: Check) -> Iterator[Remedy]:
    """Offer to merge the levels that have one outcome only, or to drop the terms that tell the outcome."""
    model = study.model
    if model.separation is None:
        return
    for name in model.separation.terms[:_MOST_OFFERS]:
        if recipe := _with_levels_merged(study, name):
            why = "Every level then has both outcomes, and so an odds ratio and a test. No row is lost."
            yield Remedy(f"Merge the rarest levels of {text.quoted(name)}", why, recipe)
    for name in reversed(model.separation.terms[-_MOST_OFFERS:]):
        gone = [name, *model.candidates.needing(name, model.asked)]
        why = "Do so if it is made from the target or known only afterwards, or if its rows are too few to trust."
        yield Remedy(f"Drop {text.names(gone, most=3)}", why, study.switched(name, False))


def _with_levels_merged(study: Study, name: str) -> Recipe | None:
    """The recipe with the fewest rare levels of a category merged that gives every level both outcomes, if any does."""
    model = study.model
    variable, *others = model.candidates[name].term.parts
    coding = model.design.coding_of[variable.base]
    if others or not coding.levels or variable.transform:
        return None
    levels = coded_values(model.design, coding, model.rows.block, model.rows.at).astype(np.intp)
    counts = np.array(coding.counts)
    with_event = np.bincount(levels, model.rows.actual, len(counts))
    is_pure = (with_event == 0) | (with_event == counts)
    if not is_pure.any():
        return None
    for largest in np.unique(counts[counts >= counts[is_pure].max()])[:-1]:
        pooled = counts <= largest
        if 0 < with_event[pooled].sum() < counts[pooled].sum():
            recipe = study.recipe.with_rule(variable.column, merge_below=int(largest) + 1)
            merged = study.with_recipe(recipe).candidates
            return recipe.with_modelling(off=tuple(off for off in recipe.modelling.off if merged.called(off)))
    return None


def for_few_events(study: Study, check: Check) -> Iterator[Remedy]:
    """Offer fewer coefficients: by dropping the terms that cost the most for what they add, while the AIC falls."""
    model = study.model
    if min(events.outcome_counts(model)) >= events.ENOUGH * events.slopes_in(model):
        return
    with suppress(MlrError):
        selection = eliminate_from_current(study, Search(method="backward", criterion="aic"), None)
        if gone := [step.term for step in selection.steps]:
            left = text.count(events.slopes_in(selection.model), "coefficient")
            why = f"Backward elimination by AIC leaves {left}. The p-values are then optimistic."
            yield Remedy(f"Drop {text.names(gone, most=3)}", why, selection.recipe)
