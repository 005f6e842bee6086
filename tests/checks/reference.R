# Prints R's diagnostics as JSON. Arguments: a CSV file, then a formula and a weights column (or "-") for each model.
suppressMessages({library(car); library(lmtest); library(jsonlite)})
arguments <- commandArgs(TRUE)
table <- na.omit(read.csv(arguments[1], stringsAsFactors = TRUE))
figures <- function(test) unname(c(test$statistic, test$p.value))

diagnose <- function(formula, weights) {
  table$weight <- if (weights == "-") 1 else table[[weights]]
  model <- lm(as.formula(formula), table, weights = weight)
  # lmtest ignores or refuses weights, so it gets the model with every row multiplied by the root of its weight.
  x <- model.matrix(model); w <- weights(model); y <- model.response(model.frame(model)); f <- fitted(model)
  plain <- lm(I(sqrt(w) * y) ~ 0 + I(sqrt(w) * x))
  if (weights == "-") {
    plain <- lm(as.formula(formula), table)
    pagan <- if (ncol(x) > 1) bptest(plain) else bptest(plain, ~x, data = data.frame(x = x[, 1], row.names = rownames(x)))
    reset <- figures(resettest(plain))
  } else {
    pagan <- bptest(plain, ~ 0 + x, data = table)
    both <- anova(lm(y ~ 0 + x, weights = w), lm(y ~ 0 + x + I(f^2) + I(f^3), weights = w))
    reset <- c(both$F[2], both$`Pr(>F)`[2])
  }
  list(
    tests = list(breusch_pagan = figures(pagan), reset = reset, breusch_godfrey = figures(bgtest(plain)),
                 shapiro_wilk = figures(shapiro.test(weighted.residuals(model)))),
    durbin_watson = unname(dwtest(plain)$statistic), cooks_d = unname(cooks.distance(model)),
    leverage = unname(hatvalues(model)), studentized = unname(rstudent(model)), dfbetas = unname(dfbetas(model)),
    gvif = if (length(labels(terms(model))) > 1) unname(as.matrix(suppressMessages(suppressWarnings(vif(model))))[, 1]))
}

cases <- matrix(arguments[-1], 2)
cat(toJSON(lapply(seq_len(ncol(cases)), function(i) diagnose(cases[1, i], cases[2, i])), digits = I(15), null = "null"))
