"""What `regress ask` prints for --drivers and --gap."""

from collections.abc import Sequence

from mlr_app.cli import output
from mlr_core.analysis.model import Model
from mlr_core.explaining.drivers import drivers_table, leader_sentence
from mlr_core.explaining.gaps import gap_answer
from mlr_core.explaining.sentences import ASSOCIATION
from mlr_core.model.printing import display, naming
from mlr_core.questions.drivers import drivers
from mlr_core.questions.drivers.sentences import sentence


def show_drivers(model: Model, json: bool) -> None:
    """Print a sentence for each input, and the table of their effects and shares."""
    found = drivers(model, model.coverage)
    table = drivers_table(found)
    notes = [*table.notes, ASSOCIATION, *display.basis(model)]
    if json:
        output.print_json({"drivers": output.records(found.table), "notes": notes})
        return
    output.print_heading(f"What goes with {naming.outcome(model) if model.event is None else naming.event(model)}")
    if not found.ranked:
        output.print_sentence("The model has no inputs.")
        return
    if leader := leader_sentence(found):
        output.print_sentence(leader)
    for driver in found.ranked:
        output.print_sentence(sentence(driver), "- ")
    output.print_table(table.caption, table)
    output.print_notes(notes)


def show_gap(model: Model, of: str, between: Sequence[str], json: bool) -> None:
    """Print the gap between two groups, with its parts."""
    gap = model.gap(of, between)
    worded = gap_answer(model, gap)
    if json:
        figures = {name: getattr(gap, name) for name in ("first", "second", "raw", "adjusted", "low", "high", "p")}
        parts = output.records(gap.parts.drop(columns="label"))
        output.print_json({"gap": figures | {"parts": parts}, "sentence": worded.sentence, "notes": worded.notes})
        return
    output.print_heading(worded.title)
    output.print_sentence(worded.sentence)
    for table in worded.tables:
        output.print_table(table.caption, table)
    output.print_notes(worded.notes)
