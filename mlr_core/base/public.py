"""What the library's public objects share: the names that they offer, and the way that they show in a notebook.

Putting a result into words takes the whole library, so this module imports `notebook` against the layers. It does so
only when something is shown.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    import plotly.graph_objects as go


class _Unset:
    def __repr__(self) -> str:
        return "<default>"


UNSET: Any = _Unset()
"""The default of a keyword that, unless it is given, leaves a choice as it is. None could not: it clears a choice."""


def offered(kind: type, names: Iterable[str]) -> list[str]:
    """Those of the names that the class or a base lists in `_public`, and those that tab completion hides anyway."""
    public = {name for base in kind.__mro__ for name in vars(base).get("_public", "").split()}
    return [name for name in names if name in public or name.startswith("_")]


class _PublicClass(type):
    """The type of a class whose `help` and `dir` list only its public names."""

    def __dir__(cls) -> list[str]:
        return offered(cls, super().__dir__())


class Public(metaclass=_PublicClass):
    """An object that offers only its public names to tab completion. Its other names work as ever."""

    _public: ClassVar[str] = ""
    """The public names that a class adds to those of its bases, parted by spaces."""

    def __dir__(self) -> list[str]:
        return offered(type(self), super().__dir__())


class Shown(Public):
    """A result that shows as text and as HTML. `notebook/cells.py` says what each kind shows.

    A dataclass needs `repr=False` to keep this. One that often stands in a list may have a short `__repr__` instead.
    """

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        # IPython prefers a class's own `__repr__` to a `_repr_pretty_` that it inherits.
        cls._repr_pretty_ = Shown._repr_pretty_  # type: ignore[method-assign]

    def __str__(self) -> str:
        from mlr_core import notebook

        return notebook.as_text(self)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from mlr_core import notebook

        return notebook.as_html(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Give IPython the whole text of a result on its own, and the `repr` of one inside a list or dict."""
        printer.text(str(self) if len(printer.stack) == 1 else repr(self))


class Plotted(Shown):
    """A result that also has a chart. `notebook/plots.py` says which."""

    _public = "plot"

    def plot(self) -> "go.Figure":
        """Draw this result as the app does.

        Returns
        -------
        plotly.graph_objects.Figure

        Examples
        --------
        >>> import mlr_core as mlr
        >>> model = mlr.Study(mlr.samples.startups(), "Profit").fit()
        >>> figure = model.means("State").plot()
        """
        from mlr_core import notebook

        return notebook.plot_of(self)
