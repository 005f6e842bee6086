import pandas as pd
import pytest

from mlr_core.choices.recipe import Recipe, editing
from mlr_core.exports.tables import xlsx_bytes
from mlr_core.samples import SAMPLES, startups
from tests.app.harness import as_typed

HEADERLESS = startups().to_csv(index=False, header=False).encode()


def test_a_sample_opens_with_its_target_and_credit(app):
    app.click(SAMPLES[0].title)
    assert app.widget("selectbox", "Target").value == "Profit" and SAMPLES[0].credit in app.text
    assert app.at.dataframe[0].value.shape == (50, 5)


def test_pasted_cells_are_read_and_a_likely_target_is_offered(app):
    assert "Nothing was pasted" in app.click("Use these cells").banners[0]
    app.widget("text_area", "Cells").set_value("size\tprice\n1\t$1,200.50\n2\t$1,900.00\n4\t$3,000.00\n")
    app.click("Use these cells").click("Use “price”")
    assert app.workspace.study.model.n == 3 and app.workspace.table.frame.price[1] == 1200.5


def test_a_text_target_is_refused_and_the_old_one_stays(app):
    app.load(startups().assign(Name=[f"Firm {number}" for number in range(50)]), target="Profit")
    app.set("selectbox", "Target", "Name")
    assert "The target “Name” holds" in app.banners[0]
    assert app.widget("selectbox", "Target").value == "Profit"


@pytest.mark.parametrize("typed", ["R&D\nAdmin\nAds\nState\nProfit\n", "R&D, Admin, Ads, State, Profit"])
def test_the_columns_of_a_headerless_file_can_be_named(app, typed):
    def rename(names):
        app.open("upload_tab", "Column names").at.text_area[-1].set_value(names)
        app.at.session_state["upload_tab"] = "Column names"
        return app.click("Rename")

    app.load(HEADERLESS, "Column 5")
    assert "2 names for 5 columns" in rename("a, b").banners[0]
    model = rename(typed).workspace.study.model
    assert (model.target.name, model.terms) == ("Profit", ["R&D", "Admin", "Ads", "State"])


def test_a_missing_value_code_is_undone_at_once_or_by_column_and_excluded_rows_stay(app):
    frame = startups()
    frame.loc[:4, ["Administration", "Marketing Spend"]] = -999
    workspace = app.load(frame, "Profit").workspace
    workspace.apply(editing.with_excluded(workspace.recipe, [50], workspace.table.digest), "Exclude")
    assert workspace.study.model.n == 44
    assert app.run().set("selectbox", "-999 in 2 columns", "a number").workspace.study.model.n == 49
    app.set("toggle", "Decide column by column", True).set("selectbox", "-999 in “Administration”", "blank")
    assert workspace.table.frame.isna().sum().tolist() == [0, 5, 0, 0, 0]


def test_another_sheet_keeps_the_choices_that_fit(app):
    other = startups(30).drop(columns="Administration").replace("Florida", "Texas")
    book = xlsx_bytes({"First": startups(), "Second": other, "Third": pd.DataFrame({"a": [1, 2], "b": [3, 5]})})
    workspace = app.load(book, "Profit", name="book.xlsx").workspace
    workspace.apply(
        workspace.recipe.with_rule("Administration", transform="log").with_rule("R&D Spend", transform="log"), ""
    )
    app.run().set("selectbox", "Sheet", "Second")
    assert workspace.study.terms == ["log(R&D Spend)", "Marketing Spend", "State"]
    workspace.apply(workspace.recipe.with_rule("State", reference="Texas"), "")
    assert app.run().set("selectbox", "Sheet", "First").workspace.study.model.n == 50
    app.set("selectbox", "Sheet", "Third")
    assert (list(workspace.table.kinds), workspace.study) == (["a", "b"], None)
    assert "brings them back" in app.banners[0]
    assert "log(Administration)" in app.set("selectbox", "Sheet", "First").workspace.study.terms


def test_another_header_row_drops_the_names_given_before(app):
    workspace = app.load(HEADERLESS).workspace
    workspace.apply(editing.renamed(workspace.recipe, {"Column 1": "first"}, workspace.table.kinds), "")
    app.run().set("number_input", "Row with the names", 1)
    assert len(workspace.table.frame) == 49 and workspace.recipe.reading.renames == ()


def test_a_refused_file_keeps_the_earlier_work_and_can_be_repaired(startups_app):
    app, workspace = startups_app, startups_app.workspace
    workspace.load("ragged.csv", b"x,y\n1,2\n3,4\n6,7\n8,9,5\n")
    assert len(app.run().banners) == 1 and "was not read" in app.banners[0] and "--" not in app.banners[0]
    assert workspace.study.model.n == 50
    app.set("number_input", "Footer rows left out", 1)
    assert workspace.table.frame.x.tolist() == [1, 3, 6] and workspace.pending is None


AMBIGUOUS = (
    b"x\tz\tw\ty\n1,234\t2,125\t1\t1\n2,345\t1,375\t5\t3\n4,001\t3,625\t2\t4\n3,125\t9,875\t7\t9\n5,125\t4,375\t3\t2\n"
)


def test_a_model_waits_for_an_open_question_with_its_target_and_switches(app):
    app.load(AMBIGUOUS, "y", Recipe().with_modelling(off=("w",)))
    assert "please answer" in app.text and "waits for the answer" in app.text and "Answer with" not in app.text
    for page in ("preprocess", "predict", "selection"):
        assert "please answer" in app.visit(page).text and not app.banners
    comma = next(each.label for each in app.at.button if "omma" in each.label)
    assert "“z”" in app.click(as_typed(comma)).text
    assert app.click("Or set aside “z”").workspace.study.model.terms == ["x"]
    assert app.workspace.table.frame.x[1] == 1.234


def test_one_answer_can_settle_columns_that_are_asked_the_same(app):
    app.load(AMBIGUOUS).set("checkbox", "Also for “z”", True)
    app.click(next(as_typed(each.label) for each in app.at.button if "omma" in each.label))
    assert app.workspace.table.questions == () and app.workspace.table.frame.z[1] == 2.125


def test_an_override_that_is_refused_can_be_taken_back(startups_app):
    startups_app.set("number_input", "Footer rows left out", 50)
    assert "leaves no rows" in startups_app.banners[0]
    startups_app.click("dismiss_pending")
    assert startups_app.widget("number_input", "Footer rows left out").value == 0 and not startups_app.banners


@pytest.mark.parametrize("data", [b"", b"PK\x03\x04broken", bytes(range(256)) * 4])
def test_a_file_past_repair_gets_one_sentence_and_a_way_back(app, data):
    app.workspace.load("bad.bin", data)
    assert len(app.run().banners) == 1
    assert "Drop a file" in app.click("Start again").text


def test_the_answer_that_a_number_is_a_code_can_be_changed(app):
    frame = pd.DataFrame({"age": [999, 999, *range(20, 42)], "y": [n * n % 17 for n in range(24)]})
    app.load(frame, "y").click("A code: read as blank")
    assert app.workspace.study.model.n == 22
    assert app.set("selectbox", "999 in “age”", "a number").workspace.study.model.n == 24
    assert app.set("selectbox", "999 in “age”", "blank").workspace.study.model.n == 22


def test_a_column_that_looks_like_dates_can_be_made_a_category(app):
    frame = pd.DataFrame({"blend": ["05-10-15", "12-06-18", "10-10-20"] * 8, "x": [n % 5 for n in range(24)]})
    workspace = app.load(frame.assign(y=[n * n % 17 for n in range(24)]), "y").workspace
    workspace.apply(editing.with_kind(workspace.recipe, "blend", "category", workspace.opened.kinds), "Kind")
    assert "blend[12-06-18]" in workspace.study.model.coefficients.index
