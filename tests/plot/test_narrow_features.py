"""Features of a fitted curve that are narrower than a pixel."""

import numpy as np
import pytest
from pytest import approx

import lsqgui
from tests.plot.drawing import Drawing

CENTER, WIDTH = 617.3, 0.1
X = np.union1d(np.linspace(0, 1000, 150), CENTER + WIDTH * np.linspace(-4, 4, 60))
U = (X - CENTER) / WIDTH
NOISE = 0.01 * np.random.default_rng(0).standard_normal(len(X))
PEAK = 1 + 5 * np.exp(-(U**2) / 2) + NOISE


def draw_fit(fit, tmp_path, **options):
    fit.save(tmp_path / "figure.svg", **options)
    (plot,) = Drawing((tmp_path / "figure.svg").read_bytes(), "").plots
    return plot


@pytest.mark.parametrize(
    ("model", "y", "start"),
    [
        ("gaussian", PEAK, None),
        ("gaussian", 7 - PEAK, None),
        ("A*exp(-(ln(x/m)/w)^2) + c", PEAK, {"m": CENTER, "w": 2e-4}),
        ("A*(x - m)*exp(-((x - m)/w)^2)", U * np.exp(-(U**2)) + NOISE, {"m": CENTER, "w": WIDTH}),
        ("A*(tanh((x - m)/w) - tanh((x - m - 0.3)/w))", np.tanh(U) - np.tanh(U - 3) + NOISE, {"m": CENTER, "w": WIDTH}),
    ],
    ids=["peak", "dip", "log-normal", "derivative", "two-steps"],
)
def test_narrow_feature_is_drawn_at_full_height(tmp_path, model, y, start):
    rows = slice(1, None)  # ln(0) has no value
    fit = lsqgui.fit(X[rows], y[rows], model, start=start)
    plot = draw_fit(fit, tmp_path)
    drawn_y, expected = np.vstack(plot.lines("y_on_x"))[:, 1], fit.predict(CENTER + np.linspace(-1, 1, 20001))
    assert np.ptp(expected) > 0.8
    assert np.ptp(drawn_y) == approx(np.ptp(expected), rel=0.01)


def test_band_follows_a_narrow_peak(tmp_path):
    plot = draw_fit(lsqgui.fit(X, PEAK, "gaussian"), tmp_path, show="prediction-band")
    (band,) = (plot.to_data(shape.pixels) for shape in plot.find("area", "y_on_x"))
    assert band[:, 1].max() == approx(6.02, abs=0.015)
    assert (band[:, 0].min() < 0, band[:, 0].max() > 1000) == (True, True)


@pytest.mark.parametrize("cycle_count", [150, 700, 20_000])
def test_fast_wave_fills_its_envelope(tmp_path, cycle_count):
    x = np.random.default_rng(0).random(60)
    fit = lsqgui.fit(x, 2 * np.sin(2 * np.pi * cycle_count * x + 1) + NOISE[:60], f"A*sin(2*pi*{cycle_count}*x + p)")
    drawn_x, drawn_y = np.vstack(draw_fit(fit, tmp_path).lines("y_on_x")).T
    for left in np.arange(0.05, 0.95, 0.01):
        window = drawn_y[(drawn_x >= left) & (drawn_x < left + 0.01)]
        assert [window.min(), window.max()] == approx([-2, 2], abs=0.03)


def test_calibration_finds_both_flanks_of_a_narrow_peak():
    x = np.union1d(np.linspace(0, 1e5, 150), X)
    y = 1 + 5 * np.exp(-(((x - CENTER) / WIDTH) ** 2) / 2)
    output = lsqgui.fit(x, y, "gaussian", start={"mu": CENTER, "sigma": WIDTH}, unknown=3.5).to_dict()
    half_width = WIDTH * np.sqrt(2 * np.log(2))
    assert [unknown["x"] for unknown in output["unknowns"]] == approx([CENTER - half_width, CENTER + half_width])
