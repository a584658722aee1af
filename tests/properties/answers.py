"""The numbers of a JSON report, and their comparison."""

import math

_TEXT_KEYS = {"equation", "unit", "text", "name", "notes", "remarks", "formula", "undefined", "law", "skipped"}
# These count rows, or depend on their order.
_LAYOUT_KEYS = {"skipped_rows", "outside_range_rows", "warnings", "condition_number"}


def list_series(report):
    return report.get("series", [report])


def flatten(value, path=""):
    """Return the numbers, booleans and nulls in `value`, by path."""
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        children = (flatten(item, f"{path}/{key}") for key, item in items if key not in _TEXT_KEYS | _LAYOUT_KEYS)
        return {key: leaf for child in children for key, leaf in child.items()}
    return {} if isinstance(value, str) else {path: value}


def _is_close(actual, expected, relative, absolute):
    if actual is None or expected is None:
        return actual is expected
    return math.isclose(actual, expected, rel_tol=relative, abs_tol=absolute)


def assert_same_numbers(actual, expected, tolerance=1e-5):
    """Tail probabilities are compared absolutely, since they amplify an iterative solver's error."""
    actual, expected = flatten(actual), flatten(expected)
    assert actual.keys() == expected.keys()
    mismatches = {
        path: (actual[path], value)
        for path, value in expected.items()
        if not _is_close(actual[path], value, tolerance, 1e-6 if path.endswith("p_value") else 0)
    }
    assert not mismatches, f"(actual, expected) by path: {mismatches}"


def is_inverse_fit(fit):
    """Return whether the coefficients are those of x = ay + b. With --share, x~y is reported as y = ax + b."""
    return "y" not in fit["equation"].split("=")[0]
