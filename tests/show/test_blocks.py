import hashlib

import pytest

from mlcore.core.errors import MlcoreError
from mlcore.show.blocks import abridged, provenance


def test_abridged_output_counts_the_omitted_lines(capsys):
    with abridged(2, 1):
        print(*range(6), sep="\n")
    assert capsys.readouterr().out == "0\n1\n... 3 lines left out ...\n5\n"


def test_provenance_has_the_digest_of_the_file(tmp_path, quarto_render):
    (tmp_path / "a.csv").write_bytes(b"x")
    block = provenance(tmp_path / "a.csv", "Credit.")
    assert f'digest="{hashlib.sha256(b"x").hexdigest()[:12]}"' in block
    assert block.plain == "Data. a.csv: supplied by the author. Credit."


def test_provenance_rejects_a_missing_file(tmp_path):
    with pytest.raises(MlcoreError, match=r"missing\.csv', which is not a file"):
        provenance(tmp_path / "missing.csv")
