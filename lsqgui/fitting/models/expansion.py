"""Re-expresses a fitted polynomial about any centre and in any units, in exact arithmetic."""

from collections.abc import Sequence
from functools import cached_property

from lsqgui.data.coordinates import Scale
from lsqgui.fitting.result import Expansion, Uncertainty, VariableSummary
from lsqgui.fitting.solvers.exact import rationals
from lsqgui.fitting.solvers.exact.solution import ExactSolution, build_basis_change
from lsqgui.fitting.solvers.exact.statistics import ExactUncertainty


class ExactExpansion(Expansion):
    """The `Expansion` of an exact `solution`. Each value is rounded once, after the change of basis."""

    def __init__(self, solution: ExactSolution) -> None:
        self._solution, self.basis = solution, solution.basis

    def _summarize_term(self, term: int) -> VariableSummary:
        moments = self._solution.moments
        return VariableSummary(
            rationals.to_float(moments.compute_mean(term)),
            moments.compute_standard_deviation(term),
            moments.compute_standard_deviation(term, centred=False),
        )

    @cached_property
    def predictors(self) -> list[VariableSummary]:
        return [self._summarize_term(1 + k) for k in range(self.basis.predictor_count)]

    @cached_property
    def response(self) -> VariableSummary:
        return self._summarize_term(self._solution.moments.y_index)

    @cached_property
    def rms_residual(self) -> float:
        moments = self._solution.moments
        return rationals.sqrt(moments.compute_sse(self._solution.values) / moments.gram_matrix[0, 0])

    @property
    def centres(self) -> tuple[float, ...]:
        return self._solution.centres

    @property
    def negligible_terms(self) -> frozenset[int]:
        return self._solution.negligible_terms

    def compute_coefficients(self, centres: Sequence[float], x: Scale, y: Scale) -> tuple[list[float], Uncertainty]:
        values, basis_change = list(self._solution.values), None
        if any(centres) or (x, y) != (Scale(), Scale()):
            origin, unit = rationals.from_float(x.origin), rationals.from_float(x.unit)
            basis_change = build_basis_change(
                self.basis, [origin + rationals.from_float(centre) * unit for centre in centres], [unit] * len(centres)
            )
            values = self._solution.transform_coefficients(basis_change)
            values[0] -= rationals.from_float(y.origin)
            values = [value / rationals.from_float(y.unit) for value in values]
            basis_change /= rationals.from_float(y.unit)
        return [rationals.to_float(value) for value in values], ExactUncertainty(self._solution, basis_change)
