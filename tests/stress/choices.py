"""Random Recipes, and all that the library can do with one."""

import io
from contextlib import suppress

import numpy as np
import pandas as pd

from mlr_app.views.predict import profiler
from mlr_core import explaining, validation
from mlr_core.analysis.study import Study
from mlr_core.base.errors import MlrError, TooFewRowsError
from mlr_core.charts import checks as check_charts
from mlr_core.charts import explaining as explaining_charts
from mlr_core.charts.selection import finding_chart
from mlr_core.choices.recipe import DATE_PARTS, Recipe, Term, Variable
from mlr_core.choices.recipe.search import CRITERION_LABELS, METHOD_LABELS
from mlr_core.comparing.change import coefficient_changes
from mlr_core.data import capabilities
from mlr_core.explaining import tables
from mlr_core.explaining.outcomes import errors_sentence
from mlr_core.exports.items import Context, Question
from mlr_core.exports.model_file import load_model, model_bytes
from mlr_core.exports.report import Report
from mlr_core.exports.report.contents import section_for
from mlr_core.exports.resuming import rerun
from mlr_core.exports.scoring import Scoring, write_scored
from mlr_core.exports.validation_tables import table_of
from mlr_core.model import checks
from mlr_core.questions.reference_grid import askable
from mlr_core.validation.remedies import Remedies
from mlr_core.validation.review import Review


def random_study(random, table):
    """A study that can be fitted, grown by one random change after another; None if no column can be the target."""
    numbers = [name for name, kind in table.kinds.items() if kind == "number"]
    if not numbers:
        return None
    target = numbers[-1] if random.random() < 0.7 else random.choice(numbers)
    study, fitted = Study(table, target), None
    for _ in range(random.randint(1, 12)):
        with suppress(MlrError):
            changed = study.with_recipe(_changed(random, study))
            assert changed.fitter
            study = changed
            fitted = study if study.model else None
    return fitted


def _changed(random, study):
    recipe, table, pick = study.recipe, study.table, random.choice
    column, names = pick(list(table.kinds)), list(table.kinds)
    levels = [str(level) for level in table.frame[column].dropna().unique()[:30]] or ["none"]

    def variable(name):
        transforms = list(DATE_PARTS) if table.kinds[name] == "date" else (None, None, None, "log", "sqrt", "scale")
        return Variable(column=name, transform=pick(transforms), power=pick([1, 1, 1, 1, 2, 3]))

    def term():
        return Term.over(*(variable(pick(names)) for _ in range(pick([1, 1, 2, 2, 3]))))

    def some(values):
        return tuple(random.sample(values, random.randint(0, min(len(values), 4))))

    changes = [
        lambda: recipe.with_preparing(target_transform=pick(["log", "sqrt"])),
        lambda: recipe.with_preparing(terms=tuple(map(Term.over, some(names)))),
        lambda: recipe.with_preparing(extra_terms=(*recipe.preparing.extra_terms, term())),
        lambda: recipe.with_preparing(extra_terms=(*recipe.preparing.extra_terms, Term.over(column, pick(names)))),
        lambda: recipe.with_preparing(missing=pick(["median", "mean"])),
        lambda: recipe.with_preparing(outliers="iqr", fence_multiplier=pick([0.5, 1.5, 3])),
        lambda: recipe.with_preparing(excluded_rows=some(table.frame.index.tolist())),
        lambda: recipe.with_preparing(test_size=pick([0.01, 0.2, 0.5, 0.9]), seed=random.randrange(9)),
        lambda: recipe.with_preparing(**{pick(["weights", "order"]): column}),
        lambda: recipe.with_preparing(cluster=column).with_modelling(se="cluster"),
        lambda: recipe.with_rule(column, role=pick(["use", "aside"])),
        lambda: recipe.with_rule(column, categorical=True),
        lambda: recipe.with_rule(column, ranks=tuple(levels)),
        lambda: recipe.with_rule(column, reference=pick(levels)),
        lambda: recipe.with_rule(column, merge_below=pick([2, 5, 15, 1000])),
        lambda: recipe.with_rule(column, transform=pick(["log", "sqrt", "scale"])),
        lambda: recipe.with_rule(column, missing=pick(["drop", "median", "mode", "level"])),
        lambda: recipe.with_modelling(intercept=False),
        lambda: recipe.with_modelling(each_dummy=True, off=()),
        lambda: recipe.with_modelling(se=pick(["hc0", "hc1", "hc2", "hc3", "hac"]), lags=pick([None, 0, 3, 500])),
        lambda: recipe.with_modelling(alpha=pick([1e-9, 0.1, 0.99]), confidence=pick([0.01, 0.9, 0.999999])),
        lambda: recipe.with_modelling(solver="gradient"),
        lambda: recipe.with_modelling(off=tuple(name for name in study.terms if random.random() < 0.6), by_hand=True),
        lambda: _search(random, study).recipe,
        lambda: study.select("auto").recipe,
    ]
    return pick(changes)()


def _search(random, study, method=None):
    method, criterion = method or random.choice(list(METHOD_LABELS)), random.choice([None, *CRITERION_LABELS])
    keep = [name for name in study.terms if random.random() < 0.1]
    return study.select(method, criterion=criterion, keep=keep, seconds=0.2)


def fit(random, study):
    model, fresh = study.model, Study(study.table, recipe=Recipe.model_validate_json(study.recipe.model_dump_json()))
    pd.testing.assert_frame_equal(model.coefficients, fresh.model.coefficients)
    assert np.isfinite(model.estimates).all() and not model.coefficients.index.has_duplicates
    assert -1e-9 <= model.family.r2(model.fit) <= 1
    return model.term_tests, model._repr_html_(), repr(model), study.entering(), study.notes(), study.holdout()


def check(random, study):
    card = study.model.report_card
    pictures = [each.chart.to_json() for name in checks.TITLES for each in check_charts.figures_for(study.model, name)]
    return repr(card), [each.evidence for each in card.checks], card.notes, len(pictures)


def remedy(random, study):
    remedies, before, said = Remedies(study), Review.of(study.model), []
    for each in {each.label: each for name in study.family.checks for each in remedies[name]}.values():
        with suppress(MlrError):
            outcome = Review.of(study.with_recipe(each.recipe).model)
            said += [each.label, each.why, before.changed_figures(outcome), before.changed_checks(outcome)]
            said.append(coefficient_changes(before.fit, outcome.fit))
    return said


def search(random, study):
    said = []
    for method in METHOD_LABELS:
        with suppress(MlrError):
            found = _search(random, study, method)
            said += [found.summary, found.notes, [step.sentence for step in found.steps]]
            assert study.with_recipe(found.recipe).model.terms == found.model.terms
    return said


def advise(random, study):
    said = []
    for each in study.suggest():
        with suppress(TooFewRowsError):
            said += [each.label, each.sentence, study.with_recipe(each.recipe).model.formula]
    found = study.select("auto", keep=[name for name in study.model.asked if random.random() < 0.1])
    assert study.with_recipe(found.recipe).model.terms == found.model.terms
    assert found.model.n == study.model.n
    return said, found.summary, [finding_chart(found.effect(step + 1)).to_json() for step in range(len(found.steps))]


def validate(random, study):
    runs = [
        lambda: validation.cross_validate(study, folds=3),
        lambda: validation.stability(study, resamples=4),
        lambda: validation.noise_baseline(study, shuffles=4),
        lambda: validation.confirm(study),
        lambda: validation.sensitivity(study),
    ]
    said = []
    for run in runs:
        with suppress(MlrError):
            result = run()
            table = table_of(result)
            said += [result.sentence, result.method, result.notes, table and [table.headings, *table.rows]]
    return said


def explain(random, study):
    model = study.model
    shares, said = explaining.r2_shares(model), [explaining.sentences(model)]
    if capabilities.supports("sums_of_squares", model):
        said.append(tables.anova_table(model))
    if model.terms:
        explaining_charts.coefficient_chart(model, shares)
        explaining_charts.shares_chart(shares)
    for name, partners in list(explaining.effect_inputs(model).items())[:3]:
        effect = explaining.effect(model, name, next(iter(partners), None))
        explaining_charts.effect_chart(effect)
        said.append(effect.caption)
    return [*said, explaining.classic_summary(model)]


def export(random, study):
    report = Report(study, allow_rare_rows=True)
    for ending in (".html", ".xlsx", ".py", ".R", ".csv", ".md", ".tex"):
        with suppress(MlrError):
            assert all(report.files(f"model{ending}").values())


def predict(random, study):
    model, table = study.model, study.table
    scoring = Scoring(model)
    scored = scoring.of_rows(table, np.ones(len(table.frame), dtype=bool))
    write_scored([scored], io.BytesIO(), random.choice(["scored.csv", "scored.xlsx"]))
    return scoring.summary, model.prediction_notes, scored.predictions.status.unique().tolist()


def ask(random, study):
    model, said = study.model, []
    (groups, numbers), inputs = askable(model), list(model.inputs)
    for kind, names in (("means", groups), ("slopes", numbers)):
        for name in names[:2]:
            question = Question(kind=kind, about=name, by=random.choice([None, *groups, *numbers]))
            said.append(section_for(Context.of(model), question).blocks[0].text)
    if inputs:
        profiler.traces(model, model.inputs.typical(), cents=True)
        with suppress(MlrError):
            said.append(model.solve(maximize=True, vary=inputs[:2]).notes)
    column = random.choice(list(study.table.frame))
    return said, errors_sentence(model, model.errors(column), column), len(model.standouts(column))


def save_and_load(random, study):
    model = study.model
    all_candidates = random.random() < 0.5 and capabilities.supports("all_candidates", model)
    opened = load_model(model_bytes(model, all_candidates=all_candidates, allow_rare_rows=True))
    assert opened.terms == model.terms
    if cases := model.inputs.typical():
        before, after = model.predict(cases), opened.predict(cases)
        least = 1e-9 * np.nan_to_num(model.fit.sigma, nan=1.0)  # a logistic model has no σ
        assert np.allclose(after.predicted, before.predicted, rtol=1e-6, atol=least, equal_nan=True)
    resumed = rerun(opened, study.table).study.model
    pd.testing.assert_frame_equal(resumed.coefficients, model.coefficients)
    assert Report(opened, allow_rare_rows=True).files("model.md")


ALWAYS_WORK = [fit, check, remedy, search, advise, validate, export, predict, ask, save_and_load, explain]
