"""How a file was read: each guess, with its override beside it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from mlr_app import ui, widgets
from mlr_core.base import text
from mlr_core.choices.recipe import Reading
from mlr_core.choices.recipe.reading import MOST_NAME_ROWS
from mlr_core.reading import Guess

Reread = Callable[[Reading, str], None]
"""Takes the new overrides, and what Undo should call the change."""

COUNTS = {
    "header_row": ("Row with the names", "The line or sheet row that holds the column names; 0 if there is none."),
    "name_rows": ("Rows of names", "How many rows the names are wrapped over, down to the row with the names."),
    "footer_rows": ("Footer rows left out", "Totals or remarks at the end; 0 keeps every row."),
}
MOST_SHOWN = 40


def render(guesses: Sequence[Guess], reading: Reading, reread: Reread, key: str = "read") -> None:
    """Draw each guess with its override, doubtful ones first.

    Columns that got the same answer to the same question share one override, unless the user asks for one each.
    """
    place = st.container(gap="xsmall")
    groups: dict[object, list[Guess]] = {}
    for guess in sorted(guesses, key=lambda guess: not guess.doubtful):
        groups.setdefault((guess.label, guess.field, guess.value, guess.doubtful), []).append(guess)
    shown = list(groups.values())
    if len(shown) < len(guesses) and st.toggle("Decide column by column", key=f"{key} singly"):
        shown = [[guess] for group in shown for guess in group]
    on_page = ui.page_of(shown, MOST_SHOWN, key)
    with place:
        for at, group in enumerate(on_page):
            _override(group, reading, reread, f"{key} {at} {question(group)}")


def question(group: Sequence[Guess]) -> str:
    """Return the label of a group of like guesses."""
    guess = group[0]
    if guess.field in COUNTS and not guess.alternatives:
        return COUNTS[guess.field][0]
    if guess.column is None:
        return guess.label
    columns = text.quoted(guess.column) if len(group) == 1 else f"{len(group):,} columns"
    return f"{guess.label} in {columns}"


def _override(group: Sequence[Guess], reading: Reading, reread: Reread, key: str) -> None:
    """Draw the menu or the number box that overrides a group of like guesses."""
    guess = group[0]
    label = question(group)
    words = {value: wording for wording, value in guess.alternatives}

    def change(value: Any) -> None:
        changed = reading
        for member in group:
            changed = member.override(changed, value)
        if changed.sheet != reading.sheet:  # the other overrides spoke of the sheet before
            changed = Reading(sheet=changed.sheet)
        reread(changed, f"{label}: {words.get(value, value)}")

    about, answer = st.columns([1, 1], vertical_alignment="center", gap="xsmall")
    columns = text.names(str(member.column) for member in group) if len(group) > 1 else ""
    hint = COUNTS[guess.field][1] if guess.field in COUNTS else columns
    doubt = " :orange-badge[please check]" if guess.doubtful else ""
    about.markdown(text.for_markdown(label) + doubt, help=text.for_markdown(hint) or None)
    with answer:
        if words:
            widgets.select(label, words, guess.value, change, key=key, label_visibility="collapsed")
        else:
            least, most = (1, MOST_NAME_ROWS) if guess.field == "name_rows" else (0, None)
            count_input = partial(_count_input, min_value=least, max_value=most)
            widgets.bound(count_input, label, guess.value, change, key=key, label_visibility="collapsed")


def _count_input(label: str, key: str, **options: Any) -> None:
    """Draw a box for a count of rows. Only one that starts empty may stay empty."""
    empty = st.session_state[key] is None
    st.number_input(label, key=key, value=None if empty else "min", placeholder="guess", **options)
