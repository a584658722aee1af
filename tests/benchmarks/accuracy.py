"""Correct digits on NIST's sets and success on generated curves, beside other tools.

python -m tests.benchmarks.accuracy FOLDER [NONLINEAR_FOLDER]; or with --curves NONLINEAR_FOLDER, only the curves.
"""

import json
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import statsmodels.api as sm

import lsqgui
from lsqgui.fitting.models.formula import parse_formula
from tests import curves, nist
from tests.benchmarks.peers import fit_with_lmfit, fit_with_scipy
from tests.benchmarks.processes import run_python
from tests.helpers import get_coefficient_values


def print_linear_table(directory):
    print(
        "| Set | lsqgui | its errors | numpy `lstsq` | numpy `polyfit` | statsmodels | its errors |\n"
        + "|---" * 7
        + "|"
    )
    for name, degree in nist.POLYNOMIAL_DEGREES.items():
        path = directory / f"{name}.dat"
        coefficients, errors, _sd, _r_squared = nist.read_certified_values(path)
        output = json.loads(run_python("-m", "lsqgui", "fit", path, "--json", *nist.build_options(name)))["y_on_x"]
        order = slice(None, None, -1 if "a" in output["coefficients"] else 1)
        y, *xs = np.loadtxt(path, skiprows=60).T
        has_constant = not name.startswith("NoInt")
        design = np.column_stack([np.ones_like(y)] * has_constant + [x**k for x in xs for k in range(1, degree + 1)])
        statsmodels_result = sm.OLS(y, design).fit()
        estimates = (
            (get_coefficient_values(output)[order], coefficients),
            (get_coefficient_values(output, "standard_error")[order], errors),
            (np.linalg.lstsq(design, y)[0], coefficients),
            (np.polyfit(xs[0], y, degree)[::-1], coefficients) if has_constant and len(xs) == 1 else None,
            (statsmodels_result.params, coefficients),
            (statsmodels_result.bse, errors),
        )
        print(
            f"| {name} |",
            " | ".join(f"{nist.count_correct_digits(*pair):.1f}" if pair else "–" for pair in estimates),
            "|",
        )


def try_fit(tool, function, x, y, start):
    """The start itself where the tool gives up."""
    with suppress(RuntimeError, ValueError, OverflowError, ZeroDivisionError):
        return np.array(tool(function, x, y, start))
    return start


def print_nonlinear_table(directory):
    print("| Set | lsqgui | its errors | scipy, no start | lmfit, no start | scipy, far start | lmfit, far start |")
    print("|---" * 7 + "|")
    for name, dataset in curves.load_nist_datasets(directory).items():
        output = lsqgui.fit(dataset.xs.T, dataset.y, dataset.formula).to_dict()["y_on_x"]["coefficients"]
        estimates = [
            ([output[item][key] for item in dataset.names], expected)
            for key, expected in (("value", dataset.values), ("standard_error", dataset.errors))
        ]
        function = curves.compile_formula(dataset.formula.replace("x1", "x[0]").replace("x2", "x[1]"), dataset.names)
        x = dataset.xs if len(dataset.xs) > 1 else dataset.xs[0]
        for start in (np.ones(len(dataset.far_start)), dataset.far_start):
            estimates += [
                (try_fit(tool, function, x, dataset.y, start), dataset.values)
                for tool in (fit_with_scipy, fit_with_lmfit)
            ]
        print(f"| {name} |", " | ".join(f"{nist.count_correct_digits(*pair):.1f}" for pair in estimates), "|")


def print_generated_table():
    print("| Curves | Count | lsqgui | scipy, no start | lmfit, no start | lsqgui's median time |\n" + "|---" * 6 + "|")
    for title, families, item in (
        ("Ordinary", curves.COMMON_FORMULA_RANGES, 6),
        ("Unusual", curves.UNCOMMON_FORMULA_RANGES, 3),
    ):
        reached, times = [], []
        for seed, layout in enumerate(curves.LAYOUTS, 3000):
            for case in curves.generate_cases(families, item, seed, layout):
                start_time = time.process_time()
                fit = lsqgui.fit(case.x, case.y, case.formula)
                times.append(time.process_time() - start_time)
                sums, names = [fit.to_dict()["y_on_x"].get("sse", np.inf)], parse_formula(case.formula, 1).parameters
                function = curves.compile_formula(case.formula, names)
                for tool in (fit_with_scipy, fit_with_lmfit):
                    estimates = try_fit(tool, function, case.x, case.y, np.ones(len(names)))
                    sums.append(np.square(function(case.x, *estimates) - case.y).sum())
                reached.append(np.array(sums) <= case.reference_sse * (1 + 1e-5))
        rates = " | ".join(f"{rate:.1%}" for rate in np.mean(reached, axis=0))
        print(f"| {title} | {len(reached)} | {rates} | {1e3 * np.median(times):.0f} ms |")


warnings.simplefilter("ignore")
if sys.argv[1] != "--curves":
    print_linear_table(Path(sys.argv[1]))
if len(sys.argv) > 2:
    print()
    print_nonlinear_table(Path(sys.argv[2]))
    print()
    print_generated_table()
