"""The basis of a polynomial model, and the evaluation of a fitted polynomial."""

import math
from dataclasses import dataclass

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.fitting.spec import PolynomialModel


@dataclass(frozen=True)
class Basis:
    """A polynomial in one predictor, or a plane in several. Term 0 is always the constant."""

    degree: int = 1
    predictor_count: int = 1
    intercept: bool = True

    @classmethod
    def from_data(cls, data: FitData) -> Basis:
        """Return the basis of the model of `data`, or that of a straight line if the model is not a polynomial."""
        polynomial = data.spec.polynomial or PolynomialModel()
        return cls(polynomial.degree, data.predictor_count, polynomial.intercept)

    @property
    def size(self) -> int:
        return self.degree * self.predictor_count + 1

    @property
    def is_line(self) -> bool:
        return self.degree == self.predictor_count == 1

    @property
    def terms(self) -> range:
        """The terms that are estimated."""
        return range(0 if self.intercept else 1, self.size)

    @property
    def term_by_name(self) -> dict[str, int]:
        """The term index of each estimated coefficient, by name, in display order."""
        if self.is_line:
            return {"ba"[term]: term for term in reversed(self.terms)}
        return {f"c{term}": term for term in self.terms}


@dataclass(frozen=True)
class Polynomial:
    """A polynomial in t = (x − centre)/scale, which avoids cancellation when x has a large offset."""

    degree: int
    centres: tuple[float, ...]
    scales: tuple[float, ...]
    coefficients: Floats

    @property
    def is_straight(self) -> bool:
        return self.degree <= 1

    def standardise(self, *xs: Floats) -> list[Floats]:
        """Return t = (x − centre)/scale for each predictor in `xs`."""
        return [(x - centre) / scale for x, centre, scale in zip(xs, self.centres, self.scales, strict=True)]

    def build_design_matrix(self, *xs: Floats) -> Floats:
        """Return the transposed design matrix at `xs`: one row for each term, one column for each point."""
        rows = [np.ones_like(xs[0])]
        for t in self.standardise(*xs):
            for power in range(self.degree):
                rows.append(rows[-1] * t if power else t)
        return np.array(rows)

    def __call__(self, *xs: Floats) -> Floats:
        total = np.full(len(xs[0]), self.coefficients[0], float)
        with np.errstate(all="ignore"):
            for index, t in enumerate(self.standardise(*xs) if self.degree else ()):
                coefficients = self.coefficients[1 + index * self.degree :][: self.degree]
                value = coefficients[-1] * t
                for coefficient in coefficients[-2::-1]:
                    value += coefficient
                    value *= t
                total += value
        return total

    def slope(self, x: Floats) -> Floats:
        if self.is_straight:
            return np.full(len(x), self.coefficients[1] / self.scales[0] if self.degree else 0.0)
        derivative = np.polyder(self.coefficients[::-1])
        return np.asarray(np.polyval(derivative, *self.standardise(x)) / self.scales[0])

    def find_roots(self, y: float, low: float, high: float) -> list[float]:
        """Return every real x at which a polynomial in one predictor equals `y`, regardless of `low` and `high`."""
        shifted = self.coefficients.copy()
        shifted[0] -= y
        shifted[np.abs(shifted) < 1e-15 * np.abs(shifted).max()] = 0
        # A double root comes back as a pair about 1e-8 apart, perhaps off the real line.
        real_roots = sorted(t.real for t in np.roots(shifted[::-1]) if abs(t.imag) < 1e-7)
        distinct = [t for index, t in enumerate(real_roots) if not index or t - real_roots[index - 1] > 1e-7]
        return [float(self.centres[0] + t * self.scales[0]) for t in distinct]


def build_line(x: float, y: float, slope: float) -> Polynomial:
    """Return the line through (`x`, `y`) with `slope`."""
    return Polynomial(1, (x,), (1.0,), np.array([y, slope]))


def convert_manual_line(manual_line: ManualLine) -> Polynomial:
    """Return `manual_line` as a polynomial."""
    return build_line(manual_line.x1, manual_line.y1, manual_line.slope)


def round_centre(mean: float, sd: float) -> float:
    """Return `mean` rounded at the leading decimal digit of `sd`."""
    return round(mean, -math.floor(math.log10(sd))) + 0.0 if sd else mean
