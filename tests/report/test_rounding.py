"""Rounding a value to the precision of its error does not round twice."""

import pytest


@pytest.mark.parametrize(
    ("mean", "error", "expected"),
    [
        (1014.6, 130, "1010 ± 130"),
        (1025.4, 130, "1030 ± 130"),
        (-14949.7, 1300, "-14900 ± 1300"),
        (3, 134.6, "0 ± 130"),
    ],
)
def test_mean_is_rounded_once(run_report, mean, error, expected):
    assert f"c0 {expected}\n" in run_report([(1, mean - error), (2, mean + error)], "--degree=0")
