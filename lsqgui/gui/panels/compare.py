"""The Compare tab."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QHBoxLayout

from lsqgui.analysis.analysis import Analysis
from lsqgui.editing import settings
from lsqgui.editing.workspace import Workspace
from lsqgui.fitting.result import FitFailure
from lsqgui.fitting.validation import list_parameter_names
from lsqgui.gui.panels.blocks import WarningLabel
from lsqgui.gui.panels.statistics import SectionTables
from lsqgui.gui.widgets import AnalysisWidget, create_label, create_vertical_layout, set_label_text
from lsqgui.i18n import _
from lsqgui.plot.core.theme import Theme
from lsqgui.report import prediction_tables


class Compare(AnalysisWidget):
    """Tabulates the series' parameters and F tests, with a check box to share each parameter.

    `get_notice` returns the text to show instead while the tests are pending or cancelled.
    """

    def __init__(self, workspace: Workspace, theme: Theme, get_notice: Callable[[], str]) -> None:
        super().__init__()
        self._workspace, self._get_notice = workspace, get_notice
        self._check_boxes: dict[str, QCheckBox] = {}
        self._message_label, self._tables = create_label(wrap=True), SectionTables(show_descriptions=True)
        self._warnings = WarningLabel(theme)
        self._caption, self._row = create_label(_("One value for all series:")), QHBoxLayout()
        self._row.setSpacing(12)
        self._row.addWidget(self._caption)
        self._row.addStretch()
        layout = create_vertical_layout(self, self._message_label, self._tables, self._warnings, spacing=8)
        layout.insertLayout(0, self._row)
        layout.addStretch()

    def _rebuild_check_boxes(self, names: list[str]) -> None:
        for check_box in self._check_boxes.values():
            check_box.hide()
            check_box.deleteLater()
        self._check_boxes = {name: QCheckBox(name.replace("&", "&&")) for name in names}
        for name, check_box in self._check_boxes.items():
            check_box.setAccessibleName(_("Share {name}", name=name))
            check_box.clicked.connect(self._apply_shared_parameters)
            self._row.insertWidget(self._row.count() - 1, check_box)

    def _apply_shared_parameters(self) -> None:
        shared = tuple(name for name, check_box in self._check_boxes.items() if check_box.isChecked())
        settings.set_fit_spec(self._workspace, replace(self._workspace.document.model, shared=shared))

    def refresh(self, analysis: Analysis) -> None:
        has_several_series = len(analysis.series) > 1
        names = list(list_parameter_names(analysis.current.data)) if has_several_series else []
        if names != list(self._check_boxes):
            self._rebuild_check_boxes(names)
        self._caption.setVisible(bool(names))
        for name, check_box in self._check_boxes.items():
            check_box.setChecked(name in analysis.document.model.shared)
        reasons = [
            f"{fitted.name}: {fitted.primary_result.reason}"
            for fitted in analysis.series
            if isinstance(fitted.primary_result, FitFailure)
        ]
        hint = _("There is one series. To compare several, group the rows by a column, or add a y column or a file.")
        set_label_text(
            self._message_label, "\n".join(reasons[:3] + ["…"] * (len(reasons) > 3)) if has_several_series else hint
        )
        if has_several_series and (notice := self._get_notice()):
            set_label_text(self._message_label, notice)
            self._warnings.set_warnings()
            self._tables.show_sections([])
        else:
            self._tables.show_sections(prediction_tables.build_comparison_sections(analysis))
            if not analysis.is_dragging:
                self._warnings.set_warnings(
                    *prediction_tables.list_warnings(analysis.series if has_several_series else [])
                )
