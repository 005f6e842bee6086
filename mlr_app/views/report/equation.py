"""The download of the model as code that predicts: a query for one database, or a Python function."""

from functools import partial

from streamlit.delta_generator import DeltaGenerator

from mlr_app import ui, widgets
from mlr_app.components import save_model
from mlr_app.state.workspace import Workspace
from mlr_core.analysis.model import Model
from mlr_core.data import capabilities
from mlr_core.exports.equation import DIALECTS
from mlr_core.exports.equation.sharing import DEFAULT_TABLE

_PYTHON = "python"
_LANGUAGES = {name: dialect.title for name, dialect in DIALECTS.items()} | {_PYTHON: "Python"}


def render(workspace: Workspace, model: Model, buttons: DeltaGenerator) -> None:
    """Say what the code does, and draw the choice of its language and its download in the container `buttons`."""
    if refusal := capabilities.why_not("equation", model):
        ui.caption(refusal)
        return
    view = workspace.view
    language = view.code_language
    table = view.code_table.strip() or DEFAULT_TABLE
    ui.caption(_about(language, table))
    cleared = save_model.clearance(workspace, model, in_equation=True)
    with buttons:
        choose = view.setter("code_language")
        widgets.select("Language", _LANGUAGES, language, choose, label_visibility="collapsed", width=140)
        if language == _PYTHON:
            build = partial(model.to_python, allow_rare_rows=cleared)
        else:
            build = partial(model.to_sql, table, language, allow_rare_rows=cleared)
            look = {"placeholder": "Table name", "label_visibility": "collapsed", "width": 160}
            widgets.text_box("Table name", view.code_table, view.setter("code_table"), **look)
        file_name = f"{model.target.column[:40]}-{language}.{'py' if language == _PYTHON else 'sql'}"
        ui.download("Code", build, file_name, table, type="primary", disabled=not cleared)


def _about(language: str, table: str) -> str:
    if language == _PYTHON:
        return "A function that predicts one row, and needs only Python's standard library."
    dialect = DIALECTS[language]
    caveat = "" if dialect.is_run else f" It is checked by a parser, but has not been run on {dialect.title}."
    return f"One SELECT that adds each row's prediction to the columns of “{table}”.{caveat}"
