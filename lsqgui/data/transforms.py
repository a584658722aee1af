"""Axis transforms that linearize a model, such as ln y or 1/x."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.expressions import tree
from lsqgui.expressions.tree import Call, Node, Number, Power, build_literal

TransformFunction = Literal["none", "ln", "log10", "inverse", "square", "sqrt"]


class _FunctionDefinition(NamedTuple):
    forward: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    derivative: Callable[[Floats], Floats]
    build_node: Callable[[Node], Node]
    build_inverse_node: Callable[[Node], Node]


def _invert_sqrt(values: Floats) -> Floats:
    return np.where(values >= 0, values * values, np.nan)


def _build_square(node: Node) -> Node:
    return Power(node, tree.TWO)


_build_sqrt, _build_reciprocal = partial(Call, "sqrt"), partial(tree.build_quotient, tree.ONE)
_DEFINITIONS: dict[TransformFunction, _FunctionDefinition] = {
    "none": _FunctionDefinition(np.asarray, np.asarray, np.ones_like, lambda node: node, lambda node: node),
    "ln": _FunctionDefinition(np.log, np.exp, np.reciprocal, partial(Call, "ln"), partial(Call, "exp")),
    "log10": _FunctionDefinition(
        np.log10,
        lambda v: 10.0**v,
        lambda v: 1 / (v * np.log(10)),
        partial(Call, "log10"),
        partial(Power, Number("10")),
    ),
    "inverse": _FunctionDefinition(
        np.reciprocal, np.reciprocal, lambda v: 1 / (v * v), _build_reciprocal, _build_reciprocal
    ),
    "square": _FunctionDefinition(np.square, np.sqrt, lambda v: 2 * v, _build_square, _build_sqrt),
    "sqrt": _FunctionDefinition(np.sqrt, _invert_sqrt, lambda v: 0.5 / np.sqrt(v), _build_sqrt, _build_square),
}


@dataclass(frozen=True)
class Transform:
    """The map v ↦ function(scale·v + offset). Outside the function's domain the result is not finite."""

    function: TransformFunction = "none"
    scale: float = 1.0
    offset: float = 0.0

    def __post_init__(self) -> None:
        if not self.scale:
            raise ValueError(f"scale must be non-zero, got {self.scale}")

    @property
    def has_affine_part(self) -> bool:
        """Whether the affine part, scale·v + offset, differs from the identity."""
        return (self.scale, self.offset) != (1.0, 0.0)

    @property
    def is_identity(self) -> bool:
        return self.function == "none" and not self.has_affine_part

    def build_affine_expression(self, value: Node) -> Node:
        """Return the syntax tree of scale·`value` + offset."""
        scaled = value if self.scale == 1 else tree.build_sum((1, tree.build_product(build_literal(self.scale), value)))
        return tree.build_sum((1, scaled), (1, build_literal(self.offset))) if self.offset else scaled

    def build_expression(self, value: Node) -> Node:
        """Return the syntax tree of the transform of `value`."""
        return _DEFINITIONS[self.function].build_node(self.build_affine_expression(value))

    def build_inverse_expression(self, transformed: Node, negative_root: bool) -> Node:
        """Return the syntax tree of the inverse transform. `negative_root` selects the negative root of a square."""
        argument = _DEFINITIONS[self.function].build_inverse_node(transformed)
        terms = [(-1 if negative_root else 1, argument)]
        shifted = tree.build_sum(*terms, (-1, build_literal(self.offset))) if self.offset else tree.build_sum(*terms)
        return shifted if self.scale == 1 else tree.build_quotient(shifted, build_literal(self.scale))

    def apply_affine(self, raw: Floats) -> Floats:
        """Return scale·`raw` + offset."""
        return raw * self.scale + self.offset if self.has_affine_part else raw

    def apply(self, raw: Floats) -> Floats:
        """Return function(scale·`raw` + offset)."""
        with np.errstate(all="ignore"):
            return _DEFINITIONS[self.function].forward(self.apply_affine(raw))

    def apply_inverse(self, transformed: Floats, reference: Floats | None = None) -> Floats:
        """Return the inverse transform of `transformed`. A square takes the branch of the raw values `reference`."""
        with np.errstate(all="ignore"):
            argument = _DEFINITIONS[self.function].inverse(transformed)
            if self.function == "square" and reference is not None:
                argument = np.copysign(argument, self.apply_affine(reference))
            return (argument - self.offset) / self.scale

    def propagate_sigma(self, raw: Floats, sigma: Floats) -> Floats:
        """Return `sigma` times the absolute derivative at `raw`. A negative σ stays negative, so it can be reported."""
        if self.is_identity:
            return sigma
        with np.errstate(all="ignore"):
            return sigma * np.abs(_DEFINITIONS[self.function].derivative(self.apply_affine(raw)) * self.scale)
