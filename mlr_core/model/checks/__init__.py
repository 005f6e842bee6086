"""A verdict on each assumption of a fitted model."""

from mlr_core.model.checks.card import ReportCard
from mlr_core.model.checks.influence import Influence
from mlr_core.model.checks.result import TITLES, Check, Test, Verdict, titles_for
from mlr_core.model.fitting.family import CheckName

__all__ = ["TITLES", "Check", "CheckName", "Influence", "ReportCard", "Test", "Verdict", "titles_for"]
