import hashlib
import json

import pytest

from mlcore import MlcoreError
from mlcore.execution.unmarked_outputs import mark_earlier_outputs
from mlcore.show.export import save
from tests.support import write_files

STORED_HASH = hashlib.sha256(b"old").hexdigest()[:32]


@pytest.fixture
def root(tmp_path):
    """A book whose cached run is in the format of the release that stored no checksums."""
    inputs = [
        ["wrote", "figures/.saved.txt.123.part", "absent"],
        ["wrote", "figures/saved.txt", STORED_HASH],
        ["wrote", "figures/.edited.txt.123.part", "absent"],
        ["wrote", "figures/edited.txt", STORED_HASH],
        ["wrote", "figures/appended.txt", STORED_HASH],  # by the chapter's own `open`
    ]
    files = {"figures/saved.txt": "old", "figures/edited.txt": "new", "figures/appended.txt": "old"}
    write_files(
        tmp_path, files | {".quarto/mlcore/runs/c.qmd/key.json": json.dumps({"inputs": inputs})}
    )
    mark_earlier_outputs(tmp_path)
    return tmp_path


def test_unmodified_earlier_output_is_replaced(root):
    save("x", root / "figures/saved.txt")
    assert (root / "figures/saved.txt").read_text() == "x\n"


@pytest.mark.parametrize("name", ["edited.txt", "appended.txt"])
def test_other_files_are_kept(root, name):
    with pytest.raises(MlcoreError, match=f"{name} is in the way"):
        save("x", root / "figures" / name)
