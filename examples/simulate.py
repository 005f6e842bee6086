"""Make the simulated files that the manual's examples use: `python examples/simulate.py`."""

from pathlib import Path

import numpy as np
import pandas as pd

from mlr_core import samples


def houses(sold: int = 600, unsold: int = 5, seed: int = 1) -> pd.DataFrame:
    """Simulate house prices whose effects multiply. The last houses are for sale, and so have no price."""
    generator = np.random.default_rng(seed)
    rows = sold + unsold
    area = generator.lognormal(np.log(115), 0.35, rows).round()
    age = generator.integers(0, 90, rows)
    town = generator.choice(["Ely", "Hull", "York"], rows)
    garage = generator.choice(["no", "yes"], rows)

    town_effect = pd.Series(town).map({"Ely": 0.0, "Hull": -0.3, "York": 0.2}).to_numpy()
    log_price = 8.7 + 0.8 * np.log(area) - 0.003 * age + town_effect + 0.06 * (garage == "yes")
    price = np.exp(log_price + generator.normal(0, 0.1, rows)).round(-2)
    price[sold:] = np.nan
    table = pd.DataFrame({"area": area, "age": age, "town": town, "garage": garage, "price": price})
    return table.astype({"area": "int64", "price": "Int64"})


def adverts(markets: int = 200, seed: int = 1) -> pd.DataFrame:
    """Simulate sales in markets where each further unit of advertising brings less than the one before."""
    generator = np.random.default_rng(seed)
    tv, radio, web = generator.uniform(5, 150, (3, markets)).round(1)
    sales = 200 + 30 * np.sqrt(tv) + 12 * np.sqrt(radio) + 22 * np.sqrt(web) + generator.normal(0, 20, markets)
    return pd.DataFrame({"tv": tv, "radio": radio, "web": web, "sales": sales.round(1)})


FILES = {
    "houses.csv": houses,
    "adverts.csv": adverts,
    "startups.csv": samples.startups,
    "weeks.csv": samples.weekly_sales,
}

if __name__ == "__main__":
    for name, simulate in FILES.items():
        simulate().to_csv(Path(__file__).with_name(name), index=False, lineterminator="\n")
