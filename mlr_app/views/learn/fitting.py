"""What a fit is: a plane through points, and how gradient descent finds it."""

from functools import cache

import streamlit as st

from mlr_app import ui
from mlr_app.components import plain_table, plane
from mlr_app.state.workspace import Workspace
from mlr_core import samples, text
from mlr_core.charts.lessons import loss_chart
from mlr_core.lessons.descent import SolverComparison, outcome_sentence
from mlr_core.study import Study

RATES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0, 1.2, 1.5, 2.0, 3.0)
ITERATIONS = (1, 3, 10, 30, 100, 300, 1_000, 3_000, 10_000, 30_000)
_TONES: dict[str, ui.Tone] = {"converged": "success", "unfinished": "warning", "diverged": "error"}


@cache
def _startups() -> Study:
    return Study(samples.startups(), "Profit")


def the_plane(workspace: Workspace) -> None:
    ui.write(
        "With one predictor, regression draws a line. With two it lays a plane through the points, tilted so that the "
        "squares of the stems add up to as little as possible. Move the sliders: a prediction is the plane's height. "
        "In these simulated startups it climbs with R&D Spend and is almost level along Administration."
    )
    plane.show(_startups().fit(["R&D Spend", "Administration"]), "lesson_plane", height=470)


@cache
def _sample_comparison(place: int) -> SolverComparison:
    sample = samples.SAMPLES[place]
    return SolverComparison.on(Study(sample.frame(), sample.target))


def gradient_descent(workspace: Workspace) -> None:
    ui.write(
        "Least squares has an exact formula, but most of machine learning has none and walks downhill instead. Each "
        "feature is scaled to mean 0 and deviation 1, the slopes start at zero, and every iteration steps against the "
        "gradient of the squared error. Too small a learning rate crawls; too large a one overshoots."
    )
    data, rate, iterations = st.columns(3, gap="medium")
    with data:
        comparison = _comparison(workspace)
    descent = comparison.descend(
        rate.select_slider("Learning rate", RATES, 0.1, format_func=text.number),
        iterations.select_slider("Iterations, at most", ITERATIONS, 1_000, format_func=text.number),
    )
    ui.banner(outcome_sentence(descent), _TONES[descent.outcome])
    picture, numbers = st.columns(2, gap="medium")
    with picture:
        ui.show_chart(loss_chart(descent), key="loss")
    with numbers:
        plain_table.show(comparison.shown(descent), lead=True)
        ui.caption(comparison.caption)


def _comparison(workspace: Workspace) -> SolverComparison:
    titles = [sample.title for sample in samples.SAMPLES]
    study = workspace.study if workspace.table is not None else None
    chosen = st.selectbox("Data", [*titles, "Your data and current terms"] if study else titles)
    if study is None or chosen in titles:
        return _sample_comparison(titles.index(chosen))
    return workspace.cached("gradient descent", lambda: SolverComparison.on(study))
