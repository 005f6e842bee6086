"""Why does regression work the way it does?"""

from mlr_app import ui

workspace = ui.page("Learn", "Why does regression work the way it does?")
