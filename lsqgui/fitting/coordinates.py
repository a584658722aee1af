"""Chooses the displayed coordinates of dates and times, and converts a polynomial's constraints from them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np
from flint import fmpq_mat

from lsqgui.data import dates
from lsqgui.data.coordinates import DAYS_PER_UNIT, Coordinates, Scale
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.models.polynomial import Basis
from lsqgui.fitting.solvers.exact import constraints, rationals
from lsqgui.fitting.solvers.exact.constraints import Constraint
from lsqgui.fitting.solvers.exact.solution import build_basis_change

_MIN_SPAN_DAYS = {"year": 1000.0, "day": 3.0, "h": 3 / 24, "min": 3 / 1440, "s": 0.0}
"""The minimum span of the data for which each unit is chosen."""
_SPAN_PER_SD = 3.5
_MAX_INSPECTED_ROWS = 10_000


def has_temporal_x(data: FitData) -> bool:
    """Return whether `data` has one predictor that is an untransformed date or time."""
    return data.predictor_count == 1 and data.predictors[0].kind != "number" and data.spec.transform_x.is_identity


def has_temporal_y(data: FitData) -> bool:
    """Return whether y is an untransformed date or time under a polynomial. A formula gives y in days."""
    is_temporal = data.response.kind != "number"
    return is_temporal and data.spec.transform_y.is_identity and not data.spec.formula


def _choose_scale(all_data: Sequence[FitData], is_x: bool) -> Scale:
    """Return the time unit for the longest series, and a round origin at the start of the earliest column."""
    if not all_data:
        return Scale()
    spec = all_data[0].spec
    if spec.time_unit:
        unit = DAYS_PER_UNIT[spec.time_unit]
    else:
        subsamples = (data.subsample(_MAX_INSPECTED_ROWS) for data in all_data)
        span = _SPAN_PER_SD * max(
            float(np.std(points.x if is_x else points.y)) if len(points) else 0.0 for points in subsamples
        )
        unit = next(days for name, days in DAYS_PER_UNIT.items() if (span or 3) >= _MIN_SPAN_DAYS[name])
    if spec.is_through_origin:
        return Scale(0.0, unit)
    if (origin := spec.x_origin if is_x else spec.y_origin) is not None:
        return Scale(origin, unit)
    step = all_data[0].point_count // _MAX_INSPECTED_ROWS + 1
    subsets = [data.get_raw_points(rows) for data in all_data for rows in (slice(None, None, step), slice(-1, None))]
    start = float(
        np.fmin.reduce(np.concatenate([subset.x if is_x else subset.y for subset in subsets]), initial=math.nan)
    )
    start = start if dates.MIN_DAYS < start < dates.MAX_DAYS else 0.0
    is_years = unit > 1
    return Scale(
        dates.datetime_to_days(datetime(dates.days_to_datetime(start).year, 1, 1))
        if is_years
        else math.floor(start / unit + 1e-4) * unit,
        unit,
    )


def choose_coordinates(all_data: Sequence[FitData]) -> Coordinates:
    """Return the coordinates that every series in `all_data` shares."""
    return Coordinates(
        _choose_scale([data for data in all_data if has_temporal_x(data)], is_x=True),
        _choose_scale([data for data in all_data if has_temporal_y(data)], is_x=False),
        tuple(data.x_range for data in all_data if data.spec.formula and data.n),
    )


def get_coordinates(data: FitData) -> Coordinates:
    """Return the coordinates that `data` shares with other series; if there are none, choose and cache them."""
    data.coordinates = data.coordinates or choose_coordinates([data])
    return data.coordinates


def get_scales(data: FitData) -> tuple[Scale, Scale]:
    """Return the displayed scales of x and y. That of a plain number is the identity."""
    is_x, is_y = has_temporal_x(data), has_temporal_y(data)
    return get_coordinates(data).x if is_x else Scale(), get_coordinates(data).y if is_y else Scale()


def compute_basis_change(data: FitData) -> fmpq_mat:
    """Return the matrix from a polynomial's coefficients of stored x to those of displayed x."""
    scale, basis = get_scales(data)[0], Basis.from_data(data)
    return build_basis_change(
        basis, *([rationals.from_float(value)] * basis.predictor_count for value in (scale.origin, scale.unit))
    )


def parse_polynomial_constraints(data: FitData) -> list[Constraint]:
    """Parse the spec's constraints and convert them from displayed to stored coefficients. Raises UserError."""
    basis = Basis.from_data(data)
    displayed_constraints = constraints.parse_basis_constraints(data.spec.constraints, basis)
    if not displayed_constraints or (scales := get_scales(data)) == (Scale(), Scale()):
        return displayed_constraints
    basis_change = rationals.extract_submatrix(compute_basis_change(data), basis.terms, basis.terms)
    y_origin, y_unit = map(rationals.from_float, (scales[1].origin, scales[1].unit))
    return [
        replace(
            constraint,
            row=tuple((rationals.build_column(constraint.row).transpose() * basis_change).entries()),
            bound=constraint.bound * y_unit + (constraint.row[0] * y_origin if basis.intercept else 0),
        )
        for constraint in displayed_constraints
    ]


def format_stored_constraints(data: FitData) -> tuple[str, ...]:
    """Return a polynomial's constraints as they would be typed for x and y in days since 1970. Raises UserError."""
    basis = Basis.from_data(data)
    names = sorted(basis.term_by_name, key=basis.term_by_name.__getitem__)

    def format_constraint(constraint: Constraint) -> str:
        terms = (f"{float(factor)!r}*{name}" for factor, name in zip(constraint.row, names, strict=True) if factor)
        return f"{' + '.join(terms)} {'=' if constraint.is_equality else '>='} {float(constraint.bound)!r}"

    return tuple(map(format_constraint, parse_polynomial_constraints(data)))
