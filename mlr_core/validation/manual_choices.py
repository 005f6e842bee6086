"""Name the choices that a person made while looking at the data. No fold can make them afresh."""

from collections.abc import Iterator

from mlr_core import text
from mlr_core.notes import Note
from mlr_core.preparing.candidates import BY_CHOICE
from mlr_core.transforms import FOR_NUMBERS, IDENTITY
from mlr_core.validation.replay import Replay


def hand_choices(replay: Replay) -> list[str]:
    """Phrases such as 'excluding 2 rows'."""
    study = replay.study
    prepared, (put_in, taken_out) = study.prepared, replay.flips
    if replay.search is None:
        taken_out = [name for name in study.terms if name not in study.fitter.current_terms]
    # The automatic search makes its own terms, and picks the target's scale, in every run.
    extra = () if replay.automatic else prepared.choices.extra_terms
    made = [term.name for term in extra if term in prepared.design.terms]
    for rule in prepared.choices.rules:
        if not (function := FOR_NUMBERS.get(rule.transform or "", IDENTITY)).linear:
            made.append(function.label(rule.column))
    if prepared.choices.target_transform and not replay.automatic:
        made.append(study.fitter.target.name)
    flipping = "keeping" if replay.search and not study.recipe.modelling.by_hand else "switching"
    named = {
        f"{flipping} on": put_in,
        f"{flipping} off": taken_out,
        "locking in": replay.search.keep if replay.search else (),
        "setting aside": [column for column, reason in prepared.set_aside.items() if reason == BY_CHOICE],
        "using": made,
    }
    counted = {"excluding": prepared.rules.excluded, "sparing from the fences": prepared.rules.spared}
    return [
        *(f"{doing} {text.names(names, most=4)}" for doing, names in named.items() if names),
        *(f"{doing} {text.count(len(rows), 'row')}" for doing, rows in counted.items() if rows),
    ]


def hand_notes(choices: list[str]) -> Iterator[Note]:
    if choices:
        yield Note(
            f"Chosen by hand, so taken as given in every run: {'; '.join(choices)}. "
            "If this data suggested those choices, the result is still somewhat optimistic.",
            code="by_hand",
        )
