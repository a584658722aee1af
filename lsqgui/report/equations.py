"""Fitted equations, rounded so that they reproduce the fit, as text, LaTeX, spreadsheet formulas and Python."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from lsqgui.arrays import Floats
from lsqgui.data.table import ColumnType, format_column_letters
from lsqgui.data.transforms import Transform
from lsqgui.expressions import tree
from lsqgui.expressions.printing import LATEX, PYTHON, SCREEN, SPREADSHEET, TEXT, Notation, format_latex_text
from lsqgui.expressions.tree import Name, Node, Number, Power, build_literal
from lsqgui.fitting.models.polynomial import round_centre
from lsqgui.fitting.result import Expansion, FitResult, Uncertainty
from lsqgui.numerals import ROUND_TRIP_DIGITS
from lsqgui.report.dates import DisplayScale
from lsqgui.report.numbers import compute_decimal_exponent, format_number

_EXCEL_UNIX_EPOCH = 25569
_ACCURATE_RANGE_SD = 2.5
"""A rounded equation must be accurate within this many standard deviations of each predictor's mean."""
_MAX_UNCENTRED_DIGITS, _MAX_UNCENTRED_LINE_DIGITS, _MAX_RELIABLE_DIGITS = 6, 10, 14


@dataclass(frozen=True)
class Variable:
    """A variable of an equation: its symbol, its transform, and its display scale if it is a date or time."""

    symbol: str
    transform: Transform
    display: DisplayScale
    is_negative_root: bool = False
    """Whether the transform squares negative values, so that its inverse is the negative square root."""


@dataclass(frozen=True)
class PolynomialTerms:
    """A polynomial in (x − centre), with one centre per predictor.

    `values` holds the constant, then each predictor's coefficients by increasing power. `digits` holds the number of
    significant digits to print for each.
    """

    centres: Sequence[float]
    values: Sequence[float]
    digits: Sequence[int]

    @property
    def digit_counts(self) -> list[int]:
        """The number of printed significant digits of each coefficient, then of each centre."""
        texts = [format_number(value, digits) for value, digits in zip(self.values, self.digits, strict=True)]
        texts += [format_number(centre, ROUND_TRIP_DIGITS) for centre in self.centres]
        return [len(re.sub(r"e.*|\D", "", text).lstrip("0")) for text in texts]

    def build_expression(self, variables: Sequence[Node], full_precision: bool = False) -> Node:
        """Return the polynomial in `variables` without its zero terms, rounded unless `full_precision`."""
        degree = (len(self.values) - 1) // len(variables)
        factors: list[Node | None] = [None]
        for variable, centre in zip(variables, self.centres, strict=True):
            base = tree.build_sum((1, variable), (-1, build_literal(centre))) if centre else variable
            factors += [base if power == 1 else Power(base, Number(str(power))) for power in range(1, degree + 1)]
        terms = []
        for value, digits, factor in zip(self.values, self.digits, factors, strict=True):
            if value:
                coefficient = build_literal(abs(value), ROUND_TRIP_DIGITS if full_precision else digits)
                terms.append(
                    (-1 if value < 0 else 1, tree.build_product(coefficient, factor) if factor else coefficient)
                )
        return tree.build_sum(*(reversed(terms) if len(variables) == 1 else terms))


def compute_required_digits(value: float, max_multiplier: float, tolerance: float, min_digits: int = 4) -> int:
    """Return how many significant digits keep the rounding error of `value`·`max_multiplier` within `tolerance`.

    The result is at least `min_digits`.
    """
    if not (value and 0 < max_multiplier < math.inf and tolerance and math.isfinite(value)):
        return min_digits
    required_digits = (
        compute_decimal_exponent(value) + 1 + math.ceil(math.log10(max_multiplier) - math.log10(2 * tolerance))
    )
    return min(ROUND_TRIP_DIGITS, max(min_digits, required_digits))


def build_line_expression(
    slope: float, intercept: float, variable: Node, tolerance: float, max_abs_value: float
) -> Node:
    """Return slope·variable + intercept, with each term accurate to `tolerance` for abs(variable) ≤ `max_abs_value`."""
    values = [intercept if abs(intercept) > tolerance * 1e-6 else 0.0, slope]
    digits = [
        compute_required_digits(values[0], 1, tolerance),
        compute_required_digits(slope, max_abs_value, tolerance),
    ]
    return PolynomialTerms([0.0], values, digits).build_expression([variable])


@dataclass(frozen=True)
class Equation:
    """Abstract base for the equation of a fit `result`. For an x~y fit, `predictor` is y and `response` is x."""

    result: FitResult
    predictor: Variable
    response: Variable
    column_types: tuple[ColumnType, ...]
    """The type of each predictor column, then of the response column."""

    @property
    def values(self) -> Sequence[float]:
        """The parameter values in the displayed coordinates."""
        raise NotImplementedError

    @property
    def uncertainty(self) -> Uncertainty:
        """The uncertainty from which the standard errors of `values` are computed."""
        raise NotImplementedError

    def build_rhs(self, variables: Sequence[Node], full_precision: bool) -> Node:
        """Return the right-hand side in the transformed predictors `variables`, rounded unless `full_precision`."""
        raise NotImplementedError

    def compute_standard_errors(self, from_scatter: bool = False) -> list[float | None]:
        """Return the standard error of each of `values`, or None where it is undefined.

        With `from_scatter`, the errors are scaled by the residual variance even if σ is stated.
        """
        return self._compute_errors(self.uncertainty, from_scatter)

    def _compute_errors(self, uncertainty: Uncertainty, from_scatter: bool = False) -> list[float | None]:
        """Return the standard errors from `uncertainty`. Residual-based errors of an exact fit are set to 0."""
        errors = uncertainty.compute_standard_errors(from_scatter) or [None] * len(self.values)
        is_zero = self.result.is_exact and (from_scatter or not self.result.absolute_sigma)
        return [error and (0.0 if is_zero else error) for error in errors]

    def compute_covariance(self) -> Floats | None:
        """Return the covariance matrix of `values`, or None if it is undefined."""
        return self.uncertainty.compute_covariance()

    @property
    def predictor_nodes(self) -> list[Node]:
        """A name node for each predictor: x, or x1, x2, … if there are several."""
        predictor_count, symbol = len(self.column_types) - 1, self.predictor.symbol
        return [Name(symbol if predictor_count == 1 else f"{symbol}{index + 1}") for index in range(predictor_count)]

    def _build_transformed_response(self, predictors: Sequence[Node], full_precision: bool) -> Node:
        return self.build_rhs(
            [self.predictor.transform.build_expression(predictor) for predictor in predictors], full_precision
        )

    def to_string(self, notation: Notation = SCREEN) -> str:
        """Format the equation in `notation`, with rounded parameter values."""
        lhs = self.response.transform.build_expression(Name(self.response.symbol))
        rhs = self._build_transformed_response(self.predictor_nodes, full_precision=False)
        return f"{notation.format_expression(lhs)} = {notation.format_expression(rhs)}"

    @property
    def display_text(self) -> str:
        """The equation as the panel and the legend show it."""
        return self.to_string()

    @property
    def display_latex(self) -> str:
        """`display_text` in LaTeX, or an empty string if it is not to be typeset."""
        return ""

    def compute_profile_interval(self, index: int) -> tuple[float, float] | None:
        """Return the 95% profile-likelihood interval of parameter `index` if it is asymmetric, otherwise None."""
        return self.result.uncertainty.compute_profile_interval(index)

    def build_untransformed_response(self, predictors: Sequence[Node], full_precision: bool = True) -> Node:
        """Return the response as an expression in `predictors`, with the response's transform inverted."""
        return self.response.transform.build_inverse_expression(
            self._build_transformed_response(predictors, full_precision), self.response.is_negative_root
        )

    @property
    def date_notes(self) -> list[str]:
        """The unit and origin of each date or time variable, as in "x: days since 2021-01-01"."""
        return [
            f"{variable.symbol}: {variable.display.description}"
            for variable in (self.predictor, self.response)
            if variable.display.description
        ]

    def as_text(self) -> str:
        """Return the equation in plain-text notation, with each of `date_notes` on a further line."""
        return "\n".join([self.to_string(TEXT), *self.date_notes])

    def as_latex(self) -> str:
        """Return the equation and its `date_notes` in LaTeX."""
        return self.to_string(LATEX) + "".join(rf" \quad {format_latex_text(f'({note})')}" for note in self.date_notes)

    def as_spreadsheet(self) -> str:
        """Return a spreadsheet formula with the predictors in cells A2, B2 and so on.

        The equation's dates must be in days since 1970-01-01. The formula converts to and from Excel serial dates.
        """

        def shift_epoch(node: Node, column_type: ColumnType, sign: int) -> Node:
            return (
                tree.build_sum((1, node), (sign, build_literal(_EXCEL_UNIX_EPOCH))) if column_type == "date" else node
            )

        cells = [
            shift_epoch(Name(f"{format_column_letters(index + 1)}2"), column_type, -1)
            for index, column_type in enumerate(self.column_types[:-1])
        ]
        return "=" + SPREADSHEET.format_expression(
            shift_epoch(self.build_untransformed_response(cells), self.column_types[-1], 1)
        )

    def as_python(self) -> str:
        """Return the source of a Python function `f` that computes the untransformed response at full precision."""
        body = PYTHON.format_expression(self.build_untransformed_response(self.predictor_nodes))
        lines = ["import math", "", ""] if "math." in body else []
        lines.append(f"def f({', '.join(map(PYTHON.format_expression, self.predictor_nodes))}):")
        if "date" in self.column_types:
            lines.append("    # Dates count in days since 1970-01-01 UTC.")
        if "time" in self.column_types:
            lines.append("    # Times count in days since the first midnight.")
        return "\n".join([*lines, f"    return {body}", ""])


@dataclass(frozen=True)
class PolynomialEquation(Equation):
    """The equation of a polynomial or multilinear fit, centred near the predictors' means if that shortens it."""

    keeps_origin: bool = False
    """Whether to centre only if the uncentred form needs more than `_MAX_RELIABLE_DIGITS` digits."""

    @property
    def expansion(self) -> Expansion:
        """The fitted polynomial, which can be expanded about any centre."""
        assert self.result.expansion
        return self.result.expansion

    def _expand_about(self, centres: Sequence[float]) -> tuple[list[float], Uncertainty]:
        return self.expansion.compute_coefficients(centres, self.predictor.display.scale, self.response.display.scale)

    def expand_about(self, centre: float) -> tuple[list[float], list[float | None]]:
        """Return each term's coefficient and each parameter's standard error, for the expansion about `centre`."""
        values, uncertainty = self._expand_about([centre])
        return values, self._compute_errors(uncertainty)

    @cached_property
    def coefficients(self) -> list[float]:
        """The coefficient of each term of the uncentred polynomial, with negligible ones set to 0."""
        is_rescaled = self.predictor.display.description or self.response.display.description
        zero_terms = self.expansion.negligible_terms - ({0} if is_rescaled else set())
        values = self._expand_about([0.0] * self.expansion.basis.predictor_count)[0]
        return [0.0 if term in zero_terms else value for term, value in enumerate(values)]

    @property
    def values(self) -> list[float]:
        return [self.terms.values[term] for term in self.expansion.basis.term_by_name.values()]

    @cached_property
    def uncertainty(self) -> Uncertainty:
        return self._expand_about(self.terms.centres)[1]

    @cached_property
    def tolerance(self) -> float:
        """The maximum rounding error per term, in displayed response units.

        The terms share the smaller of 0.1% of the response's standard deviation and 2% of the RMS residual.
        """
        response = self.expansion.response
        response_sd = response.sd or response.rms * 1e-9
        rms_residual = 0.0 if self.result.is_exact else self.expansion.rms_residual
        total_tolerance = max(min(response_sd * 1e-3, (rms_residual or response_sd * 1e-3) * 0.02), response_sd * 1e-9)
        return total_tolerance / self.response.display.scale.unit / self.expansion.basis.size

    def _build_terms(self, centred: bool) -> PolynomialTerms:
        scale, centres, max_multipliers = self.predictor.display.scale, [], [1.0]
        for predictor in self.expansion.predictors:
            mean, sd = (predictor.mean - scale.origin) / scale.unit, predictor.sd / scale.unit
            centres.append(round_centre(mean, sd) if centred else 0.0)
            max_distance = abs(mean - centres[-1]) + min(_ACCURATE_RANGE_SD, self.result.n**0.5) * sd
            max_multipliers += [
                math.prod([max_distance] * power) for power in range(1, self.expansion.basis.degree + 1)
            ]
        values = self.coefficients
        if centred:
            values = self._expand_about(centres)[0]
            values = [
                value if abs(value) * multiplier > self.tolerance * 1e-8 else 0.0
                for value, multiplier in zip(values, max_multipliers, strict=True)
            ]
        digits = [
            compute_required_digits(value, max_multiplier, self.tolerance)
            for value, max_multiplier in zip(values, max_multipliers, strict=True)
        ]
        return PolynomialTerms(centres, values, digits)

    @cached_property
    def terms(self) -> PolynomialTerms:
        """The terms as displayed, centred or uncentred."""
        return self._choose_terms(self.keeps_origin)

    def _choose_terms(self, keeps_origin: bool) -> PolynomialTerms:
        """Return the centred terms if the uncentred ones need many digits and centring reduces them."""
        uncentred, basis = self._build_terms(centred=False), self.expansion.basis
        is_short = max(uncentred.digits) <= (_MAX_UNCENTRED_LINE_DIGITS if basis.is_line else _MAX_UNCENTRED_DIGITS)
        if is_short or not basis.intercept:
            return uncentred
        centred = self._build_terms(centred=True)
        needs_centring = (
            max(uncentred.digit_counts) > _MAX_RELIABLE_DIGITS > max(centred.digit_counts[: len(centred.values)])
        )
        prefers_centred = sum(centred.digit_counts) < sum(uncentred.digit_counts) and not keeps_origin
        return centred if needs_centring or prefers_centred else uncentred

    def build_rhs(self, variables: Sequence[Node], full_precision: bool) -> Node:
        # Exported code ignores `keeps_origin`, because centring avoids catastrophic cancellation.
        return (self._choose_terms(False) if full_precision else self.terms).build_expression(variables, full_precision)

    def solve_for_predictor(self) -> str | None:
        """Format a straight line solved for its predictor, or return None if the slope is 0.

        This makes the slope of an x~y fit comparable with that of y~x.
        """
        intercept, slope = self.coefficients
        if not slope:
            return None
        response, scale = self.expansion.response, self.response.display.scale
        max_abs_value = (abs(response.mean - scale.origin) + _ACCURATE_RANGE_SD * response.sd) / scale.unit
        tolerance = self.tolerance * min(abs(1 / slope), 1e300)
        lhs, response_node = (
            variable.transform.build_expression(Name(variable.symbol)) for variable in (self.predictor, self.response)
        )
        line = build_line_expression(1 / slope, -intercept / slope, response_node, tolerance, max_abs_value)
        return f"{SCREEN.format_expression(lhs)} = {SCREEN.format_expression(line)}"
