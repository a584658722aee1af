"""Inverse prediction of x for unknown samples, and the limits of detection and quantification."""

from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np

from lsqgui.analysis.series_data import SeriesData
from lsqgui.data.extraction import extract_points
from lsqgui.data.points import PointStatus
from lsqgui.document.document import Unknown
from lsqgui.fitting.inference.prediction import Prediction, compute_relative_variance, predict_x
from lsqgui.fitting.result import FitResult

LOD_FACTOR, LOQ_FACTOR = 3.3, 10.0
_MAX_UNKNOWN_COUNT = 2000
Flag = Literal["not_reached", "outside_standards", "below_lod", "below_loq"]


@dataclass(frozen=True)
class DetectionLimits:
    """The limit of detection (`lod`) and the limit of quantification (`loq`), in units of x."""

    lod: float
    loq: float


@np.errstate(all="ignore")
def compute_detection_limits(data: SeriesData, result: FitResult) -> DetectionLimits | None:
    """Return LOD = 3.3·σ/|slope| and LOQ = 10·σ/|slope|, evaluated at the minimum x of `data`.

    Return None for a transformed or multi-predictor model, or if σ/|slope| is not positive and finite.
    """
    if data.spec.is_transformed or len(data.series.x) > 1 or not result.uncertainty.scale:
        return None
    x_min = data.points.used.x.min(keepdims=True)
    sigma_y = result.uncertainty.scale * np.sqrt(compute_relative_variance(data, result, x_min))
    sigma_x = float((sigma_y / np.abs(result.curve.slope(x_min)))[0])
    return DetectionLimits(LOD_FACTOR * sigma_x, LOQ_FACTOR * sigma_x) if 0 < sigma_x < np.inf else None


@dataclass(frozen=True)
class InversePrediction:
    """The x at which the curve equals `y`, the mean reading of `unknown`. `x` is None if there is no solution."""

    unknown: Unknown
    y: float
    x: Prediction | None
    flags: tuple[Flag, ...]


def predict_inverse(
    data: SeriesData, result: FitResult, unknown: Unknown, limits: DetectionLimits | None
) -> list[InversePrediction]:
    """Return a prediction for each x at which the curve equals the mean reading of `unknown`, flagged by `limits`."""
    y, predictions = fmean(unknown.readings), []
    for prediction in predict_x(data, result, y, len(unknown.readings)) if len(data.series.x) == 1 else ():
        flags: list[Flag] = ["outside_standards"] if prediction.is_extrapolated else []
        # The limits assume a blank at x = 0, so they do not apply if a standard has negative x.
        if limits and prediction.value < limits.loq and data.points.used.x.min() >= 0:
            flags.append("below_lod" if prediction.value < limits.lod else "below_loq")
        predictions.append(InversePrediction(unknown, y, prediction, tuple(flags)))
    return predictions or [InversePrediction(unknown, y, None, ("not_reached",))]


def find_unknowns(data: SeriesData) -> tuple[Unknown, ...]:
    """Return the unknowns in rows that have y but no x, grouped by label or else by their original row."""
    table, series = data.table, data.series
    if not 0 < data.count_points(PointStatus.MISSING) <= _MAX_UNKNOWN_COUNT:
        return ()
    indices = data.find_indices(PointStatus.MISSING)
    raw = extract_points(table.take(data.get_rows(indices)), series)
    rows = np.repeat(data.get_rows(indices), data.replicate_count)
    is_unknown = np.isnan(raw.x) & np.isfinite(raw.y)
    text_columns = [k for k, column in enumerate(table.columns) if column.kind == "text"]
    rows_per_sample = max(1, len(table.columns[series.y].stacked_from))
    readings: dict[str | int, list[float]] = {}
    for row, y in zip(rows[is_unknown].tolist(), raw.y[is_unknown].tolist(), strict=True):
        labels = (
            table.columns[k].get_cell_text(table[k][row])
            for k in text_columns
            if not series.group or k != series.group.column
        )
        readings.setdefault(" ".join(filter(None, labels)) or row // rows_per_sample, []).append(y)
    return tuple(Unknown(tuple(values), key if isinstance(key, str) else "") for key, values in readings.items())
