"""Everyday lab jobs on the command line, against statsmodels, scipy and manual calculations."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import optimize, stats

from lsqgui.cli import main, parser, settings
from lsqgui.data.series import Series, Sigma
from lsqgui.editing.columns import with_sigmas
from lsqgui.io import opening
from lsqgui.io.importers.options import ImportOptions
from lsqgui.io.lsq import archive
from tests.helpers import SIMPLE_POINTS, get_coefficient_values

STANDARDS = list(zip([0, 0, 2, 2, 4, 4, 6, 6], [0.01, 0.03, 0.21, 0.19, 0.42, 0.38, 0.63, 0.59], strict=True))
OHM = "t,V (V),I (A),σV\n1,2.0,0.50,0.1\n2,3.1,0.60,0.1\n3,3.9,0.65,0.2\n4,5.2,0.75,0.2\n5,6.3,0.78,0.3\n"
RUNS = "t,u,v\n0.1,1.0,2.1\n0.3,2.1,\n0.4,2.4,4.1\n0.5,,4.4\n0.6,3.6,5.2\n0.9,9,1\n"
TRIPLES = "c (mM),A1,A2,A3\n1,0.11,0.10,0.12\n2,0.21,0.19,\n4,0.42,0.38,0.41\n8,0.83,0.79,0.77\n"


def get_value_and_error(entry):
    return entry["value"], entry["standard_error"]


def fit_reference_line(x, y, weights=1.0):
    return sm.WLS(np.array(y, float), sm.add_constant(np.array(x, float)), weights).fit()


def matches_reference(line, expected):
    return get_coefficient_values(line) + get_coefficient_values(line, "standard_error") == approx(
        [*expected.params[::-1], *expected.bse[::-1]]
    )


@pytest.fixture
def save_document(file_of, tmp_path):
    def save(content, *options):
        document = settings.load_document(parser.parse_arguments(["fit", str(file_of(content)), *options]))
        archive.save(document, tmp_path / "old.lsq")
        return tmp_path / "old.lsq"

    return save


def test_a_derived_quantity_uses_the_covariance(fit, refusal):
    output = fit(SIMPLE_POINTS, "--derive", "x0 = -b/a", "--derive", "twice = 2*x0")["derived"]
    assert get_value_and_error(output["x0"]) == approx((-0.625, 1.760155))
    a, b, scale = 0.8, 0.5, stats.t.ppf(0.975, 2) ** 2 * 0.9  # Fieller's quadratic, with s² = 0.9
    low_root = min(np.roots([a * a - 0.2 * scale, 2 * (a * b + 0.5 * scale), b * b - 1.5 * scale]))
    assert output["twice"]["interval"] == [None, approx(2 * low_root, rel=1e-4)]
    assert "no k" in refusal(SIMPLE_POINTS, "--derive", "g = 1/k")


def test_a_misleading_linearized_fit_gives_a_warning(fit):
    rows = [(0.5, 4.1), (1, 19.2), (2, 26.2), (4, 40.3), (8, 62.2), (16, 77.9), (32, 85.4), (64, 90.1)]
    output = fit(rows, "--model", "V*x/(K + x)")["y_on_x"]["coefficients"]
    assert (*get_value_and_error(output["V"]), *get_value_and_error(output["K"])) == approx(
        (99.61467, 2.98990, 5.247655, 0.544601), 1e-5
    )
    linearized = fit(rows, "--transform-x", "inverse", "--transform-y", "inverse")
    assert linearized["warnings"][0]["code"] == "law_disagrees"


def test_calibration(fit):
    output = fit(STANDARDS, *(f"--unknown={y}" for y in ("0.3", "0.29,0.3,0.31", "0.9", "0.03", "0.15", "-0.1")))
    one, three = output["unknowns"][:2]
    assert (one["y"], one["readings"], one["x"], one["standard_error"]) == approx((0.3, 1, 2.923858, 0.218052), 1e-5)
    assert (three["y"], three["readings"], three["standard_error"]) == approx((0.3, 3, 0.139192), 1e-5)
    assert one["interval"] == approx(stats.t.interval(0.95, 6, 2.923858, 0.218052), 1e-5)
    flags = [[], [], ["outside_standards"], ["below_lod"], ["below_loq"], ["outside_standards", "below_lod"]]
    assert [unknown["flags"] for unknown in output["unknowns"]] == flags
    assert (output["lod"], output["loq"]) == approx((0.678375, 2.055681), 1e-5)
    assert output["lack_of_fit"] == {"f": approx(0.46), "df": [2, 4], "p_value": approx(0.660982)}


def test_an_unknown_has_an_entry_for_each_root(fit):
    rows = [(-2, 4.1), (-1, 0.9), (0, 0.1), (1, 1.0), (2, 3.9)]
    *roots, unreached = fit(rows, "--degree", 2, "--unknown", 2, "--unknown", -5)["unknowns"]
    assert [unknown["x"] for unknown in roots] == approx(
        sorted(np.roots(np.polyfit(*np.transpose(rows), 2) - [0, 0, 2]))
    )
    assert (unreached["x"], unreached["flags"]) == (None, ["not_reached"])


def test_predictions(fit):
    (output,) = fit(SIMPLE_POINTS, "--at", "5")["predictions"]
    expected = fit_reference_line(*np.transpose(SIMPLE_POINTS)).get_prediction([1, 5])
    assert (output["x"], output["y"], output["standard_error"]) == approx((5, 4.5, expected.se_mean[0]))
    assert output["prediction_standard_error"] == approx(expected.se_obs[0])
    assert output["confidence"] + output["prediction"] == approx([*expected.conf_int()[0], *expected.conf_int(True)[0]])


@pytest.mark.parametrize(("text", "power"), [("1/x", 1), ("1/x^2", 2)])
def test_expression_weights_apply_to_inverse_predictions(fit, text, power):
    output = fit(STANDARDS, "--weights", text, "--unknown", 0.3)
    x, y = np.transpose(STANDARDS[2:])
    expected = fit_reference_line(x, y, x**-power)
    assert matches_reference(output["y_on_x"], expected)
    assert output["skipped_rows"] == 2
    root = (0.3 - expected.params[0]) / expected.params[1]
    error = expected.get_prediction([1, root], weights=root**-power).se_obs[0] / expected.params[1]
    assert (output["unknowns"][0]["x"], output["unknowns"][0]["standard_error"]) == approx((root, error))


def test_penguins(fit, reference):
    options = reference / "classic/penguins.csv", "--x", "bill_length_mm", "--y", "bill_depth_mm", "--group", "species"
    output = fit(*options)
    slopes = {series["name"]: get_coefficient_values(series["y_on_x"])[0] for series in output["series"]}
    assert slopes == approx({"Adelie": 0.178834, "Chinstrap": 0.222212, "Gentoo": 0.204844}, 1e-5)
    assert (output["n"], output["skipped_rows"]) == (342, 2)
    assert output["comparison"]["a"] == {"f": approx(0.478472), "df": [2, 336], "p_value": approx(0.620151)}
    assert (output["comparison"]["all"]["f"], output["comparison"]["all"]["df"]) == (approx(260.5177), [4, 336])
    for series in fit(*options, "--share", "a")["series"]:
        assert get_value_and_error(series["y_on_x"]["coefficients"]["a"]) == approx((0.199894, 0.017494), 1e-4)


def test_curves_share_a_parameter_and_are_compared(fit):
    x, noise = np.linspace(0, 5, 12), np.random.default_rng(1).normal(0, 0.05, (2, 12))
    y = noise + np.array([3 * np.exp(-x / 2), 5 * np.exp(-x / 2.1)])
    options = np.c_[x, y.T].tolist(), "--x", "x", "--y", "y", "--y", "w", "--model", "A*exp(-x/tau)"

    def evaluate_curves(x, first, second, tau, other=None):
        return np.r_[first * np.exp(-x / tau), second * np.exp(-x / (other or tau))]

    shared, covariance = optimize.curve_fit(evaluate_curves, x, y.ravel(), [3, 5, 2])
    separate = optimize.curve_fit(evaluate_curves, x, y.ravel(), [3, 5, 2, 2])[0]
    shared_sse, separate_sse = (
        np.square(evaluate_curves(x, *parameters) - y.ravel()).sum() for parameters in (shared, separate)
    )
    output, f = fit(*options, "--share", "tau"), (shared_sse - separate_sse) / (separate_sse / 20)
    for k, series in enumerate(output["series"]):
        assert get_coefficient_values(series["y_on_x"]) == approx(shared[[k, 2]], 1e-5)
        assert get_coefficient_values(series["y_on_x"], "standard_error") == approx(
            np.sqrt(covariance.diagonal())[[k, 2]], 1e-4
        )
    assert list(output["comparison"]) == ["A", "tau", "all"]
    expected = {"f": approx(f, 1e-4), "df": [1, 20], "p_value": approx(stats.f.sf(f, 1, 20), 1e-4)}
    assert output["comparison"]["tau"] == expected


def test_a_computed_column_propagates_uncertainties(fit):
    output = fit(OHM, "--column", "R (Ω) = V/I", "--sigma", "I=2%", "--x", "t", "--y", "R")["y_on_x"]
    t, volts, amperes, sigma = np.loadtxt(OHM.splitlines()[1:], delimiter=",").T
    ohms = volts / amperes
    line, covariance = np.polyfit(t, ohms, 1, w=1 / (ohms * np.hypot(sigma / volts, 0.02)), cov="unscaled")
    assert get_coefficient_values(output) + get_coefficient_values(output, "standard_error") == approx(
        [*line, *np.sqrt(covariance.diagonal())]
    )


def test_each_replicate_is_one_point(fit):
    output = fit(TRIPLES, "--y", "A1", "--y", "A2", "--y", "A3", "--replicates")
    table = np.genfromtxt(TRIPLES.splitlines()[1:], delimiter=",")
    x, y = np.delete([table[:, 0].repeat(3), table[:, 1:].ravel()], 5, axis=1)
    assert matches_reference(output["y_on_x"], fit_reference_line(x, y))
    f = sm.OLS(y, (x[:, None] == [1, 2, 4, 8]) * 1.0).fit().compare_f_test(fit_reference_line(x, y))[0]
    assert (output["lack_of_fit"]["f"], output["lack_of_fit"]["df"]) == (approx(f), [2, 7])


def test_a_range_includes_its_ends_and_is_kept_when_y_changes(fit, save_document, refusal):
    document = save_document(RUNS, "--y", "u", "--from", "0.3", "--to", "0.6")
    assert matches_reference(fit(document)["y_on_x"], fit_reference_line([0.3, 0.4, 0.6], [2.1, 2.4, 3.6]))
    assert matches_reference(fit(document, "--y", "v")["y_on_x"], fit_reference_line([0.4, 0.5, 0.6], [4.1, 4.4, 5.2]))
    all_series = fit(document, "--y", "u", "--y", "v")["series"]
    assert [(series["name"], series["n"], series["outside_range_rows"]) for series in all_series] == [
        ("u", 3, 2),
        ("v", 3, 2),
    ]
    assert "lower x" in refusal(RUNS, "--from", 2, "--to", 1)


def test_hundreds_of_groups_are_refused(refusal):
    assert "300 different values" in refusal([(k, k % 7, k // 2) for k in range(600)], "--group", "w")


def test_an_analysis_is_saved_reopened_and_reused(fit, save_document, refusal, file_of, capsys):
    rows = [
        f"{run},{t},{t * gain + t * t % 0.7:.2f},{1 + t / 50}" for run, gain in (("p", 2), ("q", 3)) for t in range(8)
    ]
    text = "\n".join(["run,t,V,I", *rows])
    options = ["--column=R = V/I", "--sigma=V=0.2", "--x=t", "--y=R", "--group=run", "--share=b", "--from=1", "--to=6"]
    options += ["--derive=x0 = -b/a", "--at=2"]
    document = save_document(text, *options, "--unknown=5,6")
    assert fit(document) == fit(text, *options, "--unknown=5,6")
    assert main(["fit", str(document)]) == 0
    assert "Do the slopes differ?" in capsys.readouterr().out
    new_text = "\n".join(",".join(row.split(",")[::-1]) for row in text.replace("q", "r").splitlines()[:-3])
    assert fit(new_text, "--like", document) == fit(new_text, *options)
    assert "no column “I”" in refusal(text.replace(",I", ",J"), "--like", document)


def test_like_keeps_every_y_of_every_group(fit, save_document):
    rows = [(k, k * k % 5, k % 3, k % 2) for k in range(12)]
    options = "--y", "y", "--y", "w", "--group", "v"
    assert fit(rows[2:], "--like", save_document(rows, *options)) == fit(rows[2:], *options)


def test_like_restores_replicates(fit, save_document):
    options, new_text = ["--y=A1", "--y=A2", "--y=A3", "--replicates", "--weights=1/x"], TRIPLES.replace("0.4", "0.5")
    assert fit(new_text, "--like", save_document(TRIPLES, *options)) == fit(new_text, *options)


def test_a_sigma_for_only_one_replicate_is_refused(refusal):
    assert "Only some" in refusal(TRIPLES, "--y=A1", "--y=A2", "--replicates", "--sigma=A1=0.01")


def test_a_series_without_a_fit_cannot_be_compared(fit):
    output = fit([(*row, 1) for row in SIMPLE_POINTS] + [(1, 1, 2)], "--group", "w")
    assert output["comparison"] == {"a": None, "b": None, "all": None}


def test_values_may_be_arithmetic(fit):
    assert fit(SIMPLE_POINTS, "--at", "pi/2")["predictions"][0]["x"] == approx(np.pi / 2)


def test_a_columns_uncertainty_is_not_applied_to_another_y(fit, save_document):
    options = "--sigma=V=0.1", "--column=W = V^2"
    document = save_document(OHM, *options, "--x=t", "--y=V")
    for y in "WI":
        assert fit(document, "--y", y) == fit(OHM, *options, "--x=t", "--y", y)


def test_a_sigma_column_with_another_name_is_matched_by_its_role(fit, file_of, tmp_path):
    old = opening.load_source(file_of("I,U,σU\n1,1,0.1\n2,3,0.1\n3,4,0.2\n", "old.csv"), ImportOptions())
    document = with_sigmas(
        opening.build_imported_document(old, Series(), tmp_path / "old.csv"), {1: Sigma("column", 2)}
    )
    archive.save(document, tmp_path / "old.lsq")
    output = fit("I,U,U err\n1,2,0.5\n2,3,0.1\n3,7,0.2\n", "--like", str(tmp_path / "old.lsq"))
    slope = np.polyfit([1, 2, 3], [2, 3, 7], 1, w=[2, 10, 5])[0]
    assert output["y_on_x"]["coefficients"]["a"]["value"] == pytest.approx(slope)


@pytest.mark.parametrize("degree", [1, 3])
def test_each_coefficients_test_and_difference_are_those_of_an_interaction(fit, degree):
    random = np.random.default_rng(3)
    x, run = random.uniform(1, 5, 40), np.repeat([0, 1], 20)
    y = x + 0.3 * run * x + random.normal(0, 0.1 + 0.2 * run)
    output = fit(np.column_stack([x, y, run]).tolist(), "--x", "@1", "--y", "@2", "--group", "@3", "--degree", degree)
    powers = np.vander(x, degree + 1, increasing=True)
    expected = sm.OLS(y, np.column_stack([powers, powers * run[:, None]])).fit()
    for index, name in enumerate("ba" if degree == 1 else ["c0", "c1", "c2", "c3"], degree + 1):
        assert output["comparison"][name]["p_value"] == approx(expected.pvalues[index])
        assert get_value_and_error(output["differences"][0][name]) == approx(
            (expected.params[index], expected.bse[index])
        )


def test_a_high_degree_is_compared_and_too_many_coefficients_are_not_fitted_together(fit):
    random = np.random.default_rng(4)
    rows = np.column_stack([random.uniform(-1, 1, (240, 2)), np.arange(240) % 12]).tolist()
    options = "--x", "@1", "--y", "@2", "--group", "@3", "--degree", 10
    assert fit(rows, *options)["comparison"]["c10"]["df"] == [11, 240 - 12 * 11]
    assert "121 coefficients" in str(fit(rows, *options, "--share", "c0")["series"][0]["y_on_x"])
