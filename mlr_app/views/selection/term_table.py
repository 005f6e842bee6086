"""What the Selection page's table says: the engine's numbers as finished text."""

import math
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from mlr_core import text
from mlr_core.errors import TooFewRowsError
from mlr_core.explaining.tables import vif_by_term
from mlr_core.model import Model
from mlr_core.printing import wording
from mlr_core.selection.change import Change, change_between
from mlr_core.selection.tables import tests_its_coefficient
from mlr_core.study import Study

Row = dict[str, Any]
Tests = dict[str, dict[Any, Any]]

# With robust errors each p-value to enter is a pass over the rows. Past this many cells in all, they wait to be asked.
_CELLS_UNASKED = 5_000_000
_TRACK_DECADES = 4
_TERM_TEST = "p is for the whole term"
_ENTERING: WeakKeyDictionary[Study, Tests] = WeakKeyDictionary()


def model_of(study: Study | None) -> Model | None:
    """None while there are too few rows for the terms that are on."""
    try:
        return study.model if study else None
    except TooFewRowsError:
        return None


def entering_waits(study: Study) -> bool:
    """Whether the p-values to enter are left for `compute_entering`."""
    if study in _ENTERING or (model := model_of(study)) is None or not model.covariance.robust:
        return False
    return model.n * len(model.estimates) * (len(study.terms) - len(model.asked)) > _CELLS_UNASKED


def compute_entering(study: Study) -> None:
    if study not in _ENTERING:
        _ENTERING[study] = _by_term(study.entering())


def _by_term(table: Any) -> Tests:
    columns = {name: column.tolist() for name, column in table.items()}
    return {
        term: {name: values[at] for name, values in columns.items()} for at, term in enumerate(table.index.tolist())
    }


def content(study: Study, before: Study | None, news: str | None, opened: Container[str] | None) -> dict[str, Any]:
    """Everything that the component shows. `news` replaces the sentence on the last change.

    Dummies are written out for the categories in `opened`; None stands for all.
    """
    try:
        model = study.model
    except TooFewRowsError as error:
        on = set(study.fitter.current_terms)
        terms = [{"name": name, "on": name in on, "marks": "" if name in on else "off"} for name in study.terms]
        return _assembled(study, terms, [_terms_score(study)], str(error), "problem")
    if not entering_waits(study):
        compute_entering(study)
    earlier = model_of(before)
    if earlier and list(earlier.fitter.candidates) != study.terms:
        earlier = None
    change = change_between(earlier, model) if earlier else None
    was = _by_term(earlier.term_tests) | _ENTERING.get(before, {}) if before and earlier else {}
    rows = _Rows(
        model, _by_term(model.term_tests) | _ENTERING.get(study, {}), was, change.crossed if change else [], opened
    )
    sentence, tone = (news, "news") if news else _sentence(model, change)
    scores = [*_scores(model, change), _terms_score(study)]
    intercept = {"intercept": rows.coefficient(0)} if model.intercept else {}
    return _assembled(study, rows.all(), scores, sentence, tone, model.equation(), _footnote(model)) | intercept


def _assembled(
    study: Study, terms: list[Row], scores: list[Row], sentence: str, tone: str, equation: str = "", footnote: str = ""
) -> dict[str, Any]:
    choices = study.recipe.modelling
    texts = {
        ".sentence": sentence,
        ".equation": equation or "There is no equation until fewer terms are on.",
        ".footnote": footnote,
        "thead .interval": f"{text.number(100 * choices.confidence)}% interval",
        ".legend": "p-value and how far it moved. In italics: the p-value to enter.",
    }
    return {"terms": terms, "scores": scores, "texts": texts, "tone": tone, "level": _on_track(choices.alpha)}


def _sentence(model: Model, change: Change | None) -> tuple[str, str]:
    level = text.number(model.options.alpha)
    if model.exact:
        return wording.exact_note(model.solution, model.target.name), "problem"
    if change and change.sentence:
        return change.sentence, "news"
    if change and change.crossed:
        return f"With {model.covariance.label}, {text.names(change.crossed, most=4)} crossed {level}.", "news"
    if change and (change.entered or change.left):
        acts = (("Added", change.entered), ("Removed", change.left))
        done = " ".join(f"{verb} {text.names(names, most=3)}." for verb, names in acts if names)
        return f"{done} No other p-value crossed {level}.", "quiet"
    return "Flip a switch to take a term out or put it in, and watch what that does to the others.", "quiet"


def _scores(model: Model, change: Change | None) -> list[Row]:
    fit, uncentred = model.fit, "" if model.intercept else " (uncentred)"
    adj_r2, bic = (change.adj_r2, change.bic) if change else (math.nan, math.nan)
    return [
        _score(
            f"Adjusted R²{uncentred}", text.fixed(fit.adj_r2, 4), "R² less a charge for each term. Higher is better."
        )
        | _movement(adj_r2, 4, better=adj_r2 > 0),
        _score("BIC", text.fixed(fit.bic, 1), "Misfit plus a charge for each term. Lower is better.")
        | _movement(bic, 1, better=bic < 0),
        _score(f"R²{uncentred}", text.fixed(fit.r2, 4), "The share of the target's variation that the model explains."),
        _score("Residual std. error", text.number(fit.sigma), f"A typical miss, in units of {model.target.name}."),
    ]


def _terms_score(study: Study) -> Row:
    return _score("Terms on", f"{len(study.fitter.current_terms):,} of {len(study.terms):,}", "A category counts once.")


def _score(label: str, value: str, hint: str) -> Row:
    return {"label": label, "value": value, "hint": hint, "change": "", "verdict": ""}


def _movement(amount: float, decimals: int, better: bool) -> Row:
    if not amount or math.isnan(amount):
        return {}
    verdict = "same" if round(amount, decimals) == 0 else "better" if better else "worse"
    return {"change": f"{text.fixed(amount, decimals, signed=True)} {verdict}", "verdict": verdict}


def _footnote(model: Model) -> str:
    alpha = text.number(model.options.alpha)
    optimistic = (
        " The p-values are optimistic: the terms were chosen by looking at this data." if model.selected else ""
    )
    return f"{text.count(model.n, 'row')}, {model.covariance.label}; bold is below {alpha}.{optimistic}"


def _on_track(p: float) -> float:
    """From 0 at p ≤ 0.0001 to 1 at p = 1."""
    return round(1 + math.log10(max(p, 10**-_TRACK_DECADES)) / _TRACK_DECADES, 3)


@dataclass
class _Rows:
    model: Model
    tests: Tests
    tests_before: Tests
    crossed: list[str]
    opened: Container[str] | None
    coefficients: list[list[float]] = field(init=False)
    vifs: dict[Any, float] = field(init=False)
    interacting: set[str] = field(init=False)
    """The terms inside an interaction, on or off. Each always has a second row, so that no flip moves a switch."""

    def __post_init__(self) -> None:
        self.coefficients = self.model.coefficients.to_numpy().tolist()
        self.vifs = vif_by_term(self.model).to_dict()
        self.interacting = {name for each in self.model.candidates.values() for name in each.contains}

    @property
    def alpha(self) -> float:
        return self.model.options.alpha

    def all(self) -> list[Row]:
        on = set(self.model.asked)
        return [self._term(name, name in on) for name in self.model.candidates]

    def _term(self, name: str, on: bool) -> Row:
        row: Row = {"name": name, "on": on}
        test = self.tests.get(name, {})
        p = test.get("p", math.nan)
        if name in self.model.places:
            row |= self._estimates(name) | {"vif": text.fixed(self.vifs[name], 1)}
        elif name in self.interacting and len(self.model.candidates[name].places) == 1:
            row |= {"parts": [[]], "open": True}
        row |= self._untested(test, on) if math.isnan(p) else self._tested(name, test, on)
        marks = {"off": not on, "tested": p >= 0, "significant": p < self.alpha, "crossed": name in self.crossed}
        return row | {"marks": " ".join(mark for mark, applies in marks.items() if applies)}

    def _tested(self, name: str, test: Mapping[str, Any], on: bool) -> Row:
        p, was = test["p"], self.tests_before.get(name, {}).get("p", math.nan)
        exactly = f"p = {text.number(p, 3)}" if p else "p is too small to write"
        hint = f"{name}: {'' if on else 'if switched on, '}{exactly}, F = {text.number(test['f'])} on {test['df']} df"
        row = {"p": text.p_value(p), "rank": test["log_p"] if p else -1e300, "now": _on_track(p), "hint": hint}
        if abs(p - was) >= 0.0005:
            row["moved"] = f"{'▲' if p > was else '▼'} {text.fixed(abs(p - was))}"
            row |= {"was": _on_track(was), "hint": f"{hint}; before, {text.p_statement(was)}"}
        return row

    def _untested(self, test: Mapping[str, Any], on: bool) -> Row:
        if test.get("withheld"):
            return {"p": "withheld", "hint": f"A robust test would reject too often here: {test['withheld']}."}
        if on and not test:
            return {"p": "left out", "note": "repeats other terms", "hint": "The notes below say what it repeats."}
        if not on and test.get("df") == 0:
            return {"p": "no test", "hint": "It would repeat terms that are on, or leave no rows to test with."}
        return {"p": text.NO_NUMBER}

    def _estimates(self, name: str) -> Row:
        places, columns = self.model.places[name], self.model.columns
        if len(places) == 1 and name not in self.interacting:
            _, estimate, se, interval, *_, condition = self.coefficient(places[0])
            contrasts = [
                f"{level} against {self.model.design.coding_of[part].reference}"
                for part, level in columns[places[0]].parts
                if level is not None and columns[places[0]].name != name
            ]
            note = ", ".join(filter(None, [*contrasts, condition]))
            return {"estimate": estimate, "se": se, "interval": interval, "note": note}
        if len(places) == 1:
            note = _TERM_TEST if tests_its_coefficient(self.model, name) else f"{_TERM_TEST}, ignoring its interactions"
            return {"parts": [self.coefficient(places[0])], "open": True, "note": note}
        row: Row = {
            "note": _TERM_TEST,
            "parts": [self.coefficient(place) for place in places]
            if self.opened is None or name in self.opened
            else [],
            "more": text.count(len(places), "dummy", "dummies"),
        }
        parts = self.model.candidates[name].term.parts
        if len(parts) == 1 and name != self._spanning:
            row["note"] = f"against {self.model.design.coding_of[parts[0]].reference}; {_TERM_TEST}"
        return row

    @property
    def _spanning(self) -> str | None:
        fitter = self.model.fitter
        return None if fitter.intercept else fitter.spanning_category(self.model.asked)

    def coefficient(self, place: int) -> list[Any]:
        """Name, estimate, standard error, interval, p, significant, condition. A list, as there may be thousands."""
        estimate, se, _, p, low, high = self.coefficients[place]
        name = self.model.columns[place].name
        interval = text.NO_NUMBER if math.isnan(se) else f"{text.number(low, 3)} to {text.number(high, 3)}"
        numbers = [text.number(estimate), text.number(se, 3), interval, text.p_value(p)]
        if name in self.model.withheld:
            numbers[1:] = ["withheld"] * 3
        return [name, *numbers, p < self.alpha, self.model.conditions.get(name, "")]
