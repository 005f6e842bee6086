"""The choice of standard errors, and of the columns that they are clustered by."""

from functools import partial

import streamlit as st

from mlr_app import widgets
from mlr_core.analysis.study import Study
from mlr_core.choices.recipe import Errors, Recipe
from mlr_core.validation.remedies import clustered_by

_LABELS: dict[Errors, str] = {
    "classical": "Classical",
    "hc0": "Robust (HC0)",
    "hc1": "Robust (HC1)",
    "hc2": "Robust (HC2)",
    "hc3": "Robust (HC3)",
    "cluster": "Clustered",
    "hac": "Newey–West",
}


def choose(study: Study) -> None:
    """Draw the choice of standard errors, with the lags or the cluster columns that they take."""
    recipe = study.recipe
    widgets.select(
        "Standard errors",
        {kind: words for kind, words in _LABELS.items() if kind != "cluster" or recipe.preparing.cluster},
        recipe.modelling.se,
        lambda se: recipe.with_modelling(se=se),
        help="Robust errors allow for unequal spread; Newey–West also for likeness between nearby rows.",
    )
    if recipe.modelling.se == "hac":
        widgets.bound(
            partial(st.number_input, value=None, min_value=0, step=1),
            "Lags",
            recipe.modelling.lags,
            lambda lags: recipe.with_modelling(lags=lags),
            placeholder="Automatic",
            help="How many rows apart errors may still be alike.",
        )
    if study.available_source is not None:
        with st.container(horizontal=True):
            _choose_clusters(study)


def _choose_clusters(study: Study) -> None:
    choices = study.recipe.preparing
    columns = {None: "None"} | {name: name for name in study.source.kinds if name != choices.target}
    explanation = "Rows with the same value, such as one firm or school, may have alike errors. A term stays a term."
    widgets.select("Cluster by", columns, choices.cluster, partial(_with_first_cluster, study), help=explanation)
    if choices.cluster:
        others = {name: words for name, words in columns.items() if name != choices.cluster}
        widgets.select("And by", others, choices.second_cluster, partial(_with_second_cluster, study))


def _with_first_cluster(study: Study, column: str | None) -> Recipe:
    recipe = clustered_by(study, column)
    if column in (None, recipe.preparing.second_cluster):
        return recipe.with_preparing(second_cluster=None)
    return recipe


def _with_second_cluster(study: Study, column: str | None) -> Recipe:
    first = study.recipe.preparing.cluster
    recipe = clustered_by(study, column or first)
    return recipe.with_preparing(cluster=first, second_cluster=column)
