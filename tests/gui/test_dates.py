"""Date and time columns: their origin and unit, copied formulas, tick labels and predictions."""

import re
from datetime import datetime, timedelta

import numpy as np
import pytest
from pytest import approx

from tests.gui.test_numbers import assert_fit_summary, read_panel
from tests.gui.test_predict import format_expected_y, query_prediction
from tests.gui.user import enter_text, find_field, select_option
from tests.lopsided import Y, fit_reference_line, parse_decimals
from tests.plot import drawing
from tests.plot.scenes import export_single_plot, stack_points

STEPS = np.array([0, 1, 3, 4, 7, 9, 12])
START, EPOCH, EXCEL = datetime(2021, 3, 14, 9, 26, 53), datetime(1970, 1, 1), datetime(1899, 12, 30)
DAY, HOUR, MINUTE, SECOND = (timedelta(**{unit: 1}) for unit in ("days", "hours", "minutes", "seconds"))
DATE, TIME = "%Y-%m-%d %H:%M:%S", "%H:%M:%S"


def build_timestamps(step):
    return [START + int(count) * step for count in STEPS]


def compute_elapsed(step, origin, unit=DAY):
    """Return the time from `origin` to each timestamp, in multiples of `unit`."""
    return np.array([(timestamp - origin) / unit for timestamp in build_timestamps(step)])


def build_csv(step, date_format=DATE, header="x,y"):
    return f"{header}\n" + "".join(
        f"{timestamp:{date_format}},{y}\n" for timestamp, y in zip(build_timestamps(step), Y, strict=True)
    )


@pytest.mark.parametrize(
    ("step", "date_format", "origin", "unit", "description"),
    [
        (100 * DAY, DATE, datetime(2021, 1, 1), 365.25 * DAY, "years since 2021-01-01"),
        (50 * DAY, DATE, datetime(2021, 3, 14), DAY, "days since 2021-03-14"),
        (6 * HOUR, DATE, datetime(2021, 3, 14), DAY, "days since 2021-03-14"),
        (4 * HOUR, DATE, datetime(2021, 3, 14, 9), HOUR, "hours since 2021-03-14 09:00:00"),
        (15 * MINUTE, TIME, datetime(2021, 3, 14, 9), HOUR, "hours since 09:00:00"),
        (10 * MINUTE, TIME, datetime(2021, 3, 14, 9, 26), MINUTE, "minutes since 09:26:00"),
        (15 * SECOND, DATE, datetime(2021, 3, 14, 9, 26), MINUTE, "minutes since 2021-03-14 09:26:00"),
        (10 * SECOND, TIME, START, SECOND, "seconds since 09:26:53"),
    ],
)
def test_equation_uses_a_nearby_origin_and_a_suitable_time_unit(
    user, file_of, step, date_format, origin, unit, description
):
    user.open(file_of(build_csv(step, date_format)))
    x, blocks = compute_elapsed(step, origin, unit), read_panel(user)
    assert_fit_summary(blocks["y~x"], fit_reference_line(x))
    assert f"x: {description}" in blocks["y~x"]
    equation, note = user.get_copied_text("copy_text").splitlines()
    assert (parse_decimals(equation), note) == (approx(fit_reference_line(x).values, rel=5e-4), f"x: {description}")
    assert user.get_copied_text("copy_latex").endswith(rf" \quad \mbox{{(x: {description})}}")


def test_temporal_y_uses_a_nearby_origin_and_a_suitable_time_unit(user, file_of):
    user.open(file_of(build_csv(4 * HOUR, header="y,x")))
    user.trigger_action("show_statistics")
    hours, blocks = compute_elapsed(4 * HOUR, datetime(2021, 3, 14, 9), HOUR), read_panel(user)
    assert_fit_summary(blocks["y~x"], fit_reference_line(Y, hours))
    assert "y: hours since 2021-03-14 09:00:00" in blocks["y~x"]
    assert_fit_summary(blocks["x~y"], fit_reference_line(hours), "′")
    rows = read_panel(user, "details")["Covariance (y~x)"]
    covariance = [[float(cell.replace("−", "-")) for cell in rows[name]] for name in "ab"]
    assert covariance == approx(fit_reference_line(Y, hours).covariance, rel=5e-4)


@pytest.mark.parametrize("header", ["x,y", "y,x"])
@pytest.mark.parametrize(
    ("date_format", "python_origin", "spreadsheet_origin", "comment"),
    [
        (DATE, EPOCH, EXCEL, "# Dates count in days since 1970-01-01 UTC."),
        (TIME, datetime(2021, 3, 14), datetime(2021, 3, 14), "# Times count in days since the first midnight."),
    ],
    ids=["dates", "times"],
)
def test_copied_formulas_use_the_epoch_of_their_destination(
    user, file_of, header, date_format, python_origin, spreadsheet_origin, comment
):
    user.open(file_of(build_csv(HOUR, date_format, header)))
    code, formula, namespace = user.get_copied_text("copy_python"), user.get_copied_text("copy_formula"), {}
    exec(code, namespace)
    assert re.findall("#.*", code) == [comment]
    for origin, function in (
        (python_origin, namespace["f"]),
        (spreadsheet_origin, lambda cell: eval(formula[1:], {"A2": cell})),
    ):
        x, y = (compute_elapsed(HOUR, origin), Y)[:: 1 if header == "x,y" else -1]
        assert function(x) == approx(np.polyval(np.polyfit(x - x[0], y, 1), x - x[0]), rel=0, abs=1e-6)


@pytest.mark.parametrize(("date_format", "input_text"), [(DATE, "2021-03-14 14:30"), (TIME, "14:30")])
def test_predict_accepts_and_returns_dates_and_times(user, file_of, date_format, input_text):
    rows = np.round(2 + 3 * STEPS + Y / 10, 2)
    text = "x,y\n" + "".join(
        f"{timestamp:{date_format}},{y}\n" for timestamp, y in zip(build_timestamps(HOUR), rows, strict=True)
    )
    user.open(file_of(text))
    user.trigger_action("show_predict")
    expected = fit_reference_line(STEPS, rows)
    assert query_prediction(user, "y at x =", input_text) == format_expected_y(
        expected, (datetime(2021, 3, 14, 14, 30) - START) / HOUR, expected.residual_sd**2
    )

    slope, intercept = expected.values
    x = (20 - intercept) / slope
    reference = expected.wls_result.get_prediction([x, 1])
    prediction_limits, confidence_limits = (
        (reference.conf_int(obs=is_prediction)[0] - intercept) / slope for is_prediction in (True, False)
    )
    lines = query_prediction(user, "x at y =", "20")
    assert [text.split(":")[0] for text in lines[1:]] == ["95% for one reading", "95% for an exact y"]
    date_texts = re.findall(r"(?:[\d-]{10} )?\d\d:[\d:.]+", "\n".join(lines))
    actual = [
        (datetime.fromisoformat(f"2021-03-14 {text}" if date_format == TIME else text) - START) / HOUR
        for text in date_texts
    ]
    assert actual == approx([x, *prediction_limits, *confidence_limits], abs=0.51 / 3600)


@pytest.mark.parametrize(
    ("step", "date_format", "label_format"),
    [
        (400 * DAY, DATE, "%Y"),
        (30 * DAY, DATE, "%Y-%m"),
        (2 * DAY, DATE, "%Y-%m-%d"),
        (3 * HOUR, DATE, "%m-%d %H:%M"),
        (5 * SECOND, DATE, "%m-%d %H:%M:%S"),
        (HOUR, TIME, "%H:%M"),
        (MINUTE, TIME, "%H:%M"),
        (5 * SECOND, TIME, "%H:%M:%S"),
    ],
)
def test_tick_labels_match_their_positions(qapp, file_of, monkeypatch, step, date_format, label_format):
    days, has_date = [], []

    def parse_tick_label(text):
        """Return the days since START. A label without a date takes that of the previous label."""
        if re.fullmatch(r"−?[\d.]{1,3}", text):  # on the y axis
            return float(text.replace("−", "-"))
        if label_format.startswith("%m"):
            days.append(text[:5] if " " in text else days[-1])
            has_date.append(" " in text)
            timestamp = datetime.strptime(f"2021-{days[-1]} {text.split()[-1]}", f"%Y-{label_format}")
        elif date_format == TIME:
            timestamp = datetime.strptime(f"2021-03-14 {text}", f"%Y-%m-%d {label_format}")
        else:
            timestamp = datetime.strptime(text, label_format)
        return (timestamp - START) / DAY

    monkeypatch.setattr(drawing, "parse_tick_label", parse_tick_label)
    plot = export_single_plot(file=file_of(build_csv(step, date_format)))
    plot.assert_places(plot.dots(), stack_points(compute_elapsed(step, START), Y))
    assert 3 <= len(plot.labels[0]) <= 15
    assert has_date == [day not in days[:k] for k, day in enumerate(days)]


@pytest.mark.parametrize(
    ("cells", "description"),
    [
        (["2021-03-14 09:30"] * 2, "days since 2021-03-14"),
        (["1066-10-14", "1966-07-30"], "years since 1066-01-01"),
        (["2021-03-14 09:30:00.250", "2021-03-14 09:30:00.750"], "seconds since 2021-03-14 09:30:00"),
    ],
)
def test_time_unit_for_zero_very_long_and_subsecond_spans(user, file_of, cells, description):
    user.open(file_of("x,y\n" + "".join(f"{k},{cell}\n" for k, cell in enumerate(cells))))
    assert f"y: {description}" in read_panel(user)["y~x"]


@pytest.mark.parametrize(
    ("sigma", "expected"),
    [(260, "2021-03-15"), (240, "2021-03-14 15:27:00"), (0.18, "2021-03-14 15:27:00"), (0.17, "2021-03-14 15:26:53")],
)
def test_predicted_date_is_rounded_to_its_uncertainty(user, file_of, sigma, expected):
    user.open(file_of("x,y\n" + "".join(f"{k % 2},2021-03-14 15:26:53\n" for k in range(200))))
    user.trigger_action("edit_model")
    select_option(find_field(user.window, "σy"), "Constant")
    enter_text(find_field(user.window, "Size of σy"), str(sigma))
    user.trigger_action("show_predict")
    assert query_prediction(user, "y at x =", "0.5")[0] == f"y = {expected}"


def test_predicted_time_can_exceed_24_hours_or_be_negative(user, file_of):
    user.open(file_of("x,y\n1,10:00\n2,20:00\n"))
    user.trigger_action("show_predict")
    assert [query_prediction(user, "y at x =", x)[0] for x in ("3.05", "-0.15")] == ["y = 30:30:00", "y = -01:30:00"]


def test_equation_for_y_in_hours_has_sufficient_digits(user, file_of):
    user.open(file_of("x,y\n0,09:20\n3,10:20\n6,11:20\n9,12:20\n"))
    assert read_panel(user)["y~x"][""] == ["y = 0.333333x + 0.33333"]


def test_range_fields_are_wide_enough_for_a_date(user, file_of):
    user.open(file_of(build_csv(DAY, "%Y-%m-%d")))
    user.trigger_action("fit_stretch")
    for field in (find_field(user.window, name) for name in ("x from", "x to")):
        enter_text(field, "2021-03-15" if field.objectName() == "x_from" else "2021-03-23")
        user.qtbot.waitUntil(
            lambda field=field: field.width() > field.fontMetrics().horizontalAdvance("2021-03-15") + 8
        )
        assert field.visibleRegion().boundingRect().width() == field.width()
