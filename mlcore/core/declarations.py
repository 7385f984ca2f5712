"""Reading a book's YAML declarations, such as its data sets and assignments, into dataclasses."""

from dataclasses import MISSING, fields
from pathlib import Path
from types import GenericAlias
from typing import Any

import yaml

from mlcore.core.errors import MlcoreError, quote_names

_PACKAGE_DIRECTORY = Path(__file__).parent.parent
# The book that `init` copies. An installed package contains it; in a checkout it is the repository.
STARTER_DIRECTORY = (
    _PACKAGE_DIRECTORY / "starter"
    if (_PACKAGE_DIRECTORY / "starter/_quarto.yml").exists()
    else _PACKAGE_DIRECTORY.parent
)


def parse_yaml(text: str, source_name: object) -> dict[str, Any]:
    """Return the mapping in the YAML `text`, or an empty one if it holds another kind of value.

    Raises:
        MlcoreError: If `text` is not valid YAML. The message starts with `source_name`.
    """
    try:
        value = yaml.safe_load(text)
    except yaml.YAMLError as error:
        cause = " ".join(str(error).split())
        raise MlcoreError(f"{source_name} is not valid YAML: {cause}") from None
    return value if isinstance(value, dict) else {}


def load_declarations[Entry](
    root: Path, file_name: str, entry_type: type[Entry]
) -> dict[str, Entry]:
    """Return each entry of a YAML file as a dataclass, by the entry's name.

    Args:
        root: The book's directory.
        file_name: The file's path in the book. If it is absent, the starter book's is read.
        entry_type: The dataclass. A key is a field's name, with hyphens for underscores.

    Raises:
        MlcoreError: If an entry has an unknown key or a value of the wrong type, or lacks a key
            that has no default.
    """
    paths = [path for path in (root / file_name, STARTER_DIRECTORY / file_name) if path.is_file()]
    entries = parse_yaml(paths[0].read_text("utf-8-sig"), file_name) if paths else {}
    return {
        str(name): _parse_entry(entry_type, values or {}, f"{file_name}: {name}")
        for name, values in entries.items()
    }


def _parse_entry(entry_type: Any, values: Any, location: str) -> Any:
    fields_by_key = {field.name.replace("_", "-"): field for field in fields(entry_type)}
    valid_keys = quote_names(fields_by_key, 20)
    if not isinstance(values, dict):
        raise MlcoreError(f"{location} is {values!r}; expected a mapping with keys {valid_keys}.")
    if unknown_keys := values.keys() - fields_by_key.keys():
        raise MlcoreError(
            f"{location} has the unknown key {quote_names(unknown_keys)}; "
            f"the valid keys are {valid_keys}."
        )
    for key, field in fields_by_key.items():
        # isinstance accepts a union such as `str | None`, but not a generic such as `list[str]`.
        expected: Any = field.type.__origin__ if type(field.type) is GenericAlias else field.type
        if key in values and not isinstance(values[key], expected):
            type_name = expected.__name__ if isinstance(expected, type) else expected
            raise MlcoreError(f"{location}: `{key}` is {values[key]!r}; expected {type_name}.")
        if key not in values and field.default is field.default_factory is MISSING:
            raise MlcoreError(f"{location} lacks the required key `{key}`.")
    return entry_type(**{fields_by_key[key].name: value for key, value in values.items()})
