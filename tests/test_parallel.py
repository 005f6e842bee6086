import threading

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from mlr_core import progress
from mlr_core.base.parallel import in_parallel, one_ahead, one_blas_thread, side_by_side


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_results_come_in_order_whichever_ends_first(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    last_ended = threading.Event()

    def work(item):
        return last_ended.wait() if item == "first" else last_ended.set()

    assert list(in_parallel(work, ["first", "last"])) == [True, None]


def test_the_last_of_overlapping_passes_restores_the_callers_threads():
    with one_blas_thread():
        pass  # loads every BLAS
    with threadpool_limits(2, "blas"):
        before, first, second = blas_threads(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() <= {1}
        second.__exit__(None, None, None)
        assert blas_threads() == before


def test_one_ahead_keeps_the_order_reads_no_further_and_passes_on_a_fault():
    made = []

    def numbers():
        for number in range(5):
            made.append(number)
            yield number
        raise ValueError("late")

    items = one_ahead(numbers())
    assert [next(items), next(items)] == [0, 1] and len(made) <= 3
    with pytest.raises(ValueError, match="late"):
        list(items)
    assert list(one_ahead(iter([None, 0]))) == [None, 0] and list(one_ahead(iter([]))) == []


def test_a_cancel_stops_the_jobs_that_run_side_by_side():
    stopped = threading.Event()

    def endless(_):
        try:
            while True:
                progress.pulse()
        finally:
            stopped.set()

    def cancel(*_):
        raise progress.Cancelled

    assert list(side_by_side(str, range(5))) == ["0", "1", "2", "3", "4"]
    with progress.watched(cancel), pytest.raises(progress.Cancelled):
        list(side_by_side(endless, range(3)))
    assert stopped.is_set()
