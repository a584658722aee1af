"""The definition of a series: the columns and rows of the table that form one set of points."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

MAX_PREDICTORS = 100
MAX_SERIES = 24

Colour = Literal["", "black", "blue", "orange", "green", "violet", "pink", "gold"]
Marker = Literal["", "circle", "square", "triangle", "diamond", "down", "open"]
Dash = Literal["", "solid", "dashed", "dotted", "dash-dot"]


@dataclass(frozen=True)
class Sigma:
    """A stated standard uncertainty. Depending on `kind`, `value` is a column index, a constant or a percentage."""

    kind: Literal["column", "constant", "percent"]
    value: float

    def remap_columns(self, index_map: Mapping[int, int]) -> Sigma | None:
        """Return this σ with its column index mapped by `index_map`, or None if the column is not in the map."""
        if self.kind != "column":
            return self
        return Sigma("column", index_map[int(self.value)]) if int(self.value) in index_map else None


@dataclass(frozen=True)
class Group:
    """The rows in which the column at index `column` equals `value`."""

    column: int
    value: float | str


@dataclass(frozen=True)
class Style:
    """The plot style of a series. An empty field takes the default for the series' index."""

    colour: Colour = ""
    marker: Marker = ""
    dash: Dash = ""


@dataclass(frozen=True)
class Series:
    """One set of points. `x` holds the column indices of the predictors, and `y` that of the response."""

    x: tuple[int, ...] = (0,)
    y: int = 1
    replicates: tuple[int, ...] = ()
    """Further columns that repeat the measurement in `y`. Each cell of `y_columns` is one point."""
    use_sigma_x: bool = True
    use_sigma_y: bool = True
    """Whether the fit uses the σ of its columns. A series with weights never does."""
    weights: int | str | None = None
    """The relative weights: a column index or an expression."""
    group: Group | None = None
    x_from: float | None = None
    x_to: float | None = None
    """`x_from` and `x_to` are the inclusive bounds of the fit range, in untransformed x."""
    name: str = ""
    style: Style = field(default_factory=Style)

    def __post_init__(self) -> None:
        if not 0 < len(self.x) <= MAX_PREDICTORS:
            raise ValueError(f"x must have 1 to {MAX_PREDICTORS} columns, got {len(self.x)}")

    @property
    def y_columns(self) -> tuple[int, ...]:
        return self.y, *self.replicates

    def with_axes(self, x: tuple[int, ...], y: int) -> Series:
        """Return this series with the columns `x` and `y`. An axis that changes uses the σ of its new column."""
        series = self if x == self.x else replace(self, x=x, use_sigma_x=True)
        return series if y == self.y else replace(series, y=y, replicates=(), use_sigma_y=True)

    @property
    def has_range(self) -> bool:
        return self.x_from is not None or self.x_to is not None

    def remap_columns(self, index_map: Mapping[int, int]) -> Series:
        """Return this series with its column indices mapped by `index_map`. An unmapped weight column is dropped."""
        return replace(
            self,
            x=tuple(index_map[column] for column in self.x),
            y=index_map[self.y],
            replicates=tuple(index_map[column] for column in self.replicates),
            weights=index_map.get(self.weights) if isinstance(self.weights, int) else self.weights,
            group=self.group and replace(self.group, column=index_map[self.group.column]),
        )
