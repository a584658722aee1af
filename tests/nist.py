"""NIST's linear regression datasets: their polynomial degrees, certified values, and log relative error."""

import math
import re

POLYNOMIAL_DEGREES = {"Norris": 1, "Pontius": 2, "NoInt1": 1, "NoInt2": 1, "Filip": 10, "Longley": 1} | {
    f"Wampler{k}": 5 for k in range(1, 6)
}


def build_options(name):
    """Return the command-line options that fit the dataset `name`."""
    predictors = [word for k in range(2, 8 if name == "Longley" else 3) for word in ("--x", f"@{k}")]
    return [
        "--y",
        "@1",
        *predictors,
        "--degree",
        str(POLYNOMIAL_DEGREES[name]),
        *["--no-intercept"] * name.startswith("NoInt"),
    ]


def read_certified_values(path):
    """Return the certified coefficients and standard errors in ascending order, the residual SD and R² from `path`."""
    text = path.read_text()
    pairs = [tuple(map(float, pair)) for pair in re.findall(r"^ +B\d+ +(\S+) +(\S+)\s*$", text, re.MULTILINE)]
    statistics = (float(re.search(rf"{name} +([-\d.E]+)", text)[1]) for name in ("Standard Deviation", "R-Squared"))
    return *zip(*pairs, strict=True), *statistics


def count_correct_digits(actual, expected):
    """Return the minimum number of correct significant digits in `actual`, at most 15."""
    errors = (abs(a - b) / (abs(b) or 1) for a, b in zip(actual, expected, strict=True))
    return max(0.0, -math.log10(max(1e-15, *errors)))
