"""The `data` keyword of `lsqgui.fit`."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lsqgui

COLUMNS = {
    "time": [1.0, 2, 3, 4, 5, 6],
    "V (V)": [2.0, 5, 5, 9, 10, 14],
    "I": [1.0, 2, 1, 3, 2, 2],
    "error": [1.0, 2, 1, 3, 1, 2],
    "run": list("ababab"),
    "unused": [1j] * 6,
}
TIME, VOLTAGE, CURRENT, ERROR = (np.array(COLUMNS[label]) for label in ("time", "V (V)", "I", "error"))
FRAME = pd.DataFrame(COLUMNS)


def get_values(result):
    return [estimate.value for estimate in result.parameters.values()]


@pytest.mark.parametrize("data", [COLUMNS, FRAME, FRAME.to_records(index=False)], ids=["dict", "frame", "records"])
def test_labels_select_columns(data):
    weighted_line = approx(np.polyfit(TIME, VOLTAGE, 1, w=1 / ERROR))
    assert get_values(lsqgui.fit("time", "V (V)", data=data, sigma_y="error")) == weighted_line
    assert get_values(lsqgui.fit("time", "V (V)", data=data, weights="1/error^2")) == weighted_line
    assert get_values(lsqgui.fit(TIME, "V (V)", data=data, sigma_y=ERROR)) == weighted_line
    assert get_values(lsqgui.fit("time", "V (V)", data=data, weights="I")) == approx(
        np.polyfit(TIME, VOLTAGE, 1, w=np.sqrt(CURRENT))
    )
    assert get_values(lsqgui.fit("time", "V (V)", data=data, sigma_y="2%")) == approx(
        np.polyfit(TIME, VOLTAGE, 1, w=1 / VOLTAGE)
    )
    grouped = lsqgui.fit("time", "V (V)", data=data, group="run")
    assert get_values(grouped.series["b"]) == approx(np.polyfit(TIME[1::2], VOLTAGE[1::2], 1))


def test_lists_of_labels_are_predictors_or_series():
    design = np.column_stack([TIME, CURRENT, np.ones(6)])
    expected = design @ np.linalg.lstsq(design, VOLTAGE)[0]
    assert lsqgui.fit(["time", "I"], "V (V)", data=FRAME).fitted_values == approx(expected)
    assert list(lsqgui.fit("time", ["I", "error"], data=FRAME).series) == ["I", "error"]


def test_integer_labels_are_not_positions():
    assert get_values(lsqgui.fit(1, 0, data={1: TIME, 0: VOLTAGE})) == approx(np.polyfit(TIME, VOLTAGE, 1))


def test_a_computed_column_reads_other_columns_and_their_sigmas():
    result = lsqgui.fit("time", "R", data=FRAME, column="R = V/I", sigma={"V": "error"})
    assert get_values(result) == approx(np.polyfit(TIME, VOLTAGE / CURRENT, 1, w=CURRENT / ERROR))


def test_a_template_finds_its_columns_in_data(tmp_path):
    lsqgui.fit("time", "R", data=FRAME, column="R = V/I").save(tmp_path / "old.lsq")
    result = lsqgui.fit("time", "I", data=FRAME.drop(columns="unused").assign(I=1.0), like=tmp_path / "old.lsq")
    assert get_values(result) == approx(np.polyfit(TIME, VOLTAGE, 1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": "tme"}, r"no column “tme”\. Its columns are: time, V \(V\), I"),
        ({"y": "R", "column": "P = V*I"}, "no column “R”"),
        ({"group": "batch"}, "no column “batch”"),
        ({"sigma_y": "run"}, "sigma_y must be real numbers"),
        ({"y": "run"}, "holds no numbers"),
        ({"data": [1, 2]}, "data cannot take a value of type list"),
        ({"data": FRAME[["time", "I", "I"]]}, "several columns named “I”"),
        ({"data": {"time": TIME, "I": [1, 2]}}, "differ in length"),
    ],
)
def test_invalid_labels_and_tables_are_refused(arguments, message):
    with pytest.raises(lsqgui.UserError, match=message):
        lsqgui.fit(**{"x": "time", "y": "I", "data": FRAME} | arguments)
