"""Seeded experiments whose options occur in combination, written as a CSV file and command-line options."""

import csv
import math
import os
import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta

EPOCH = datetime(1970, 1, 1)
SECONDS_PER_DAY = 86400


@dataclass(frozen=True)
class Model:
    options: tuple[str, ...]
    evaluate: object
    """A function of x and the parameters by name."""
    parameters: dict[str, float]
    """The true values. The first is used by --derive, and the last is constrained."""


MODELS = {
    "line": Model((), lambda x, a, b: a * x + b, {"a": 1.7, "b": 4.0}),
    "parabola": Model(
        ("--degree=2",), lambda x, c0, c1, c2: c0 + c1 * x + c2 * x * x, {"c2": 0.2, "c1": 0.9, "c0": 5.0}
    ),
    "exponential": Model(("--model=exponential",), lambda x, A, tau: A * math.exp(-x / tau), {"tau": 6.0, "A": 20.0}),
    "exponential-offset": Model(
        ("--model=exponential-offset",),
        lambda x, A, tau, c: A * math.exp(-x / tau) + c,
        {"tau": 3.0, "A": 20.0, "c": 4.0},
    ),
    "michaelis-menten": Model(
        ("--model=michaelis-menten",), lambda x, Vmax, Km: Vmax * x / (Km + x), {"Km": 3.0, "Vmax": 20.0}
    ),
}
TRANSFORMS = {"none": lambda value: value, "ln": math.log, "sqrt": math.sqrt}


def list_seeds(count, *regression_seeds):
    """Return `count` seeds and `regression_seeds`, or the range START:STOP in LSQGUI_PROPERTY_SEEDS."""
    if seed_range := os.environ.get("LSQGUI_PROPERTY_SEEDS"):
        return list(range(*map(int, seed_range.split(":"))))
    return [*range(count), *regression_seeds]


@dataclass(frozen=True)
class Experiment:
    model: str
    x_kind: str
    x_step: float
    """The size of one unit of `positions`: in seconds for dates and clock times."""
    time_unit: str | None
    sigma_x: str | None
    sigma_y: str | None
    weights: str | None
    transform_x: str
    transform_y: str
    flags: frozenset[str]
    magnitude: float
    """The factor by which y exceeds the model's true values."""
    replicate_count: int
    series_order: tuple[str, ...]
    layout: str
    positions: list[float] = field(repr=False)
    readings: dict[str, list[list[float | None]]] = field(repr=False)
    """By series name, position and replicate. None is a missing cell."""
    y_factor: int = 1
    x_factor: int = 1
    x_offset: float = 0
    clock_shift: timedelta = timedelta()
    stacks_replicates: bool = False
    name_prefix: str = ""
    column_seed: int | None = None

    def format_x(self, position):
        if self.x_kind == "number":
            return f"{(position + self.x_offset) * self.x_step * self.x_factor:.12g}"
        moment = datetime(2024, 2, 27, 9) + self.clock_shift + timedelta(seconds=round(position * self.x_step))
        return moment.strftime("%H:%M:%S" if self.x_kind == "clock" else "%Y-%m-%d %H:%M:%S")

    def get_stored_x(self, text):
        """Return the x of a cell's `text`, with dates and clock times in days."""
        if self.x_kind == "number":
            return float(text)
        moment = datetime.fromisoformat(text if self.x_kind == "date" else f"1970-01-01 {text}")
        return (moment - EPOCH) / timedelta(days=1)

    def format_y(self, value):
        return "" if value is None else f"{value * self.magnitude * self.y_factor:.12g}"

    def get_header(self, name):
        y_unit, x_unit = "V" if self.y_factor == 1 else "mV", "m" if self.x_factor == 1 else "mm"
        units = {"t": x_unit, "jitter": x_unit} if self.x_kind == "number" else {}
        unit = y_unit if name.startswith("U") or name == "noise" else units.get(name)
        return self.name_prefix + name + (f" ({unit})" if unit else "")

    @property
    def is_polynomial(self):
        return self.model in ("line", "parabola")

    @property
    def y_names(self):
        if self.layout == "wide":
            return [f"U{name}" for name in self.series_order]
        return ["U"] if self.replicate_count == 1 or self.stacks_replicates else ["Ufirst", "Usecond"]

    def list_rows(self):
        """Return the rows as dictionaries of cell text by column name."""
        rows = []
        for name in self.series_order if self.layout == "long" else self.series_order[:1]:
            for index, position in enumerate(self.positions):
                row = {"t": self.format_x(position)}
                if self.layout == "long":
                    row["batch"] = name
                if self.sigma_y == "column":
                    row["noise"] = self.format_y(0.1 + 0.05 * (index % 3))
                if self.sigma_x == "column":
                    row["jitter"] = self.format_x(0.05 + 0.02 * (index % 4))
                if self.weights == "column":
                    row["trust"] = str(1 + index % 3)
                if "computed" in self.flags:
                    row["gain"] = str(1 + (index % 3 - 1) / 200)
                values = self.readings[name][index]
                if self.layout == "wide":
                    values = [self.readings[series][index][0] for series in self.series_order]
                for cells in [[value] for value in values] if self.stacks_replicates else [values]:
                    rows.append(row | dict(zip(self.y_names, map(self.format_y, cells), strict=True)))
        return rows

    def write_csv(self, path):
        rows = self.list_rows()
        names = list(rows[0])
        if self.column_seed is not None:
            random.Random(self.column_seed).shuffle(names)
        with path.open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream).writerows([map(self.get_header, names), *([row[k] for k in names] for row in rows)])
        return path

    def _list_column_options(self):
        prefix, is_computed = self.name_prefix, "computed" in self.flags
        options = [f"--x={prefix}t"]
        sigma_y = {"constant": self.format_y(0.15), "percent": "2%", "column": f"{prefix}noise"}.get(self.sigma_y)
        for name in self.y_names:
            if is_computed:
                options += [f"--column=P{name} = {prefix}{name}*{prefix}gain", f"--y=P{name}"]
                options += [f"--sigma={prefix}{name}={sigma_y}"] if sigma_y else []
            else:
                options.append(f"--y={prefix}{name}")
        if sigma_y and not is_computed:
            options.append(f"--sigma-y={sigma_y}")
        if self.sigma_x:
            constant = self.format_x(0.06) if self.x_kind == "number" else self.x_step * 0.06 / SECONDS_PER_DAY
            sigma_x = {"constant": constant, "percent": "1%", "column": f"{prefix}jitter"}[self.sigma_x]
            options.append(f"--sigma-x={sigma_x}")
        if self.weights:
            options.append(f"--weights={f'{prefix}trust' if self.weights == 'column' else self.weights}")
        if self.layout == "long":
            options.append(f"--group={prefix}batch")
        elif self.layout == "wide":
            return options
        return options + ["--replicates"] * (len(self.y_names) > 1)

    def list_options(self):
        model = MODELS[self.model]
        first, *_, last = model.parameters
        options = [*self._list_column_options(), *model.options]
        if self.time_unit:
            options.append(f"--time-unit={self.time_unit}")
        options += [f"--transform-x={self.transform_x}", f"--transform-y={self.transform_y}"]
        limit = TRANSFORMS[self.transform_y](float(self.format_y(model.parameters[last] * 1.05)))
        reading = model.evaluate(4.5, **model.parameters)
        optional = {
            "range": [f"--from={self.format_x(1.5)}", f"--to={self.format_x(11.5)}"],
            "constraint": [f"--constraint={last} <= {limit!r}"],
            "share": [f"--share={first}"],
            "share_last": [f"--share={last}"],
            "derive": [f"--derive=q = 3*{first}"],
            "at": [f"--at={self.format_x(5.5)}"],
            "unknown": [f"--unknown={self.format_y(reading)},{self.format_y(reading * 1.01)}"],
        }
        return options + [option for flag in optional if flag in self.flags for option in optional[flag]]


def draw_experiment(seed, **overrides):
    """Return the experiment of `seed`. `overrides` replace the draws that have their names."""
    generator = random.Random(seed)

    def choose(name, *choices):
        return overrides.get(name, generator.choice(choices))

    x_kind = choose("x_kind", "number", "number", "date", "clock")
    is_number = x_kind == "number"
    model_name = choose("model", "line", "line", "line", *list(MODELS)[: None if is_number else -1])
    model, is_line = MODELS[model_name], model_name == "line"
    layout = choose("layout", "single", "long", "wide")
    series_order = ("alpha", "beta", "gamma")[: 1 if layout == "single" else generator.choice([2, 3])]
    replicate_count = choose("replicate_count", 1, 1, 1 if layout == "wide" else 2)
    sigma_y = choose("sigma_y", None, None, None, "constant", "percent", "column")
    sigma_x = choose("sigma_x", None, None, "constant", *(["percent", "column", None] if is_number else []))
    sigma_x = sigma_x if is_line else None
    weights = choose("weights", None, None, "column", "1/x^2" if is_number else "1/y")
    probabilities = {"range": 0.3, "computed": 0.3, "constraint": 0.2, "derive": 0.6, "at": 0.7, "unknown": 0.5}
    probabilities |= {"missing": 0.4} | ({} if layout == "single" else {choose("", "share", "share_last"): 0.35})
    flags = frozenset(flag for flag, probability in probabilities.items() if generator.random() < probability)
    positions = [index + 1 + generator.choice([0, 0.25]) * (index > 0) for index in range(12)]
    readings = {}
    for name in series_order:
        parameters = {key: value * generator.uniform(0.85, 1.15) for key, value in model.parameters.items()}
        noise = generator.choice([0.1, 0.15, 0.15, 0.4])
        readings[name] = [
            [round(model.evaluate(x, **parameters) + generator.gauss(0, noise), 4) for _ in range(replicate_count)]
            for x in positions
        ]
        if "missing" in flags:
            generator.choice(readings[name])[generator.randrange(replicate_count)] = None
    steps = {"number": (0.01, 1, 1, 250), "date": (60, 3600, 86400, 86400 * 40), "clock": (20, 600, 1800)}
    return Experiment(
        model=model_name,
        x_kind=x_kind,
        x_step=generator.choice(steps[x_kind]),
        time_unit=None if is_number else generator.choice([None, None, "min", "h", "day"]),
        sigma_x=sigma_x,
        sigma_y=sigma_y,
        weights=None if sigma_x or sigma_y else weights,
        transform_x=generator.choice(["none", "none", "none", "sqrt"]) if is_line and is_number else "none",
        transform_y=generator.choice(["none", "none", "none", "ln", "sqrt"]) if is_line else "none",
        flags=flags,
        magnitude=generator.choice([1e-4, 1, 1, 70, 3e4]),
        replicate_count=replicate_count,
        series_order=series_order,
        layout=layout,
        positions=positions,
        readings=readings,
    )
