"""The choices that a person made while looking at the data. No run of a validation can make them afresh."""

from collections.abc import Iterator

from mlr_core.base import text
from mlr_core.base.notes import Note
from mlr_core.choices.transforms import FOR_NUMBERS, IDENTITY
from mlr_core.data.preparing.candidates import BY_CHOICE
from mlr_core.validation.replay import Replay


def hand_choices(replay: Replay) -> list[str]:
    """Describe each choice made by hand in a few words, such as 'excluding 2 rows'."""
    study, search = replay.study, replay.search
    prepared = study.prepared
    switched_on, switched_off = replay.switches
    if search is None:
        switched_off = [name for name in study.terms if name not in study.current_terms]
    verb = "keeping" if search and not study.recipe.modelling.by_hand else "switching"
    stages = search.stages if search else ()
    names_by_action = {
        "starting the search without": [name for stage in stages for name in stage.switched_off],
        "starting the search with": [name for stage in stages for name in stage.switched_on],
        f"{verb} on": switched_on,
        f"{verb} off": switched_off,
        "locking in": search.keep if search else (),
        "setting aside": [column for column, reason in prepared.set_aside.items() if reason == BY_CHOICE],
        "using": _terms_made_by_hand(replay),
    }
    rows_by_action = {"excluding": prepared.rules.excluded, "sparing from the fences": prepared.rules.spared}
    return [
        *(f"{action} {text.names(names, most=4)}" for action, names in names_by_action.items() if names),
        *(f"{action} {text.count(len(rows), 'row')}" for action, rows in rows_by_action.items() if rows),
    ]


def _terms_made_by_hand(replay: Replay) -> list[str]:
    """Name the added terms and nonlinear transforms, but not those that the automatic search picks in every run."""
    prepared = replay.study.prepared
    made = []
    if not replay.automatic:
        made += [term.name for term in prepared.choices.extra_terms if term in prepared.design.terms]
    for rule in prepared.choices.rules:
        transform = FOR_NUMBERS.get(rule.transform or "", IDENTITY)
        if not transform.linear:
            made.append(transform.label(rule.column))
    if prepared.choices.target_transform and not replay.automatic:
        made.append(replay.study.target.name)
    return made


def hand_notes(choices: list[str]) -> Iterator[Note]:
    """Yield the warning that these `hand_choices`, if there are any, leave a result optimistic."""
    if choices:
        yield Note(
            f"Chosen by hand, so taken as given in every run: {'; '.join(choices)}. "
            "If this data suggested those choices, the result is still somewhat optimistic.",
            code="by_hand",
        )
