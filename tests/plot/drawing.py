"""Parses an SVG figure, calibrates its axes from their tick labels, and returns its shapes in data coordinates."""

import base64
import io
import re
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, lru_cache
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
from numpy.testing import assert_allclose
from PIL import Image
from scipy.optimize import linear_sum_assignment

from lsqgui.plot.core.theme import LIGHT

ROLE_BY_COLOR = {color: name for name, color in vars(LIGHT).items() if str(color).startswith("#")} | {
    LIGHT.green: "orthogonal"
}
NUMBER_PATTERN = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"


@dataclass(eq=False)
class Shape:
    """One painted SVG primitive, in page pixels."""

    kind: str  # line, area, dot, ring, text or image
    color_role: str
    pixels: np.ndarray  # the vertices, a circle's centre, where a text starts, or an image's two corners
    opacity: float = 1.0
    size: float = 0.0  # a line's width, a circle's radius or a text's size
    dash: list = field(default_factory=list)
    content: object = None  # a text's string or an image's RGBA array
    clip: np.ndarray | None = None
    font: tuple = ()  # a text's font family, bold flag and rotation matrix

    @property
    def bounds(self):
        return np.array([self.pixels.min(0), self.pixels.max(0)])


def parse_numbers(text):
    return [float(word) for word in re.findall(NUMBER_PATTERN, text)]


def parse_vertices(tag, get_attribute):
    """Return the vertices of each subpath of an element. A closed subpath repeats its first vertex."""
    if tag in ("rect", "image"):
        x, y, width, height = (float(get_attribute(name, 0)) for name in ("x", "y", "width", "height"))
        return [[(x, y), (x + width, y), (x + width, y + height), (x, y + height), (x, y)]]
    if tag == "line":
        return [[float(get_attribute(name, 0)) for name in ("x1", "y1", "x2", "y2")]]
    if tag in ("polyline", "polygon"):
        points = parse_numbers(get_attribute("points"))
        return [points + points[:2] * (tag == "polygon")]
    if tag == "path":
        assert not re.search("[^MLCZe]", re.sub(r"[-+\d\s.,]", "", get_attribute("d"))), (
            "only absolute M, L, C and Z are read"
        )
        return [
            parse_numbers(part) + parse_numbers(part)[:2] * ("Z" in part) for part in get_attribute("d").split("M")[1:]
        ]
    return []


@lru_cache(maxsize=8)
def decode_image(data_url):
    return np.array(Image.open(io.BytesIO(base64.b64decode(data_url.split(",")[1]))).convert("RGBA"))


def find_nearest_role(rgb):
    return ROLE_BY_COLOR[
        min(ROLE_BY_COLOR, key=lambda color: np.abs(np.array(list(bytes.fromhex(color[1:]))) - rgb).sum())
    ]


def parse_shapes(element, clips, style=(), matrix=None):
    """Yield the shapes of `element` and its descendants, with the inherited `style` and transform `matrix` applied."""
    tag, style = element.tag.split("}")[1], dict(style) | element.attrib
    matrix = np.eye(3) if matrix is None else matrix
    if transform := element.get("transform"):
        assert transform.startswith("matrix")
        matrix = matrix @ np.vstack([np.reshape(parse_numbers(transform), (3, 2)).T, [0, 0, 1]])
    scale, clip = abs(np.linalg.det(matrix)) ** 0.5, clips.get(style.get("clip-path"))

    def apply_matrix(points):
        return np.reshape(points, (-1, 2)) @ matrix[:2, :2].T + matrix[:2, 2]

    def create_shapes(paint_property, kind, pixels, size=0.0, dash=(), content=None, font=()):
        opacity = float(style.get(f"{paint_property}-opacity", 1)) * float(style.get("opacity", 1))
        if (color := style.get(paint_property, "none")) != "none" and opacity:
            yield Shape(
                kind, ROLE_BY_COLOR.get(color, color), pixels, opacity, size * scale, list(dash), content, clip, font
            )

    if tag in ("svg", "g"):
        for child in element:
            yield from parse_shapes(child, clips, style, matrix)
    elif tag == "text":
        start, size = apply_matrix([float(style["x"]), float(style["y"])]), float(style["font-size"])
        font = style["font-family"].split(",")[0], int(style["font-weight"]) > 500, matrix[:2, :2] / scale
        yield from create_shapes("fill", "text", start, size, content=element.text, font=font)
    elif tag in ("circle", "ellipse"):
        center, radius = apply_matrix([float(style["cx"]), float(style["cy"])]), float(style.get("r") or style["rx"])
        yield from create_shapes("fill", "dot", center, radius)
        yield from create_shapes("stroke", "ring", center, radius)
    elif tag == "image":
        corners = apply_matrix(parse_vertices(tag, element.get)[0])[[0, 2]]
        rgba = decode_image(next(value for name, value in element.items() if name.endswith("href")))
        color_role = find_nearest_role(rgba.reshape(-1, 4)[rgba[..., 3].argmax(), :3])
        if len(rgba) < 40:  # on screen, a large batch of markers is drawn from a sprite
            kind = "dot" if rgba[len(rgba) // 2, len(rgba) // 2, 3] else "ring"
            yield Shape(kind, color_role, corners.mean(0, keepdims=True), clip=clip)
        else:
            yield Shape("image", color_role, corners, content=rgba, clip=clip)
    else:
        width, dash = float(style.get("stroke-width", 1)), parse_numbers(style.get("stroke-dasharray", ""))
        for pixels in map(apply_matrix, parse_vertices(tag, element.get)):
            if len(pixels) > 2:
                yield from create_shapes("fill", "area", pixels)
            yield from create_shapes("stroke", "line", pixels, width, dash=dash)


def parse_tick_label(label):
    """Parse the tick `label` as a number. A date gives days since 1970-01-01."""
    if re.fullmatch(r"\d{4}-\d\d(-\d\d)?", label):
        return (date.fromisoformat((label + "-01")[:10]) - date(1970, 1, 1)).days
    if power := re.fullmatch("10([⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)", label):
        return 10.0 ** int(power[1].translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")))
    return float(label.replace("−", "-"))


def is_within(pixels, box, margin=0.0):
    """Return whether all `pixels` are inside `box` expanded by `margin`."""
    return bool(((pixels >= box[0] - margin) & (pixels <= box[1] + margin)).all())


class Drawing:
    """The shapes, text and axes of one SVG."""

    def __init__(self, svg, logs=""):
        """Parse `svg`. The coordinates of the axes named in `logs` ("x", "y") are log10 of their tick labels."""
        root = ElementTree.fromstring(svg)
        self.logs, self.page = logs, np.reshape(parse_numbers(root.get("viewBox", "0 0 0 0")), (2, 2))
        clips = {
            f"url(#{clip.get('id')})": Shape(
                "area", "", np.reshape(parse_vertices("path", clip[0].get), (-1, 2))
            ).bounds
            for clip in root.findall(".//{*}clipPath")
        }
        self.shapes = list(parse_shapes(root, clips))
        self.texts = [shape for shape in self.shapes if shape.kind == "text"]
        self.words = [text.content for text in self.texts]
        # A legend inside the axes consists of a translucent box and the shapes painted within it afterwards.
        self.on_card = set()
        for index, legend_box in enumerate(self.shapes):
            if (legend_box.kind, legend_box.color_role) == ("area", "paper") and legend_box.opacity < 1:
                self.on_card |= {shape for shape in self.shapes[index:] if is_within(shape.pixels, legend_box.bounds)}
        rules = (
            shape
            for shape in self.shapes
            if (shape.kind, shape.color_role) == ("line", "muted") and shape not in self.on_card
        )
        self.muted_segments = [np.sort(ends, axis=0) for shape in rules for ends in pairwise(shape.pixels)]
        axis_lines = [rule for rule in self.muted_segments if np.ptp(rule, axis=0).max() > 15]
        self.frames = [
            np.array([vertical[0], horizontal[1]])
            for vertical in axis_lines
            for horizontal in axis_lines
            if vertical is not horizontal and vertical[0, 0] == vertical[1, 0] and (vertical[1] == horizontal[0]).all()
        ]

    @cached_property
    def plots(self) -> list[Plot]:
        return [Plot(self, frame) for frame in self.frames]

    def find_swatch(self, prefix):
        """Return the topmost shape to the left of the legend text that starts with `prefix`."""
        (start,) = (text.pixels[0] for text in self.texts if text.content.startswith(prefix))
        search_box = start + np.array([(-40, -14), (0, 6)])
        return [shape for shape in self.shapes if shape.kind != "text" and is_within(shape.pixels, search_box)][-1]


class Plot:
    """One pair of axes. Positions are in data coordinates, and `tolerance` is in pixels."""

    tolerance = 0.05

    def __init__(self, drawing, frame):
        self.drawing, self.frame = drawing, frame
        self.labels, self.origin, self.start, self.scale = [], np.zeros(2), np.zeros(2), np.zeros(2)
        for axis in (0, 1):
            default_ticks = [
                (frame[axis, axis], "0"),
                (frame[1 - axis, axis], "1"),
            ]  # an axis with no ticks runs from 0 to 1
            positions, labels = zip(*(list(self._read_ticks(axis)) or default_ticks), strict=True)
            values = np.array([parse_tick_label(label) for label in labels], float)
            values = np.log10(values) if "xy"[axis] in drawing.logs and labels != ("0", "1") else values
            self.labels.append(labels)
            self.origin[axis] = values[0]
            self.scale[axis], self.start[axis] = line = np.polyfit(values - values[0], positions, 1)
            assert_allclose(np.polyval(line, values - values[0]), positions, atol=1, err_msg="uneven ticks")
        assert self.scale[0] > 0 > self.scale[1]
        self.marks = [
            shape
            for shape in drawing.shapes
            if shape not in drawing.on_card
            and shape.kind != "text"
            and (shape.kind, shape.color_role) not in (("line", "grid"), ("line", "muted"), ("area", "paper"))
            and (shape.bounds[1] >= frame[0]).all()
            and (shape.bounds[0] <= frame[1]).all()
        ]

    def list_tick_pixels(self, axis, minor=False):
        """Return the pixel positions of the major or `minor` ticks along `axis` (0 for x, 1 for y)."""
        (left, top), (right, bottom) = self.frame
        strip = np.array([[(left, bottom), (right, bottom + 8)], [(left - 8, top), (left, bottom)]][axis])
        marks = [
            rule
            for rule in self.drawing.muted_segments
            if rule[0, axis] == rule[1, axis] and is_within(rule, strip, 0.01)
        ]
        return [rule[0, axis] for rule in marks if (np.ptp(rule[:, 1 - axis]) < 3.1) == minor]

    def _read_ticks(self, axis):
        """Yield each tick's pixel position and its label, which is below it or to its left."""
        (left, top), (right, bottom) = self.frame
        ticks = self.list_tick_pixels(axis)
        if axis == 0 and any(bottom < frame[0, 1] < bottom + 30 for frame in self.drawing.frames):
            return  # the lower plot has the tick labels
        for text in self.drawing.texts:
            x, y = text.pixels[0]
            if text.color_role == "muted" and axis == 0 and bottom + 10 < y < bottom + 30 and left - 45 < x < right:
                yield min(tick for tick in ticks if tick > x), text.content
            if text.color_role == "muted" and axis == 1 and top < y < bottom + 10 and left - 90 < x < left:
                yield max(tick for tick in ticks if tick < y), text.content

    def to_data(self, pixels):
        return (pixels - self.start) / self.scale + self.origin

    def to_pixels(self, positions):
        return (np.asarray(positions, float) - self.origin) * self.scale + self.start

    @property
    def view(self):
        """(left, right), (bottom, top)"""
        return np.sort(self.to_data(self.frame), axis=0).T

    @property
    def inks(self):
        return {shape.color_role for shape in self.marks} - {"paper"}

    def find(self, kind, color_role):
        return [shape for shape in self.marks if (shape.kind, shape.color_role) == (kind, color_role)]

    def dots(self, color_role="point"):
        return [self.to_data(shape.pixels[0]) for shape in self.find("dot", color_role)]

    def handles(self):
        """Return the centers of the manual line's drag handles."""
        discs = [shape.bounds for shape in self.find("area", "guess") if shape.opacity == 1]
        return [self.to_data(bounds.mean(0)) for bounds in discs]

    def rings(self, color_role):
        return [self.to_data(shape.pixels[0]) for shape in self.find("ring", color_role)]

    def strokes(self, color_role):
        """Return the shapes of lines wider than 1.5 px: fits, the manual line and crosses."""
        return [shape for shape in self.find("line", color_role) if shape.size > 1.5]

    def lines(self, color_role):
        return [self.to_data(shape.pixels) for shape in self.strokes(color_role)]

    def segments(self, color_role):
        """Return the endpoints of thin segments: residuals and error bars."""
        return [
            self.to_data(shape.pixels)
            for shape in self.find("line", color_role)
            if shape.size <= 1.5 and len(shape.pixels) == 2
        ]

    def boxes(self, color_role):
        """Return the lower left and upper right corners of the filled axis-aligned rectangles."""
        actual = (
            shape
            for shape in self.find("area", color_role)
            if ((shape.pixels == shape.bounds[0]) | (shape.pixels == shape.bounds[1])).all()
        )
        return [np.sort(self.to_data(shape.bounds), axis=0) for shape in actual]

    def assert_places(self, actual, expected):
        """Assert that `actual` and `expected` hold the same points, or pairs of points, in any order."""
        assert len(actual) == len(expected)
        if len(actual):
            first, second = (self.to_pixels(part).reshape(len(part), -1, 2) for part in (actual, expected))
            distances = np.minimum(
                *(np.abs(first[:, None] - orientation).max((2, 3)) for orientation in (second, second[:, ::-1]))
            )
            rows, columns = linear_sum_assignment(distances > self.tolerance)
            is_mismatch = distances[rows, columns] > self.tolerance
            assert not is_mismatch.any(), (
                f"drawn {np.array(actual)[is_mismatch]}, but expected {np.array(expected)[columns[is_mismatch]]}"
            )

    def assert_segments(self, actual, expected):
        """Assert that `actual` and `expected` hold the same segments after clipping to the axes."""
        self.assert_places(
            *([clipped for ends in part if (clipped := self._clip_segment(ends))] for part in (actual, expected))
        )

    def assert_boxes(self, actual, expected):
        clipped = ([np.sort(box, axis=0).clip(*self.view.T) for box in part] for part in (actual, expected))
        self.assert_places(*([box for box in part if np.ptp(box, axis=0).all()] for part in clipped))

    def assert_line(self, color_role, slope, intercept):
        """Assert that `color_role` has one line, y = slope·x + intercept, across the whole view."""
        x = self.view[0]
        assert self.lines(color_role)
        self.assert_segments(self.lines(color_role), [np.column_stack([x, slope * x + intercept])])

    def assert_curve(self, vertices, function):
        """Assert that the polyline `vertices` follows `function` across the whole view."""
        x, sorted_vertices = np.linspace(*self.view[0], 500), vertices[vertices[:, 0].argsort()].T
        heights = (y.clip(*self.view[1]) * self.scale[1] for y in (np.interp(x, *sorted_vertices), function(x)))
        assert_allclose(*heights, rtol=0, atol=self.tolerance + 0.2)

    def _clip_segment(self, ends):
        start, end = self.to_pixels(ends)
        with np.errstate(divide="ignore", invalid="ignore"):
            enter, leave = np.sort((self.frame - start) / (end - start), axis=0)
        low, high = max(0, *enter), min(1, *leave)
        return [self.to_data(start + fraction * (end - start)) for fraction in (low, high)] if low < high else None
