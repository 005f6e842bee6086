"""Why does regression work the way it does?"""

from mlr_app import ui
from mlr_app.views import learn

LESSONS = {
    "Anscombe's quartet": learn.quartet,
    "Break an assumption": learn.gallery,
    "The regression plane": learn.the_plane,
    "Dummy variables": learn.dummy_variables,
    "What a p-value is": learn.what_a_p_value_is,
    "Gradient descent": learn.gradient_descent,
}

ui.page("Learn", "Why does regression work the way it does?")
with ui.open_tab(LESSONS, "lesson") as title:
    LESSONS[title]()
