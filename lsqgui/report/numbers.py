"""Number formatting: significant digits, values with standard errors, p-values and intervals."""

import math
from decimal import Decimal, localcontext

from lsqgui import numerals
from lsqgui.expressions.printing import MINUS

MISSING_VALUE_TEXT = "—"


def replace_unicode_minus(text: str) -> str:
    """Replace each minus sign (U+2212) in `text` with an ASCII hyphen, so that other programs can parse it."""
    return text.replace(MINUS, "-")


def format_number(value: float | None, digits: int = 4) -> str:
    """Format `value` to `digits` significant digits, or as a dash if it is None or not finite.

    `digits=17` gives the shortest text that round-trips.
    """
    if value is None or not math.isfinite(value):
        return MISSING_VALUE_TEXT
    return numerals.format_significant(value, digits).replace("-", MINUS)


def format_scientific(value: float, digits: int) -> str:
    """Format `value` in scientific notation with `digits` significant digits, keeping trailing zeros."""
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    return f"{mantissa}e{int(exponent)}".replace("-", MINUS)


def format_fixed(value: float | Decimal, decimal_exponent: int) -> str:
    """Format `value` in fixed-point notation, rounded to a multiple of 10^`decimal_exponent`."""
    with localcontext(prec=800):  # holds any float exactly, which prevents double rounding
        return f"{round(Decimal(value), -decimal_exponent) + 0:f}".replace("-", MINUS)


def compute_decimal_exponent(value: float) -> int:
    """Return floor(log10(abs(`value`))). `value` must be finite and nonzero."""
    return math.floor(math.log10(abs(value)))


def _compute_second_digit_exponent(error: float) -> int:
    """Return the decimal exponent of the last digit of `error` after rounding to two significant digits."""
    return compute_decimal_exponent(float(f"{error:.1e}")) - 1


def format_with_error(value: float, error: float | None) -> str:
    """Format as "value ± error": `error` to two significant digits, and `value` to the same decimal position.

    Very large and very small values share an exponent, as in "(1.23 ± 0.12)e−5". If `error` is None or not finite,
    format only `value`.
    """
    if error is None or not math.isfinite(error + value):
        return format_number(value, 6)
    if error <= abs(value) * 1e-14:
        return f"{format_number(value, 14)} ± 0"
    last_digit_exponent = _compute_second_digit_exponent(error)
    exponent = compute_decimal_exponent(max(abs(value), error))
    use_scientific = (
        exponent < -4 or (exponent < -2 and last_digit_exponent < -6) or (exponent >= 7 and last_digit_exponent >= 3)
    )
    if not use_scientific:
        return f"{format_fixed(value, last_digit_exponent)} ± {format_fixed(error, last_digit_exponent)}"
    with localcontext(prec=800):
        value_text, error_text = (
            format_fixed(Decimal(part).scaleb(-exponent), last_digit_exponent - exponent) for part in (value, error)
        )
    return f"({value_text} ± {error_text})e{exponent}".replace("-", MINUS)


def split_value_and_error(text: str) -> list[str]:
    """Split a `text` from `format_with_error` into the value and any error, each with the shared exponent."""
    numbers, _bracket, exponent = text.removeprefix("(").partition(")")
    return [part + exponent for part in numbers.split(" ± ")]


def format_to_error_precision(value: float, error: float) -> str:
    """Format `value` to the second significant digit of `error`. Fixed-point output keeps its trailing zeros."""
    use_fixed_point = math.isfinite(value + error) and 1e-5 < error < 100 and abs(value) < 1e9
    return (
        format_fixed(value, _compute_second_digit_exponent(error))
        if use_fixed_point
        else format_to_resolution(value, error / 10)
    )


def format_correlation(value: float | None) -> str:
    """Format an r or R² `value` with enough digits (4 to 13) to distinguish it from ±1."""
    distance_from_one = 0 if value is None else 1 - abs(value)
    return format_number(
        value, min(13, max(4, 1 - compute_decimal_exponent(distance_from_one))) if distance_from_one > 1e-13 else 4
    )


def format_p_value(p_value: float | None) -> str:
    """Format `p_value` to three significant digits, or as an upper bound where it may have underflowed to 0."""
    return "< 1e−300" if p_value is not None and p_value < 1e-300 else format_number(p_value, 3)


def format_to_resolution(value: float, resolution: float) -> str:
    """Format `value` with enough digits to distinguish it from `value` ± `resolution`."""
    if not value or not math.isfinite(value):
        return format_number(value)
    return format_number(
        value, min(17, max(1, compute_decimal_exponent(value) - compute_decimal_exponent(resolution) + 1))
    )


def format_interval_limits(limits: tuple[float, float] | None) -> list[str]:
    """Format the lower and upper `limits` to a resolution of 1e-4 of the interval's width."""
    if limits is None:
        return [MISSING_VALUE_TEXT, MISSING_VALUE_TEXT]
    if not math.isfinite(resolution := (limits[1] - limits[0]) / 1e4):
        return [format_number(limit) if math.isfinite(limit) else "∞" if limit > 0 else f"{MINUS}∞" for limit in limits]
    return [format_to_resolution(limit, resolution) if resolution > 0 else format_number(limit, 10) for limit in limits]


def format_interval(limits: tuple[float, float] | None) -> str:
    """Format `limits` as "lower … upper", or as a dash if it is None."""
    return " … ".join(format_interval_limits(limits)) if limits else MISSING_VALUE_TEXT
