"""Theme colors under simulated color blindness and in grayscale."""

from itertools import combinations

import numpy as np
import pytest

from lsqgui.plot.core.theme import DARK, LIGHT

pytestmark = pytest.mark.parametrize("theme", [LIGHT, DARK], ids=["light", "dark"])

LINE_ROLES = ("y_on_x", "x_on_y", "green", "violet", "guess")
SERIES_ROLES = (*LINE_ROLES, "point", "gold")
# Machado, Oliveira and Fernandes's matrices at full severity, for linear RGB.
VISION_MATRICES = {
    "normal": np.eye(3),
    "protanopia": [[0.152286, 1.052583, -0.204868], [0.114503, 0.786281, 0.099216], [-0.003882, -0.048116, 1.051998]],
    "deuteranopia": [[0.367322, 0.860646, -0.227968], [0.280085, 0.672501, 0.047413], [-0.01182, 0.04294, 0.968881]],
    "tritanopia": [[1.255528, -0.076749, -0.178779], [-0.078411, 0.930809, 0.147602], [0.004733, 0.691367, 0.3039]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def convert_to_lab(color, vision="normal"):
    levels = np.array(list(bytes.fromhex(color[1:]))) / 255
    linear = np.where(levels < 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    relative_xyz = TO_XYZ @ (VISION_MATRICES[vision] @ linear).clip(0, 1) / TO_XYZ.sum(1)
    x, y, z = np.where(relative_xyz > (6 / 29) ** 3, np.cbrt(relative_xyz), relative_xyz * 841 / 108 + 4 / 29)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", VISION_MATRICES)
def test_all_color_pairs_are_distinguishable(theme, vision):
    lab_colors = {
        color_role: convert_to_lab(getattr(theme, color_role), vision) for color_role in (*SERIES_ROLES, "paper")
    }
    distances = {
        pair: np.linalg.norm(lab_colors[pair[0]] - lab_colors[pair[1]]) for pair in combinations(lab_colors, 2)
    }
    assert {pair: round(distance) for pair, distance in distances.items() if distance < 15} == {}


def test_all_line_pairs_differ_in_lightness_or_dash(theme):
    for first, second in combinations(LINE_ROLES, 2):
        lightness_difference = abs(convert_to_lab(getattr(theme, first))[0] - convert_to_lab(getattr(theme, second))[0])
        first_dash, second_dash = (theme.get_pen(color_role).dashPattern() for color_role in (first, second))
        dashes_differ = len(first_dash) != len(second_dash) or (
            first_dash and max(first_dash[0], second_dash[0]) >= 2 * min(first_dash[0], second_dash[0])
        )
        assert lightness_difference >= 15 or dashes_differ, (first, second)
