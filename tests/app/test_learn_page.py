import pytest

from mlr_core.model.checks import TITLES
from mlr_core.samples import churn


class Lesson:
    """A lazy tab has to be opened again for each run."""

    def __init__(self, app, title):
        self.app, self.title = app, title
        app.visit("learn").open("lesson", title)

    def set(self, kind, label, value):
        self.app.widget(kind, label).set_value(value)
        return self.app.open("lesson", self.title)


def test_it_opens_on_the_quartet_without_any_data(app):
    assert len(app.visit("learn").charts) == 4
    assert "Anscombe (1973)" in app.text
    assert "too few distinct values" in app.set("selectbox", "Show", "Report card of set IV").text


def test_a_slider_breaks_its_assumption(app):
    lesson = Lesson(app, "Break an assumption")
    for name, title in ((name, TITLES[name]) for name in ("normality", "collinearity", "outliers")):
        assert f"ok {title}" in " ".join(lesson.set("button_group", "Assumption", name).text.split())
        assert f"fail {title}" in " ".join(lesson.set("slider", f"break {name}", 100).text.split())
        assert len(app.charts) == 2


def test_the_trap(app):
    lesson = Lesson(app, "Dummy variables")
    assert "starting salary in Oslo" in lesson.set("button_group", "Reference level", "Oslo").text
    assert (
        "is exactly 1 − City[Lyon] − City[Oslo]"
        in lesson.set("button_group", "Reference level", "None: include every dummy").text
    )


def test_noise_can_be_drawn_again(app):
    lesson = Lesson(app, "What a p-value is")
    before = app.charts
    assert "2 of 20 noise columns are “significant”" in app.text
    assert lesson.set("button", "Draw new noise", True).charts != before
    assert "of 1 noise column" in lesson.set("slider", "Columns of pure noise", 1).text


@pytest.mark.parametrize(("rate", "outcome"), [(0.3, "Converged"), (0.001, "Not converged"), (3.0, "Diverged")])
def test_gradient_descent_on_the_users_data(startups_app, rate, outcome):
    workspace = startups_app.workspace
    workspace.apply(workspace.study.switched("State", False), "off")
    lesson = Lesson(startups_app, "Gradient descent")
    lesson.set("selectbox", "Data", "Your data and current terms")
    (banner,) = lesson.set("select_slider", "Learning rate", rate).banners
    assert banner.startswith(outcome)
    assert "R&D Spend" in startups_app.text
    assert "State[" not in startups_app.text
    assert workspace.recipe.preparing.test_size is None


def test_the_plane_follows_the_users_model(startups_app):
    app, workspace = startups_app.visit("assumptions"), startups_app.workspace
    assert app.click("Regression plane").charts[-1]["data"][0]["type"] == "surface"
    assert "the model predicts Profit of" in app.text
    workspace.apply(workspace.recipe.with_modelling(off=("R&D Spend", "Administration")), "off")
    assert "this model has only “Marketing Spend”" in app.click("Regression plane").text


def test_gradient_descent_offers_only_data_whose_target_is_a_number(app):
    lesson = Lesson(app.load(churn(200), target="Churn"), "Gradient descent")
    offered = app.widget("selectbox", "Data").options
    assert len(offered) == 5 and not any("churn" in title or "Your data" in title for title in offered)
    for title in offered:
        assert lesson.set("selectbox", "Data", title).charts
