"""Multiple linear regression you can defend.

Start from `Study`: it takes a file or a frame with your choices, and its `fit` gives a `Model`.

Examples
--------
>>> import mlr_core as mlr
>>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
>>> model.terms
['R&D Spend', 'State']
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mlr_core.base.errors import MlrError as MlrError

if TYPE_CHECKING:
    from mlr_core.analysis.model import Model as Model
    from mlr_core.analysis.model import report_card as report_card
    from mlr_core.analysis.study import Study as Study
    from mlr_core.choices.recipe import Recipe as Recipe
    from mlr_core.comparing.compared import compare as compare
    from mlr_core.data.partitions import FileBlocks as FileBlocks
    from mlr_core.exports.classifier import MlrClassifier as MlrClassifier
    from mlr_core.exports.estimator import MlrRegressor as MlrRegressor
    from mlr_core.exports.model_file import load_model as load_model
    from mlr_core.exports.model_file import save_model as save_model
    from mlr_core.exports.report import Report as Report
    from mlr_core.exports.scoring import score_file as score_file
    from mlr_core.model.fitting import Factor as Factor
    from mlr_core.reading import Table as Table
    from mlr_core.reading import read as read
    from mlr_core.validation import cross_validate as cross_validate
    from mlr_core.validation import validate as validate

# Imported on first use, so that `regress --help` does not wait for pandas.
_HOMES = {
    "Factor": "model.fitting",
    "FileBlocks": "data.partitions",
    "MlrClassifier": "exports.classifier",
    "MlrRegressor": "exports.estimator",
    "Model": "analysis.model",
    "Recipe": "choices.recipe",
    "Report": "exports.report",
    "Study": "analysis.study",
    "Table": "reading",
    "compare": "comparing.compared",
    "cross_validate": "validation",
    "load_model": "exports.model_file",
    "read": "reading",
    "report_card": "analysis.model",
    "save_model": "exports.model_file",
    "score_file": "exports.scoring",
    "validate": "validation",
}
_MODULES = ("progress", "samples", "validation")
__all__ = ["MlrError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, *_MODULES, *(name for name in globals() if name.startswith("__"))]
