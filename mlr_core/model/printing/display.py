"""A model's tables as finished text, shared by the terminal, notebooks, the report and the text exports."""

import math

from mlr_core.base import text
from mlr_core.choices.transforms import Logarithm
from mlr_core.model.fitting import describing
from mlr_core.model.fitting.result import OPTIMISM, FitResult
from mlr_core.model.printing import naming

AUC_MEANING = "How often a row with the event is ranked above one without: 0.5 is guessing, and 1 is perfect."
LOG_LOSS_MEANING = "How surprised the probabilities are by what happened. Lower is better."


def confidence_label(model: FitResult) -> str:
    return f"{text.number(100 * model.options.confidence)}%"


def p_heading(model: FitResult) -> str:
    return "p (optimistic)" if model.selected else "p"


def centre(model: FitResult) -> str:
    """The word for what a prediction is: 'mean', or 'median' where a curved scale is turned back to own units.

    Where clearly more or fewer than half of the rows lie above their prediction, it is named for how it was made.
    """
    function = model.target.function
    if function.linear:
        return model.family.words.mean
    if model.balance is None or model.balance.suits_median(model.n):
        return "median"
    return "geometric mean" if isinstance(function, Logarithm) and not function.offset else "back-transformed mean"


def centres(model: FitResult) -> str:
    """The plural of `centre`."""
    return model.family.words.means if model.target.function.linear else f"{centre(model)}s"


def centre_of(model: FitResult, outcome: str) -> str:
    """The name of what is predicted, such as 'price', or 'median price' under a transformed target."""
    return outcome if model.target.function.linear else f"{centre(model)} {outcome}"


def share_above(model: FitResult) -> str:
    """The sentence on how many cases lie above a prediction of a transformed target; '' if that is not known."""
    balance = model.balance
    if balance is None:
        return ""
    if balance.even:
        return "About half of such cases lie above it."
    return f"Over all the data, {text.percent(balance.share_above)} of cases lie above their prediction."


def fit_sentences(model: FitResult) -> list[str]:
    """The figures of fit as short sentences without full stops: R², the F test, AIC and BIC."""
    fit = model.fit
    if model.family.gives_probabilities:
        return _likelihood_sentences(model)
    scale = "" if model.target.function.linear else f"For {naming.target(model)}: "
    sentences = [
        f"{scale}{'R²' if model.centred else 'Uncentred R²'} {text.fixed(fit.r2, 4)}, "
        f"adjusted {text.fixed(fit.adj_r2, 4)}, residual standard deviation {text.number(fit.sigma)}"
    ]
    sentences += [f"{kind.capitalize()} R² {text.fixed(r2, 4)}" for kind, r2 in describing.other_r2(model).items()]
    if not math.isnan(fit.f):
        sentences.append(f"F({fit.df_model}, {model.covariance.df}) = {text.number(fit.f)}, {text.p_statement(fit.p)}")
    if not math.isnan(fit.aic):
        sentences.append(f"AIC {text.fixed(fit.aic, 1)}, BIC {text.fixed(fit.bic, 1)}")
    return sentences


def _likelihood_sentences(model: FitResult) -> list[str]:
    """A logistic model's figures of fit: the deviance, the overall test, AIC and BIC."""
    fit = model.fit
    sentences = [
        f"Deviance {text.fixed(fit.deviance, 1)}, against {text.fixed(fit.null_deviance, 1)} without terms; "
        f"McFadden's R² {text.fixed(fit.pseudo_r2, 4)}"
    ]
    if not math.isnan(fit.f):
        test = "Wald" if model.covariance.robust else "Likelihood ratio"
        sentences.append(f"{test} χ²({fit.df_model}) = {text.number(fit.f * fit.df_model)}, {text.p_statement(fit.p)}")
    return [*sentences, f"AIC {text.fixed(fit.aic, 1)}, BIC {text.fixed(fit.bic, 1)}"]


def basis(model: FitResult) -> list[str]:
    """What stands under every table that leaves the app: the rows, the errors, and any optimism."""
    fitted = describing.how_fitted(model)
    return [fitted, OPTIMISM] if model.selected else [fitted]
