"""What a paper's table shows of one model's coefficients, and the notes that go under it."""

from collections.abc import Iterator

import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.explaining.standardised import standardised
from mlr_core.model.printing import naming

BETA_OF_PARTS = "The β of a part of an interaction or a power is where the other numbers are at their means."


def spelt_out(model: Model) -> pd.DataFrame:
    """By name, the coefficients that get rows of their own, with their `label` and standardised `beta`."""
    hidden = {place for places in naming.folded(model).values() for place in places}
    scaled = standardised(model).rename(columns={"estimate": "beta", "low": "beta_low", "high": "beta_high"})
    labels = [naming.coefficient(model, column) for column in model.columns]
    table = model.coefficients.join(scaled).assign(label=labels)
    return table.iloc[[place for place in range(len(table)) if place not in hidden]]


def references(models: list[Model]) -> Iterator[str]:
    """Yield the note that names the reference levels of the dummies that have rows, if there are any."""
    levels = dict.fromkeys(
        f"{model.labels.variable(coding.variable)} = {coding.reference}"
        for model in models
        for coding in model.own_design.codings
        if coding.reference and coding.variable.name not in naming.folded(model)
    )
    if levels:
        yield f"Reference {'levels' if len(levels) > 1 else 'level'}: {text.listing(levels, most=12)}."
