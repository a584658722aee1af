"""Least squares you can see. `fit` is the entry point of the Python API."""

from lsqgui.errors import UserError

# Lazy, because the command line must configure numpy before it is loaded.
lazy from lsqgui.api.estimates import Estimate
lazy from lsqgui.api.fitting import fit
lazy from lsqgui.api.results import Fit, FitWarning, MethodFit, SeriesFit

__all__ = ["Estimate", "Fit", "FitWarning", "MethodFit", "SeriesFit", "UserError", "fit"]
__version__ = "1.0.0"
