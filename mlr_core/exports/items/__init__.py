"""The charts and answers that a user adds to a report. Each is kept as a question, and answered by the current model.

Every module here is imported with this one, and each kind in it marks itself with `@register`. A kind imports its
charts inside `answer`, so that opening a project does not wait for Plotly.
"""

import operator
import pkgutil
from functools import reduce
from importlib import import_module
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from mlr_core.exports.items.base import KINDS, Answer, Context, Item
from mlr_core.exports.items.estimates import Question

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

if TYPE_CHECKING:
    AnyItem = Item
else:
    AnyItem = Annotated[reduce(operator.or_, KINDS), Field(discriminator="kind")]
    """An item of any kind, as the type of a field that goes into a file and comes back."""

__all__ = ["Answer", "AnyItem", "Context", "Item", "Question"]
