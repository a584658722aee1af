"""Tests whether the coefficients of several series differ, and estimates the differences."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import cached_property

import numpy as np

from lsqgui import progress
from lsqgui.arrays import Floats
from lsqgui.data.coordinates import Scale
from lsqgui.fitting.displayed import compute_displayed_parameters, get_parameter_scales
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.inference import distributions
from lsqgui.fitting.result import Estimate, FitFailure, FitResult, FTest

SharedFit = Callable[[Collection[str], Sequence[float] | None], list[FitResult] | FitFailure]
"""Fits all series with the named coefficients shared, and optionally with a factor on each series' weights."""

_BARTLETT_LEVEL = 0.005
_MAX_POOLED_SD_RATIO = 4.0
_MAX_POOLED_ERROR_RATIO = 1.5


def _compute_bartlett_p_value(variances: Floats, dofs: Floats) -> float:
    pooled = dofs @ variances / dofs.sum()
    correction = 1 + ((1 / dofs).sum() - 1 / dofs.sum()) / (3 * (len(dofs) - 1))
    return distributions.compute_chi_squared_p_value(
        float(dofs @ np.log(pooled / variances) / correction), len(dofs) - 1
    )


def _build_welch_test(
    sse_increase: float, information_fractions: Floats, dofs: Floats, coefficient_count: int
) -> FTest:
    """Return Johansen's extension of Welch's F test.

    `sse_increase` is weighted by each series' variance. `information_fractions` are the series' fractions of the
    information about the shared coefficients.
    """
    dfn = coefficient_count * (len(dofs) - 1)
    term = coefficient_count * (coefficient_count + 1) / 2 * float((np.square(1 - information_fractions) / dofs).sum())
    return FTest(sse_increase / (dfn + 2 * term - 6 * term / (dfn + 2)), (dfn, dfn * (dfn + 2) / (3 * term)))


class Comparison:
    """Compares the displayed coefficients. There is no test unless all series have a fit and are weighted alike."""

    def __init__(
        self,
        all_data: Sequence[FitData],
        separate_results: Sequence[FitResult | FitFailure],
        fit_shared: SharedFit,
        has_same_weighting: bool,
        test_cache: dict[frozenset[str], FTest | None],
    ) -> None:
        self._test_cache = test_cache
        self._all_data, self._fit_shared = all_data, fit_shared
        self._results = [result for result in separate_results if isinstance(result, FitResult)]
        self._is_testable = has_same_weighting and len(self._results) == len(separate_results)
        self._dofs = np.array([result.dof for result in self._results], float)
        self._sse, self._dof = sum(result.sse for result in self._results), int(self._dofs.sum())

    @cached_property
    def _parameters(self) -> tuple[Floats, Floats]:
        """The values, and the standard errors for `scale` = 1: a row for each series."""
        values, unscaled_errors = zip(
            *map(compute_displayed_parameters, self._all_data, self._results, strict=True), strict=True
        )
        return np.array(values), np.array(unscaled_errors)

    @property
    def parameter_scales(self) -> list[Scale]:
        return get_parameter_scales(self._all_data[0], self._results[0])

    @cached_property
    def _variances(self) -> Floats:
        return np.asarray(np.array([result.sse for result in self._results]) / self._dofs)

    @property
    def uses_residual_variance(self) -> bool:
        """Whether the differences have standard errors from the residual variance, and not from stated σ."""
        return self._is_testable and not self._results[0].absolute_sigma

    @cached_property
    @np.errstate(all="ignore")
    def is_pooled(self) -> bool:
        """False if the variances differ significantly (Bartlett's test) and pooling would misstate errors."""
        if not self.uses_residual_variance or not self._dofs.all() or any(result.is_exact for result in self._results):
            return True
        variances, squares = self._variances, np.square(self._parameters[1])
        if not _compute_bartlett_p_value(variances, self._dofs) < _BARTLETT_LEVEL:
            return True
        separate_variances = variances[:, None] * squares
        first, second = np.triu_indices(len(variances), 1)  # every pair, so that the order of the series is irrelevant
        pooled = (squares[first] + squares[second]) * (self._sse / self._dof)
        ratios = np.sqrt((separate_variances[first] + separate_variances[second]) / pooled)
        is_misstated = (np.abs(np.log(ratios)) > math.log(_MAX_POOLED_ERROR_RATIO)).any()
        return not (is_misstated or variances.max() > _MAX_POOLED_SD_RATIO**2 * variances.min())

    def compute_sharing_test(self, names: Collection[str]) -> FTest | None:
        """Return the test of sharing the coefficients `names`, against separate fits."""
        if not self._is_testable:
            return None
        if (key := frozenset(names)) not in self._test_cache:
            self._test_cache[key] = self._compute_test(names)
        return self._test_cache[key]

    def _compute_test(self, names: Collection[str]) -> FTest | None:
        global_results = self._fit_shared(names, None if self.is_pooled else (1 / self._variances).tolist())
        if isinstance(global_results, FitFailure):
            return None
        if self.is_pooled:
            return FTest.from_nested_models((global_results[0].sse, global_results[0].dof), (self._sse, self._dof))
        if (count := (global_results[0].dof - self._dof) // (len(global_results) - 1)) < 1:
            return None
        unscaled_errors = self._parameters[1][:, [name in names for name in self._results[0].names]]
        unscaled_errors = unscaled_errors[:, unscaled_errors.all(axis=0)]
        if not unscaled_errors.size:
            return None
        log_errors = np.log(self._variances[:, None]) / 2 + np.log(unscaled_errors)  # their squares can underflow
        information = np.exp(2 * (log_errors.min(axis=0) - log_errors))
        information_fractions = (information / information.sum(axis=0)).mean(axis=1)
        return _build_welch_test(max(global_results[0].sse - self._dof, 0.0), information_fractions, self._dofs, count)

    @np.errstate(all="ignore")
    def _test_coefficient(self, index: int) -> FTest | None:
        """Test the coefficient at `index`.

        An unconstrained linear SSE is quadratic in it, so no global fit is needed.
        """
        results = self._results
        is_quadratic = all(result.expansion and result.direction == "vertical" for result in results)
        if not (self._is_testable and is_quadratic) or any(not status.is_equality for status in results[0].constraints):
            return self.compute_sharing_test([results[0].names[index]])
        values, errors = (array[:, index] for array in self._parameters)
        if not errors.all():
            return None
        errors = errors if self.is_pooled else errors * np.sqrt(self._variances)
        weights = np.square(errors.min() / errors)
        sse_increase = float(np.square((values - np.average(values, weights=weights)) / errors).sum())
        if not self.is_pooled:
            return _build_welch_test(sse_increase, weights / weights.sum(), self._dofs, 1)
        return FTest.from_nested_models(
            (self._sse + sse_increase, self._dof + len(results) - 1), (self._sse, self._dof)
        )

    @cached_property
    def tests(self) -> dict[str | None, FTest | None]:
        """The F test of sharing each coefficient, by name, and under None that of sharing all."""
        names, tests = self._results[0].names if self._results else (), dict[str | None, FTest | None]()
        for index, name in enumerate(names):
            progress.report(index / (len(names) + 1))
            tests[name] = self._test_coefficient(index)
        return tests | {None: self.compute_sharing_test(names)} if names else {}

    def _estimate_difference(self, series: int, index: int) -> Estimate:
        pair, first = [0, series], self._results[0]
        (start, end), errors = (array[pair, index] for array in self._parameters)
        value = float(end - start)
        if not errors.all() or any(self._results[k].has_active_inequality for k in pair):
            return Estimate(value)
        if first.absolute_sigma:
            return Estimate.from_error(value, math.hypot(*errors), None)
        if self.is_pooled:
            sd = math.sqrt(self._sse / self._dof) if self._dof else 0.0
            return Estimate.from_error(value, sd * math.hypot(*errors) or None, self._dof)
        errors = errors * np.sqrt(self._variances[pair])
        error = math.hypot(*errors)
        return Estimate.from_error(value, error, float(1 / ((errors / error) ** 4 / self._dofs[pair]).sum()))

    @cached_property
    def differences(self) -> list[dict[str, Estimate]]:
        """Each later series' coefficients minus the first's, with Welch's degrees of freedom unless `is_pooled`."""
        series_indices = range(1, len(self._results)) if self._is_testable else ()
        return [
            {name: self._estimate_difference(k, j) for j, name in enumerate(self._results[0].names)}
            for k in series_indices
        ]
