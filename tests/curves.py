"""Test data for nonlinear fits: generated curves at extreme scales, and NIST's nonlinear datasets."""

import json
import re
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from lsqgui.fitting.models.named import MODELS

# The (low, high) range of each kind of parameter, for x from 0 to 1 and y of order 1.
AMPLITUDE, OFFSET, DRIFT = (0.5, 2), (-1, 1), (-0.5, 0.5)
LOCATION, WIDTH, DECAY, SHAPE = (0.25, 0.75), (0.015, 0.12), (0.08, 0.6), (0.7, 3)
RATE, CYCLES, PHASE = (2, 10), (1.5, 14), (-3, 3)
FAST, SLOW, LEFT, RIGHT = (0.02, 0.06), (0.3, 0.8), (0.2, 0.4), (0.55, 0.8)
NAMED_MODEL_RANGES = {
    "exponential": {"A": AMPLITUDE, "tau": DECAY},
    "exponential-offset": {"A": (-2, -0.5), "tau": DECAY, "c": OFFSET},
    "two-exponentials": {"A1": AMPLITUDE, "tau1": FAST, "A2": AMPLITUDE, "tau2": SLOW},
    "power": {"A": AMPLITUDE, "k": (-1.5, 3)},
    "logarithm": {"a": AMPLITUDE, "b": OFFSET},
    "michaelis-menten": {"Vmax": AMPLITUDE, "Km": (0.03, 0.6)},
    "dose-response": {"bottom": (0, 0.3), "top": AMPLITUDE, "EC50": (0.1, 0.4), "hill": (1, 4)},
    "logistic": {"L": AMPLITUDE, "k": (8, 40), "x0": LOCATION},
    "gaussian": {"A": AMPLITUDE, "mu": LOCATION, "sigma": WIDTH, "m": DRIFT, "c": OFFSET},
    "lorentzian": {"A": (-2, -0.5), "x0": LOCATION, "gamma": WIDTH, "m": DRIFT, "c": OFFSET},
    "sine": {"A": AMPLITUDE, "f": CYCLES, "phi": PHASE, "c": OFFSET},
    "damped-sine": {"A": AMPLITUDE, "tau": (0.2, 1), "f": CYCLES, "phi": PHASE, "c": OFFSET},
    "arrhenius": {"A": AMPLITUDE, "Ea": (3, 20)},
    "resonance": {"A": AMPLITUDE, "f0": LOCATION, "Q": (2, 15)},
}
COMMON_FORMULA_RANGES = {MODELS[name].formula: ranges for name, ranges in NAMED_MODEL_RANGES.items()}
UNCOMMON_FORMULA_RANGES = {
    "A*exp(-(x/tau)^beta)": {"A": AMPLITUDE, "tau": DECAY, "beta": (0.4, 2.5)},
    "A*exp(-b*exp(-k*x))": {"A": AMPLITUDE, "b": (2, 12), "k": RATE},
    "A*tanh((x - m)/w) + c": {"A": AMPLITUDE, "m": LOCATION, "w": WIDTH, "c": OFFSET},
    "A*erf((x - m)/w) + s*x": {"A": AMPLITUDE, "m": LOCATION, "w": WIDTH, "s": DRIFT},
    "V*x/(K + x + x^2/J)": {"V": AMPLITUDE, "K": (0.03, 0.2), "J": (0.2, 1)},
    "A*(exp(-k*x) - exp(-j*x))": {"A": AMPLITUDE, "k": (1, 4), "j": (10, 40)},
    "A*x^n*exp(-x/t)": {"A": AMPLITUDE, "n": SHAPE, "t": (0.08, 0.3)},
    "A*(sin(k*(x - m))/(k*(x - m)))^2": {"A": AMPLITUDE, "k": (10, 40), "m": LOCATION},
    "A*cos(w*x + p)^2 + c": {"A": AMPLITUDE, "w": (4, 30), "p": PHASE, "c": OFFSET},
    "A*sin(w*x) + B*sin(v*x + p)": {"A": AMPLITUDE, "w": (8, 25), "B": AMPLITUDE, "v": (35, 70), "p": PHASE},
    "A*exp(-((x - m)/w)^2) + B*exp(-((x - n)/v)^2) + c": {
        "A": AMPLITUDE,
        "m": LEFT,
        "w": WIDTH,
        "B": AMPLITUDE,
        "n": RIGHT,
        "v": WIDTH,
        "c": OFFSET,
    },
    "A*exp(-ln(x/m)^2/(2*s^2))": {"A": AMPLITUDE, "m": LEFT, "s": (0.15, 0.7)},
    "A*(x/t)^-5/(exp(t/x) - 1)": {"A": AMPLITUDE, "t": (0.6, 2)},
    "a*sqrt(x + b) + c": {"a": (0.5, 2), "b": (0.01, 0.2), "c": OFFSET},
    "a*abs(x - m) + b*x + c": {"a": (1, 3), "m": LOCATION, "b": DRIFT, "c": OFFSET},
    "A*(q*w + x - m)^2/(w^2 + (x - m)^2)": {"A": AMPLITUDE, "q": SHAPE, "w": WIDTH, "m": LOCATION},
    "D*(1 - exp(-a*(x - r)))^2": {"D": AMPLITUDE, "a": (3, 7), "r": (0.1, 0.25)},
    "A*atan((x - m)/w) + c": {"A": AMPLITUDE, "m": LOCATION, "w": WIDTH, "c": OFFSET},
    "A*exp(x/t) + c": {"A": AMPLITUDE, "t": (0.1, 1), "c": OFFSET},
    "a*cosh((x - m)/w) + c": {"a": AMPLITUDE, "m": LOCATION, "w": (0.15, 0.5), "c": OFFSET},
    "I*(exp(x/V) - 1)": {"I": AMPLITUDE, "V": (0.05, 0.3)},
    "A/(1 + b*exp(-k*x))^(1/n)": {"A": AMPLITUDE, "b": (20, 200), "k": (8, 16), "n": (0.7, 2)},
    "A*x^n/(K^n + x^n)": {"A": AMPLITUDE, "n": (1, 4), "K": (0.1, 0.5)},
    "A*sin(w*x + k*x^2 + p)": {"A": AMPLITUDE, "w": (8, 25), "k": (5, 20), "p": PHASE},
    "A*exp(-g*x)*cos(w*x) + B*exp(-g*x)*sin(w*x)": {"A": AMPLITUDE, "g": (1, 4), "w": (10, 80), "B": OFFSET},
    "A*(1 + m*cos(v*x))*sin(w*x)": {"A": AMPLITUDE, "m": (0.3, 0.8), "v": (6, 15), "w": (50, 90)},
    "A*(h/(1 + ((x - m)/w)^2) + (1 - h)*exp(-((x - m)/w)^2))": {
        "A": AMPLITUDE,
        "h": LOCATION,
        "m": LOCATION,
        "w": WIDTH,
    },
    "A*exp(-((x - m)/w)^2)*(1 + erf(s*(x - m)/w))": {"A": AMPLITUDE, "m": LEFT, "w": (0.1, 0.3), "s": (1, 4)},
    "(a + b*x)/(1 + c*x + d*x^2)": {"a": OFFSET, "b": (3, 9), "c": (1, 4), "d": (5, 30)},
    "A*ln(1 + x/K) + c": {"A": AMPLITUDE, "K": (0.01, 0.3), "c": OFFSET},
    "A*(m - x)^b": {"A": AMPLITUDE, "m": (1.01, 1.2), "b": (0.2, 0.6)},
}
_SHIFT_INVARIANT_FORMULAS = [
    MODELS[name].formula for name in ("exponential-offset", "logistic", "gaussian", "sine", "damped-sine")
]
_NAMESPACE = {"ln": np.log, "erf": special.erf, "atan": np.arctan, "abs": np.abs} | {
    name: getattr(np, name) for name in ("exp", "sin", "cos", "tanh", "cosh", "sqrt", "pi")
}


def compile_formula(formula, names):
    """Return f(x, *values) for `formula` with the parameters `names`, evaluated by Python and not by lsqgui."""
    code = compile(formula.replace("^", "**"), "formula", "eval")
    return lambda x, *values: eval(code, _NAMESPACE | dict(zip(names, values, strict=True)) | {"x": x})


@dataclass
class Case:
    formula: str
    x: np.ndarray
    y: np.ndarray
    reference_sse: float
    """The SSE that scipy reaches from the true parameters on the unscaled data, converted to the scale of `y`."""


LAYOUTS = ("plain", "few", "log-spaced", "negative", "shuffled", "replicates")


def _generate_x(layout, rng):
    count = int(rng.integers(8, 16) if layout == "few" else rng.choice([60, 120, 300]))
    if layout == "log-spaced":
        return np.geomspace(1e-3, 1, count)
    if layout == "replicates":
        return np.repeat(np.linspace(0.01, 1, count // 3), 3)
    x = np.linspace(0.01, 1, count) if rng.random() < 0.6 else np.sort(rng.uniform(0.01, 1, count))
    return rng.permutation(x) if layout == "shuffled" else x


def generate_case(formula, ranges, seed, layout="plain"):
    """Return noisy data for `formula`, with parameters drawn from `ranges` and x arranged as `layout` says."""
    rng = np.random.default_rng(seed)
    x = _generate_x(layout, rng)
    x_scale, y_scale = 10 ** rng.uniform(-12, 9, 2)
    origin = 1.7e9 if formula in _SHIFT_INVARIANT_FORMULAS and rng.random() < 0.3 else 0.0
    x_scale = 10 ** rng.uniform(1, 6) if origin else x_scale
    if layout == "negative" and formula in _SHIFT_INVARIANT_FORMULAS:
        origin = -x_scale * rng.choice([0.5, 1, 3])
    scaled_x = origin + x * x_scale
    x, true_parameters = (scaled_x - origin) / x_scale, [rng.uniform(low, high) for low, high in ranges.values()]
    function = compile_formula(formula, list(ranges))
    with np.errstate(all="ignore"):
        y = function(x, *true_parameters)
        y = y + np.ptp(y) * rng.choice([0.002, 0.01, 0.04]) * rng.standard_normal(len(x))
        reference_sse = 2 * optimize.least_squares(lambda values: function(x, *values) - y, true_parameters).cost
    return Case(formula, scaled_x, y * y_scale, reference_sse * y_scale**2)


def generate_cases(ranges_by_formula, cases_per_formula, seed=0, layout="plain"):
    """Return `cases_per_formula` random cases for each formula in `ranges_by_formula`."""
    return [
        generate_case(*formula_and_ranges, [seed, k, index], layout)
        for k, formula_and_ranges in enumerate(ranges_by_formula.items())
        for index in range(cases_per_formula)
    ]


@dataclass
class NistDataset:
    """A NIST nonlinear dataset. Its distant start, certified values and errors are in the order of `names`."""

    formula: str
    xs: np.ndarray
    y: np.ndarray
    names: tuple
    far_start: np.ndarray
    values: np.ndarray
    errors: np.ndarray


def load_nist_datasets(directory):
    """Return the datasets that formulas.json in `directory` lists, by name."""
    datasets = {}
    for entry in json.loads((directory / "formulas.json").read_text()):
        path = directory / f"{entry['name']}.dat"
        y, *xs = np.loadtxt(path, skiprows=60).T
        names, *numbers = zip(*re.findall(r"(b\d) = +(\S+) +\S+ +(\S+) +(\S+)\s*\n", path.read_text()), strict=True)
        y = y if entry["response"] == "y" else np.log(y)
        datasets[entry["name"]] = NistDataset(entry["formula"], np.array(xs), y, names, *np.array(numbers, float))
    return datasets
