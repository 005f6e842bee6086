"""Save a model as JSON, and open it again without its data."""

import codecs
import json
import math
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pydantic

from mlr_core import text
from mlr_core.errors import ChoiceError, ModelFileError
from mlr_core.exports import model_file_schema as schema
from mlr_core.exports.files import check_outputs, namesake, replacing
from mlr_core.exports.model_file_schema import FORMAT, KIND, ModelFile, require
from mlr_core.fitting import Factor, Fitter
from mlr_core.fitting.covariance import Covariance, classical
from mlr_core.fitting.factor import triangularise
from mlr_core.fitting.saved import MaxLeverage, Origin, Saved
from mlr_core.fitting.solution import Solution
from mlr_core.model import Model
from mlr_core.preparing import Design
from mlr_core.questions.new_rows import narrowed
from mlr_core.questions.region import Region
from mlr_core.recipe import Recipe

MAX_MODEL_BYTES = 256 * 1024**2
"""Above what the widest model needs."""
# Parsed, a value takes many times the room of its text, so values, lists, objects and fields are bounded too.
_MOST_MARKS = {b",": 8_000_000, b"[": 200_000, b"{": 200_000, b":": 500_000}
_AGREEMENT = 1e-6
_SAVE_AGAIN = "save the model again"


def save_model(model: Model, path: str | os.PathLike[str], *, all_candidates: bool = False) -> None:
    """Write `model_bytes`. A file already there is replaced whole or not at all; the data never is."""
    data = model_bytes(model, all_candidates=all_candidates)
    check_outputs([path], [namesake(path, model.origin.name)])
    with replacing(path) as stream:
        stream.write(data)


def model_bytes(model: Model, *, all_candidates: bool = False) -> bytes:
    """With `all_candidates` it also covers the terms that are off, so that they can be toggled without the data."""
    fitter, own_reach = model.fitter, model.reach
    if (source := fitter.prepared.source if fitter.prepared else fitter.saved) is None or own_reach is None:
        raise ChoiceError("Only a model that was fitted by a Study, or opened from a file, can be saved.")
    recipe = _recipe_to_keep(fitter.recipe, source.digest)
    lean = model if all_candidates else _without_other_terms(model)
    design, factor, covariance = lean.design, lean.factor, lean.covariance
    robust = {"label": covariance.label, "df": covariance.df, "lags": covariance.lags, "root": covariance.root.tolist()}
    reading = narrowed(model.origin.reading, design).model_dump(mode="json")
    content = {
        "kind": KIND,
        "format": FORMAT,
        "target": {"column": model.target.column, "transform": model.target.transform},
        "coefficients": [
            {"name": name, "estimate": estimate, "se": se if math.isfinite(se) else None}
            for name, estimate, se in lean.coefficients[["estimate", "se"]].itertuples()
        ],
        "terms": list(lean.asked),
        "unequal_variance": model.unequal_variance,
        "data": {"name": model.origin.name, "digest": source.digest, "reading": reading},
        "inputs": [each.model_dump(exclude_defaults=True) for each in design.inputs],
        "weights": design.weights,
        "codings": [each.model_dump(exclude_defaults=True) for each in design.codings],
        "candidates": [each.model_dump(exclude_defaults=True) for each in design.terms],
        "reach": own_reach,
        "reach_of_all": _reach_of_all(fitter) if all_candidates else None,
        "recipe": recipe.model_dump(mode="json"),
        "robust": robust if covariance.robust else None,
        "factor": {
            "rows": factor.rows,
            "log_weights": factor.log_weights,
            "shift": factor.shift.tolist(),
            "r": [row[at:].tolist() for at, row in enumerate(factor.r)],
        },
    }
    return ("".join(_laid_out(content)) + "\n").encode(errors="replace")


def _recipe_to_keep(recipe: Recipe, digest: str) -> Recipe:
    """It names no term that is off, and ties rows picked by hand to this data."""
    choices = recipe.preparing
    if choices.rows_digest is None and (choices.excluded_rows or choices.spared_rows):
        recipe = recipe.with_preparing(rows_digest=digest)
    return recipe.with_modelling(off=())


def _without_other_terms(model: Model) -> Model:
    fitter, asked = model.fitter, [model.candidates[name] for name in model.asked]
    design = fitter.design.only({each.term for each in asked})
    place_of = {column.parts: place for place, column in enumerate(fitter.design.columns[:-1])}
    places = [*(place_of[column.parts] for column in design.columns[:-1]), len(place_of)]
    # A dummy that is off keeps its column, but nothing of its rows.
    on = np.isin(places, [0, *(place for each in asked for place in each.places), len(place_of)])
    whole = fitter.factor
    factor = replace(whole, r=triangularise(whole.r[:, places] * on), shift=whole.shift[places] * on)
    lean = Fitter(design, factor, fitter.recipe)
    solution = _solved(lean, [name for name, each in lean.candidates.items() if on[each.places[0]]])
    return Model.around(lean.result(solution, model.covariance if model.covariance.robust else None), lean)


def _solved(fitter: Fitter, terms: list[str]) -> Solution:
    return fitter.with_recipe(fitter.recipe.with_modelling(se="classical")).fit(terms).solution


def _reach_of_all(fitter: Fitter) -> MaxLeverage:
    if fitter.prepared:
        return Region.of(fitter, fitter.candidates).reach_in(fitter.prepared)
    if not fitter.saved or fitter.saved.reach_of_all is None:
        raise ChoiceError("This model was opened without its other candidate terms; open it with its data first.")
    return fitter.saved.reach_of_all


def _laid_out(value: Any, indent: str = "\n") -> Iterator[str]:
    """JSON with one line for each coefficient, input or row of numbers."""
    inner = indent + "  "
    if isinstance(value, dict):
        for at, (key, item) in enumerate(value.items()):
            yield f'{"," if at else "{"}{inner}"{key}": '
            yield from _laid_out(item, inner)
        yield indent + "}"
    elif isinstance(value, list) and value and isinstance(value[0], dict | list):
        yield f"[{inner}" + f",{inner}".join(map(_one_line, value)) + f"{indent}]"
    else:
        yield _one_line(value)


def _one_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def is_model_file(data: bytes) -> bool:
    """Whether the bytes start as a model file does, whole or not."""
    return bool(re.match(rb'\s*\{\s*"kind"\s*:\s*"' + KIND.encode(), data[:200].removeprefix(codecs.BOM_UTF8)))


def load_model(source: str | os.PathLike[str] | bytes, *, name: str | None = None) -> Model:
    """A model that predicts as the saved one did. Anything else than a sound model file is a ModelFileError."""
    name = name or (None if isinstance(source, bytes) else Path(source).name)
    subject = text.quoted(name) if name else "The file"
    data = (source if isinstance(source, bytes) else _read(source)).removeprefix(codecs.BOM_UTF8)
    _check_format(data, subject)
    try:
        with np.errstate(all="ignore"):
            return _model_of(ModelFile.model_validate_json(data, strict=True))
    except ValueError as error:
        raise ModelFileError(f"{subject} is a damaged model file ({_fault(error)}); {_SAVE_AGAIN}.") from None


def _read(path: str | os.PathLike[str]) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as stream:
            return stream.read(MAX_MODEL_BYTES + 1)
    except OSError as error:
        reason = (error.strerror or "it cannot be read").lower()
        raise ModelFileError(f"Cannot open the model file {text.quoted(str(path))}: {reason}.") from None


class _Header(pydantic.BaseModel):
    kind: object = None
    format: object = None


def _check_format(data: bytes, subject: str) -> None:
    foreign = f"{subject} is not a model file; choose one saved by the app or by regress fit --save."
    if not data[:1000].lstrip().startswith(b"{"):
        raise ModelFileError(foreign if data.strip() else f"{subject} is empty, not a model file; {_SAVE_AGAIN}.")
    if len(data) > MAX_MODEL_BYTES or any(data.count(mark) > most for mark, most in _MOST_MARKS.items()):
        raise ModelFileError(f"{subject} is larger than a model file can be; choose another, or {_SAVE_AGAIN}.")
    try:
        header = _Header.model_validate_json(data)
    except pydantic.ValidationError:
        raise ModelFileError(f"{subject} is cut off or is not a model file; copy it anew, or {_SAVE_AGAIN}.") from None
    if header.kind != KIND:
        raise ModelFileError(foreign)
    if isinstance(header.format, int) and header.format > FORMAT:
        raise ModelFileError(
            f"{subject} is a model file from a newer version of MLR Workbench (format {header.format}, "
            f"where this version reads up to {FORMAT}); update MLR Workbench to open it."
        )


def _fault(error: ValueError) -> str:
    if not isinstance(error, pydantic.ValidationError):
        return str(error).partition(";")[0].rstrip(".")[:200]
    first = error.errors(include_input=False)[0]
    if first["type"] == "value_error":
        return str(first["ctx"]["error"])[:200]
    where = text.quoted(".".join(map(str, first["loc"]))[:80])
    faults = {"missing": "missing", "extra_forbidden": "unknown to this version"}
    return f"{where} is {faults.get(first['type'], 'not valid')}"


def _model_of(file: ModelFile) -> Model:
    learned = file.model_dump(include={"target", "inputs", "codings", "weights", "candidates"})
    design = Design(terms=learned.pop("candidates"), **learned)
    width = len(file.factor.shift)
    require(len(design.columns) == width, "two terms share a name")
    r = np.zeros((width, width), order="F")
    for at, row in enumerate(file.factor.r):
        r[at, at:] = row
    factor = Factor(r, np.array(file.factor.shift), file.factor.rows, file.factor.log_weights)
    bare = Fitter(design, factor, file.recipe)
    solution = _solved(bare, list(file.terms))
    require(solution.asked == file.terms, "its terms lack their parts")
    require([each.name for each in solution.columns] == [each.name for each in file.coefficients], _MISMATCH)
    require(solution.rss + solution.explained > 0, "its target does not vary")
    saved = Saved(
        Origin(file.data.name, file.data.reading),
        file.data.digest,
        solution.columns,
        _covariance(file, solution),
        MaxLeverage(*file.reach),
        file.unequal_variance,
        MaxLeverage(*file.reach_of_all) if file.reach_of_all else None,
    )
    recipe = file.recipe.with_modelling(off=tuple(name for name in bare.candidates if name not in file.terms))
    fitter = Fitter(design, factor, recipe, saved=saved)
    model = Model.around(fitter.result(solution, saved.covariance), fitter)
    _check_coefficients(model, file.coefficients)
    return model


def _covariance(file: ModelFile, solution: Solution) -> Covariance:
    if file.robust is None:
        return classical(solution)
    root = np.array(file.robust.root, dtype=float).reshape(solution.r.shape)
    return Covariance(file.recipe.modelling.se, file.robust.label, root, file.robust.df, file.robust.lags)


_MISMATCH = "its coefficients do not follow from its factor"


def _check_coefficients(model: Model, stated: tuple[schema.Coefficient, ...]) -> None:
    """Predictions come from the factor, so a file whose readable part says otherwise must not open."""
    solution = model.solution
    # What rounding on another machine could do to a coefficient that is zero.
    noise = np.linalg.norm(solution.unshift(solution.r_inverse), axis=1) * math.sqrt(solution.rss + solution.explained)
    given = np.array([(each.estimate, each.se) for each in stated], dtype=float).reshape(-1, 2)
    found = model.coefficients[["estimate", "se"]].to_numpy()
    close = np.isclose(given, found, rtol=_AGREEMENT, atol=1e-3 * _AGREEMENT * noise[:, None], equal_nan=True)
    require(np.isfinite(noise).all() and close.all(), _MISMATCH)
