"""The model and the settings of a fit, independent of the data."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from lsqgui.data.coordinates import TimeUnit
from lsqgui.data.transforms import Transform

MAX_DEGREE = 20


@dataclass(frozen=True)
class PolynomialModel:
    """A polynomial in one predictor, or with degree 1 a hyperplane in several."""

    degree: int = 1
    intercept: bool = True

    def __post_init__(self) -> None:
        if not 0 <= self.degree <= MAX_DEGREE:
            raise ValueError(f"degree must be between 0 and {MAX_DEGREE}, got {self.degree}")


@dataclass(frozen=True)
class FormulaModel:
    """A formula whose parameters may enter nonlinearly."""

    text: str
    """The key of a named model, or an expression in x."""
    initial_values: frozendict[str, float] = field(default_factory=frozendict)
    """Optional starting values by parameter name, in the displayed units."""


type Model = PolynomialModel | FormulaModel


@dataclass(frozen=True)
class FitSpec:
    """A model, and the settings that apply to any model."""

    model: Model = field(default_factory=PolynomialModel)
    transform_x: Transform = field(default_factory=Transform)
    transform_y: Transform = field(default_factory=Transform)
    delta: float = 1.0
    """Deming's ratio of error variances, σy²/σx²."""
    constraints: tuple[str, ...] = ()
    """Linear equalities and inequalities in the displayed parameters."""
    shared: tuple[str, ...] = ()
    """The parameters that have one value for all series in a global fit."""
    time_unit: TimeUnit = ""
    """The unit in which dates and times are displayed. Empty chooses one that suits their span."""
    x_origin: float | None = None
    y_origin: float | None = None
    """In days: the date or time from which each is counted. None chooses one at the start of the data."""

    def __post_init__(self) -> None:
        if not self.delta > 0:
            raise ValueError(f"delta must be positive, got {self.delta}")

    @property
    def polynomial(self) -> PolynomialModel | None:
        return self.model if isinstance(self.model, PolynomialModel) else None

    @property
    def formula(self) -> FormulaModel | None:
        return self.model if isinstance(self.model, FormulaModel) else None

    @property
    def formula_text(self) -> str:
        """The text of the formula; empty for any other model."""
        return self.model.text if isinstance(self.model, FormulaModel) else ""

    @property
    def initial_values(self) -> frozendict[str, float]:
        return self.model.initial_values if isinstance(self.model, FormulaModel) else frozendict()

    def with_initial_values(self, values: Mapping[str, float]) -> FitSpec:
        """Return this spec with other starting values. A model that is solved exactly ignores them."""
        return replace(self, model=FormulaModel(self.formula.text, frozendict(values))) if self.formula else self

    @property
    def is_through_origin(self) -> bool:
        """Whether the model is a polynomial with no constant term."""
        return isinstance(self.model, PolynomialModel) and not self.model.intercept

    @property
    def is_transformed(self) -> bool:
        return not (self.transform_x.is_identity and self.transform_y.is_identity)
