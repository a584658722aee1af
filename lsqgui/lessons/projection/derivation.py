"""The derivation steps for the projection matrix P = X(XᵀX)⁻¹Xᵀ and its eigenvalues."""

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.algebra import Equation, Term, make_constant, name_term
from lsqgui.lessons.framework.inputs import StepInputs
from lsqgui.lessons.framework.step import NOTATION, Exercise, Step, StepFigure
from lsqgui.lessons.shared.components import make_derivation_task
from lsqgui.lessons.shared.matrix_terms import MatrixTerms, draw_derivation
from lsqgui.report.numbers import format_number

_K1, _K2 = 2, 3


class _ProjectionTerms(MatrixTerms):
    """Adds terms for ŷ, e and P."""

    def __init__(self, inputs: StepInputs) -> None:
        super().__init__(inputs)
        points = self.excerpt.points
        heights = inputs.fit.curve(points.x)
        self.fitted = self.make_point_term(r"\hat{\mathbf{y}}", heights, "fitted")
        self.residuals = self.make_point_term(r"\mathbf{e}", points.y - heights, "misses")
        self.hat = self.make_point_term("P", inputs.regression.coordinates.compute_hat_matrix(points.x), "x")

    def project(self, latex: str, vector: Term, xt_vector: Floats | float) -> Term:
        """Return P·`vector`. If P is truncated, return X(XᵀX)⁻¹·`xt_vector` named `latex`, where `xt_vector` is Xᵀv."""
        if self.excerpt.is_complete:
            return self.hat * vector
        return name_term(latex, self.design * self.inverse * self.make_term("", xt_vector))


def _derive_projection_matrix(inputs: StepInputs) -> list[Equation]:
    terms = _ProjectionTerms(inputs)
    transposed = terms.make_term("X^{T}", np.transpose(terms.design.value), "x")
    projection = terms.project(r"P\mathbf{y}", terms.y, terms.rhs.value)
    remainder = terms.y - projection
    if terms.excerpt.is_complete:
        remainder = terms.make_term(r"P^{\perp}", np.eye(terms.excerpt.total_count) - terms.hat.value) * terms.y
    return [
        Equation(_("The best line's heights are a mix of X's columns."), [terms.fitted, terms.design * terms.solution]),
        Equation(
            _("Put in ĉ from the column view."),
            [terms.fitted, terms.design * terms.inverse * terms.rhs],
            continues=True,
        ),
        Equation(
            _("Call all that stands before y the projection matrix: X times its generalised inverse."),
            [terms.hat, terms.design * terms.inverse * transposed],
        ),
        Equation(_("So one matrix turns y into its shadow."), [terms.fitted, projection]),
        Equation(
            _("What is left is y − Py = (I − P)y. Call that matrix P⊥."),
            [terms.residuals, name_term(r"P^{\perp}\mathbf{y}", remainder)],
        ),
    ]


def _derive_eigenvalues(inputs: StepInputs) -> list[Equation]:
    terms = _ProjectionTerms(inputs)
    combination = terms.make_term("k_1", _K1) * terms.x + terms.make_term("k_2", _K2) * terms.one
    normal = np.asarray(terms.normal.value)
    xt_fitted = normal @ np.asarray(terms.solution.value)
    projected_combination = terms.project(r"P(k_1\mathbf{x}+k_2𝟏)", combination, normal @ [_K1, _K2])
    projected_fitted = terms.project(r"P\hat{\mathbf{y}}", terms.fitted, xt_fitted)
    projected_residuals = terms.project(r"P\mathbf{e}", terms.residuals, np.zeros(2))
    sides = [terms.project("PX", terms.design, normal), terms.design * terms.inverse * terms.normal, terms.design]
    return [
        Equation(
            _("The inverse cancels XᵀX: P keeps both columns of X."), sides if terms.excerpt.is_complete else sides[::2]
        ),
        Equation(_("So it keeps every mix of them: eigenvalue 1."), [projected_combination, combination]),
        Equation(_("ŷ = Py is such a mix, so P² = P."), [projected_fitted, terms.fitted]),
        Equation(
            _("Pe = Py − Pŷ, and both are ŷ: eigenvalue 0."), [projected_residuals, make_constant(0) * terms.residuals]
        ),
        Equation(
            _("P⊥ = I − P does the reverse: it keeps e and removes the plane."),
            [name_term(r"P^{\perp}\mathbf{e}", terms.residuals - projected_residuals), terms.residuals],
        ),
    ]


def _draw_derivation(inputs: StepInputs) -> StepFigure:
    return draw_derivation(inputs, inputs.fit.curve)


FIND_P = Step(
    key="find_p",
    name=N_("Find P"),
    question=N_("Which matrix casts the shadow?"),
    text=N_("Going from y to the best coefficients and on to the fitted heights is one multiplication."),
    draw=_draw_derivation,
    task=make_derivation_task(
        N_("Unfold every line, then write them with your own numbers."),
        N_("P and P⊥ split y in two: the fit, and the residuals."),
    ),
    controls=(NOTATION,),
    symbols=N_("X has the columns x and 1, and ĉ is the best a and b. I is the identity matrix: Iy = y."),
    canvas=("y_on_x", "residuals"),
    example="four_points",
    exercise=Exercise(
        N_("Find the first entry of ŷ = Py, and of e."),
        lambda inputs: ";  ".join(
            format_number(np.ravel(v.value)[0])
            for v in (_ProjectionTerms(inputs).fitted, _ProjectionTerms(inputs).residuals)
        ),
    ),
    derive=_derive_projection_matrix,
    mouse_instructions=N_("Point at a term to light it on the canvas."),
)
EIGENVALUES = Step(
    key="eigenvalues",
    name=N_("Eigenvalues"),
    question=N_("Why are P's eigenvalues only 1 and 0?"),
    text=N_(
        "Every vector is one part in the plane plus one part at right angles to it. P keeps the first and removes "
        "the second, so two eigenvalues are 1 and the other n − 2 are 0."
    ),
    draw=_draw_derivation,
    task=make_derivation_task(
        N_("Unfold every line, then write them with your own numbers."),
        N_("Fitting the fit changes nothing, and fitting the residuals finds nothing."),
    ),
    controls=(NOTATION,),
    symbols=N_("k₁ and k₂ may be any numbers. The worked numbers take k₁ = 2 and k₂ = 3 as an example."),
    canvas=("y_on_x", "residuals"),
    example="four_points",
    derive=_derive_eigenvalues,
)
