"""argparse's own messages are translated."""

import pytest

from lsqgui.cli import main


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["fit", "a.csv", "--transform-x", "lnn"], "是否想输入 'ln'"),
        (["fit", "a.csv", "--transform-x", "???"], "无效的选择"),
        (["fit", "a.csv", "--json=1"], "不接受值 '1'"),
        (["fit", "a.csv", "--lang"], "参数 --lang："),
        (["fit", "a.csv", "--nothing"], "无法识别的参数"),
        (["plot", "a.csv"], "缺少必需的参数"),
    ],
)
def test_argument_errors_are_in_chinese(arguments, expected, capsys, monkeypatch):
    monkeypatch.setenv("LANGUAGE", "zh")
    assert main(arguments) == 2
    assert expected in capsys.readouterr().err
