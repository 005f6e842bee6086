"""The R script: an ordinary `lm` formula, so that R's other tools work on the fit."""

import re
from collections.abc import Iterator, Mapping, Sequence

from mlr_core.base import text
from mlr_core.choices.expressions import Node
from mlr_core.choices.expressions.spelling import Speller, helpers
from mlr_core.choices.recipe import Variable
from mlr_core.data.preparing import DesignColumn
from mlr_core.exports.equation.r import r_function
from mlr_core.exports.scripts import fixed_effects, logistic
from mlr_core.exports.scripts.table import BOUNDED, ScriptTable
from mlr_core.exports.source_code import literal, wrapped
from mlr_core.model.fitting.rows import FULL_LEVERAGE

_RESERVED = re.compile(
    r"if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA(_(integer|real|complex|character)_)?"
)
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9._]*")
# R turns a formula into text and back, which only names like these survive in every locale.
_QUOTABLE = re.compile(r"[A-Za-z0-9][ -!#-&(-\[\]-_a-~]{0,100}")

FOLDER = """\
script <- grep("^--file=", commandArgs(), value = TRUE)
folder <- if (length(script)) dirname(gsub("~+~", " ", substring(script, 8), fixed = TRUE)) else "."\
"""

_READING = """\
{variable} <- read.csv(file.path(folder, {file}), colClasses = "character", na.strings = NULL,
    check.names = FALSE)"""

_AS_NUMBERS = "data[] <- lapply(data, function(column) if (is.factor(column)) column else as.numeric(column))"

_FIT = "fit <- lm(formula, data, na.action = na.fail{options})"

_CLASSICAL = """\
results <- coef(summary(fit))
print(summary(fit))
print(confint(fit, level = {level}))"""

_ROBUST = """\
covariance <- {covariance}
results <- lmtest::coeftest(fit, covariance, df = {df})
print(results)
print(confint(results, level = {level}))"""

_SPLINE = """\
# A natural cubic spline, spanning what splines::ns does with these knots. Column j is 1 at knot j + 1, 0 at the others.
spline <- function(x, knots) do.call(cbind, lapply(knots[-1], function(knot)
    splinefun(knots, as.numeric(knots == knot), method = "natural")(x)))"""

_CENTRED = """\
# These columns are large next to their spread, so they are fitted centred, and `back` undoes that.
X <- model.matrix(formula, data)
centre <- c(0, colMeans(X)[-1])
fit <- lm(model.frame(formula, data)[[1]] ~ 0 + sweep(X, 2, centre){options})
back <- diag(ncol(X))
back[1, -1] <- -centre[-1]
estimate <- setNames(drop(back %*% coef(fit)), colnames(X))
se <- sqrt(diag(back %*% {covariance} %*% t(back)))
results <- cbind(estimate, se, t = estimate / se, p = 2 * pt(-abs(estimate / se), {df}))
print(results, digits = 10)"""


def r_script(table: ScriptTable) -> str:
    """The source of an R script that refits the model from its cleaned table, with `lm`, `glm` or fixest."""
    script = _RScript(table)
    reading = [FOLDER, reading_line("data", table.file_name), *script.renaming()]
    return "\n".join([*table.heading(needs([table])), "", *reading, *script.modelling(), *script.predicting(), ""])


def needs(tables: Sequence[ScriptTable]) -> str:
    """What must be installed to run a script of these models."""
    packages = ["fixest"] if any(table.effects for table in tables) else []
    if any(table.model.covariance.robust and not table.effects for table in tables):
        packages.append("sandwich")
    if any(table.model.covariance.robust and not (table.effects or table.is_logistic) for table in tables):
        packages.append("lmtest")
    noun = "packages" if len(packages) > 1 else "package"
    return f"R with the {noun} {text.listing(packages)}" if packages else "only R"


def reading_line(variable: str, file_name: str) -> str:
    """The line that reads a table in the script's `FOLDER`, with every cell as text."""
    return _READING.format(variable=variable, file=literal(file_name))


def model_lines(table: ScriptTable) -> list[str]:
    """The lines that lead from `data`, the model's columns as they were read, to its printed table."""
    script = _RScript(table)
    names = (literal(script.names[header]) for header in table.frame.columns)
    return [wrapped("names(data) <- c(", names, ")"), *script.modelling()]


def _is_plain(name: str) -> bool:
    """Whether R reads the name without backticks."""
    return bool(_PLAIN.fullmatch(name)) and not _RESERVED.fullmatch(name)


class _RScript:
    """Writes the parts of the R script, under column names that are safe in a formula."""

    def __init__(self, table: ScriptTable) -> None:
        self.table = table
        self.model = table.model
        self.names: dict[str, str] = {}
        """Each column's name in R, by its header in the table."""
        self._tried: set[str] = set()
        self._headers = [*table.frame.columns, *table.computed]
        for header in self._headers:
            self.names[header] = header if self._can_keep(header) else self._free_name(header)
        while clashing := self._clashing_header():
            self.names[clashing] = self._free_name(self.names[clashing])

    def _can_keep(self, header: str) -> bool:
        """Whether a formula can hold this name. fixest parses formulas its own way, so it gets only plain names."""
        return _is_plain(header) if self.table.effects else bool(_QUOTABLE.fullmatch(header))

    def _free_name(self, header: str) -> str:
        """A plain name like this one, which no column has."""
        name = re.sub(r"\W+", "_", header, flags=re.ASCII).lstrip("_")[:40].rstrip("_")
        if self.table.effects and not _is_plain(name):
            name = f"x{name}"
        while not name or name in self._headers or name in self.names.values() or name in self._tried:
            name += "x"
        self._tried.add(name)
        return name

    def _clashing_header(self) -> str | None:
        """A header whose name in R also means something else in the formula or among the coefficients."""
        table = self.table
        parts = [part for column in self.model.linear_predictor.encoded_columns for part, _ in column.parts]
        variables = {self.model.target, *parts, *(part.but(basis=0) for part in parts if part.base in table.knots)}
        calls = {self._in_formula(variable) for variable in variables} - {self.symbol(header) for header in self.names}
        # A formula looks among the columns first, and a model frame names a call such as log(x) by its text.
        taken = {name for name, _ in table.knots.values()} | {call.replace(" ", "") for call in calls}
        for header, name in self.names.items():
            if name.replace(" ", "") in taken:
                return header
        # R calls a dummy by its column and its level, so the column x1 and the level 1 of x would share a name.
        owners: dict[str, str] = {}
        for header in dict.fromkeys(table.headers.values()):
            for level in table.levels.get(header, {"": ""}).values():
                if owners.setdefault(self.symbol(header) + level, header) != header:
                    return header
        return None

    def symbol(self, header: str) -> str:
        """A column's name as R code, in backticks if it needs them."""
        name = self.names[header]
        return name if _is_plain(name) else f"`{name}`"

    def renaming(self) -> list[str]:
        """The lines that give the table's columns their names in R, where those are not the headers."""
        table = self.table
        lines = []
        for place, (header, name) in enumerate(self.names.items(), 1):
            # A byte order mark clings to the first name in some locales.
            if header not in table.computed and (name != header or (place == 1 and not table.csv.isascii())):
                lines.append(f"names(data)[{place}] <- {literal(name)}")
        return lines

    def modelling(self) -> list[str]:
        """The lines that give the columns their types, compute any others, fit the model and print its table."""
        table = self.table
        factors = [self._factor(header) for header in table.levels if header not in table.computed]
        fitting = fixed_effects.r_lines(table, self.symbol) if table.effects else self.fitting()
        return [*factors, _AS_NUMBERS, *self.computing(), "", self.formula(), fitting]

    def _factor(self, header: str) -> str:
        """The line that makes a column a factor, with the reference level first."""
        table = self.table
        column = f"data${self.symbol(header)}"
        coded = (coding for coding in table.design.codings if table.headers[coding.variable.source] == header)
        reference = next((coding.reference for coding in coded), None)
        spellings = table.levels[header]
        levels = (literal(spellings[level]) for level in sorted(spellings, key=lambda level: level != reference))
        return wrapped(f"{column} <- factor({column}, c(", levels, "))")

    def _statements(self, tree: Node, before: str, after: str = "") -> list[str]:
        """R statements that compute an expression, the last of which has its value between `before` and `after`."""

        def column(header: str) -> str:
            cells = f"data${self.symbol(header)}"
            return f"as.character({cells})" if header in self.table.levels else cells

        return Speller("r", column, literal).lines(tree, before, after)

    def _computed(self, trees: Mapping[str, Node]) -> Iterator[str]:
        """The lines that add these computed columns to `data`."""
        for header, tree in trees.items():
            assignment = f"data${self.symbol(header)} <- "
            if header in self.table.texts:
                yield from self._statements(tree, assignment)
            else:
                yield from self._statements(tree, f"{assignment}as.numeric(", ")")
            if header in self.table.levels:
                yield self._factor(header)

    def predicting(self) -> list[str]:
        """The lines that define `predict_bounded`; none unless the model is bounded."""
        equation = self.table.bounded_equation
        return [] if equation is None else ["", BOUNDED, r_function(equation, "predict_bounded")]

    def computing(self) -> list[str]:
        """The lines that add the computed columns, apply the filter and define any splines."""
        table = self.table
        lines = list(self._computed(self.table.computed))
        if table.condition:
            lines += self._statements(table.condition, "data <- data[which(rep_len(", " != 0, nrow(data))), ]")
        lines = [*helpers(lines, "r"), *lines]
        if table.knots:
            lines.append(_SPLINE)
            lines += [wrapped(f"{name} <- c(", map(repr, knots), ")") for name, knots in table.knots.values()]
        return ["", *lines] if lines else []

    def formula(self) -> str:
        """The line that sets the formula: in whole terms if R codes them as the model does, else column by column."""
        model = self.model
        candidates = model.candidates
        if self._codes_alike():
            terms = [":".join(map(self._in_formula, candidates[name].term.parts)) for name in model.asked]
        else:
            terms = [self._spelled_out(column) for column in model.columns if column.parts]
        if not model.centred:
            terms = ["0", *terms]
        elif not terms:
            terms = ["1"]
        effects = f" | {' + '.join(map(self.symbol, self.table.effects))}" if self.table.fits_by_feols else ""
        return wrapped(f"formula <- {self._value(self.model.target)} ~ ", terms, effects, " +")

    def _codes_alike(self) -> bool:
        """Whether R, given whole terms, makes the model's columns and leaves out the same ones."""
        aliases = self.model.aliases
        if self.table.has_waves:
            return False
        if self.table.effects and (aliases or len(self.model.terms) < len(self.model.asked)):
            return False
        # At the script's tolerance, `glm` would not see that a column repeats others.
        if aliases and (self.table.ill_conditioned or self.table.is_logistic or not self.model.intercept):
            return False
        return not self.model.options.each_dummy and all(len(alias.column.parts) == 1 for alias in aliases)

    def _value(self, variable: Variable) -> str:
        """The R expression for a variable, with its transform, scaling, spline or power."""
        value = variable.function.r.format(x=self.symbol(self.table.header(variable)))
        scaling = self.table.scaling(variable)
        if scaling:
            centre, scale = scaling
            value = f"scale({value}, {centre!r}, {scale!r})"
        if variable.function.time_term == "fourier":
            return self.table.wave(variable, value) or value
        if variable.spline:
            value = f"spline({value}, {self.table.knots[variable.base][0]})"
            return f"{value}[, {variable.basis}]" if variable.basis else value
        return value if variable.power == 1 else f"{value}^{variable.power}"

    def _in_formula(self, variable: Variable) -> str:
        return self._value(variable) if variable.power == 1 else f"I({self._value(variable)})"

    def _spelled_out(self, column: DesignColumn) -> str:
        """One column of the design matrix as a term of the formula."""
        factors = []
        for variable, level in column.parts:
            value = self._value(variable)
            factors.append(value if level is None else f"({value} == {self.table.level(variable, level)})")
        if len(factors) > 1:
            return f"I({' * '.join(factors)})"
        [(variable, level)] = column.parts
        return self._in_formula(variable) if level is None else f"as.numeric{factors[0]}"

    def fitting(self) -> str:
        """The lines that fit the model and print its table."""
        table = self.table
        model = self.model
        if table.is_logistic:
            return logistic.r_lines(table, table.weights and self.symbol(table.weights), self._covariance())
        is_centred = table.ill_conditioned and model.intercept
        options = ""
        if table.weights:
            # Given the data, `lm` looks among its columns first, where one might be called data.
            prefix = "data$" if is_centred else ""
            options += f", weights = {prefix}{self.symbol(table.weights)}"
        if table.ill_conditioned:
            options += ", tol = 1e-14"
        printing = _ROBUST if model.covariance.robust else _CLASSICAL
        code = _CENTRED if is_centred else f"{_FIT}\n{printing}"
        errors = {"covariance": self._covariance(), "df": model.covariance.df, "level": model.options.confidence}
        return code.format(options=options, **errors)

    def _covariance(self) -> str:
        """The R expression for the covariance of the coefficients."""
        table = self.table
        covariance = self.model.covariance
        clusters = [f"data${self.symbol(header)}" for header in table.clusters]
        if len(clusters) == 1:
            return f'sandwich::vcovCL(fit, cluster = {clusters[0]}, type = "{"HC0" if table.is_logistic else "HC1"}")'
        if clusters:
            unscaled = f'sandwich::vcovCL(fit, cluster = list({", ".join(clusters)}), type = "HC0", cadjust = FALSE)'
            return f"({unscaled}{table.cluster_scale})"
        if covariance.kind == "hac":
            return f"sandwich::NeweyWest(fit, lag = {covariance.lags}, prewhite = FALSE, adjust = FALSE)"
        if table.leverage_power:
            return (
                f"sandwich::vcovHC(fit, omega = function(residuals, leverage, df)  # {covariance.kind.upper()}, "
                "where a row with leverage 1 adds nothing\n"
                f"    ifelse(leverage < {FULL_LEVERAGE}, residuals^2 / (1 - leverage)^{table.leverage_power}, 0))"
            )
        return f'sandwich::vcovHC(fit, type = "{covariance.kind.upper()}")' if covariance.robust else "vcov(fit)"
