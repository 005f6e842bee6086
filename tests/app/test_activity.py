import pytest

from mlr_app.state.activity import Activity
from mlr_core import progress
from mlr_core.progress import Cancelled, Task


def test_a_brief_run_of_the_page_does_not_take_the_bar_from_a_long_job():
    activity, job = Activity(), Task()
    job.started -= progress.UNSEEN_SECONDS
    activity.follow(job)
    with job.running(), activity.watching():
        assert activity.on_show is job
    assert activity.on_show is None


def test_cancelling_a_part_of_a_page_lets_the_rest_go_on():
    activity = Activity()
    with activity.watching():
        with pytest.raises(Cancelled), activity.watching():
            activity.on_show.cancel()
            progress.pulse()
        progress.report(0.5, "Drawing the rest")
        progress.report(0.75, "")
        assert (activity.on_show.share, activity.on_show.doing) == (0.75, "Drawing the rest")


@pytest.mark.parametrize("keeps_best_so_far", [False, True])
def test_only_a_task_that_keeps_its_best_so_far_asks_a_search_to_stop_early(keeps_best_so_far):
    task = Task(keeps_best_so_far)
    with task.running():
        assert not progress.should_stop_early()
        task.cancel()
        assert progress.should_stop_early() == keeps_best_so_far
    assert not progress.should_stop_early()
