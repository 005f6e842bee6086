"""Can this model's p-values and intervals be trusted?"""

from mlr_app import ui

workspace = ui.page("Assumptions", "Can this model's p-values and intervals be trusted?")
model = ui.require_model()
