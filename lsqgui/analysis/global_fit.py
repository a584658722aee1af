"""The fits of all series together: those with shared parameters, the comparison, and derived quantities."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from lsqgui.analysis.comparison import Comparison
from lsqgui.analysis.fit_cache import CANCELLED, FitCache
from lsqgui.expressions.tree import Node
from lsqgui.fitting.global_fit import fit_global, have_same_weighting
from lsqgui.fitting.inference.derived import DerivedEstimate
from lsqgui.fitting.method import FitMethod
from lsqgui.fitting.result import FitFailure, FitResult, FTest
from lsqgui.i18n import N_, Message
from lsqgui.progress import Cancelled


@dataclass
class GlobalResults:
    """Cached results with no reference to the table, so that a background job can return them."""

    shared_fits: dict[frozenset[str], list[FitResult] | FitFailure] = field(default_factory=dict)
    tests: dict[frozenset[str], FTest | None] = field(default_factory=dict)
    derived: dict[tuple[int, Node], DerivedEstimate] = field(default_factory=dict)
    """By the index of the series and the expression."""


class GlobalFit:
    """The fits that involve all series. `methods` has the primary method for each of `caches`."""

    def __init__(
        self, caches: Sequence[FitCache], methods: Sequence[FitMethod], results: GlobalResults | None = None
    ) -> None:
        self.caches, self.methods, self._all_data = caches, methods, [cache.data for cache in caches]
        self.results = results or GlobalResults()

    @cached_property
    def separate_results(self) -> list[FitResult | FitFailure]:
        return [cache.get_y_from_x(method) for cache, method in zip(self.caches, self.methods, strict=True)]

    @cached_property
    def shared_results(self) -> list[FitResult] | FitFailure:
        """Each series' result in the global fit with the spec's shared parameters."""
        try:
            return self._fit_shared(self._all_data[0].spec.shared)
        except Cancelled:
            return CANCELLED

    def _fit_shared(
        self, names: Collection[str], weight_scales: Sequence[float] | None = None
    ) -> list[FitResult] | FitFailure:
        """Return each series' result with the parameters `names` shared.

        Its SSE and dof are those of the global fit.
        """
        if blocker := next((cache.blocker for cache in self.caches if cache.blocker), None):
            return blocker
        if weight_scales:
            return fit_global(self._all_data, self.separate_results, frozenset(names), weight_scales)
        if (shared := frozenset(names)) not in self.results.shared_fits:
            results = fit_global(self._all_data, self.separate_results, shared)
            text = N_("Shared by all series: {names}. The sum of squares is that of all together.")
            warning = Message(text, {"names": ", ".join(names)})
            self.results.shared_fits[shared] = (
                results
                if isinstance(results, FitFailure)
                else [replace(result, warnings=(*result.warnings, warning)) for result in results]
            )
        return self.results.shared_fits[shared]

    @cached_property
    def comparison(self) -> Comparison:
        has_same_weighting = have_same_weighting(self._all_data)
        return Comparison(
            self._all_data, self.separate_results, self._fit_shared, has_same_weighting, self.results.tests
        )
