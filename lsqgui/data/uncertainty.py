"""Stated uncertainties: which σ a series uses, its conversion to an absolute σ, and its detection from headers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.data import units
from lsqgui.data.series import Series, Sigma
from lsqgui.data.table import Column, Table

_RELATIVE_KEYWORD = re.compile(r"(?i)(?<![a-z])(?:rel(?:ative)?|rsd|cv)(?![a-z])|相对")
_RELATIVE_QUANTITY = re.compile(r"(?i)rel(?:ative|\.)? ?(?:hum|abund|intens)|相对(?:湿度|丰度|强度)")


def _has_relative_header(sigma_column: Column, variable: Column) -> bool:
    """Return whether the header marks the σ as relative. In “Relative humidity SD” the word belongs to the variable."""
    sigma_count, variable_count = (len(_RELATIVE_KEYWORD.findall(column.name)) for column in (sigma_column, variable))
    repeats_variable = units.split_name_and_unit(variable)[0].casefold() in sigma_column.name.casefold()
    names_quantity = _RELATIVE_QUANTITY.search(sigma_column.name)
    return sigma_count > (variable_count if repeats_variable else bool(names_quantity))


def get_sigma_x(columns: Sequence[Column], series: Series) -> Sigma | None:
    """Return the σ that `series` uses for its first predictor."""
    return columns[series.x[0]].sigma if series.use_sigma_x and series.weights is None else None


def find_sigma_y_owner(columns: Sequence[Column], series: Series) -> int:
    """Return the first of the y columns of `series` that has a σ. Replicates that have none share it."""
    return next((index for index in series.y_columns if columns[index].sigma), series.y)


def get_sigma_y(columns: Sequence[Column], series: Series) -> Sigma | None:
    """Return the σ that `series` uses for y."""
    is_used = series.use_sigma_y and series.weights is None
    return columns[find_sigma_y_owner(columns, series)].sigma if is_used else None


def list_fitted_columns(columns: Sequence[Column], series: Series) -> list[int]:
    """Return every column whose numbers enter the fit of `series`: x, y, their σ and the weights."""
    sigmas = [get_sigma_x(columns, series)]
    sigmas += [columns[index].sigma for index in series.y_columns] if get_sigma_y(columns, series) else []
    sigma_columns = [int(sigma.value) for sigma in sigmas if sigma and sigma.kind == "column"]
    return [
        *series.x,
        *series.y_columns,
        *sigma_columns,
        *([series.weights] if isinstance(series.weights, int) else []),
    ]


@dataclass(frozen=True)
class SeriesRoles:
    """A series with the σ of its axes, as edited in a form before the σ are written to the columns."""

    series: Series
    sigma_x: Sigma | None = None
    sigma_y: Sigma | None = None

    @classmethod
    def from_series(cls, columns: Sequence[Column], series: Series) -> SeriesRoles:
        """Return `series` with the σ that it uses from `columns`."""
        return cls(series, get_sigma_x(columns, series), get_sigma_y(columns, series))

    def with_axes(self, columns: Sequence[Column], x: tuple[int, ...], y: int | None) -> SeriesRoles:
        """Return these roles with the columns `x` and `y`, and their σ. A `y` of None keeps y and its replicates."""
        old = self.series
        series = old.with_axes(x, old.y) if y is None else replace(old, replicates=()).with_axes(x, y)
        return SeriesRoles(
            series,
            self.sigma_x if x[0] == old.x[0] else get_sigma_x(columns, series),
            self.sigma_y if series.y_columns == old.y_columns else get_sigma_y(columns, series),
        )


@dataclass(frozen=True)
class StatedSigma:
    """The uncertainty `sigma` of the column of `table` at index `variable`."""

    table: Table
    sigma: Sigma
    variable_index: int

    @property
    def is_relative(self) -> bool:
        """Whether the σ is a percentage of the value.

        If the variable is in % too, a σ column in % is in percentage points unless its header marks it as relative.
        """
        if self.sigma.kind != "column":
            return self.sigma.kind == "percent"
        sigma_column, variable = self.table.columns[int(self.sigma.value)], self.table.columns[self.variable_index]
        is_percentage_points = units.is_percentage(variable) and not _has_relative_header(sigma_column, variable)
        return units.is_percentage(sigma_column) and not is_percentage_points and not sigma_column.is_propagated

    @property
    def unit_factor(self) -> Fraction | None:
        """The factor from the σ column's unit to the variable's, as from mV to V. None if they are incompatible."""
        if self.sigma.kind != "column" or self.is_relative:
            return Fraction(1)
        sigma_column, variable = self.table.columns[int(self.sigma.value)], self.table.columns[self.variable_index]
        if sigma_column.is_propagated:
            return Fraction(1)
        return units.get_difference_factor(units.get_unit(sigma_column), units.get_unit(variable))

    @property
    def stated_values(self) -> Floats:
        """The σ of each row, in the unit or percentage in which it is stated."""
        if self.sigma.kind == "column":
            return self.table[int(self.sigma.value)]
        return np.full(len(self.table), self.sigma.value)

    def to_absolute(self, stated_values: Floats, raw: Floats) -> Floats:
        """Convert `stated_values` to absolute σ in the variable's unit. `raw` holds the variable's values."""
        return (
            np.abs(raw) * (stated_values / 100)
            if self.is_relative
            else units.scale_values(stated_values, self.unit_factor or Fraction(1))
        )


_UNCERTAINTY_KEYWORD = r"(?:σ|±|sigma|err(?:or)?|unc(?:ertainty)?|sd|std|stdev|se|sem|的?(?:误差|不确定度|标准差))"


def detect_sigma_columns(table: Table, are_expected: bool = False) -> dict[int, int]:
    """Map column indices to the indices of their σ columns, detected from headers: σL, u(L) or L err for L.

    A single header such as ΔL or dL counts only if `are_expected` is true.
    """
    bare_names = {k: re.sub(r"\s+[(\[].*[)\]]$|\s*/.*", "", table.columns[k].name) for k in table.numeric_columns}
    owners = {name.rpartition(" ")[2]: k for k, name in reversed(bare_names.items())} | {
        name: k for k, name in bare_names.items()
    }

    def match_headers(pattern: str) -> dict[int, int]:
        matches = ((re.fullmatch(pattern, header), k) for k, header in bare_names.items())
        index_pairs = ((owners.get(match[match.lastindex or 0]), k) for match, k in matches if match)
        return {owner: k for owner, k in index_pairs if owner is not None and owner != k}

    explicit_sigmas = match_headers(
        rf"(?i)(?:{_UNCERTAINTY_KEYWORD}|u(?=[_(]))(?: of| in)?[ _(]?(.+?)\)?|(.+?)[ _]?{_UNCERTAINTY_KEYWORD}"
    )
    # A single ΔL is as likely to be a measured difference as an uncertainty.
    delta_sigmas = match_headers(r"[dΔδ]_?(.+)")
    return (delta_sigmas if len(delta_sigmas) > 1 or are_expected else {}) | explicit_sigmas
