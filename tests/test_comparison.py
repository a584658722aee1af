"""Compare: when the scatter is pooled, and what the series and tests are called."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats
from statsmodels.stats.oneway import anova_oneway

from tests.helpers import CASES

GROUPED = "--x=@1", "--y=@2", "--group=@3"


def draw_groups(sds, counts):
    random = np.random.default_rng(0)
    groups = [random.normal(0.1 * k, sd, count) for k, (sd, count) in enumerate(zip(sds, counts, strict=True))]
    return groups, [(row, y, k) for k, group in enumerate(groups) for row, y in enumerate(group)]


@pytest.mark.parametrize(("sds", "is_pooled"), [((1, 1.2), True), ((0.2, 3), False)])
def test_difference_of_means_is_students_or_welchs_test(fit, run_report, sds, is_pooled):
    groups, rows = draw_groups(sds, (20, 7))
    output, expected = fit(rows, *GROUPED, "--degree=0"), stats.ttest_ind(groups[1], groups[0], equal_var=is_pooled)
    difference = output["differences"][0]["c0"]
    assert (output["pooled"], difference["p_value"]) == (is_pooled, approx(expected.pvalue))
    assert difference["interval"] == approx(list(expected.confidence_interval()))
    assert [test["p_value"] for test in output["comparison"].values()] == approx([expected.pvalue] * 2)
    assert ("tests pool the scatter" if is_pooled else "it is not pooled") in run_report(rows, *GROUPED, "--degree=0")


def test_three_unequal_scatters_get_welchs_anova(fit):
    groups, rows = draw_groups((0.2, 3, 1), (20, 7, 12))
    test, expected = fit(rows, *GROUPED, "--degree=0")["comparison"]["c0"], anova_oneway(groups, use_var="unequal")
    assert [test["f"], *test["df"], test["p_value"]] == approx([expected.statistic, *expected.df, expected.pvalue])


def test_pooled_difference_has_the_degrees_of_freedom_of_all_series(fit):
    groups, rows = draw_groups((1, 1, 1), (4, 5, 6))
    expected = sm.OLS(
        np.concatenate(groups), np.column_stack([np.ones(15), np.repeat(np.eye(3)[:, 1:], (4, 5, 6), 0)])
    ).fit()
    assert fit(rows, *GROUPED, "--degree=0")["differences"][1]["c0"]["interval"] == approx(list(expected.conf_int()[2]))


def test_noisy_series_does_not_widen_the_difference_of_two_others(fit):
    output = fit(CASES / "dose_long.csv", "--group=Compound", "--model=dose-response")
    errors = [output["series"][k]["y_on_x"]["coefficients"]["EC50"]["standard_error"] for k in (0, 3)]
    assert output["differences"][2]["EC50"]["standard_error"] == approx(np.hypot(*errors))
    assert {"outliers": ["B"]}.items() <= {warning["code"]: warning["series"] for warning in output["warnings"]}.items()


def test_sharing_across_unequal_scatters_is_warned_about(fit):
    rows = draw_groups((0.2, 3), (20, 7))[1]
    assert "scatters_differ" in [warning["code"] for warning in fit(rows, *GROUPED, "--share=a")["warnings"]]


def test_parameter_named_all_keeps_its_test(fit, run_report):
    rows = draw_groups((1, 1), (8, 8))[1]
    named, plain = (fit(rows, *GROUPED, f"--model={name}*x + b")["comparison"] for name in ("all", "a"))
    assert (named["[all]"], named["all"]) == (plain["a"], plain["all"])
    text = run_report(rows, *GROUPED, "--model=all*x + b")
    assert "Does all differ?" in text and "Do the series differ at all?" in text


def test_groups_that_differ_only_in_case_are_warned_about(fit):
    text = "run,x,y\n" + "".join(f"{name},{x},{x * x}\n" for name in ("COLD", "warm", "cold") for x in (1, 2, 3))
    (warning,) = fit(text, "--group=run")["warnings"]
    assert (warning["code"], "“cold” and “COLD”" in warning["text"]) == ("similar_groups", True)


def test_group_of_dates_is_named_by_the_date(fit):
    text = "day,x,y\n" + "".join(f"{day},{x},{x * x}\n" for day in ("2025-01-01", "2025-01-02") for x in (1, 2, 3))
    assert [series["name"] for series in fit(text, "--group=day")["series"]] == ["2025-01-01", "2025-01-02"]


def test_rows_without_a_group_are_counted_beside_a_single_series(fit):
    assert fit("x,y,run\n1,1,a\n2,3,a\n3,4,a\n4,9,\n", "--group=run")["skipped_rows"] == 1
