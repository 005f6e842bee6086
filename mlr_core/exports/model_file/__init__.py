"""The model file: JSON that predicts without the data. docs/model-file.md describes it."""

from mlr_core.exports.model_file.reader import MAX_MODEL_BYTES, is_model_file, load_model
from mlr_core.exports.model_file.writer import model_bytes, save_model

__all__ = ["MAX_MODEL_BYTES", "is_model_file", "load_model", "model_bytes", "save_model"]
