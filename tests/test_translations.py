"""The Chinese catalogue matches the messages in the source, and no displayed literal bypasses it."""

import ast
import re
from pathlib import Path

import polib

import lsqgui
from lsqgui.resources import RESOURCES

MODULE_TREES = [ast.parse(path.read_text("utf-8")) for path in Path(lsqgui.__file__).parent.rglob("*.py")]
CALL_NODES = [node for source in MODULE_TREES for node in ast.walk(source) if isinstance(node, ast.Call) and node.args]
DISPLAY_FUNCTION_NAMES = {
    "create_label",
    "create_button",
    "show_message",
    "set_warnings",
    "setText",
    "setWindowTitle",
    "setAccessibleName",
    "UserError",
    "FitFailure",
    "StepUnavailableError",
    "Axis",
    "format_tooltip",
    "addAction",
    "QCheckBox",
}


def find_literal_arguments(function_names):
    """Yield the first argument of each call to one of `function_names`, if it is a literal."""
    for call in CALL_NODES:
        match call.func, call.args[0]:
            case ast.Name(id=name) | ast.Attribute(attr=name), ast.Constant(value=value) if name in function_names:
                yield value


def load_catalogue():
    return {entry.msgid: entry.msgstr for entry in polib.pofile(str(RESOURCES / "translations" / "zh.po"))}


def test_catalogue_has_no_missing_or_stale_messages():
    assert {message for message, translation in load_catalogue().items() if translation} == set(
        find_literal_arguments({"_", "N_"})
    )


def test_translations_keep_their_placeholders():
    def find_placeholders(message):
        return sorted(re.findall(r"\{[^}]*\}|%\(\w+\)\w|%s", message))

    assert [
        message
        for message, translation in load_catalogue().items()
        if find_placeholders(message) != find_placeholders(translation)
    ] == []


def test_every_display_function_name_is_called():
    """A renamed function would otherwise escape the check for untranslated literals."""
    called_names = {ast.unparse(call.func).rpartition(".")[2] for call in CALL_NODES}
    assert DISPLAY_FUNCTION_NAMES - called_names == set()


def test_displayed_literals_are_translated():
    assert [
        message for message in find_literal_arguments(DISPLAY_FUNCTION_NAMES) if re.search("[a-z]{3}", message)
    ] == []
