import json

import numpy as np
import pytest
import statsmodels.formula.api as smf

from mlr_app.views.selection import term_table
from mlr_core.choices.recipe import Recipe, Term
from mlr_core.samples import startups

PLAIN = startups().set_axis(["research", "admin", "marketing", "state", "profit"], axis="columns")


class Board:
    """What the page sends to its table."""

    def __init__(self, app):
        data = json.loads(json.loads(app.at.get("bidi_component")[0].proto.json))
        self.rows = {row["name"]: row for row in data["terms"]}
        self.on = [name for name, row in self.rows.items() if row["on"]]
        self.scores = {score["label"]: score for score in data["scores"]}
        self.sentence, self.equation, self.footnote = (
            data["texts"][f".{x}"] for x in ("sentence", "equation", "facts")
        )


def opened(app, frame=PLAIN, target="profit", recipe=None):
    return Board(app.load(frame, target, recipe).visit("selection"))


def flip(app, term, on):
    app.workspace.apply(app.workspace.study.switched(term, on), term)
    return Board(app.run())


def signed(amount, decimals):
    return f"{amount:+.{decimals}f}".replace("-", "−")


def test_a_flip_shows_statsmodels_numbers_and_how_they_moved(app):
    full = smf.ols("profit ~ research + admin + marketing + state", PLAIN).fit()
    less = smf.ols("profit ~ research + marketing + state", PLAIN).fit()
    assert "optimistic" not in opened(app).footnote
    board = flip(app, "admin", False)
    assert board.rows["marketing"]["p"] == f"{less.pvalues.marketing:.3f}"
    assert board.rows["marketing"]["moved"][2:] == f"{abs(less.pvalues.marketing - full.pvalues.marketing):.3f}"
    assert board.rows["admin"]["p"] == f"{full.pvalues.admin:.3f}"
    assert board.scores["Adjusted R²"]["change"].startswith(signed(less.rsquared_adj - full.rsquared_adj, 4))
    assert board.scores["BIC"]["change"] == f"{signed(less.bic - full.bic, 1)} better"
    assert board.equation == app.workspace.study.model.equation(100) and "admin" not in board.equation
    assert [part[0] for part in board.rows["state"]["parts"]] == ["state[Florida]", "state[New York]"]
    assert "optimistic" in board.footnote


def test_a_crossing_is_explained_and_undone(app):
    opened(app)
    board = flip(app, "research", False)
    assert "Removing “research” made “marketing” significant" in board.sentence
    assert f"r = {PLAIN.research.corr(PLAIN.marketing):.2f}" in board.sentence
    assert [name for name, row in board.rows.items() if "crossed" in row["marks"]] == ["marketing"]
    assert "Adding “research” cost “marketing” its significance" in Board(app.click("Undo")).sentence


def test_nothing_is_compared_across_different_rows(app):
    opened(app)
    flip(app, "research", False)
    app.workspace.apply(app.workspace.recipe.with_preparing(test_size=0.2), "Hold out")
    board = Board(app.run())
    assert not any("moved" in row for row in board.rows.values())
    assert board.scores["BIC"]["verdict"] == ""


def test_backward_elimination_sets_the_switches_and_shows_its_steps(app):
    opened(app)
    board = Board(app.click("Backward elimination"))
    assert board.on == ["research"]
    assert board.sentence.startswith("Backward elimination")
    assert all(f"“{term}” (p = " in board.sentence for term in ("admin", "marketing", "state"))
    assert len(Board(app.click("Undo")).on) == 4
    assert "“admin” (p = " not in Board(app).sentence


def test_with_more_columns_than_rows_the_switches_still_work(app, wide_frame):
    assert "too few" in opened(app, wide_frame(20, 40), "y").sentence
    assert Board(app.click("All off")).rows["x0"]["p"] == "< 0.001"
    assert {"x0", "x1"} <= set(Board(app.click("Forward selection")).on)


def test_a_column_that_tells_the_outcome_can_be_switched_off(app):
    frame = PLAIN.assign(won=1 * (PLAIN.admin > PLAIN.admin.median()))
    assert "“admin” separates the outcomes fully" in opened(app, frame, "won").sentence
    flip(app, "admin", False)
    assert app.workspace.study.model.family.gives_probabilities


def test_rows_lost_to_a_term_that_is_off_are_offered_back(app):
    opened(app, PLAIN.assign(admin=PLAIN.admin.mask(PLAIN.index < 4)))
    flip(app, "admin", False)
    assert app.workspace.study.model.n == 46
    assert Board(app.click("Refit on all 50 rows")).footnote.startswith("3 of 3 terms on, 50 rows")


def test_robust_errors_are_named_and_large_tables_wait_to_be_asked(app, monkeypatch):
    monkeypatch.setattr(term_table, "_MOST_CELLS_TESTED_UNASKED", 0)
    board = opened(app, recipe=Recipe().with_modelling(se="hc3", off=("admin",)))
    assert "HC3" in board.footnote
    assert board.rows["admin"]["p"] == "–"
    full = smf.ols("profit ~ research + admin + marketing + state", PLAIN).fit(cov_type="HC3", use_t=True)
    assert Board(app.click("Compute p-values to enter")).rows["admin"]["p"] == f"{full.pvalues.admin:.3f}"


def test_a_dependent_term_is_left_out_until_a_part_of_it_is_off(app):
    whole = PLAIN.round()
    assert opened(app, whole.assign(total=whole.research + whole.admin)).rows["total"]["p"] == "left out"
    board = flip(app, "research", False)
    assert (board.rows["total"]["p"], board.rows["research"]["p"]) == ("< 0.001", "no test")


def test_an_interaction_leaves_with_its_part(app):
    board = opened(app, recipe=Recipe().with_preparing(extra_terms=(Term.over("admin", "state"),)))
    assert board.rows["admin"]["note"] == "p is for the whole term, ignoring its interactions"
    board = flip(app, "admin", False)
    assert board.on == ["research", "marketing", "state"]
    assert len(board.rows["admin"]["parts"]) == 1  # it keeps its height


def test_a_p_value_belongs_to_the_estimate_beside_it(app):
    data = PLAIN.assign(big=np.where(PLAIN.marketing > PLAIN.marketing.median(), "yes", "no"))
    data = data.assign(profit=data.profit + 0.4 * data.admin * (data.big == "yes"))[
        ["admin", "research", "big", "profit"]
    ]
    row = opened(app, data, recipe=Recipe().with_preparing(extra_terms=(Term.over("admin", "big"),))).rows["big"]
    own = smf.ols("profit ~ research + admin * big", data).fit().pvalues["big[T.yes]"]
    assert own > 0.05 and row["p"] == "< 0.001" and "whole term" in row["note"] and "interval" not in row
    [(name, *_, p, significant, condition)] = row["parts"]
    assert (name, p, significant, condition, row["open"]) == ("big[yes]", f"{own:.3f}", False, "at admin = 0", True)


@pytest.mark.parametrize("choices", [{"intercept": False}, {"each_dummy": True}, {"off": tuple(PLAIN.columns[:4])}])
def test_every_term_has_a_p_value_under_other_choices(app, choices):
    board = opened(app, recipe=Recipe().with_modelling(**choices))
    assert all(row["p"][-1].isdigit() for row in board.rows.values())


def test_an_exact_fit_says_so(app):
    assert (
        "exact"
        in opened(app, PLAIN.assign(profit=2 * np.round(PLAIN.research), research=np.round(PLAIN.research))).sentence
    )
