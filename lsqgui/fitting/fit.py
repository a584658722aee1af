"""Fitting as a pure function."""

from lsqgui.fitting.dataset import Dataset
from lsqgui.fitting.fit_data import ArrayData
from lsqgui.fitting.method import FitMethod
from lsqgui.fitting.methods import list_applicable_methods
from lsqgui.fitting.result import FitFailure, FitResult
from lsqgui.fitting.spec import FitSpec


def fit(dataset: Dataset, spec: FitSpec, method: FitMethod | None = None) -> FitResult | FitFailure:
    """Fit the model of `spec` to `dataset` by `method`, by default the primary method for them.

    The result is immutable, can be pickled, and does not change if the arrays of `dataset` do.
    """
    data = ArrayData(dataset, spec)
    return (method or list_applicable_methods(data)[0]).fit(data)
