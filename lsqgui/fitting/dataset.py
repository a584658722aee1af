"""The data of one fit, as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from lsqgui.data.points import Points, PointStatus, are_finite, classify_weights


@dataclass(frozen=True)
class Variable:
    """Metadata of a predictor or the response."""

    name: str
    kind: Literal["number", "date", "time"] = "number"
    """A date is in days since 1970-01-01 UTC, and a time in days."""
    has_sigma: bool = False
    is_sigma_relative: bool = False
    """Its σ is a fraction of its value, so that of a new observation scales with the prediction."""
    constant_sigma: float | None = None
    """Its σ, if that was stated once for all points."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """The points of one fit, with the metadata of their variables."""

    points: Points
    """Untransformed, with absolute σ."""
    predictors: tuple[Variable, ...]
    response: Variable

    @classmethod
    def from_arrays(
        cls,
        xs: Sequence[ArrayLike],
        y: ArrayLike,
        weights: ArrayLike | None = None,
        sigma_x: ArrayLike | None = None,
        sigma_y: ArrayLike | None = None,
    ) -> Dataset:
        """Return a copy of the predictors `xs` and the response `y`. A point with a non-finite value is skipped."""
        y = np.array(y, float)
        arrays = tuple(np.array(x, float) for x in xs)
        weights, sigma_x, sigma_y = (
            None if values is None else np.broadcast_to(values, y.shape).astype(float)
            for values in (weights, sigma_x, sigma_y)
        )
        status = classify_weights(weights, len(y))
        status[~are_finite([*arrays, y, *(sigma for sigma in (sigma_x, sigma_y) if sigma is not None)])] = (
            PointStatus.MISSING
        )
        predictors = [Variable("x" if len(arrays) == 1 else f"x{index + 1}") for index in range(len(arrays))]
        predictors[0] = replace(predictors[0], has_sigma=sigma_x is not None)
        response = Variable("y", has_sigma=sigma_y is not None)
        return cls(Points(arrays, y, status, weights, sigma_x, sigma_y), tuple(predictors), response)

    def drop_sigma_x(self) -> Dataset:
        """Return a copy in which x is exact."""
        first, *others = self.predictors
        predictors = Variable(first.name, first.kind), *others
        return replace(self, points=replace(self.points, sigma_x=None), predictors=predictors)
