"""Refusals. Each message is plain text that names the cause and the way out."""

from collections.abc import Iterable

from mlr_core.base import text


class MlrError(ValueError):
    """Anything the user can put right. Any other exception is a fault of ours."""

    def __init__(self, sentence: str, option: str = "") -> None:
        """`option` is the command line's for the way out. The app, which has a control instead, shows `sentence`."""
        super().__init__(f"{sentence.removesuffix('.')} ({option})." if option else sentence)
        self.sentence, self.option = sentence, option


class ReadError(MlrError):
    """The file cannot be read as a table."""


class ChoiceError(MlrError):
    """A name, formula or option does not fit the data or the other options."""


class DataError(MlrError):
    """The data cannot support what was asked."""


class TooFewRowsError(DataError):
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
