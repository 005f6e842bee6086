"""The example notebook runs in a real kernel, whose tab completion offers only public names."""

import shutil
from pathlib import Path

import nbformat
from nbclient import NotebookClient

import mlr_core as mlr

ROOT = Path(__file__).parents[2]
COMPLETE = """
from IPython.core.completer import provisionalcompleter
with provisionalcompleter():
    print(*(each.text for each in get_ipython().Completer.completions("model.", 6)))
"""


def test_the_notebook_goes_from_a_file_to_a_checked_model_and_a_report(tmp_path, monkeypatch):
    shutil.copy(ROOT / "examples/investment.csv", tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(ROOT / "examples/investment.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(COMPLETE))
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": str(tmp_path)}}).execute()

    *outputs, completions = (output for cell in notebook.cells for output in cell.get("outputs", []))
    assert [output for output in outputs if output.output_type == "stream"] == []  # no warning
    assert sum("application/vnd.plotly.v1+json" in output.data for output in outputs) == 2
    [summary] = (output.data for output in outputs if "Whole terms" in output.data.get("text/html", ""))
    assert "Assumptions" in summary["text/plain"]
    assert "What goes with investment?" in (tmp_path / "report.html").read_text("utf-8")
    model = mlr.load_model(tmp_path / "model.json")
    offered = {name.rpartition(".")[2] for name in completions.text.split()}
    assert {name for name in offered if name[0] != "_"} == {name for name in dir(model) if name[0] != "_"}
