"""The recipe in docs/architecture.md: a check needs a name and a title, and nothing else."""

from dataclasses import replace

import mlr_core as mlr
from mlr_core import samples
from mlr_core.charts.checks import figures_for
from mlr_core.model.checks import TITLES, Check, card
from mlr_core.validation.remedies import Remedies


def test_it_reaches_the_report_without_a_chart_or_a_remedy(monkeypatch):
    def examine(fit, rows, examine=card.examine):
        found = examine(fit, rows)
        return replace(found, checks=(*found.checks, Check("size", "fail", "Fifty rows are few.")))

    monkeypatch.setitem(TITLES, "size", "Size")
    monkeypatch.setattr(card, "examine", examine)
    study = mlr.Study(samples.startups(), "Profit")
    assert figures_for(study.model, "size") == Remedies(study)["size"] == []
    assert "Fifty rows are few." in mlr.Report(study, sections=["summary"])._repr_html_()
