"""Why does regression work the way it does?"""

from mlr_app import ui
from mlr_app.views.learn import assumptions, categories, chance, fitting

LESSONS = {
    "Anscombe's quartet": assumptions.quartet,
    "Break an assumption": assumptions.gallery,
    "The regression plane": fitting.the_plane,
    "Dummy variables": categories.dummy_variables,
    "What a p-value is": chance.what_a_p_value_is,
    "Gradient descent": fitting.gradient_descent,
}

workspace = ui.page("Learn", "Why does regression work the way it does?")
with ui.open_tab(LESSONS, "lesson") as title:
    LESSONS[title](workspace)
