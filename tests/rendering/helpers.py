from pathlib import Path

DATA_DIRECTORY = Path(__file__).with_name("data")
DOT_SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'


def read_chapters(*names):
    """Return sample chapters from data/, by their paths in a book."""
    return {f"chapters/{name}.qmd": (DATA_DIRECTORY / f"{name}.qmd").read_text() for name in names}
