"""The lines that fit a logistic model: by `glm` in R, and by statsmodels' `GLM` in Python.

Both iterate further than they would by default, so that their figures agree with the model's to many digits.
"""

from mlr_core.exports.scripts.table import ScriptTable
from mlr_core.exports.source_code import literal
from mlr_core.model.fitting.covariance import LEVERAGE_POWERS
from mlr_core.model.fitting.rows import FULL_LEVERAGE

_R_GLM = "fit <- glm({formula}, binomial, {data}{weights}control = list(epsilon = 1e-13, maxit = 100))"

_R_CENTRED = """\
# These columns are large next to their spread, so they are fitted centred, and `back` undoes that.
X <- model.matrix(formula, data)
centre <- c(0, colMeans(X)[-1])
{fit}
back <- diag(ncol(X))
back[1, -1] <- -centre[-1]
estimate <- setNames(drop(back %*% coef(fit)), colnames(X))
se <- sqrt(diag(back %*% {covariance} %*% t(back)))"""

_R_PLAIN = """\
{fit}
estimate <- na.omit(coef(fit))
se <- sqrt(diag({covariance}))[names(estimate)]"""

_R_RESULTS = """\
results <- cbind(estimate, se, z = estimate / se, p = 2 * pnorm(-abs(estimate / se)))
margin <- qnorm((1 + {level}) / 2) * se
print(cbind(results, odds_ratio = exp(estimate), low = exp(estimate - margin), high = exp(estimate + margin)))
probability <- fitted(fit)  # of the event, in each row"""

_PYTHON_FIT = """\
fit = sm.GLM(y, X, sm.families.Binomial(){weights}).fit(tol=1e-13{errors})
probability = fit.fittedvalues  # of the event, in each row"""

_PYTHON_LEVERAGE = """\
# {kind} by hand, since statsmodels has only HC0 for a logistic model. A row with leverage 1 adds nothing.
bread = np.asarray(fit.cov_params())
leverage = (X @ bread * X.to_numpy()).sum(axis=1) * fit.model.var_weights * probability * (1 - probability)
scale = ((1 - leverage) ** -{power}).where(leverage < {full}, 0).to_numpy()
half = fit.model.score_obs(fit.params) * scale[:, None] @ bread"""

_PYTHON_RESULTS = """\
results = fit.t_test({contrasts}, cov_p={covariance})
print(results.summary(xname=list(X), alpha={alpha}))
with np.errstate(over="ignore"):  # an odds ratio too large for a number shows as inf
    odds = np.exp(np.column_stack([results.effect, results.conf_int({alpha})]))
print(pd.DataFrame(odds, X.columns, ["odds ratio", "low", "high"]).to_string())"""


def r_lines(table: ScriptTable, weights: str | None, covariance: str) -> str:
    """The R code that fits `formula`, given that for the weights' name and for the covariance of the coefficients."""
    if table.ill_conditioned and table.model.intercept:
        formula = "model.frame(formula, data)[[1]] ~ 0 + sweep(X, 2, centre)"
        fit = _R_GLM.format(formula=formula, data="", weights=f"weights = data${weights}, " if weights else "")
        template = _R_CENTRED
    else:
        data = "data, na.action = na.fail, "
        fit = _R_GLM.format(formula="formula", data=data, weights=f"weights = {weights}, " if weights else "")
        template = _R_PLAIN
    fitting = template.format(fit=fit, covariance=covariance)
    return f"{fitting}\n{_R_RESULTS.format(level=table.model.options.confidence)}"


def python_lines(table: ScriptTable, errors: str) -> list[str]:
    """The Python code that fits `y` on `X`. `errors` has the arguments of `fit` for the model's kind of errors."""
    model = table.model
    kind = model.covariance.kind
    power = LEVERAGE_POWERS.get(kind, 0)
    weights = f", var_weights=data[{literal(table.weights)}]" if table.weights else ""
    lines = [_PYTHON_FIT.format(weights=weights, errors=f", {errors}" if errors and not power else "")]
    covariance = "fit.cov_params()"
    if power:
        lines.append(_PYTHON_LEVERAGE.format(kind=kind.upper(), power=power / 2, full=FULL_LEVERAGE))
        covariance = "half.T @ half"
    elif kind == "hc1":
        covariance += f" * {model.n} / {model.df_residual}"
    elif table.clusters:
        covariance += table.cluster_scale
    contrasts = "back" if table.ill_conditioned else "np.eye(X.shape[1])"
    alpha = round(1 - model.options.confidence, 10)
    return [*lines, _PYTHON_RESULTS.format(contrasts=contrasts, covariance=covariance, alpha=alpha)]
