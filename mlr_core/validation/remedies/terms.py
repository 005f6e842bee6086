"""Remedies that add the intercept or drop terms."""

from collections.abc import Iterator

from mlr_core import text
from mlr_core.checks import Check
from mlr_core.study import Study
from mlr_core.validation.remedies.remedy import HARMLESS, Remedy


def intercept(study: Study, check: Check) -> Iterator[Remedy]:
    if not study.model.intercept and not study.model.fitter.spanning_category(study.model.terms):
        why = "Without one the fit is forced through zero, which can leave a trend in the residuals."
        yield Remedy("Add an intercept", why, study.recipe.with_modelling(intercept=True))


def fewer_terms(study: Study, check: Check) -> Iterator[Remedy]:
    """Terms left out as repeats; else those that add least, and that nothing else needs if there are such."""
    model, candidates = study.model, study.model.candidates
    free = [name for name in check.terms if not candidates.needing(name, model.asked)]
    if repeats := [name for name in free if name not in model.places]:
        recipe = study.recipe.with_modelling(off=(*study.recipe.modelling.off, *repeats))
        why = "The fit stays the same, and the list of terms then says what is really in it."
        yield Remedy(f"Drop {text.names(repeats, most=3)}", why, recipe)
        return
    gone = {name: [name, *candidates.needing(name, model.asked)] for name in (free or check.terms)[:4]}
    without = {name: study.fitter.solve(set(model.asked) - set(gone[name])) for name in gone}
    for name in sorted(gone, key=lambda name: without[name].rss)[:2]:
        worse = without[name].rss / without[name].df_residual > (HARMLESS * model.sigma) ** 2
        loss = (without[name].rss - model.rss) / (model.rss + model.solution.explained)
        fall = "hardly falls" if loss < 0.0001 else f"falls by {text.fixed(loss, 4)}"
        why = f"R² {fall}. The terms that it overlaps then carry its effect as well."
        yield Remedy(f"Drop {text.names(gone[name], most=3)}", why, study.switched(name, False), last_resort=worse)
