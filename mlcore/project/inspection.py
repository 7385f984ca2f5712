"""`quarto inspect`, cached until one of its inputs changes, because a run takes 1 to 3 seconds."""

import json
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from mlcore.project import quarto, toolchain
from mlcore.project.files import get_state_directory, hash_file, hash_json, read_json, write_json
from mlcore.project.settings import Settings, parse_names

# Quarto looks for these by name, so creating one must invalidate the cache too.
_CONFIG_PATTERNS = ("_quarto*", "_environment*", "_variables*", "_extensions/**/_extension.y*ml")


def inspect_settings(root: Path) -> Settings:
    """Return the configuration of the book at `root`, merged with its profiles and metadata files.

    The chapters are not inputs, so editing one does not start Quarto.

    Raises:
        QuartoError: If Quarto rejects the configuration.
    """
    return _inspect_cached(root, "settings", [], lambda report: report["config"])


def inspect_front_matter(root: Path, chapters: Sequence[str]) -> dict[str, Settings]:
    """Return each chapter's front matter as Quarto parses it, by the chapter's path in the book.

    Args:
        root: The book's directory.
        chapters: All its chapters. Quarto does not expand their includes for this report.

    Raises:
        QuartoError: If Quarto rejects the configuration or a chapter's front matter.
    """

    def select_front_matter(report: Settings) -> dict[str, Settings]:
        return {
            Path(name).as_posix(): information.get("metadata") or {}
            for name, information in report["fileInformation"].items()
        }

    documents = [root / chapter for chapter in chapters]
    return _inspect_cached(root, "front_matter", documents, select_front_matter)


def _inspect_cached(
    root: Path,
    entry_name: str,
    documents: Sequence[Path],
    select_result: Callable[[Settings], dict[str, Any]],
) -> dict[str, Any]:
    """Return `select_result` of Quarto's report, from the cache entry `entry_name` if valid."""
    cache_path = get_state_directory(root) / "inspect" / f"{entry_name}.json"
    entry = read_json(cache_path)
    if entry and entry["key"] == _compute_key(root, _list_inputs(root, entry["files"], documents)):
        return dict(entry["result"])

    start_time = time.time()
    report = json.loads(quarto.capture_output(root, ["inspect"]))
    files = [os.path.relpath(path, report["dir"]) for path in report["files"]["config"]]
    for key in {"metadata-file", "metadata-files"} & report["config"].keys():
        files += parse_names(report["config"][key])  # an extension's, which Quarto does not list
    result = select_result(report)
    inputs = _list_inputs(root, files, documents)
    entry = {"key": _compute_key(root, inputs), "files": files, "result": result}
    # A file that was saved while Quarto ran may not be the version that Quarto read.
    if all(path.stat().st_mtime <= start_time for path in inputs if path.exists()):
        write_json(cache_path, entry)
    return result


def _list_inputs(root: Path, config_files: list[str], documents: Sequence[Path]) -> list[Path]:
    found = [path for pattern in _CONFIG_PATTERNS for path in root.glob(pattern)]
    return [*found, *(root / name for name in config_files), *documents]


def _compute_key(root: Path, inputs: list[Path]) -> str:
    file_hashes = {os.path.relpath(path, root): hash_file(path) for path in inputs}
    profile = os.environ.get("QUARTO_PROFILE", "")
    return hash_json([file_hashes, profile, toolchain.get_quarto_version()])
