"""Changes to a file or its options that must not change an answer."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest

from tests.properties.answers import assert_same_numbers, is_inverse_fit, list_series
from tests.properties.experiments import MODELS, draw_experiment, list_seeds

pytestmark = pytest.mark.parametrize("seed", list_seeds(8, 19, 27, 149))

X_POWERS = {"a": -1, "c1": -1, "c2": -2, "tau": 1, "Km": 1}
"""The power of the unit of x in each parameter's unit. Those with a positive power do not contain the unit of y."""


@pytest.fixture
def fit_experiment(run_command):
    return lambda experiment: json.loads(run_command(experiment, "fit", "--json"))


def scale_estimate(estimate, factor, offset=0.0):
    error = estimate["standard_error"]
    return [estimate["value"] * factor + offset, error and error * factor]


def extract_answers(report, experiment):
    """Return the answers in volts and metres, with times as on the unshifted clock."""
    y_factor, x_factor = 1 / experiment.y_factor, 1 / experiment.x_factor
    shift = experiment.clock_shift / timedelta(days=1)
    exponents = {"none": 1, "sqrt": 0.5, "ln": 0}
    response, predictor = y_factor ** exponents[experiment.transform_y], x_factor ** exponents[experiment.transform_x]
    has_shifted_intercept = experiment.transform_y == "ln"

    def get_factor(name, is_inverse=False):
        power = X_POWERS.get(name, 0)
        if is_inverse:
            return predictor * response**power
        return predictor**power * (1 if power > 0 else response)

    answers = []
    for series in list_series(report):
        method = series["leading"]
        fit = series[method]
        coefficients = fit.get("displayed", fit).get("coefficients", {})
        derived = series.get("derived", {}).get("q")
        answers.append({
            "statistics": [series["n"], series["r"], fit.get("r_squared"), fit.get("chi_squared")],
            "lack_of_fit": series.get("lack_of_fit"),
            "coefficients": {
                key: scale_estimate(estimate, get_factor(key, is_inverse_fit(fit)))
                for key, estimate in coefficients.items()
                if not (key == "b" and has_shifted_intercept)
            },
            "derived": derived and scale_estimate(derived, get_factor(next(iter(MODELS[experiment.model].parameters)))),
            "predictions": [
                [value and value * y_factor for value in (row["y"], row["standard_error"], *(row["prediction"] or ()))]
                for row in series.get("predictions", ())
            ],
            "unknowns": [
                row["x"] and scale_estimate(row | {"value": row["x"]}, x_factor, -shift - get_first_day(experiment))
                for row in series.get("unknowns", ())
            ],
            "lod": series.get("lod") and series["lod"] * x_factor,
        })  # fmt: skip
    return {"series": answers, "comparison": report.get("comparison"), "pooled": report.get("pooled")}


def get_first_day(experiment):
    """Return 2024-02-27 in days since 1970 for dates, so that a relative tolerance applies to the elapsed time."""
    return 19780 if experiment.x_kind == "date" else 0


def assert_same_answers(fit_experiment, original, changed):
    assert_same_numbers(*(extract_answers(fit_experiment(each), each) for each in (changed, original)), tolerance=1e-4)


def test_unit_of_y_does_not_change_answers(fit_experiment, seed):
    experiment = draw_experiment(seed)
    assert_same_answers(fit_experiment, experiment, replace(experiment, y_factor=1000))


def test_unit_of_x_does_not_change_answers(fit_experiment, seed):
    experiment = draw_experiment(seed, x_kind="number")
    assert_same_answers(fit_experiment, experiment, replace(experiment, x_factor=1000))


def test_clock_shift_does_not_change_answers(fit_experiment, seed):
    experiment = draw_experiment(seed, x_kind=("date", "clock")[seed % 2])
    if (experiment.x_kind, experiment.time_unit) == ("clock", "day"):
        # The origin is a whole number of time units, so it follows only a shift by whole units.
        experiment = replace(experiment, time_unit="h")
    shift = timedelta(days=1461) if experiment.x_kind == "date" else timedelta(hours=5)
    assert_same_answers(fit_experiment, experiment, replace(experiment, clock_shift=shift))


def test_column_names_and_order_do_not_change_answers(fit_experiment, seed):
    experiment = draw_experiment(seed)
    changed = replace(experiment, name_prefix="lab_", column_seed=seed)
    assert_same_numbers(fit_experiment(changed), fit_experiment(experiment), tolerance=1e-12)


def test_wide_and_long_layouts_agree(fit_experiment, seed):
    experiment = draw_experiment(seed, layout="wide")
    assert_same_numbers(fit_experiment(replace(experiment, layout="long")), fit_experiment(experiment))


def test_replicates_in_columns_and_rows_agree(fit_experiment, seed):
    experiment = draw_experiment(seed, layout=("single", "long")[seed % 2], replicate_count=2)
    assert_same_numbers(fit_experiment(replace(experiment, stacks_replicates=True)), fit_experiment(experiment))


def test_series_order_does_not_change_answers(fit_experiment, seed):
    experiment = draw_experiment(seed, layout=("wide", "long")[seed % 2])
    expected = fit_experiment(experiment)
    actual = fit_experiment(replace(experiment, series_order=experiment.series_order[::-1]))
    assert_same_numbers(
        [actual["series"][::-1], actual["comparison"], actual["pooled"]],
        [expected["series"], expected["comparison"], expected["pooled"]],
        tolerance=1e-4,
    )
    last_differences = [[*report["differences"][-1:], {}][0] for report in (actual, expected)]
    assert_same_numbers(
        {key: [-estimate["value"], estimate["standard_error"]] for key, estimate in last_differences[0].items()},
        {key: [estimate["value"], estimate["standard_error"]] for key, estimate in last_differences[1].items()},
        tolerance=1e-4,
    )


def test_saved_document_gives_the_same_report(fit_experiment, save_document, fit, seed):
    experiment = draw_experiment(seed)
    assert fit(save_document(experiment)) == fit_experiment(experiment)


def test_like_gives_the_same_answers_as_the_options(fit_experiment, save_document, fit, tmp_path, seed):
    experiment = draw_experiment(seed)
    template = save_document(experiment)
    readings = {name: rows[1:] + rows[-1:] for name, rows in experiment.readings.items()}
    repeated = replace(experiment, readings=readings, column_seed=seed, flags=experiment.flags - {"unknown"})
    actual = fit(repeated.write_csv(tmp_path / "repeated.csv"), "--like", template)
    assert_same_numbers(actual, fit_experiment(repeated))
