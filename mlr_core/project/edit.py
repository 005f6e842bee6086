"""An entry of a menu of changes to the model, and the two changes that most entries make."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.choices.recipe import Term, Variable, editing
from mlr_core.project.building import as_chosen, study_of, switched_on, switches_of, with_terms
from mlr_core.project.opened import OpenProject


@dataclass(frozen=True)
class Edit:
    """One entry of a menu of changes to the model."""

    label: str
    make: Callable[..., OpenProject]
    """The function that makes the edit. It takes the user's answer if the edit has `choices` or a `start`."""
    choices: tuple[str, ...] | None = None
    start: str | None = None
    """The choice in force, or without choices a number to type over."""
    about: str = ""
    """Plain words for a label that is a term of the field."""

    def made(self, answer: str | None = None) -> OpenProject:
        """Make the edit with the user's answer, and return the next project."""
        if self.choices is not None and answer not in self.choices:
            raise ChoiceError(f"{text.quoted(str(answer))} is no longer on offer; choose again.")
        return self.make() if self.choices is None and self.start is None else self.make(answer)


def with_added_terms(opened: OpenProject, terms: list[Term]) -> OpenProject:
    """Return the project with these terms added and switched on."""
    recipe = opened.project.recipe
    for term in terms:
        recipe = editing.with_term(recipe, editing.as_asked(recipe.preparing, term))
    return as_chosen(switched_on(opened.edited(recipe), terms))


def with_changed_variable(opened: OpenProject, old: Variable, **changes: Any) -> OpenProject:
    """Return the project with a variable changed in every term that it is part of. A curve replaces its powers."""
    recipe = opened.project.recipe
    switches = switches_of(study_of(opened))
    terms_with_column = [term for term in switches if old.column in term.columns]
    if "transform" in changes and terms_with_column == [Term.over(old)]:
        # The transform becomes the column's rule, which leaves the list of candidates open to new columns.
        changed = opened.edited(editing.with_transform(recipe, old.column, changes["transform"]))
        changed = switched_on(changed, [Term.over(old.but(**changes))])
    else:
        terms: dict[Term, bool] = {}
        for term, on in switches.items():
            parts = [part.but(**changes) if part.base == old else part for part in term.parts]
            if not any(part.spline and part.power > 1 for part in parts):
                new = Term.over(*dict.fromkeys(parts))
                terms[new] = on or term == Term.over(old) or terms.get(new, False)
        changed = with_terms(opened, recipe, terms)
    return changed if changes.get("transform") == "center" else as_chosen(changed)
