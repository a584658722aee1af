"""Example data sets. All but Anscombe's quartet are generated from a fixed seed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.data.series import Group, Series, Sigma
from lsqgui.data.table import Column, Table
from lsqgui.data.transforms import Transform
from lsqgui.document.document import Document, ViewSettings
from lsqgui.document.figure import FigureSettings, Labels
from lsqgui.document.view import View
from lsqgui.fitting.spec import FitSpec, FormulaModel, PolynomialModel
from lsqgui.i18n import N_, _
from lsqgui.resources import RESOURCES

_ExampleData = tuple[dict[str, Floats], Series, FitSpec]
"""The values by column name, the series and the fit specification."""


@dataclass(frozen=True)
class Example:
    """An example data set. It has a series for each of `groups`, if any, and `sigma_y` is the σ of its y column."""

    title: str
    generate: Callable[[], _ExampleData]
    view: View | None = None
    groups: tuple[Group, ...] = ()
    sigma_y: Sigma | None = None

    def build_document(self) -> Document:
        """Return a new document with the example's data and translated title."""
        values_by_name, series, spec = self.generate()
        title = _(self.title)
        columns = [Column(name, sigma=self.sigma_y if k == series.y else None) for k, name in enumerate(values_by_name)]
        return Document(
            Table(columns, [np.array(values, float) for values in values_by_name.values()]),
            tuple(replace(series, group=group) for group in self.groups) or (series,),
            spec,
            FigureSettings(Labels(title)),
            display=ViewSettings(view=self.view),
            name=title,
        )


def _generate_noise(seed: int, point_count: int) -> Floats:
    return np.random.default_rng(seed).standard_normal(point_count)


def _generate_line(
    seed: int, point_count: int, slope: float, noise_sd: float, *extra_points: tuple[float, float]
) -> _ExampleData:
    x = np.linspace(1, 9, point_count) + 0.15 * _generate_noise(seed + 100, point_count)
    y = 5 + slope * (x - 5) + noise_sd * _generate_noise(seed, point_count)
    x, y = np.column_stack([[x, y], *extra_points]).round(2)
    return {"x": x, "y": y}, Series(), FitSpec()


def _generate_curve() -> _ExampleData:
    x = np.linspace(0.5, 9.5, 19)
    return {"x": x, "y": (1.5 + 0.14 * (x - 3) ** 2 + 0.25 * _generate_noise(5, 19)).round(2)}, Series(), FitSpec()


def _generate_heights() -> _ExampleData:
    father, independent_noise = _generate_noise(6, 300).reshape(2, -1)
    son = 0.5 * father + np.sqrt(0.75) * independent_noise
    return {_("Father (cm)"): (175 + 7 * father).round(1), _("Son (cm)"): (175 + 7 * son).round(1)}, Series(), FitSpec()


def _generate_four_points() -> _ExampleData:
    """The sums and coefficients are short and distinct, so that a student can tell them apart."""
    return {"x": np.array([1.0, 2, 4, 5]), "y": np.array([3.0, 1, 9, 7])}, Series(), FitSpec()


def _generate_three_points() -> _ExampleData:
    """The vectors x and 1 are far from parallel, and y is far from their span, which keeps the projection legible."""
    return {"x": np.array([-1.0, 1, 3]), "y": np.array([3.0, 0, 9])}, Series(), FitSpec()


def _generate_pendulum() -> _ExampleData:
    length = np.arange(2, 13) / 10
    period = (2 * np.pi * np.sqrt(length / 9.81) + 0.01 * _generate_noise(7, 11)).round(3)
    return (
        {"L (m)": length, "T (s)": period},
        Series(),
        FitSpec(transform_y=Transform("square")),
    )


def _generate_decay() -> _ExampleData:
    time = np.arange(13) / 2
    volts = (5 * np.exp(-time / 2.2) * (1 + 0.03 * _generate_noise(8, 13))).round(3)
    return {"t (s)": time, "U (V)": volts}, Series(), FitSpec(transform_y=Transform("ln"))


def _generate_arrhenius() -> _ExampleData:
    celsius = np.arange(10.0, 90, 10)
    rate = (2e7 * np.exp(-52e3 / 8.314 / (celsius + 273.15) + 0.06 * _generate_noise(9, 8))).round(5)
    spec = FitSpec(transform_x=Transform("inverse", offset=273.15), transform_y=Transform("ln"))
    return {"T (°C)": celsius, "k (1/s)": rate}, Series(), spec


def _generate_spectrum() -> _ExampleData:
    wavelength = np.arange(400.0, 705, 5)
    pure_spectra = [np.exp(-(((wavelength - peak) / 55) ** 2)).round(4) for peak in (460, 540, 610)]
    mixture = (0.65 * pure_spectra[0] + 0.35 * pure_spectra[2] + 0.02 * _generate_noise(12, len(wavelength))).round(4)
    dyes = {_("Dye {name}", name=name): values for name, values in zip("ABC", pure_spectra, strict=True)}
    constraints = ("c1 >= 0", "c2 >= 0", "c3 >= 0", "c1 + c2 + c3 = 1")
    spec = FitSpec(PolynomialModel(intercept=False), constraints=constraints)
    return {"λ (nm)": wavelength, **dyes, _("Mixture"): mixture}, Series((1, 2, 3), 4), spec


def _generate_cooling() -> _ExampleData:
    time = np.arange(0.0, 42, 2)
    celsius = (21.5 + 64 * np.exp(-time / 14) + 0.3 * _generate_noise(13, len(time))).round(1)
    return {"t (min)": time, "T (°C)": celsius}, Series(), FitSpec(FormulaModel("exponential-offset"))


def _generate_enzyme() -> _ExampleData:
    substrate = 0.5 * 2 ** np.arange(0, 7.5, 0.75)
    rate = (96 * substrate / (4.2 + substrate) + 2 * _generate_noise(14, len(substrate))).round(1)
    return {"S (mM)": substrate.round(2), "v (µM/min)": rate}, Series(), FitSpec(FormulaModel("michaelis-menten"))


def _generate_peak() -> _ExampleData:
    wavelength = np.arange(500.0, 581)
    peak = 0.6 * np.exp(-(((wavelength - 546) / 5) ** 2) / 2)
    signal = (peak + 0.3 - 0.002 * (wavelength - 500) + 0.012 * _generate_noise(15, len(wavelength))).round(3)
    return {"λ (nm)": wavelength, "I (V)": signal}, Series(), FitSpec(FormulaModel("gaussian"))


def _generate_oscillation() -> _ExampleData:
    time = np.arange(160) / 20
    height = 12 + 4 * np.exp(-time / 3.5) * np.sin(2 * np.pi * 0.9 * time + 1) + 0.1 * _generate_noise(16, len(time))
    return {"t (s)": time, "h (cm)": height.round(2)}, Series(), FitSpec(FormulaModel("damped-sine"))


def _generate_simpson() -> _ExampleData:
    """The slope of mark against hours is positive within each year, and negative for the pooled data."""
    year = np.repeat([1.0, 2, 3], 10)
    hours = 4 * year + np.tile(np.linspace(-2, 2, 10), 3) + 0.2 * _generate_noise(17, 30)
    mark = 95 - 12 * year + 3 * (hours - 4 * year) + 2 * _generate_noise(18, 30)
    return {_("Study (h)"): hours.round(1), _("Mark"): mark.round(), _("Year"): year}, Series(), FitSpec()


def _load_anscombe(index: int) -> _ExampleData:
    columns = np.loadtxt(RESOURCES / "examples" / "anscombe.txt", encoding="utf-8").T
    return {"x": columns[2 * index], "y": columns[2 * index + 1]}, Series(), FitSpec()


EXAMPLES = {
    "four_points": Example(N_("Four points"), _generate_four_points, View(-1, 7, -1, 11)),
    "three_points": Example(N_("Three points"), _generate_three_points, View(-3, 5, -2, 10)),
    "weak": Example(N_("Weak correlation"), partial(_generate_line, 1, 30, 0.3, 1.7)),
    "strong": Example(N_("Strong correlation"), partial(_generate_line, 2, 20, 0.8, 0.55)),
    "outlier": Example(N_("An outlier"), partial(_generate_line, 3, 12, 0.7, 0.3, (7.5, 0.8))),
    "lever": Example(N_("A lever point"), partial(_generate_line, 4, 12, 0.0, 0.8, (26, 14))),
    "curve": Example(N_("A curve"), _generate_curve),
    "heights": Example(N_("Heights regress to the mean"), _generate_heights),
    "simpson": Example(
        N_("Simpson's paradox"), _generate_simpson, groups=tuple(Group(2, year) for year in (1.0, 2.0, 3.0))
    ),
    "pendulum": Example(N_("Pendulum"), _generate_pendulum, sigma_y=Sigma("constant", 0.01)),
    "decay": Example(N_("RC decay"), _generate_decay, sigma_y=Sigma("percent", 3)),
    "arrhenius": Example(N_("Arrhenius plot"), _generate_arrhenius),
    "cooling": Example(N_("A cooling cup"), _generate_cooling),
    "enzyme": Example(N_("Enzyme saturation"), _generate_enzyme),
    "peak": Example(N_("A peak on a slope"), _generate_peak),
    "oscillation": Example(N_("A damped oscillation"), _generate_oscillation),
    "spectrum": Example(N_("Unmixing a spectrum"), _generate_spectrum),
    "anscombe_1": Example(N_("Quartet I (Anscombe, 1973)"), partial(_load_anscombe, 0)),
    "anscombe_2": Example(N_("Quartet II (Anscombe, 1973)"), partial(_load_anscombe, 1)),
    "anscombe_3": Example(N_("Quartet III (Anscombe, 1973)"), partial(_load_anscombe, 2)),
    "anscombe_4": Example(N_("Quartet IV (Anscombe, 1973)"), partial(_load_anscombe, 3)),
}
