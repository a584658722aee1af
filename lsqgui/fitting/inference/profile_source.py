"""What a nonlinear fit keeps so that profile intervals can be computed later."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from lsqgui.arrays import Floats
from lsqgui.fitting.inference import distributions
from lsqgui.fitting.inference.confidence_region import ConfidenceRegion
from lsqgui.fitting.solvers.nonlinear.gauss_newton import Linearization
from lsqgui.fitting.solvers.nonlinear.problem import Problem
lazy from lsqgui.fitting.inference.profile import build_region


@dataclass(frozen=True, eq=False)
class ProfileSource:
    """The problem and the optimum of a nonlinear fit, from which its confidence region is built on demand."""

    problem: Problem
    """Its arrays are copies, so later edits of the table do not affect it."""
    optimum: Linearization
    scale: float
    """The SD of an observation of weight 1."""
    dof: int | None
    """The degrees of freedom of `scale`; None if it is known."""
    basis: Floats
    offset: Floats
    """The result's parameters are `basis` @ (the parameters of `problem`) + `offset`."""

    def get_region(self) -> ConfidenceRegion:
        """Return the 95% confidence region, which caches the intervals that are computed from it."""
        if self not in _regions:
            radius = self.scale * distributions.compute_critical_value(self.dof)
            _regions[self] = build_region(self.problem, self.optimum, radius, self.basis, self.offset)
        return _regions[self]


_regions: WeakKeyDictionary[ProfileSource, ConfidenceRegion] = WeakKeyDictionary()
"""Outside the sources, since a region holds closures and would make a result unpicklable."""
