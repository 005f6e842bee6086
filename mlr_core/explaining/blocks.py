"""The steps of a hierarchical regression as a table."""

from collections.abc import Callable
from typing import Any

from mlr_core.base import text
from mlr_core.model.printing import apa, prose
from mlr_core.model.printing import apa_statistics as statistics
from mlr_core.model.printing.document import Table, columns_of
from mlr_core.model.printing.styled import styled
from mlr_core.questions.blocks import Blocks


def added_terms(blocks: Blocks[Any], step: str) -> str:
    """The terms that a step adds, in words."""
    return text.listing((prose.term(blocks.models[step], name) for name in blocks.table.terms[step]), most=12)


def steps_table(blocks: Blocks[Any], as_apa: bool = False) -> Table:
    """A row for each step: what it adds, R², its change, and the test of that change."""
    fraction: Callable[[float], str] = apa.fraction if as_apa else text.fixed
    p_value: Callable[[float], str] = apa.p_value if as_apa else text.p_value
    last = list(blocks.models.values())[-1]
    rows = [
        [
            str(step),
            added_terms(blocks, str(step)),
            fraction(row.r2),
            fraction(row.r2_change),
            statistics.joint_value(last, row.df, row.f),
            statistics.joint_df(blocks.models[str(step)], row.df),
            p_value(row.p),
        ]
        for step, row in blocks.table.iterrows()
    ]
    symbol = statistics.joint_symbol(last)
    headings = ["Step", "Added", statistics.r2_symbol(last), styled("Δ_R_²"), symbol, styled("_df_"), styled("_p_")]
    test = f"a Wald test with {last.covariance.label} of" if last.covariance.robust else "the test of"
    note = styled(
        "{} is {} the terms that the step adds. Every step has the same {} rows.", symbol, test, f"{last.n:,}"
    )
    return Table(columns_of(headings, rows, "centred", words=2), "Steps of the hierarchical regression", [note])
