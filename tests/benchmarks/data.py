"""Seeded inputs of several shapes."""

import numpy as np

from lsqgui.data.series import Group, Series, Sigma
from lsqgui.data.table import Table
from lsqgui.document.document import Document, ViewSettings
from lsqgui.editing.columns import with_sigmas
from lsqgui.fitting.spec import FitSpec
from tests.helpers import build_spec

SHAPES = ("normal", "clustered", "sorted", "heavy-tailed", "duplicates")


def points(n, shape="normal"):
    random = np.random.default_rng(n)
    x, noise = random.normal(5, 1.5, n), random.normal(0, 1, n)
    if shape == "clustered":
        x, noise = random.integers(1, 10, n) + x / 50, noise / 5
    elif shape == "sorted":
        x = np.sort(x)
    elif shape == "heavy-tailed":
        x, noise = random.standard_cauchy((2, n))
    y = 0.7 * x + 1.5 + noise
    return (x.round(), y.round()) if shape == "duplicates" else (x, y)


def document(n, shape="normal", **model):
    x, y = points(n, shape)
    return Document(Table.from_dict({"x": x, "y": y}), model=build_spec(**model), display=ViewSettings(view=None))


def build_expensive_documents(n):
    """The same points under each model that has more to do than a line."""
    (x, y), random = points(n), np.random.default_rng(1)
    sigmas = {0: Sigma("constant", 0.1), 1: Sigma("percent", 20)}
    groups = tuple(Series(group=Group(2, float(k))) for k in range(10))
    for name, columns, series, model in (
        ("York's line", {"y": y + 5}, (Series(),), FitSpec()),
        ("a curve", {"y": y + 20 * np.exp(-x / 2)}, (Series(),), build_spec(formula="A*exp(-x/tau) + m*x + c")),
        ("ten series", {"group": random.integers(0, 10, n).astype(float)}, groups, FitSpec()),
        ("three predictors", {"u": random.normal(0, 1, n), "v": x * x}, (Series(x=(0, 2, 3)),), FitSpec()),
        ("a stretch", {}, (Series(x_from=3.0, x_to=7.0),), FitSpec()),
    ):
        document = Document(Table.from_dict({"x": x, "y": y} | columns), series, model, display=ViewSettings(view=None))
        yield name, with_sigmas(document, sigmas if name == "York's line" else {})


def write_csv(path, n, form="clean"):
    x, y = points(n)
    with path.open("w") as stream:
        stream.write("x;y\n" if form == "decimal comma" else "x,y\n")
        for start in range(0, n, 100_000):
            rows = [
                f"{a:.9f},{b:.9f}\n"
                for a, b in zip(*(v[start : start + 100_000].tolist() for v in (x, y)), strict=True)
            ]
            if form == "gaps":
                rows[7::50] = [row.split(",")[0] + ",n/a\n" for row in rows[7::50]]
            text = "".join(rows)
            stream.write(text.replace(",", ";").replace(".", ",") if form == "decimal comma" else text)
    return path
