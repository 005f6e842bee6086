import numpy as np
import pandas as pd
import pytest

from mlr_core import Study, Table
from mlr_core.data.splitting.copies import originals_in
from mlr_core.validation import stability


def copies_in(frame):
    originals = originals_in(Table.from_frame(frame.reset_index(drop=True)).frame)
    return 0 if originals is None else int((originals != np.arange(len(frame))).sum())


def measurements(random, rows):
    return pd.DataFrame(random.normal(size=(rows, 5))).add_prefix("x")


def doses(random, rows):
    dose = random.choice([0, 1], rows)
    return pd.DataFrame({"dose": dose, "y": dose + random.normal(size=rows)})


def answers(random, rows):
    return pd.DataFrame(random.choice(list("abcd"), (rows, 16))).add_prefix("q")


@pytest.mark.parametrize("make", [measurements, doses, answers])
@pytest.mark.parametrize("rows", [30, 400])
def test_a_table_pasted_in_three_times_has_copies(make, rows):
    table = make(np.random.default_rng(rows), rows)
    assert copies_in(table) == 0
    assert copies_in(pd.concat([table] * 3).sample(frac=1, random_state=0)) == 2 * rows


def test_one_copied_row_of_measurements_is_found_blanks_and_all():
    table = measurements(np.random.default_rng(0), 300)
    table.iloc[7, 2] = np.nan
    assert copies_in(pd.concat([table, table.iloc[[7]]])) == 1


def test_copies_are_found_among_more_rows_than_chance_is_estimated_from():
    table = measurements(np.random.default_rng(0), 60_000).round(2)
    assert copies_in(pd.concat([table, table[:3_000]])) == 3_000


def ratings(random, rows):
    mood = random.normal(size=(rows, 1))
    return pd.DataFrame((3 + 1.3 * mood + 0.5 * random.normal(size=(rows, 8))).round().clip(1, 5)).add_prefix("q")


def counts_far_apart(random, rows):
    group = random.integers(12, size=rows)
    return pd.DataFrame({"group": group, "count": 200 * group + random.poisson(4, rows)})


def idle_customers(random, rows):
    return measurements(random, rows).abs().mul(random.random(rows) < 0.6, axis=0)


def straight_liners(random, rows):
    table = pd.DataFrame(random.integers(1, 6, (rows, 12))).add_prefix("q")
    table.iloc[: rows // 8] = random.integers(1, 6, (rows // 8, 1))
    return table


def passengers(random, rows):
    deck = random.integers(3, size=rows)
    age = np.where(random.random(rows) < 0.2, np.nan, random.normal(40 - 7 * deck, 12).round().clip(1))
    return pd.DataFrame({"deck": deck, "fare": 80 / (1 + deck), "age": age, "saved": random.random(rows) < 0.4})


@pytest.mark.parametrize("make", [ratings, counts_far_apart, idle_customers, straight_liners, passengers])
@pytest.mark.parametrize("rows", [200, 3_000])
def test_rows_that_tie_by_nature_are_no_copies(make, rows):
    table = make(np.random.default_rng(rows), rows)
    assert table.duplicated().any()
    assert copies_in(table) == 0


def test_a_row_of_zeros_is_no_copy_even_beside_real_ones():
    table = idle_customers(np.random.default_rng(0), 500)
    assert copies_in(pd.concat([table, table[table.x0 > 0][:40]])) == 40


@pytest.fixture
def doubled():
    table = measurements(np.random.default_rng(0), 60)
    return pd.concat([table, table[:20]], ignore_index=True)


def test_copies_are_noted_and_dropped_with_a_reason(doubled):
    kept = Study(doubled, "x0", compute={"square": "x1^2"})
    [note] = (note for note in kept.notes() if note.code == "copies")
    assert note.startswith("20 of the 80 rows in use are copies")
    dropped = Study(doubled, "x0", copies="drop")
    assert dropped.prepared.dropped_rows().to_dict() == dict.fromkeys(range(61, 81), "a copy of an earlier row")
    assert dropped.prepared.copies_note is None
    clean = Study(doubled[:60], "x0").model
    pd.testing.assert_frame_equal(dropped.model.coefficients, clean.coefficients)
    assert dropped.model.prediction_error.rmse == pytest.approx(clean.prediction_error.rmse)


def test_dropped_copies_are_in_no_test_share_and_spoil_no_resample(doubled):
    study = Study(doubled, "x0", copies="drop", test_size=0.25, missing="mean")
    assert (study.prepared.counts.used, study.prepared.counts.test) == (45, 15)
    clean = Study(doubled[:60], "x0", test_size=0.25, missing="mean")
    pd.testing.assert_frame_equal(stability(study, resamples=10).table, stability(clean, resamples=10).table)


def test_dropping_copies_leaves_rows_that_tie():
    assert Study(ratings(np.random.default_rng(0), 500), "q0", copies="drop").model.n == 500
