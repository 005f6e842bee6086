import pytest

from mlr_app.views.selection import validate
from mlr_core.choices.recipe import Term, editing


@pytest.fixture
def tab(startups_app, monkeypatch):
    """Only confirmation counts as quick, which keeps these tests so."""
    monkeypatch.setattr(validate.Cost, "confirmation", 0)
    monkeypatch.setattr("mlr_app.components.on_request.UNASKED_SECONDS", 0)
    return Validate(startups_app.visit("selection"))


class Validate:
    def __init__(self, app):
        self.app, self.workspace = app, app.workspace

    def shown(self):
        return self.app.open("selection_tab", "Validate")

    def click(self, label):
        self.shown().widget("button", label).click()
        return self.shown()

    def change(self, recipe):
        assert self.workspace.apply(recipe, "a change")
        return self.shown()


def test_quick_parts_run_unasked(startups_app):
    startups_app.workspace.apply(startups_app.workspace.study.select("backward").recipe, "search")
    app = startups_app.visit("selection").open("selection_tab", "Validate")
    assert len(app.charts) == 3
    for words in ("The fit holds up", "“R&D Spend” is chosen in every", "beats noise", "Every conclusion survives"):
        assert words in app.text


def test_a_slow_part_waits_for_a_click_and_is_not_shown_for_another_model(tab):
    assert len(tab.shown().charts) == 1  # cross-validation, which is never slow without a search
    assert len(tab.click("Run stability").charts) == 2
    assert len(tab.shown().charts) == 2
    assert len(tab.change(tab.workspace.study.switched("State", False)).charts) == 1


def test_nothing_makes_a_seen_test_share_fresh_again(tab):
    workspace = tab.workspace
    tab.change(workspace.study.select("backward").recipe)
    assert "p-values are valid once" in tab.click("hold_out").text
    assert "These p-values are valid" in tab.click("look").text
    assert "These p-values are optimistic" in tab.change(workspace.study.switched("State", True)).text
    workspace.undo()
    assert "These p-values are valid" in tab.shown().text
    assert "These p-values are optimistic" in tab.change(workspace.recipe.with_preparing(seed=5)).text

    for _ in range(3):
        workspace.undo()
    assert workspace.recipe.preparing.test_size is None
    assert "These p-values are optimistic" in tab.click("hold_out").text
    file, fresh = workspace.file, workspace.recipe.with_modelling(confirmed=None)
    assert workspace.load("other.csv", file.data + file.data.splitlines()[-1], fresh)
    assert workspace.recipe.modelling.confirmed is None
    assert workspace.load("again.csv", file.data, fresh)
    assert "These p-values are optimistic" in tab.shown().text


def test_switching_by_hand_before_the_split_spoils_it(tab):
    tab.change(tab.workspace.study.switched("State", False))
    assert "switched by hand before these rows were held out" in tab.click("hold_out").text


def test_the_hold_out_has_its_share_its_seed_and_a_way_back(tab):
    app = tab.app.hold(selection_tab="Validate").click("hold_out").set("number_input", "Held out (%)", 30)
    held = list(tab.workspace.prepared.test_rows().index)
    assert len(held) == 15 and list(app.set("number_input", "Seed", 3).workspace.prepared.test_rows().index) != held
    assert app.click("Fit on all rows again").workspace.study.model.n == 50


def test_adding_a_term_by_hand_before_the_split_spoils_it(tab):
    tab.change(editing.with_term(tab.workspace.recipe, Term.over("R&D Spend", "State")).with_modelling(by_hand=True))
    assert "switched by hand before these rows were held out" in tab.click("hold_out").text
