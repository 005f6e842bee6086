import numpy as np

from mlr_core.charts import theme


def test_thinning_keeps_the_extremes_a_stray_point_and_what_is_asked():
    random = np.random.default_rng(0)
    x = random.uniform(0, 1, 200_000)
    y = x + random.normal(0, 0.01, len(x))
    x[123], y[123] = 0.25, 0.75  # extreme on neither axis
    shown = theme.thin(x, y, keep=[77])
    assert len(shown) <= theme.MOST_POINTS + 1
    assert {x.argmin(), x.argmax(), y.argmin(), y.argmax(), 123, 77} <= set(shown)


def test_thinned_points_keep_their_row_numbers_and_say_that_they_are_thinned():
    x = np.random.default_rng(0).normal(size=20_000)
    x[:50] = np.nan
    chart = theme.figure("Title", "x", "y")
    theme.add_points(chart, x, 2 * x, rows=np.arange(1, len(x) + 1))
    np.testing.assert_array_equal(chart.data[0].x, x[np.array(chart.data[0].customdata) - 1])
    assert np.isfinite(chart.data[0].x).all()
    assert "of 20,000 points" in chart.layout.title.subtitle.text


def test_users_text_stays_text():
    chart = theme.figure("<b>x</b>", "100%{y}", "$a$")
    theme.add_points(chart, [1, 2], [3, 4])
    assert chart.layout.title.text == "&lt;b&gt;x&lt;/b&gt;"
    assert chart.data[0].hovertemplate.startswith("100&#37;{y}: %{x}<br>&#36;a&#36;: %{y}")


def test_a_long_name_keeps_both_ends_and_stays_text():
    ticks = theme.named_ticks(["2020", "<b>Neighbourhood of the house[North]"], most=16, first=1)
    assert ticks == {"tickvals": [1, 2], "ticktext": ["2020", "&lt;b&gt;Neigh…[North]"]}
