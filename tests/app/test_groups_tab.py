import pytest

import mlr_core as mlr
from mlr_core.exports.items import Context, Question
from mlr_core.exports.report.contents import section_for
from mlr_core.model.printing.document import Figure, Table
from mlr_core.project import load_project, project_bytes
from tests.shops import shops


@pytest.fixture
def tab(app):
    recipe = mlr.Study(shops(), formula="sales ~ area * rent + town * grade").recipe
    return app.load(shops(), recipe=recipe).visit("report").hold(explain_tab="Compare groups")


def test_each_kind_of_question_has_its_sentence(tab):
    assert "sales is highest for “York”" in tab.text and "Letters" in tab.text
    assert len(tab.set("selectbox", "Moderator", "grade").charts[0]["data"]) == 3
    assert "the slope is clear over all" in tab.set("selectbox", "Question", "Simple slopes").text
    assert tab.charts[0]["layout"]["title"]["text"] == "Slope of area along rent"
    tab.set("selectbox", "Question", "Test a claim")
    assert "not linear" in tab.set("text_input", "Claim", "area * rent = 1").banners[0]
    assert "speaks against area = 0 and rent = 0" in tab.set("text_input", "Claim", "area = 0; rent = 0").text


def test_an_answer_added_to_the_report_is_kept_and_follows_the_model(tab):
    workspace = tab.click("Add to the report").workspace
    [question] = load_project(project_bytes(workspace.project)).report_questions
    assert question == Question(kind="means", about="town")
    blocks = section_for(Context.of(workspace.study.model), question).blocks
    assert [type(block) for block in blocks[1:4]] == [Figure, Table, Table]
    [refusal] = section_for(Context.of(mlr.Study(shops(), formula="sales ~ area").model), question).blocks
    assert refusal.text.startswith("Adjusted means of town: left out, as this model cannot answer it.")
    renamed = workspace.project.but(
        recipe=workspace.recipe.but(reading=workspace.recipe.reading.but(renames=(("town", "city"),)))
    )
    assert renamed.report_questions[0].about == "city"
    assert not tab.click("In the report").workspace.project.questions
