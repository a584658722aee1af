"""Documents of format version 2 keep their meaning. `samples/version2/expected.json` has that release's results."""

import json
import tracemalloc
import zipfile
from dataclasses import fields, is_dataclass, replace
from typing import get_args, get_type_hints

import msgspec
import numpy as np
import pytest
from pytest import approx

from lsqgui.data.transforms import Transform
from lsqgui.fitting.spec import FitSpec, FormulaModel, PolynomialModel
from lsqgui.io import opening
from lsqgui.io.importers.options import ImportOptions
from lsqgui.io.lsq import archive as documents
from lsqgui.io.lsq import schema
from tests.helpers import CASES, SIMPLE_POINTS, build_document, get_coefficient_values
from tests.io.test_documents import SAMPLES, rewrite_description

EXPECTED = json.loads((SAMPLES / "version2" / "expected.json").read_text())


@pytest.mark.parametrize("is_saved_again", [False, True])
@pytest.mark.parametrize("name", EXPECTED)
def test_version_2_document_reproduces_its_results(fit, tmp_path, name, is_saved_again):
    path = SAMPLES / "version2" / f"{name}.lsq"
    if is_saved_again:
        documents.save(opening.load_source(path, ImportOptions()), path := tmp_path / "again.lsq")
    output = fit(path)
    for series, expected in zip(output.get("series", [output]), EXPECTED[name], strict=True):
        assert series["n"] == expected["n"]
        assert get_coefficient_values(series["y_on_x"]) == approx(expected["values"], rel=1e-7)
        errors = [error and approx(error, rel=1e-6) for error in expected["errors"]]
        assert get_coefficient_values(series["y_on_x"], "standard_error") == errors
        assert {key: entry["value"] for key, entry in series.get("derived", {}).items()} == approx(
            expected["derived"], rel=1e-9
        )
        assert [entry["x"] for entry in series.get("unknowns", [])] == approx(expected["unknowns"])


def test_stacked_replicates_of_version_2_still_apply_to_the_next_file(fit):
    output = fit(CASES / "triplicate_2.csv", "--like", SAMPLES / "version2" / "stacked_replicates.lsq")
    table = np.loadtxt(CASES / "triplicate_2.csv", delimiter=",", skiprows=1)
    assert (output["n"], output["y_on_x"]["errors_from"]) == (12, "sigma")
    assert get_coefficient_values(output["y_on_x"]) == approx(
        np.polyfit(table[:, 0].repeat(3), table[:, 1:].ravel(), 1)
    )


def list_field_paths(annotation, prefix=""):
    if is_dataclass(annotation):
        names = [field.name for field in fields(annotation)]
    elif isinstance(annotation, type) and issubclass(annotation, msgspec.Struct):
        names = annotation.__struct_fields__
    else:
        return {path for argument in get_args(annotation) for path in list_field_paths(argument, prefix)}
    hints = get_type_hints(annotation)
    return {path for name in names for path in (f"{prefix}.{name}", *list_field_paths(hints[name], f"{prefix}.{name}"))}


def test_every_field_of_the_spec_is_saved(tmp_path):
    transforms = Transform("ln", 2, 3), Transform("sqrt", 4, 5)
    for model in (PolynomialModel(3, False), FormulaModel("A*x^k", frozendict(k=2.0))):
        arguments = (model, *transforms, 0.5, ("A >= 0",), ("k",), "min", 1.5, 2.5)
        assert len(arguments) == len(fields(FitSpec))
        documents.save(replace(build_document(SIMPLE_POINTS), model=FitSpec(*arguments)), tmp_path / "work.lsq")
        assert opening.load_source(tmp_path / "work.lsq", ImportOptions()).model == FitSpec(*arguments)


def test_every_runtime_field_is_in_the_schema():
    assert list_field_paths(documents._Description) == list_field_paths(schema.Description)


def test_unknown_setting_is_rejected(refusal, tmp_path):
    documents.save(build_document(SIMPLE_POINTS), tmp_path / "work.lsq")
    assert "newer lsqgui" in refusal(rewrite_description(tmp_path / "work.lsq", model={"future_setting": 1}))


def test_oversized_description_is_rejected_before_decompression(refusal, tmp_path):
    with zipfile.ZipFile(tmp_path / "large.lsq", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("document.json", b'{"format": "lsqgui", "version": 2, "x": [' + b"[]," * 10_000_000 + b"0]}")
    tracemalloc.start()
    try:
        message, peak_bytes = refusal(tmp_path / "large.lsq"), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert ("unpacks to" in message, peak_bytes < 20 << 20) == (True, True)
