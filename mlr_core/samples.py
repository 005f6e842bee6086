"""Data to try the product on: simulated sets, and three real ones that statsmodels and scikit-learn ship."""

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
    yes_no: bool = False
    """Whether its target has two levels, and so suits no lesson on least squares."""

    @property
    def recipe(self) -> Recipe:
        return Recipe().with_preparing(target=self.target)

    def csv(self) -> bytes:
        """The sample as a file, to be read like any upload."""
        return self.frame().to_csv(index=False).encode()


def startups(rows: int = 50, seed: int = 3) -> pd.DataFrame:
    """Simulate firms in which only R&D Spend drives Profit.

    Marketing Spend follows R&D Spend, so it looks important once that is left out.

    Parameters
    ----------
    rows, seed : int
        The number of firms, and the seed that they are drawn with.

    Examples
    --------
    >>> list(startups())
    ['R&D Spend', 'Administration', 'Marketing Spend', 'State', 'Profit']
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


def weekly_sales(weeks: int = 156, planned: int = 8, seed: int = 1) -> pd.DataFrame:
    """Simulate sales with a trend, a summer peak and a price, whose last rows are a plan.

    A unit of TV brings 1.75 in all, of which 30% comes at once. A unit of search brings 0.8, all at once.

    Parameters
    ----------
    weeks, planned, seed : int
        The number of weeks with sales and of those after them, and the seed that they are drawn with.

    Examples
    --------
    >>> list(weekly_sales())
    ['Week', 'Price', 'TV', 'Search', 'Sales']
    """
    random = np.random.default_rng(seed)
    rows = weeks + planned
    week = np.arange(rows)
    tv = np.round(random.exponential(900, rows) * random.binomial(1, 0.45, rows), -1)
    search = np.round(random.uniform(0, 700, rows) * random.binomial(1, 0.9, rows), -1)
    price = random.choice([8.49, 8.99, 9.49, 9.99, 10.49], rows)
    on_air = pd.Series([0, *tv]).ewm(alpha=0.3, adjust=False).mean().to_numpy()[1:]
    lingering = pd.Series([0, *random.normal(0, 220, rows)]).ewm(alpha=0.5, adjust=False).mean().to_numpy()[1:]
    summer = -450 * np.cos(2 * np.pi * week / 52.18)
    sales = 11_000 + 6 * week + summer - 520 * price + 1.75 * on_air + 0.8 * search + lingering
    return pd.DataFrame(
        {
            "Week": pd.date_range("2023-01-02", periods=rows, freq="7D"),
            "Price": price,
            "TV": tv,
            "Search": search,
            "Sales": np.where(week < weeks, sales.round(), np.nan),
        }
    )


def churn(rows: int = 1500, seed: int = 2) -> pd.DataFrame:
    """Simulate customers, who leave more readily if they are new, pay much, call often or have a monthly contract.

    Region has no effect.

    Parameters
    ----------
    rows, seed : int
        The number of customers, and the seed that they are drawn with.

    Examples
    --------
    >>> list(churn())
    ['Contract', 'Months', 'Monthly bill', 'Support calls', 'Region', 'Churn']
    """
    random = np.random.default_rng(seed)
    contract = random.choice(["Monthly", "One year", "Two years"], rows, p=[0.55, 0.25, 0.2])
    months = random.integers(1, 73, rows)
    bill = random.uniform(20, 110, rows).round(2)
    calls = random.poisson(1.4, rows)
    log_odds = -2.9 + 1.4 * (contract == "Monthly") - 0.6 * (contract == "Two years")
    log_odds += 0.018 * bill - 0.028 * months + 0.4 * calls
    return pd.DataFrame(
        {
            "Contract": contract,
            "Months": months,
            "Monthly bill": bill,
            "Support calls": calls,
            "Region": random.choice(["East", "North", "South", "West"], rows),
            "Churn": np.where(random.logistic(size=rows) < log_odds, "yes", "no"),
        }
    )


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
        "Weekly sales (simulated)",
        "Sales",
        "Three years of price and advertising that carries over, with eight planned weeks to forecast.",
        "Simulated by MLR Workbench; no real product.",
        weekly_sales,
    ),
    Sample(
        "Customer churn (simulated)",
        "Churn",
        "Which of 1,500 customers leave? A yes/no target, with answers in probabilities.",
        "Simulated by MLR Workbench; no real customers.",
        churn,
        yes_no=True,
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


def __dir__() -> list[str]:
    return ["churn", "startups", "weekly_sales"]
