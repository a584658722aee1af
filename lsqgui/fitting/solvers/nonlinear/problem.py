"""A weighted nonlinear least-squares problem, with its residuals and Jacobian."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lsqgui import progress
from lsqgui.arrays import Floats, Indices
from lsqgui.expressions.evaluation import Value, differentiate
from lsqgui.fitting.models.formula import Formula

_BLOCK_SIZE = 1 << 15
_MAX_PROJECTION_ITERATIONS = 30


def zero_nonfinite(values: Floats) -> Floats:
    """Return `values` with NaN and ±inf set to 0, so that an undefined derivative, as of √x at 0, has no effect."""
    return values if np.isfinite(values.sum()) else np.where(np.isfinite(values), values, 0.0)


@dataclass(frozen=True)
class Problem:
    """Minimize Σ(`sqrt_weights`·(`y` − `formula`(`xs`)))². `xs` has one array for each predictor."""

    formula: Formula
    xs: tuple[Floats, ...]
    y: Floats
    sqrt_weights: Floats | None = None
    sigma_x: Floats | None = None
    """The σ of the first predictor. If it is given, `sqrt_weights` is 1/σy, or None if y is exact."""

    def __len__(self) -> int:
        return len(self.y)

    def select_rows(self, rows: Indices | slice) -> Problem:
        """Return the problem restricted to `rows`."""
        sqrt_weights, sigma_x = (
            None if column is None else column[rows] for column in (self.sqrt_weights, self.sigma_x)
        )
        return replace(
            self, xs=tuple(x[rows] for x in self.xs), y=self.y[rows], sqrt_weights=sqrt_weights, sigma_x=sigma_x
        )

    def iterate_blocks(self) -> Iterator[Problem]:
        """Return consecutive row blocks that fit the CPU cache, reporting progress between them."""
        return (
            iter([self])
            if len(self) <= _BLOCK_SIZE
            else map(self.select_rows, progress.iterate_blocks(len(self), _BLOCK_SIZE))
        )

    def compute_gram_matrix(self, parameters: Floats) -> Floats:
        """Return [J r]ᵀW[J r] at `parameters`, for the Jacobian J, the residuals r and the weights W."""
        jacobians = (block.compute_full_augmented_jacobian(parameters) for block in self.iterate_blocks())
        return np.asarray(np.sum([np.vecdot(jacobian[:, None], jacobian) for jacobian in jacobians], axis=0))

    def bind_variables(self, parameters: Floats) -> dict[str, Value]:
        """Return the value of each name in the formula.

        `parameters` has one row for each parameter. If it also has one column for each candidate, the formula evaluates
        to the shape (candidates, points).
        """
        parameter_rows = parameters if parameters.ndim == 1 else parameters[..., None]
        return dict(zip((*self.formula.parameters, *self.formula.predictors), (*parameter_rows, *self.xs), strict=True))

    def compute_augmented_jacobian(self, parameters: Floats, names: Sequence[str]) -> Floats:
        """Return the weighted [J r]ᵀ at `parameters`, ignoring `sigma_x`.

        It has one row of the Jacobian for each parameter in `names`, then a row of residuals y − ŷ. If `parameters` has
        one column for each candidate, the shape is (candidates, len(`names`) + 1, points).
        """
        fitted, partials = differentiate(self.formula.node, self.bind_variables(parameters), names)
        augmented_jacobian = np.empty((*parameters.shape[1:], len(names) + 1, len(self)))
        for index, name in enumerate(names):
            augmented_jacobian[..., index, :] = partials[name]
        augmented_jacobian[..., :-1, :] = zero_nonfinite(augmented_jacobian[..., :-1, :])
        np.subtract(self.y, fitted, out=augmented_jacobian[..., -1, :])
        if self.sqrt_weights is not None:
            augmented_jacobian *= self.sqrt_weights
        return augmented_jacobian

    def compute_full_augmented_jacobian(self, parameters: Floats) -> Floats:
        """Return the weighted [J r]ᵀ at `parameters`, with the Jacobian for all of them.

        With `sigma_x` this is orthogonal distance regression: each point is projected onto the curve, and weighted by
        the reciprocal of its effective variance σy² + (slope·σx)².
        """
        if self.sigma_x is None:
            return self.compute_augmented_jacobian(parameters, self.formula.parameters)
        predictor, x = self.formula.predictors[0], self.xs[0]
        variance_y = 0.0 if self.sqrt_weights is None else self.sqrt_weights**-2
        x_shift, bindings = np.zeros(len(self)), self.bind_variables(parameters)
        for iteration in range(_MAX_PROJECTION_ITERATIONS):
            fitted, partials = differentiate(self.formula.node, bindings | {predictor: x + x_shift}, [predictor])
            slope = zero_nonfinite(partials.get(predictor, 0.0) * np.ones(len(self)))
            residuals, effective_variance = self.y - fitted + slope * x_shift, variance_y + (slope * self.sigma_x) ** 2
            x_shift, previous_shift = self.sigma_x**2 * slope * residuals / effective_variance, x_shift
            if (np.abs(x_shift - previous_shift) <= 1e-10 * self.sigma_x).all():
                break
            if iteration > 3:  # at high curvature the undamped iteration oscillates
                x_shift = (x_shift + previous_shift) / 2
        projected_problem = Problem(
            self.formula, (x + x_shift, *self.xs[1:]), self.y + slope * x_shift, effective_variance**-0.5
        )
        return projected_problem.compute_augmented_jacobian(parameters, self.formula.parameters)
