"""What a paper's table shows of one model's coefficients, and the notes that go under it."""

from collections.abc import Iterator

import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.explaining.standardised import standardised
from mlr_core.model.printing import naming, prose

BETA_OF_PARTS = (
    "For a part of an interaction or a power, β holds where the other numbers are at their means, "
    "while the coefficient and its test hold where they are zero."
)


def spelt_out(model: Model) -> pd.DataFrame:
    """By name, the coefficients that get rows of their own, with their `label` and standardised `beta`."""
    hidden = {place for places in naming.folded(model).values() for place in places}
    scaled = standardised(model).rename(columns={"estimate": "beta", "low": "beta_low", "high": "beta_high"})
    labels = [naming.coefficient(model, column) for column in model.columns]
    table = model.coefficients.join(scaled).assign(label=labels)
    return table.iloc[[place for place in range(len(table)) if place not in hidden]]


def beta_notes(models: list[Model]) -> Iterator[str]:
    """Yield the sentences that say what β is in these models."""
    codings = [(model, coding) for model in models for coding in model.own_design.codings]
    weighted = "weighted " if any(model.design.weights for model in models) else ""
    sentence = f"β is the change in {weighted}standard deviations of the outcome for one standard deviation of a number"
    # A reader would take these for dummies.
    two_valued = dict.fromkeys(
        prose.variable(model, coding.variable)
        for model, coding in codings
        if not coding.levels and model.design.input_of[coding.variable.column].two_valued
    )
    if two_valued:
        sentence += f" (also for {text.listing(two_valued, most=5)}, with two values)"
    if any(coding.levels for _, coding in codings):
        sentence += ", and for the whole step from the reference to a category's level"
    yield f"{sentence}."
    if any(model.conditions for model in models):
        yield BETA_OF_PARTS
