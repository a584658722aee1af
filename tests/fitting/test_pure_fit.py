"""`fit` is a pure function of arrays and a spec."""

import pickle
from dataclasses import FrozenInstanceError

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx

from lsqgui.data.transforms import Transform
from lsqgui.editing.rows import delete_rows
from lsqgui.fitting.dataset import Dataset
from lsqgui.fitting.fit import fit
from tests.helpers import build_spec, build_workspace

X, Y = np.arange(7.0), np.array([10.1, 8.2, 7.6, 6.1, 5.7, 4.6, 4.4])
MODELS = [{}, {"degree": 3}, {"constraints": ("b = 10",)}, {"formula": "exponential-offset"}, {"formula": "a*x^2 + c"}]


def describe_result(result):
    intervals = [result.uncertainty.compute_profile_interval(index) for index in range(len(result.names))]
    return (
        result.values,
        result.compute_standard_errors(),
        intervals,
        result.statistics.compute_r_squared(),
        result.compute_prediction_error(X).tolist(),
    )


def test_transformed_weighted_fit_skips_missing_values():
    dataset = Dataset.from_arrays([[*X, 7, 8]], [*Y, np.nan, -1], sigma_y=0.2)
    result = fit(dataset, build_spec(transform_y=Transform("ln")))
    expected = sm.WLS(np.log(Y), sm.add_constant(X), (Y / 0.2) ** 2).fit(cov_type="fixed scale")
    assert (result.n, *result.values, *result.compute_standard_errors()) == approx(
        (7, *expected.params[::-1], *expected.bse[::-1])
    )


@pytest.mark.parametrize("sigma_x", [None, 0.1 + X / 50])
@pytest.mark.parametrize("settings", MODELS)
def test_result_is_frozen_and_survives_pickling(settings, sigma_x):
    result = fit(Dataset.from_arrays([X], Y, sigma_x=sigma_x, sigma_y=0.2), build_spec(**settings))
    unused_copy, expected = pickle.loads(pickle.dumps(result)), describe_result(result)
    assert describe_result(unused_copy) == describe_result(pickle.loads(pickle.dumps(result))) == expected
    with pytest.raises(FrozenInstanceError):
        result.values = ()


@pytest.mark.parametrize("settings", MODELS)
def test_workspace_result_equals_pure_fit_after_table_edit(settings):
    workspace = build_workspace(np.column_stack([X, Y]), **settings)
    result = workspace.analysis.current.primary_result
    delete_rows(workspace, np.array([0, 1]))
    assert describe_result(result) == describe_result(fit(Dataset.from_arrays([X], Y), build_spec(**settings)))
