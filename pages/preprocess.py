"""Which rows and columns go into the model?"""

from mlr_app import ui

workspace = ui.page("Preprocess", "Which rows and columns go into the model?")
study = ui.require_study()
