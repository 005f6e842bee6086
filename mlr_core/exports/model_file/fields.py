"""The types and checks that the parts of the model file share."""

from collections.abc import Hashable, Iterable
from typing import Annotated

from pydantic import Field

Number = Annotated[float, Field(gt=-1e150, lt=1e150)]
Size = Annotated[float, Field(ge=0)]
MOST_ROWS = 10**15
Count = Annotated[int, Field(ge=0, le=MOST_ROWS)]


def require(holds: object, fault: str) -> None:
    """Raise a ValueError with this clause about the file unless the condition holds."""
    if not holds:
        raise ValueError(fault)


def are_distinct(items: Iterable[Hashable]) -> bool:
    """Whether no item occurs twice."""
    listed = list(items)
    return len(set(listed)) == len(listed)
