"""The TypedDicts through which mypy checks `Replace` and `Workspace.show` mirror their dataclasses."""

from typing import get_type_hints

import pytest

from lsqgui.document.document import Document, DocumentChanges, ViewSettings, ViewSettingsChanges


def test_display_changes_have_the_fields_and_types_of_the_view_settings():
    assert get_type_hints(ViewSettingsChanges) == get_type_hints(ViewSettings)


def test_document_changes_have_the_fields_and_types_of_the_document():
    assert get_type_hints(DocumentChanges) | {"display": ViewSettings} == get_type_hints(Document)


@pytest.mark.parametrize("changes_type", [ViewSettingsChanges, DocumentChanges])
def test_every_key_is_optional(changes_type):
    assert changes_type.__required_keys__ == set()
