from mlcore import read_table
from tests.support import ROOT

DATA_DIRECTORY = ROOT / "tests" / "tables" / "data"
IRIS_PATH = ROOT / "data" / "embedded" / "data.csv"


def write_table(directory, content, name="table.csv"):
    """Write `content` (bytes, or text as UTF-8) to a file and return its path."""
    path = directory / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read_columns(directory, content, **options):
    """Return the table in `content` as a dict of lists."""
    return read_table(write_table(directory, content), **options).to_dict("list")
