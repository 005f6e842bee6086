"""A goal seek, as an item of a report."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Literal, Self, cast

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, MlrError
from mlr_core.choices.expressions import names_in, parse
from mlr_core.choices.recipe.shaping import renamed_in
from mlr_core.explaining import case_words, decisions, outcomes
from mlr_core.exports.items.base import Answer, Context, Item, register
from mlr_core.exports.items.kept_cases import KeptCase, Value, as_kept, completed
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.questions.goal_seek import Solved


@register
class Optimum(Item):
    """The inputs that reach a goal, or give the highest or the lowest prediction."""

    kind: Literal["optimum"] = "optimum"
    aim: float | Literal["highest", "lowest"]
    vary: tuple[tuple[str, Value, Value], ...]
    """Each input that may change, with its low and its high end. An end that is None is the data's."""
    case: KeptCase = ()
    """The case that the search starts from."""
    subject_to: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    """The targets of the other models that it takes into account."""
    within_data: bool = False

    COLUMN_FIELDS = ("vary", "case", "targets")

    @classmethod
    def behind(cls, solved: Solved) -> Self:
        """The question that `Model.solve` gave this answer to."""
        vary = []
        for name, given in solved.ranges.items():
            ends = as_kept(dict(zip(("low", "high"), given or (None, None), strict=True)))
            vary.append((name, ends["low"], ends["high"]))
        return cls.of(
            aim=solved.aim,
            vary=tuple(vary),
            case=tuple(as_kept(solved.start).items()),
            subject_to=solved.subject_to,
            targets=tuple(solved.models),
            within_data=solved.within_data,
        )

    def solve(self, context: Context) -> Solved:
        """Run the search on the context's model."""
        if lacking := [target for target in self.targets if target not in context.models]:
            raise ChoiceError(f"It needs a model of {text.names(lacking)}, and none is kept.")
        others = [context.models[target] for target in self.targets]
        start: dict[str, Any] = {}
        for model in (*others, context.model):
            start |= completed(model, dict(self.case))
        return context.model.solve(
            None if isinstance(self.aim, str) else self.aim,
            maximize=self.aim == "highest",
            minimize=self.aim == "lowest",
            vary={name: None if low is None and high is None else (low, high) for name, low, high in self.vary},
            at=start,
            subject_to=self.subject_to,
            models=others,
            within_data=self.within_data,
        )

    def answer(self, context: Context) -> Answer:
        return self.written(self.solve(context))

    def written(self, solved: Solved) -> Answer:
        """What `Model.solve` found for this question, in a sentence and a table."""
        model = cast(Model, solved.model)
        sentences = [decisions.decision_sentence(model, solved)]
        sentences += [note for note in solved.notes if note.code == "not_reached"]
        sentences.append(case_words.caution(model, solved.status, "This plan"))
        for target, other in solved.also.items():
            if not sentences[-1]:
                other_model = cast(Model, solved.models[target]).labelled(model.labels)
                sentences.append(case_words.caution(other_model, other.status, "This plan"))
        table = decisions.decision_table(model, solved, ("Before", "Proposed"))
        notes = list(_terms_of(model, solved))
        if isinstance(self.aim, str):
            title = self._title(case_words.outcome(model))
        else:
            title = f"What it takes to reach {quantity_of(model).goal(self.aim, outcomes.in_words(self.aim))}"
        return Answer(title, " ".join(filter(None, sentences)), None, [table], notes, True)

    def _title(self, outcome: str) -> str:
        if isinstance(self.aim, str):
            return f"What gives the {self.aim} {outcome}"
        return f"What it takes to reach {outcome} of {outcomes.in_words(self.aim)}"

    def renamed(self, new_name: Callable[[str], str]) -> Self:
        conditions = list(self.subject_to)
        for place, condition in enumerate(conditions):
            with suppress(MlrError):  # one that cannot be read stays as it was typed
                names = {name: new_name(name) for name in names_in(parse(condition)) if new_name(name) != name}
                conditions[place] = renamed_in(condition, names)
        return super().renamed(new_name).but(subject_to=tuple(conditions))

    def __str__(self) -> str:
        changing = text.listing((name for name, *_ in self.vary), most=3)
        conditions = f", where {' and '.join(self.subject_to).replace('`', '')}" if self.subject_to else ""
        conditions += ", within the data" if self.within_data else ""
        return f"{self._title('prediction' if isinstance(self.aim, str) else 'a prediction')} by {changing}{conditions}"


def _terms_of(model: Model, solved: Solved) -> Iterator[str]:
    """Sentences on what the search was held to, and on the ends of the data that the answer is pressed against."""
    conditions = [decisions.condition_in_words(model, parse(expression)) for expression in solved.subject_to]
    conditions += ["the case is like those in the data"] * solved.within_data
    if conditions:
        yield f"It is required that {text.listing(conditions)}."
    yield from (note for note in solved.notes if note.code == "shares")
    yield case_words.held(model, solved.inputs, solved.varied)
    at_an_end = [
        model.labels.name(name)
        for name, source in solved.sources.items()
        if source.kind == "number" and not source.two_valued and solved.inputs[name] in (source.low, source.high)
    ]
    if at_an_end:
        yield f"For {text.listing(at_an_end)} the answer lies where the data ends, and nothing is known beyond."
