"""Fixes the sizes of labels during a drag, since Qt otherwise recomputes a panel's layout for every new number."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QLabel, QWidget
from shiboken6 import isValid


def _is_text_within_bounds(label: QLabel) -> bool:
    if label.wordWrap():
        return label.heightForWidth(label.width()) <= label.height()
    size_hint = label.sizeHint()
    return size_hint.width() <= label.width() and size_hint.height() <= label.height()


class LabelSizeLock:
    """Fixes every visible, non-empty label in `window` at its current size, until it is released."""

    def __init__(self, window: QWidget) -> None:
        labels = [label for label in window.findChildren(QLabel) if label.isVisible() and label.text()]
        self._original_size_limits: dict[QLabel, tuple[QSize, QSize]] = {
            label: (label.minimumSize(), label.maximumSize()) for label in labels
        }
        self._max_text_lengths = {label: len(label.text()) for label in labels}
        for label in labels:
            label.setFixedSize(label.size())

    def release_overflowing_labels(self) -> None:
        """Release each label whose text no longer fits its fixed size."""
        for label, max_length in list(self._max_text_lengths.items()):
            if isValid(label) and (length := len(label.text())) > max_length:
                self._max_text_lengths[label] = length
                if not _is_text_within_bounds(label):
                    self._release_label(label)

    def _release_label(self, label: QLabel) -> None:
        del self._max_text_lengths[label]
        label.setMinimumSize(self._original_size_limits[label][0])
        label.setMaximumSize(self._original_size_limits[label][1])

    def release_all_labels(self) -> None:
        """Restore the original size limits of all labels that are still locked."""
        for label in list(filter(isValid, self._max_text_lengths)):
            self._release_label(label)
