"""Applies the options that request derived quantities, predictions and inverse predictions."""

import re
from dataclasses import replace

from lsqgui.document.document import AnalysisRequests, Document, Unknown
from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.options.fit_options import FitOptions, Values
from lsqgui.options.values import parse_column_value


def build_questions(document: Document, options: FitOptions) -> AnalysisRequests:
    """Return the requests of `document`, with each kind that `options` gives replaced."""
    questions = document.questions
    if options.derived:
        questions = replace(questions, derived=options.derived)
    if options.predictions:
        questions = replace(questions, predictions=tuple(_parse_point(document, x) for x in options.predictions))
    if options.unknowns:
        unknowns = tuple(_parse_unknown(document, readings) for readings in options.unknowns)
        questions = replace(questions, unknowns=unknowns, unknowns_text="")
    return questions


def _parse_point(document: Document, values: Values) -> tuple[float, ...]:
    predictors = [document.table.columns[index] for index in document.current_series.x]
    if isinstance(values, str):
        values = tuple(re.split("[,;]", values)) if len(predictors) > 1 else (values,)
    if len(values) != len(predictors):
        raise UserError(_("{count} values, with one for each predictor, are needed.", count=len(predictors)))
    return tuple(map(parse_column_value, predictors, values, strict=True))


def _parse_unknown(document: Document, readings: Values) -> Unknown:
    if len(document.current_series.x) > 1:
        raise UserError(_("With several predictors, y does not determine x."))
    y_column = document.table.columns[document.current_series.y]
    values = readings.split(",") if isinstance(readings, str) else readings
    return Unknown(tuple(parse_column_value(y_column, value) for value in values))
