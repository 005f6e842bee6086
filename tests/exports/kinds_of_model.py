"""One model of every kind that an export must get right, on seeded data."""

from functools import cache

import numpy as np
import pandas as pd

from mlr_core.analysis.study import Study
from mlr_core.choices.recipe import Recipe, Term, Variable
from mlr_core.reading import Table

NAMES = ['say "hi" it\'s', "back`tick\\", "two\nlines", "=1+1", "<script>alert(1)</script> $é$ {%s}", "data"]
LEVELS = [
    'a"b',
    "it's `x`",
    "line\r\nbreak",
    "new\nline",
    "=2+2",
    "'=2+2",
    "NA",
    "007",
    "a*",
    "~?",
    "São\\",
    "<r>x</r>",
]


@cache
def frame():
    random, rows = np.random.default_rng(5), 120
    data = pd.DataFrame(
        {
            "x": random.uniform(1, 9, rows),
            "z": random.normal(50, 10, rows).round(),
            "g": np.resize(["north", "south", "west"], rows),
            "h": random.choice(["no", "yes"], rows),
            "size": random.choice(["small", "medium", "large"], rows),
            "shop": ["lone", "pair", "pair", *random.choice(["big", "huge"], rows - 3)],
            "day": pd.Timestamp("2019-01-01") + pd.to_timedelta(random.permutation(1200)[:rows], "D"),
            "w": random.uniform(0.5, 3, rows),
            "firm": random.integers(0, 15, rows),
        }
    )
    data["y"] = 20 + 2 * data.x + 0.1 * data.z + 0.7 * data.x * (data.h == "yes") + random.normal(0, data.x / 2)
    return data.assign(
        holed=data.z.mask(np.arange(rows) % 9 == 0),
        far=1e10 + data.z,
        near=data.x + data.w / 10,
        total=data.x + data.z,
        old=data.day - pd.DateOffset(years=200),
        nested=np.where((data.g == "west") & (data.h == "yes"), "no", data.h),
    )


@cache
def awkward_frame():
    data = frame()
    columns = [data.y, data.x, np.resize(LEVELS, len(data)), data.z, data.h, data.w]
    return pd.DataFrame(dict(zip(NAMES, columns, strict=True)))


def study(formula, recipe=None, **options):
    return Study(frame(), formula=formula, recipe=recipe, **options)


def awkward(**options):
    # Built by hand, so that reading tidies none of it.
    data = awkward_frame().astype({NAMES[2]: "category", NAMES[4]: "category"})
    recipe = Recipe().with_preparing(extra_terms=(Term.over(NAMES[1], NAMES[4]),))
    return Study(Table(data.set_axis(range(1, len(data) + 1))), NAMES[0], recipe=recipe, weights=NAMES[5], **options)


def dated(column, *parts):
    terms = (Term.over("x"), *(Term.over(Variable(column=column, transform=part)) for part in parts))
    return Study(frame(), "y", recipe=Recipe().with_preparing(terms=terms))


def some_dummies():
    every = study("y ~ x * g", each_dummy=True)
    return every.with_recipe(every.switched("g[south]", False))


def skewed(formula, **options):
    """Enough rows, and errors that grow and lean enough, for a calibrated interval."""
    data = pd.concat([frame()] * 3, ignore_index=True)
    data["y"] += data.x**2 * np.random.default_rng(6).exponential(size=len(data)) / 5
    return Study(data, formula=formula, **options)


def thresholds():
    """Every row lies on a threshold or next to one, where binary arithmetic falls on either side."""
    random, data = np.random.default_rng(7), frame()
    pre = random.choice([0.4, 1.1, 5.3, 8.8, 1000000.4], len(data))
    start = pd.Timestamp("2024-03-29") + pd.to_timedelta(random.integers(0, 96 * 60, len(data)), "min")
    data = data.assign(
        pre=pre,
        post=(pre + random.choice([0.2, 0.3, 0.4], len(data))).round(1),
        tenths=random.integers(1, 9, len(data)),
        start=start,
        end=start + pd.to_timedelta(random.choice([440, 480, 500], len(data)), "min"),
    )
    conditions = [
        "post - pre >= 0.3",
        "tenths * 0.1 <= 0.3",
        "tenths * 0.1 in [0.6, 0.7]",
        "round(tenths * 0.35 - 0.1, 1) == 0.3",
        "hours * tenths >= 32",
        'start <= "2024-03-30"',
        'end == "2024-03-31"',
        'end in ["2024-03-29", "2024-04-01"]',
    ]
    formula = "y ~ C(hours) + " + " + ".join(f"I({each})" for each in conditions)
    return Study(data, formula=formula, compute={"hours": "(end - start) * 24"}, where="post - pre <= 0.4")


def long_expressions():
    """A sum of 60 columns, 90 steps inside one another, a list of 1,400 numbers, and a chain of 150 columns."""
    random = np.random.default_rng(8)
    items = pd.DataFrame(random.uniform(0, 9, (len(frame()), 60)).round(1)).add_prefix("item")
    compute = {
        "score": " + ".join(items),
        "deep": "sqrt(" * 90 + "w" + ")" * 45 + " * x" + ")" * 45 + " * w",
        "listed": f"z * 200 in {list(range(10_000, 11_400))}".replace(" ", "").replace("in", " in "),
        "link0": "x",
    }
    compute |= {f"link{at}": f"link{at - 1} + w / 100" for at in range(1, 151)}
    return Study(frame().join(items), formula="y ~ score + deep + listed + link150", compute=compute)


def clashing_names():
    """Columns that are called as a script's own variables, terms and dummies are."""
    names = {"z": "knots1", "near": "log(x)", "holed": "gsouth", "w": "step1", "firm": "formula", "size": "X"}
    data = frame().assign(holed=lambda data: np.sin(data.z), near=lambda data: np.cos(data.z)).rename(columns=names)
    formula = "y ~ ns(step1, 3) + knots1 + log(x) + `log(x)` + g + gsouth + formula + X"
    return Study(data, formula=formula, se="hc1")


def yes_no(formula, **options):
    data = frame()
    leaves = data.y + np.random.default_rng(9).logistic(0, 6, len(data)) > data.y.median()
    return Study(data.assign(churn=np.where(leaves, "yes", "no")), formula=formula, **options)


RANKED = Recipe().with_rule("size", ranks=("small", "medium", "large")).with_rule("shop", merge_below=5)
KINDS = {
    "plain": lambda: study("y ~ x + z + g", reference={"g": "south"}, test_size=0.2),
    "transforms": lambda: study("log(y) ~ log(x) + sqrt(z) + scale(w) + I(x^2) + I(x^3)"),
    "root": lambda: study("sqrt(y) ~ x * h * g + x:z", confidence=0.8),
    "log10": lambda: study("log10(y) ~ log2(x) + log(z + 1) + center(w) * h"),
    "log2": lambda: study("log2(y) ~ log10(x)"),
    "log1p": lambda: study("log(y + 1) ~ x"),
    "calibrated": lambda: skewed("y ~ x + g"),
    "calibrated_weighted": lambda: skewed("sqrt(y) ~ x + h", weights="w", se="hc1", interval="calibrated"),
    "calibrated_constant": lambda: skewed("y ~ 1"),
    "one_treated_cluster": lambda: Study(
        frame().assign(treated=lambda data: (data.firm == 3) * 1), formula="y ~ x + treated", cluster="firm"
    ),
    "splines": lambda: study("log(y) ~ ns(log(x), 3) * h + ns(z, 2) + ns(w, 1)"),
    "spline_dummies": lambda: study("y ~ ns(x, 3) * g", each_dummy=True),
    "computed": lambda: study(
        "I(y / w) ~ share + band + I(z >= 50 and not h == 'yes') + log(x / z) + age + C(step) + h",
        compute={
            "both": "x + z ^ 2 / -(-100) + is_blank(1 / (z - 50))",
            "share": "round(x / both, 2) + min(x, 5, w) * abs(z - 50)",
            "band": 'ifelse(g in ["north", "West"] or x > 8, "far", ifelse(w < 1, "light", h))',
            "age": 'year(day) + month(day) / 12 + weekday(day) + (day - "2020-01-01") / 9 + (day > "2021-01-01")',
            "step": "round(w)",
        },
        where='x > 1.5 and shop != "lone"',
    ),
    "computed_from_blanks": lambda: study(
        "y ~ ratio + I(is_blank(holed))", compute={"ratio": "holed / x"}, missing="mean"
    ),
    "dates": lambda: dated("day", "year", "month", "weekday", "days"),
    "old_dates": lambda: dated("old", "weekday", "days"),
    "cleaned": lambda: study("y ~ holed + size + shop + firm", RANKED, missing="median", categorical="firm"),
    "no_intercept": lambda: study("y ~ x * g + h - 1", se="hc1"),
    "only_intercept": lambda: study("y ~ 1"),
    "some_dummies": some_dummies,
    "aliased": lambda: study("y ~ x + z + total + g", se="hc0"),
    "overlapping": lambda: study("y ~ x + near"),
    "empty_cell": lambda: study("y ~ g * nested"),
    "far": lambda: study("y ~ x + far + g"),
    "far_robust": lambda: study("y ~ x + far + g", se="hc3", weights="w"),
    "hc2": lambda: study("y ~ x + g", se="hc2", weights="w"),
    "hc2_lone_row": lambda: study("y ~ x + shop", se="hc2"),
    "hc3_lone_row": lambda: study("y ~ x + shop", se="hc3", weights="w"),
    "cluster": lambda: study("y ~ x + h", cluster="firm", weights="w"),
    "hac": lambda: study("y ~ x + h", se="hac", order="day", exclude_rows=[4]),
    "awkward": awkward,
    "thresholds": thresholds,
    "long_expressions": long_expressions,
    "clashing_names": clashing_names,
    "logistic": lambda: yes_no("churn ~ ns(x, 2) + g * h + total + z", confidence=0.9),
    "logistic_aliased": lambda: yes_no("churn ~ x + z + total + g", event="no", se="hc0"),
    "logistic_robust": lambda: yes_no("churn ~ log(x) + g", se="hc1", weights="w"),
    "logistic_hc3": lambda: yes_no("churn ~ x + g", se="hc3", weights="w"),
    "logistic_hac": lambda: yes_no("churn ~ x + h", se="hac", order="day"),
    "logistic_cluster": lambda: yes_no("churn ~ x + h", cluster="firm", weights="w"),
    "logistic_two_clusters": lambda: yes_no("churn ~ x", cluster=["firm", "z"]),
    "logistic_far": lambda: yes_no("churn ~ x + far", se="hc2"),
    "line_of_words": lambda: yes_no("churn ~ x + g", family="linear"),
}


@cache
def model_of(kind):
    return KINDS[kind]().model
