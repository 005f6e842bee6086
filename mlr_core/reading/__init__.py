"""Reading a file: bytes become cells (`formats`), then rows (`header`, `body`), then typed columns (`rules`)."""

from mlr_core.choices.recipe.overrides import Answer, Guess, OpenQuestion, OverridableError
from mlr_core.reading.columns import kind_of
from mlr_core.reading.files import Preview, preview, read, read_blocks
from mlr_core.reading.formats.arrow import Frame, as_pandas
from mlr_core.reading.formats.dialect import ENCODINGS
from mlr_core.reading.table import Source, Table, check_answered

__all__ = ["ENCODINGS", "Answer", "Guess", "OpenQuestion", "OverridableError", "Preview", "Source", "Table"]
__all__ += ["Frame", "as_pandas", "check_answered", "kind_of", "preview", "read", "read_blocks"]
