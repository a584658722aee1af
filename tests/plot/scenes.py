"""Test data, and the expected geometry of its marks, computed independently of lsqgui."""

import json
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from scipy import ndimage, stats
from scipy.optimize import minimize_scalar

from lsqgui.cli import main
from tests.plot.drawing import Drawing, Plot

# Asymmetric, so that the slopes, intercepts, sums and r all differ.
X = np.array([1.3, 2.1, 3.7, 4.4, 6.2, 7.9, 11.6])
Y = np.array([9.5, 4.2, 13.9, 8.1, 19.4, 12.3, 24.8])
W = np.array([0.5, 4.0, 1.0, 2.5, 0.25, 6.0, 1.5])
SX = np.array([0.9, 0.3, 0.5, 0.2, 0.7, 0.4, 1.6])
SY = np.array([0.6, 3.1, 1.4, 0.8, 2.2, 1.1, 2.7])
COLUMNS = {"x": X, "y": Y, "w": W, "sx": SX, "sy": SY}
SIGMAS = {"sigma_x": {"kind": "column", "value": 3}, "sigma_y": {"kind": "column", "value": 4}}
_LENGTHS = np.linspace(0.2, 1.2, 9)
PENDULUM = {"x": _LENGTHS, "y": 2.006 * np.sqrt(_LENGTHS) + 0.015 * np.sin(40 * _LENGTHS)}
WITH_ERRORS = "--sigma-x", 0.01, "--sigma-y", 0.02, "--transform-y", "square"

_TOGGLES_ON = "y_on_x x_on_y residuals y_on_x_residuals x_on_y_residuals orthogonal_residuals locked"
_TOGGLES_OFF = "orthogonal squares my_line hide_fit confidence_band prediction_band residual_plot equal_scales snap"


def write_document(path, columns=COLUMNS, model=(), guess=None, left_out=(), view=None, **toggles):
    """Write a version 1 document. `guess` is the manual line's two handles; `view` is left, right, bottom, top."""
    row_count, identity = len(columns["y"]), {"function": "none", "scale": 1.0, "offset": 0.0}
    default_toggles = dict.fromkeys(_TOGGLES_ON.split(), True) | dict.fromkeys(_TOGGLES_OFF.split(), False)
    assert set(toggles) <= set(default_toggles)
    description = {
        "format": "lsqgui",
        "version": 1,
        "rows": row_count,
        "columns": [{"name": name, "kind": "number", "unit": "", "texts": [], "aliases": []} for name in columns],
        "model": {"x": [0], "y": 1, "weights": None, "sigma_x": None, "sigma_y": None, "degree": 1, "intercept": True}
        | {"transform_x": identity, "transform_y": identity, "delta": 1.0, "constraints": []}
        | dict(model),
        "labels": {"title": "", "x": "", "y": ""},
        "guess": guess and dict(zip(("x1", "y1", "x2", "y2"), (*guess[0], *guess[1]), strict=True)),
        "display": default_toggles
        | toggles
        | {"view": view and dict(zip(("left", "right", "bottom", "top"), view, strict=True))}
        | {"lesson": "", "lesson_settings": {}},
    }
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("document.json", json.dumps(description))
        for index, values in enumerate(columns.values()):
            archive.writestr(f"column{index}.f64", np.asarray(values, "<f8").tobytes())
        archive.writestr("left_out.u8", np.isin(np.arange(row_count), left_out).tobytes())
    return path


def export_drawing(*options, file=None, logs="", **document) -> Drawing:
    """Run `lsqgui plot` with `options` on `file`, or else on a new `document`, and parse the SVG."""
    with tempfile.TemporaryDirectory() as directory:
        file, figure = file or write_document(Path(directory, "a.lsq"), **document), Path(directory, "a.svg")
        assert main(["plot", str(file), "-o", str(figure), *map(str, options)]) == 0
        return Drawing(figure.read_bytes(), logs)


def export_single_plot(*options, **source) -> Plot:
    (plot,) = export_drawing(*options, **source).plots
    return plot


def make_dense_points(point_count=20_000):
    """Return x and y of `point_count` skewed random points, followed by three isolated points."""
    rng = np.random.default_rng(3)
    x = 2 + rng.gamma(4, 1, point_count)
    return np.append(x, [-3, 24, 21]), np.append(40 + 1.7 * x + rng.normal(0, 4, point_count), [75, 31, 95])


def stack_points(x, y):
    return np.column_stack(np.broadcast_arrays(x, y))


def stack_segments(x0, y0, x1, y1):
    return np.stack([stack_points(x0, y0), stack_points(x1, y1)], axis=1)


def fit_y_on_x(x=X, y=Y, w=None):
    return np.polyfit(x, y, 1, w=None if w is None else np.sqrt(w))


def fit_x_on_y(x=X, y=Y, w=None):
    """Regress `x` on `y`, and return the line as the slope and intercept of y."""
    slope, intercept = fit_y_on_x(y, x, w)
    return 1 / slope, -intercept / slope


def fit_errors_in_variables(sx, sy, x=X, y=Y):
    """Return the slope and intercept that minimize Σe²/(σy² + a²σx²), by scalar minimization."""

    def profile_cost(slope):
        w = np.ones(len(x)) / (sy**2 + slope**2 * sx**2)
        intercept = np.average(y - slope * x, weights=w)
        return w @ (y - slope * x - intercept) ** 2, intercept

    slope = minimize_scalar(lambda a: profile_cost(a)[0], bounds=(0.2, 10), options={"xatol": 1e-10}).x
    return slope, profile_cost(slope)[1]


def compute_vertical_residuals(slope, intercept, x=X, y=Y):
    return stack_segments(x, y, x, slope * x + intercept)


def compute_horizontal_residuals(slope, intercept, x=X, y=Y):
    return stack_segments(x, y, (y - intercept) / slope, y)


def compute_oblique_residuals(slope, intercept, sx, sy, x=X, y=Y):
    """Return the segments from each point to its projection on the line, with distances in units of σ."""
    projected = (x / sx**2 + slope * (y - intercept) / sy**2) / (1 / sx**2 + slope**2 / sy**2)
    return stack_segments(x, y, projected, slope * projected + intercept)


def compute_residual_squares(plot, residuals, slope):
    """Return a box on each of `residuals` that is square in pixels and faces away from the line."""
    point, projected = plot.to_pixels(residuals).transpose(1, 0, 2)
    opposite_corner = projected - np.sign(slope) * (projected - point)[:, ::-1]
    return plot.to_data(np.stack([point, opposite_corner], axis=1))


def assert_cross(plot, x, y):
    arms = np.array(plot.lines("text"))
    plot.assert_places(arms.mean(1), [(x, y)] * 2)
    assert sorted(np.ptp(arms, axis=1).astype(bool).tolist()) == [[False, True], [True, False]]


def assert_density(plot, x, y):
    """Assert that the density covers only the points, is centered on isolated ones, and increases with the count."""
    (image,) = plot.find("image", "point")
    alpha, ((left, top), (right, bottom)) = image.content[..., 3], image.pixels
    assert np.abs(image.pixels - plot.frame).max() < 1
    pixel_x, pixel_y = plot.to_pixels(stack_points(x, y)).T
    counts = np.histogram2d(pixel_y, pixel_x, alpha.shape, [(top, bottom), (left, right)])[0]
    cells_per_pixel = round(alpha.shape[1] / (right - left))  # per pixel
    assert alpha[counts > 0].min() > 100
    assert not alpha[~ndimage.maximum_filter(counts > 0, 4 * cells_per_pixel + 1)].any()

    components, count = ndimage.label(alpha)
    centroids = np.array(ndimage.center_of_mass(alpha > 0, components, range(1, count + 1)))
    is_isolated = ndimage.sum_labels(counts, components, range(1, count + 1)) == 1
    point_cells = np.array(ndimage.maximum_position(counts, components, np.flatnonzero(is_isolated) + 1))
    assert np.abs((centroids[is_isolated] - point_cells).mean(0)).max() < 0.6

    local_density = ndimage.uniform_filter(counts, 3 * cells_per_pixel)
    assert stats.spearmanr(local_density[counts > 0], alpha[counts > 0]).statistic > 0.8


def assert_strips(plot, color_role, x, y, slope, intercept):
    """Assert that each strip spans exactly the residuals in it, and that every residual is in a strip."""
    axis_order = np.s_[..., ::-1] if color_role == "x_on_y" else np.s_[...]
    residuals = plot.to_pixels(
        (compute_horizontal_residuals if color_role == "x_on_y" else compute_vertical_residuals)(slope, intercept, x, y)
    )[axis_order]
    strips, frame = np.sort(plot.to_pixels(plot.boxes(color_role))[axis_order], axis=1), plot.frame[axis_order]
    residuals = residuals[(residuals[:, 0, 0] > frame[0, 0]) & (residuals[:, 0, 0] < frame[1, 0])]
    positions, extents = residuals[:, 0, 0], residuals[..., 1].clip(*frame[:, 1])
    covered, edge_tolerance = (
        np.zeros(len(positions), bool),
        0.01,
    )  # a point this close to an edge may be in either strip
    for (start, low), (end, high) in strips:
        may_contain, must_contain = (
            (positions > start - margin) & (positions < end + margin) for margin in (edge_tolerance, -edge_tolerance)
        )
        assert end - start < 1.1
        assert extents[may_contain].min() - 1.5 < low <= high < extents[may_contain].max() + 1.5
        assert ((extents[must_contain] > low - 1.5) & (extents[must_contain] < high + 1.5)).all()
        covered |= may_contain
    assert covered.all()
