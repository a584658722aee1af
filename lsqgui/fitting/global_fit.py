"""Fits of several series at once, in which some parameters have one value for all."""

from collections.abc import Collection, Sequence

from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.incremental.sufficient_statistics import choose_weighting, validate_weights
from lsqgui.fitting.result import FitFailure, FitResult
from lsqgui.fitting.solvers.global_polynomial import fit_global_polynomial
from lsqgui.i18n import N_
lazy from lsqgui.fitting.solvers.global_formula import fit_global_formula

MAX_PARAMETER_COUNT = 120


def have_same_weighting(all_data: Sequence[FitData]) -> bool:
    """Return whether the sums of squares of `all_data` can be added."""
    return len({(choose_weighting(data, "sigma_y"), data.has_sigma_x, data.predictor_count) for data in all_data}) == 1


def fit_global(
    all_data: Sequence[FitData],
    separate_results: Sequence[FitResult | FitFailure],
    shared_names: Collection[str],
    weight_scales: Sequence[float] | None = None,
) -> list[FitResult] | FitFailure:
    """Fit `all_data` with the parameters `shared_names` in common, starting from `separate_results`.

    Return a result for each series, with the SSE and degrees of freedom of the global fit. Each series' weights are
    multiplied by its entry in `weight_scales`.
    """
    if not have_same_weighting(all_data):
        return FitFailure(N_("To be fitted together, the series need the same kind of σ or weights."))
    results = [result for result in separate_results if isinstance(result, FitResult)]
    for data, result in zip(all_data, separate_results, strict=True):
        # A series with too few points for a separate fit may still be determined through the shared parameters.
        if isinstance(result, FitFailure) and not (
            results and data.n and not validate_weights(data, choose_weighting(data, "sigma_y"))
        ):
            return result
    parameter_count = len(shared_names) + len(all_data) * len(set(results[0].names) - set(shared_names))
    if parameter_count > MAX_PARAMETER_COUNT:
        text = N_("Together these series have {count} coefficients, and the limit is {most}. Share more of them.")
        return FitFailure(text, {"count": parameter_count, "most": MAX_PARAMETER_COUNT})
    weight_scales = weight_scales or [1.0] * len(all_data)
    if all_data[0].spec.polynomial and results[0].direction == "vertical":
        return fit_global_polynomial(all_data, shared_names, weight_scales)
    return fit_global_formula(all_data, separate_results, shared_names, weight_scales)
