"""Ranks the named models and low-degree polynomials by AICc."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from lsqgui.analysis.diagnostics import check_centre_in_range
from lsqgui.fitting.fit_data import ArrayData, FitData
from lsqgui.fitting.methods import Y_ON_X
from lsqgui.fitting.models.named import MODELS
from lsqgui.fitting.result import FitFailure, FitResult
from lsqgui.fitting.spec import FitSpec, FormulaModel, PolynomialModel
from lsqgui.i18n import Message

MAX_POINT_COUNT = 500
_DEGREES = (1, 2, 3)


@dataclass(frozen=True)
class CandidateFit:
    """A candidate model's fit to `data`."""

    data: FitData
    result: FitResult | FitFailure

    @property
    def exclusion_reasons(self) -> list[Message]:
        """The reasons why this fit is not ranked, other than too few points."""
        if isinstance(self.result, FitFailure):
            return [self.result]
        return [
            *self.result.warnings,
            *(diagnostic.message for diagnostic in check_centre_in_range(self.data, self.result)),
        ]

    @property
    def aicc(self) -> float:
        """The corrected Akaike information criterion; infinite if undefined. An estimated variance is a parameter."""
        result = self.result
        if isinstance(result, FitFailure) or self.exclusion_reasons:
            return math.inf
        parameter_count = result.n - result.dof + (not result.absolute_sigma)
        log_likelihood = result.statistics.compute_log_likelihood(known_sigma=result.absolute_sigma)
        if result.n <= parameter_count + 1:
            return math.inf
        if result.is_exact and not result.absolute_sigma:
            return -1e300 / parameter_count  # among exact fits, the fewest parameters rank first
        return 2 * parameter_count * result.n / (result.n - parameter_count - 1) - 2 * (log_likelihood or 0.0)


def list_candidate_models(data: FitData) -> list[FitSpec]:
    """Return a spec for each candidate model, with the transforms of `data`."""
    base = FitSpec(transform_x=data.spec.transform_x, transform_y=data.spec.transform_y)
    return [
        *(replace(base, model=PolynomialModel(degree)) for degree in _DEGREES),
        *(replace(base, model=FormulaModel(key)) for key in MODELS),
    ]


def fit_candidates(data: FitData) -> Iterator[CandidateFit]:
    """Fit each candidate to a subsample of about `MAX_POINT_COUNT` points, without σx, which polynomials cannot use."""
    dataset = data.subsample_dataset(MAX_POINT_COUNT).drop_sigma_x()
    for spec in list_candidate_models(data):
        candidate_data = ArrayData(dataset, spec)
        yield CandidateFit(candidate_data, Y_ON_X.fit(candidate_data))
