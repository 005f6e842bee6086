"""Inputs that always show the value they are given, so none is stale after Undo, a new file or a refresh.

`change(new_value)` returns the Recipe or Project to apply, or None if it kept the value elsewhere. An MlrError raised
in it is the page's refusal. Labels are plain text; `key` defaults to the label; other options go to Streamlit.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from mlr_app.state import session
from mlr_app.state.workspace import Next
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.choices.recipe import Reading, Recipe
from mlr_core.progress import Cancelled
from mlr_core.project import Project
from mlr_core.reading import OpenQuestion

T = TypeVar("T")
Number = TypeVar("Number", int, float)
Change = Callable[[T], Next | None]


def attempt(change: Callable[[], Next | None], undo: str) -> None:
    """Apply what `change` returns as a step called `undo`, or keep its refusal for the page to show."""
    workspace = session.current()
    try:
        with workspace.activity.watching():
            changed = change()
            if changed is not None:
                workspace.apply(changed, undo)
    except MlrError as error:
        workspace.refusal = error.sentence
    except Cancelled:
        workspace.notes = ("Cancelled; nothing was changed.",)


def action(act: Callable[..., Project], *arguments: Any) -> Callable[..., Project]:
    """Return a `change` that calls a method of the Project, as in `action(Project.rename_model, name)`.

    It takes the Project as it is when the click arrives.
    """
    return lambda *value: act(session.current().project, *arguments, *value)


def edit(act: Callable[..., Recipe], *arguments: Any) -> Callable[..., Recipe]:
    """Return a `change` that edits the Recipe as it is at the click, as in `edit(editing.with_role, column)`."""
    return lambda *value: act(session.current().recipe, *arguments, *value)


def bound(
    widget: Callable[..., Any],
    label: str,
    value: Any,
    change: Change[Any],
    *,
    key: str | None = None,
    undo: str | None = None,
    **options: Any,
) -> None:
    """Draw any Streamlit input, such as `st.slider`, so that it shows `value` and calls `change`.

    Undo calls the step '<undo or label>: <value>'.
    """
    state_key = key or label

    def changed() -> None:
        new = st.session_state[state_key]
        attempt(lambda: change(new), f"{undo or label}: {_in_words(new, label)}")

    st.session_state[state_key] = value
    widget(text.for_markdown(label), key=state_key, on_change=changed, **options)


def _in_words(value: object, label: str) -> str:
    """Return an input's value as Undo's label words it."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list):
        return text.listing(value, most=3) or "none"
    if isinstance(value, float):
        return text.number(text.of_column(value, label))
    return "none" if value is None else str(value)


def _by_label(choices: Iterable[T] | Mapping[T, str]) -> dict[str, T]:
    """Return the choices by their labels, which an invisible character makes distinct where two are alike."""
    labelled: dict[str, T] = {}
    for choice in choices:
        label = choices[choice] if isinstance(choices, Mapping) else str(choice)
        while label in labelled:  # a column may be called what another choice is
            label += "\u2060"
        labelled[label] = choice
    return labelled


def select(label: str, choices: Iterable[T] | Mapping[T, str], value: T, change: Change[T], **options: Any) -> None:
    """Draw a menu of `choices`, which are values or a mapping from each value (None too) to its words.

    A `value` that is not among them shows as unchosen.
    """
    labelled = _by_label(choices)
    shown = next((words for words, choice in labelled.items() if choice == value), None)

    def pick(words: str | None) -> Next | None:
        return None if words is None else change(labelled[words])

    bound(st.selectbox, label, shown, pick, options=list(labelled), **options)


def multiselect(
    label: str,
    choices: Iterable[T] | Mapping[T, str],
    values: Iterable[T],
    change: Change[tuple[T, ...]],
    **options: Any,
) -> None:
    """Draw a menu from which several `choices` can be picked. They are given as for `select`."""
    labelled = _by_label(choices)
    words_for = {choice: words for words, choice in labelled.items()}
    shown = [words_for[value] for value in values if value in words_for]

    def pick(picked: list[str]) -> Next | None:
        return change(tuple(labelled[words] for words in picked))

    bound(st.multiselect, label, shown, pick, options=list(labelled), **options)


def toggle(label: str, value: bool, change: Change[bool], **options: Any) -> None:
    bound(st.toggle, label, value, change, **options)


def text_box(label: str, value: str, change: Change[str], **options: Any) -> None:
    bound(st.text_input, label, value, change, **options)


def number(label: str, value: Number, change: Change[Number], **options: Any) -> None:
    """Draw a number box, which takes whole numbers if `value` is an int."""
    options.setdefault("step", 1 if isinstance(value, int) else None)
    bound(st.number_input, label, value, change, **options)


def button(label: str, change: Callable[[], Next | None], *, undo: str | None = None, **options: Any) -> bool:
    """Draw a button whose change is made before the page is drawn again."""
    return st.button(text.for_markdown(label), on_click=attempt, args=(change, undo or label), **options)


def question(
    asked: OpenQuestion, reading: Reading, reread: Callable[[Reading, str], None], alike: Sequence[OpenQuestion] = ()
) -> None:
    """Draw a question that a file leaves open, with a button for each answer.

    `alike` are questions on other columns that have the same answers, which the user can settle at once.
    """
    key = f"question {asked.text}"

    def answer(place: int) -> None:
        changed = reading
        questions = [asked]
        if alike and st.session_state[key]:
            questions += alike
        for open_question in questions:
            changed = open_question.answers[place].applied_to(changed)
        reread(changed, f"{asked.column or 'Rows'}: {asked.answers[place].label}")

    box = st.container(border=True, gap="xsmall")
    box.markdown(f":orange-badge[please answer] {text.for_markdown(asked.text)}")
    with box.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        for place, choice in enumerate(asked.answers):
            button(choice.label[0].upper() + choice.label[1:], partial(answer, place), key=f"{key} {place}")
        if alike:
            columns = text.names((str(other.column) for other in alike), most=3)
            st.checkbox(text.for_markdown(f"Also for {columns}"), key=key)


def uploader(label: str, receive: Callable[[str, bytes], object], *, key: str, **options: Any) -> None:
    """Draw a drop zone that hands each file to `receive(name, data)` once, and keeps no copy."""
    counter = f"{key} count"
    state_key = f"{key}_{st.session_state.get(counter, 0)}"

    def take() -> None:
        upload = st.session_state[state_key]
        st.session_state[counter] = st.session_state.get(counter, 0) + 1
        session.release_uploads()
        if upload is not None:
            receive(upload.name, upload.getvalue())

    st.file_uploader(text.for_markdown(label), key=state_key, on_change=lambda: attempt(take, label), **options)
