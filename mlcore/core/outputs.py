"""Writes output files. mlcore replaces or deletes only files that it generated and are unmodified.

A generated file is recognised by its checksum, which is stored in one of four ways:

- embedded in a comment, for a PDF, PNG, SVG or HTML file;
- in a hidden sidecar file, for other files that `write_generated_file` writes;
- in the user's cache directory, for a CSV file that a command writes;
- in the manifest of an `OutputDirectory`.
"""

import hashlib
import json
import os
import struct
import sys
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from mlcore.core.directories import get_cache_directory
from mlcore.core.errors import MlcoreError, quote_names

_CHECKSUM_PREFIX = b"Made by mlcore "
_PNG_SIGNATURE, _PDF_SIGNATURE = b"\x89PNG", b"%PDF"
_PNG_END_CHUNK_SIZE = 12


def write_atomically(path: Path, content: bytes) -> None:
    """Write `content` to `path` with one rename, so that a failure leaves the old file intact.

    Raises:
        MlcoreError: If the file or its parent directories cannot be written.
    """
    temporary_path = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path.write_bytes(content)
        temporary_path.replace(path)
    except OSError as error:
        raise _create_write_error(path, error) from None
    finally:
        if os.path.lexists(temporary_path):
            temporary_path.unlink()


def compute_checksum(content: bytes) -> str:
    """Return the SHA-256 digest of `content` in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def check_replaceable(path: Path, *input_paths: Path | None) -> None:
    """Check that `path` does not exist, or is an unmodified file that mlcore generated.

    Args:
        path: The output file.
        input_paths: The command's input files. None is ignored.

    Raises:
        MlcoreError: If `path` is one of `input_paths`, or is the user's own or modified file.
    """
    if not os.path.lexists(path):
        return
    existing_inputs = [
        input_path for input_path in input_paths if input_path and input_path.exists()
    ]
    if path.exists() and any(map(path.samefile, existing_inputs)):
        raise MlcoreError(f"{path} is an input, so it cannot be the output. Choose another name.")
    if not _is_generated_file(path):
        raise _create_conflict_error(str(path))


def write_with_checksum(path: Path, content: bytes) -> None:
    """Write a PDF, PNG, SVG or HTML file with the checksum of `content` in a comment.

    A later run recognises the file wherever it has been moved.

    Raises:
        MlcoreError: If `path` is the user's own or modified file, or cannot be written.
    """
    check_replaceable(path)
    write_atomically(path, _insert_checksum(content))


def write_with_cached_checksum(path: Path, content: bytes, *input_paths: Path | None) -> None:
    """Write `content`, in a format without comments, and store its checksum in the user's cache.

    Raises:
        MlcoreError: If `path` is one of `input_paths`, is the user's own or modified file, or
            cannot be written.
    """
    check_replaceable(path, *input_paths)
    write_atomically(path, content)
    with suppress(MlcoreError):  # the only effect is that a later run refuses to replace the file
        write_atomically(_get_cached_checksum_path(content), b"")


def write_generated_file(path: Path, content: bytes) -> None:
    """Write a file that a chapter, a program or the library saves.

    The checksum is stored in the file or next to it, so it survives `mlcore clean`, a copy and a
    git clone, and no two output files share a record. An existing file that already holds
    `content` counts as generated from then on.

    Args:
        path: The output file.
        content: Its bytes. A PDF, PNG or SVG file also gets a comment with their checksum.

    Raises:
        MlcoreError: If `path` is the user's own or modified file, or cannot be written.
    """
    is_image = content.startswith((_PNG_SIGNATURE, _PDF_SIGNATURE)) or path.suffix.lower() == ".svg"
    # Declared first, so that the dependency tracer does not take the reads below for inputs.
    for output_path in (path, _get_sidecar_path(path)):
        sys.audit("mlcore.output", output_path)
    is_identical = path.is_file() and path.read_bytes() == content
    if not is_identical:
        check_replaceable(path)
    if not is_image:
        _append_sidecar_checksum(path, content)
    elif not _has_embedded_checksum(content):
        content = _insert_checksum(content)
    if not (is_identical and path.is_symlink()):
        write_atomically(path, content)


def _get_sidecar_path(path: Path) -> Path:
    return path.parent / f".{path.name}.mlcore"


def _is_in_sidecar(path: Path, content: bytes) -> bool:
    sidecar_path = _get_sidecar_path(path)
    checksum = compute_checksum(content).encode()
    return sidecar_path.is_file() and checksum in sidecar_path.read_bytes().split()


def _append_sidecar_checksum(path: Path, content: bytes) -> None:
    """Earlier checksums are kept, so an interrupted or concurrent write needs no lock."""
    if _is_in_sidecar(path, content):
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _get_sidecar_path(path).open("ab") as sidecar:
            sidecar.write(compute_checksum(content).encode() + b"\n")
    except OSError as error:
        raise _create_write_error(path, error) from None


def _get_cached_checksum_path(content: bytes) -> Path:
    return get_cache_directory() / "written" / compute_checksum(content)


def _is_generated_file(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    content = path.read_bytes()
    return (
        _has_embedded_checksum(content)
        or _is_in_sidecar(path, content)
        or _get_cached_checksum_path(content).exists()
    )


def _format_checksum_comment(content: bytes) -> tuple[bytes, int]:
    """Return the checksum as a comment in the format of `content`, and its offset from the end."""
    text = _CHECKSUM_PREFIX + compute_checksum(content).encode()
    if content.startswith(_PNG_SIGNATURE):
        chunk = b"tEXtComment\0" + text
        length, crc = struct.pack(">I", len(chunk) - 4), struct.pack(">I", zlib.crc32(chunk))
        return length + chunk + crc, _PNG_END_CHUNK_SIZE
    if content.startswith(_PDF_SIGNATURE):
        return b"%" + text + b"\n", 0
    return b"<!-- " + text + b" -->\n", 0


def _insert_checksum(content: bytes) -> bytes:
    comment, end_offset = _format_checksum_comment(content)
    index = len(content) - end_offset
    return content[:index] + comment + content[index:]


def _has_embedded_checksum(content: bytes) -> bool:
    # The comment's length and offset depend only on the format's signature.
    comment, end_offset = _format_checksum_comment(content[: len(_PNG_SIGNATURE)])
    end = len(content) - end_offset
    return _insert_checksum(content[: end - len(comment)] + content[end:]) == content


def _create_write_error(path: Path, error: OSError) -> MlcoreError:
    return MlcoreError(f"Cannot write {path}: {error.strerror}.")


def _create_conflict_error(description: str) -> MlcoreError:
    return MlcoreError(
        f"{description} is in the way: mlcore did not generate it, or it has been modified since. "
        "Move or delete it, and try again."
    )


class OutputDirectory:
    """A directory that holds generated files and the user's own. A manifest lists the former.

    Generated files are grouped into named products, such as the book or one hand-in. Several
    products may share a directory, and even a file.

    Attributes:
        path: The directory, which need not exist yet.
    """

    MANIFEST_NAME = ".mlcore-files.json"

    def __init__(self, path: Path) -> None:
        self.path = path
        self._checksums: dict[str, dict[str, list[str]]] = {}  # by product, then by file name
        with suppress(OSError, ValueError):
            self._checksums = json.loads((path / self.MANIFEST_NAME).read_bytes())

    @property
    def products(self) -> list[str]:
        """The names of the products in the manifest."""
        return list(self._checksums)

    def read_files(self, product: str) -> dict[str, bytes]:
        """Return the content of each unmodified file of `product`, by relative path."""
        names = [name for name in self._checksums.get(product, {}) if self._is_generated(name)]
        return {name: (self.path / name).read_bytes() for name in names}

    def replace_files(self, product: str, files: Mapping[str, bytes]) -> None:
        """Write `files`, by relative path, and delete the other unmodified files of `product`.

        Raises:
            MlcoreError: If a user's own or modified file would be replaced. Nothing is written.
        """
        changed = [name for name, content in files.items() if self._read_file(name) != content]
        existing = [name for name in changed if os.path.lexists(self.path / name)]
        if conflicts := [name for name in existing if not self._is_generated(name)]:
            raise _create_conflict_error(f"In {self.path}, {quote_names(conflicts, 3)}")
        # A user's file that happens to be identical is not listed, so it is never deleted.
        generated = [name for name in files if name in changed or self._is_generated(name)]
        new = {name: [compute_checksum(files[name])] for name in generated}
        old = {
            name: [compute_checksum(content)] for name, content in self.read_files(product).items()
        }
        # Both versions are listed during the writes, in case they are interrupted.
        self._write_manifest(product, old | {name: new[name] + old.get(name, []) for name in new})
        for name in changed:
            write_atomically(self.path / name, files[name])
        shared = {*names for other, names in self._checksums.items() if other != product}
        for name in old.keys() - new.keys() - shared:
            self._remove_file(name)
        self._write_manifest(product, new)

    def _read_file(self, name: str) -> bytes | None:
        path = self.path / name
        return path.read_bytes() if path.is_file() else None

    def _is_generated(self, name: str) -> bool:
        content = self._read_file(name)
        checksums = [*by_name.get(name, []) for by_name in self._checksums.values()]
        is_inside = (self.path / name).resolve().is_relative_to(self.path.resolve())
        return content is not None and is_inside and compute_checksum(content) in checksums

    def _remove_file(self, name: str) -> None:
        (self.path / name).unlink(missing_ok=True)
        for directory in Path(name).parents[:-1]:
            with suppress(OSError):  # only an empty directory is removed
                (self.path / directory).rmdir()

    def _write_manifest(self, product: str, checksums: dict[str, list[str]]) -> None:
        self._checksums[product] = checksums
        if not checksums:
            del self._checksums[product]
        if self._checksums:
            manifest = json.dumps(self._checksums, sort_keys=True).encode()
            write_atomically(self.path / self.MANIFEST_NAME, manifest)
        else:
            self._remove_file(self.MANIFEST_NAME)
