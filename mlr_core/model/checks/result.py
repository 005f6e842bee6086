"""What every check returns, and the rule that turns evidence into a verdict."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from mlr_core.base import text
from mlr_core.base.public import Public
from mlr_core.data.capabilities import FamilyName
from mlr_core.model.fitting.family import LINEAR, CheckName, Family

Verdict = Literal["ok", "warn", "fail", "unknown"]


TITLES: dict[CheckName, str] = {
    "linearity": "Linearity",
    "equal_variance": "Equal variance",
    "normality": "Normality of errors",
    "independence": "Independence",
    "collinearity": "Multicollinearity",
    "outliers": "Outliers",
}
"""The titles of a linear model's checks."""
_TITLES_BY_FAMILY: dict[FamilyName, dict[CheckName, str]] = {
    "logistic": {
        "linearity": "Linearity of the logit",
        "calibration": "Calibration",
        "events": "Enough events",
        "outliers": "Influence",
    }
}
SEVERITY: dict[Verdict, int] = {"ok": 0, "unknown": 1, "warn": 2, "fail": 3}
FEW_ROWS = 30


def titles_for(family: Family) -> dict[CheckName, str]:
    """The titles of a family's checks, in their order on the card."""
    titles = TITLES | _TITLES_BY_FAMILY.get(family.name, {})
    return {name: titles[name] for name in family.checks}


@dataclass(frozen=True)
class Test:
    """A named statistic. NaN stands for a figure that does not exist."""

    key: str
    name: str
    symbol: str
    statistic: float = math.nan
    p: float = math.nan

    def __str__(self) -> str:
        figure = f"{self.name}: {self.symbol} = {text.number(self.statistic)}"
        return figure if math.isnan(self.p) else f"{figure}, {text.p_statement(self.p)}"


@dataclass(frozen=True)
class Check(Public):
    """The verdict on one assumption, with its message and the tests behind it.

    Attributes
    ----------
    verdict : {"ok", "warn", "fail", "unknown"}
    message : str
        One sentence on this data, and what it does to the conclusions.
    terms : tuple of str
        The terms at fault, the worst first.
    allowed_for : bool
        Whether the assumption is broken, but the chosen standard errors do not rely on it.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), formula="Profit ~ x", compute={"x": "`R&D Spend` ^ 3"})
    >>> mlr.report_card(study.fit())["linearity"].verdict
    'fail'
    """

    _public = "name title verdict message allowed_for tests terms"

    name: CheckName
    verdict: Verdict
    message: str
    tests: tuple[Test, ...] = ()
    terms: tuple[str, ...] = ()
    allowed_for: bool = False
    group: str | None = None
    """The column within whose levels the residuals are alike."""
    family: Family = field(default=LINEAR, repr=False)

    @property
    def title(self) -> str:
        return _TITLES_BY_FAMILY.get(self.family.name, {}).get(self.name) or TITLES[self.name]

    @property
    def flagged(self) -> bool:
        return self.verdict in ("warn", "fail")

    @property
    def standing(self) -> str:
        """The verdict in words: 'fail', or 'fail, allowed for'."""
        return f"{self.verdict}, allowed for" if self.allowed_for else self.verdict

    @property
    def evidence(self) -> list[str]:
        """Each test that could be computed, with its figures."""
        return [str(test) for test in self.tests if not math.isnan(test.statistic)]


class Sizes(NamedTuple):
    """How large a departure must be to matter, on a check's own scale."""

    slight: float
    plain: float
    glaring: float

    def grade(self, size: float, p: float) -> Verdict:
        """The verdict on a departure of this size and p-value.

        The larger the departure, the less proof a warning needs. One below `slight` passes however sure it is.
        """
        if size >= self.plain and p < 0.005:
            return "fail"
        for min_size, max_p in ((self.slight, 0.01), (self.plain, 0.05), (self.glaring, 0.15)):
            if size >= min_size and p < max_p:
                return "warn"
        return "ok"


def passed(finding: str, rows: int, p: float, test: str) -> str:
    """The sentence for an "ok", which owns up to a small sample or to a test that says otherwise."""
    if p < 0.05:
        return f"{finding}; what {test} picks up is too slight or too uncertain to change the conclusions."
    return f"{finding}, though {rows} rows would show only a strong departure." if rows < FEW_ROWS else f"{finding}."
