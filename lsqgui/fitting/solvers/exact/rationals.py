"""Helpers for FLINT's rational numbers and matrices, and conversion to and from floats."""

import math
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from lsqgui.arrays import Floats

ZERO, ONE, TWO = fmpq(0), fmpq(1), fmpq(2)
_SQRT_BITS = 256
_PRECISION_LOCK = threading.RLock()


@contextmanager
def lock_precision(bits: int) -> Iterator[None]:
    """Run ball arithmetic at `bits` of precision. FLINT's precision is process-wide, so other threads wait."""
    with _PRECISION_LOCK, ctx.workprec(bits):
        yield


def from_float(value: float) -> fmpq:
    """Return the finite float `value` as an exact rational."""
    return fmpq(*value.as_integer_ratio())


def to_float(value: fmpq) -> float:
    """Return the float nearest to `value`, or ±inf on overflow."""
    try:
        return int(value.p) / int(value.q)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def estimate_exponent(value: fmpq) -> int:
    """Return the binary exponent of the non-zero `value`, to within 1."""
    return int(value.p.bit_length() - value.q.bit_length())


def log(value: fmpq) -> float:
    """Return the natural logarithm of the positive `value`, which may be outside the range of floats."""
    shift = estimate_exponent(value)
    return math.log(to_float(value / TWO**shift)) + shift * math.log(2)


def compute_rational_sqrt(value: fmpq) -> fmpq:
    """Return the square root of `value` to about 256 bits, or 0 if `value` is negative."""
    if value <= 0:
        return ZERO
    scale = TWO ** (_SQRT_BITS - estimate_exponent(value) // 2)
    return fmpq((value * scale * scale).floor().isqrt()) / scale


def sqrt(value: fmpq) -> float:
    """Return the square root of `value` as a float, even if `value` is outside the range of floats."""
    return to_float(compute_rational_sqrt(value))


def build_matrix(rows: Sequence[Sequence[fmpq]]) -> fmpq_mat:
    """Return the matrix with the given `rows`, of which there may be none."""
    return fmpq_mat(len(rows), len(rows[0]) if rows else 0, [entry for row in rows for entry in row])


def build_column(entries: Iterable[fmpq]) -> fmpq_mat:
    """Return `entries` as an n×1 matrix."""
    return build_matrix([[entry] for entry in entries])


def extract_submatrix(source: fmpq_mat, rows: Sequence[int], columns: Sequence[int]) -> fmpq_mat:
    """Return the submatrix of `source` at the indices `rows` and `columns`."""
    return fmpq_mat(len(rows), len(columns), [source[i, j] for i in rows for j in columns])


def dot(left: Iterable[fmpq], right: Iterable[fmpq]) -> fmpq:
    """Return the inner product of `left` and `right`."""
    return sum((a * b for a, b in zip(left, right, strict=True)), ZERO)


def to_float_array(source: fmpq_mat) -> Floats:
    """Return `source` as a two-dimensional array of the nearest floats."""
    return np.array([to_float(entry) for entry in source.entries()]).reshape(source.nrows(), source.ncols())


def invert_matrix(source: fmpq_mat) -> fmpq_mat:
    """Return the inverse of the non-singular `source`, accurate to hundreds of bits at any condition number.

    Exact entries grow with the matrix size, so above 4×4 this uses ball arithmetic.
    """
    size = source.nrows()
    if size <= 4:
        return source.inv()
    balls, bits = [], 128
    for _attempt in range(2):
        while True:
            try:
                with lock_precision(bits):
                    balls = arb_mat(source).inv().entries()
                break
            except ZeroDivisionError:
                bits *= 2
        # The first precision that succeeds covers the condition number; a change of basis may lose as many bits.
        bits = 2 * bits + 256
    return fmpq_mat(size, size, [_get_midpoint(ball) for ball in balls])


def _get_midpoint(ball: arb) -> fmpq:
    if ball.contains(0):
        return ZERO
    mantissa, exponent = ball.mid().man_exp()
    return TWO ** int(exponent) * mantissa


def compute_cholesky_factor(source: fmpq_mat) -> Floats:
    """Return the lower Cholesky factor L, with L·Lᵀ = `source`, of a positive semi-definite matrix.

    It is computed at 600 bits, so `source` may be ill-conditioned. A zero pivot gives a zero column.
    """
    size = source.nrows()
    factor = np.zeros((size, size))
    with lock_precision(600):
        schur_complement = arb_mat(source)
        for j in range(size):
            if schur_complement[j, j] > arb(source[j, j]) * arb(2) ** -200:
                factor_column = arb_mat([[schur_complement[i, j]] for i in range(size)]) / schur_complement[j, j].sqrt()
                schur_complement = (schur_complement - factor_column * factor_column.transpose()).mid()
                factor[j:, j] = [float(entry) for entry in factor_column.entries()[j:]]
    return factor
