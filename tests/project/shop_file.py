from pathlib import Path

import numpy as np
import pandas as pd

from mlr_core.project import File

PINNED = Path(__file__).with_name("format-1.mlr")

random = np.random.default_rng(0)
FRAME = pd.DataFrame(random.uniform(1, 9, (48, 3)).round(2), columns=["a", "b", "w"]).assign(
    g=["u", "v", "a"] * 16, n=[1, 2, 3, 4] * 12, day=pd.date_range("2020-01-13", periods=48, freq="17D")
)
FRAME["y"] = (20 + 3 * FRAME.a + 2 * (FRAME.g == "u") + random.normal(size=48)).round(2)
FRAME.loc[[4, 30], "b"] = np.nan
FRAME.loc[[7, 19], "w"] = [40, 55]


def file_of(frame, name="shops.csv"):
    return File(name=name, data=frame.to_csv(index=False).encode())


SHOPS = file_of(FRAME)
