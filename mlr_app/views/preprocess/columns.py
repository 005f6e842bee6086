"""The Columns tab: every column's kind and role, beside the choices for one of them."""

from functools import partial

import pandas as pd
import streamlit as st

from mlr_app import ui, widgets
from mlr_app.components import data_grid
from mlr_app.views.preprocess import column_card, give_aways, terms
from mlr_app.views.preprocess.bench import Bench
from mlr_core import text
from mlr_core.charts import theme
from mlr_core.recipe import Recipe, editing

_OVERVIEW = "column_overview"
_INKS = {"set aside": f"color: {theme.GREY}", "target": f"color: {theme.BLUE}"}


def render(bench: Bench) -> None:
    names = list(bench.table.kinds)
    first = next((at for at, use in enumerate(bench.uses.values()) if use.terms), 0)
    chosen = names[bench.recall("column", first)]
    left, right = st.columns([8, 5], gap="medium")
    with left:
        with st.container(horizontal=True, gap="xsmall"):
            terms.popover(bench)
            _several(bench)
        _overview(bench, names, chosen)
        terms.listed(bench)
        ui.notes([*bench.prepared.notes, *give_aways.dependencies(bench.workspace)], "on what was done")
    with right, st.container(border=True, gap="xsmall"):
        widgets.select("Column to change", names, chosen, lambda name: bench.remember("column", names.index(name)))
        column_card.render(bench, chosen)


def _overview(bench: Bench, names: list[str], chosen: str) -> None:
    def pick() -> None:
        if cells := st.session_state[_OVERVIEW]["selection"]["cells"]:
            bench.remember("column", cells[0][0])

    suggested = set(_suggested(bench))
    rows = [
        (name, use.kind, use.role, bench.contents[name].blanks or None, _details(bench, name, name in suggested))
        for name, use in bench.uses.items()
    ]
    overview = pd.DataFrame(rows, columns=["Column", "Kind", "Role", "Blanks", "Details"]).astype({"Blanks": "Int64"})
    inks = [_INKS.get(use.role, "") for use in bench.uses.values()]
    st.session_state[_OVERVIEW] = {"selection": {"cells": [(names.index(chosen), "Column")]}}
    st.dataframe(
        overview.style.apply(lambda _: inks),
        hide_index=True,
        key=_OVERVIEW,
        on_select=pick,
        selection_mode="single-cell",
        column_config={
            "Column": st.column_config.TextColumn(width=min(230, 40 + 7 * max(map(len, names)))),
            "Kind": st.column_config.TextColumn(width=70),
            "Role": st.column_config.TextColumn(width=75),
            "Blanks": st.column_config.NumberColumn(format="localized", width=60),
        },
        alt="Each column's kind and role. Click one to change it.",
        **data_grid.grid_options(len(overview), 425),
    )


def _details(bench: Bench, name: str, suggested: bool) -> str:
    use, values, target = bench.uses[name], bench.contents[name].values, bench.prepared.design.target
    if use.role == "set aside":
        return use.reason.partition(";")[0].removeprefix("set aside ")
    if use.role == "target" and target and target.transform:
        return f"as {target.name}"
    if use.terms not in ((), (name,)):
        return f"as {text.listing(use.terms, most=2)}"
    if bench.recipe.preparing.rule(name).ranks:
        return f"ranks: {' < '.join(bench.recipe.preparing.rule(name).ranks)}"
    if use.kind != bench.table.kinds[name]:
        return f"codes {values}"
    return f"{values}; perhaps a category" if suggested else values


def _suggested(bench: Bench) -> list[str]:
    predictors = (name for name, use in bench.uses.items() if use.role == "predictor" and use.kind == "number")
    return [name for name in predictors if bench.contents[name].may_be_category]


def _several(bench: Bench) -> None:
    """The two choices that are tedious one column at a time."""
    popover = st.popover("Change several columns", icon=":material/checklist:", key="several", on_change="rerun")
    if not popover.open:
        return
    free = [name for name in bench.table.kinds if name not in bench.recipe.preparing.roles]
    aside = [name for name in free if bench.uses[name].role == "set aside"]
    suggested = set(_suggested(bench))
    numbers = {
        name: name + " (suggested)" * (name in suggested) for name in free if bench.table.kinds[name] == "number"
    }
    numbers = dict(sorted(numbers.items(), key=lambda pair: pair[0] not in suggested))
    categories = [name for name in numbers if bench.uses[name].kind == "category"]
    with popover, st.container(width=520):
        widgets.multiselect("Set aside", free, aside, partial(_set_aside, bench, aside))
        widgets.multiselect(
            "Numbers to use as categories", numbers, categories, partial(_as_categories, bench, categories)
        )


def _set_aside(bench: Bench, before: list[str], now: tuple[str, ...]) -> Recipe:
    recipe = bench.recipe
    for column in sorted(set(before) ^ set(now)):
        recipe = editing.with_role(recipe, column, column not in now, bench.switches)
    return bench.checked(recipe)


def _as_categories(bench: Bench, before: list[str], now: tuple[str, ...]) -> Recipe:
    recipe = bench.recipe
    for column in set(before) ^ set(now):
        recipe = editing.with_kind(recipe, column, "category" if column in now else "number", bench.table.kinds)
    return bench.checked(recipe)
