"""The table of each whole term's test and variance inflation."""

from mlr_core.model.checks.collinearity import VIF_METHOD, vif_by_term
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import display
from mlr_core.model.printing.document import Column, Table
from mlr_core.model.printing.tables import unless_withheld


def term_table(model: FitResult) -> Table:
    """Return the table of each whole term's F test and VIF."""
    tests = model.term_tests
    columns = [
        Column("Term", model.terms),
        Column("df", tests.df.tolist(), "number"),
        Column(
            model.family.joint_symbol,
            model.family.joint_statistic(tests.f, tests.df).tolist(),
            "statistic",
        ),
        Column(display.p_heading(model), unless_withheld(tests.p, tests.withheld), "p"),
        Column("VIF", vif_by_term(model).tolist(), "statistic"),
    ]
    return Table(columns, "Whole terms (Type II tests)", [VIF_METHOD])
