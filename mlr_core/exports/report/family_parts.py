"""The choice between the parts of a report for an amount and those for a yes/no target."""

from mlr_core.analysis.model import Model
from mlr_core.exports.report.amount_parts import AmountParts
from mlr_core.exports.report.yes_no_parts import YesNoParts


def parts_for(model: Model) -> AmountParts:
    """The writer of the parts of a report that depend on the model's family."""
    return YesNoParts() if model.family.gives_probabilities else AmountParts()
