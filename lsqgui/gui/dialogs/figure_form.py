"""The tabbed form of figure settings in the Save image dialog. It edits a draft of the document."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import get_args

from PySide6.QtCore import Signal
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QCheckBox, QGridLayout, QTabWidget, QWidget

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.fitted_series import is_method_enabled
from lsqgui.data.series import Style
from lsqgui.document.figure import (
    MAX_DPI,
    MAX_SCALE,
    MIN_DPI,
    MIN_SCALE,
    PRESETS,
    FigureSettings,
    LegendPart,
    PageSettings,
    Unit,
    get_side_range,
)
from lsqgui.editing.edits import EditState
from lsqgui.editing.settings import build_figure_edit
from lsqgui.fitting.method import FitMethod
from lsqgui.gui.dialogs.forms import LabelFields, LimitFields
from lsqgui.gui.widgets import (
    NumberField,
    ValueComboBox,
    create_button,
    create_form_layout,
    create_label,
    create_row,
    create_vertical_layout,
    set_label_text,
)
from lsqgui.i18n import N_, _
from lsqgui.lessons import LESSONS
from lsqgui.lessons.framework.context import build_step_context
from lsqgui.lessons.framework.pages import includes_canvas

IMAGE_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".svg": "SVG", ".pdf": "PDF"}
_Options = Sequence[tuple[str, object]]
_Rows = Sequence[tuple[str, QWidget]]
_SCREEN_SIZE = (800, 600, "px")
_FONT_SIZES_PT = (6, 7, 8, 9, 10, 11, 12, 14, 16, 18, 20, 24, 28)
_LEGEND_PART_NAMES: dict[LegendPart, str] = {
    "equation": N_("Equation"),
    "coefficients": N_("Coefficients ± errors"),
    "derived": N_("Derived quantities"),
    "quality": N_("Quality of the fit"),
    "count": N_("Number of points"),
    "settings": N_("Model settings"),
}
_COLOR_NAMES = {
    "black": N_("Black"),
    "blue": N_("Blue"),
    "orange": N_("Orange"),
    "green": N_("Green"),
    "violet": N_("Violet"),
    "pink": N_("Pink"),
    "gold": N_("Gold"),
}
_MARKER_SYMBOLS = {"circle": "●", "square": "■", "triangle": "▲", "diamond": "◆", "down": "▼", "open": "○"}
_DASH_NAMES = {"solid": N_("Solid"), "dashed": N_("Dashed"), "dotted": N_("Dotted"), "dash-dot": N_("Dash and dot")}


def _list_style_options(names: dict[str, str]) -> _Options:
    return [(_("Automatic"), ""), *((_(name), value) for value, name in names.items())]


def _create_two_column_grid(*widgets: QWidget) -> QWidget:
    container = QWidget()
    grid = QGridLayout(container)
    grid.setContentsMargins(0, 4, 0, 0)
    for index, widget in enumerate(widgets):
        grid.addWidget(widget, *divmod(index, 2))
    return container


class FigureForm(QTabWidget):
    """Edits the figure settings in a draft of `analysis`, and emits `changed` after each edit.

    The `analysis` attribute holds the draft; the workspace is not modified. `figure_combo` selects the figure to
    export, and the value of `range_combo` is whether it includes every point instead of the current view.
    """

    changed = Signal()

    def __init__(self, analysis: Analysis) -> None:
        super().__init__()
        self.analysis = analysis
        self._update_callbacks: list[Callable[[], object]] = []
        lesson = analysis.display.lesson
        figures: list[tuple[str, object]] = [(_("Canvas"), "canvas"), (_("Residual plot"), "residuals")]
        self.figure_combo, self.range_combo = ValueComboBox(_("Figure")), ValueComboBox(_("Range"))
        self.figure_combo.set_options(
            [*figures, (_(LESSONS[lesson].title), lesson)] if lesson in LESSONS else figures, lesson or "canvas"
        )
        self.range_combo.set_options([(_("Every point"), True), (_("Current view"), False)], True)
        for combo in (self.figure_combo, self.range_combo):
            combo.activated.connect(self._update_controls)
        tabs = (
            (_("Figure"), self._create_figure_rows),
            (_("Axes"), self._create_axes_rows),
            (_("Legend"), self._create_legend_rows),
            (_("Style"), self._create_style_rows),
        )
        for title, create_rows in tabs:
            tab, fields = QWidget(), QWidget()
            create_form_layout(fields, create_rows())
            create_vertical_layout(tab, fields, margin=10).addStretch()
            self.addTab(tab, title)
        self._update_controls()

    # The draft

    @property
    def figure(self) -> FigureSettings:
        """The draft's figure settings."""
        return self.analysis.document.figure

    @property
    def _page(self) -> PageSettings:
        return self.figure.page

    @property
    def _style(self) -> Style:
        return self.analysis.document.current_series.style

    def _update_controls(self) -> None:
        for update in self._update_callbacks:
            update()
        for index in (1, 2):  # the Axes and Legend tabs
            self.setTabEnabled(index, self.figure_combo.value == "canvas")
        self.changed.emit()

    def _set_draft(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self._update_controls()

    def _edit_draft(self, figure: FigureSettings, style: Style | None = None) -> None:
        """Replace the draft's `figure` settings, and the current series' `style` if it is given."""
        state = EditState(self.analysis.document)
        build_figure_edit(state.document, figure, style).apply(state)
        self._set_draft(Analysis.from_document(state.document, self.analysis))

    def set_legend_position(self, position: tuple[float, float] | None) -> None:
        """Move the legend to `position`, as fractions of its free range from the top left. None is automatic."""
        self._edit_draft(replace(self.figure, legend_place=position))

    def _set_page(self, page: PageSettings) -> None:
        self._edit_draft(replace(self.figure, page=page))

    def _set_style(self, style: Style) -> None:
        self._edit_draft(self.figure, style)

    # Controls. Each reads the draft with `get_value` after every edit, and writes to it with `set_value`.

    def _bind_check_box(self, text: str, get_value: Callable[[], bool], set_value: Callable[[bool], None]) -> QCheckBox:
        check_box = QCheckBox(text)
        check_box.clicked.connect(lambda: set_value(check_box.isChecked()))
        self._update_callbacks.append(lambda: check_box.setChecked(get_value()))
        return check_box

    def _bind_combo_row[T](
        self, name: str, options: _Options, get_value: Callable[[], T], set_value: Callable[[T], None]
    ) -> tuple[str, QWidget]:
        """Return a form row with a combo box of `options`, plus the current value if it is not among them."""
        combo, current = ValueComboBox(name), get_value()
        options = options if current in (value for _text, value in options) else [*options, (str(current), current)]
        combo.activated.connect(lambda: set_value(combo.value))
        self._update_callbacks.append(lambda: combo.set_options(options, get_value()))
        return name, combo

    def _bind_number_field(
        self,
        name: str,
        get_value: Callable[[], float],
        set_value: Callable[[float], None],
        get_limits: Callable[[], tuple[float, float]],
    ) -> NumberField:
        def validate_range(value: float) -> str:
            low, high = get_limits()
            return "" if low <= value <= high else _("Give a number from {low} to {high}.", low=low, high=high)

        field = NumberField(name, 5, validate_range)
        field.entered.connect(set_value)
        self._update_callbacks.append(lambda: field.set_value(get_value()))
        return field

    # Tabs

    def _create_figure_rows(self) -> _Rows:
        label_fields = LabelFields(self.analysis)
        for _name, field in label_fields.rows:
            field.textChanged.connect(lambda: self._edit_draft(replace(self.figure, labels=label_fields.labels)))
        self._update_callbacks.append(lambda: label_fields.update_placeholders(self.analysis))
        name, format_combo = self._bind_combo_row(
            _("Format"),
            [(text, suffix) for suffix, text in IMAGE_FORMATS.items()],
            lambda: self._page.format,
            lambda suffix: self._set_page(replace(self._page, format=suffix)),
        )
        hint = create_label(_("Between $ signs, T^2, x_0 and \\sigma are typeset."), wrap=True, muted=True)
        return [
            (_("Figure"), self.figure_combo),
            *self._create_size_rows(),
            (name, create_row(format_combo, *self._create_resolution_fields(), stretch_index=0)),
            *label_fields.rows,
            ("", hint),
            ("", self._create_lesson_options()),
            ("", self._create_canvas_options()),
        ]

    def _create_resolution_fields(self) -> list[QWidget]:
        """Return a dpi row, visible for a physical size, and a scale factor row, visible for a size in pixels."""
        dpi_field = self._bind_number_field(
            _("Resolution (dpi)"),
            lambda: self._page.dpi,
            lambda dpi: self._set_page(replace(self._page, dpi=dpi)),
            lambda: (MIN_DPI, MAX_DPI),
        )
        scale_field = self._bind_number_field(
            _("Scale factor"),
            lambda: self._page.scale,
            lambda scale: self._set_page(replace(self._page, scale=scale)),
            lambda: (MIN_SCALE, MAX_SCALE),
        )
        dpi_row, scale_row = (
            create_row(dpi_field, create_label(_("dpi"))),
            create_row(create_label(_("Scale factor")), scale_field),
        )

        def update_rows() -> None:
            page = self._page
            for row, applies in ((dpi_row, page.unit != "px"), (scale_row, page.unit == "px")):
                row.setVisible(applies)
                row.setEnabled(page.format in (".png", ".jpg"))

        self._update_callbacks.append(update_rows)
        return [dpi_row, scale_row]

    def _create_size_rows(self) -> _Rows:
        sizes: _Options = [
            (_("Screen"), _SCREEN_SIZE),
            *((f"{_(title)} ({width:g} cm)", (width, height, "cm")) for title, width, height in PRESETS.values()),
        ]
        preset_combo, unit_combo = ValueComboBox(_("Size")), ValueComboBox(_("Unit"))

        def update_combos() -> None:
            page = self._page
            size = page.width, page.height, page.unit
            is_preset = size in (value for _text, value in sizes)
            preset_combo.set_options(sizes if is_preset else [*sizes, (_("Custom"), size)], size)
            unit_combo.set_options([(name, name) for name in get_args(Unit)], page.unit)

        def apply_preset() -> None:
            width, height, unit = preset_combo.value
            self._set_page(replace(self._page, width=width, height=height, unit=unit))

        self._update_callbacks.append(update_combos)
        preset_combo.activated.connect(apply_preset)
        unit_combo.activated.connect(lambda: self._set_page(self._page.convert_to_unit(unit_combo.value)))
        width_field = self._bind_number_field(
            _("Width"),
            lambda: self._page.width,
            lambda width: self._set_page(replace(self._page, width=width)),
            lambda: get_side_range(self._page.unit),
        )
        height_field = self._bind_number_field(
            _("Height"),
            lambda: self._page.height,
            lambda height: self._set_page(replace(self._page, height=height)),
            lambda: get_side_range(self._page.unit),
        )
        return [(_("Size"), preset_combo), (" ", create_row(width_field, create_label("×"), height_field, unit_combo))]

    def _create_lesson_options(self) -> QWidget:
        def has_canvas() -> bool:
            return self.figure_combo.value in LESSONS and includes_canvas(
                build_step_context(self.analysis, self.figure_combo.value, medium="image")
            )

        grid = _create_two_column_grid(
            self._bind_check_box(
                _("With the canvas"), has_canvas, lambda checked: self._edit_draft(replace(self.figure, canvas=checked))
            ),
            self._bind_check_box(
                _("With the caption"),
                lambda: self.figure.caption,
                lambda checked: self._edit_draft(replace(self.figure, caption=checked)),
            ),
        )
        self._update_callbacks.append(lambda: grid.setHidden(self.figure_combo.value not in LESSONS))
        return grid

    def _create_fit_check_boxes(self) -> list[QCheckBox]:
        """Return a check box for each fit method, and for each mark that is derived from the fit."""
        fitted = self.analysis.current

        def bind_method(method: FitMethod) -> QCheckBox:
            return self._bind_check_box(
                fitted.get_method_name(method),
                lambda: is_method_enabled(method, fitted.data, self.analysis.document),
                lambda checked: self._set_draft(
                    self.analysis.with_display(fits=self.analysis.display.fits | {method.key: checked})
                ),
            )

        return [
            *map(bind_method, fitted.methods),
            self._bind_check_box(
                _("Residuals"),
                lambda: self.analysis.display.residuals,
                lambda checked: self._set_draft(self.analysis.with_display(residuals=checked)),
            ),
            self._bind_check_box(
                _("Residual panel"),
                lambda: self.analysis.display.residual_panel,
                lambda checked: self._set_draft(self.analysis.with_display(residual_panel=checked)),
            ),
            self._bind_check_box(
                _("Confidence band"),
                lambda: self.analysis.display.confidence_band,
                lambda checked: self._set_draft(self.analysis.with_display(confidence_band=checked)),
            ),
            self._bind_check_box(
                _("Prediction band"),
                lambda: self.analysis.display.prediction_band,
                lambda checked: self._set_draft(self.analysis.with_display(prediction_band=checked)),
            ),
            self._bind_check_box(
                _("Mean point"),
                lambda: self.analysis.shows_mean,
                lambda checked: self._edit_draft(replace(self.figure, mean=checked)),
            ),
        ]

    def _create_canvas_options(self) -> QWidget:
        fit_check_boxes = self._create_fit_check_boxes()
        grid = _create_two_column_grid(
            *fit_check_boxes,
            self._bind_check_box(
                _("Grid"),
                lambda: self.figure.grid,
                lambda checked: self._edit_draft(replace(self.figure, grid=checked)),
            ),
            self._bind_check_box(
                _("Legend"),
                lambda: self.figure.legend,
                lambda checked: self._edit_draft(replace(self.figure, legend=checked)),
            ),
        )
        self._update_callbacks.append(lambda: grid.setHidden(self.figure_combo.value != "canvas"))
        if not self.analysis.current.is_hidden:
            return grid
        for check_box in fit_check_boxes:
            check_box.setEnabled(False)
        container = QWidget()
        create_vertical_layout(
            container, grid, create_label(_("The fit is hidden, so the figure leaves it out."), wrap=True, muted=True)
        )
        return container

    def _create_axes_rows(self) -> _Rows:
        limit_fields, error_label = LimitFields(self.analysis), create_label(wrap=True)

        def apply_limits() -> None:
            try:
                limits = limit_fields.parse_limits(self.analysis)
            except ValueError as error:
                set_label_text(error_label, str(error))
            else:
                set_label_text(error_label, "")
                self._edit_draft(replace(self.figure, limits=limits))

        for field in limit_fields.fields.values():
            field.editingFinished.connect(apply_limits)
        self._update_callbacks.append(lambda: limit_fields.update_fields(self.analysis))
        raw_axes_check_box = self._bind_check_box(
            _("Untransformed axes"),
            lambda: self.figure.raw_axes,
            lambda checked: self._edit_draft(replace(self.figure, raw_axes=checked)),
        )
        raw_axes_check_box.setEnabled(self.analysis.document.model.is_transformed)
        grid = _create_two_column_grid(
            self._bind_check_box(
                _("Logarithmic x"),
                lambda: self.figure.log_x,
                lambda checked: self._edit_draft(replace(self.figure, log_x=checked)),
            ),
            self._bind_check_box(
                _("Logarithmic y"),
                lambda: self.figure.log_y,
                lambda checked: self._edit_draft(replace(self.figure, log_y=checked)),
            ),
            raw_axes_check_box,
        )
        return [(_("Range"), self.range_combo), *limit_fields.rows, ("", error_label), ("", grid)]

    def _create_legend_rows(self) -> _Rows:
        def has_part(part: LegendPart) -> bool:
            return part in self.figure.legend_parts

        def set_part(part: LegendPart, checked: bool) -> None:
            other_parts = tuple(other for other in self.figure.legend_parts if other != part)
            parts = (*other_parts, part) if checked else other_parts
            self._edit_draft(replace(self.figure, legend_parts=parts, legend=True))

        check_boxes = [
            self._bind_check_box(_(text), partial(has_part, part), partial(set_part, part))
            for part, text in _LEGEND_PART_NAMES.items()
        ]
        automatic_button = create_button(_("Place it automatically"), lambda: self.set_legend_position(None))
        self._update_callbacks.append(lambda: automatic_button.setEnabled(self.figure.legend_place is not None))
        hint = create_label(
            _("Drag the legend in the preview. Whatever it has no room for is in the caption."), wrap=True
        )
        return [("", widget) for widget in (*check_boxes, hint, automatic_button)]

    def _create_style_rows(self) -> _Rows:
        families = [name for name in QFontDatabase.families() if not QFontDatabase.isPrivateFamily(name)]
        return [
            self._bind_combo_row(
                _("Font"),
                [(_("Automatic"), ""), *((name, name) for name in families)],
                lambda: self.figure.font,
                lambda font: self._edit_draft(replace(self.figure, font=font)),
            ),
            self._bind_combo_row(
                _("Text size"),
                [(_("Automatic"), 0), *((f"{size} pt", size) for size in _FONT_SIZES_PT)],
                lambda: self._page.points,
                lambda size: self._set_page(replace(self._page, points=size)),
            ),
            self._bind_combo_row(
                _("Colour"),
                _list_style_options(_COLOR_NAMES),
                lambda: self._style.colour,
                lambda color: self._set_style(replace(self._style, colour=color)),
            ),
            self._bind_combo_row(
                _("Marker"),
                _list_style_options(_MARKER_SYMBOLS),
                lambda: self._style.marker,
                lambda marker: self._set_style(replace(self._style, marker=marker)),
            ),
            self._bind_combo_row(
                _("Line"),
                _list_style_options(_DASH_NAMES),
                lambda: self._style.dash,
                lambda dash: self._set_style(replace(self._style, dash=dash)),
            ),
            (
                "",
                self._bind_check_box(
                    _("Dark background"),
                    lambda: self._page.dark,
                    lambda checked: self._set_page(replace(self._page, dark=checked)),
                ),
            ),
        ]
