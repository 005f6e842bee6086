"""What does the model expect for a new case?"""

from mlr_app import ui

workspace = ui.page("Predict", "What does the model expect for a new case?")
model = ui.require_model()
