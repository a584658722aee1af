"""Common constraints, written out as a user would type them."""

from collections.abc import Sequence
from decimal import Decimal, localcontext

import numpy as np

from lsqgui.errors import UserError
from lsqgui.fitting.coordinates import get_scales
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.models.polynomial import Basis
from lsqgui.fitting.validation import list_parameter_names
from lsqgui.i18n import _


def _list_component_names(data: FitData) -> list[str]:
    """Return the parameters that presets constrain.

    With several predictors the constant is a baseline, and is omitted.
    """
    if data.spec.formula:
        return list_parameter_names(data)
    return [name for name, term in Basis.from_data(data).term_by_name.items() if term or data.predictor_count == 1]


def build_non_negative(data: FitData) -> list[str]:
    """Return a constraint `name >= 0` for each component."""
    return [f"{name} >= 0" for name in _list_component_names(data)]


def build_sum_to_one(data: FitData) -> list[str]:
    """Return the constraint that the components sum to 1."""
    return [" + ".join(_list_component_names(data)) + " = 1"]


def build_through_point(data: FitData, raw_xs: Sequence[float], raw_y: float) -> list[str]:
    """Return the constraint that the polynomial passes through (`raw_xs`, `raw_y`). Raises UserError."""
    point = np.append(data.spec.transform_x.apply(np.array(raw_xs)), data.spec.transform_y.apply(np.array([raw_y])))
    if not np.isfinite(point).all():
        raise UserError(_("That is outside the transform's domain."))
    x_scale, y_scale = get_scales(data)
    point = np.array([*map(x_scale.to_displayed, point[:-1]), y_scale.to_displayed(point[-1])])
    *xs, y = (Decimal(repr(value).removesuffix(".0")) for value in point.tolist())
    with localcontext(prec=400):  # a rounded power of a large x would miss the point
        terms = [
            f"{xs[0] ** term if len(xs) == 1 else xs[term - 1]}*{name}" if term else name
            for name, term in Basis.from_data(data).term_by_name.items()
        ]
    return [f"{' + '.join(terms)} = {y}"]
