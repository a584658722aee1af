"""The estimate of one parameter or derived quantity."""

from dataclasses import dataclass
from functools import cached_property

from lsqgui.fitting.inference.derived import DerivedEstimate
from lsqgui.fitting.result import FitResult, Interval
from lsqgui.report.numbers import format_with_error, replace_unicode_minus


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """A value with its uncertainty. `float(estimate)` is the value, and `str(estimate)` is "value ± error"."""

    value: float
    standard_error: float | None
    """None if the value is fixed by a constraint, or if there are no degrees of freedom."""
    _result: FitResult
    _source: int | DerivedEstimate
    """The index of a parameter of `_result`, or a quantity that is derived from them."""

    @cached_property
    def interval(self) -> Interval | None:
        """The 95% interval: value ± t·error, or from the profile likelihood where that differs. An end may be ±inf."""
        if isinstance(self._source, DerivedEstimate):
            interval = self._source.interval
        else:
            interval = self._result.uncertainty.compute_profile_interval(self._source)
            if interval is None and self.standard_error is not None:
                half_width = self._result.critical_value * self.standard_error
                interval = self.value - half_width, self.value + half_width
        return interval and (float(interval[0]), float(interval[1]))

    @property
    def p_value(self) -> float | None:
        """The two-sided p-value of the t test (with stated σ, the z test) that the true value is 0."""
        return self._result.build_estimate(self.value, self.standard_error).p_value

    def __float__(self) -> float:
        return self.value

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Estimate):
            return NotImplemented
        return (self.value, self.standard_error, self.interval) == (other.value, other.standard_error, other.interval)

    def __hash__(self) -> int:
        return hash((self.value, self.standard_error))

    def __str__(self) -> str:
        return replace_unicode_minus(format_with_error(self.value, self.standard_error))

    def __repr__(self) -> str:
        return f"Estimate(value={self.value}, standard_error={self.standard_error}, interval={self.interval})"


def create_estimate(
    value: float, standard_error: float | None, result: FitResult, source: int | DerivedEstimate
) -> Estimate:
    """Return an `Estimate` whose numbers are Python floats."""
    return Estimate(float(value), None if standard_error is None else float(standard_error), result, source)
