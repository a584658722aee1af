"""An asymmetric test data set, with reference fits and expected output computed without lsqgui.

No two statistics of the data are equal, so a test detects swapped values.
"""

import json
import math
import re
import zipfile
from dataclasses import dataclass

import numpy as np
import statsmodels.api as sm
from scipy import stats

COLUMNS = {
    "x": [2.1, 0.6, 8.9, 3.7, 1.3, 6.4, 4.2],
    "y": [5.3, 2.9, 13.7, 4.6, 2.2, 7.4, 8.1],
    "z": [1.7, 4.4, 3.1, 0.8, 2.6, 0.3, 5.9],
    "w": [2.5, 0.7, 1.2, 3.1, 0.4, 1.9, 0.9],
    "sx": [0.15, 0.11, 0.52, 0.41, 0.32, 0.19, 0.22],
    "sy": [0.9, 1.1, 1.9, 2.3, 1.4, 2.1, 1.6],
}
X, Y, Z, W, SX, SY = map(np.array, COLUMNS.values())
ROW_COUNT = len(X)
ONES = np.ones(ROW_COUNT)
CSV_TEXT = "".join(",".join(map(str, row)) + "\n" for row in [COLUMNS, *zip(*COLUMNS.values(), strict=True)])


@dataclass
class ReferenceFit:
    """A reference fit to `ROW_COUNT` points. With `absolute_sigma`, the covariance is not scaled by SSE/dof."""

    names: list
    values: np.ndarray
    unscaled_covariance: np.ndarray
    sse: float
    absolute_sigma: bool
    wls_result: object = None
    """The statsmodels WLS result, or None for an errors-in-variables fit."""

    @property
    def dof(self):
        return ROW_COUNT - len(self.names)

    @property
    def residual_sd(self):
        return math.sqrt(self.sse / self.dof)

    @property
    def covariance(self):
        return self.unscaled_covariance * (1 if self.absolute_sigma else self.residual_sd**2)

    @property
    def errors(self):
        return np.sqrt(np.diag(self.covariance))

    @property
    def scaled_errors(self):
        return self.residual_sd * np.sqrt(np.diag(self.unscaled_covariance))

    @property
    def distribution(self):
        return stats.norm() if self.absolute_sigma else stats.t(self.dof)

    @property
    def critical_value(self):
        return self.distribution.ppf(0.975)

    @property
    def t_values(self):
        return self.values / self.errors

    @property
    def p_values(self):
        return 2 * self.distribution.sf(abs(self.t_values))

    @property
    def intervals(self):
        return self.values[:, None] + np.outer(self.errors, [-self.critical_value, self.critical_value])

    @property
    def condition_number(self):
        """The condition number of the weighted design matrix with unit columns, centred if it has an intercept."""
        design, weights = self.wls_result.model.exog, self.wls_result.model.weights
        is_varying = np.ptp(design, axis=0) > 0
        if not is_varying.all():
            if self.names[-1] == "c3":  # a cubic is centred before it is raised to powers
                design = np.vander(design[:, 1] - np.average(design[:, 1], weights=weights), 4, increasing=True)
            else:
                design = design - np.average(design, axis=0, weights=weights) * is_varying
        design = design * np.sqrt(weights)[:, None]
        return np.linalg.cond(design / np.linalg.norm(design, axis=0))


def fit_reference_regression(terms, response, weights=ONES, absolute_sigma=False):
    """Fit `response` by weighted least squares to `terms`, a mapping from parameter name to design column."""
    wls_result = sm.WLS(response, np.column_stack(list(terms.values())), weights).fit()
    return ReferenceFit(
        list(terms), wls_result.params, wls_result.normalized_cov_params, wls_result.ssr, absolute_sigma, wls_result
    )


def fit_reference_line(x=X, y=Y, weights=ONES, absolute_sigma=False):
    """Fit y = ax + b by weighted least squares."""
    return fit_reference_regression({"a": x, "b": ONES}, y, weights, absolute_sigma)


def fit_reference_errors_in_variables(sx, sy, absolute_sigma=True, intercept=True, x=X, y=Y):
    """Fit a line with standard deviations `sx` and `sy`, by Gauss–Newton on the coefficients and every true x."""
    parameter_count, sx, sy = 1 + intercept, sx * ONES, sy * ONES
    unknowns = np.append(np.polyfit(x, y, 1)[:parameter_count], x)
    for _step in range(100):
        values, true_x = unknowns[:parameter_count], unknowns[parameter_count:]
        design = np.column_stack([true_x, ONES])[:, :parameter_count]
        residuals = np.append((x - true_x) / sx, (y - design @ values) / sy)
        jacobian = np.block(
            [[np.zeros((ROW_COUNT, parameter_count)), np.diag(1 / sx)], [design / sy[:, None], np.diag(values[0] / sy)]]
        )
        unknowns = unknowns + np.linalg.lstsq(jacobian, residuals)[0]
    return ReferenceFit(
        ["a", "b"][:parameter_count],
        values,
        np.linalg.inv(jacobian.T @ jacobian)[:parameter_count, :parameter_count],
        residuals @ residuals,
        absolute_sigma,
    )


def compute_reference_correlation(x=X, y=Y, weights=ONES):
    """Return the Pearson correlation of `x` and `y` with `weights`."""
    (xx, xy), (_yx, yy) = np.cov(x, y, aweights=weights)
    return xy / math.sqrt(xx * yy)


CUBIC_TERMS = {f"c{power}": X**power for power in range(4)}
PLANE_TERMS = {"c0": ONES, "c1": X, "c2": Z}


def format_expected_number(value, digits=4):
    """Format `value` to `digits` significant digits, or to the nearest integer if that has more digits."""
    text = f"{value:.0f}" if abs(value) >= 10**digits else f"{value:.{digits}g}"
    return text.replace("e-0", "e-").replace("-", "−")


def format_expected_with_error(value, error):
    """Format "value ± error": `error` to two significant digits, and `value` to the same decimal position."""
    decimal_count = 1 - int(f"{error:.1e}".split("e")[1])
    return f"{value:.{decimal_count}f} ± {error:.{decimal_count}f}".replace("-", "−")


def format_expected_interval(low, high):
    """Format the interval from `low` to `high`, to a resolution of 1e-4 of its width."""
    decimal_count = -math.floor(math.log10((high - low) / 1e4))
    return (
        f"{format_expected_number(round(low, decimal_count), 12)} … "
        f"{format_expected_number(round(high, decimal_count), 12)}"
    )


def parse_decimals(equation):
    """Return the signed numbers in the text `equation` that have a decimal point."""
    return [float(text) for text in re.findall(r"-?\d+\.\d+", equation.replace("−", "-").replace("- ", "-"))]


def build_expected_entries(expected, suffix=""):
    """Return the rows below the equation of the fit `expected`, by label. Parameter names end in `suffix`."""
    rows = {
        name + suffix: [format_expected_with_error(value, error)]
        for name, value, error in zip(expected.names, expected.values, expected.errors, strict=True)
    }
    if expected.absolute_sigma:
        return rows | {
            "χ²": [format_expected_number(expected.sse)],
            "Reduced χ²": [format_expected_number(expected.sse / expected.dof)],
        }
    return rows | {
        "Sum of squares": [format_expected_number(expected.sse)],
        "Residual SD": [format_expected_number(expected.residual_sd)],
    }


def build_expected_statistics(expected, digits):
    """Return the More statistics tables of the fit `expected` to `digits` digits, as {title: {row label: cells}}."""
    headings = ["SE from σ", "SE from scatter", "z"] if expected.absolute_sigma else ["Standard error", "t"]
    coefficients = {"": ["Value", *headings, "p", "95% from", "95% to"]}
    for index, name in enumerate(expected.names):
        errors = [expected.errors[index], expected.scaled_errors[index]][: 1 + expected.absolute_sigma]
        coefficients[name] = [
            format_expected_number(expected.values[index], digits + 2),
            *(format_expected_number(error, digits) for error in errors),
            format_expected_number(expected.t_values[index]),
            format_expected_number(expected.p_values[index], 3),
            *format_expected_interval(*expected.intervals[index]).split(" … "),
        ]
    quality = {"Degrees of freedom": [str(expected.dof)]}
    if expected.absolute_sigma:
        quality["p of χ²"] = [format_expected_number(stats.chi2.sf(expected.sse, expected.dof), 3)]
    tables = {"Coefficients": coefficients, "Quality of fit": quality}
    if wls_result := expected.wls_result:
        quality["Adjusted R²"] = [format_expected_number(wls_result.rsquared_adj)]
        quality["Log-likelihood"] = [format_expected_number(wls_result.llf, digits + 2)]
        quality["Rank"] = [str(len(expected.names))]
        quality["Condition number"] = [format_expected_number(expected.condition_number)]

        def format_anova_cells(dof, sum_of_squares):
            return [
                format_expected_number(dof),
                format_expected_number(sum_of_squares, digits),
                format_expected_number(sum_of_squares / dof, digits),
            ]

        tables["Analysis of variance"] = {
            "": ["df", "Sum of squares", "Mean square", "F", "p"],
            "Model": [
                *format_anova_cells(wls_result.df_model, wls_result.ess),
                format_expected_number(wls_result.fvalue, digits),
                format_expected_number(wls_result.f_pvalue, 3),
            ],
            "Residual": format_anova_cells(wls_result.df_resid, wls_result.ssr),
            "Total": format_anova_cells(wls_result.df_model + wls_result.df_resid, wls_result.ess + wls_result.ssr),
        }
    return tables


def build_sigma_json(source):
    """Return the `.lsq` JSON of a σ whose `source` is a name in `COLUMNS` or a constant."""
    if source in COLUMNS:
        return {"kind": "column", "value": list(COLUMNS).index(source)}
    return {"kind": "constant", "value": source}


def build_transform_json(function, scale=1, offset=0):
    """Return the `.lsq` JSON of the transform function(scale·x + offset)."""
    return {"function": function, "scale": scale, "offset": offset}


MANUAL_SLOPE, MANUAL_INTERCEPT = 0.85, 3.4
MANUAL_RESIDUALS = Y - MANUAL_SLOPE * X - MANUAL_INTERCEPT


def write_document(path, columns=COLUMNS, left_out=(), display=None, **model):
    """Write a version-1 `.lsq` file to `path`, as docs/files.md specifies, and return `path`.

    `left_out` holds the excluded row indices. `display` and `model` add keys to the JSON objects of those names.
    """
    row_count = len(columns["x"])
    document_json = {
        "format": "lsqgui",
        "version": 1,
        "rows": row_count,
        "columns": [{"name": name, "kind": "number", "unit": "", "texts": [], "aliases": []} for name in columns],
        "model": {"x": [0], "y": 1, **model},
        "labels": {"title": "", "x": "", "y": ""},
        "guess": {
            "x1": 2,
            "y1": MANUAL_INTERCEPT + 2 * MANUAL_SLOPE,
            "x2": 7,
            "y2": MANUAL_INTERCEPT + 7 * MANUAL_SLOPE,
        },
        "display": {"view": {"left": 0, "right": 10, "bottom": 0, "top": 15}, **(display or {})},
    }
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("document.json", json.dumps(document_json))
        for index, column in enumerate(columns.values()):
            archive.writestr(f"column{index}.f64", np.array(column, "<f8").tobytes())
        archive.writestr("left_out.u8", bytes(row in left_out for row in range(row_count)))
    return path
