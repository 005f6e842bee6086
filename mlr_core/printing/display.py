"""A model's tables as finished text, shared by the terminal, notebooks, the report and the text exports."""

import html
import math

import pandas as pd

from mlr_core import text
from mlr_core.fitting.result import OPTIMISM, FitResult
from mlr_core.printing import wording
from mlr_core.printing.conditions import conditions

_MOST_NOTEBOOK_ROWS = 60


def confidence_label(model: FitResult) -> str:
    return f"{text.number(100 * model.options.confidence)}%"


def p_heading(model: FitResult) -> str:
    return "p (optimistic)" if model.selected else "p"


def centre(model: FitResult) -> str:
    """What a prediction is. A mean on a curved scale comes back as a median in the target's own units."""
    return "mean" if model.target.function.linear else "median"


def variation(model: FitResult) -> str:
    """What R² is a share of."""
    weighted = "weighted " if model.design.weights else ""
    uncentred = "" if model.intercept else " about zero (uncentred)"
    return f"{weighted}variation{uncentred} in {model.target.name}"


def coefficient_labels(model: FitResult) -> list[str]:
    """Each name, with where it holds if that is not everywhere: 'smoker[yes] (at bmi = 0)'."""
    holds = conditions(model)
    return [f"{name} ({at})" if (at := holds.get(name)) else name for name in model.coefficients.index]


def coefficient_table(model: FitResult) -> pd.DataFrame:
    table, level = model.coefficients, confidence_label(model)
    return pd.DataFrame(
        {
            "Term": coefficient_labels(model),
            "Estimate": [text.number(each) for each in table.estimate],
            "Std. error": [text.number(each) for each in table.se],
            "t": [text.fixed(each, 2) for each in table.t],
            p_heading(model): [text.p_value(each) for each in table.p],
            f"{level} low": [text.number(each) for each in table.low],
            f"{level} high": [text.number(each) for each in table.high],
        }
    )


def term_table(model: FitResult) -> pd.DataFrame:
    table = model.term_tests
    return pd.DataFrame(
        {
            "Term": list(table.index),
            "df": [str(each) for each in table.df],
            "F": [text.fixed(each, 2) for each in table.f],
            p_heading(model): p_values(table),
            "GVIF": [text.fixed(each, 2) for each in table.gvif],
        }
    )


def p_values(tests: pd.DataFrame) -> list[str]:
    return ["withheld" if reason else text.p_value(p) for p, reason in zip(tests.p, tests.withheld, strict=True)]


def fit_sentences(model: FitResult) -> list[str]:
    fit, scale = model.fit, "" if model.target.function.linear else f"For {model.target.name}: "
    sentences = [
        f"{scale}{'R²' if model.intercept else 'Uncentred R²'} {text.fixed(fit.r2, 4)}, "
        f"adjusted {text.fixed(fit.adj_r2, 4)}, residual standard deviation {text.number(fit.sigma)}"
    ]
    if not math.isnan(fit.f):
        sentences.append(f"F({fit.df_model}, {model.covariance.df}) = {text.number(fit.f)}, {text.p_statement(fit.p)}")
    if not math.isnan(fit.aic):
        sentences.append(f"AIC {text.fixed(fit.aic, 1)}, BIC {text.fixed(fit.bic, 1)}")
    return sentences


def basis(model: FitResult) -> list[str]:
    """What stands under every table that leaves the app: the rows, the errors, and any optimism."""
    weights = model.design.weights
    weighted = f" weighted by {text.quoted(weights)}" if weights else ""
    fitted = f"Fitted on {text.count(model.n, 'row')}{weighted}, with {model.covariance.label}."
    return [fitted, OPTIMISM] if model.selected else [fitted]


def footnotes(model: FitResult) -> list[str]:
    """All that belongs under the coefficient table."""
    return list(dict.fromkeys(["; ".join(fit_sentences(model)) + ".", *basis(model), *wording.notes_on(model)]))


def table_html(table: pd.DataFrame) -> str:
    """A table of strings, each shown as typed."""
    heading = "".join(f"<th>{html.escape(name)}</th>" for name in table.columns)
    rows = ("".join(f"<td>{html.escape(cell)}</td>" for cell in row) for row in table.to_numpy())
    return (
        f"<table><thead><tr>{heading}</tr></thead><tbody>{''.join(f'<tr>{row}</tr>' for row in rows)}</tbody></table>"
    )


def model_html(model: FitResult) -> str:
    """For notebooks. The classes keep MathJax from reading a name's dollar signs."""
    table, below = table_html(coefficient_table(model).head(_MOST_NOTEBOOK_ROWS)), footnotes(model)
    if (hidden := len(model.estimates) - _MOST_NOTEBOOK_ROWS) > 0:
        below.insert(0, f"{hidden:,} more are in .coefficients.")
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{html.escape(wording.equation(model, 8))}</b></p>{table}'
        f"<p>{'<br>'.join(map(html.escape, below))}</p></div>"
    )
