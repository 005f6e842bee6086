"""How `regress fit --report` and `regress compare` name things in what they write."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Parameter

from mlr_app.cli.preparing_options import by_column, given

Repeatable = Parameter(json_list=False, negative="")


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class DocumentOptions:
    title: str | None = None
    """Of the report or the table."""
    label: Annotated[list[str] | None, Repeatable] = None
    """COLUMN=LABEL: what a reader sees in place of a column's name. It can be given several times."""
    unit: Annotated[list[str] | None, Repeatable] = None
    """COLUMN=UNIT, such as `price=$` or `mass=kg`. It can be given several times."""

    def for_document(self, columns: Sequence[str]) -> dict[str, Any]:
        labels, units = by_column("label", self.label or [], columns), by_column("unit", self.unit or [], columns)
        return given(title=self.title, labels=labels or None, units=units or None)
