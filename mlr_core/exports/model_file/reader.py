"""Open a model file without its data."""

import codecs
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pydantic

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.errors import ANY_VALUE, ModelFileError, WayOut
from mlr_core.choices.recipe.base import first_fault
from mlr_core.choices.recipe.migration import from_version_0_2
from mlr_core.exports.files import FilePath
from mlr_core.exports.model_file.fields import require
from mlr_core.exports.model_file.migration import from_format_1
from mlr_core.exports.model_file.schema import FORMAT, KIND, Coefficient, ModelFile
from mlr_core.model.fitting import Factor, FitResult, TermPool
from mlr_core.model.fitting.covariance import Covariance
from mlr_core.model.fitting.prediction_error import PredictionError
from mlr_core.model.fitting.restoring import restore_maximum, rounding_scales
from mlr_core.model.fitting.saved import MaxLeverage, Origin, Saved

MAX_MODEL_BYTES = 256 * 1024**2
"""The largest model file that is opened, which is more than the widest model needs."""
# Parsed, a value takes many times the room of its text, so values, lists, objects and fields are bounded too.
_MOST_MARKS = {b",": 8_000_000, b"[": 200_000, b"{": 200_000, b":": 500_000}
_COEFFICIENT_TOLERANCE = 1e-6
"""The relative difference allowed between a stated coefficient and the one that follows from the factor."""
_SAVE_AGAIN = "save the model again"
_MISMATCH = "its coefficients do not follow from its factor"


def is_model_file(data: bytes) -> bool:
    """Whether the bytes start as a model file does, whole or not."""
    return bool(re.match(rb'\s*\{\s*"kind"\s*:\s*"' + KIND.encode(), data[:200].removeprefix(codecs.BOM_UTF8)))


def load_model(source: FilePath | bytes, *, name: str | None = None) -> Model:
    """Open a model that predicts as the saved one did. Anything but a sound model file is refused.

    Parameters
    ----------
    source : str, Path or bytes
        The model file, or its content.
    name : str, optional
        What to call the file in a refusal.

    Returns
    -------
    Model

    Examples
    --------
    >>> import mlr_core as mlr
    >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
    >>> mlr.save_model(model, "model.json")
    >>> mlr.load_model("model.json").terms
    ['R&D Spend', 'State']
    """
    if not name and not isinstance(source, bytes):
        name = Path(source).name
    subject = text.quoted(name) if name else "The file"
    data = (source if isinstance(source, bytes) else _read(source)).removeprefix(codecs.BOM_UTF8)
    _check_format(data, subject)
    try:
        return _parse_model(data)
    except ValueError as error:
        raise ModelFileError(f"{subject} is a damaged model file ({_fault(error)}); {_SAVE_AGAIN}.") from None


def check_opens(data: bytes) -> None:
    """Refuse to hand over the bytes of a model file that `load_model` would refuse."""
    try:
        _parse_model(data)
    except ValueError as error:
        raise ModelFileError(
            f"The model was not saved, because its file could not be opened again ({_fault(error)}); "
            "change that, or keep the work as a project."
        ) from None


def _parse_model(data: bytes) -> Model:
    with np.errstate(all="ignore"):
        return _model_of(ModelFile.model_validate_json(data, strict=True))


def _read(path: FilePath) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as stream:
            return stream.read(MAX_MODEL_BYTES + 1)
    except OSError as error:
        reason = (error.strerror or "it cannot be read").lower()
        raise ModelFileError(f"Cannot open the model file {text.quoted(str(path))}: {reason}.") from None


class _FileHeader(pydantic.BaseModel):
    """The two fields that say what a file is, which are read before the rest."""

    kind: object = None
    format: object = None


def is_oversized(data: bytes) -> bool:
    return len(data) > MAX_MODEL_BYTES or any(data.count(mark) > most for mark, most in _MOST_MARKS.items())


def _check_format(data: bytes, subject: str) -> None:
    """Refuse bytes that are no model file, are too large, or have a newer format. `subject` names the file."""
    if not data.strip():
        raise ModelFileError(f"{subject} is empty, not a model file; {_SAVE_AGAIN}.")
    foreign = ModelFileError(
        f"{subject} is not a model file; choose one that MLR Workbench has saved.", WayOut.of(save=ANY_VALUE)
    )
    if not data[:1000].lstrip().startswith(b"{"):
        raise foreign
    if is_oversized(data):
        raise ModelFileError(f"{subject} is larger than a model file can be; choose another, or {_SAVE_AGAIN}.")
    try:
        header = _FileHeader.model_validate_json(data)
    except pydantic.ValidationError:
        raise ModelFileError(f"{subject} is cut off or is not a model file; copy it anew, or {_SAVE_AGAIN}.") from None
    if header.kind != KIND:
        raise foreign
    if isinstance(header.format, int) and header.format > FORMAT:
        raise ModelFileError(
            f"{subject} is a model file from a newer version of MLR Workbench (format {header.format}, "
            f"where this version reads up to {FORMAT}); update MLR Workbench to open it."
        )


def _fault(error: ValueError) -> str:
    """What is wrong with a file, as a short clause."""
    if not isinstance(error, pydantic.ValidationError):
        return str(error).partition(";")[0].rstrip(".")[:200]
    first = error.errors(include_input=False)[0]
    return str(first["ctx"]["error"])[:200] if first["type"] == "value_error" else first_fault(error)


def _model_of(file: ModelFile) -> Model:
    """Rebuild the model from a file's factor, migrating older formats, and check it against the stated coefficients."""
    design = file.fitted_design
    width = len(file.factor.shift)
    require(len(design.columns) == width, "two terms share a name")
    r = np.zeros((width, width), order="F")
    for at, row in enumerate(file.factor.r):
        r[at, at:] = row
    factor = Factor(r, np.array(file.factor.shift), file.factor.rows, file.factor.log_weights)
    recipe = from_version_0_2(file.recipe) if file.format < 3 else file.recipe
    bare = TermPool.of(design, factor, recipe)
    if file.logistic:
        restore_maximum(bare, file.terms, file.logistic.as_fitted(), file.logistic.separation)
    fit = bare.classical_result_with(file.terms)
    require(fit.asked == file.terms, "its terms lack their parts")
    require([entry.name for entry in fit.columns] == [entry.name for entry in file.coefficients], _MISMATCH)
    require(fit.rss + fit.explained > 0, "its target does not vary")
    reading = file.data.reading.but(first_edition=True) if file.format < 3 else file.data.reading
    saved = Saved(
        Origin(file.data.name, reading),
        file.data.digest,
        fit.columns,
        _covariance(file, fit),
        MaxLeverage(*file.reach),
        file.unequal_variance,
        file.calibration.as_fitted() if file.calibration else None,
        MaxLeverage(*file.reach_of_all) if file.reach_of_all else None,
        file.holds_a_row,
        prediction_error=_prediction_error(file),
        balance=file.balance.as_fitted() if file.balance else None,
        target_sign=file.target_sign,
        mixtures=file.mixtures,
        coverage=file.coverage,
        auc=file.logistic.auc if file.logistic else None,
    )
    recipe = recipe.with_modelling(off=tuple(name for name in bare.candidates if name not in file.terms))
    _check_coefficients(bare.result_like(fit, saved.covariance), file.coefficients)
    if file.format == 1:
        saved = from_format_1(saved, fit)
    pool = TermPool.of(design, factor, recipe, saved=saved)
    return Model.around(pool.result_like(fit, saved.covariance), pool)


def _prediction_error(file: ModelFile) -> PredictionError | None:
    saved = file.prediction_error
    if saved is None:
        return None
    return PredictionError(**saved.model_dump(exclude_none=True))


def _covariance(file: ModelFile, fit: FitResult) -> Covariance:
    """The file's robust covariance, or else the classical one that follows from the factor."""
    robust = file.robust
    if robust is None:
        return fit.covariance
    root = np.array(robust.root, dtype=float).reshape(len(fit.columns), len(fit.columns))
    unsupported = np.array(robust.unsupported).T if robust.unsupported else None
    return replace(
        fit.covariance,
        kind=file.recipe.modelling.se,
        label=robust.label,
        root=root,
        df=robust.df or np.inf,
        lags=robust.lags,
        unsupported=unsupported,
        repaired=robust.repaired,
        counted_clusters=robust.clusters,
    )


def _check_coefficients(model: FitResult, stated: tuple[Coefficient, ...]) -> None:
    """Refuse a file whose stated coefficients differ from those of its factor, from which predictions come."""
    # What rounding on another machine could do to a coefficient that is zero.
    noise = rounding_scales(model)
    given = np.array([(coefficient.estimate, coefficient.se) for coefficient in stated], dtype=float).reshape(-1, 2)
    computed = model.coefficients[["estimate", "se"]].to_numpy()
    if model.separation:  # an infinite estimate is saved as null
        computed = np.where(np.isinf(computed), np.nan, computed)
    close = np.isclose(
        given,
        computed,
        rtol=_COEFFICIENT_TOLERANCE,
        atol=1e-3 * _COEFFICIENT_TOLERANCE * noise[:, None],
        equal_nan=True,
    )
    require(np.isfinite(noise).all() and close.all(), _MISMATCH)
