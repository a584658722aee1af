"""The array-likes and keywords that `lsqgui.fit` accepts, and those that it refuses."""

from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lsqgui

X, Y = [1, 2, 3, 4, 5, 6], [2, 5, 5, 9, 10, 14]
MISSING_ROW = 2
DATES = pd.date_range("2025-03-01", periods=6, freq="D")


def get_line(result):
    output = result.to_dict()
    return output["n"], *(output["y_on_x"]["coefficients"][name]["value"] for name in "ab")


def compute_line(x, y, sigma=None):
    return approx((len(x), *np.polyfit(x, y, 1, w=sigma and 1 / np.array(sigma))), rel=1e-7)


def replace_row(values, value):
    return [value if row == MISSING_ROW else item for row, item in enumerate(values)]


def drop_row(values):
    return np.delete(values, MISSING_ROW)


def get_series_counts(result):
    return [(series["name"], series["n"]) for series in result.to_dict()["series"]]


@pytest.mark.parametrize(
    "convert",
    [
        iter,
        tuple,
        lambda values: (value for value in values),
        lambda values: dict(enumerate(values)).values(),
        lambda values: [Decimal(value) for value in values],
        lambda values: [Fraction(value) for value in values],
        lambda values: [str(value) for value in values],
        lambda values: np.array(values, np.uint8),
        lambda values: np.array(values).reshape(-1, 1),
        lambda values: np.array([(value,) for value in values], [("v", float)]),
        lambda values: pd.Series(values, dtype="category"),
        lambda values: pd.DataFrame({"v": values}),
        pd.Index,
    ],
)
def test_array_likes_give_the_same_line(convert):
    sigma = [1, 2, 1, 3, 1, 2]
    assert get_line(lsqgui.fit(convert(X), convert(Y), sigma_y=convert(sigma))) == compute_line(X, Y, sigma)


def test_booleans_are_zero_and_one():
    flags = [False, False, True, False, True, True]
    assert get_line(lsqgui.fit(flags, Y)) == compute_line(np.array(flags, float), Y)
    nullable = pd.Series(replace_row(flags, None), dtype="boolean")
    assert get_line(lsqgui.fit(nullable, Y)) == compute_line(drop_row(flags).astype(float), drop_row(Y))


MASK = replace_row([False] * 6, True)


@pytest.mark.parametrize(
    "y",
    [
        *(replace_row(Y, value) for value in (None, np.nan, pd.NA, pd.NaT, Decimal("NaN"), np.ma.masked)),
        *(pd.Series(replace_row(Y, None), dtype=dtype) for dtype in ("Int64", "Float64", "category", object)),
        *(np.ma.array(replace_row(Y, 999), dtype, mask=MASK) for dtype in (int, float, object)),
        np.ma.array(replace_row(Y, 999), mask=MASK).reshape(-1, 1),
        [np.ma.array([value], mask=is_masked) for value, is_masked in zip(Y, MASK, strict=True)],
    ],
)
def test_missing_and_masked_values_are_skipped(y):
    assert get_line(lsqgui.fit(X, y)) == compute_line(drop_row(X), drop_row(Y))


def test_masked_dates_are_skipped():
    count, slope, _intercept = get_line(lsqgui.fit(np.ma.array(DATES.to_numpy(), mask=MASK), Y))
    assert (count, slope) == approx((5, np.polyfit(drop_row(X), drop_row(Y), 1)[0]))


DURATIONS = replace_row([timedelta(minutes=value) for value in X], None)


@pytest.mark.parametrize(
    "x",
    [
        DURATIONS,
        pd.Series(DURATIONS),
        list(pd.to_timedelta(DURATIONS)),
        *(np.array(DURATIONS, f"timedelta64[{unit}]") for unit in ("m", "s", "ns")),
        replace_row([time(0, value) for value in X], None),
    ],
)
def test_durations_have_a_stated_unit_and_nat_is_skipped(x):
    result = lsqgui.fit(x, Y)
    slope, intercept = np.polyfit(drop_row(X), drop_row(Y), 1)
    assert get_line(result) == approx((5, slope * 1440, intercept))
    assert "minutes" in repr(result)
    assert result.predict(timedelta(seconds=90)) == approx(1.5 * slope + intercept)


def test_a_duration_is_a_sigma_of_durations():
    y = pd.to_timedelta(Y, unit="s")
    expected_error = 0.5 / 86400 / np.sqrt(np.var(X) * 6)
    for sigma in (timedelta(seconds=0.5), pd.to_timedelta([500] * 6, unit="ms")):
        slope = lsqgui.fit(X, y, sigma_y=sigma).to_dict()["y_on_x"]["coefficients"]["a"]
        assert slope["standard_error"] == approx(expected_error)


@pytest.mark.parametrize(
    "x",
    [
        DATES,
        list(DATES.date),
        DATES.to_numpy().astype("datetime64[D]"),
        pd.Series(DATES.tz_localize("UTC").tz_convert("Asia/Shanghai")),
        pd.Series(DATES.tz_localize("UTC"), dtype="category"),
        [datetime(2025, 3, day, day, tzinfo=timezone(timedelta(hours=day))) for day in X],
    ],
)
def test_dates_of_each_type_are_fitted_and_predicted(x):
    result, expected = lsqgui.fit(x, Y), np.polyval(np.polyfit(X, Y, 1), 10)
    moments = (
        date(2025, 3, 10),
        datetime(2025, 3, 10, tzinfo=UTC),
        pd.Timestamp("2025-03-10 08:00", tz="Asia/Shanghai"),
        np.datetime64("2025-03-10T00"),
        "2025-03-10",
    )
    for moment in moments:
        assert result.predict(moment) == approx(expected)
        assert lsqgui.fit(x, Y, at=moment).to_dict()["predictions"][0]["y"] == approx(expected)
    assert result.predict([date(2025, 3, 10), pd.NaT]) == approx([expected, np.nan], nan_ok=True)


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize("origin", [pd.Timestamp("2025-03-01"), pd.Timedelta(days=-3)])
def test_a_range_includes_the_rows_at_its_limits(unit, origin):
    rng = np.random.default_rng(0)
    for _trial in range(10):
        ticks = np.sort(rng.integers(0, np.timedelta64(6, "D") // np.timedelta64(1, unit), 6))
        x = origin + pd.to_timedelta(ticks, unit=unit)
        assert lsqgui.fit(x, Y, x_from=x[1], x_to=x[4]).to_dict()["n"] == 4


def test_several_predictors_are_matched_by_name_and_type():
    frame = pd.DataFrame({"day": DATES, "load": [3, 1, 4, 1, 5, 9]})
    result = lsqgui.fit(frame, 2 * np.array(X) + 3 * frame.load)
    assert result.predict([date(2025, 3, 10), 1]) == approx(23)
    assert result.predict(frame[["load", "day"]])[:2] == approx([11, 7])


def test_series_are_aligned_by_index():
    frame = pd.DataFrame({"t": X, "v": Y, "s": [1, 2, 1, 3, 1, 2], "run": list("aabbbb")}, index=list("uvwxyz"))
    shuffled = frame.iloc[[3, 0, 5, 1, 4, 2]]
    expected = compute_line(X, Y, list(frame.s))
    assert get_line(lsqgui.fit(frame.t, shuffled.v, sigma_y=frame.s[::-1])) == expected
    assert get_line(lsqgui.fit(X, frame.v, weights=shuffled.s**-2.0)) == expected
    assert get_line(lsqgui.fit(frame.t[1:], shuffled.v.drop("z"))) == compute_line(X[1:5], Y[1:5])
    assert get_line(lsqgui.fit(frame.t[1:], frame.v[1:], sigma_y=shuffled.s)) == compute_line(
        X[1:], Y[1:], list(frame.s[1:])
    )
    grouped = lsqgui.fit(frame.t, frame.v, group=shuffled.run)
    assert grouped.predict(0, series=0) == approx(-1)


@pytest.mark.parametrize(
    ("index", "options", "message"),
    [
        ([0, 0, 1, 2, 3, 4], {}, "that of y has duplicate labels"),
        (list("uvwxyz"), {}, "x and y have no label in common"),
        (DATES, {}, "x and y have no label in common"),
        (range(5, -1, -1), {"weights": X}, "weights has none"),
    ],
)
def test_indexes_that_cannot_be_aligned_are_refused(index, options, message):
    with pytest.raises(lsqgui.UserError, match=message):
        lsqgui.fit(pd.Series(X), pd.Series(Y, index=index), **options)


def test_equal_indexes_may_have_duplicates():
    frame = pd.DataFrame({"t": X, "v": Y}, index=[0, 1, 2] * 2)
    assert get_line(lsqgui.fit(frame.t, frame.v)) == compute_line(X, Y)


LABELS = ["a", "a", None, "b", "b", "b"]


@pytest.mark.parametrize(
    "group",
    [
        *(replace_row(LABELS, value) for value in (None, np.nan, pd.NA, "")),
        *(pd.Series(LABELS, dtype=dtype) for dtype in ("category", "string", "str", object)),
        np.ma.array(list("aacbbb"), mask=MASK),
    ],
)
def test_rows_without_a_group_are_skipped(group):
    assert get_series_counts(lsqgui.fit(X, Y, group=group)) == [("a", 2), ("b", 3)]


@pytest.mark.parametrize("labels", [("1.1", "1.10"), (2**60, 2**60 + 1)])
def test_group_labels_are_not_rounded(labels):
    assert get_series_counts(lsqgui.fit(X, Y, group=np.repeat(labels, 3))) == [(str(label), 3) for label in labels]


def test_mapping_keys_name_the_series():
    runs = {"cold": pd.Series(Y, name="v"), "warm": pd.Series(X, name="v")}
    assert get_series_counts(lsqgui.fit(X, runs)) == [("cold", 6), ("warm", 6)]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("y", value) for value in ({}, None, "abcdef", set(Y), len, {"v": 1}, np.zeros((6, 2, 2)), np.zeros((6, 0)))),
        *(("y", replace_row(Y, value)) for value in (10**400, Decimal("1e400"), 1j, object(), date(2025, 1, 1))),
        ("x", np.array(X, "timedelta64[M]")),
        ("x", replace_row(list(DATES), datetime(2025, 3, 3, tzinfo=UTC))),
        *(("sigma_y", value) for value in (np.ones((6, 2)), [1, 2], timedelta(1), DATES, 10**400, {})),
        ("model", lambda x, a: a * x),
        ("model", ["line", "exponential"]),
        ("model", 2),
        ("degree", True),
        ("degree", [1, 2]),
        ("intercept", "False"),
        ("at", 10**5000),
        ("at", pd.NaT),
        ("start", {"a": None}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(lsqgui.UserError, match=rf"\b{name}\b"):
        lsqgui.fit(**{"x": X, "y": Y, name: value})


FIT_KEYWORDS = """x_column y_column replicates group column sigma x_from x_to like model start degree intercept
transform_x transform_y scale_x scale_y offset_x offset_y sigma_x sigma_y weights share delta constraint derive at
unknown"""
PLOT_KEYWORDS = """view step caption preset size dpi scale font font_size dark light show hide title x_label y_label
log_x log_y x_min x_max y_min y_max raw_axes current_view legend legend_place colour marker line"""


@pytest.mark.parametrize(
    "value", [object(), len, 1j, b"1", [object()], {"a": object()}], ids=lambda v: type(v).__name__
)
def test_each_keyword_refuses_a_wrong_type(value, tmp_path):
    for name in FIT_KEYWORDS.split():
        with pytest.raises(lsqgui.UserError, match=rf"\b{name}\b"):
            lsqgui.fit(X, Y, **{name: value})
    for name in PLOT_KEYWORDS.split():
        with pytest.raises(lsqgui.UserError, match=rf"\b{name}\b"):
            lsqgui.fit(X, Y).save(tmp_path / "a.png", **{name: value})


@pytest.mark.parametrize("value", [False, None, [], True, 1])
def test_unknown_and_ineffective_keywords_are_refused(value, tmp_path):
    with pytest.raises(lsqgui.UserError, match=r"intercpt.*Did you mean “intercept”"):
        lsqgui.fit(X, Y, intercpt=value)
    for name in ("help", "version", "missing", "title"):
        with pytest.raises(lsqgui.UserError, match=name):
            lsqgui.fit(X, Y, **{name: value})
    for filename, name in (("a.png", "degree"), ("a.png", "titel"), ("a.lsq", "titel"), ("a.lsq", "dark")):
        with pytest.raises(lsqgui.UserError, match=name):
            lsqgui.fit(X, Y).save(tmp_path / filename, **{name: value})


def test_each_row_of_a_data_frame_is_one_unknown():
    unknowns = lsqgui.fit(X, Y, unknown=pd.DataFrame([[3, 4], [7, 8]])).to_dict()["unknowns"]
    assert [unknown["y"] for unknown in unknowns] == [3.5, 7.5]


def test_numpy_scalars_are_keyword_values():
    result = lsqgui.fit(X, Y, intercept=np.False_, degree=np.int64(1), x_from=Decimal(2), x_to=np.array(5.0))
    assert result.predict(1) == approx(np.dot(X[1:5], Y[1:5]) / np.dot(X[1:5], X[1:5]))


@pytest.mark.parametrize("arguments", [(DATES[0],), (object(),), ("abc",), (1, 1), (1, "a"), (1, 0.0)])
def test_predict_refuses_bad_arguments(arguments):
    with pytest.raises(lsqgui.UserError):
        lsqgui.fit(X, Y).predict(*arguments)


@pytest.mark.parametrize(("name", "forward", "inverse"), [("ln", np.log, np.exp), ("sqrt", np.sqrt, np.square)])
def test_predict_inverts_the_transform_of_y(name, forward, inverse):
    result = lsqgui.fit(X, Y, transform_x="ln", transform_y=name, scale_y=2, offset_y=1)
    line = np.polyfit(np.log(X), forward(2 * np.array(Y) + 1), 1)
    assert result.predict([1.5, 8]) == approx((inverse(np.polyval(line, np.log([1.5, 8]))) - 1) / 2)
