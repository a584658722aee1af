"""The origin and the unit in which dates and times are displayed, shared by all series and results."""

from dataclasses import dataclass, field
from typing import Literal

TimeUnit = Literal["", "s", "min", "h", "day", "year"]
DAYS_PER_UNIT: dict[TimeUnit, float] = {"year": 365.25, "day": 1.0, "h": 1 / 24, "min": 1 / 1440, "s": 1 / 86400}
TIME_FACTORS = frozenset({24, 60, 365, 365.25, 1440, 3600, 86400})
"""Numbers by which a formula probably converts between units of time."""


@dataclass(frozen=True)
class Scale:
    """The map from a stored value to the displayed one: (value − origin)/unit."""

    origin: float = 0.0
    unit: float = 1.0

    def to_displayed(self, stored: float) -> float:
        """Return (`stored` − origin)/unit."""
        return (stored - self.origin) / self.unit

    def to_stored(self, displayed: float) -> float:
        """Return origin + `displayed`·unit."""
        return self.origin + displayed * self.unit


@dataclass(frozen=True)
class Coordinates:
    """The display scales of both axes."""

    x: Scale = field(default_factory=Scale)
    y: Scale = field(default_factory=Scale)
    """For polynomials. A formula takes the unit of `x`, and its origin from `x_ranges`."""
    x_ranges: tuple[tuple[float, float], ...] = ()
    """The minimum and maximum fitted x of each non-empty series, if the model is a formula."""


def get_time_unit(scale: Scale) -> TimeUnit:
    """Return the name of the time unit whose length in days is `scale.unit`."""
    return next(name for name, days in DAYS_PER_UNIT.items() if days == scale.unit)
