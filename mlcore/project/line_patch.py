"""Applying the difference between two versions of a text file to a copy that was edited."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher


@dataclass(frozen=True)
class Hunk:
    """One change between two versions of a file.

    Attributes:
        old_lines: The consecutive lines to replace, without line endings.
        new_lines: The lines that replace them.
    """

    old_lines: list[bytes]
    new_lines: list[bytes]


def patch_lines(edited: bytes, old: bytes, new: bytes) -> tuple[bytes, list[Hunk]]:
    """Apply the changes from `old` to `new` to `edited`, and preserve every other byte.

    Args:
        edited: A copy of `old` that may have other changes, or other line endings.
        old: The version from which both `edited` and `new` derive.
        new: The later version.

    Returns:
        The patched content, and the rejected hunks: those whose old lines do not occur exactly
        once. A hunk that is already applied is skipped.
    """
    newline = b"\r\n" if b"\r\n" in edited else b"\n"
    lines = edited.splitlines(keepends=True)
    rejected = []
    for hunk in _compute_hunks(old.splitlines(), new.splitlines()):
        starts = _find_block(lines, hunk.old_lines)
        is_applied = _find_block(lines, hunk.new_lines) if hunk.new_lines else not starts
        if is_applied:
            continue
        if len(starts) == 1:
            end = starts[0] + len(hunk.old_lines)
            lines[starts[0] : end] = [line + newline for line in hunk.new_lines]
        else:
            rejected.append(hunk)
    return b"".join(lines), rejected


def _compute_hunks(old: list[bytes], new: list[bytes]) -> Iterator[Hunk]:
    """Yield the smallest hunks, so that an edit to one line rejects no change to another."""
    for operation, i, i_end, j, j_end in SequenceMatcher(None, old, new).get_opcodes():
        old_lines, new_lines = old[i:i_end], new[j:j_end]
        if operation == "equal":
            continue
        if operation == "insert":  # an adjacent line locates the insertion
            before, after = (old[i - 1 : i], []) if i else ([], old[:1])
            yield Hunk(before + after, before + new_lines + after)
        elif len(old_lines) == len(new_lines):
            for old_line, new_line in zip(old_lines, new_lines, strict=True):
                yield Hunk([old_line], [new_line])
        else:
            yield Hunk(old_lines, new_lines)


def _find_block(lines: list[bytes], block: list[bytes]) -> list[int]:
    """Return each index at which `block` starts in `lines`, ignoring line endings."""
    stripped = [line.rstrip(b"\r\n") for line in lines]
    return [i for i in range(len(lines)) if stripped[i : i + len(block)] == block]
