"""Enough events, and no separation. It needs no rows.

What limits a logistic model is the count of the rarer outcome. With under ten of those for each coefficient, the odds
ratios are too extreme on average (Peduzzi and others, 1996).
"""

from mlr_core.base import text
from mlr_core.model.checks.result import Check, Test, Verdict
from mlr_core.model.fitting import FitResult

ENOUGH = 10
TOO_FEW = 5
"""Both are rows of the rarer outcome for each coefficient."""


def outcome_counts(model: FitResult) -> tuple[float, float]:
    """The number of rows with the event and without it. Weights count as numbers of cases."""
    share, _ = model.moments(model.target)
    total = model.n * model.factor.mean_weight
    return round(share * total, 6), round((1 - share) * total, 6)


def slopes_in(model: FitResult) -> int:
    """The number of coefficients besides the intercept."""
    return len(model.columns) - 1 if model.intercept else len(model.columns)


def check(model: FitResult) -> Check:
    """Judge the rows of the rarer outcome for each coefficient, and any rows that have one outcome only."""
    events, others = outcome_counts(model)
    slopes = slopes_in(model)
    each = min(events, others) / max(slopes, 1)
    tests = (Test("events_per_coefficient", "Rarer outcomes for each coefficient", "EPV", each),)
    noun = "case" if model.design.weights else "row"
    rarer = f"{text.count(round(min(events, others)), noun)} {'with' if events <= others else 'without'} the event"
    supply = f"{rarer} for {text.count(slopes, 'coefficient')}" if slopes else rarer
    verdict: Verdict = "ok"
    sentences = []
    if separation := model.separation:
        verdict = "warn"
        findings = text.listing(separation.clauses(model.design), most=2)
        sentences.append(f"{findings}, so there the model is certain, and has no odds ratio or test to give.")
    if flat := model.all_but_separated:
        verdict = "warn"
        sentences.append(
            f"The rows behind {text.names(flat, most=3)} nearly all have one outcome, so there is no test."
        )
    if each < ENOUGH:
        verdict = "fail" if each < TOO_FEW else "warn"
        harm = "are likely" if verdict == "fail" else "may be"
        sentences.append(
            f"The data has only {supply}, where about {ENOUGH} for each are needed, "
            f"so odds ratios {harm} too extreme and probabilities too sure."
        )
    message = " ".join(sentences) or f"The data has {supply}, and no input tells the outcome without fail."
    return Check("events", verdict, message, tests, separation.terms if separation else ())
