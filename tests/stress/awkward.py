"""Small tables that are each awkward in their own way, as CSV bytes. The last column is the natural target."""

from functools import cache

import numpy as np
import pandas as pd

ODD_NAMES = ["<b>x</b> $a$", "log(x)", "a:b", "`tick`", "=1+1", "Intercept", "Row", "predicted", "g[b]", "{y} %s"]
ODD_LEVELS = ["Other", "(blank)", "1", "<i>", "a]:b["]


def _mixed(random, rows):
    frame = pd.DataFrame(
        {
            "x": random.uniform(1, 9, rows).round(3),
            "z": random.normal(0, 10, rows).round(1),
            "count": random.poisson(1.5, rows),
            "g": np.resize(["a", "b", "c"], rows),
            "flag": random.choice(["no", "yes"], rows),
        }
    )
    return frame.assign(y=np.exp(0.3 * frame.x + 0.5 * (frame.g == "b") + random.normal(0, 0.3, rows)).round(2))


def blanks(random):
    frame = _mixed(random, 70)
    frame.insert(0, "empty", np.nan)
    frame.insert(1, "sparse", frame.z.where(random.random(70) < 0.2))
    return frame.mask(random.random(frame.shape) < 0.06)


def dates(random):
    frame = _mixed(random, 60).drop(columns=["z", "flag"])
    days = pd.Series(pd.Timestamp("2019-11-01") + pd.to_timedelta(np.sort(random.integers(0, 900, 60)), "D"))
    frame.insert(0, "day", days.mask(days.index % 17 == 3))
    frame.insert(1, "moment", pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(60), "min"))
    frame.insert(2, "id", np.arange(60))
    frame.insert(3, "remark", [f"note {number}" for number in range(60)])
    return frame


def odd_names(random):
    frame = pd.DataFrame(random.uniform(1, 5, (50, len(ODD_NAMES))).round(2), columns=ODD_NAMES)
    frame.insert(0, "x", random.uniform(1, 5, 50).round(2))
    frame.insert(1, "g", np.resize(["a", "b"], 50))
    return frame.assign(**{"a:b": ["lone", *random.choice(ODD_LEVELS, 49)], "{y} %s": frame["{y} %s"] + frame.x})


def wide(random):
    frame = pd.DataFrame(random.normal(size=(12, 16)).round(3)).add_prefix("x")
    return frame.assign(g=np.resize(["a", "b", "c"], 12), y=3 * frame.x0 + frame.x1 / 2 + random.normal(size=12))


def tiny(random):
    return _mixed(random, 4)[["x", "g", "y"]]


def exact(random):
    frame = _mixed(random, 30).assign(one=1)
    frame = frame.assign(total=frame.x + frame.z, twin=frame.g)
    return frame.drop(columns="y").assign(y=30 + 2 * frame.x + frame["count"])


def categories(random):
    frame = _mixed(random, 40)
    shop = ["lone", "pair", "pair", *random.choice(["big", "huge"], 37)]
    return frame[["g", "flag"]].assign(shop=shop, same="always", y=(frame.y > 6).astype(int))


def scales(random):
    frame = _mixed(random, 45)
    spike = (frame.index == 7) * 1.0
    return frame.assign(x=1e12 + frame.x, z=frame.z * 1e-14, count=spike, y=frame.y * 1e15 * (1 + 300 * spike))


def no_numbers(random):
    return _mixed(random, 9)[["g", "flag"]]


TABLES = {
    build.__name__: build for build in (blanks, dates, odd_names, wide, tiny, exact, categories, scales, no_numbers)
}


@cache
def csv_of(name, seed=0):
    return TABLES[name](np.random.default_rng(seed)).to_csv(index=False).encode()
