"""What every kind of report item has: a question as a value, and a method that answers it."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.choices.recipe import Frozen
from mlr_core.exports.resuming import SavedStudy
from mlr_core.model.printing.document import Table
from mlr_core.questions.inputs import Given
from mlr_core.questions.new_rows import NewRows

if TYPE_CHECKING:
    import plotly.graph_objects as go


@dataclass(frozen=True, eq=False)
class Context:
    """What an item is answered from: the model with the reader's labels, its study, and what the user kept."""

    model: Model
    study: Study
    scenarios: Mapping[str, Given] = field(default_factory=dict)
    models: Mapping[str, Model] = field(default_factory=dict)
    """Models of other targets, by the names of those targets."""
    history: NewRows | None = None
    """The rows that a forecast starts from, in place of the model's own."""

    @classmethod
    def of(cls, model: Model) -> Self:
        """The context of a model on its own."""
        study = Study(model.prepared.source, recipe=model.recipe) if model.prepared else SavedStudy(model)
        return cls(model, study)


@dataclass(frozen=True, eq=False)
class Answer:
    """An item as a document shows it: a heading, the finding in words, and the evidence for it."""

    title: str
    sentence: str
    chart: "go.Figure | None" = None
    tables: Sequence[Table] = ()
    """The main table comes first."""
    notes: Sequence[str] = ()
    is_decision: bool = False
    """Whether the sentence says what to do. One page leads with the first that does."""
    chart_note: str = ""
    """How to read the chart, for a paper, where it stands apart from the text."""


class Item(Frozen):
    """A chart or an answer in the report. It holds only what was asked, so its figures are the current model's."""

    kind: str
    """The name of the kind in a project file. Each kind narrows it to a `Literal`."""

    COLUMN_FIELDS: ClassVar[tuple[str, ...]] = ()
    """The fields that name columns. Each holds a name, None, or a tuple of names or of (name, value) pairs."""
    HOLDS_ROWS: ClassVar[bool] = False
    """Whether its answer shows single rows of the data."""

    @abstractmethod
    def answer(self, context: Context) -> Answer:
        """Work the item out. A model that cannot answer it raises an `MlrError`."""

    def answer_for_paper(self, context: Context) -> Answer:
        """The answer as a paper's results give it, for a kind that has a wording of its own there."""
        return self.answer(context)

    @abstractmethod
    def __str__(self) -> str:
        """The question in a few words, for a list of the report's items."""

    def renamed(self, new_name: Callable[[str], str]) -> Self:
        """The same item with its columns under their new names."""
        return self.but(**{name: _renamed(getattr(self, name), new_name) for name in self.COLUMN_FIELDS})


def _renamed(value: Any, new_name: Callable[[str], str]) -> Any:
    if not isinstance(value, tuple):
        return value and new_name(value)
    return tuple((new_name(entry[0]), *entry[1:]) if isinstance(entry, tuple) else new_name(entry) for entry in value)


KINDS: list[type[Item]] = []
Kind = TypeVar("Kind", bound=type[Item])


def register(kind: Kind) -> Kind:
    """Make a kind of item known to the project file."""
    KINDS.append(kind)
    return kind
