import csv
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lsqgui import progress
from lsqgui.analysis.analysis import Analysis
from lsqgui.data.series import Series, Sigma
from lsqgui.data.transforms import Transform
from lsqgui.document.document import ViewSettings
from lsqgui.document.figure import FigureSettings, Labels
from lsqgui.document.view import View
from lsqgui.errors import UserError
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.io import opening
from lsqgui.io.exporters.table import export_csv
from lsqgui.io.importers.options import ImportOptions
from lsqgui.io.lsq import archive as documents
from lsqgui.io.lsq import schema
from lsqgui.lessons.framework.context import build_step_context
from tests.helpers import MARKUP_HEADER, SIMPLE_POINTS, build_document, build_spec
from tests.lopsided import write_document

SAMPLES = Path(__file__).parent / "samples"


def build_full_document():
    """Return the document that each of `samples/version*.lsq` stores."""
    text = (
        f"day,{MARKUP_HEADER},温度,note\n2024-01-05,0.1,-0.0,a\n2024-02-06,0.30000000000000004,5e-324,=1+1\n"
        "2024-03-07,n/a,1,\n2024-04-08,4,2,\n"
    )
    table = opening.load_source(text.encode(), ImportOptions()).table
    table = table.with_values({}, excluded=np.arange(len(table)) == 1)
    table.set_columns([replace(c, sigma=Sigma("percent", 2.0)) if k == 1 else c for k, c in enumerate(table.columns)])
    spec = build_spec(intercept=False, transform_y=Transform("ln", 2.0, 1.5), delta=3.0, constraints=("a >= 0",))
    spec = replace(spec, time_unit="day", x_origin=0.0, y_origin=0.0)
    display = ViewSettings(
        fits={"y_on_x": True, "x_on_y": False, "orthogonal": False},
        residuals_of={"y_on_x": True, "x_on_y": True, "orthogonal": True},
        my_line=True,
        locked=True,
        view=View(0.1, 2e4, -1.0, 3.0),
        lesson="loss",
        lesson_settings={"loss.step": 2.0},
    )
    return replace(
        build_document(SIMPLE_POINTS),
        table=table,
        model=spec,
        series=(Series(use_sigma_x=False),),
        figure=FigureSettings(labels=Labels("标题", "x", "")),
        guess=ManualLine(1.0, 2.0, 3.0, 5.0),
        display=display,
    )


def get_contents(document):
    table = document.table
    cells = [table[k].tobytes() for k in range(len(table.columns))]
    return (
        table.columns,
        cells,
        table.excluded.tolist(),
        document.model,
        document.series,
        document.figure,
        document.guess,
        document.display,
    )


@pytest.fixture
def saved_path(tmp_path):
    documents.save(build_full_document(), tmp_path / "work.lsq")
    return tmp_path / "work.lsq"


def test_save_and_load_round_trip_is_bit_exact(saved_path):
    assert get_contents(opening.load_source(saved_path, ImportOptions())) == get_contents(build_full_document())


@pytest.mark.parametrize("version", range(1, schema.VERSION + 1))
def test_every_format_version_loads_without_loss(version):
    assert get_contents(opening.load_source(SAMPLES / f"version{version}.lsq", ImportOptions())) == get_contents(
        build_full_document()
    )


def test_options_override_a_document(fit, saved_path):
    assert list(fit(saved_path)["y_on_x"]["coefficients"]) == ["a"]
    assert list(fit(saved_path, "--intercept")["y_on_x"]["coefficients"]) == ["a", "b"]
    assert fit(saved_path, "--y", "温度")["y"] == "温度"


def rewrite_description(path, **changes):
    with zipfile.ZipFile(path) as archive:
        compute_group_mask = {name: archive.read(name) for name in archive.namelist()}
    compute_group_mask["document.json"] = json.dumps(json.loads(compute_group_mask["document.json"]) | changes)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in compute_group_mask.items():
            archive.writestr(name, data)
    return path


def test_newer_format_version_is_rejected(refusal, saved_path):
    assert "newer" in refusal(rewrite_description(saved_path, version=99, rows="any"))


@pytest.mark.parametrize(
    "change",
    [
        {"rows": 5},
        {"rows": 10**12},
        {"series": [{"y": 9}]},
        {"series": []},
        {"model": {"degree": -1}},
        {"figure": {"labels": 3}},
        {"display": {"view": {"left": 11}}},
    ],
)
def test_invalid_description_is_rejected(refusal, saved_path, change):
    assert "damaged" in refusal(rewrite_description(saved_path, **change))


def test_corrupt_file_loads_unchanged_or_raises_user_error(saved_path):
    original_bytes, expected = saved_path.read_bytes(), get_contents(build_full_document())
    for offset in range(0, len(original_bytes), 3):
        for damaged in (
            original_bytes[:offset],
            original_bytes[:offset] + bytes([original_bytes[offset] ^ 0x41]) + original_bytes[offset + 1 :],
        ):
            saved_path.write_bytes(damaged)
            try:
                assert get_contents(opening.load_source(saved_path, ImportOptions())) == expected
            except UserError as error:
                assert str(error).startswith("Cannot read")


def test_cancelled_save_preserves_the_old_file(saved_path):
    def cancel(fraction):
        if fraction > 0.3:
            raise progress.Cancelled

    original_bytes = saved_path.read_bytes()
    with pytest.raises(progress.Cancelled), progress.use_callback(cancel):
        documents.save(build_document(SIMPLE_POINTS), saved_path)
    assert (saved_path.read_bytes(), list(saved_path.parent.glob(".*"))) == (original_bytes, [])


def test_write_beyond_the_file_size_limit_preserves_the_old_file(saved_path):
    resource = pytest.importorskip("resource")
    original_bytes, limits = saved_path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(UserError, match="Cannot write"):
            documents.save(build_document(np.ones((200_000, 2))), saved_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (saved_path.read_bytes(), list(saved_path.parent.glob(".*"))) == (original_bytes, [])


def test_exported_csv_is_exact_and_escapes_formulas(tmp_path):
    table, path = build_full_document().table, tmp_path / "out.csv"
    export_csv(path, table, {"=cmd()": np.arange(4.0)})
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    rows = list(csv.reader(path.read_text("utf-8-sig").splitlines()))
    assert rows[0] == ["day", MARKUP_HEADER, "温度", "note", "'=cmd()", "Left out"]
    assert rows[2] == ["2024-02-06", "0.30000000000000004", "5e-324", "'=1+1", "1.0", "1"]
    reimported = opening.load_source(path, ImportOptions()).table
    assert reimported.columns[4].name == "=cmd()"
    assert all(np.array_equal(reimported[k], table[k], equal_nan=True) for k in range(3))


@pytest.mark.parametrize(
    ("lesson", "old_step_number", "expected_key"),
    [("loss", 4, "descent"), ("posterior", 2, "urn"), ("constraints", None, "price")],
)
def test_an_old_document_opens_on_the_matching_step(qapp, tmp_path, lesson, old_step_number, expected_key):
    settings = {f"{lesson}.step": old_step_number} if old_step_number else {}
    path = write_document(tmp_path / "old.lsq", display={"lesson": lesson, "lesson_settings": settings})
    assert (
        build_step_context(Analysis.from_document(opening.load_source(path, ImportOptions())), lesson).step.key
        == expected_key
    )
