"""Model titles, the list of named models, and their ranking by AICc."""

import math

from lsqgui.analysis import ranking as ranks
from lsqgui.analysis.series_data import SeriesData
from lsqgui.errors import UserError
from lsqgui.fitting.models.formula import resolve_model
from lsqgui.fitting.models.named import MODELS
from lsqgui.fitting.result import FitFailure
from lsqgui.fitting.spec import FitSpec
from lsqgui.i18n import _
from lsqgui.report.numbers import format_fixed, format_number, replace_unicode_minus
from lsqgui.report.text import align_columns


def format_polynomial_title(degree: int, predictor_count: int = 1) -> str:
    """Return the translated title of a polynomial of `degree` in `predictor_count` predictors."""
    titles = [_("Constant")]
    titles += (
        [_("Straight line"), _("Parabola"), _("Cubic")] if predictor_count == 1 else [_("Linear in each predictor")]
    )
    return titles[degree] if degree < len(titles) else _("Polynomial of degree {degree}", degree=degree)


def format_model_title(spec: FitSpec) -> str:
    """Return the translated title of the polynomial or formula in `spec`."""
    return (
        format_polynomial_title(spec.polynomial.degree)
        if spec.polynomial
        else _(resolve_model(spec.formula_text).title)
    )


def format_aicc_difference(candidate: ranks.CandidateFit, min_aicc: float) -> str:
    """Format the AICc of `candidate` minus `min_aicc`, or a status if it is the best or has no AICc."""
    if isinstance(candidate.result, FitFailure):
        return _("no fit")
    if math.isinf(candidate.aicc):
        return _("not settled by these points")
    delta_aicc = candidate.aicc - min_aicc
    return (
        _("best")
        if not delta_aicc
        else f"ΔAICc = {format_fixed(delta_aicc, -1) if delta_aicc < 1e5 else format_number(min(delta_aicc, 1e99), 2)}"
    )


def describe_missing_aicc(candidate: ranks.CandidateFit) -> str:
    """Return the reason why `candidate` has no finite AICc, or an empty string if it has one."""
    if not math.isinf(candidate.aicc):
        return ""
    return " ".join(map(str, candidate.exclusion_reasons)) or _("There are too few points to rank it.")


def describe_subsampling(data: SeriesData) -> str:
    """Return a note if the ranking uses only a subsample of `data`, otherwise an empty string."""
    note = _("Judged on an even sample of {count} points or fewer.", count=ranks.MAX_POINT_COUNT)
    return note if data.n > ranks.MAX_POINT_COUNT else ""


def format_model_catalogue() -> str:
    """Format a table of the named models: key, formula and derived quantities."""
    rows = [[key, model.formula, "; ".join(model.derived)] for key, model in MODELS.items()]
    return "\n".join(line.strip() for line in align_columns(rows))


def format_model_ranking(data: SeriesData) -> str:
    """Fit each candidate model to `data`, and format a table of their options in order of increasing AICc.

    Raise UserError if `data` has several predictors.
    """
    if len(data.series.x) > 1:
        raise UserError(_("The named models have one predictor."))
    candidates = sorted(ranks.fit_candidates(data), key=lambda candidate: candidate.aicc)
    specs = (candidate.data.spec for candidate in candidates)
    options = [
        f"--degree {spec.polynomial.degree}" if spec.polynomial else f"--model {spec.formula_text}" for spec in specs
    ]
    rows = [
        [option, format_aicc_difference(candidate, candidates[0].aicc)]
        for option, candidate in zip(options, candidates, strict=True)
    ]
    lines = [
        f"{line.strip()}  {describe_missing_aicc(candidate)}".strip()
        for line, candidate in zip(align_columns(rows), candidates, strict=True)
    ]
    return replace_unicode_minus("\n".join(filter(None, [*lines, describe_subsampling(data)])))
