"""Tails and quantiles, against scipy."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from lsqgui.fitting.inference import distributions

DEGREES_OF_FREEDOM = [1, 2, 7, 150, 10**6]


@pytest.mark.parametrize("dof", DEGREES_OF_FREEDOM)
def test_p_values_and_critical_value_match_scipy(dof):
    assert distributions.compute_critical_value(dof) == approx(stats.t.ppf(0.975, dof), 1e-13)
    for t in (0, 0.3, -2, 9, 30, 1e6):
        assert distributions.compute_t_p_value(t, dof) == approx(2 * stats.t.sf(abs(t), dof), 1e-9, 0)
    for score in (-40, -3, 0, 0.1, 5, 25, 400):
        ratio = np.exp(score / (dof + 100) ** 0.5)
        assert distributions.compute_chi_squared_p_value(ratio * dof, dof) == approx(
            stats.chi2.sf(ratio * dof, dof), 1e-7, 1e-300
        )
        for dfn in DEGREES_OF_FREEDOM:
            assert distributions.compute_f_p_value(ratio, dfn, dof) == approx(stats.f.sf(ratio, dfn, dof), 1e-7, 1e-300)


def test_normal_critical_value_and_p_value_match_scipy():
    assert distributions.compute_critical_value(None) == approx(stats.norm.ppf(0.975), 1e-14)
    assert distributions.compute_t_p_value(-8, None) == approx(2 * stats.norm.sf(8), 1e-12, 0)


@pytest.mark.parametrize("dof", [1.01, 2.5, 3, 12, 40, 1999, 2000, 1e18])
def test_critical_value_for_fractional_and_asymptotic_dof(dof):
    assert distributions.compute_critical_value(dof) == approx(stats.t.ppf(0.975, dof), rel=1e-14, abs=0)


def test_critical_value_matches_closed_forms():
    assert distributions.compute_critical_value(1) == approx(1 / np.tan(np.pi / 40), rel=5e-16, abs=0)
    assert distributions.compute_critical_value(2) == approx(0.95 / (2 * 0.975 * 0.025) ** 0.5, rel=5e-16, abs=0)
    assert np.isnan(distributions.compute_critical_value(0))
