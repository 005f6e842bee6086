"""What does it mean, and how do I hand it over?"""

from mlr_app import ui
from mlr_app.components import all_rows
from mlr_app.views.report import downloads, explain

workspace = ui.page("Report", "What does it mean, and how do I hand it over?")
model = ui.require_model(rows=False).labelled(workspace.project.column_labels)

all_rows.banner(workspace, model)
downloads.render(workspace, model)
explain.render(workspace, model)
