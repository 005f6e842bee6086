"""The running text of a paper's results. Every test that it quotes is one that the paper's tables have."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from mlr_core import explaining
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.values import blanks_of
from mlr_core.choices.recipe.terms import is_inline
from mlr_core.data import capabilities
from mlr_core.data.preparing import Input
from mlr_core.explaining.blocks import added_terms
from mlr_core.exports.report.findings import ReportFindings
from mlr_core.exports.report.paper_linear import LinearPaper
from mlr_core.exports.report.paper_logistic import LogisticPaper
from mlr_core.model.fitting import describing
from mlr_core.model.fitting.inference import FTest
from mlr_core.model.fitting.result import OPTIMISM
from mlr_core.model.printing import apa, naming, prose
from mlr_core.model.printing import apa_statistics as statistics
from mlr_core.model.printing.conditions import conditions
from mlr_core.model.printing.styled import joined, styled
from mlr_core.questions.blocks import Blocks

_MOST_TERMS = 8
_FILLS = {
    "mean": "the mean",
    "median": "the median",
    "mode": "the most frequent value",
    "level": "a level of their own",
}


def paper_for(model: Model) -> LinearPaper:
    """The writer of the parts of a paper that depend on the model's family."""
    return LogisticPaper(model) if model.family.gives_probabilities else LinearPaper(model)


def listed(labels: Sequence[str]) -> str:
    """Labels as the text refers to them, such as 'Tables 1 and 2' or 'Table 3 and Figure 1'."""
    tables = [label.removeprefix("Table ") for label in labels if label.startswith("Table ")]
    if len(tables) > 1:
        labels = [f"Tables {text.listing(tables)}", *labels[len(tables) :]]
    return text.listing(labels, most=len(labels))


def pointer(labels: Sequence[str], subject: str) -> str:
    """The sentence that sends the reader to some tables; '' if there are none."""
    return f"{listed(labels)} {'gives' if len(labels) == 1 else 'give'} {subject}." if labels else ""


def method_sentences(findings: ReportFindings) -> Iterator[str]:
    """Sentences on the model, the rows that it used, and how its terms were chosen."""
    model = findings.model
    labels = model.labels
    terms = text.listing((prose.term(model, name) for name in model.terms), most=20) or "a constant"
    weights = f", weighted by {labels.name(model.design.weights)}," if model.design.weights else ""
    method = model.family.words.method
    target = paper_for(model).regressed
    yield f"We regressed {target} on {terms} by {method}{weights} with {model.covariance.label}."
    yield from describing.method_sentences(model)
    n = styled("_N_ = {}", f"{model.n:,}")
    counts = model.prepared.counts if model.prepared else None
    if counts and counts.read > model.n:
        reasons = [f"{findings.labelled(reason)}, {rows:,}" for reason, rows in counts.dropped.items()]
        if counts.test:
            reasons.append(f"held out for testing, {counts.test:,}")
        lost = counts.read - model.n
        start = f"Of {counts.read:,} rows, {lost:,} {'was' if lost == 1 else 'were'} left out ({'; '.join(reasons)})"
        yield styled("{}, leaving {}.", start, n)
    else:
        yield styled("No row was left out ({})." if counts else "The sample size was {}.", n)
    if where := model.choices.preparing.where:
        yield f"Rows had to meet the condition {where}."
    yield filling_sentence(model)
    yield from findings.recoding
    if model.selected:
        search = model.options.search
        is_automatic = search is not None and search.method == "auto" and not model.options.by_hand
        yield (
            "An automatic search chose the terms and their forms."
            if is_automatic
            else apa.restyled(findings.how_chosen)
        )
        yield OPTIMISM


def filling_sentence(model: Model) -> str:
    """The sentence on the missing values that were filled in the rows in use; '' if there were none."""
    design = model.own_design
    fills = filter(None, (_filling(model, source) for source in (*design.inputs, *design.derived)))
    listing = "; ".join(fills)
    return f"Missing values were filled in ({listing})." if listing else ""


def _filling(model: Model, source: Input) -> str:
    """How one column's blanks were filled, such as '3 in age with the median, 41'; '' if it had none."""
    if source.fill is None:
        return ""
    name = model.labels.name(source.column)
    if capabilities.supports("residuals", model):
        blanks = int(blanks_of(model.rows.column(source.column)).sum())
    else:
        surveyed = model.prepared.survey.columns if model.prepared else {}
        blanks = surveyed[source.column].blanks if source.column in surveyed else -1
    if not blanks:
        return ""
    choices = model.choices.preparing
    method = _FILLS.get(choices.rule(source.column).missing or choices.missing)
    if isinstance(source.fill, str):
        value = text.quoted(source.fill)
    else:
        value = text.number(text.of_column(source.fill, source.column, source.low, source.high))
    amount = f"{blanks:,}" if blanks > 0 else "any"
    return f"{amount} in {name} with {f'{method}, ' if method else ''}{value}"


def step_sentences(blocks: Blocks[Model]) -> Iterator[str]:
    """Sentences on what each step of a hierarchical regression adds."""
    yield f"We entered the predictors in {len(blocks.models)} steps."
    yield from _sentences_on_changes(blocks)


def nested_model_sentences(findings: ReportFindings) -> Iterator[str]:
    """Sentences on what each of the models side by side adds, if each has all the terms of the one before."""
    compared = findings.compared
    if compared is None or len(compared.models) < 2 or compared.changes.p.isna().any():
        return
    if all(set(before.asked) < set(after.asked) for before, after in pairwise(compared.models.values())):
        first = next(iter(compared.models.values()))
        yield styled("We compared {} nested models (_N_ = {}).", str(len(compared.models)), f"{first.n:,}")
        yield from _sentences_on_changes(Blocks.of(compared.models))


def _sentences_on_changes(blocks: Blocks[Model]) -> Iterator[str]:
    """Yield a sentence for each step: the first model's fit, and then each change in R² with its test."""
    for place, (name, model) in enumerate(blocks.models.items()):
        step = blocks.table.iloc[place]
        terms = added_terms(blocks, name) or "a constant"
        symbol = styled("Δ_R_²") if place else statistics.r2_symbol(model)
        figures: list[str] = [styled("{} = {}", symbol, apa.fraction(step.r2_change if place else step.r2))]
        if not math.isnan(step.p):
            figures.append(statistics.joint_test(model, step.df, step.f, step.p))
        if place:
            verdict = "a significant" if step.p < model.options.alpha else "no significant"
            gain = "changed the fit by" if math.isnan(step.p) else f"brought {verdict} gain,"
            yield styled("Adding {} in {} {} {}.", terms, name, gain, joined(figures, ", "))
        else:
            yield styled("{} had {}, {}.", name, terms, joined(figures, ", "))


def fit_sentences(findings: ReportFindings) -> Iterator[str]:
    """Sentences on the overall fit and on each of the leading terms."""
    model = findings.model
    fit = model.fit
    paper = paper_for(model)
    figures = [paper.r_squared]
    figures += [styled("{} _R_² = {}", kind, apa.fraction(r2)) for kind, r2 in describing.other_r2(model).items()]
    if not math.isnan(fit.f):
        figures.append(statistics.joint_test(model, fit.df_model, fit.f, fit.p))
    subject = "final model" if findings.blocks else "model"
    yield from paper.fit_sentences(findings, subject, joined(figures, ", "))
    leading = findings.shares.ranked.index[:_MOST_TERMS]
    yield from (_term_sentence(model, name) for name in model.terms if name in leading)
    if len(model.terms) > len(leading):
        yield f"The other {text.count(len(model.terms) - len(leading), 'term')} had smaller shares of the fit."


def joint_test(model: Model, name: str) -> FTest:
    """The test that all of a term's coefficients, as the table has them, are zero."""
    # The Type II test of a part ignores its interactions, and so is of other coefficients than the table's.
    return model.drop_test([name]) if name in model.interacting else model.term_test(name)


def _term_sentence(model: Model, name: str) -> str:
    """A sentence on one term: a t test of a single coefficient, and otherwise an F test."""
    first, *more = model.places[name]
    column = model.columns[first]
    coefficient = model.coefficients.iloc[first]
    test = joint_test(model, name)
    p = model.p_of(test) if more else coefficient.p
    shown = prose.term(model, name) if more else prose.coefficient(model, column, reference=True)
    if math.isnan(p):
        return f"There is no test of {shown}."
    if more:
        noun, figures = "term", statistics.joint_test(model, test.df, test.f, p)
    else:
        size = paper_for(model).size(coefficient)
        t = statistics.single_test(model, coefficient.t, p)
        noun = "interaction" if len(column.parts) > 1 else "coefficient of"
        figures = joined([size, t], ", ")
    if condition := _condition(model, column.name):
        # That is often a value that no row has, so the test says nothing of the term as a whole.
        return styled("The {} {} holds only {}, where {}.", noun, shown, condition, figures)
    verdict = "significant" if p < model.options.alpha else "not significant"
    sentence = styled("The {} {} was {}, {}.", noun, shown, verdict, figures)
    return joined([sentence, explaining.shape_sentence(model, name) if name in naming.folded(model) else ""])


def _condition(model: Model, coefficient: str) -> str:
    """Where a coefficient holds, such as 'at age = 0'; '' if it holds everywhere."""
    condition = conditions(model, model.labels).get(coefficient, "")
    for coding in model.own_design.codings:
        variable = coding.variable.straight
        is_condition = is_inline(variable.column) and model.design.input_of[variable.column].two_valued
        words = f"{prose.variable(model, variable)} {'not met' if is_condition else '= 0'}"
        if is_inline(variable.column):
            condition = condition.replace(f"{model.labels.variable(variable)} = 0", words)
    return condition if condition.startswith("at ") else ""


def check_sentences(findings: ReportFindings) -> Iterator[str]:
    """Sentences on the checks of the assumptions."""
    model = findings.model
    checks = model.report_card.checks
    passed = [check.title.lower() for check in checks if check.verdict == "ok"]
    if passed:
        yield f"Checks of {text.listing(passed)} gave no cause for concern."
    flagged = [check for check in checks if check.flagged]
    for check in flagged:
        verdict = "failed" if check.verdict == "fail" else "raised a doubt"
        significant = [str(test) for test in check.tests if test.p < model.options.alpha]
        evidence = f" ({'; '.join(significant)})" if significant else ""
        sentence = f"The check of {check.title.lower()} {verdict}{evidence}. {check.message}"
        yield apa.restyled(findings.labelled(sentence))
    unknown = [check.title.lower() for check in checks if check.verdict == "unknown"]
    if unknown:
        yield f"We could not check {text.listing(unknown, 'or')}."
