"""Save image and `lsqgui plot` give a bitmap the same size."""

import pytest
from PIL import Image

from lsqgui.cli import main
from tests.gui.user import answer_with_path, click_button, enter_text, find_field, select_option
from tests.helpers import SIMPLE_POINTS


@pytest.mark.parametrize(
    ("configure", "expected"),
    [
        (lambda dialog: None, (800, 600)),
        (lambda dialog: enter_text(find_field(dialog, "Width"), "640"), (640, 600)),
        (lambda dialog: enter_text(find_field(dialog, "Scale factor"), "2"), (1600, 1200)),
        (lambda dialog: select_option(find_field(dialog, "Size"), "Report (16 cm)"), (1890, 1299)),
    ],
)
def test_bitmap_size_matches_the_settings(user, tmp_path, configure, expected):
    def save(dialog):
        configure(dialog)
        click_button(dialog, "Save…")

    user.draw(SIMPLE_POINTS)
    user.trigger_action("save_image", save, answer_with_path(tmp_path / "window.png"))
    user.trigger_action("save", answer_with_path(tmp_path / "a.lsq"))
    assert main(["plot", str(tmp_path / "a.lsq"), "-o", str(tmp_path / "command.png")]) == 0
    for name in ("window.png", "command.png"):
        with Image.open(tmp_path / name) as image:
            assert image.size == expected
