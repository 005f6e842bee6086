import io
import sys
import threading

import pytest

import mlr_core as mlr
from mlr_app.cli import progress_bar
from mlr_core import progress


class Stop(BaseException):
    pass


def test_a_loop_in_a_loop_is_a_part_of_its_item_and_a_pulse_repeats_the_last_report():
    heard = []
    with progress.watched(lambda *report: heard.append(report)):
        for _ in progress.each("ab", "Outer"):
            for _ in progress.each("xy", "Inner"):
                pass
        progress.pulse()
    assert [share for share, _ in heard] == [0, 0, 0.25, 0.5, 0.5, 0.75, 0.75]
    assert {doing for _, doing in heard} == {"Outer"}


def test_a_listener_hears_only_its_own_thread():
    heard = []
    with progress.watched(lambda *report: heard.append(report)):
        other = threading.Thread(target=progress.report, args=(0.5, "Elsewhere"))
        other.start()
        other.join()
    assert heard == []


def test_a_fit_cancelled_at_any_point_gives_the_same_numbers_afterwards(wide_frame):
    frame, chances = wide_frame(3000, 6), []

    def figures(study):
        return study.model.coefficients.to_dict(), [check.message for check in study.model.report_card.checks]

    study = mlr.Study(frame, "y", se="hc3")
    with progress.watched(lambda *report: chances.append(report)):
        whole = figures(study)
    assert len(chances) > 2
    for point in range(len(chances)):
        study, left = mlr.Study(frame, "y", se="hc3"), [point]

        def cancel(*_, left=left):
            left[0] -= 1
            if left[0] < 0:
                raise Stop

        with pytest.raises(Stop), progress.watched(cancel):
            figures(study)
        assert figures(study) == whole


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.drawn = threading.Event()

    def isatty(self):
        return True

    def write(self, words):
        if "Ctrl+C cancels" in words:
            self.drawn.set()
        return super().write(words)


def test_the_terminals_bar_says_what_is_done_and_ends_before_any_output(monkeypatch):
    terminal = Terminal()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress_bar, "UNSEEN_SECONDS", 0)
    monkeypatch.setattr(sys, "stdout", terminal)
    monkeypatch.setattr(sys, "stderr", terminal)
    with progress_bar.progress_shown():
        progress.report(0.5, "Reading [red]a\x07b")
        assert terminal.drawn.wait(60)
        print("the result")
    assert "Reading [red]a" in terminal.getvalue() and "\x07" not in terminal.getvalue()
    assert terminal.getvalue().endswith("the result\n")
