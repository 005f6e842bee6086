"""Refusals: errors that the user can put right.

A refusal has a `sentence` of plain text that names the cause and the way out in words that suit every face. Where a
setting lifts it, it also carries that setting as a `WayOut`, which each face words for itself:

- Python prints `str(refusal)`, which names the keyword.
- The command line names its option, through `mlr_app.cli.refusals`.
- The app shows the sentence, and a control where it has one.
- A note or a document that quotes a refusal takes only the sentence.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

from mlr_core.base import text

ANY_VALUE = ...
"""Stands for the value of a setting that the user has to choose."""


@dataclass(frozen=True)
class WayOut:
    """Settings that lift a refusal when they are made together."""

    label: str
    """What choosing it means, in a few words, where it is one of the answers to a question. Otherwise empty."""
    changes: tuple[tuple[str, Any], ...]
    """Pairs of a setting's name in the library and its value."""
    column: str | None = None
    """The column that the settings apply to, or None if they apply to all."""

    @classmethod
    def of(cls, label: str = "", **changes: Any) -> Self:
        return cls(label, tuple(changes.items()))


class MlrError(ValueError):
    """Anything the user can put right. Any other exception is a fault of ours.

    Parameters
    ----------
    sentence : str
        The cause and the way out, in words that suit Python, the command line and the app alike.
    *ways_out : WayOut
        The settings that lift the refusal. The message spells them as keywords.

    Examples
    --------
    >>> refusal = MlrError("Choose the column that names each cluster.", WayOut.of(cluster=ANY_VALUE))
    >>> refusal.sentence
    'Choose the column that names each cluster.'
    >>> print(refusal)
    Choose the column that names each cluster (cluster=...).
    """

    def __init__(self, sentence: str, *ways_out: WayOut) -> None:
        super().__init__(sentence)
        self.sentence = sentence
        self.ways_out = ways_out

    def __str__(self) -> str:
        return self.worded(as_keywords)

    def worded(self, spell: Callable[[WayOut], str]) -> str:
        """The sentence followed by the ways out, each as `spell` writes it for one face."""
        if not self.ways_out:
            return self.sentence
        if all(way_out.label for way_out in self.ways_out):
            answers = [f"{spell(way_out)} ({way_out.label})" for way_out in self.ways_out]
            return f"{self.sentence} Answer with {text.listing(answers, 'or')}."
        settings = "; ".join(spell(way_out) for way_out in self.ways_out)
        return f"{self.sentence.removesuffix('.')} ({settings})."


_PYTHON_METHODS = {"merge_below": "Recipe.with_rule(column, merge_below={})", "save": "Model.save"}
"""The settings that Python makes with a method instead of a keyword."""


def as_keywords(way_out: WayOut) -> str:
    """What to write in Python for a way out. The rules for one column are spelled as `mlr.read` takes them."""
    changes = dict(way_out.changes)
    if way_out.column is not None and "kinds" in changes:
        changes = {"kinds": [(way_out.column, changes["kinds"])]}
    elif way_out.column is not None:
        changes = {"columns": [{"name": way_out.column, **changes}]}
    keywords = []
    for setting, value in changes.items():
        template = _PYTHON_METHODS.get(setting, setting + "={}")
        keywords.append(template.format("..." if value is ANY_VALUE else repr(value)))
    return ", ".join(keywords)


class ReadError(MlrError):
    """The file cannot be read as a table."""


class ChoiceError(MlrError):
    """A name, formula or option does not fit the data or the other options."""


class DataError(MlrError):
    """The data cannot support what was asked."""


class TooManyTermsError(DataError):
    """The terms that are on cannot be fitted, though fewer could be."""


class TooFewRowsError(TooManyTermsError):
    """The model has as many coefficients as rows, or more."""


class LimitError(MlrError):
    """The input is past a documented limit."""


class DisclosureError(MlrError):
    """A file that is meant to be shared would give a row of the data away."""


class ModelFileError(MlrError):
    """The file is not a model that this version can open."""


def unknown_name(what: str, name: str, known: Iterable[str], where: str = "") -> ChoiceError:
    """The refusal for a misspelt column, term, level or sheet, with the nearest real one."""
    names = list(known)
    nearest = text.nearest(name, names)
    if nearest is not None:
        way_out = f"did you mean {text.quoted(nearest)}?"
    else:
        way_out = f"choose from {text.names(names, 'or')}." if names else "there are none to choose from."
    return ChoiceError(f"There is no {what} {text.quoted(name)}{f' in {where}' if where else ''}; {way_out}")
