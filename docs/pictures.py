"""Regenerates the pictures in docs/images from the real window: python docs/pictures.py"""

import os
import tempfile
from pathlib import Path

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from lsqgui.gui.application import configure_application
from lsqgui.gui.window import MainWindow
from lsqgui.lessons import LESSONS, load_steps

IMAGES = Path(__file__).parent / "images"
STEPS = dict(zip(LESSONS, (4, 2, 2, 4, 2, 3, 3, 3, 1), strict=True))


def shoot(widget, name):
    QTest.qWait(200)
    widget.grab().save(str(IMAGES / f"{name}.png"))


with tempfile.TemporaryDirectory() as home:
    os.environ["LSQGUI_HOME"] = home
    IMAGES.mkdir(exist_ok=True)
    application = QApplication([])
    configure_application()
    window = MainWindow()
    window.resize(1180, 660)
    window.show()
    for language in ("zh", "en"):
        window.update_preferences(language=language, theme="light")
        window.files.load_example("outlier")
        shoot(window, f"window-{language}")
    for lesson, number in STEPS.items():
        step = load_steps(lesson)[number - 1]
        window.files.load_example(step.example or "four_points")
        settings = {"step": number, f"{step.key}.predicted": -1, f"{step.key}.lines": 99}
        window.workspace.update_view_settings(
            lesson=lesson, lesson_settings={f"{lesson}.{key}": v for key, v in settings.items()}
        )
        shoot(window.centralWidget(), lesson)
    window.close()
