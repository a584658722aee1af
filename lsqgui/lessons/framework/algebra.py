"""Expression trees for derivations. One tree gives the symbolic form, the numeric form and the value."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Literal

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.plot.mathtext.notation import (
    Fraction,
    MathNode,
    Matrix,
    Parenthesized,
    Row,
    SquareRoot,
    Superscript,
    Symbols,
    Text,
)
from lsqgui.report.numbers import format_number

Value = Floats | float
Operation = Literal["known", "named", "+", "-", "*", "/", "^", "negative", "exp", "ln", "sqrt"]
OPERATIONS: dict[Operation, Callable[..., Any]] = {
    "named": lambda value: value,
    "+": operator.add,
    "-": operator.sub,
    "*": np.dot,
    "/": np.divide,
    "^": lambda base, exponent: np.float64(base) ** exponent,
    "negative": operator.neg,
    "exp": np.exp,
    "ln": np.log,
    "sqrt": np.sqrt,
}
_SUM, _PRODUCT, _POWER, _ATOM = range(4)
"""Precedence levels, lowest first. They determine where parentheses are needed."""
_SIGNS = {"+": "+", "-": "−"}


@dataclass(frozen=True, eq=False)
class Term:
    """A node of an expression tree. Combine terms with + − * / and **, where * is `np.dot`."""

    operation: Operation
    value: Value
    operands: tuple[Term, ...] = ()
    latex: str = ""
    """The symbolic form. If it is empty, the term is rendered from its operands, or as a number."""
    keys: tuple[str, ...] = ()
    """Hover keys: the term is highlighted together with the marks that share one."""
    digits: int = 5
    """Significant digits shown."""
    is_truncated: bool = False
    """Whether `value` holds only the first rows of a longer vector or matrix."""

    def with_keys(self, *keys: str) -> Term:
        """Return a copy with the hover keys replaced by `keys`."""
        return replace(self, keys=keys)

    def __add__(self, other: Term | int) -> Term:
        return _apply_operation("+", self, other)

    def __sub__(self, other: Term | int) -> Term:
        return _apply_operation("-", self, other)

    def __mul__(self, other: Term | int) -> Term:
        return _apply_operation("*", self, other)

    def __truediv__(self, other: Term | int) -> Term:
        return _apply_operation("/", self, other)

    def __pow__(self, other: Term | int) -> Term:
        return _apply_operation("^", self, other)

    def __neg__(self) -> Term:
        return _apply_operation("negative", self)

    @property
    def has_remainder(self) -> bool:
        """Whether the tree has a term that aggregates the points that are not shown individually."""
        return self.latex == r"\cdots" or any(operand.has_remainder for operand in self.operands)

    @property
    def cells(self) -> list[list[str]]:
        """The formatted value, by rows. An entry below 1e-13 times its column's largest is round-off, shown as 0."""
        table = np.atleast_2d(np.transpose(self.value)).T if np.ndim(self.value) < 2 else np.asarray(self.value)
        thresholds = 1e-13 * np.abs(table).max(axis=0)
        rows = [
            [
                format_number(entry if abs(entry) >= threshold else 0.0, self.digits)
                for entry, threshold in zip(row, thresholds, strict=True)
            ]
            for row in table
        ]
        return [*rows, ["⋮"] * len(rows[0])] if self.is_truncated else rows


def make_symbol(latex: str, value: Value, *keys: str, digits: int = 5, is_truncated: bool = False) -> Term:
    """Return a leaf that is rendered as `latex` symbolically and as `value` numerically."""
    return Term("known", value, (), latex, keys, digits, is_truncated)


def make_constant(value: int) -> Term:
    """Return a leaf that is rendered as the integer `value` in both notations."""
    return make_symbol(str(value), value, digits=17)


def name_term(latex: str, term: Term, *keys: str) -> Term:
    """Wrap `term` so that it is rendered as `latex` symbolically, and expanded numerically."""
    return Term("named", term.value, (term,), latex, keys)


def _apply_operation(operation: Operation, *operands: Term | int) -> Term:
    terms = tuple(operand if isinstance(operand, Term) else make_constant(operand) for operand in operands)
    with np.errstate(all="ignore"):
        value = OPERATIONS[operation](*(term.value for term in terms))
    is_truncated = np.ndim(value) > 0 and any(term.is_truncated for term in terms)
    return Term(operation, value, terms, digits=min(term.digits for term in terms), is_truncated=is_truncated)


def exp(term: Term) -> Term:
    return _apply_operation("exp", term)


def ln(term: Term) -> Term:
    return _apply_operation("ln", term)


def sqrt(term: Term) -> Term:
    return _apply_operation("sqrt", term)


def sum_terms(terms: Sequence[Term]) -> Term:
    """Return the sum of `terms`, which must not be empty."""
    return reduce(operator.add, terms)


PI = make_symbol(r"\pi", math.pi)


def _render_operand(term: Term, numeric: bool, min_precedence: int) -> MathNode:
    """Render `term`, in parentheses if its precedence is below `min_precedence`."""
    piece, precedence = _render_term(term, numeric)
    return piece if precedence >= min_precedence else Parenthesized(piece)


def _render_value(term: Term) -> tuple[MathNode, int]:
    if np.ndim(term.value):
        return Matrix(term.cells), _ATOM
    text = term.cells[0][0]
    return Text(text), _SUM if text.startswith("−") else _POWER if "e" in text else _ATOM


def _render_operation(term: Term, numeric: bool) -> tuple[MathNode, int]:
    """Return the layout of `term` without its hover keys, and its precedence."""
    if term.latex and not numeric:
        return Symbols(term.latex), _POWER if term.latex.startswith(r"\sum") else _ATOM
    match term.operation, term.operands:
        case "named", (operand,):
            return _render_term(operand, numeric)
        case "+" | "-", (left, right):
            sign = Symbols(_SIGNS[term.operation], 0.22)
            return Row([_render_operand(left, numeric, _SUM), sign, _render_operand(right, numeric, _PRODUCT)]), _SUM
        case "*", (left, right):
            has_times_sign = numeric and not np.ndim(right.value)
            pieces = _render_operand(left, numeric, _PRODUCT), _render_operand(right, numeric, _PRODUCT)
            return Row([pieces[0], Symbols(r"\times", 0.08) if has_times_sign else Text("\u200a"), pieces[1]]), _PRODUCT
        case "/", (numerator, denominator):
            return Fraction(
                _render_operand(numerator, numeric, _SUM), _render_operand(denominator, numeric, _SUM)
            ), _POWER
        case "^", (base, exponent):
            return Superscript(_render_operand(base, numeric, _ATOM), _render_operand(exponent, numeric, _SUM)), _POWER
        case "negative", (operand,):
            return Row([Symbols("−"), _render_operand(operand, numeric, _PRODUCT)]), _SUM
        case "sqrt", (operand,):
            return SquareRoot(_render_operand(operand, numeric, _SUM)), _POWER
        case "exp" | "ln", (operand,):
            name = Symbols(rf"\mathrm{{{term.operation}}}", 0.06)
            return Row([name, _render_operand(operand, numeric, _ATOM + (term.operation == "exp"))]), _POWER
    return _render_value(term)


def _collect_keys(term: Term) -> tuple[str, ...]:
    return (*term.keys, *(key for operand in term.operands for key in _collect_keys(operand)))


def _render_term(term: Term, numeric: bool) -> tuple[MathNode, int]:
    """Return the layout of `term` and its precedence. A term shown as one symbol takes the keys of its subtree."""
    piece, precedence = _render_operation(term, numeric)
    keys = term.keys if numeric or not term.latex else _collect_keys(term)
    return Row([piece], keys) if keys else piece, precedence


@dataclass(frozen=True)
class Equation:
    """One line of a derivation: `sides` joined by `sign`, with the translated `reason` that justifies it."""

    reason: str
    sides: Sequence[Term]
    sign: Literal["=", r"\approx"] = "="
    """With ≈, the sides need not have equal values."""
    continues: bool = False
    """Whether to omit the first side, because it equals that of the previous equation."""

    def render(self, numeric: bool) -> MathNode:
        """Lay out the equation in symbols, or with numbers substituted if `numeric`.

        In numeric form, a first side that is a single symbol stays symbolic, and the evaluated result is appended.
        """
        first, *others = self.sides
        is_name = first.operation == "known" and self.sign == "=" and others[-1].operation != "known"
        pieces = [Text("    ") if self.continues else _render_term(first, numeric and not is_name)[0]]
        for side in others:
            pieces += [Symbols(self.sign, 0.3), _render_term(side, numeric)[0]]
        if numeric and self.sign == "=" and others[-1].operation != "known":
            pieces += [Symbols("=", 0.3), _render_value(first if is_name else others[-1])[0]]
        return Row(pieces)
