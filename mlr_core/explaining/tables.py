"""A model's tables, built once for the app, the terminal and every document."""

from collections.abc import Callable
from dataclasses import replace

from mlr_core.analysis.model import Model
from mlr_core.data import capabilities
from mlr_core.explaining.anova import ANOVA_METHOD, LACK_OF_FIT_METHOD, anova
from mlr_core.explaining.sentences import ASSOCIATION, sentences
from mlr_core.explaining.shares import Shares
from mlr_core.explaining.standardised import standardised
from mlr_core.explaining.summaries import shape_sentence
from mlr_core.model.checks import ReportCard
from mlr_core.model.checks.collinearity import VIF_METHOD, vif_by_term
from mlr_core.model.fitting import describing
from mlr_core.model.printing import display, naming
from mlr_core.model.printing.document import Column, Table
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.model.printing.tables import coefficient_table, unless_withheld


def terms_title(model: Model) -> str:
    """The heading of the table that tests each whole term."""
    return "Analysis of variance" if capabilities.supports("sums_of_squares", model) else "Tests of the terms"


def terms_table(model: Model, shares: Shares | None = None, vif: bool = False) -> Table:
    """The `anova_table` or, for a model without sums of squares, each whole term's Wald test in its place."""
    if capabilities.supports("sums_of_squares", model):
        return anova_table(model, shares, vif)
    tests = model.term_tests
    columns = [
        Column("Term", [naming.term(model, name) for name in model.terms]),
        Column("df", tests.df.tolist(), "number"),
        Column(model.family.joint_symbol, model.family.joint_statistic(tests.f, tests.df).tolist(), "statistic"),
        Column(display.p_heading(model), unless_withheld(tests.p, tests.withheld), "p"),
    ]
    notes = ["Each is Wald's test of a whole term after all others, ignoring interactions that contain it (Type II)."]
    if shares is not None:
        columns.append(Column(f"Share of {describing.shared_r2_name(model)}", shares.r2.tolist(), "percent"))
        notes.append(shares.method)
    if vif or shares is not None:
        columns.append(Column("VIF", vif_by_term(model).tolist(), "statistic"))
        notes.append(VIF_METHOD)
    return Table(columns, f"Tests of the terms for {naming.event(model)}", [*notes, *display.basis(model)])


def anova_table(model: Model, shares: Shares | None = None, vif: bool = False) -> Table:
    """The analysis of variance. With `vif` it also has each term's VIF, and with `shares` that and its share of R²."""
    table = anova(model)
    below_terms = table.source.iloc[1 + len(model.terms) :].tolist()
    tested = table.iloc[:-2]
    untested = ["", ""]
    f_values, p_values = [*tested.f, *untested], [*tested.p, *untested]
    if has_lack_of_fit := "Lack of fit" in below_terms:
        f_values[-4] = p_values[-4] = ""  # the residual's row
    columns = [
        Column("Source", ["Model", *(naming.term(model, name) for name in model.terms), *below_terms]),
        Column("df", table.df.tolist(), "number"),
        Column("Sequential SS", table.sequential.tolist(), "number"),
        Column("Adjusted SS", table.adjusted.tolist(), "number"),
        Column("Mean square", [*table.mean_square.iloc[:-1], ""], "number"),
        Column("Robust F" if model.covariance.robust else "F", f_values, "statistic"),
        Column(display.p_heading(model), unless_withheld(p_values, table.withheld), "p"),
    ]
    notes = [ANOVA_METHOD]
    if has_lack_of_fit:
        notes += filter(None, [LACK_OF_FIT_METHOD, table.withheld.iloc[-3]])
    untested = [""] * len(below_terms)
    if shares is not None:
        heading = f"Share of {describing.shared_r2_name(model)}"
        columns.append(Column(heading, [shares.r2.sum(), *shares.r2, *untested], "percent"))
        notes.append(shares.method)
    if vif or shares is not None:
        columns.append(Column("VIF", ["", *vif_by_term(model), *untested], "statistic"))
        notes.append(VIF_METHOD)
    return Table(columns, f"Analysis of variance of {naming.target(model)}", [*notes, *display.basis(model)])


def words_table(model: Model) -> Table:
    """A sentence for each coefficient, and one for each folded term."""
    folded = naming.folded(model)
    (names, estimates, _, _, p, odds_ratios, *_) = coefficient_table(model).columns
    if capabilities.supports("odds_ratios", model):
        estimates = odds_ratios
    owners = {place: name for name, places in folded.items() for place in places}
    places = [place for place in range(len(model.columns)) if place not in owners]
    said = sentences(model, places).values()
    rows = {
        index: (names.cells[index], estimates.cells[index], p.cells[index], words)
        for index, words in zip(places, said, strict=True)
    }
    for index in _at_zero(model).intersection(rows):
        rows[index] = (naming.coefficient(model, model.columns[index]), "", "", rows[index][-1])
    for name, term_places in folded.items():
        tests = model.term_tests
        term_p: float | str = ""
        if name in tests.index:
            [term_p] = unless_withheld([tests.p[name]], [tests.withheld[name]])
        rows[term_places[0]] = (naming.folded_name(model, name), "", term_p, shape_sentence(model, name))
    lines = [rows[index] for index in sorted(rows)]
    lines += [(term.heading, "", "", term.meaning) for term in describing.unlisted_terms(model)]
    templates = (names, estimates, p, Column("In words", []))
    columns = [replace(column, cells=[line[index] for line in lines]) for index, column in enumerate(templates)]
    return Table(columns, notes=[ASSOCIATION, *display.basis(model)])


def _at_zero(model: Model) -> set[int]:
    """The coefficients that hold only where another number is zero. Their sentences speak of a typical value."""
    crossed = [set(column.parts) for column in model.columns if len(column.parts) > 1]
    places = set()
    for place, column in enumerate(model.columns):
        parts = set(column.parts)
        for product in crossed:
            is_inside = bool(parts) and parts < product
            if is_inside and any(level is None for _, level in product - parts):
                places.add(place)
    return places


def explained_coefficients(model: Model) -> Table:
    """Each coefficient's figures beside its sentence."""
    scaled = standardised(model).estimate.reindex(model.coefficients.index)
    columns = [
        *coefficient_table(model).columns,
        Column("Standardised", scaled.tolist(), "fraction"),
        Column("In words", list(sentences(model).values())),
    ]
    notes = [ASSOCIATION, *display.basis(model), *map(naming.relabelling(model), model.notes)]
    return Table(columns, f"Coefficients of {naming.fitted_scale(model, unit=True)}", list(dict.fromkeys(notes)))


def fit_table(model: Model) -> Table:
    """The figures of fit, each with what it means."""
    figures = _likelihood_figures(model) if model.family.gives_probabilities else _least_squares_figures(model)
    names, values, meanings = zip(
        ("Rows", model.n, "In use when the model was fitted."),
        *figures,
        ("BIC", model.fit.bic, "Lower is better. It charges more for each coefficient than AIC does."),
        strict=True,
    )
    columns = [Column("Figure", names), Column("Value", values, "number"), Column("Meaning", meanings)]
    return Table(columns, "Fit", list(dict.fromkeys([model.equation(12), *display.basis(model), *model.notes])))


def _least_squares_figures(model: Model) -> list[tuple[str, float, str]]:
    fit = model.fit
    target = naming.target(model)
    uncentred = "" if model.centred else " (uncentred)"
    of_a_row = " of a row of weight 1" if model.design.weights else ""
    error = model.prediction_error
    return [
        (f"R²{uncentred}", fit.r2, f"The share of the {quantity_of(model).variation} that the model accounts for."),
        (f"Adjusted R²{uncentred}", fit.adj_r2, "R² less a charge for each coefficient."),
        ("Residual standard deviation", fit.sigma, f"The scatter{of_a_row} around the fit, in units of {target}."),
        ("Prediction error (RMSE)", error.rmse, f"The typical miss on new rows: {error.method}."),
        ("AIC", fit.aic, "Lower is better. It counts the variance as a parameter, as R does."),
    ]


def _likelihood_figures(model: Model) -> list[tuple[str, float, str]]:
    fit = model.fit
    error = model.prediction_error
    return [
        ("Share of events", model.moments(model.target)[0], f"The share of the rows where {naming.happening(model)}."),
        ("AUC on new rows", error.auc, f"{display.AUC_MEANING} Method: {error.method}."),
        ("Log loss on new rows", error.log_loss, display.LOG_LOSS_MEANING),
        ("Brier score on new rows", error.brier, "The mean squared error of the probabilities. Lower is better."),
        ("Deviance", fit.deviance, "The misfit that the model leaves."),
        ("Null deviance", fit.null_deviance, "The misfit without any term."),
        ("McFadden's R²", fit.pseudo_r2, "The share of the null deviance that the terms remove."),
        ("AIC", fit.aic, "Lower is better. It is the deviance plus a charge for each coefficient."),
    ]


def checks_table(model: Model) -> Table:
    """The report card, with a row for each assumption."""
    return card_table(model.report_card, naming.relabelling(model))


def card_table(card: ReportCard, relabel: Callable[[str], str] = str) -> Table:
    """A report card as a table, with its sentences passed through `relabel`."""
    checks = card.checks
    evidence = [relabel("; ".join(check.evidence)) for check in checks]
    columns = [
        Column("Check", [check.title for check in checks]),
        Column("Verdict", [check.standing for check in checks], tones=[check.verdict for check in checks]),
        Column("Finding", [relabel(check.message) for check in checks]),
        Column("Evidence", evidence, tones=["quiet" for _ in checks]),
    ]
    return Table(columns, "Assumption checks")
