"""What does someone else need to use and check this model?"""

from mlr_app import ui

workspace = ui.page("Report", "What does someone else need to use and check this model?")
model = ui.require_model()
