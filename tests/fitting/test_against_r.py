"""R's lm, car and sandwich as the oracle, on models where conventions matter."""

import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mlr_core import Study
from tests.tables import mixed

pytestmark = pytest.mark.needs("Rscript")
CLUSTERED = "vcovCL(m, ~firm, type = 'HC1')"
CASES = [
    ("y ~ a + log(b) + g + h", {}, "vcov(m)"),
    ("y ~ a + I(a^2) + g * c", {}, "vcov(m)"),
    ("log(y) ~ sqrt(c) + g * h * a", {}, "vcov(m)"),
    ("y ~ (a + b + h)^2", {"weights": "w"}, "vcov(m)"),
    ("y ~ a + g + h - 1", {}, "vcov(m)"),
    ("y ~ 0 + a * b", {}, "vcov(m)"),
    *(("y ~ b + a * g", {"se": f"hc{i}", "weights": "w"}, f"vcovHC(m, 'HC{i}')") for i in range(4)),
    ("y ~ a + b + g", {"cluster": "firm"}, CLUSTERED),
    ("y ~ a + b + g", {"cluster": "firm", "weights": "w"}, CLUSTERED),
    ("y ~ a + b + g", {"se": "hac", "lags": 5}, "NeweyWest(m, 5, prewhite = FALSE)"),
    ("y ~ a + h", {"se": "hac", "lags": 3, "order": "c"}, "NeweyWest(m, 3, order.by = d$c, prewhite = FALSE)"),
]


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("r")
    mixed(180).to_csv(folder / "d.csv", index=False)
    script = ["library(car); library(sandwich); d <- read.csv('d.csv', stringsAsFactors = TRUE)"]
    script.append("say <- function(x) cat(sprintf('%.17g', na.omit(x)), '\\n')")
    for formula, options, covariance in CASES:
        script.append(f"m <- lm({formula}, d, weights = {options.get('weights', 'NULL')}); v <- {covariance}")
        script.append("say(coef(m)); say(sqrt(diag(v))); say(Anova(m, vcov. = v)$F); say(as.matrix(vif(m))[, 1])")
        script.append("s <- summary(m); say(c(s$r.squared, s$adj.r.squared, s$sigma, AIC(m), BIC(m)))")
    (folder / "answers.R").write_text("\n".join(script))
    done = subprocess.run(["Rscript", "answers.R"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    lines = [np.array(line.split(), dtype=float) for line in done.stdout.splitlines()]
    return [lines[start : start + 5] for start in range(0, len(lines), 5)]


def test_every_case_agrees_with_r(answers):
    for (formula, options, _), (estimates, errors, f, gvif, fit) in zip(CASES, answers, strict=True):
        model = Study(mixed(180), formula=formula, **options).fit()
        ours = model.fit
        close = {"rtol": 1e-8, "err_msg": f"{formula} {options}"}
        assert_allclose(model.coefficients.estimate, estimates, **close)
        assert_allclose(model.coefficients.se, errors, **close)
        assert_allclose(model.term_tests.f, f, **close)
        assert_allclose(model.term_tests.gvif, gvif, **close)
        assert_allclose([ours.r2, ours.adj_r2, ours.sigma, ours.aic, ours.bic], fit, **close)
