"""The limits of detection and quantitation use the SD and the slope at the lowest standard."""

import numpy as np
from pytest import approx

X = np.array([16.0, 1, 2, 4, 8, 12])
Y = np.array([11.1, 1.05, 1.9, 3.8, 6.6, 9.3])
ROWS = np.column_stack([X, Y]).tolist()


def test_limits_use_the_slope_at_the_lowest_standard(fit):
    coefficients, (sse,), *_rest = np.polyfit(X, Y, 2, full=True)
    sigma_x = np.sqrt(sse / 3) / np.polyval(np.polyder(coefficients), 1)
    output = fit(ROWS, "--degree=2", "--unknown=3")
    assert (output["lod"], output["loq"]) == approx((3.3 * sigma_x, 10 * sigma_x))


def test_limits_use_the_sd_at_the_lowest_standard(fit):
    (slope, _intercept), (weighted_sse,), *_rest = np.polyfit(X, Y, 1, w=1 / X, full=True)
    output = fit(ROWS, "--weights=1/x^2", "--unknown=3")
    assert output["lod"] == approx(3.3 * np.sqrt(weighted_sse / 4) * X.min() / slope)
