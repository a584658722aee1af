"""The pseudoinverse, the projection onto the column space, and orthographic 3D projection."""

from dataclasses import dataclass

import numpy as np
from flint import fmpq_mat

from lsqgui.arrays import Floats
from lsqgui.fitting.solvers.exact import rationals
from lsqgui.fitting.solvers.exact.moments import Moments


def compute_pseudo_inverse(normal: fmpq_mat) -> tuple[fmpq_mat, int]:
    """Return the Moore–Penrose inverse of the symmetric matrix `normal`, and its rank."""
    echelon, rank = normal.rref()
    size = normal.nrows()
    if rank == size:
        return rationals.invert_matrix(normal), rank
    row_basis = rationals.extract_submatrix(echelon, range(rank), range(size))
    return row_basis.transpose() * (row_basis * normal * row_basis.transpose()).inv() * row_basis, rank


@dataclass(frozen=True)
class OrthonormalCoordinates:
    """The n-vectors 1, x and y in an orthonormal basis of their span. The first two axes span 1 and x."""

    one: Floats
    x: Floats
    y: Floats
    mean_x: float

    @classmethod
    def from_moments(cls, moments: Moments) -> OrthonormalCoordinates:
        """Take the coordinates from the triangular factor of the Gram matrix of 1, x and y."""
        one, x, y = rationals.compute_cholesky_factor(moments.gram_matrix)
        return cls(one, x, y, rationals.to_float(moments.compute_mean(1)))

    @property
    def rank(self) -> int:
        """The rank of X = [x 1]."""
        return 2 if self.x[1] else 1

    @staticmethod
    def project(vector: Floats) -> Floats:
        """Return the orthogonal projection of `vector` onto the span of 1 and x."""
        return np.append(vector[:2], 0.0)

    def compute_hat_matrix(self, x: Floats) -> Floats:
        """Return the submatrix of P = X(XᵀX)⁻¹Xᵀ for the points at `x`."""
        normalized_x = (x - self.mean_x) / self.x[1] if self.x[1] else np.zeros_like(x)
        return np.asarray(1 / self.one[0] ** 2 + np.outer(normalized_x, normalized_x))


def project_to_screen(vectors: Floats, azimuth: float, elevation: float) -> Floats:
    """Project rows of 3D `vectors` orthographically to 2D. The third axis points up; angles are in degrees."""
    azimuth, elevation = np.radians([azimuth, elevation])
    right = [np.cos(azimuth), -np.sin(azimuth), 0.0]
    up = [np.sin(azimuth) * np.sin(elevation), np.cos(azimuth) * np.sin(elevation), np.cos(elevation)]
    return np.asarray(vectors @ np.array([right, up]).T)


def unproject_to_plane(screen_x: float, screen_y: float, azimuth: float, elevation: float) -> Floats:
    """Invert `project_to_screen` for a vector whose third coordinate is 0. `elevation` must be nonzero."""
    azimuth, elevation = np.radians([azimuth, elevation])
    depth = screen_y / np.sin(elevation)
    return np.array(
        [
            screen_x * np.cos(azimuth) + depth * np.sin(azimuth),
            depth * np.cos(azimuth) - screen_x * np.sin(azimuth),
            0.0,
        ]
    )
