"""A first curve fit of many points: lsqgui from the formula alone, and lmfit started 20% from the answer."""

import time

import numpy as np

import lsqgui
from tests.benchmarks.peers import fit_with_lmfit
from tests.curves import compile_formula

CURVES = {
    "a decay": ("A*exp(-x/tau) + c", {"A": 5, "tau": 2.5, "c": 1}),
    "Michaelis–Menten": ("V*x/(K + x)", {"V": 8, "K": 1.5}),
    "a peak": ("A*exp(-(x - mu)^2/(2*s^2)) + m*x + c", {"A": 4, "mu": 4, "s": 0.8, "m": 0.1, "c": 1}),
    "a logistic": ("L/(1 + exp(-k*(x - x0)))", {"L": 6, "k": 1.2, "x0": 5}),
}


def time_first_fits(n, formula, true_parameters, count=5):
    """Milliseconds for each tool, taking turns. Both give standard errors."""
    random, true_values = np.random.default_rng(n), np.array(list(true_parameters.values()), float)
    function, x = compile_formula(formula, tuple(true_parameters)), random.uniform(0, 10, n)
    y, times = function(x, *true_values) + random.normal(0, 0.1, n), []
    for _ in range(count + 1):
        start = time.perf_counter()
        result = lsqgui.fit(x, y, formula)
        middle = time.perf_counter()
        lmfit_values = fit_with_lmfit(function, x, y, 1.2 * true_values)
        times.append((middle - start, time.perf_counter() - middle))
        coefficients = result.to_dict()["y_on_x"]["coefficients"]
        assert np.allclose([coefficients[name]["value"] for name in true_parameters], lmfit_values, rtol=1e-4)
    return 1000 * np.transpose(times[1:])
