"""File dialogs for opening and saving."""

from collections.abc import Collection
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from lsqgui.document.document import Document
from lsqgui.gui.dialogs.messages import prompt_for_choice
from lsqgui.i18n import _
from lsqgui.io import preferences


def _get_recent_directory() -> Path:
    recent = preferences.load_preferences().recent
    return Path(recent[0]).parent if recent else Path.cwd()


def prompt_for_open_path(parent: QWidget) -> Path | None:
    """Prompt for a table or document to open. Return its path, or None if cancelled."""
    patterns = "*.lsq *.csv *.tsv *.txt *.dat *.log *.lvm *.md *.tex *.xlsx *.xls *.ods"
    name_filters = f"{_('Tables and documents')} ({patterns});;{_('All files')} (*)"
    name, _selected_filter = QFileDialog.getOpenFileName(parent, _("Open"), str(_get_recent_directory()), name_filters)
    return Path(name) if name else None


def prompt_for_save_path(
    parent: QWidget,
    document: Document,
    file_type: str,
    suffix: str,
    other_suffixes: Collection[str] = (),
    stem_suffix: str = "",
) -> Path | None:
    """Prompt for an output path, and return it, or None if cancelled.

    The default name is that of `document`, followed by `stem_suffix` and `suffix`. `file_type` labels the name filter.
    `suffix` is appended unless the name ends in it or in one of `other_suffixes`, so that a document cannot overwrite
    its source table.
    """
    directory = document.path.parent if document.path else _get_recent_directory()
    default_path = directory / f"{Path(document.name).stem or _('Untitled')}{stem_suffix}{suffix}"
    name, _selected_filter = QFileDialog.getSaveFileName(
        parent, _("Save"), str(default_path), f"{file_type} (*{suffix})"
    )
    if not name or Path(name).suffix.lower() in (suffix, *other_suffixes):
        return Path(name) if name else None
    path = Path(name + suffix)
    # The file dialog confirmed overwriting only for the name without the suffix.
    may_write = (
        not path.exists()
        or prompt_for_choice(parent, _("{name} exists. Replace it?", name=path.name), [_("Replace")]) == 0
    )
    return path if may_write else None
