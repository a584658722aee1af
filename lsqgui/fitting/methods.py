"""The registry of fit methods, from which the panel, the figure, the JSON and the View menu are built."""

from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.method import FitMethod
from lsqgui.fitting.result import FitFailure, FitResult
from lsqgui.fitting.solvers import errors_in_variables, linear
from lsqgui.fitting.spec import FormulaModel, PolynomialModel
from lsqgui.i18n import N_
lazy from lsqgui.fitting.solvers.formula.fit import fit_formula


def _fit_y_on_x(data: FitData) -> FitResult | FitFailure:
    match data.spec.model:
        case PolynomialModel():
            return linear.fit_y_on_x(data)
        case FormulaModel() as model:
            return fit_formula(data, model)


def _has_both_sigmas(data: FitData) -> bool:
    return bool(data.has_sigma_x and data.has_sigma_y)


def _has_only_sigma_x(data: FitData) -> bool:
    return _uses_sigma_x(data) and not data.has_sigma_y


def _shares_x_on_y(data: FitData) -> bool:
    """Coefficients are shared as y = ax + b, and in that form x~y is York's line for an exact y."""
    return _has_only_sigma_x(data) and bool(data.spec.shared)


def _fit_errors_in_variables(data: FitData) -> FitResult | FitFailure:
    return errors_in_variables.fit_horizontal(data) if _shares_x_on_y(data) else errors_in_variables.fit_line(data)


def _is_deming(data: FitData) -> bool:
    return data.spec.delta != 1 and not (data.has_sigma_x or data.has_sigma_y)


def _has_default_settings(data: FitData) -> bool:
    """Return whether there are no weights, σ, transforms or constraints that favour one regression direction."""
    spec = data.spec
    is_weighted = data.has_sigma_x or data.has_sigma_y or data.has_weights
    return not spec.is_through_origin and not (is_weighted or spec.is_transformed or spec.constraints)


def _uses_sigma_x(data: FitData) -> bool:
    return data.has_sigma_x and data.is_line and not data.spec.constraints


def _get_errors_in_variables_name(data: FitData) -> str:
    if data.has_sigma_x or data.has_sigma_y:
        return N_("York")
    return N_("Orthogonal") if data.spec.delta == 1 else N_("Deming")


Y_ON_X = FitMethod(
    "y_on_x",
    "y~x",
    _fit_y_on_x,
    is_applicable=lambda _data: True,
    is_shown_by_default=lambda data: not _uses_sigma_x(data),
    loss_description=N_("Σ(y − ŷ)²: the squared vertical distances, each times its weight. No other line has less."),
)
X_ON_Y = FitMethod(
    "x_on_y",
    "x~y",
    linear.fit_x_on_y,
    is_shown_by_default=lambda data: _has_default_settings(data) or _has_only_sigma_x(data),
    is_primary=lambda data: _has_only_sigma_x(data) and not data.spec.shared,
    fit_y_from_x=errors_in_variables.fit_horizontal,
    loss_description=N_("Σ(x − x̂)²: the squared horizontal distances, each times its weight. No other line has less."),
)
ERRORS_IN_VARIABLES = FitMethod(
    "orthogonal",
    N_("Errors in x and y"),
    _fit_errors_in_variables,
    is_shown_by_default=lambda data: _has_both_sigmas(data) or data.spec.delta != 1,
    is_primary=lambda data: (
        (_has_both_sigmas(data) or _is_deming(data) or _shares_x_on_y(data)) and not data.spec.constraints
    ),
    get_name=_get_errors_in_variables_name,
    loss_description=N_("Σ(y − ŷ)²/(δ + a²): for δ = 1, the squared perpendicular distances."),
)

FIT_METHODS = [Y_ON_X, X_ON_Y, ERRORS_IN_VARIABLES]


def list_applicable_methods(data: FitData) -> list[FitMethod]:
    """Return the methods that apply to `data`, the primary one first."""
    return sorted(
        (method for method in FIT_METHODS if method.is_applicable(data)), key=lambda method: not method.is_primary(data)
    )
