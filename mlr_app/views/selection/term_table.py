"""What the Selection page's table says: the engine's numbers as finished text."""

import math
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from mlr_app.views.selection import scores
from mlr_app.views.selection.scores import PENDING, Row
from mlr_core.analysis.model import Model
from mlr_core.analysis.selection.tables import tests_its_coefficient
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import TooManyTermsError
from mlr_core.comparing.change import Change, change_between
from mlr_core.data import capabilities
from mlr_core.explaining import shape_sentence
from mlr_core.model.checks.collinearity import vif_by_term
from mlr_core.model.fitting import describing
from mlr_core.model.fitting.prediction_error import PredictionError
from mlr_core.model.printing import wording
from mlr_core.questions.inputs import Inputs
from mlr_core.questions.landmarks import outline
from mlr_core.validation.review import Review

Tests = dict[str, dict[Any, Any]]
"""Each term's test, by the term's name: its p, F, df and so on."""

# With robust errors each p-value to enter is a pass over the rows. Past this many cells in all, they wait to be asked.
_MOST_CELLS_TESTED_UNASKED = 5_000_000
_TRACK_DECADES = 4
"""The track that shows a p-value is logarithmic, and spans this many powers of ten."""
_SMALLEST_MOVE_SHOWN = 0.0005
_MOST_IN_EQUATION = 100
_TERM_TEST = "p is for the whole term"
_ENTERING: WeakKeyDictionary[Study, Tests] = WeakKeyDictionary()


class InView(NamedTuple):
    """The parts of the table that are on screen. The answer to a flip writes out only those."""

    opened: Container[str] | None = None
    """The terms whose coefficients are unfolded; None stands for all."""
    brief: bool = False
    """The overview, which has no estimates and no equation."""


_ALL_IN_VIEW = InView()


def model_of(study: Study | None) -> Model | None:
    """Return the study's model, or None while the terms that are on cannot be fitted."""
    try:
        return study.model if study else None
    except TooManyTermsError:
        return None


def entering_waits(study: Study) -> bool:
    """Whether the p-values to enter are left for `compute_entering`."""
    if study in _ENTERING:
        return False
    model = model_of(study)
    if model is None or not model.covariance.robust:
        return False
    return model.n * len(model.estimates) * (len(study.terms) - len(model.asked)) > _MOST_CELLS_TESTED_UNASKED


def compute_entering(study: Study) -> None:
    """Compute and cache the p-value that each term that is off would have if it were switched on."""
    if study not in _ENTERING:
        _ENTERING[study] = _by_term(study.entering())


def _by_term(table: Any) -> Tests:
    """Return a table of tests as plain dictionaries, which are quicker to look up."""
    columns = {name: column.tolist() for name, column in table.items()}
    return {
        term: {name: values[at] for name, values in columns.items()} for at, term in enumerate(table.index.tolist())
    }


def content(
    study: Study,
    before: Study | None,
    news: str | None,
    review: Review | str | None,
    in_view: InView = _ALL_IN_VIEW,
    tested: bool = True,
    error: PredictionError | str | None = None,
) -> dict[str, Any]:
    """The table and what is around it. `news` replaces the sentence on the last change.

    Unless `tested`, it has the estimates alone, which need no pass over the rows.
    """
    choices = study.recipe.modelling
    has_odds = capabilities.suits_family("odds_ratios", study.family.name)
    texts = {
        ".legend .lead": "Odds ratio, p-value" if has_odds else "p-value",
        "thead .se": "Odds ratio" if has_odds else "Std. error",
        "thead .interval": f"{'Its ' if has_odds else ''}{text.number(100 * choices.confidence)}% confidence interval",
    }
    shared = {"level": _on_track(choices.alpha), "chips": scores.chips(review, study.family), "odds": has_odds}
    try:
        model = study.model if tested else Model.around(study.classical_result_with(study.current_terms), study)
    except TooManyTermsError as refusal:
        on = set(study.current_terms)
        terms = [{"name": name, "on": name in on, "marks": "" if name in on else "off"} for name in study.terms]
        texts |= {
            ".sentence": refusal.sentence,
            ".equation": "There is no equation until fewer terms are on.",
            ".facts": "",
        }
        return shared | {"terms": terms, "scores": [scores.terms_on(study)], "texts": texts, "tone": "problem"}
    if tested:
        rows, change = _tested_rows(study, before, in_view, review)
        sentence, tone = (news, "news") if news else _sentence(model, change)
    else:
        rows = _Rows(model, {}, {}, [], in_view, {}, tested=False)
        change = None
        sentence, tone = "These are the new estimates. Their standard errors are on their way.", "quiet"
    equation = "" if in_view.brief else model.equation(_MOST_IN_EQUATION)
    texts |= {
        ".sentence": sentence,
        ".equation": equation,
        ".facts": scores.footnote(model, review, error, tested),
    }
    return shared | {
        "terms": rows.all(),
        "intercept": rows.coefficient(0) if model.intercept else None,
        "scores": scores.of_model(model, change, error),
        "robust": None if review is None else _robust_heading(review),
        "texts": texts,
        "tone": tone,
    }


def _robust_heading(review: Review | str) -> Row | bool:
    """Return the name and the hint of the column of robust p-values, or False where the model needs none."""
    if isinstance(review, str) or not review.robust_p:
        return False
    if review.clustered_by is None:
        hint = "Equal variance fails, so trust this one: it does not rely on an equal spread."
    else:
        hint = f"Rows with the same {text.quoted(review.clustered_by)} miss alike, so trust this one instead."
    return {"name": review.robust_name, "hint": hint}


def _tested_rows(
    study: Study, before: Study | None, in_view: InView, review: Review | str | None
) -> tuple["_Rows", Change | None]:
    """Return the table's rows with their tests, and the change from the model before, if it is comparable."""
    model = study.model
    if not entering_waits(study):
        compute_entering(study)
    earlier = model_of(before)
    if earlier and list(earlier.candidates) != study.terms:
        earlier = None
    change = change_between(earlier, model) if earlier else None
    tests_before: Tests = {}
    if before and earlier:
        tests_before = _by_term(earlier.term_tests) | _ENTERING.get(before, {})
    tests = _by_term(model.term_tests) | _ENTERING.get(study, {})
    robust = (review.robust_p, review.robust_name) if isinstance(review, Review) else ({}, "")
    return _Rows(model, tests, tests_before, change.crossed if change else [], in_view, *robust), change


def _sentence(model: Model, change: Change | None) -> tuple[str, str]:
    """Return the sentence above the table, which tells what the last change did, and its tone."""
    level = text.number(model.options.alpha)
    if model.exact:
        return wording.exact_note(model), "problem"
    if change and change.sentence:
        return change.sentence, "news"
    if change and change.crossed:
        return f"With {model.covariance.label}, {text.names(change.crossed, most=4)} crossed {level}.", "news"
    if change and (change.entered or change.left):
        moves = (("Added", change.entered), ("Removed", change.left))
        moves_in_words = " ".join(f"{verb} {text.names(names, most=3)}." for verb, names in moves if names)
        return f"{moves_in_words} No other p-value crossed {level}.", "quiet"
    for name in reversed(model.terms):
        first, *others = model.candidates[name].term.parts
        if first.spline and not others:
            return shape_sentence(model, name), "quiet"
    return "Flip a switch and watch what that does to the other terms. The ⋯ on a row changes its term.", "quiet"


def _vif_text(value: float) -> str:
    """Format a VIF for its narrow column. Past a thousand, its size says no more."""
    if value > 999:
        return "> 999"
    return text.fixed(value, 1 if value < 100 else 0)


def _odds_text(ratio: float) -> str:
    """Format an odds ratio for its narrow column. Beyond ten thousand either way, its size says no more."""
    if 9_999 < ratio < math.inf:
        return "> 9,999"
    return "< 0.0001" if 0 < ratio < 0.0001 else text.ratio(ratio, 3)


def _on_track(p: float) -> float:
    """Return a p-value's position on its track, from 0 at p ≤ 0.0001 to 1 at p = 1."""
    return round(1 + math.log10(max(p, 10**-_TRACK_DECADES)) / _TRACK_DECADES, 3)


@dataclass
class _Rows:
    """Builds the table's rows, one for each candidate term, as the browser draws them."""

    model: Model
    tests: Tests
    tests_before: Tests
    crossed: list[str]
    in_view: InView
    robust_p: dict[str, float]
    robust_name: str = ""
    tested: bool = True
    coefficients: list[list[float]] = field(init=False)
    vifs: dict[Any, float] = field(init=False)
    interacting: set[str] = field(init=False)
    """The terms inside an interaction, on or off. Each always has a second row, so that no flip moves a switch."""

    def __post_init__(self) -> None:
        self.coefficients = self.model.coefficients.to_numpy().tolist()
        self.vifs = {} if self.in_view.brief else vif_by_term(self.model).to_dict()
        self.interacting = self.model.candidates.interacting(self.model.candidates)

    @property
    def alpha(self) -> float:
        return self.model.options.alpha

    def all(self) -> list[Row]:
        on = set(self.model.asked)
        return [self._term_row(name, name in on) for name in self.model.candidates]

    def _term_row(self, name: str, on: bool) -> Row:
        """Return one term's row: its switch, estimates, test, and the marks that style it."""
        row: Row = {"name": name, "on": on}
        test = self.tests.get(name, {})
        p = test.get("p", math.nan)
        if name in self.model.places and self.in_view.brief:
            row |= self._folded_cells(name)
        elif name in self.model.places:
            row |= self._estimate_cells(name) | {"vif": _vif_text(self.vifs[name])}
        elif name in self.interacting and len(self.model.candidates[name].places) == 1:
            row |= {"parts": [[]], "open": True}
        if name in self.robust_p:
            robust_p = text.p_value(self.robust_p[name])
            row |= {"robust": robust_p, "robustHint": f"{self.robust_name}: {robust_p}"}
        row |= self._no_test_cells(name, test, on) if math.isnan(p) else self._test_cells(name, test, on)
        marks = {
            "off": not on,
            "tested": p >= 0,
            "significant": p < self.alpha,
            "crossed": name in self.crossed,
            "holds": self.robust_p.get(name, 1) < self.alpha,
        }
        return row | {"marks": " ".join(mark for mark, applies in marks.items() if applies)}

    def _test_cells(self, name: str, test: Mapping[str, Any], on: bool) -> Row:
        """Return the cells for a term's p-value, and how far it moved with the last change."""
        p = test["p"]
        p_before = self.tests_before.get(name, {}).get("p", math.nan)
        exact_p = f"p = {text.number(p, 3)}" if p else "p is too small to write"
        family = self.model.family
        statistic = f"{family.joint_symbol} = {text.number(family.joint_statistic(test['f'], test['df']))}"
        hint = f"{name}: {'' if on else 'if switched on, '}{exact_p}, {statistic} on {test['df']} df"
        row = {"p": text.p_value(p), "rank": test["log_p"] if p else -1e300, "now": _on_track(p), "hint": hint}
        if abs(p - p_before) >= _SMALLEST_MOVE_SHOWN:
            row["moved"] = f"{'▲' if p > p_before else '▼'} {text.fixed(abs(p - p_before))}"
            row |= {"was": _on_track(p_before), "hint": f"{hint}; before, {text.p_statement(p_before)}"}
        return row

    def _no_test_cells(self, name: str, test: Mapping[str, Any], on: bool) -> Row:
        """Return the cells for a term without a p-value, which say why it has none."""
        if not self.tested:
            return {"p": PENDING}
        if test.get("withheld"):
            is_robust = self.model.covariance.robust and self.model.separation is None
            why_not = "A robust test would reject too often here" if is_robust else "There is no sound test"
            return {"p": "withheld", "hint": f"{why_not}: {test['withheld']}."}
        if on and not test:
            why = describing.why_left_out(self.model, name)
            return {"p": "left out", "note": why.note, "hint": why.hint}
        if not on and test.get("df") == 0:
            return {"p": "no test", "hint": "It would repeat terms that are on, or leave no rows to test with."}
        return {"p": text.NO_NUMBER}

    def _estimate_cells(self, name: str) -> Row:
        """Return the cells for a term's coefficients: in its own row if it has one, else in rows below it."""
        places = self.model.places[name]
        columns = self.model.columns
        if len(places) == 1 and name not in self.interacting:
            _, estimate, se, interval, *_, condition = self.coefficient(places[0])
            column = columns[places[0]]
            contrasts = [
                f"{level} against {self.model.design.coding_of[part].reference}"
                for part, level in column.parts
                if level is not None and column.name != name
            ]
            note = ", ".join(filter(None, [*contrasts, condition]))
            return {"estimate": estimate, "se": se, "interval": interval, "note": note}
        if len(places) == 1:
            note = _TERM_TEST if tests_its_coefficient(self.model, name) else f"{_TERM_TEST}, ignoring its interactions"
            return {"parts": [self.coefficient(places[0])], "open": True, "note": note}
        parts = self.model.candidates[name].term.parts
        opened = self.in_view.opened
        row = self._folded_cells(name) | {"note": _TERM_TEST}
        if opened is None or name in opened:
            row["parts"] = [self.coefficient(place) for place in places]
        if "curve" in row:
            row["note"] = shape_sentence(self.model, name)
        elif len(parts) == 1 and name != self._spanning_category:
            row["note"] = f"against {self.model.design.coding_of[parts[0]].reference}; {_TERM_TEST}"
        return row

    def _folded_cells(self, name: str) -> Row:
        """Return the cells that stand for a term's folded coefficients: their count, a curve, or one odds ratio."""
        width = len(self.model.places[name])
        parts = self.model.candidates[name].term.parts
        if width == 1:
            *_, odds_ratio, _, _ = self.coefficients[self.model.places[name][0]]
            is_shown = (
                capabilities.suits_family("odds_ratios", self.model.family.name)
                and self.tested
                and name not in self.interacting
            )
            return {"se": _odds_text(odds_ratio)} if is_shown else {}
        if not any(part.spline for part in parts):
            return {"parts": [], "more": text.count(width, "dummy", "dummies")}
        row: Row = {"parts": [], "more": text.count(width, "coefficient")}
        return row | {"curve": outline(self._inputs, parts[0])} if len(parts) == 1 else row

    @cached_property
    def _inputs(self) -> Inputs:
        return Inputs.to_explain(self.model)

    @property
    def _spanning_category(self) -> str | None:
        """The category that has a dummy for every level, in a model without an intercept."""
        pool = self.model.pool
        return None if pool.intercept else pool.spanning_category(self.model.asked)

    def coefficient(self, place: int) -> list[Any]:
        """Return a coefficient's name, estimate, standard error, interval, p, significance and condition.

        A logistic model has the odds ratio in place of the standard error, and the interval is that ratio's.
        It is a list and not a dictionary, because thousands may be sent to the browser.
        """
        estimate, se, _, p, low, high, *odds = self.coefficients[place]
        name = self.model.columns[place].name
        second, ends = text.number(se, 3), [text.number(low, 3), text.number(high, 3)]
        if odds:
            second, *ends = map(_odds_text, odds)
        interval = text.NO_NUMBER if math.isnan(se) else " to ".join(ends)
        numbers = [text.number(estimate), second, interval, text.p_value(p)]
        if not self.tested:
            return [name, numbers[0], *[PENDING] * 3, False, self.model.conditions.get(name, "")]
        if name in self.model.withheld:
            numbers[1:] = [numbers[1] if odds else "withheld", "withheld", "withheld"]
        return [name, *numbers, p < self.alpha, self.model.conditions.get(name, "")]
