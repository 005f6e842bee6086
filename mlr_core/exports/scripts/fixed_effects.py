"""The lines that fit a model with absorbed effects: by fixest in R, and by pyfixest in Python.

`feols` does the whole fit where it has the model's errors. Otherwise the library only takes the effects out of every
column, and the script spells out least squares and the sandwich, with `half` as the rows' shares of the coefficients.
"""

from collections.abc import Callable

from mlr_core.exports.scripts.table import ScriptTable
from mlr_core.exports.source_code import literal, wrapped
from mlr_core.model.fitting.covariance import LEVERAGE_POWERS
from mlr_core.model.fitting.rows import FULL_LEVERAGE

_BY_HAND = "# feols cannot give this model's table, so the effects are taken out first and the rest is spelt out."

_R_FEOLS = """\
fit <- fixest::feols(formula, data, vcov = {errors}{weights}, fixef.tol = 1e-10)
results <- fixest::coeftable(fit)
print(summary(fit))
print(confint(fit, level = {level}))"""

_R_BY_HAND = """\
w <- {weights}
columns <- cbind(model.frame(formula, data)[[1]], model.matrix(formula, data)[, -1, drop = FALSE])
within <- fixest::demean(columns, data[c({effects})], weights = w, tol = 1e-10, iter = 100000)
fit <- lm.wfit(within[, -1, drop = FALSE], within[, 1], w, tol = 1e-14)
root <- backsolve(qr.R(fit$qr), diag(fit$rank))
half <- (qr.Q(fit$qr) * sqrt(w) * fit$residuals) %*% t(root)
{covariance}
estimate <- coef(fit)
se <- sqrt(diag(covariance))
results <- cbind(estimate, se, t = estimate / se, p = 2 * pt(-abs(estimate / se), {df}))
print(results, digits = 10)"""

_R_COVARIANCES = {
    "classical": "covariance <- tcrossprod(root) * sum(w * fit$residuals^2) / {df}",
    "white": "covariance <- crossprod(half){scale}",
    "leverage": (
        "leverage <- rowSums(qr.Q(fit$qr)^2) + w / ave(w, {effect}, FUN = sum)\n"
        "covariance <- crossprod(half * ifelse(leverage < {full}, (1 - leverage)^-{power}, 0))"
    ),
    "one_cluster": "covariance <- crossprod(rowsum(half, {0})){scale}",
    "two_clusters": (
        "meat <- function(...) crossprod(rowsum(half, paste(...)))\n"
        "covariance <- (meat({0}) + meat({1}) - meat({0}, {1})){scale}"
    ),
    "hac": (
        "padding <- matrix(0, {lags}, ncol(half))  # Bartlett's weights amount to sums over moving windows\n"
        "windows <- na.omit(stats::filter(rbind(padding, half, padding), rep(1, {lags} + 1), sides = 1))\n"
        "covariance <- crossprod(as.matrix(windows)) / ({lags} + 1)"
    ),
}

_PYTHON_FEOLS = """\
names = [f"x{{place}}" for place in range(X.shape[1])]  # plain names, which a formula can hold
{frame}
formula = f"y ~ {{' + '.join(names)}} | {effects}"
fit = pf.feols(formula, frame, vcov={errors}{weights}, demeaner=pf.MapDemeaner(fixef_tol=1e-10))
results = fit.tidy(alpha={alpha}).rename(dict(zip(names, X)))
print(results.to_string())"""

_PYTHON_BY_HAND = """\
w = {weights}
effects = data[[{effects}]].to_numpy(np.uint64) - 1
within, _ = pf.estimation.demean(np.column_stack([y, X]), effects, w, tol=1e-10)
within *= np.sqrt(w)[:, None]
q, r = np.linalg.qr(within[:, 1:])
root = np.linalg.inv(r)
estimate = root @ q.T @ within[:, 0]
residuals = within[:, 0] - within[:, 1:] @ estimate
half = pd.DataFrame(q * residuals[:, None] @ root.T, index=data.index)
{covariance}
results = pd.DataFrame({{"Estimate": estimate, "Std. Error": np.sqrt(np.diag(covariance))}}, index=X.columns)
results["t value"] = results["Estimate"] / results["Std. Error"]
results["Pr(>|t|)"] = 2 * stats.t.sf(results["t value"].abs(), {df})
print(results.to_string())"""

_PYTHON_COVARIANCES = {
    "classical": "covariance = root @ root.T * (residuals @ residuals) / {df}",
    "white": "covariance = half.T @ half{scale}",
    "leverage": (
        'leverage = (q**2).sum(axis=1) + w / pd.Series(w, index=data.index).groupby({effect}).transform("sum")\n'
        "half = half.mul(((1 - leverage) ** -{power}).where(leverage < {full}, 0), axis=0)\n"
        "covariance = half.T @ half"
    ),
    "one_cluster": "sums = half.groupby({0}).sum()\ncovariance = sums.T @ sums{scale}",
    "two_clusters": (
        "a, b, both = (half.groupby(by).sum() for by in ({0}, {1}, [{0}, {1}]))\n"
        "covariance = (a.T @ a + b.T @ b - both.T @ both){scale}"
    ),
    "hac": (
        "# Bartlett's weights amount to sums over moving windows.\n"
        "windows = np.array([np.convolve(half[column], np.ones({lags} + 1)) for column in half])\n"
        "covariance = windows @ windows.T / ({lags} + 1)"
    ),
}


def r_lines(table: ScriptTable, symbol: Callable[[str], str]) -> str:
    """The R code that fits `formula`. `symbol` gives a column's name in R, which must be a plain one."""
    model = table.model
    if table.fits_by_feols:
        errors = '"hetero"' if model.covariance.robust else '"iid"'
        if table.clusters:
            errors = "~" + " + ".join(map(symbol, table.clusters))
        weights = f", weights = ~{symbol(table.weights)}" if table.weights else ""
        return _R_FEOLS.format(errors=errors, weights=weights, level=model.options.confidence)
    code = _R_BY_HAND.format(
        weights=f"data${symbol(table.weights)}" if table.weights else "rep(1, nrow(data))",
        effects=", ".join(literal(symbol(header)) for header in table.effects),
        covariance=_covariance(table, _R_COVARIANCES, lambda header: f"data${symbol(header)}"),
        df=model.covariance.df,
    )
    return f"{_BY_HAND}\n{code}"


def python_lines(table: ScriptTable) -> str:
    """The Python code that fits `y` on `X`."""
    model = table.model

    def column(header: str) -> str:
        return f"data[{literal(header)}]"

    if not table.fits_by_feols:
        code = _PYTHON_BY_HAND.format(
            weights=f"{column(table.weights)}.to_numpy(copy=True)" if table.weights else "np.ones(len(data))",
            effects=", ".join(map(literal, table.effects)),
            covariance=_covariance(table, _PYTHON_COVARIANCES, column),
            df=model.covariance.df,
        )
        return f"{_BY_HAND}\n{code}"
    groups = dict.fromkeys([*table.effects, *table.clusters])
    names = {header: f"group{place}" for place, header in enumerate(groups, 1)}
    assigned = ["y=y", *(f"{name}={column(header)}.astype(int)" for header, name in names.items())]
    if table.weights:
        assigned.append(f"w={column(table.weights)}")
    errors = '"hetero"' if model.covariance.robust else '"iid"'
    if table.clusters:
        errors = f'{{"CRV1": "{" + ".join(names[header] for header in table.clusters)}"}}'
    return _PYTHON_FEOLS.format(
        frame=wrapped("frame = X.set_axis(names, axis=1).assign(", assigned, ")"),
        effects=" + ".join(names[header] for header in table.effects),
        errors=errors,
        weights=', weights="w"' if table.weights else "",
        alpha=round(1 - model.options.confidence, 10),
    )


def _covariance(table: ScriptTable, templates: dict[str, str], column: Callable[[str], str]) -> str:
    """The code for the model's kind of errors, from one language's templates."""
    model = table.model
    covariance = model.covariance
    kind = covariance.kind
    if kind == "cluster":
        template = templates["one_cluster" if len(table.clusters) == 1 else "two_clusters"]
        return template.format(*map(column, table.clusters), scale=table.cluster_scale)
    if power := LEVERAGE_POWERS.get(kind):
        return templates["leverage"].format(effect=column(table.effects[0]), full=FULL_LEVERAGE, power=power / 2)
    if kind in LEVERAGE_POWERS:
        return templates["white"].format(scale=f" * {model.n} / {model.df_residual}" if kind == "hc1" else "")
    return templates[kind].format(df=model.df_residual, lags=covariance.lags)
