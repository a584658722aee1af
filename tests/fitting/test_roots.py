"""Scalar root finding."""

import math

from pytest import approx

from lsqgui.fitting.solvers.roots import find_root


def test_root_has_machine_precision_for_a_descending_bracket():
    assert find_root(math.cos, 2, 1) == approx(math.pi / 2, rel=5e-16, abs=0)


def test_search_stops_at_nan():
    assert 0.1 < find_root(lambda x: math.nan if 0.1 < x < 0.9 else x - 0.5, 0, 1) < 0.9
