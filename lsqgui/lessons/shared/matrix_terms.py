"""The vectors and matrices of y = ax + b, as derivation terms."""

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.fitting.result import Curve
from lsqgui.i18n import _
from lsqgui.lessons.framework.algebra import Term, make_symbol
from lsqgui.lessons.framework.inputs import StepInputs, StepUnavailableError
from lsqgui.lessons.framework.step import NOTATION, StepFigure
from lsqgui.lessons.shared.components import Excerpt
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.marks.highlight import Highlight

_MAX_ROWS = 4


class MatrixTerms:
    """Terms for x, y, 1, X, XᵀX, (XᵀX)⁻¹, Xᵀy and ĉ.

    Terms with one row per point are truncated to `excerpt`. Products over all points come from the exact sums.
    """

    def __init__(self, inputs: StepInputs) -> None:
        self.excerpt, self.digits, sums = Excerpt.from_inputs(inputs, _MAX_ROWS), inputs.digits, inputs.regression.sums
        self.solution = self.make_term(r"\hat{\mathbf{c}}", np.array(inputs.fit.values), "fitted")
        matrices = inputs.fitted.build_matrices(self.excerpt.points)
        if matrices is None or len(matrices.names) != 2:
            raise StepUnavailableError(_("This step needs a single x."))
        self.x = self.make_point_term(r"\mathbf{x}", self.excerpt.points.x, "x")
        self.y = self.make_point_term(r"\mathbf{y}", self.excerpt.points.y, "y")
        self.one = self.make_point_term("𝟏", np.ones(len(self.excerpt.rows)))
        self.design = self.make_point_term("X", matrices.design, "x")
        self.generalized_inverse = matrices.generalized_inverse
        self.normal = self.make_term("X^{T}X", np.array([[sums.xx, sums.x], [sums.x, sums.n]]), "x")
        self.inverse = self.make_term("(X^{T}X)^{-1}", matrices.inverse, "x")
        self.rhs = self.make_term(r"X^{T}\mathbf{y}", np.array([sums.xy, sums.y]), "y", "x")

    def make_term(self, latex: str, value: Floats | float, *keys: str) -> Term:
        """Return a term that is shown in full. Sums over many points cancel more, so they get 2 extra digits."""
        return make_symbol(
            latex, value, *keys, digits=self.digits + 2 * (not self.excerpt.is_complete and self.digits < 15)
        )

    def make_point_term(self, latex: str, value: Floats, *keys: str) -> Term:
        """Return a term with one row per point, marked as truncated if the excerpt omits points."""
        return make_symbol(latex, value, *keys, digits=self.digits, is_truncated=not self.excerpt.is_complete)


def draw_derivation(inputs: StepInputs, curve: Curve, squares: bool = False) -> StepFigure:
    """Return the step's derivation, with canvas highlights for x, y, and the values and residuals of `curve`."""
    derivation, excerpt = inputs.derivation, Excerpt.from_inputs(inputs, 40)
    highlights, points = excerpt.highlight_residuals(curve, squares, "misses"), excerpt.points
    for x, y, fitted in zip(points.x.tolist(), points.y.tolist(), curve(points.x).tolist(), strict=True):
        highlights[:0] = (
            Highlight(["x"], (0, y), (x, y)),
            Highlight(["y"], (x, 0), (x, y)),
            Highlight(["fitted"], (x, 0), (x, fitted)),
        )
    remark = Excerpt.from_inputs(inputs, _MAX_ROWS).remark if inputs[NOTATION] else ""
    return StepFigure(Figure([derivation], note=remark), highlights)
