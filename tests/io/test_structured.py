"""JSON, JCAMP-DX and Prism files, and the refusal of other markup."""

import json

import numpy as np
import pytest
from pytest import approx

from tests.helpers import get_coefficient_values

X = [1, 2, 4, 7, 8, 9]
Y = [2.1, 3.9, 8.4, 13.8, 16.1, 18.5]
PAIRS = list(zip(X, Y, strict=True))
RECORDS = [{"t": x, "v": y} for x, y in PAIRS]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)

JSON_DOCUMENTS = {
    "columns": {"t": X, "v": Y},
    "records": RECORDS,
    "rows under a header": [["t", "v"], *PAIRS],
    "API envelope": {"status": 200, "range": [0, 10], "gain": [1, 5], "data": RECORDS, "page": {"n": 1, "of": 1}},
    "metadata before records": [{"page": 1, "total": 6}, RECORDS],
    "pandas split": {"columns": ["t", "v"], "index": list(range(6)), "data": PAIRS},
    "pandas columns": {"t": dict(enumerate(X)), "v": dict(enumerate(Y))},
    "pandas index": dict(enumerate(RECORDS)),
    "pandas table": {
        "schema": {
            "fields": [{"name": name, "type": "number"} for name in ("index", "t", "v")],
            "primaryKey": ["index"],
        },
        "data": [{"index": index, **record} for index, record in enumerate(RECORDS)],
    },
    "described columns": {"fields": [{"name": "t"}, {"name": "v"}], "rows": PAIRS},
    "arrays with units": {"t": {"unit": "s", "values": X}, "v": {"unit": "V", "values": Y}},
    "named arrays": [{"name": "t", "gain": 1, "data": X}, {"name": "v", "gain": 2, "data": Y}],
    "chart": {"t": X, "datasets": [{"label": "v", "data": Y}]},
    "traces": {"data": [{"t": X, "v": Y, "width": 2}, {"t": X, "v": X, "width": 3}]},
    "array in a nested object": {"amplifier": {"gains": [1, 2, 4, 8, 16, 32]}, "t": X, "v": Y},
    "array in the settings": {"settings": {"gains": [1, 2, 4, 8, 16, 32]}, "run": {"t": X, "v": Y}},
    "numbers as strings": [{"t": str(x), "v": str(y), "ok": True} for x, y in PAIRS],
    "missing values": {"t": [*X, 10, 11], "v": [*Y, None, float("nan")]},
}


def assert_line(output, x, y):
    assert output["n"] == len(x)
    assert get_coefficient_values(output["y_on_x"]) == approx(np.polyfit(x, y, 1))


def get_warning_codes(output):
    return [warning["code"] for warning in output["warnings"]]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("layout", JSON_DOCUMENTS)
def test_json_layouts_give_named_columns(fit, layout, indent):
    output = fit(json.dumps(JSON_DOCUMENTS[layout], indent=indent))
    assert_line(output, X, Y)
    assert (output["x"], output["y"]) == (["t"], "v")


@pytest.mark.parametrize("document", [PAIRS, [X, Y], dict(PAIRS), {"v": dict(PAIRS)}, {"points": PAIRS}])
def test_json_without_column_names(fit, document):
    assert_line(fit(json.dumps(document)), X, Y)


@pytest.mark.parametrize("template", ["```json\n{}\n```\n", "// run 1\n{}", "const data = {};\n"])
def test_json_copied_from_markdown_or_a_script(fit, template):
    assert_line(fit(template.format(json.dumps(RECORDS, indent=2))), X, Y)


def test_nested_json_fields_have_dotted_names(fit):
    records = [{"t": x, "sensor": {"position": [0, y]}} for x, y in PAIRS]
    assert_line(fit(json.dumps(records), "--x", "t", "--y", "sensor.position[1]"), X, Y)


def test_json_line_longer_than_the_text_limit(fit):
    x = list(range(30_000))
    assert_line(fit(json.dumps({"t": x, "v": [2 * value + 1 for value in x]})), x, 2 * np.array(x) + 1)
    assert_line(fit(json.dumps([["t", *x], ["v", *range(1, 30_001)]]), "--x", "t", "--y", "v"), x, np.array(x) + 1)


def test_json_lines_report_a_truncated_line(fit):
    assert_line(fit(JSON_LINES), X, Y)
    output = fit(JSON_LINES + '{"t": 10, "v": 2')
    assert_line(output, X, Y)
    assert "1, from line 7" in output["warnings"][0]["text"]


def test_json_tables_are_selected_by_number_or_column_name(fit):
    text = json.dumps({"first": {"t": X, "v": Y}, "second": {"p": Y, "q": X}})
    assert "other_tables" in get_warning_codes(fit(text))
    assert_line(fit(text, "--table", 2), Y, X)
    assert_line(fit(text, "--x", "p", "--y", "q"), Y, X)


def test_json_arrays_of_unequal_length_are_not_paired(refusal):
    assert "--table" in refusal(json.dumps({"t": X, "v": Y[1:]}))


@pytest.mark.parametrize("header", ['{"rate": 10}\nt,v', "[Data]\nt,v", "<t>,<v>", "##TITLE=run\nt,v"])
def test_delimited_text_may_start_like_a_structured_format(fit, header):
    assert_line(fit(header + "\n" + "".join(f"{x},{y}\n" for x, y in PAIRS)), X, Y)


ORDINATES = [1000, 2000, 2001, 2002, 2003, 2003, 2003, -150, 55, 55]


def build_jcamp(data, point_count=10):
    labels = "##TITLE=run\n##JCAMP-DX=4.24 $$ comment\n##XUNITS=1/CM\n##XFACTOR=2\n##YFACTOR=0.5\n"
    return f"{labels}##FIRSTX=38\n##LASTX=20\n##NPOINTS={point_count}\n{data}\n##END=\n"


@pytest.mark.parametrize(
    "lines",
    [
        "19 1000 2000 2001 2002 2003\n14 2003 2003 -150 55 55",
        "19 1.0E3 2.0e+03 2001, 2002, 2003 $$ comment\n14 2003 2003 -1.5E2 55 55",
        "19+1000+2000+2001+2002+2003\n14+2003+2003-150+55+55",
        "19A000B000B001B002B003\n14B003B003a50E5E5",
        "19A000B000B001B002B003U\n12a50E5T",
        "19A000J000JJJ\n15B003%%k153K05%\n10E5",
        "19A000J000JU%T\n13B003k153K05%\n10E5",
    ],
    ids=["AFFN", "exponents", "PAC", "SQZ", "SQZ DUP", "DIF", "DIF DUP"],
)
def test_jcamp_compressions_apply_factors(fit, lines):
    output = fit(build_jcamp(f"##XYDATA=(X++(Y..Y))\n{lines}"))
    assert_line(output, range(38, 19, -2), np.array(ORDINATES) / 2)


@pytest.mark.parametrize(
    "data",
    [
        "##XYPOINTS= (XY..XY)\n1, 10; 2, 30\n4, 999",
        "##PEAK TABLE=(XY..XY)\n1,10 2,30 4,999",
        "##PEAK TABLE=(XYW..XYW)\n1,10,5 2,30,6\n4,999,5",
    ],
)
def test_jcamp_point_lists_apply_factors(fit, data):
    assert_line(fit(build_jcamp(data, 3)), [2, 4, 8], [5, 15, 499.5])


@pytest.mark.parametrize("point_count", ["", 6])
@pytest.mark.parametrize("template", ["{},0 {}\n", "{},0; {}\n", "{} {}; "])
def test_jcamp_points_may_have_decimal_commas(fit, template, point_count):
    data = "".join(template.format(x, y) for x, y in PAIRS).replace(".", ",")
    assert_line(fit(build_jcamp(f"##XYPOINTS=(XY..XY)\n{data}", point_count)), 2 * np.array(X), np.array(Y) / 2)


def test_jcamp_blocks_and_pages_are_tables(fit):
    block = build_jcamp("##XYPOINTS=(XY..XY)\n1,10 2,30 4,20", 3)
    pages = (
        "##TITLE=nmr\n##NTUPLES=NMR\n##VAR_NAME=time,real,imaginary\n##SYMBOL=X,R,I\n##VAR_DIM=3,3,3\n##FIRST=0,,\n"
        "##LAST=4,,\n##FACTOR=1,2,10\n##PAGE=N=1\n##DATA TABLE=(X++(R..R)), XYDATA\n0ABD\n"
        "##PAGE=N=2\n##DATA TABLE=(X++(I..I)), XYDATA\n0CAb\n##END NTUPLES=NMR\n##END=\n"
    )
    text = f"##TITLE=all\n##DATA TYPE=LINK\n{block}{pages}##END=\n"
    assert_line(fit(text), [2, 4, 8], [5, 15, 10])
    assert_line(fit(text, "--table", 2), [0, 2, 4], [2, 4, 8])
    assert_line(fit(text, "--x", "time", "--y", "imaginary"), [0, 2, 4], [30, 10, -20])


def build_prism_column(tag, title, *subcolumns):
    def format_cell(cell):
        return f'<d Excluded="1">{cell[1:]}</d>' if cell.startswith("!") else f"<d>{cell.strip('_')}</d>"

    parts = (f"<Subcolumn>{''.join(map(format_cell, cells.split()))}</Subcolumn>" for cells in subcolumns)
    return f"<{tag}><Title><B>{title}</B></Title>{''.join(parts)}</{tag}>"


PRISM = (
    '<?xml version="1.0"?><GraphPadPrismFile xmlns="http://graphpad.com/prism/Prism.htm">'
    '<Table YFormat="replicates" Replicates="2"><Title>Doses</Title>'
    + build_prism_column("XColumn", "dose", "1 2 3")
    + build_prism_column("YColumn", "A", "2,125 _ 6", "2.3 4.1 !60")
    + build_prism_column("YColumn", "B", "5 4 2", "6 3")
    + '</Table><HugeTable YFormat="SDN"><Title>Means</Title>'
    + build_prism_column("XColumn", "hours", "1 2 3")
    + build_prism_column("YColumn", "C", "1 3 4", "0.1 0.2 0.4", "3 3 3")
    + "</HugeTable></GraphPadPrismFile>"
)


def test_prism_replicates_are_points_and_excluded_values_are_listed(fit):
    output = fit(PRISM)
    assert_line(output, [1, 1, 2, 3], [2.125, 2.3, 4.1, 6])
    assert "replicates_stacked" in get_warning_codes(output)
    assert "A holds “excluded in Prism: 60”" in [row["reason"] for row in output["skipped"]]
    assert_line(fit(PRISM, "--y", "B"), [1, 1, 2, 2, 3], [5, 6, 4, 3, 2])


def test_prism_statistics_are_not_replicates(fit):
    assert_line(fit(PRISM, "--table", 2), [1, 2, 3], [1, 3, 4])
    output = fit(PRISM, "--y", "C", "--sigma-y", "C SD")
    assert get_coefficient_values(output["y_on_x"]) == approx(np.polyfit([1, 2, 3], [1, 3, 4], 1, w=[10, 5, 2.5]))


XML_POINTS = "".join(f'<point x="{x}" y="{y}"/>\n' for x, y in PAIRS)
EXPECTED_ERRORS = {
    "settings": ('{"gain": 2, "rate": 10, "offset": 3}', "JSON, but holds no table"),
    "channel settings": ('{"a": {"gain": 1, "rate": 2, "n": 5}, "b": {"gain": 3, "rate": 1, "n": 6}}', "no table"),
    "axis limits": ('{"xrange": [0, 10], "yrange": [0, 5]}', "no table"),
    "XML fragment": (XML_POINTS, "not valid XML"),
    "truncated JSON": (json.dumps(RECORDS, indent=1)[:-9], "not valid JSON"),
    "deep JSON": ("[" * 100_000, "not valid JSON"),
    "XML": (f'<?xml version="1.0"?>\n<scan>\n{XML_POINTS}</scan>', "root element “scan”"),
    "XML without a declaration": (f"<scan>\n{XML_POINTS}</scan>", "root element “scan”"),
    "truncated XML": (PRISM[:-30], "not valid XML"),
    "HTML": (f"<!DOCTYPE html>\n<html><br>{XML_POINTS}", "it is HTML"),
    "entities": ('<!DOCTYPE a [<!ENTITY b "1">]><GraphPadPrismFile>&b;</GraphPadPrismFile>', "DOCTYPE"),
    "JCAMP parameters": ("##TITLE=p\n##JCAMP-DX=5\n##$D=(0..3)\n1 2\n3 4\n##END=", "holds no table"),
    "truncated JCAMP": (build_jcamp("##XYDATA=(X++(Y..Y))\n19 1 2 3"), "##NPOINTS is 10, but the data has 3"),
    "JCAMP unsorted commas": (build_jcamp("##XYPOINTS=(XY..XY)\n3,0 2,1\n1,0 3,9\n2,0 6,2", ""), "decimal marks"),
    "JCAMP ordinate commas": (build_jcamp("##XYDATA=(X++(Y..Y))\n19 2,1 3,9 6,2", ""), "decimal marks"),
    "JCAMP y check": (build_jcamp("##XYDATA=(X++(Y..Y))\n19AJJ\n17DJJ"), "y check fails"),
    "JCAMP repeat count": (build_jcamp("##XYDATA=(X++(Y..Y))\n19As99999999999"), "past the limit"),
}


@pytest.mark.parametrize("case", EXPECTED_ERRORS)
def test_refusal_names_the_cause(refusal, case):
    text, expected_error = EXPECTED_ERRORS[case]
    assert expected_error in refusal(text)
