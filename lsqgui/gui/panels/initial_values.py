"""Sliders and fields for the initial values of nonlinear parameters, which select among local minima."""

import math
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QWidget

from lsqgui.analysis.analysis import Analysis
from lsqgui.editing import settings
from lsqgui.editing.workspace import Workspace
from lsqgui.fitting.models.formula_coordinates import get_formula_coordinates
from lsqgui.fitting.models.formula_curve import FormulaCurve
from lsqgui.fitting.result import FitResult
from lsqgui.gui.widgets import NumberField, create_button, create_label, create_row, create_vertical_layout
from lsqgui.i18n import _

_SLIDER_STEPS = 100


class InitialValuesPanel(QWidget):
    """A slider and a number field for each nonlinear parameter of the model formula.

    The slider of a location parameter spans the data's x range linearly. Any other is logarithmic, from 0.1 to 10 times
    the fitted value.
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._displayed_state: object = None
        self._amendable_revision = -1
        self._controls: dict[str, tuple[QSlider, NumberField]] = {}
        self._ranges: dict[str, tuple[float, float, bool]] = {}
        """The (low, high, is_linear) of each parameter's slider."""
        self._automatic_button = create_button(_("Automatic"), lambda: self._set_initial_values({}))
        self._rows_widget = QWidget()
        self._layout = create_vertical_layout(
            self,
            create_row(create_label(_("Starting values")), self._automatic_button, stretch_index=0),
            self._rows_widget,
        )

    def _set_initial_values(self, initial_values: dict[str, float], is_sliding: bool = False) -> None:
        """Apply `initial_values`. Consecutive changes with `is_sliding` are merged into one undo step."""
        workspace = self._workspace
        document, fit_spec = workspace.document, workspace.document.model.with_initial_values(initial_values)
        if is_sliding and self._amendable_revision == workspace.history.revision:
            workspace.amend(settings.build_spec_edit(document, replace(document, model=fit_spec)))
        else:
            settings.set_fit_spec(workspace, fit_spec)
        self._amendable_revision = workspace.history.revision if is_sliding else -1

    def _set_initial_value(self, name: str, value: float, is_sliding: bool = False) -> None:
        self._set_initial_values({**self._workspace.document.model.initial_values, name: value}, is_sliding)

    def _on_slider_moved(self, name: str, step: int) -> None:
        low, high, is_linear = self._ranges[name]
        fraction = step / _SLIDER_STEPS
        self._set_initial_value(
            name, low + fraction * (high - low) if is_linear else float(f"{low * (high / low) ** fraction:.3g}"), True
        )

    def _rebuild_controls(self, analysis: Analysis, curve: FormulaCurve, values: dict[str, float]) -> None:
        self._rows_widget.deleteLater()
        self._rows_widget.hide()
        self._rows_widget, self._controls, rows = QWidget(), {}, []
        x = analysis.current.data.subsample(_SLIDER_STEPS * 10).x
        scales = get_formula_coordinates(analysis.current.data, curve.origin).parameter_scales
        for name in curve.formula.nonlinear_parameters:
            value = values[name] or 1.0
            low, high = (scales[name].to_displayed(float(end)) for end in (x.min(), x.max()))
            is_location = name in curve.formula.location_parameters and low <= value <= high > low
            self._ranges[name] = (low, high, True) if is_location else (value / 10, value * 10, False)
            slider, field = QSlider(Qt.Orientation.Horizontal), NumberField(_("Start of {name}", name=name), 10)
            slider.setRange(0, _SLIDER_STEPS)
            slider.setAccessibleName(_("Slide the start of {name}", name=name))
            slider.valueChanged.connect(partial(self._on_slider_moved, name))
            field.entered.connect(partial(self._set_initial_value, name))
            self._controls[name] = slider, field
            rows.append(create_row(create_label(name[:12]), slider, field, stretch_index=1))
        create_vertical_layout(self._rows_widget, *rows)
        self._layout.addWidget(self._rows_widget)

    def refresh(self, analysis: Analysis) -> None:
        """Display each parameter's initial value in `analysis`, or its fitted value if it has none."""
        fit_spec, result = analysis.document.model, analysis.current.primary_result
        curve = result.curve if isinstance(result, FitResult) else None
        self.setVisible(
            bool(fit_spec.initial_values or (isinstance(curve, FormulaCurve) and curve.formula.nonlinear_parameters))
        )
        self._automatic_button.setEnabled(bool(fit_spec.initial_values))
        if not isinstance(curve, FormulaCurve) or analysis.is_dragging:
            return
        coordinates = get_formula_coordinates(analysis.current.data, curve.origin)
        scales = coordinates.parameter_scales.items()
        values = {
            name: scale.to_displayed(float(value)) for (name, scale), value in zip(scales, curve.values, strict=True)
        }
        state = fit_spec.formula_text, analysis.document.table, analysis.document.current_series, coordinates.x_scale
        if self._displayed_state != state:
            self._displayed_state = state
            self._rebuild_controls(analysis, curve, values)
        for name, (slider, field) in self._controls.items():
            value = fit_spec.initial_values.get(name, values[name])
            low, high, is_linear = self._ranges[name]
            fraction = (value - low) / (high - low) if is_linear else math.log10(max(value / low, 1)) / 2
            field.set_value(value)
            with QSignalBlocker(slider):
                slider.setValue(round(min(max(fraction, 0), 1) * _SLIDER_STEPS))
