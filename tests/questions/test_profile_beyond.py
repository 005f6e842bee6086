"""A trace through a case that lies far beyond the data."""

import mlr_core as mlr


def test_it_is_marked_as_outside_from_where_the_data_ends():
    startups = mlr.samples.startups()
    trace = mlr.Study(startups, "Profit").model.profile({"R&D Spend": 500_000})["R&D Spend"]
    assert trace.index[-1] == 500_000
    assert trace.index[trace.outside & (trace.index > startups["R&D Spend"].max())][0] < 190_000
