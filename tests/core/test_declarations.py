"""YAML entries are validated against the field types of a dataclass."""

from dataclasses import dataclass, field

import pytest

from mlcore import MlcoreError
from mlcore.core.declarations import load_declarations


@dataclass
class Entry:
    archive: str | None = "a.zip"
    files: list[str] = field(default_factory=list)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("archive: code.zip", Entry("code.zip")),
        ("archive: null", Entry(None)),
        ("files: [a, b]", Entry(files=["a", "b"])),
    ],
)
def test_union_and_generic_fields_accept_matching_values(tmp_path, keys, expected):
    (tmp_path / "entries.yml").write_text(f"first:\n  {keys}\n")
    assert load_declarations(tmp_path, "entries.yml", Entry) == {"first": expected}


@pytest.mark.parametrize("key", ["archive", "files"])
def test_value_of_wrong_type_is_rejected(tmp_path, key):
    (tmp_path / "entries.yml").write_text(f"first:\n  {key}: 3\n")
    with pytest.raises(MlcoreError, match=key):
        load_declarations(tmp_path, "entries.yml", Entry)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("first: {archive: 3}", r"first: `archive` is 3; expected str \| None"),
        ("first: {colour: red}", "unknown key 'colour'; the valid keys are 'archive', 'files'"),
        ("first: code.zip", "first is 'code.zip'; expected a mapping"),
        ("first: [", "entries.yml is not valid YAML"),
    ],
)
def test_error_names_the_value_and_what_was_expected(tmp_path, text, message):
    (tmp_path / "entries.yml").write_text(text)
    with pytest.raises(MlcoreError, match=message):
        load_declarations(tmp_path, "entries.yml", Entry)
