"""The declarations of all commands, from which the menus, the toolbar and the list of shortcuts are built."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication

from lsqgui import i18n
from lsqgui.document.examples import EXAMPLES
from lsqgui.editing import points as point_commands
from lsqgui.editing import settings
from lsqgui.fitting.methods import FIT_METHODS
from lsqgui.fitting.models.linearized import build_back_transformed_spec, can_back_transform
from lsqgui.gui.commands import series as series_commands
from lsqgui.gui.commands.command import (
    Command,
    Menu,
    create_display_toggle,
    create_figure_toggle,
    create_fit_toggle,
    create_preference_choice,
    create_residuals_toggle,
)
from lsqgui.gui.commands.context import CommandContext
from lsqgui.gui.dialogs import about, forms, messages
from lsqgui.gui.widgets import get_decimal_separator
from lsqgui.i18n import N_, _
from lsqgui.lessons import LESSONS
from lsqgui.plot.figures.unknowns import expand_view_to_unknowns
from lsqgui.report import unfitted
from lsqgui.report.equations import Equation
lazy from lsqgui.gui.dialogs.column import run_column_dialog
lazy from lsqgui.gui.dialogs.gallery import Gallery

_Key = QKeySequence.StandardKey


def _create_language_command(code: str, title: str) -> Command:
    return Command(
        f"language_{code}",
        title,
        lambda window: window.update_preferences(language=code),
        checked=lambda _window: i18n.get_language() == code,
    )


def _create_lesson_command(number: int, name: str) -> Command:
    return Command(
        f"lesson_{name}",
        LESSONS[name].title,
        lambda window: window.workspace.update_view_settings(lesson=name),
        (f"Ctrl+{number}",) if number else ("Ctrl+Shift+L",),
        get_menu_text=partial(_format_lesson_title, number, name),
    )


def _format_lesson_title(number: int, name: str) -> str:
    title, question = map(_, LESSONS[name])
    return _("{number}. {title}: {question}", number=number, title=title, question=question)


def _is_in_lesson(window: CommandContext) -> bool:
    return bool(window.workspace.document.display.lesson)


def _create_example_command(name: str) -> Command:
    return Command(f"example_{name}", EXAMPLES[name].title, lambda window: window.files.load_example(name))


def _create_equation_command(
    name: str, title: str, format_equation: Callable[[Equation], str], for_people: bool
) -> Command:
    return Command(
        f"copy_{name}",
        title,
        lambda window: window.clipboard.copy_equation(format_equation, for_people),
        enabled=_is_fit_visible,
    )


def _open_section(name: str, window: CommandContext) -> None:
    window.open_section(name)


def _choose_curve(window: CommandContext) -> None:
    gallery = Gallery(window.widget, window.workspace.analysis, window.theme)
    if messages.run_dialog(gallery) and (model := gallery.selected_spec):
        settings.set_fit_spec(
            window.workspace,
            settings.build_spec_with_model(
                window.workspace.document, model.polynomial.degree if model.polynomial else 1, model.formula_text
            ),
        )


def _has_rows(window: CommandContext) -> bool:
    return len(window.workspace.document.table) > 0


def _has_selection(window: CommandContext) -> bool:
    return len(window.workspace.analysis.selection.rows) > 0


def _is_fit_visible(window: CommandContext) -> bool:
    return not window.workspace.analysis.current.is_hidden


def _has_one_predictor(window: CommandContext) -> bool:
    return len(window.workspace.document.current_series.x) == 1


def _has_several_series(window: CommandContext) -> bool:
    return len(window.workspace.document.series) > 1


def _can_set_fit_range(window: CommandContext) -> bool:
    return _has_rows(window) and _has_one_predictor(window)


def _add_column(window: CommandContext) -> None:
    run_column_dialog(window.widget, window.workspace)
    window.update_preferences(table_open=True)


def _is_transformed(window: CommandContext) -> bool:
    return window.workspace.document.model.is_transformed


_FILE = (
    Command("new_window", N_("New window"), lambda window: window.new_window(), (_Key.New,)),
    Command("open", N_("Open…"), lambda window: window.files.choose_and_open(), (_Key.Open,), icon="open"),
    Menu(N_("Open recent"), (), "recent"),
    Command(
        "replace_data",
        N_("Replace the data…"),
        lambda window: window.files.replace_data(),
        enabled=_has_rows,
        tip=N_("Fit another file with this model, these columns and this figure"),
    ),
    Command(
        "review_import",
        N_("Review import…"),
        lambda window: window.files.review_import(),
        enabled=lambda window: (
            window.workspace.document.measured and window.files.importer.can_review(window.workspace.document)
        ),
    ),
    None,
    Command("save", N_("Save"), lambda window: window.files.save(), (_Key.Save,)),
    Command("save_as", N_("Save as…"), lambda window: window.files.save_as(), ("Ctrl+Shift+S",)),
    Command("save_image", N_("Save image…"), lambda window: window.files.save_image(), ("Ctrl+E",), icon="image"),
    Command("save_handout", N_("Save handout…"), lambda window: window.files.save_handout()),
    Command("export_table", N_("Export table…"), lambda window: window.files.export_table(), enabled=_has_rows),
    None,
    Command("close", N_("Close window"), lambda window: window.widget.close(), (_Key.Close,)),
    Command("quit", N_("Quit"), lambda _window: QApplication.closeAllWindows(), ("Ctrl+Q",)),
)
_EDIT = (
    Command(
        "undo",
        N_("Undo"),
        lambda window: window.workspace.undo(),
        (_Key.Undo,),
        enabled=lambda window: bool(window.workspace.history.undo_label),
        icon="undo",
    ),
    Command(
        "redo",
        N_("Redo"),
        lambda window: window.workspace.redo(),
        (_Key.Redo, "Ctrl+Shift+Z", "Ctrl+Y"),
        enabled=lambda window: bool(window.workspace.history.redo_label),
        icon="redo",
    ),
    None,
    Command("copy_points", N_("Copy points"), lambda window: window.clipboard.copy_points(), (_Key.Copy,)),
    Command("copy_image", N_("Copy image"), lambda window: window.clipboard.copy_image(), ("Ctrl+Shift+C",)),
    Menu(
        N_("Copy equation"),
        (
            _create_equation_command("text", N_("As text"), Equation.as_text, True),
            _create_equation_command("latex", N_("As LaTeX"), Equation.as_latex, True),
            _create_equation_command(
                "formula",
                N_("As a spreadsheet formula"),
                lambda equation: equation.as_spreadsheet().replace(".", get_decimal_separator()),
                False,
            ),
            _create_equation_command("python", N_("As Python"), Equation.as_python, False),
        ),
    ),
    Command(
        "copy_results",
        N_("Copy results as a table"),
        lambda window: window.clipboard.copy_results(),
        enabled=_is_fit_visible,
    ),
    Command(
        "copy_json", N_("Copy results as JSON"), lambda window: window.clipboard.copy_json(), enabled=_is_fit_visible
    ),
    Command("paste", N_("Paste"), lambda window: window.paste(), (_Key.Paste,)),
    None,
    Command(
        "select_all",
        N_("Select all"),
        lambda window: window.workspace.select_rows(np.arange(len(window.workspace.document.table))),
        (_Key.SelectAll,),
        enabled=_has_rows,
    ),
    Command(
        "leave_out",
        N_("Leave out or take back"),
        lambda window: point_commands.toggle_selection_exclusion(window.workspace),
        ("Ctrl+K",),
        enabled=_has_selection,
    ),
    Command(
        "delete",
        N_("Delete points"),
        lambda window: point_commands.delete_selection(window.workspace),
        enabled=_has_selection,
    ),
    Command("clear", N_("Clear"), lambda window: settings.clear_document(window.workspace), icon="clear"),
    None,
    create_display_toggle(
        "lock_points", N_("Lock"), "locked", "Ctrl+L", "unlocked", tip=N_("Protect the points from stray clicks")
    ),
    create_display_toggle("snap", N_("Snap to grid"), "snap", "Ctrl+G"),
)
_VIEW = (
    *map(create_fit_toggle, FIT_METHODS),
    create_display_toggle(
        "show_residuals",
        N_("Residuals"),
        "residuals",
        "Ctrl+R",
        "residuals",
        tip=N_("How far each point is from each line"),
    ),
    Menu(N_("Residuals of"), tuple(map(create_residuals_toggle, FIT_METHODS))),
    create_display_toggle("show_squares", N_("Residuals as squares"), "squares", "Ctrl+Shift+R"),
    create_display_toggle("show_confidence_band", N_("Confidence band"), "confidence_band"),
    create_display_toggle("show_prediction_band", N_("Prediction band"), "prediction_band"),
    None,
    create_display_toggle(
        "show_my_line",
        N_("My line"),
        "my_line",
        "Ctrl+Shift+M",
        "guess",
        "guess",
        N_("Try to beat the fit with a line of your own"),
        _has_one_predictor,
    ),
    create_display_toggle("hide_fit", N_("Hide the fit"), "hide_fit", "Ctrl+Shift+H"),
    None,
    Command(
        "show_table",
        N_("Table"),
        lambda window: window.update_preferences(table_open=not window.preferences.table_open),
        ("Ctrl+T",),
        lambda window: window.preferences.table_open,
        icon="table",
    ),
    create_display_toggle("show_residual_panel", N_("Residual panel"), "residual_panel"),
    create_display_toggle("show_residual_plot", N_("Residual and Q-Q plots"), "residual_plot"),
    None,
    Command(
        "fit_view",
        N_("Show every point"),
        lambda window: window.workspace.update_view_settings(
            view=expand_view_to_unknowns(window.workspace.analysis.full_view, window.workspace.analysis)
        ),
        ("Ctrl+0",),
        icon="fit",
    ),
    Command(
        "zoom_to_fitted",
        N_("Zoom to the fitted points"),
        lambda window: window.workspace.update_view_settings(
            view=window.workspace.analysis.compute_data_view(only_fitted=True)
        ),
        enabled=_has_rows,
    ),
    Command("zoom_in", N_("Zoom in"), lambda window: window.canvas.zoom_view(1.4), (_Key.ZoomIn, "Ctrl+=")),
    Command("zoom_out", N_("Zoom out"), lambda window: window.canvas.zoom_view(1 / 1.4), (_Key.ZoomOut,)),
    Menu(
        N_("Axes"),
        (
            Command(
                "axes",
                N_("Axes and labels…"),
                lambda window: forms.edit_axes(window.widget, window.workspace),
                ("Ctrl+Shift+A",),
            ),
            Command("edit_title", N_("Edit the title"), lambda window: window.canvas.edit_in_place("title")),
            None,
            create_figure_toggle("log_x", N_("Logarithmic x"), "log_x"),
            create_figure_toggle("log_y", N_("Logarithmic y"), "log_y"),
            create_figure_toggle("raw_axes", N_("Untransformed axes"), "raw_axes", _is_transformed),
            create_display_toggle("equal_scales", N_("Equal scales"), "equal_scales"),
            None,
            create_figure_toggle("show_grid", N_("Grid"), "grid"),
            Command(
                "show_mean",
                N_("Mean point"),
                lambda window: settings.set_figure(window.workspace, mean=not window.workspace.analysis.shows_mean),
                checked=lambda window: window.workspace.analysis.shows_mean,
            ),
        ),
    ),
    None,
    Command(
        "projector",
        N_("Projector mode"),
        lambda window: window.update_preferences(projector=not window.preferences.projector),
        ("F5",),
        lambda window: window.preferences.projector,
    ),
    Menu(
        N_("Theme"),
        (
            create_preference_choice("theme_system", N_("As the system"), "theme", "system"),
            create_preference_choice("theme_light", N_("Light"), "theme", "light"),
            create_preference_choice("theme_dark", N_("Dark"), "theme", "dark"),
        ),
    ),
    Menu(N_("Language / 语言"), tuple(_create_language_command(code, title) for code, title in i18n.LANGUAGES.items())),
    Command("reset_layout", N_("Reset layout"), lambda window: window.reset_layout()),
)
_DATA = (
    Command("type_readings", N_("Type readings in the table"), partial(_open_section, "table")),
    Command("add_column", N_("Add column…"), _add_column),
    None,
    Command(
        "fit_stretch",
        N_("Fit a stretch"),
        series_commands.toggle_fit_range,
        checked=lambda window: window.workspace.document.current_series.has_range,
        enabled=_can_set_fit_range,
    ),
    Command(
        "fit_only",
        N_("Fit only these"),
        lambda window: point_commands.restrict_fit_to_points(
            window.workspace, window.workspace.analysis.selected_points
        ),
        enabled=lambda window: len(window.workspace.analysis.selection.rows) > 1,
    ),
    None,
    Command("add_series", N_("Add a series…"), series_commands.add_series, enabled=_has_rows),
    Command("add_file", N_("Add a file as a series…"), lambda window: window.files.add_as_series(), enabled=_has_rows),
    Command("split_series", N_("Split by a column…"), series_commands.split_series, enabled=_has_rows),
    Command("rename_series", N_("Rename the series…"), series_commands.rename_series, enabled=_has_several_series),
    Command("remove_series", N_("Remove the series"), series_commands.remove_series, enabled=_has_several_series),
    Command("show_compare", N_("Compare the series"), partial(_open_section, "compare"), enabled=_has_several_series),
    None,
    Command("stack_replicates", N_("Replicates in columns…"), series_commands.stack_replicates, enabled=_has_rows),
    create_display_toggle("show_means", N_("Replicates as mean ± SD"), "means", enabled=_has_one_predictor),
)
_MODEL = (
    Command("choose_columns", N_("Choose columns…"), lambda window: window.files.choose_columns()),
    Command("edit_model", N_("Options: transforms, σ and constraints"), partial(_open_section, "model"), ("Ctrl+D",)),
    Command("choose_curve", N_("Choose a curve…"), _choose_curve, ("Ctrl+Shift+G",), enabled=_has_one_predictor),
    Command("type_formula", N_("Type a formula…"), partial(_open_section, "formula"), ("Ctrl+F",)),
    Command(
        "fit_law",
        N_("Fit the law itself"),
        lambda window: settings.set_fit_spec(
            window.workspace, build_back_transformed_spec(window.workspace.analysis.current.data)
        ),
        enabled=lambda window: can_back_transform(window.workspace.analysis.current.data),
    ),
    Command("reset_model", N_("Back to a plain line"), lambda window: settings.reset_fit_spec(window.workspace)),
    None,
    Command("show_statistics", N_("More statistics"), partial(_open_section, "statistics")),
    Command("derive", N_("Derive a quantity"), partial(_open_section, "derived"), enabled=_has_rows),
    Command("show_predict", N_("Predict"), partial(_open_section, "predict")),
    Command(
        "show_calibrate",
        N_("Calibrate: unknowns and LOD"),
        partial(_open_section, "calibrate"),
        enabled=_has_one_predictor,
    ),
    Command(
        "list_skipped",
        N_("List skipped rows"),
        lambda window: window.files.list_skipped_rows(),
        enabled=lambda window: unfitted.has_skipped(
            window.workspace.analysis.current.data, window.workspace.document.account
        ),
    ),
)
_LESSONS = (
    *(_create_lesson_command(number, name) for number, name in enumerate(LESSONS)),
    None,
    Command(
        "next_step",
        N_("Next"),
        lambda window: window.change_lesson_step(is_forward=True),
        ("PgDown",),
        enabled=_is_in_lesson,
    ),
    Command(
        "previous_step",
        N_("Back"),
        lambda window: window.change_lesson_step(is_forward=False),
        ("PgUp",),
        enabled=_is_in_lesson,
    ),
    Command(
        "close_lesson",
        N_("Close the lesson"),
        lambda window: window.workspace.update_view_settings(lesson=""),
        ("Ctrl+9",),
        enabled=_is_in_lesson,
    ),
)
_HELP = (
    Command(
        "shortcuts",
        N_("Mouse and keyboard"),
        lambda window: about.show_shortcuts(window.widget, window.commands.values()),
        (_Key.HelpContents,),
    ),
    Command("about", N_("About lsqgui"), lambda window: about.show_about(window.widget)),
)

MENUS = (
    Menu(N_("&File"), _FILE),
    Menu(N_("&Edit"), _EDIT),
    Menu(N_("&View"), _VIEW),
    Menu(N_("&Data"), _DATA),
    Menu(N_("&Model"), _MODEL),
    Menu(N_("&Lessons"), _LESSONS, "lessons"),
    Menu(N_("E&xamples"), tuple(map(_create_example_command, EXAMPLES))),
    Menu(N_("&Help"), _HELP),
)
TOOLBAR = (
    ("open", "save_image"),
    ("undo", "redo", "clear", "lock_points", "fit_view"),
    ("show_y_on_x", "show_x_on_y", "show_residuals", "show_my_line"),
    ("show_table",),
)
CANVAS_MENU = (
    ("paste", "fit_view"),
    ("fit_stretch", "fit_only", "zoom_to_fitted"),
    ("edit_title", "axes", "log_x", "log_y", "raw_axes", "show_grid"),
    ("show_residual_panel", "show_confidence_band", "show_prediction_band"),
    ("copy_image", "save_image"),
)
DISABLED_IN_LESSONS = (
    *(f"show_{method.key}{suffix}" for method in FIT_METHODS for suffix in ("", "_residuals")),
    *(f"show_{name}" for name in ("residuals", "squares", "my_line", "mean", "confidence_band", "prediction_band")),
    *("show_residual_panel", "show_residual_plot"),
)
"""An open lesson overrides these view settings, so their commands are disabled."""
ICON_ONLY = ("undo", "redo", "fit_view")
