import json

import docx
import pytest
from pytest import approx

import mlr_core as mlr
from mlr_app.cli import main
from tests.questions.test_experiments import QUADRATIC, runs
from tests.shops import shops


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    model = mlr.Study(shops(), formula="sales ~ area * town + rent * staff + `open late` + days(opened)").model
    mlr.save_model(model, path := tmp_path_factory.mktemp("ask") / "m.json")
    return model, str(path)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["ask", "--means", "town", "--by", "open late"], "where open late is no, and highest for “York”"),
        (["ask", "--slope", "area", "--by", "town"], "higher sales where town is Bath"),
        (["ask", "--slope", "rent", "--by", "staff"], "the slope is clear"),
        (["ask", "--test", "-area = 0", "--test", "rent = 0"], "speaks against"),
        (["ask", "--above", "-5", "--at", "opened=2021-03-04"], "over 99.9%"),
        (["solve", "--goal", "900", "--vary", "area=50:", "--vary", "opened", "--at", "town=york"], "reaches 900"),
    ],
)
def test_each_answer_has_its_sentence_for_people_and_for_programs(saved, capsys, words, said):
    assert main([words[0], saved[1], *words[1:]]) == 0
    assert said in " ".join(capsys.readouterr().out.split())
    assert main([words[0], saved[1], *words[1:], "--json"]) == 0
    assert said in json.loads(capsys.readouterr().out)["sentence"]


def test_the_inputs_of_an_answer_give_its_prediction(saved, capsys):
    main(["solve", saved[1], "--minimize", "--vary", "area=100:200", "--vary", "opened", "--json"])
    found = json.loads(capsys.readouterr().out)
    assert found["inputs"]["area"] == 100
    assert saved[0].predict(found["inputs"]).low.iloc[0] == approx(found["low"])


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["ask"], "one question"),
        (["ask", "--means", "town", "--slope", "area"], "one question"),
        (["ask", "--above", "5", "--by", "town"], "--by"),
        (["ask", "--above", "5", "--at", "area"], "COLUMN=VALUE"),
        (["ask", "--above", "5", "--at", "area=1,5"], "needs a number"),
        (["ask", "--above", "5", "--at", "opened=03/04/2021"], "needs a date"),
        (["ask", "--above", "5", "--at", "aera=5"], "did you mean"),
        (["solve", "--vary", "area"], "just one"),
        (["solve", "--maximize", "--vary", "area=5"], "colon"),
    ],
)
def test_refusals(saved, capsys, words, said):
    assert main([words[0], saved[1], *words[1:]]) == 2
    assert said in capsys.readouterr().err


def test_solve_takes_a_condition_on_another_model_and_writes_one_page(tmp_path, capsys):
    paths = [str(tmp_path / name) for name in ("output.json", "cost.json", "page.docx")]
    for path, formula in zip(paths, (QUADRATIC, "cost ~ time + heat"), strict=False):
        mlr.save_model(mlr.Study(runs(), formula=formula).model, path, allow_rare_rows=True)
    asked = ["solve", paths[0], "--maximize", "--vary", "time", "--vary", "heat", "--subject-to", "cost <= 68"]
    main([*asked, "--with", paths[1], "--within-data", "--report", paths[2], "--allow-rare-rows", "--json"])
    answer = json.loads(capsys.readouterr().out)
    assert [(other["name"], other["predicted"]) for other in answer["models"]] == [("cost", approx(68))]
    assert docx.Document(paths[2]).paragraphs[2].text == answer["decision"]
