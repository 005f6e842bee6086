"""The lessons of the Learn page. Each has a few sentences, and one thing to move and see."""

from functools import cache

import streamlit as st

from mlr_app import ui
from mlr_app.components import plain_table, plane, report_card
from mlr_app.state import session
from mlr_app.state.workspace import Workspace
from mlr_core import samples
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.charts.checks import figures_for
from mlr_core.charts.lessons import cities_chart, exhibit_chart, loss_chart, p_values_chart, quartet_chart
from mlr_core.data import capabilities
from mlr_core.lessons import anscombe, dummies, p_values
from mlr_core.lessons.descent import SolverComparison, outcome_sentence
from mlr_core.lessons.gallery import EXHIBITS, exhibit_study
from mlr_core.model import checks

RATES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0, 1.2, 1.5, 2.0, 3.0)
ITERATIONS = (1, 3, 10, 30, 100, 300, 1_000, 3_000, 10_000, 30_000)
_TONES: dict[str, ui.Tone] = {"converged": "success", "unfinished": "warning", "diverged": "error"}
EVERY_DUMMY = "None: include every dummy"
_DRAW = "noise draw"
_FIRST_DRAW = 2
"""The seed of the first noise shown. It has a false positive to see, as about two draws in three have."""


def quartet() -> None:
    """Draw Anscombe's four data sets, which share their statistics but not their report cards."""
    ui.write(
        "Four data sets with the same line, R² and p-value. The usual statistics cannot tell them apart; "
        "a picture can, and so can the report card."
    )
    models = anscombe.quartet()
    for column, (name, model) in zip(st.columns(len(models)), models.items(), strict=True):
        with column:
            ui.show_chart(quartet_chart(name, model), key=f"quartet {name}")
            check = anscombe.telling_check(model)
            report_card.show([check], sentences=False)
            ui.caption(check.message if check.flagged else "So are the other five checks: a line suits this set.")
    cards = {f"Report card of set {name}": model for name, model in models.items()}
    shown = st.selectbox("Show", ["Statistics", *cards], label_visibility="collapsed", width=240)
    if shown in cards:
        report_card.show(cards[shown].report_card.checks)
    else:
        plain_table.show(anscombe.statistics())
    ui.caption(anscombe.CREDIT)


def gallery() -> None:
    """Draw simulated data in which a slider breaks one assumption, with the check that notices."""
    name = st.pills(
        "Assumption",
        list(EXHIBITS),
        default="linearity",
        format_func=checks.TITLES.__getitem__,
        required=True,
        label_visibility="collapsed",
    )
    exhibit = EXHIBITS[name]
    words, control = st.columns(2, gap="medium", vertical_alignment="center")
    amount = control.slider(exhibit.slider, 0, 100, step=5, format="%d%%", key=f"break {name}")
    study = exhibit_study(name, amount / 100)
    with words:
        ui.write(f"The assumption: {exhibit.assumption} In this simulated data it holds until you move the slider.")
    report_card.show([study.model.report_card[name]])
    data, diagnosis = st.columns(2, gap="medium")
    with data:
        ui.show_chart(exhibit_chart(name, study.model), key="exhibit")
        ui.caption(exhibit.cost(study))
    with diagnosis:
        report_card.show_figure(figures_for(study.model, name)[0], key="diagnosis")


@cache
def _startups() -> Study:
    return Study(samples.startups(), "Profit")


def the_plane() -> None:
    """Draw the regression plane of a sample with two predictors."""
    ui.write(
        "With one predictor, regression draws a line. With two it lays a plane through the points, tilted so that the "
        "squares of the stems add up to as little as possible. Move the sliders: a prediction is the plane's height. "
        "In these simulated startups it climbs with R&D Spend and is almost level along Administration."
    )
    plane.show(_startups().fit(["R&D Spend", "Administration"]), "lesson_plane", height=470)


@cache
def _sample_comparison(sample: samples.Sample) -> SolverComparison:
    return SolverComparison(Study(sample.frame(), sample.target))


def gradient_descent() -> None:
    """Draw gradient descent's progress toward the exact solution, for a chosen rate and number of steps."""
    ui.write(
        "Least squares has an exact formula, but most of machine learning has none and walks downhill instead. Each "
        "feature is scaled to mean 0 and deviation 1, the slopes start at zero, and every iteration steps against the "
        "gradient of the squared error. Too small a learning rate crawls; too large a one overshoots."
    )
    data, rate, iterations = st.columns(3, gap="medium")
    with data:
        comparison = _choose_data(session.current())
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


def _choose_data(workspace: Workspace) -> SolverComparison:
    """Draw the choice of data, a sample or the user's own, and return its comparison of solvers."""
    # Gradient descent is shown for least squares alone.
    titles = {sample.title: sample for sample in samples.SAMPLES if not sample.yes_no}
    study = workspace.study if workspace.table is not None else None
    if study and not capabilities.supports("gradient_descent", study):
        study = None
    chosen = st.selectbox("Data", [*titles, "Your data and current terms"] if study else list(titles))
    if study is None or chosen in titles:
        return _sample_comparison(titles[chosen])
    return workspace.cached("gradient descent", lambda: SolverComparison(study))


def dummy_variables() -> None:
    """Draw how the reference level changes the coefficients but not the predictions, and the dummy trap."""
    ui.write(
        "A model needs numbers, so a category becomes dummies: a column for each level, 1 in its rows and 0 elsewhere. "
        "One level, the reference, gets no column. Change it: the coefficients move, and the predictions stay."
    )
    numbers, picture = st.columns([6, 5], gap="medium")
    with numbers:
        choices = [*dummies.CITIES, EVERY_DUMMY]
        reference = st.segmented_control("Reference level", choices, default=choices[0], required=True)
        if reference == EVERY_DUMMY:
            moved = st.slider("Move this much from every dummy to the intercept", -50, 50, 0)
            coded = dummies.with_every_dummy(moved)
        else:
            coded = dummies.with_reference(reference)
        plain_table.show(coded.shown(), lead=True)
        ui.caption(
            f"Sum of squared errors, {len(coded.columns)} simulated rows: {text.fixed(coded.squared_errors, 2)}."
        )
        if reference == EVERY_DUMMY:
            ui.write(
                "This is the dummy variable trap. The dummies add up to the intercept's column of ones, so whatever is "
                "taken from them all can be given to it. Every answer fits equally well, so none is the answer."
            )
            ui.caption(f"Given such columns, MLR Workbench says: {coded.notes[0]}")
        else:
            ui.write(
                f"The intercept is the starting salary in {reference}. Each dummy's coefficient is how much more its "
                f"city pays than {reference}, for the same experience."
            )
    with picture:
        ui.show_chart(cities_chart(coded), key="cities")


def what_a_p_value_is() -> None:
    """Draw the p-values of columns of pure noise, and the myths that they refute."""
    controls, picture = st.columns([2, 3], gap="medium")
    with controls:
        ui.write(
            "A p-value is how often chance alone would give a coefficient this far from zero. Here the target and "
            f"every column are {p_values.ROWS} random numbers, so chance is all there is."
        )
        columns = st.slider("Columns of pure noise", 1, p_values.MOST_COLUMNS, 20)
        if st.button("Draw new noise", icon=":material/casino:"):
            st.session_state[_DRAW] = st.session_state.get(_DRAW, _FIRST_DRAW) + 1
        study = p_values.noise(columns, st.session_state.get(_DRAW, _FIRST_DRAW))
        st.markdown(f"**{text.for_markdown(p_values.finding(study))}**")
    with picture:
        ui.show_chart(p_values_chart(study.model.term_tests.p), key="p-values")
    myths = p_values.myths(study)
    for column, myth in zip(st.columns(len(myths), border=True), myths, strict=True):
        with column:
            st.markdown(f":red-badge[Myth] **{text.for_markdown(myth.claim)}**")
            ui.write(myth.truth)
            ui.caption(myth.evidence)
