"""mlcore replaces or deletes only files that it generated and that are unmodified."""

import shutil
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest
from PIL import Image

from mlcore import DecisionTree, MlcoreError
from mlcore.cli import main
from mlcore.core.outputs import OutputDirectory
from mlcore.show.export import save
from tests.support import ROOT, append_text, read_directory, write_files

IRIS = ROOT / "data" / "embedded" / "data.csv"
IMAGE_FORMATS = ["pdf", "svg", "png"]


@pytest.mark.parametrize("image_format", IMAGE_FORMATS)
def test_draw_option_replaces_only_an_unmodified_drawing(tmp_path, image_format, capsys):
    def draw_tree(depth):
        return main(["tree", str(IRIS), "--max-depth", depth, "--draw", str(path)])

    path = tmp_path / f"tree.{image_format}"
    assert draw_tree("1") == 0
    first = path.read_bytes()
    assert draw_tree("2") == 0 and path.read_bytes() != first
    if image_format == "png":
        Image.open(path).verify()
    for user_content in (b"mine", b"", path.read_bytes() + b"note", first.replace(b"e", b"E", 1)):
        path.write_bytes(user_content)
        assert draw_tree("3") == 1 and path.read_bytes() == user_content
    assert "in the way" in capsys.readouterr().err


@pytest.mark.parametrize(("command", "option"), [("report", "-o"), ("tree", "--draw")])
def test_input_file_is_refused_as_output(tmp_path, command, option, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "t.html" if command == "report" else "t.svg"
    shutil.copyfile(IRIS, name)
    assert main([command, name, option, str(tmp_path / name)]) == 1
    assert "is an input" in capsys.readouterr().err
    assert Path(name).read_bytes() == IRIS.read_bytes()


@pytest.mark.parametrize("image_format", IMAGE_FORMATS)
def test_save_drawing_replaces_only_an_unmodified_drawing(tmp_path, image_format):
    path = tmp_path / f"tree.{image_format}"
    stump = DecisionTree().fit([[1], [2]], [0, 1])
    stump.save_drawing(path)
    first = path.read_bytes()
    DecisionTree().fit([[1], [2], [3]], [0, 1, 0]).save_drawing(path)
    assert path.read_bytes() != first and list(tmp_path.iterdir()) == [path]
    append_text(path, "annotation")
    with pytest.raises(MlcoreError, match=f"tree.{image_format} is in the way"):
        stump.save_drawing(path)
    assert path.read_bytes().endswith(b"annotation")


def test_save_keeps_the_authors_file(tmp_path):
    write_files(tmp_path, {"notes.txt": "mine"})
    with pytest.raises(MlcoreError, match=r"notes\.txt is in the way"):
        save("x", tmp_path / "notes.txt")
    assert read_directory(tmp_path) == {"notes.txt": b"mine"}


def test_save_keeps_a_generated_file_that_was_edited(tmp_path):
    save("first", tmp_path / "out.txt")
    append_text(tmp_path / "out.txt", "edit")
    with pytest.raises(MlcoreError, match=r"out\.txt is in the way"):
        save("first", tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_text() == "first\nedit"


def test_save_keeps_a_symbolic_link_and_its_target(tmp_path):
    write_files(tmp_path, {"target.txt": "mine\n"})
    (tmp_path / "link.txt").symlink_to("target.txt")
    save("mine", tmp_path / "link.txt")
    with pytest.raises(MlcoreError, match=r"link\.txt is in the way"):
        save("other", tmp_path / "link.txt")
    assert (tmp_path / "link.txt").is_symlink()
    assert (tmp_path / "target.txt").read_text() == "mine\n"


def test_identical_file_is_accepted_and_then_replaceable(tmp_path):
    write_files(tmp_path, {"out.txt": "first\n"})
    save("first", tmp_path / "out.txt")
    save("second", tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_text() == "second\n"


def test_generated_file_is_recognised_in_a_copy_with_another_cache(tmp_path, monkeypatch):
    save("first", tmp_path / "book" / "figures" / "out.txt")
    path = shutil.copytree(tmp_path / "book", tmp_path / "clone") / "figures" / "out.txt"
    monkeypatch.setenv("MLCORE_CACHE", str(tmp_path / "empty cache"))
    save("second", path)
    assert path.read_text() == "second\n"


def test_concurrent_saves_to_one_file_do_not_conflict(tmp_path):
    texts = [str(number) for number in range(100)]
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(save, texts, [tmp_path / "out.txt"] * len(texts)))
    assert (tmp_path / "out.txt").read_text().strip() in texts


def test_output_directory_deletes_only_its_own_files(tmp_path):
    write_files(tmp_path, {"data/notes.csv": "theirs"})
    OutputDirectory(tmp_path).replace_files(
        "a", {"data/notes.csv": b"theirs", "x/y": b"1", "both": b"2"}
    )
    OutputDirectory(tmp_path).replace_files("b", {"both": b"2", "edited": b"3"})
    write_files(tmp_path, {"edited": "by hand"})
    with pytest.raises(MlcoreError, match="'edited' is in the way"):
        OutputDirectory(tmp_path).replace_files("b", {"new": b"", "edited": b"4"})
    OutputDirectory(tmp_path).replace_files("a", {})
    assert read_directory(tmp_path) == {
        "data/notes.csv": b"theirs",
        "both": b"2",
        "edited": b"by hand",
    }
    OutputDirectory(tmp_path).replace_files("b", {})
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "edited"]
