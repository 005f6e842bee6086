from mlr_core.analysis.study import Study
from mlr_core.charts.selection import by_size_chart, penalty_chart
from tests.selection.tables import numbers


def test_the_size_chart_marks_the_chosen_model_and_what_is_not_proven(monkeypatch):
    monkeypatch.setattr("mlr_core.analysis.selection.exact.solving.SURVEY_SECONDS", 600)
    study = Study(numbers().rename(columns={"x0": "<b>x"}), "y")
    found = study.select("best")
    traces = {trace.name: trace for trace in by_size_chart(found.subsets, "bic").data}
    assert list(traces["Proven"].x) == list(range(1, 10)) and "Not proven" not in traces
    assert traces["Chosen"].y[0] == min(traces["Proven"].y)
    assert "&lt;b&gt;x" in traces["Chosen"].text[0]
    cancelled = study.select("best", cancelled=lambda: True)
    assert "Proven" not in [trace.name for trace in by_size_chart(cancelled.subsets, "bic").data]


def test_the_penalty_chart_marks_the_chosen_penalty():
    table = Study(numbers(), "y").select("lasso").penalties
    assert list(penalty_chart(table).data[1].x) == table.penalty[table.chosen].tolist()
