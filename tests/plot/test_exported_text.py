"""The text of PDFs and captions."""

import re

import pypdfium2
import pytest
from PySide6.QtGui import QFontDatabase

from lsqgui.cli import main
from tests.helpers import SIMPLE_POINTS

RADICALS = "[\u2e80-\u2fdf]"


@pytest.fixture
def extract_text(qapp, file_of, tmp_path):
    if not QFontDatabase.families(QFontDatabase.WritingSystem.SimplifiedChinese):
        pytest.skip("no Chinese font is installed")

    def extract(command, *options):
        assert main([command, str(file_of(SIMPLE_POINTS)), "-o", str(tmp_path / "a.pdf"), "--lang=zh", *options]) == 0
        with pypdfium2.PdfDocument((tmp_path / "a.pdf").read_bytes()) as pdf:
            return "".join(page.get_textpage().get_text_range() for page in pdf)

    return extract


@pytest.mark.parametrize("title", ["一个人的长度与风力", "二次方 车门 角 黄 青 胶", "first office fit"])
def test_a_figure_title_can_be_searched(extract_text, title):
    assert title in extract_text("plot", "--title", title)


def test_a_chinese_handout_can_be_searched(extract_text):
    text = extract_text("handout", "--view=squares")
    assert ("正方形：怎样比较两条直线的优劣？" in text, re.findall(RADICALS, text)) == (True, [])


def test_a_caption_counts_the_hidden_points_of_each_series(qapp, file_of, tmp_path, capsys):
    path = file_of([(1, -1, 1, -2), (2, 0, 2, 1), (3, 2, 4, 3), (4, 3, 5, 4)])
    options = ["--y=y", "--y=w", "--y=v", "--log-y", "--caption"]
    assert main(["plot", str(path), "-o", str(tmp_path / "a.svg"), *options]) == 0
    sections = re.split(r"\. [wv]: ", capsys.readouterr().out)
    assert [re.findall(r"zero or negative: (\d+)", section) for section in sections] == [["2"], [], ["1"]]
