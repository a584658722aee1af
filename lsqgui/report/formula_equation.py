"""The equation of a fit to a named model or a user-defined formula."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.data.coordinates import Scale
from lsqgui.data.points import Points
from lsqgui.data.table import TEMPORAL_TYPES
from lsqgui.expressions import tree
from lsqgui.expressions.printing import LATEX, SCREEN, Notation
from lsqgui.expressions.tree import Name, Node, build_literal
from lsqgui.fitting.models.formula import Formula
from lsqgui.fitting.models.formula_curve import FormulaCurve
from lsqgui.fitting.result import Uncertainty
from lsqgui.i18n import N_, _
from lsqgui.numerals import ROUND_TRIP_DIGITS
from lsqgui.report.equations import Equation


@dataclass(frozen=True)
class FormulaEquation(Equation):
    """The equation of a formula fit, with the parameters converted to the displayed coordinates."""

    subsample: Points
    """The points at which the rounded equation must reproduce the fitted curve."""
    displayed_formula: Formula
    """The formula in terms of the displayed x."""
    parameter_scales: Sequence[Scale]
    """The conversion of each parameter from its stored value to its displayed value."""

    @property
    def curve(self) -> FormulaCurve:
        assert isinstance(self.result.curve, FormulaCurve)
        return self.result.curve

    @property
    def has_temporal_predictor(self) -> bool:
        """Whether the first predictor is an untransformed date or time."""
        return self.column_types[0] in TEMPORAL_TYPES and self.predictor.transform.is_identity

    @property
    def values(self) -> list[float]:
        return [
            scale.to_displayed(value) for scale, value in zip(self.parameter_scales, self.result.values, strict=True)
        ]

    @property
    def uncertainty(self) -> Uncertainty:
        return self.result.uncertainty

    def compute_standard_errors(self, from_scatter: bool = False) -> list[float | None]:
        errors = super().compute_standard_errors(from_scatter)
        return [error and error / scale.unit for error, scale in zip(errors, self.parameter_scales, strict=True)]

    def compute_covariance(self) -> Floats | None:
        covariance, units = super().compute_covariance(), [scale.unit for scale in self.parameter_scales]
        return None if covariance is None else covariance / np.outer(units, units)

    def compute_profile_interval(self, index: int) -> tuple[float, float] | None:
        limits, scale = super().compute_profile_interval(index), self.parameter_scales[index]
        return limits and (scale.to_displayed(limits[0]), scale.to_displayed(limits[1]))

    @cached_property
    def _rounded_parameters(self) -> list[Node]:
        """A literal for each parameter, with the fewest digits (at least 4) that keep the curve within tolerance."""
        curve, xs = self.curve, self.subsample.xs
        fitted_y, parameter_count = curve(*xs), len(curve.values)
        tolerance = max(
            min(np.ptp(self.subsample.y) * 1e-3, np.abs(fitted_y - self.subsample.y).mean() * 0.02),
            np.ptp(fitted_y) * 1e-7,
        )

        def round_parameter(index: int, value: float) -> Node:
            trial_values = curve.values.copy()
            for digits in range(4, ROUND_TRIP_DIGITS):
                trial_values[index] = self.parameter_scales[index].to_stored(float(f"{value:.{digits}g}"))
                if (
                    np.abs(FormulaCurve(curve.formula, trial_values)(*xs) - fitted_y).max()
                    <= tolerance / parameter_count**0.5
                ):
                    return build_literal(value, digits)
            return build_literal(value, ROUND_TRIP_DIGITS)

        return [round_parameter(index, value) for index, value in enumerate(self.values)]

    def build_rhs(self, variables: Sequence[Node], full_precision: bool) -> Node:
        formula = self.curve.formula
        node = formula.node if full_precision else self.displayed_formula.node
        literals = (
            [build_literal(value, ROUND_TRIP_DIGITS) for value in self.result.values]
            if full_precision
            else self._rounded_parameters
        )
        return tree.substitute_names(
            node, dict(zip((*formula.parameters, *formula.predictors), (*literals, *variables), strict=True))
        )

    def _format_symbolic(self, notation: Notation) -> str:
        formula = self.curve.formula
        node = self.displayed_formula.node
        variables = (self.predictor.transform.build_expression(name) for name in self.predictor_nodes)
        rhs = notation.format_expression(
            tree.substitute_names(node, dict(zip(formula.predictors, variables, strict=True)))
        )
        lhs = self.response.transform.build_expression(Name(self.response.symbol))
        return f"{notation.format_expression(lhs)} = {rhs}"

    @property
    def display_text(self) -> str:
        """The equation with parameter names, because their values are listed below it."""
        return self._format_symbolic(SCREEN)

    @property
    def display_latex(self) -> str:
        latex = self._format_symbolic(LATEX)
        return latex if latex.isascii() else ""  # the math font has no CJK glyphs

    @property
    def date_notes(self) -> list[str]:
        templates = {"date": N_("{symbol}: days since 1970-01-01"), "time": N_("{symbol}: days since midnight")}
        variables = list(
            zip(
                [*map(SCREEN.format_expression, self.predictor_nodes), self.response.symbol],
                self.column_types,
                strict=True,
            )
        )
        rescaled_notes = super().date_notes
        return rescaled_notes + [
            _(templates[column_type], symbol=name)
            for name, column_type in variables[len(rescaled_notes) :]
            if column_type in templates
        ]
