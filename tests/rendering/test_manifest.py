"""Manifests are stored and compared."""

from mlcore.project.files import write_json
from mlcore.rendering.manifest import Manifest, read_manifests, write_manifests
from tests.support import write_files


def test_stored_manifest_detects_edited_added_and_deleted_files(tmp_path):
    root = tmp_path / "book"
    write_files(root, dict.fromkeys(["edited.qmd", "deleted.qmd", "unchanged.qmd"], "text"))
    write_manifests(tmp_path / "built.json", {"html": Manifest.from_sources(root)})
    manifest = read_manifests(tmp_path / "built.json")["html"]
    assert manifest.is_up_to_date(root, Manifest.from_sources(root))

    write_files(root, {"edited.qmd": "new", "added.csv": "", "_build/generated.html": ""})
    (root / "deleted.qmd").unlink()
    current = Manifest.from_sources(root)
    assert manifest.find_changed_files(current) == {"edited.qmd", "added.csv", "deleted.qmd"}
    assert not manifest.is_up_to_date(root, current)


def test_manifest_from_the_previous_release_is_ignored(tmp_path):
    released = {"files": {}, "front_matter": {}, "software": "", "surroundings": "", "inputs": {}}
    write_json(tmp_path / "published.json", {"pdf": released})
    assert read_manifests(tmp_path / "published.json") == {}
