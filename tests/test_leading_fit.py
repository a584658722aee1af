"""Every answer comes from the fit that leads, and names it."""

import numpy as np
import pytest
from pytest import approx
from scipy import optimize

import lsqgui
from tests.helpers import CASES, get_coefficient_values

FILE = CASES / "sigma_x_only.csv"
X, Y, SIGMA_X = np.loadtxt(FILE, delimiter=",", skiprows=1).T
INVERSE, INVERSE_COVARIANCE = np.polyfit(Y, X, 1, w=1 / SIGMA_X, cov="unscaled")


def fit_deming(xs, ys, delta):
    """Return the common slope and each series' intercept."""

    def compute_residuals(parameters):
        slope, *intercepts = parameters
        parts = [y - slope * x - intercept for x, y, intercept in zip(xs, ys, intercepts, strict=True)]
        return np.concatenate(parts) / np.sqrt(delta + slope**2)

    return optimize.least_squares(compute_residuals, [2.0] + [0.0] * len(xs), xtol=1e-14, ftol=1e-14).x


def test_sigma_x_alone_answers_from_x_on_y(fit, run_report):
    options = "--sigma-x=sx", "--at=2", "--unknown=5", "--derive=slope = a"
    output = fit(FILE, *options)
    assert output["leading"] == "x_on_y"
    assert output["predictions"][0]["y"] == approx((2 - INVERSE[1]) / INVERSE[0])
    assert output["unknowns"][0]["x"] == approx(np.polyval(INVERSE, 5))
    slope = output["derived"]["slope"]
    assert (slope["value"], slope["standard_error"]) == approx(
        (1 / INVERSE[0], INVERSE_COVARIANCE[0, 0] ** 0.5 / INVERSE[0] ** 2)
    )
    assert run_report(FILE, *options).count("Read from x~y.") == 2
    assert lsqgui.fit(X, Y, sigma_x=SIGMA_X).predict(2) == approx(output["predictions"][0]["y"])


@pytest.mark.parametrize("delta", [0.2, 4])
def test_demings_line_answers(fit, delta):
    output = fit(FILE, "--delta", delta, "--at=10")
    assert (output["leading"], output["predictions"][0]["y"]) == (
        "orthogonal",
        approx(np.polyval(fit_deming([X], [Y], delta), 10)),
    )


def test_shared_slope_is_demings(fit):
    other = Y[::-1] * -1.1 + 20
    output = fit(np.column_stack([X, Y, other]).tolist(), "--y=y", "--y=w", "--delta=0.5", "--share=a")
    slope, _first, second = fit_deming([X, X], [Y, other], 0.5)
    assert get_coefficient_values(output["series"][1]["orthogonal"]) == approx([slope, second], rel=1e-5)
