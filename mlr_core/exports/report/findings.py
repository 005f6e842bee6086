"""What a report says: the answer, how well it holds on unseen rows, and what to be careful about."""

import math
from functools import cached_property
from typing import NamedTuple

from mlr_core import explaining, text
from mlr_core.errors import MlrError
from mlr_core.fitting.inference import drop_test
from mlr_core.model import Model
from mlr_core.notes import Note
from mlr_core.printing import naming
from mlr_core.questions.accuracy import Accuracy
from mlr_core.searching import search
from mlr_core.selection import Selection
from mlr_core.study import Study
from mlr_core.validation import Validation, cross_validate, cross_validation_seconds, validate
from mlr_core.validation.suite import about

UNASKED_SECONDS = 15
"""Cross-validation runs for a report if it should take no longer than this."""
MANY_ROWS = 100_000
_OTHER_VALIDATION_SECONDS = 2
_MOST_HEADLINES = 4


class Unseen(NamedTuple):
    accuracy: Accuracy | None
    method: str
    """How it was measured, or why it was not."""
    notes: tuple[Note, ...] = ()


class Findings:
    """Only of the model's own terms: notes on other columns, and on single cells, stay behind."""

    def __init__(self, study: Study, model: Model, selection: Selection | None, validation: Validation | None) -> None:
        self.study, self._validation, self._selection = study, validation, selection
        self.model, self.prepared = model, model.prepared

    @cached_property
    def shares(self) -> explaining.Shares:
        return explaining.r2_shares(self.model)

    @property
    def question(self) -> str:
        return f"What goes with {naming.outcome(self.model)}, and how well can it be predicted?"

    @cached_property
    def clear_terms(self) -> list[str]:
        """The largest share of R² first: all but those whose test leaves them within reach of chance."""
        return [name for name in self.shares.ranked.index if not self._p_value(name) >= self.model.options.alpha]

    def _p_value(self, term: str) -> float:
        """The parts of one curve can each look idle beside the others, so they are tested together."""
        model, columns = self.model, self.model.candidates[term].term.columns
        curve = [name for name in model.terms if model.candidates[name].term.columns == columns]
        if len(curve) == 1 or model.design.input_of[columns[0]].kind != "number":
            return float(model.term_tests.p[term])
        return model.p_of(drop_test(curve, model.solution, model.covariance))

    @property
    def headlines(self) -> list[str]:
        """An interaction follows its part, which alone would tell half the story; a curve replaces its line."""
        candidates, clear, terms = self.model.candidates, self.clear_terms, list[str]()
        for name in clear:
            larger = candidates.needing(name, clear)[:1]
            is_curved = larger and len(candidates[larger[0]].term.columns) == 1
            terms += larger if is_curved or (larger and self._is_subject(name, larger[0])) else [name, *larger]
        terms = list(dict.fromkeys(terms))[:_MOST_HEADLINES]
        sentences = explaining.headlines(self.model, terms)
        linked = {naming.in_plain_words(self.model, name) for name in candidates.with_parts(clear)}
        every = dict.fromkeys(naming.in_plain_words(self.model, name) for name in self.model.terms)
        if unclear := [name for name in every if name not in linked]:
            sentences.append(f"Given the others, the data shows no clear link with {text.names(unclear, 'or', 4)}.")
        return list(dict.fromkeys(sentences))

    def _is_subject(self, part: str, interaction: str) -> bool:
        """Whether the interaction's sentence gives this part's slope already."""
        design, candidates = self.model.design, self.model.candidates
        numbers = (each for each in candidates[interaction].term.parts if not design.coding_of[each.base].levels)
        first = next(numbers, None)
        return first is not None and not first.spline and candidates[part].term.parts == (first,)

    @cached_property
    def validation(self) -> Validation | None:
        """What was handed in. Optimistic p-values do not go out alone, so for them the quick parts run unasked."""
        if self._validation or self.prepared is None or not self.model.selected:
            return self._validation
        try:
            return validate(self.study, within=_OTHER_VALIDATION_SECONDS)
        except MlrError:
            return None

    @cached_property
    def unseen(self) -> Unseen:
        if self.prepared is None:
            return Unseen(None, "Not measured: the model was opened without its data.")
        if (holdout := self.study.holdout(self.model)) and holdout.scored:
            unscored = len(holdout.predictions) - holdout.scored
            missed = Note(f"The model could not predict {text.count(unscored, 'more held-out row')}.", "unscored")
            method = f"Measured on {text.count(holdout.scored, 'row')} held out from the fit."
            return Unseen(holdout, method, (missed,) if unscored else ())
        if self._leaves_one_out:
            return Unseen(self.model.leave_one_out, "Measured by cross-validation (each row left out in turn).")
        try:
            result = self.validation and self.validation.cross_validation
            if not result and (seconds := cross_validation_seconds(self.study)) > UNASKED_SECONDS:
                return Unseen(
                    None, f"Not measured: cross-validation would take {about(seconds)}, so it waits to be asked."
                )
            result = result or cross_validate(self.study)
        except MlrError as error:
            return Unseen(None, f"Not measured. {error}")
        return Unseen(
            result, f"Measured by cross-validation ({result.label}).", (Note(result.method, "method"), *result.notes)
        )

    @property
    def _leaves_one_out(self) -> bool:
        """On many rows, where a fold would redo nothing but the fit, the leverages answer without refitting."""
        model, choices = self.model, self.model.choices.preparing
        if self.prepared is None or self.validation or self.prepared.learned or model.n < MANY_ROWS:
            return False
        apart = not (choices.clusters or choices.order or choices.absorb)
        return apart and not model.selected and model.report_card.influence is not None

    @cached_property
    def unseen_r2(self) -> float:
        """On the scale that the model was fitted on, so that it can stand beside the fit's R² and its shares."""
        if (accuracy := self.unseen.accuracy) is None:
            return math.nan
        return (accuracy.on_scale(self.model.target.function) if self.model.target.transform else accuracy).r2

    @cached_property
    def selection(self) -> Selection | None:
        """The search that the recipe names. One that was not handed in is run again."""
        choices = self.model.options
        if choices.search is None or choices.search.method == "all":
            return None
        try:
            found = self._selection or search(self.model.fitter, choices.search, survey=False)
        except MlrError:
            return None
        return found if choices.by_hand or set(found.terms) == set(self.model.asked) else None

    @property
    def how_chosen(self) -> str:
        choices = self.model.options
        if not self.model.selected:
            return "The terms were given; no search chose among them."
        if choices.search is None or choices.search.method == "all":
            return "The terms were switched on and off by hand."
        searched = self.selection.summary if self.selection else f"{choices.search.label} chose the terms."
        return f"{searched} The terms were then changed by hand." if choices.by_hand else searched

    @property
    def row_counts(self) -> dict[str, int]:
        if self.prepared is None:
            return {"Used to fit the model": self.model.n}
        counts = self.prepared.counts
        left_out = {f"Left out: {reason}": rows for reason, rows in counts.dropped.items()}
        held_out = {"Held out for testing": counts.test} if counts.test else {}
        return {"Read": counts.read, **left_out, **held_out, "Used to fit the model": counts.used}

    @property
    def preparation(self) -> list[str]:
        """What was done to the model's own columns."""
        design, notes = self.model.own_design, []
        for source in design.inputs:
            if source.fill is None or not self.prepared:
                continue
            if blanks := self.prepared.survey.columns[source.column].blanks:
                value = text.quoted(source.fill) if isinstance(source.fill, str) else text.number(source.fill, 6)
                notes.append(f"{text.count(blanks, 'blank')} in {text.quoted(source.column)} filled with {value}.")
        for coding in design.codings:
            name = text.quoted(coding.variable.name)
            if coding.merged:
                rare = text.count(len(coding.merged), "rare level")
                notes.append(f"In {name}, {text.quoted(coding.levels[-1])} pools {rare}.")
            if coding.ranks:
                notes.append(f"{name} counts from 1 in the order {text.names(coding.ranks, most=12)}.")
        return notes
