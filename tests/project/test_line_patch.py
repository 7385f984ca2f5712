"""A release's changes are applied to an edited copy of a file."""

import pytest

from mlcore.project.line_patch import Hunk, patch_lines

OLD = b"a\nb\nc\n"


@pytest.mark.parametrize(
    ("edited", "new", "expected"),
    [
        (b"a\nmine\nb\nc", b"a\nB\nc\n", b"a\nmine\nB\nc"),
        (b"a\r\nb\r\nc\r\nmine\r\n", b"a\nB\nc\n", b"a\r\nB\r\nc\r\nmine\r\n"),
        (b"a\nb\nc\nmine\n", b"a\nb\nnew\nc\n", b"a\nb\nnew\nc\nmine\n"),
        (b"mine\na\nb\nc\n", b"new\na\nb\nc\n", b"mine\nnew\na\nb\nc\n"),
        (b"mine\na\nb\nc", b"a\nb\nc\nnew\n", b"mine\na\nb\nc\nnew\n"),
        (b"a\nb\nc\nmine\n", b"a\nc\n", b"a\nc\nmine\n"),
    ],
)
def test_change_is_applied_exactly_once(edited, new, expected):
    assert patch_lines(edited, OLD, new) == (expected, [])
    assert patch_lines(expected, OLD, new) == (expected, [])


@pytest.mark.parametrize("edited", [b"a\nmine\nc\n", b"a\nb\nb\nc\n"])
def test_change_to_an_edited_or_repeated_line_is_rejected(edited):
    patched, rejected = patch_lines(edited, OLD, b"A\nB\nc\n")
    assert patched == edited.replace(b"a", b"A")
    assert rejected == [Hunk([b"b"], [b"B"])]
