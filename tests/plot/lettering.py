"""Bounding boxes of the text in an SVG, measured with Pillow from the font file."""

import shutil
import subprocess
from functools import cache
from unicodedata import east_asian_width

import numpy as np
import pytest
from PIL import ImageFont

REFERENCE_FONT_SIZE = 200


@cache
def _load_font(family, bold):
    if not shutil.which("fc-match"):
        pytest.skip("fontconfig is needed to find the font's file")
    path = subprocess.check_output(["fc-match", "-f", "%{file}", family + ":bold" * bold], text=True)
    return ImageFont.truetype(path, REFERENCE_FONT_SIZE)


@cache
def _measure_text(string, family, bold):
    """Return the bounding box in ems, relative to the start of the baseline. A Chinese character is 1 em wide."""
    font, narrow_text = (
        _load_font(family, bold),
        "".join(character for character in string if east_asian_width(character) not in "WF"),
    )
    _left, top, _right, bottom = np.array(font.getbbox(narrow_text, anchor="ls")) / REFERENCE_FONT_SIZE
    if wide_count := len(string) - len(narrow_text):
        top, bottom = min(top, -0.85), max(bottom, 0.1)
    return np.array([(0, top), (font.getlength(narrow_text) / REFERENCE_FONT_SIZE + wide_count, bottom)])


def measure_text_box(text):
    """Return the top left and bottom right corners of the shape `text` on the page."""
    family, bold, rotation = text.font
    return np.sort(text.pixels[0] + text.size * _measure_text(text.content, family, bold) @ rotation.T, axis=0)


def list_text_lines(drawing):
    """Return each line's string and box, joining the runs into which Qt splits a line where its script changes."""
    lines, previous = [], None
    for text in drawing.texts:
        string, box = text.content, measure_text_box(text)
        if previous is not None:
            offset_x, offset_y = (text.pixels[0] - previous.pixels[0]) @ previous.font[2]
            if (
                abs(offset_y) < 0.01
                and abs(offset_x - previous.size * _measure_text(previous.content, *previous.font[:2])[1, 0]) < 1.5
            ):
                prefix, (start, end) = lines.pop()
                string, box = prefix + string, np.array([np.minimum(start, box[0]), np.maximum(end, box[1])])
        lines.append((string, box))
        previous = text
    return lines


def list_math_glyph_boxes(drawing):
    """Return the boxes of the math glyphs, which are drawn as outlines."""
    return [shape.bounds for shape in drawing.shapes if (shape.kind, shape.color_role) == ("area", "text")]


def boxes_overlap(first, second):
    return bool((np.minimum(first[1], second[1]) - np.maximum(first[0], second[0]) > 0.3).all())
