import json

import pytest

from mlr_app.cli import output
from mlr_app.cli.sections import validation as section
from mlr_core import Study, progress
from mlr_core.base.errors import ChoiceError
from mlr_core.charts import validation as charts
from mlr_core.reading import Table
from mlr_core.validation import after_look, validate
from mlr_core.validation.suite import PARTS, about


class Blocks:
    """A table that can only be gone through."""

    def __init__(self, table):
        self._table = table

    def __getattr__(self, name):
        return getattr(self._table, name)


@pytest.mark.parametrize("run", [*(part.run for part in PARTS.values()), validate])
def test_data_read_block_by_block_is_refused_by_name(frame, run):
    with pytest.raises(ChoiceError, match=r"^\w.+ needs every row in memory at once"):
        run(Study(Blocks(Table.from_frame(frame)), "y"))


def test_slow_parts_are_skipped_and_a_test_share_is_not_spent_unasked(frame):
    result = validate(Study(frame, "y", test_size=0.3), within=0.1)
    assert list(result.results) == ["Cross-validation", "Sensitivity"]
    assert list(result.skipped) == ["Stability", "Noise baseline"]
    assert (about(0.2), about(47), about(170)) == ("about 1 second", "about 50 seconds", "about 3 minutes")


@pytest.mark.parametrize("terms", [["a", "b", "g"], ["b"]], ids=["signal", "no term left"])
def test_every_part_reaches_the_terminal_and_the_charts(frame, selected, capsys, terms):
    study, done = selected(Study(frame, "y", terms=terms, test_size=0.3)), []
    with progress.watched(lambda share, doing: done.append((share, doing))):
        result = validate(study.with_recipe(after_look(study.recipe)))
    assert done[0][0] == 0 and 0.8 < done[-1][0] <= 1
    assert {"Cross-validation", "The bootstrap", "The noise baseline"} <= {doing for _, doing in done}

    output.print_json(section.as_json(result))
    printed = json.loads(capsys.readouterr().out)["validation"]
    assert (printed["r2"], printed["rmse"]) == (result.cross_validation.r2, result.cross_validation.rmse)
    assert {each["term"]: each["share"] for each in printed["stability"]} == result.stability.table.share.to_dict()
    assert printed["confirmation"]["valid"]
    section.show(result)
    words = " ".join(capsys.readouterr().out.split())
    sentences = [each.sentence for each in result.results.values()]
    assert len(sentences) == 5
    assert all(sentence.replace("- ", "-") in words.replace("- ", "-") for sentence in sentences)

    assert len(charts.cross_validation_chart(result.cross_validation).data[0].x) == 84
    assert sum(len(bars.y) for bars in charts.stability_chart(result.stability).data) == len(terms)
    assert charts.noise_chart(result.noise).data[0].y.sum() == 100
