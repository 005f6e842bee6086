"""Save a model as JSON."""

import json
import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
from pydantic_core import to_json

from mlr_core.analysis.model import Model
from mlr_core.base.errors import ChoiceError, LimitError
from mlr_core.base.parallel import one_blas_thread
from mlr_core.choices.recipe import Recipe
from mlr_core.data import capabilities
from mlr_core.data.preparing import Input
from mlr_core.exports.files import FilePath, save
from mlr_core.exports.model_file.reader import check_opens, is_oversized
from mlr_core.exports.model_file.schema import FORMAT, KIND, SavedInput
from mlr_core.exports.rare_levels import check_shareable, disclosure
from mlr_core.model.fitting import TermPool, storing
from mlr_core.model.fitting.covariance import Covariance
from mlr_core.model.fitting.prediction_error import PredictionError
from mlr_core.model.fitting.saved import MaxLeverage
from mlr_core.questions.new_rows import narrowed
from mlr_core.questions.region import Region


def save_model(model: Model, path: FilePath, *, all_candidates: bool = False, allow_rare_rows: bool = False) -> None:
    """Save a model as JSON, without its rows. An existing file is replaced whole or not at all, and the data never.

    Parameters
    ----------
    model : Model
        The model to save.
    path : str or Path
        The file to write.
    all_candidates : bool
        Also keep what is needed to switch the study's other terms on without the data.
    allow_rare_rows : bool
        Accept that a row of the data could be recovered from the file. Without this such a file is refused.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
    >>> mlr.save_model(model, "model.json")
    """
    data = model_bytes(model, all_candidates=all_candidates, allow_rare_rows=allow_rare_rows)
    save(data, path, [model.origin.name])


@one_blas_thread()
def model_bytes(model: Model, *, all_candidates: bool = False, allow_rare_rows: bool = False) -> bytes:
    """The contents of a model file.

    With `all_candidates` it also covers the terms that are off, so that they can be toggled without the data. A file
    from which a row could be recovered is refused, unless `allow_rare_rows` accepts that.
    """
    if all_candidates:
        capabilities.require("all_candidates", model)
    pool = model.pool
    max_leverage = model.region.max_leverage
    source = pool.prepared.source if pool.prepared else pool.saved
    if source is None or max_leverage is None:
        raise ChoiceError("Only a model that was fitted by a Study, or opened from a file, can be saved.")
    check_shareable(model, all_candidates=all_candidates, allow_rare_rows=allow_rare_rows, in_model_file=True)
    recipe = _recipe_to_keep(pool.recipe, source.digest)
    saved_fit = model if all_candidates else storing.without_other_terms(model)
    design = saved_fit.design
    factor = saved_fit.factor
    covariance = saved_fit.covariance
    reading = narrowed(model.origin.reading, design).model_dump(mode="json")
    triangle = [row[at:].tolist() for at, row in enumerate(factor.r)]
    maximum = storing.maximum_fields(saved_fit)
    content = {
        "kind": KIND,
        "format": FORMAT,
        "target": {"column": model.target.column, "transform": model.target.transform},
        "family": model.family.name,
        "event": model.event.model_dump() if model.event else None,
        "coefficients": [
            {"name": name, "estimate": _finite(estimate), "se": _finite(se)}
            for name, estimate, se in saved_fit.coefficients[["estimate", "se"]].itertuples()
        ],
        "terms": list(saved_fit.asked),
        "unequal_variance": model.unequal_variance,
        "interval": model.interval,
        "calibration": asdict(model.calibration) if model.calibration else None,
        "prediction_error": _saved_error(model.prediction_error),
        "target_sign": model.target_sign,
        "balance": model.balance._asdict() if model.balance else None,
        "mixtures": [mixture.model_dump() for mixture in model.mixtures],
        "coverage": model.coverage.model_dump(mode="json", exclude_defaults=True),
        "holds_a_row": allow_rare_rows and disclosure(model, all_candidates, in_model_file=True) is not None,
        "data": {"name": model.origin.name, "digest": source.digest, "reading": reading},
        "inputs": [_saved_input(column) for column in design.inputs],
        "weights": design.weights,
        "computed": [column.model_dump() for column in design.computed],
        "computed_fills": design.computed_fills,
        "derived": [_saved_input(column) for column in design.derived],
        "where": design.where,
        "kinds": design.kinds,
        "bounds": design.bounds,
        "holds_lines": design.holds_lines,
        "time_inputs": design.time_inputs,
        "series": design.series.model_dump(mode="json") if design.series else None,
        "codings": [coding.model_dump(exclude_defaults=True) for coding in design.codings],
        "candidates": [term.model_dump(exclude_defaults=True) for term in design.terms],
        "reach": max_leverage,
        "reach_of_all": _max_leverage_of_all(pool) if all_candidates else None,
        "recipe": recipe.model_dump(mode="json"),
        "robust": _robust_errors(covariance) if covariance.robust else None,
        "factor": {"rows": factor.rows, "log_weights": factor.log_weights, "shift": factor.shift, "r": triangle},
        **storing.file_fields(design),
        "logistic": None if maximum is None else maximum | {"auc": _finite(model.auc)},
    }
    data = ("".join(_json_pieces(content)) + "\n").encode(errors="replace")
    if is_oversized(data):
        raise LimitError(
            "With an effect for every level and column, the model is too large for a file; keep fewer terms."
        )
    check_opens(data)
    return data


def _finite(figure: float) -> float | None:
    return figure if math.isfinite(figure) else None


def _saved_input(source: Input) -> dict[str, Any]:
    return SavedInput.from_input(source).model_dump(exclude_defaults=True)


def _saved_error(error: PredictionError) -> dict[str, Any] | None:
    """The prediction error as it is saved. σ is not, as it follows from the factor."""
    if not (error.measured and math.isfinite(error.rmse)):
        return None
    figures = {"rmse": error.rmse, "mae": error.mae, "method": error.method, "r2": _finite(error.r2)}
    if error.of_probabilities:
        figures |= {"log_loss": error.log_loss, "auc": _finite(error.auc), "brier": error.brier}
    return figures


def _robust_errors(covariance: Covariance) -> dict[str, Any]:
    unsupported = [] if covariance.unsupported is None else covariance.unsupported.T.tolist()
    figures = {"label": covariance.label, "df": _finite(covariance.df), "lags": covariance.lags}
    if covariance.counted_clusters:
        figures["clusters"] = covariance.counted_clusters
    return figures | {"root": covariance.root.tolist(), "unsupported": unsupported, "repaired": covariance.repaired}


def _recipe_to_keep(recipe: Recipe, digest: str) -> Recipe:
    """The recipe as it is saved: it names no term that is off, and ties rows picked by hand to this data's digest."""
    choices = recipe.preparing
    if choices.rows_digest is None and (choices.excluded_rows or choices.spared_rows):
        recipe = recipe.with_preparing(rows_digest=digest)
    blocks = (tuple(name for name in block if name not in recipe.modelling.off) for block in recipe.modelling.blocks)
    return recipe.with_modelling(off=(), blocks=tuple(filter(None, blocks)))


def _max_leverage_of_all(pool: TermPool) -> MaxLeverage | None:
    """The largest leverage in the data with every candidate term switched on."""
    if pool.prepared:
        return Region.of(pool, pool.candidates, pool.prepared).max_leverage
    if not pool.saved or pool.saved.max_leverage_of_all is None:
        raise ChoiceError("This model was opened without its other candidate terms; open it with its data first.")
    return pool.saved.max_leverage_of_all


def _json_pieces(value: Any, indent: str = "\n") -> Iterator[str]:
    """The value as pieces of JSON, with one line for each coefficient, input or row of numbers."""
    inner = indent + "  "
    if isinstance(value, dict) and value:
        for at, (key, item) in enumerate(value.items()):
            opening = "," if at else "{"
            yield f"{opening}{inner}{_one_line(key)}: "
            yield from _json_pieces(item, inner)
        yield indent + "}"
    elif isinstance(value, list) and value and isinstance(value[0], dict | list):
        yield f"[{inner}" + f",{inner}".join(map(_one_line, value)) + f"{indent}]"
    else:
        yield _one_line(value)


def _one_line(value: Any) -> str:
    if isinstance(value, list) and value and isinstance(value[0], float):
        return to_json(value).decode()  # far quicker on the many numbers of a factor
    return json.dumps(value, ensure_ascii=False, allow_nan=False, default=np.ndarray.tolist)
