"""What would make a model better: suggested terms and the automatic search, from one list of moves and one ranking."""

from mlr_core.advice.suggestions import Adviser, Suggestion

__all__ = ["Adviser", "Suggestion"]
