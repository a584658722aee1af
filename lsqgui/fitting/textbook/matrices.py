"""The matrices of a linear least-squares problem, computed exactly and rounded to floats."""

from dataclasses import dataclass

from lsqgui.arrays import Floats
from lsqgui.data.points import Points
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.incremental import sufficient_statistics
from lsqgui.fitting.models.polynomial import Basis
from lsqgui.fitting.solvers.exact import rationals
from lsqgui.fitting.solvers.exact.statistics import compute_design_condition
from lsqgui.fitting.textbook.linear_algebra import compute_pseudo_inverse


@dataclass(frozen=True)
class LinearModelMatrices:
    """The design matrix X, the normal equations XᵀWXc = XᵀWy, and their minimum-norm solution."""

    names: list[str]
    is_weighted: bool
    design: Floats
    """The rows of X for a subset of the points."""
    generalized_inverse: Floats
    """The columns of the generalized inverse X# = (XᵀWX)⁺XᵀW for the same points."""
    normal: Floats
    rhs: Floats
    """XᵀWy."""
    inverse: Floats
    """(XᵀWX)⁺."""
    solution: Floats
    rank: int
    condition: float | None
    """The condition number of √W·X, or None if X is rank deficient."""

    @classmethod
    def from_series_data(cls, sample: FitData, some: Points) -> LinearModelMatrices | None:
        """None if the model has no such matrices."""
        basis, weighting = Basis.from_data(sample), sufficient_statistics.choose_weighting(sample, "sigma_y")
        if (
            sample.spec.formula
            or sufficient_statistics.validate_weights(sample, weighting, basis.degree)
            or not basis.term_by_name
        ):
            return None
        moments, terms = (
            sufficient_statistics.get_moments(sample, weighting, basis.degree),
            list(basis.term_by_name.values()),
        )
        normal, right = (
            rationals.extract_submatrix(moments.gram_matrix, terms, terms),
            rationals.extract_submatrix(moments.gram_matrix, terms, [moments.y_index]),
        )
        inverse, rank = compute_pseudo_inverse(normal)
        rows = zip(*(map(rationals.from_float, x.tolist()) for x in some.xs), strict=True)
        design = [[xs[0] ** term if len(xs) == 1 else (rationals.ONE, *xs)[term] for term in terms] for xs in rows]
        weights = sufficient_statistics.compute_weights(some, weighting)
        weighted = design
        if weights is not None:
            weighted = [
                [rationals.from_float(w) * entry for entry in row]
                for w, row in zip(weights.tolist(), design, strict=True)
            ]
        sharp = inverse * rationals.build_matrix(weighted).transpose()
        floats = map(
            rationals.to_float_array, (rationals.build_matrix(design), sharp, normal, right, inverse, inverse * right)
        )
        own_condition = compute_design_condition(normal, scaled=False) if rank == len(terms) else None
        return cls(list(basis.term_by_name), weights is not None, *floats, rank, own_condition)  # type: ignore[arg-type, call-arg]
