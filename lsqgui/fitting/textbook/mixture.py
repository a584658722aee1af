"""Synthetic spectral unmixing: three nonnegative fractions that sum to 1, drawn on a ternary diagram."""

from itertools import combinations

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.fitting.textbook.loss_surface import UNIT_CIRCLE

WAVELENGTHS = np.arange(400.0, 701, 7.5)
PURE_SPECTRA = np.exp(-(((WAVELENGTHS[:, None] - [470, 550, 630]) / 55) ** 2))
# The second fraction is negative, so that its nonnegativity constraint is active.
MEASURED_SPECTRUM = PURE_SPECTRA @ [0.7, -0.14, 0.44] + 0.015 * np.random.default_rng(3).standard_normal(
    len(WAVELENGTHS)
)
VERTICES = np.array([[0.0, 0.0], [0.5, np.sqrt(0.75)], [1.0, 0.0]])
"""The position of each pure spectrum in the ternary diagram."""
_TO_BARYCENTRIC = np.linalg.inv(np.vstack([VERTICES.T, np.ones(3)]))


def compute_loss(fractions: Floats) -> float:
    """Return the sum of squared differences between the measured spectrum and the mixture with `fractions`."""
    return float(np.sum((MEASURED_SPECTRUM - PURE_SPECTRA @ fractions) ** 2))


def _minimize_on_boundary(columns: Floats, target: Floats) -> Floats:
    """Return the fractions c on the simplex boundary that minimize |`columns`·c − `target`|."""
    candidates = []
    for start, end in combinations(np.eye(3), 2):
        direction = columns @ (end - start)
        candidates.append(
            start + (end - start) * np.clip(direction @ (target - columns @ start) / (direction @ direction), 0, 1)
        )
    return np.asarray(min(candidates, key=lambda fractions: float(np.linalg.norm(columns @ fractions - target))))


def compute_fractions(x: float, y: float) -> Floats:
    """Return the barycentric coordinates of the point of the triangle nearest to (`x`, `y`)."""
    fractions = _TO_BARYCENTRIC @ [x, y, 1.0]
    return fractions if fractions.min() >= 0 else _minimize_on_boundary(VERTICES.T, np.array([x, y]))


_DESIGN = PURE_SPECTRA @ _TO_BARYCENTRIC[:, :2]
_CENTER = np.linalg.lstsq(_DESIGN, MEASURED_SPECTRUM - PURE_SPECTRA @ _TO_BARYCENTRIC[:, 2])[0]
_UNIT_CONTOUR = np.linalg.solve(np.linalg.qr(_DESIGN)[1], [UNIT_CIRCLE.real, UNIT_CIRCLE.imag])
SUM_TO_ONE_SOLUTION = _TO_BARYCENTRIC @ np.append(_CENTER, 1)
"""The least-squares fractions that sum to 1 but may be negative."""
CONSTRAINED_SOLUTION = _minimize_on_boundary(PURE_SPECTRA, MEASURED_SPECTRUM)
"""The least-squares fractions that sum to 1 and are nonnegative."""


def compute_contour(level: float) -> Floats:
    """Return the ellipse on which the loss equals `level`, as rows of diagram coordinates."""
    return np.asarray(_CENTER + np.sqrt(max(level - compute_loss(SUM_TO_ONE_SOLUTION), 0)) * _UNIT_CONTOUR.T)
