"""Which terms belong in the model?"""

from mlr_app import ui

workspace = ui.page("Selection", "Which terms belong in the model?")
study = ui.require_study()
