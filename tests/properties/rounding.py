"""Checks that displayed numbers are a JSON report's values, rounded once and half-even on the exact float."""

import math
import re
from decimal import ROUND_HALF_EVEN, Context, Decimal

import numpy as np

from tests.properties.answers import is_inverse_fit
from tests.properties.experiments import MODELS

NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
_ESTIMATE = rf"\(?({NUMBER})(?: ± ({NUMBER}))?(?:\)e(-?\d+))?"
_METHOD_NAME = r"y~x|x~y|Fit|York|Orthogonal|Deming"
_METHODS = {"y~x": "y_on_x", "Fit": "y_on_x", "x~y": "x_on_y"}
_LABELS = {"tau": "τ", "half_life": "half-life", "initial_slope": "initial slope"}
_CONTEXT = Context(prec=800, rounding=ROUND_HALF_EVEN)


def normalize_text(text):
    return text.replace("−", "-").replace("′", "")


def round_significant(value, digits):
    return Context(prec=digits, rounding=ROUND_HALF_EVEN).plus(Decimal(value))


def is_rounded(text, value, min_digits=4, slack=0.0):
    """`slack` is the relative error of a `value` that the test has computed from the report."""
    candidates = {value * (1 - slack), value, value * (1 + slack)}
    if slack and min(candidates) <= float(text) <= max(candidates):
        return True
    return any(
        Decimal(text) == round_significant(each, digits) for each in candidates for digits in range(min_digits, 18)
    )


def assert_rounded(text, value, min_digits=4, slack=0.0):
    is_correct = text == "—" if value is None else is_rounded(text, value, min_digits, slack)
    assert is_correct, f"{text} is not {value!r} rounded to {min_digits} or more digits"


def round_to_error(value, error):
    """Return `value` rounded at the second significant digit of `error`."""
    return Decimal(value).quantize(Decimal(1).scaleb(round_significant(error, 2).adjusted() - 1), context=_CONTEXT)


def assert_estimate(text, estimate):
    value_text, error_text, power = re.match(_ESTIMATE, text).groups()
    value, error = estimate["value"], estimate["standard_error"]
    if not error:
        assert not float(error_text or 0), text
        assert_rounded(value_text, value, 6)
        return
    actual = [Decimal(part).scaleb(int(power or 0)) for part in (value_text, error_text or "0")]
    assert actual == [round_to_error(value, error), round_to_error(error, error)], f"{text} is not {estimate}"


def get_method(name):
    return _METHODS.get(re.match(_METHOD_NAME, name)[0], "orthogonal")


def get_listed_coefficients(fit):
    """Return the coefficients as listed: from the displayed origin, or about the centre of a centred equation."""
    if "displayed" in fit:
        return fit["displayed"]["coefficients"]
    return fit["coefficients"]


def get_estimates(series, method):
    """Return the coefficients, the parameters of a back-transformed law and the derived quantities, by label."""
    fit = series[method]
    estimates = get_listed_coefficients(fit)
    if "displayed" not in fit:
        estimates = estimates | fit.get("law", {}).get("parameters", {})
    if method == series["leading"]:
        estimates = estimates | fit.get("displayed", series).get("derived", {})
    return {_LABELS.get(name, name): estimate for name, estimate in estimates.items()}


def get_statistics(series, method):
    fit = series[method]
    # The sum of squares of x~y is displayed in the time unit of x, for which the report has no value.
    is_converted = method == "x_on_y" and "displayed" in fit
    statistics = {} if is_converted else {"Sum of squares": fit["sse"], "Residual SD": fit["residual_sd"]}
    return statistics | {"χ²": fit.get("chi_squared"), "Reduced χ²": fit.get("reduced_chi_squared")}


def check_entries(entries, series, method):
    """Check the (label, text) pairs of one fit. Return the labels of the estimates among them."""
    estimates, statistics = get_estimates(series, method), get_statistics(series, method)
    labels = []
    for title, text in entries:
        label = re.sub(r"^(slope|intercept) ", "", title)
        if label in estimates:
            assert_estimate(text, estimates[label])
            labels.append(label)
        elif label in statistics:
            assert_rounded(text.split()[0], statistics[label])
    return labels


def check_overall(entries, series):
    expected = {"n": series["n"], "r": series["r"], "R²": series["y_on_x"].get("r_squared")}
    for label, text in entries:
        if label in expected:
            assert_rounded(text, expected[label])


def check_equation(text, coefficients, is_polynomial):
    """Check that the right side of `text` has each coefficient, rounded. A polynomial's are in order and signed."""
    right_side = re.sub(r"\s*\\(?:times|cdot)\s*10\^\{?(-?\d+)\}?", r"e\1", text.split("=", 1)[1])
    right_side = re.sub(r"\^\{?2\}?", "", right_side.split("\n")[0].split(r"\quad")[0])
    numbers = re.findall(NUMBER, right_side.replace(" ", ""))
    if is_polynomial:
        values = [coefficients[name]["value"] for name in ("a", "b", "c2", "c1", "c0") if name in coefficients]
        assert len(numbers) == len(values), text
        for number, value in zip(numbers, values, strict=True):
            assert_rounded(number, value, slack=1e-12)
    else:
        for estimate in coefficients.values():
            assert any(is_rounded(number.lstrip("-"), abs(estimate["value"])) for number in numbers), (text, estimate)


def check_headline(text, fit):
    """A fit that is solved as a formula has a headline in letters, with no numbers to check."""
    if "formula" not in fit:
        check_equation(text, get_listed_coefficients(fit), is_polynomial=True)


def check_statements(text, series):
    """Check the equations and "label = value" statements of a legend or a caption. Return their count."""
    parts = re.split(rf"({_METHOD_NAME})[^:;\n]*:", text)
    blocks = zip(map(get_method, parts[1::2]), parts[2::2], strict=True) if parts[1:] else [(series["leading"], text)]
    count = 0
    for method, block in blocks:
        if "undefined" in series[method]:
            continue
        statements = [part.strip().removesuffix(".") for part in re.split(r"[;\n]|\. | {4}", block)]
        if "formula" not in series[method] and re.search(r"=.*\d", statements[0]):
            check_headline(statements[0], series[method])
            count += 1
        entries = [part.split(" = ", 1) for part in statements[1:] if re.match(r".+? = \(?-?\d", part)]
        check_overall(entries, series)
        count += len(check_entries(entries, series, method))
    return count


def get_leading_coefficients(series, is_displayed):
    """Return the leading fit's coefficients, with x~y solved for y."""
    fit = series[series["leading"]]
    coefficients = get_listed_coefficients(fit) if is_displayed else fit["coefficients"]
    if not is_inverse_fit(fit):
        return coefficients
    slope, intercept = (coefficients[name]["value"] for name in "ab")
    return {"a": {"value": 1 / slope}, "b": {"value": -intercept / slope}}


def evaluate_fit(experiment, series, x):
    """Return the leading fit's transformed y at the raw `x`, from the report's coefficients."""
    fit = series[series["leading"]]
    x = math.sqrt(x) if experiment.transform_x == "sqrt" else x
    if "centred" in fit and series["leading"] != "x_on_y":
        return float(np.polyval(fit["centred"]["coefficients"][::-1], x - fit["centred"]["centre"][0]))
    values = {name: estimate["value"] for name, estimate in get_leading_coefficients(series, False).items()}
    return MODELS[experiment.model].evaluate(x - fit.get("origin", 0), **values)


def check_coefficient_rows(rows, fit):
    """Check rows of a label, a value and a standard error, and for an undated fit the test and the interval."""
    for row, estimate in zip(rows, get_listed_coefficients(fit).values(), strict=True):
        assert_rounded(row[1], estimate["value"], 10)
        assert_rounded(row[2], estimate["standard_error"], 8)
        if estimate.get("t") is not None:
            t_text, p_text, *ends = row[-4:]
            assert_rounded(t_text, estimate["t"])
            if estimate["p_value"] >= 1e-300:
                assert_rounded(p_text, estimate["p_value"], 3)
            for text, end in zip(ends, estimate["interval"], strict=True):
                if end is not None:
                    assert_rounded(text, end, 1)
