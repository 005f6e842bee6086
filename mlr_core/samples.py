"""Data to try the product on: one simulated set, and three real ones that statsmodels and scikit-learn ship."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlr_core.choices.recipe import Recipe


@dataclass(frozen=True)
class Sample:
    """A data set that the app offers, with its target, its description and its source."""

    title: str
    target: str
    description: str
    credit: str
    frame: Callable[[], pd.DataFrame]

    @property
    def recipe(self) -> Recipe:
        return Recipe().with_preparing(target=self.target)

    def csv(self) -> bytes:
        """The sample as a file, to be read like any upload."""
        return self.frame().to_csv(index=False).encode()


def startups(rows: int = 50, seed: int = 3) -> pd.DataFrame:
    """Simulated firms in which only R&D Spend drives Profit.

    Marketing Spend follows R&D Spend, so it looks important once that is left out.
    """
    random = np.random.default_rng(seed)
    research = random.uniform(5_000, 165_000, rows)
    return pd.DataFrame(
        {
            "R&D Spend": research,
            "Administration": random.uniform(70_000, 175_000, rows),
            "Marketing Spend": 1.9 * research + random.uniform(0, 260_000, rows),
            "State": random.choice(["California", "Florida", "New York"], rows),
            "Profit": 48_000 + 0.82 * research + random.normal(0, 11_000, rows),
        }
    ).round(2)


def _diabetes() -> pd.DataFrame:
    from sklearn.datasets import load_diabetes

    frame: pd.DataFrame = load_diabetes(as_frame=True, scaled=False).frame
    blood = ["Total cholesterol", "LDL", "HDL", "Cholesterol to HDL", "Log triglycerides", "Glucose"]
    named = frame.set_axis(["Age", "Sex", "BMI", "Blood pressure", *blood, "Progression"], axis="columns")
    # The source codes sex as 1 and 2 and does not say which is which.
    return named.assign(Sex=named["Sex"].map({1: "Group 1", 2: "Group 2"}))


def _investment() -> pd.DataFrame:
    from statsmodels.datasets import grunfeld

    names = {"firm": "Firm", "year": "Year", "value": "Market value", "capital": "Capital", "invest": "Investment"}
    frame: pd.DataFrame = grunfeld.load_pandas().data
    return frame[list(names)].rename(columns=names).astype({"Year": int})


def _crime() -> pd.DataFrame:
    from statsmodels.datasets import statecrime

    names = {
        "state": "State",
        "poverty": "Poverty (%)",
        "hs_grad": "High school graduates (%)",
        "single": "Single-householder families (%)",
        "urban": "Urban (%)",
        "violent": "Violent crimes per 100,000",
    }
    frame: pd.DataFrame = statecrime.load_pandas().data
    return frame.reset_index()[list(names)].rename(columns=names)


SAMPLES = (
    Sample(
        "Startups (simulated)",
        "Profit",
        "Three spends and a state for 50 made-up firms. Switch R&D Spend off and watch Marketing Spend.",
        "Simulated by MLR Workbench; no real firms.",
        startups,
    ),
    Sample(
        "Diabetes",
        "Progression",
        "How far the disease advanced in a year for 442 patients, with blood measures that overlap.",
        "Efron, Hastie, Johnstone and Tibshirani (2004), as shipped with scikit-learn.",
        _diabetes,
    ),
    Sample(
        "Company investment",
        "Investment",
        "Eleven US firms over 20 years: a category with many levels, and errors that fan out.",
        "Grunfeld's data as recreated by Kleiber and Zeileis (2008); public domain, as shipped with statsmodels.",
        _investment,
    ),
    Sample(
        "US state crime",
        "Violent crimes per 100,000",
        "The 50 states and the District of Columbia in 2009, where one row pulls hard on the fit.",
        "US Statistical Abstract and Census figures; public domain, as shipped with statsmodels.",
        _crime,
    ),
)
