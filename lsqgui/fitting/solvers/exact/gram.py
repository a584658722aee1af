"""Exact Gram matrices of floating-point data.

Each float is split into signed 20-bit digits. Over fewer than 2¹⁵ rows, each sum of products of digits is an integer
below 2⁵³, so a floating-point matrix product computes it exactly.
"""

import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from flint import fmpq_mat, fmpz_mat

from lsqgui import progress
from lsqgui.arrays import Floats, Indices, RowSelector
from lsqgui.fitting.solvers.exact import rationals

_DIGIT_BITS = 20
_BASE = float(1 << _DIGIT_BITS)
_BLOCK_SIZE = 24_000
_MAX_RATIONAL_ROWS = 24  # up to this row count, rational arithmetic is faster
_MAX_EXPONENT_SPAN = 700  # bits between a column's largest and smallest value; more would underflow
_MAX_DIGITS_PER_VALUE = (_MAX_EXPONENT_SPAN + 53) // _DIGIT_BITS + 2
_MAX_TOTAL_DIGITS = 1000
_SPARE_BITS = 3 * _DIGIT_BITS - 1 - 53
"""Floats whose binary exponents differ by at most this fit in three digits."""


def compute_gram_matrix(xs: Sequence[Floats], degree: int, y: Floats, weights: Floats | None = None) -> fmpq_mat:
    """Return AᵀWA exactly, where W is the diagonal matrix of `weights`.

    The columns of A are 1, each of `xs` or the powers of a single x up to `degree`, and `y`.
    """
    term_count = len(xs) * degree + 2
    # Σxⁱxʲ depends only on i + j, so a polynomial needs only the rows of 1, of the highest power and of y.
    term_indices = [0, degree, term_count - 1] if degree > 1 else list(range(term_count))

    def compute_block(rows: RowSelector) -> fmpq_mat:
        columns, block_weights = [x[rows] for x in (*xs, y)], None if weights is None else weights[rows]
        method = _compute_with_digits if _can_use_digits(columns, degree, block_weights) else _compute_with_rationals
        return method(columns, degree, block_weights, term_indices)

    if degree > 2 and len(y) > _BLOCK_SIZE:
        block_sums = progress.map_parallel(compute_block, list(_group_rows_by_magnitude(xs[0])))
    else:
        block_sums = map(compute_block, progress.iterate_blocks(len(y), _BLOCK_SIZE))
    total = sum(block_sums, fmpq_mat(len(term_indices), term_count))
    if degree <= 1:
        return total
    constant_row, highest_power_row, y_row = total.tolist()
    power_sums = constant_row[:degree] + highest_power_row[:-1]
    return rationals.build_matrix([*([*power_sums[k : k + degree + 1], y_row[k]] for k in range(degree + 1)), y_row])


def _group_rows_by_magnitude(x: Floats) -> Iterator[Indices]:
    """Yield blocks of row indices with similar exponents of `x`, since the cost is quadratic in the digit count."""
    exponents = np.frexp(x)[1]
    bands = (exponents.max() - exponents) // (_SPARE_BITS + 1)
    for band in np.flatnonzero(np.bincount(bands)):
        rows = np.flatnonzero(bands == band)
        yield from (rows[block] for block in progress.iterate_slices(len(rows), _BLOCK_SIZE))


def _compute_with_rationals(
    columns: list[Floats], degree: int, weights: Floats | None, term_indices: list[int]
) -> fmpq_mat:
    """Return the rows `term_indices` of the Gram matrix, in rational arithmetic."""
    values = zip(*(map(rationals.from_float, column.tolist()) for column in columns), strict=True)
    rows = [[rationals.ONE, *(x**power for x in xs for power in range(1, degree + 1)), y] for *xs, y in values]
    factors = [rationals.ONE] * len(rows) if weights is None else map(rationals.from_float, weights.tolist())
    weighted = rationals.build_matrix(
        [[w * row[k] for k in term_indices] for w, row in zip(factors, rows, strict=True)]
    )
    return weighted.transpose() * rationals.build_matrix(rows)


def _compute_exponent_span(column: Floats) -> int:
    """Return the difference in binary exponent between the largest and the smallest non-zero magnitude in `column`."""
    magnitudes = np.abs(column)
    largest = magnitudes.max()
    return (
        math.frexp(largest)[1]
        - math.frexp(magnitudes.min() or magnitudes.min(initial=largest, where=magnitudes > 0))[1]
    )


def _can_use_digits(columns: list[Floats], degree: int, weights: Floats | None) -> bool:
    if len(columns[0]) <= _MAX_RATIONAL_ROWS:
        return False
    spans = [_compute_exponent_span(column) for column in (columns if weights is None else [*columns, weights])]
    digits_of_powers = (spans[0] + 53) / _DIGIT_BITS * degree * (degree + 1) / 2
    return max(spans) <= _MAX_EXPONENT_SPAN and digits_of_powers <= _MAX_TOTAL_DIGITS


@dataclass(frozen=True)
class _Digits:
    """A column whose i-th value is Σₖ digits[k, i]·2^(20k + exponent), each digit within ±2¹⁹."""

    digits: Floats
    exponent: int

    @classmethod
    def from_floats(cls, column: Floats) -> _Digits:
        exponent = math.frexp(max(column.max(), -column.min()))[1] - (_DIGIT_BITS - 1)
        # Two steps, since 2^-exponent itself may be out of range.
        remainder = column * 2.0 ** -(exponent // 2)
        remainder *= 2.0 ** (exponent // 2 - exponent)
        digits, count = np.empty((_MAX_DIGITS_PER_VALUE, len(column))), 0  # rows that are never written cost nothing
        while True:
            count += 1
            remainder -= np.rint(remainder, out=digits[-count])
            if not (remainder[0] or (remainder != 0).any()):
                return cls(digits[-count:], exponent - _DIGIT_BITS * (count - 1))
            remainder *= _BASE

    def multiply(self, other: _Digits, product: Floats) -> _Digits:
        """Return the elementwise product with `other`, stored in `product`, which has the digit count of both."""
        left, right, scratch = self.digits, other.digits[::-1], np.empty(product.shape[1])
        product[0] = 0
        for position in range(len(product) - 1):
            low = max(0, position + 1 - len(right))
            high = min(len(left), position + 1)
            shift = len(right) - 1 - position
            digit, carry = product[position], product[position + 1]
            digit += np.einsum("ij,ij->j", left[low:high], right[low + shift : high + shift], out=scratch)
            np.rint(np.multiply(digit, 1 / _BASE, out=scratch), out=carry)
            digit -= np.multiply(carry, _BASE, out=scratch)
        return _Digits(product, self.exponent + other.exponent)


class _DigitMatrix:
    """The terms of a design matrix, with all their digits in one preallocated array."""

    def __init__(self, digit_count: int, row_count: int) -> None:
        self.digits, self.terms, self._used_digit_count = np.empty((digit_count, row_count)), list[_Digits](), 0

    def append(self, column: _Digits, multiplier: _Digits | None = None) -> None:
        """Append the term `column`, or its elementwise product with `multiplier`."""
        start = self._used_digit_count
        self._used_digit_count = (
            self._used_digit_count + len(column.digits) + (len(multiplier.digits) if multiplier else 0)
        )
        destination = self.digits[start : self._used_digit_count]
        if not multiplier:
            destination[:] = column.digits
        self.terms.append(
            column.multiply(multiplier, destination) if multiplier else _Digits(destination, column.exponent)
        )

    def build_radix_matrix(self) -> fmpz_mat:
        """Return the matrix of powers of 2²⁰ that combines the rows of `digits` into the terms."""
        radix_matrix, start = fmpz_mat(len(self.terms), len(self.digits)), 0
        for row, term in enumerate(self.terms):
            for position in range(len(term.digits)):
                radix_matrix[row, start + position] = 1 << (_DIGIT_BITS * position)
            start += len(term.digits)
        return radix_matrix


def _build_design_matrix(columns: list[Floats], degree: int) -> _DigitMatrix:
    *xs, y = map(_Digits.from_floats, columns)
    row_count = len(columns[0])
    design = _DigitMatrix(1 + sum(len(x.digits) for x in xs) * degree * (degree + 1) // 2 + len(y.digits), row_count)
    design.append(_Digits(np.ones((1, row_count)), 0))
    for x in xs:
        design.append(x)
        for _power in range(1, degree):
            design.append(design.terms[-1], x)
    design.append(y)
    return design


def _compute_with_digits(
    columns: list[Floats], degree: int, weights: Floats | None, term_indices: list[int]
) -> fmpq_mat:
    """Return the rows `term_indices` of the Gram matrix, by a floating-point product of digit matrices."""
    left = right = _build_design_matrix(columns, degree)
    if weights is not None or len(term_indices) < len(right.terms):
        weight_digits = None if weights is None else _Digits.from_floats(weights)
        terms = [right.terms[k] for k in term_indices]
        left = _DigitMatrix(
            sum(len(term.digits) + (len(weight_digits.digits) if weight_digits else 0) for term in terms),
            len(columns[0]),
        )
        for term in terms:
            left.append(term, weight_digits)
    digit_sums = fmpz_mat((left.digits @ right.digits.T).astype(np.int64).tolist())
    integer_sums = left.build_radix_matrix() * digit_sums * right.build_radix_matrix().transpose()
    scales = [
        rationals.TWO ** (left_term.exponent + right_term.exponent)
        for left_term in left.terms
        for right_term in right.terms
    ]
    return fmpq_mat(
        len(left.terms), len(right.terms), list(map(operator.mul, integer_sums.entries(), scales, strict=False))
    )
