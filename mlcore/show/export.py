"""Saves figures and text, with the same bytes on every run."""

import io
from pathlib import Path

lazy from matplotlib.figure import Figure

from mlcore.core.errors import MlcoreError
from mlcore.core.outputs import write_generated_file
from mlcore.show.drawings import Drawing

# The `savefig` metadata that omits the creation date, by format.
_UNDATED_METADATA = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": None}


def get_image_format(path: str | Path) -> str:
    """Return "pdf", "svg" or "png", from the suffix of `path`.

    Raises:
        MlcoreError: If `path` has another suffix.
    """
    image_format = Path(path).suffix.lower().lstrip(".")
    if image_format not in _UNDATED_METADATA:
        raise MlcoreError(f"Cannot draw to {path}: the name must end in .pdf, .svg or .png.")
    return image_format


def render_image(figure: Drawing | Figure, path: str | Path) -> bytes:
    """Return `figure` in the image format that the suffix of `path` names.

    Raises:
        MlcoreError: If the suffix is not .pdf, .svg or .png.
    """
    image_format = get_image_format(path)
    if isinstance(figure, Drawing):
        return figure.render(image_format)
    buffer = io.BytesIO()
    figure.savefig(buffer, format=image_format, metadata=_UNDATED_METADATA[image_format])
    return buffer.getvalue()


def save(thing: Drawing | Figure | str, path: str | Path) -> None:
    """Write a drawing, a matplotlib figure or text to a file.

    Args:
        thing: What to save. Text is written as UTF-8, with a final newline.
        path: The output file. For a drawing or a figure it must end in .pdf, .svg or .png.

    Raises:
        MlcoreError: If `path` has an unsupported suffix, or is a file with other content that
            mlcore did not generate or that has been modified since.
    """
    if isinstance(thing, str):
        content = (getattr(thing, "plain", thing) + "\n").encode()
    else:
        content = render_image(thing, path)
    write_generated_file(Path(path), content)
