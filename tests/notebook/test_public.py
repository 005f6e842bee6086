"""Public objects offer only public names, with signatures and docstrings that agree with the Recipe and the docs.

`make test` runs the docstrings' examples.
"""

import inspect
import pydoc
import re
from pathlib import Path
from typing import get_args

import pytest

import mlr_core as mlr
from mlr_core import samples
from mlr_core.analysis.advice import Suggestion
from mlr_core.base.public import UNSET, Public
from mlr_core.choices.recipe import ColumnRule, Modelling, Preparing, Reading, Search
from mlr_core.exports.rare_levels import rare_levels_note
from mlr_core.exports.resuming import rerun
from mlr_core.model.checks.influence import Influence
from mlr_core.model.checks.result import Check
from mlr_core.validation.remedies import Remedies
from tests.notebook import results

MANUAL = {page.name: page.read_text("utf-8") for page in (Path(__file__).parents[2] / "docs").glob("*.md")}
del MANUAL["architecture.md"]
# Each of these fields is kept by the app or by a search, or is set through a keyword of another name.
WITHOUT_KEYWORD = {
    *("rules", "extra_terms", "second_cluster", "find_order", "excluded_rows", "held_outliers", "spared_rows"),
    *("rows_digest", "fill_apart", "first_edition_interval", "search", "by_hand", "confirmed"),
    *("borrowed", "borrowed_delimiter"),
    *("recoded", "earlier", "switched_off", "switched_on"),
}


def offered(thing):
    return [name for name in dir(thing) if not name.startswith("_")]


def public_callables():
    """The library's functions and classes, the classes of its results, and the methods that any of them offers."""
    found = {name: getattr(mlr, name) for name in mlr.__all__}
    found |= {name: getattr(module, name) for module in (samples, mlr.validation, mlr.progress) for name in dir(module)}
    found |= {each.__name__: each for each in (Check, Influence, Suggestion, Remedies, rerun, rare_levels_note)}
    found |= {type(each).__name__: type(each) for each in (results.result(*case) for case in results.CASES)}
    for owner, kind in list(found.items()):
        if inspect.isclass(kind):
            names = offered(kind) if issubclass(kind, Public) else offered(mlr.Recipe()) * (kind is mlr.Recipe)
            names += ["fit", "predict", "predict_intervals"] * (kind is mlr.MlrRegressor)
            names += ["fit", "predict", "predict_proba"] * (kind is mlr.MlrClassifier)
            methods = {f"{owner}.{name}": getattr(kind, name, None) for name in names if not name.startswith("model_v")}
            found |= {name: each for name, each in methods.items() if callable(each) and "mlr_core" in each.__module__}
    return found


def test_each_class_and_method_has_an_example_and_describes_each_typed_parameter():
    found = public_callables()
    assert len(found) > 80 and "Model.forecast" in found
    assert [name for name, each in found.items() if "Examples\n--------\n>>> " not in inspect.getdoc(each)] == []
    for name, each in found.items():
        if inspect.isclass(each) and each not in (
            mlr.Study,
            mlr.Report,
            mlr.FileBlocks,
            mlr.MlrRegressor,
            mlr.MlrClassifier,
        ):
            continue
        parameters = {key: one for key, one in inspect.signature(each).parameters.items() if key != "self"}
        assert all(one.annotation is not one.empty and one.kind is not one.VAR_KEYWORD for one in parameters.values())
        section = inspect.getdoc(each).partition("Parameters\n----------\n")[2].partition("\n\n")[0]
        described = re.findall(r"\w+", " ".join(re.findall(r"^(\S.*?) :", section, re.MULTILINE)))
        assert name.startswith("Recipe.") or sorted(described) == sorted(parameters), name


@pytest.mark.parametrize(("family", "name"), results.CASES)
def test_a_result_offers_the_names_that_it_lists_and_each_property_is_described(family, name):
    result = results.result(family, name)
    listed = {name for kind in type(result).mro() for name in vars(kind).get("_public", "").split()}
    assert set(offered(result)) == listed
    members = {name: inspect.getattr_static(type(result), name, None) for name in listed}
    assert [name for name, member in members.items() if hasattr(member, "__get__") and not member.__doc__] == []


def test_the_working_is_hidden_from_completion_and_help_but_still_works():
    model = results.study().model
    working = {"around", "lengths", "solution", "pool", "predict_rows"}
    assert not working & {*dir(model), *dir(mlr.Model)} and all(hasattr(model, name) for name in working)
    manual = pydoc.render_doc(mlr.Model, renderer=pydoc.plaintext)
    assert "forecast(self" in manual and "predict_rows" not in manual
    assert "parse_obj" not in dir(mlr.Recipe()) and "import_module" not in dir(mlr)


@pytest.mark.parametrize(
    ("function", "parts"),
    [(mlr.Study, [Preparing, Modelling]), (mlr.Study.select, [Search]), (mlr.read, [Reading])],
)
def test_each_field_of_the_recipe_is_a_keyword_with_the_same_choices(function, parts):
    parameters = inspect.signature(function).parameters
    fields = {name: field for part in parts for name, field in part.model_fields.items()}
    assert set(fields) - set(parameters) == WITHOUT_KEYWORD & set(fields)

    def words(annotation):
        return {annotation} if isinstance(annotation, str) else set().union(*map(words, get_args(annotation)))

    for name in set(fields) & set(parameters):
        assert words(parameters[name].annotation) == words(fields[name].annotation), name
        if function is mlr.Study.select:
            assert parameters[name].default == fields[name].default or name == "alpha"


def test_the_docstring_of_study_has_the_recipes_defaults():
    fields = Preparing.model_fields | Modelling.model_fields
    stated = dict(re.findall(r"^(\w+) : .*, default (.+)$", inspect.getdoc(mlr.Study), re.MULTILINE))
    assert len(stated) > 10
    for name, default in stated.items():
        assert default.strip('"') == str(fields[name].default).removesuffix(".0"), name


def test_the_recipes_edits_show_their_keywords():
    for edit, part in ((mlr.Recipe().with_rule, ColumnRule), (mlr.Recipe().with_modelling, Modelling)):
        parameters = inspect.signature(edit).parameters
        assert list(parameters) == list(part.model_fields) and list(parameters.values())[-1].default is UNSET


def test_the_reference_lists_exactly_the_keywords_of_study():
    table = MANUAL["python.md"].partition("| Keywords of `Study` |")[2]
    listed = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (.*?) \|", table, re.MULTILINE)))
    assert sorted(["data", "target", *listed]) == sorted(inspect.signature(mlr.Study).parameters)


def test_every_name_and_keyword_in_the_manual_is_public():
    manual = "\n".join(MANUAL.values())
    study = results.study()
    for owner, thing in {"study": study, "model": study.model, "mlr": mlr}.items():
        named = set(re.findall(rf"(?<![\w./-]){owner}\.([A-Za-z_]\w*)", manual)) - {"json", "py", "R", "sql"}
        assert named - set(offered(thing)) == set(), owner
    calls = {"Study": mlr.Study, r"\.select": mlr.Study.select, r"mlr\.read": mlr.read, r"mlr\.Report": mlr.Report}
    for call, function in calls.items():
        arguments = " ".join(re.findall(rf"{call}\(([^()]*)", re.sub(r'"[^"\n]*"', '""', manual)))
        assert set(re.findall(r"(\w+)=", arguments)) <= set(inspect.signature(function).parameters), call


def test_a_keyword_that_is_left_out_keeps_the_recipes_value_and_none_clears_it():
    recipe = mlr.Recipe().with_preparing(target="Profit", test_size=0.2).with_modelling(se="hc3")
    assert mlr.Study(samples.startups(), recipe=recipe).recipe == recipe
    changed = mlr.Study(samples.startups(), recipe=recipe, test_size=None, off="State").recipe
    assert changed == recipe.with_preparing(test_size=None).with_modelling(off=("State",))


def test_read_takes_kinds_and_names_as_dicts():
    table = mlr.read(b"a,b\n1,2\n3,4\n", renames={"a": "floor"}, kinds={"floor": "category"})
    assert table.kinds == {"floor": "category", "b": "number"}
