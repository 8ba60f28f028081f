"""Learning curves on shared axes, with epochs on a log scale."""

import numpy as np
import pytest

from terraglass.core.views.curve_chart import CurveChart, thinned_curve


def test_curves_share_the_longest_run_and_the_largest_error():
    short = np.array([[0, 4, np.nan], [9, 1, 2]])
    chart = CurveChart.spanning([short, np.array([[99, 1, np.nan]])])
    training, held_out = chart.lines(short)
    assert np.array(training) == pytest.approx(np.array([[0, 0.5], [1, 0.25]]))
    assert np.array(held_out) == pytest.approx(np.array([[0.5], [0.5]]))
    assert [chart.nearest([0, 9, 99], at) for at in (-1, 0.3, 0.8)] == [0, 1, 2]


def test_a_thinned_curve_keeps_both_ends():
    epochs = thinned_curve(np.arange(5000)[:, None].repeat(3, axis=1))[:, 0]
    assert (len(epochs), epochs[0], epochs[-1]) == (400, 0, 4999)
