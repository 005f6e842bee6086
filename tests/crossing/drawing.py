"""Draw a table and a mix of features, by the actions that the app's pages make on a Project.

To cross a new feature with all the others, give it a column in `draw_table` and an entry in `ACTIONS` or `TERMS`.
"""

from contextlib import suppress

import numpy as np
import pandas as pd

from mlr_core.base.errors import MlrError
from mlr_core.choices.recipe import Recipe, editing, shaping
from mlr_core.project import File, OpenProject, building, term_edits

ROWS = 150
TARGETS = ["y", "y", "y", "log(y)", "sqrt(y)"]
OUTCOMES = [("yes", "no"), (1.0, 0.0), ("left", "stayed")]
TERMS = [
    "x",
    "z",
    "g",
    "h",
    "n",
    "C(n)",
    "`unit cost`",
    "log(x)",
    "I(z^2)",
    "ns(x, 3)",
    "center(z)",
    "x:h",
    "z:g",
    "g:h",
    "x:z",
    "I(x >= 5)",
    "I(max(z, 50))",
    "I(x / `unit cost`)",
    "I(post - pre >= 0.3)",
    'I(g in ["north", "west"])',
    "I(is_blank(x))",
    'I(sold <= "2021-03-31")',
    "month(sold)",
    "sold",
    "treat * C(year)",
]
COMPUTED = {"gain": "post - pre", "band": 'ifelse(x > 5, "high", "low")', "ratio": "z / x", "age": "2030 - year"}
FILTERS = ["x > 1.5", "post - pre >= 0.2", 'sold <= "2021-09-30"', 'g != "south"', "n in [1, 2, 3]"]


def draw_table(random, yes_no=False):
    """A panel of 25 firms in six years, with decimals that meet their thresholds, blanks, outliers and copies."""
    numbers = np.random.default_rng(random.getrandbits(32))
    firm = np.arange(ROWS) // 6
    pre = numbers.choice([0.1, 0.4, 1.1, 2.0, 5.3, 8.8], ROWS)
    frame = pd.DataFrame(
        {
            "x": numbers.uniform(1, 9, ROWS).round(1),
            "z": numbers.normal(50, 10, ROWS).round(),
            "unit cost": numbers.lognormal(1, 0.5, ROWS).round(2),
            "pre": pre,
            "post": (pre + numbers.choice([0.1, 0.2, 0.3, 0.4], ROWS)).round(1),
            "n": numbers.integers(1, 5, ROWS),
            "g": numbers.choice(["north", "south", "west", "east"], ROWS, p=[0.3, 0.35, 0.25, 0.1]),
            "h": numbers.choice(["no", "yes"], ROWS),
            "firm": [f"firm {each}" for each in firm],
            "year": 2018 + np.arange(ROWS) % 6,
            "treat": firm % 2,
            "sold": pd.Timestamp("2021-01-01") + pd.to_timedelta(numbers.integers(0, 360 * 24, ROWS), "h"),
            "w": numbers.uniform(0.5, 3, ROWS).round(2),
        }
    )
    signal = 40 + 2 * frame.x + 6 * (frame.x >= 5) * (frame.h == "yes") + 0.2 * frame.z + 3 * (frame.g == "west")
    noise = numbers.normal(size=25)[firm] + numbers.normal(0, 0.3 * frame.x) * np.where(frame.h == "yes", 2.5, 1)
    frame["y"] = (signal + noise).round(2)
    if yes_no:
        is_high = frame.y + numbers.logistic(0, 3, ROWS) > frame.y.quantile(0.6)
        is_high &= (frame.g != "east") | (numbers.random() < 0.6)  # in some tables, a level without events
        frame["y"] = is_high.map(dict(zip((True, False), random.choice(OUTCOMES), strict=True)))
    for column in random.sample(["x", "z", "g", "y"], random.randrange(3)):
        frame.loc[numbers.choice(ROWS, 6, replace=False), column] = np.nan
    frame.loc[numbers.choice(ROWS, 2, replace=False), "z"] = 120
    if numbers.random() < 0.3:
        frame = pd.concat([frame, frame[:30]])
    style = random.choice([{}, {"sep": ";", "decimal": ","}])
    return File(name="firms.csv", data=frame.to_csv(index=False, **style).encode())


def draw_project(random, yes_no=False):
    """An open project with a model, after a typed formula and several other actions. Each is printed, for a failure."""
    opened = OpenProject().with_file(draw_table(random, yes_no), Recipe().with_preparing(target="y"))
    if yes_no:  # all the columns together could separate so few rows
        opened = building.with_typed(opened, "y ~ x + z + g + h")
    for action in [type_a_formula, *random.choices(ACTIONS, k=random.randrange(3, 9))]:
        with suppress(MlrError):
            changed = action(random, opened)
            if changed.model and changed.model.terms:
                opened = changed
                print(f"{action.__name__}: {opened.model.formula}")
    print(opened.project.recipe.model_dump(exclude_defaults=True))
    return opened


def type_a_formula(random, opened):
    terms = random.sample([*TERMS, *(each.name for each in opened.project.recipe.preparing.compute)], 4)
    absorbed = random.choice(["", "", "", "", " | firm", " | firm + year"])
    target = random.choice(TARGETS)
    if opened.table.frame.y.nunique() == 2:
        target = "y"
    return building.with_typed(opened, f"{target} ~ x + {' + '.join(terms)}{absorbed}")


def use_a_terms_menu(random, opened):
    return _make(random, random.choice(term_edits.for_term(opened, random.choice(opened.study.terms))))


def use_the_models_menu(random, opened):
    return _make(random, random.choice(list(term_edits.for_model(opened))))


def _make(random, edit):
    print(edit.label)
    return edit.made(random.choice(edit.choices) if edit.choices else edit.start)


def flip_a_switch(random, opened):
    term = random.choice(opened.study.terms)
    return opened.edited(opened.study.switched(term, term not in opened.model.asked))


def switch_a_dummy_off(random, opened):
    opened = opened.edited(editing.with_each_dummy(opened.project.recipe, True))
    dummies = [name for name in opened.study.current_terms if name.endswith("]")]
    return opened.edited(opened.study.switched(random.choice(dummies), False)) if dummies else opened


def fill_blanks(random, opened):
    recipe = opened.project.recipe.with_preparing(missing=random.choice(["mean", "median"]))
    return opened.edited(recipe.with_rule("g", missing=random.choice(["mode", "level", None])))


def compute_a_column(random, opened):
    name = random.choice(list(COMPUTED))
    recipe = shaping.with_column(opened.project.recipe, name, COMPUTED[name])
    return opened.edited(editing.with_role(recipe, name, True))


def filter_rows(random, opened):
    return opened.edited(shaping.with_filter(opened.project.recipe, random.choice(FILTERS)))


def remove_outliers(random, opened):
    return opened.edited(editing.with_fences(opened.project.recipe, ["z"], 1.5, (), opened.table.digest))


def exclude_rows(random, opened):
    rows = random.sample(range(1, ROWS + 1), 3)
    return opened.edited(editing.with_excluded(opened.project.recipe, rows, opened.table.digest))


def drop_copies(random, opened):
    return opened.at(opened.project.with_copies("drop"))


def merge_rare_levels(random, opened):
    return opened.edited(opened.project.recipe.with_rule("g", merge_below=random.choice([25, 42])))


def change_a_kind(random, opened):
    column, kind = random.choice(["n", "year"]), random.choice(["number", "category"])
    return opened.edited(editing.with_kind(opened.project.recipe, column, kind, opened.kinds))


def weigh_rows(random, opened):
    return opened.edited(opened.project.recipe.with_preparing(weights="w"))


def bound_predictions(random, opened):
    return opened.edited(opened.project.recipe.with_preparing(bounded=random.choice([True, "nonlinear", "capped"])))


def hold_rows_out(random, opened):
    return opened.edited(opened.project.recipe.with_preparing(test_size=0.2))


def choose_errors(random, opened):
    se = random.choice(["hc1", "hc3", "cluster"])
    recipe = opened.project.recipe.with_preparing(cluster="firm" if se == "cluster" else None)
    return opened.edited(recipe.with_modelling(se=se))


def rename_a_column(random, opened):
    return opened.renamed({"z": "size (m²)"} if "z" in opened.kinds else {"size (m²)": "z"})


def search(random, opened):
    selection = opened.study.select(random.choice(["backward", "forward", "lasso"]))
    return opened.edited(selection.recipe)


def find_a_better_model(random, opened):
    return opened.edited(opened.study.select("auto").recipe)


def take_a_suggestion(random, opened):
    suggestions = opened.study.suggest()
    return opened.edited(random.choice(suggestions).recipe) if suggestions else opened


ACTIONS = [
    type_a_formula,
    use_a_terms_menu,
    use_a_terms_menu,
    use_the_models_menu,
    flip_a_switch,
    switch_a_dummy_off,
    fill_blanks,
    fill_blanks,
    compute_a_column,
    filter_rows,
    remove_outliers,
    exclude_rows,
    drop_copies,
    merge_rare_levels,
    change_a_kind,
    weigh_rows,
    bound_predictions,
    hold_rows_out,
    choose_errors,
    rename_a_column,
    search,
    find_a_better_model,
    take_a_suggestion,
]
