"""Validates the settings of a fit that do not depend on the data values."""

from collections.abc import Iterable

from lsqgui.errors import UserError
from lsqgui.fitting.coordinates import parse_polynomial_constraints
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.incremental import sufficient_statistics
from lsqgui.fitting.models.formula import parse_formula
from lsqgui.fitting.models.formula_coordinates import get_formula_coordinates
from lsqgui.fitting.models.polynomial import Basis
from lsqgui.i18n import _


def check_settings(data: FitData) -> None:
    """Raise UserError if the degree, constraints, initial values or shared parameters are invalid for the model."""
    if failure := sufficient_statistics.validate_settings(data):
        raise UserError(failure.reason)
    check_constraints(data)
    formula = data.spec.formula
    require_parameters(data, (*(formula.initial_values if formula else ()), *data.spec.shared))


def check_constraints(data: FitData) -> None:
    """Raise UserError if a constraint cannot be parsed for the model's parameters."""
    if data.spec.formula:
        get_formula_coordinates(data).parse_constraints(data.spec.constraints)
    else:
        parse_polynomial_constraints(data)


def list_parameter_names(data: FitData) -> list[str]:
    """Return the names of the model's parameters. Raises UserError for an invalid formula."""
    if data.spec.formula:
        return list(parse_formula(data.spec.formula.text, data.predictor_count).parameters)
    return list(Basis.from_data(data).term_by_name)


def require_parameters(data: FitData, names: Iterable[str]) -> None:
    """Raise UserError if any of `names` is not a parameter of the model."""
    valid_names = list_parameter_names(data)
    if invalid_names := [name for name in names if name not in valid_names]:
        raise UserError(
            _("This model has no {name}, only {known}.", name=invalid_names[0], known=", ".join(valid_names))
        )
