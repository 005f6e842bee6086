"""statsmodels' summary, laid out by statsmodels around this model's own numbers, so nothing is fitted twice."""

import math
import textwrap
import warnings
from types import SimpleNamespace
from typing import Any

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.data.capabilities import why_not
from mlr_core.model.checks.independence import order_in
from mlr_core.model.printing import display

Cells = list[tuple[str, list[str] | None]]
_COVARIANCE_TYPES = {"classical": "nonrobust", "cluster": "cluster"}
_FEWEST_FOR_OMNIBUS = 8
_WIDTH = 78


def classic_summary(model: Model) -> str:
    """The text of statsmodels' summary for this model. Its block on residuals is left out without the rows."""
    from statsmodels.iolib.summary import Summary

    table = model.coefficients
    is_logit = model.family.gives_probabilities
    kind = "WLS" if model.design.weights else "OLS"
    if is_logit:
        kind = "Logit"
    results = SimpleNamespace(params=table.estimate, bse=table.se, tvalues=table.t, pvalues=table.p, nobs=model.n)
    results.conf_int = lambda alpha: table[["low", "high"]]
    target = model.target.name if model.event is None else f"{model.target.name} = {model.event.level}"
    names = {"yname": text.for_terminal(target), "xname": [text.for_terminal(name) for name in table.index]}
    summary = Summary()
    summary.add_table_2cols(
        results,
        f"{kind} Regression Results",
        _model_cells(model, kind),
        (_likelihood_cells if is_logit else _fit_cells)(model),
        **names,
    )
    summary.add_table_params(results, alpha=round(1 - model.options.confidence, 10), use_t=not is_logit, **names)
    if residuals := None if is_logit else _residual_cells(model):
        summary.add_table_2cols(results, "", *residuals, **names)
    for block in summary.tables:
        _dash_missing_figures(block)
    notes = [
        *display.basis(model),
        *(f"{name}: {where}." for name, where in model.conditions.items()),
        *model.notes,
    ]
    if not is_logit:
        notes.append("As in statsmodels, AIC and BIC here do not count the variance; elsewhere they do, as in R.")
    numbered = (f"[{number}] {text.for_terminal(note)}" for number, note in enumerate(dict.fromkeys(notes), 1))
    summary.add_extra_txt(["Notes:", *(textwrap.fill(note, _WIDTH) for note in numbered)])
    return str(summary.as_text())


def _dash_missing_figures(table: Any) -> None:
    """Put a dash in each cell of a statsmodels table whose figure is withheld or infinite. The notes say why."""
    for row in table:
        is_named = row[0].data.startswith("Dep. Variable")
        for cell in row[2 if is_named else 1 :]:
            if str(cell.data).strip() in ("nan", "inf", "-inf"):
                cell.data = text.NO_NUMBER


def _model_cells(model: Model, kind: str) -> Cells:
    errors = model.covariance.kind
    return [
        ("Dep. Variable:", None),
        ("Model:", [kind]),
        ("Method:", ["MLE" if kind == "Logit" else "Least Squares"]),
        ("Date:", None),
        ("Time:", None),
        ("No. Observations:", None),
        ("Df Residuals:", [str(model.fit.df_residual)]),
        ("Df Model:", [str(model.fit.df_model)]),
        ("Covariance Type:", [_COVARIANCE_TYPES.get(errors, errors.upper())]),
    ]


def _fit_cells(model: Model) -> Cells:
    fit = model.fit
    uncentred = "" if model.centred else " (uncentered)"
    return [
        (f"R-squared{uncentred}:", [f"{fit.r2:#8.3f}"]),
        (f"Adj. R-squared{uncentred}:", [f"{fit.adj_r2:#8.3f}"]),
        ("F-statistic:", [f"{fit.f:#8.4g}"]),
        ("Prob (F-statistic):", [f"{fit.p:#6.3g}"]),
        ("Log-Likelihood:", [f"{len(model.estimates) + 1 - fit.aic / 2:#8.5g}"]),
        ("AIC:", [f"{fit.aic - 2:#8.4g}"]),
        ("BIC:", [f"{fit.bic - math.log(model.n):#8.4g}"]),
    ]


def _likelihood_cells(model: Model) -> Cells:
    fit = model.fit
    return [
        ("Pseudo R-squ.:", [f"{fit.pseudo_r2:#6.4g}"]),
        ("Log-Likelihood:", [f"{-fit.deviance / 2:#8.5g}"]),
        ("LL-Null:", [f"{-fit.null_deviance / 2:#8.5g}"]),
        (f"{'Wald' if model.covariance.robust else 'LLR'} p-value:", [f"{fit.p:#6.4g}"]),
        ("AIC:", [f"{fit.aic:#8.5g}"]),
        ("BIC:", [f"{fit.bic:#8.5g}"]),
    ]


def _residual_cells(model: Model) -> tuple[Cells, Cells] | None:
    """The left and right halves of the block on residuals; None where they cannot be worked out."""
    from statsmodels.stats import stattools

    if model.exact or not model.columns or model.n < _FEWEST_FOR_OMNIBUS or why_not("residuals", model):
        return None
    rows = model.rows
    residuals = rows.weighted_residuals[order_in(rows, model.choices.preparing.order)]
    with warnings.catch_warnings(action="ignore"):  # SciPy warns of any sample under 20
        omnibus, omnibus_p = stattools.omni_normtest(residuals)
    jarque_bera, jarque_bera_p, skew, kurtosis = stattools.jarque_bera(residuals)
    condition = model.column_space.uncentred_condition_number()
    left = {"Omnibus:": omnibus, "Prob(Omnibus):": omnibus_p, "Skew:": skew, "Kurtosis:": kurtosis}
    right = {
        "Durbin-Watson:": f"{stattools.durbin_watson(residuals):#8.3f}",
        "Jarque-Bera (JB):": f"{jarque_bera:#8.3f}",
        "Prob(JB):": f"{jarque_bera_p:#8.3g}",
        "Cond. No.": f"{condition:#8.3g}",
    }
    left_cells: Cells = [(name, [f"{value:#6.3f}"]) for name, value in left.items()]
    right_cells: Cells = [(name, [cell]) for name, cell in right.items()]
    return left_cells, right_cells
