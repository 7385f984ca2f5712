"""Lines of a text table that hold no data: `#` comments, horizontal rules and code fences.

They are replaced by empty lines, so that error messages keep the file's line numbers.
"""

import re
from dataclasses import dataclass

from mlcore.tables.layout import Layout, infer_layout, split_rows
from mlcore.tables.number_notation import is_number

_SCAN_CHARACTERS = 20_000
# A rule as Markdown, reStructuredText, Org mode and SQL shells draw it, or a code fence.
_RULE_LINE = re.compile(r"(?m)^[ \t]*(?:(?=.*[-=])[-=|+:,; \t]{3,}|(?:```|~~~)\w*[ \t]*)$")
# These start with `#` but are cells: "# of rooms", "#1", "#N/A", "#DIV/0!".
_HASH_LINE = re.compile(r"(?m)^[ \t]*#(?! of |\d|N/A|[A-Z/0]+[!?]).*")


@dataclass(frozen=True)
class CleanedText:
    """A table's text without its non-data lines.

    Attributes:
        text: The text, with as many lines as the file.
        comment_count: The number of `#` comments that were removed.
    """

    text: str
    comment_count: int = 0


def remove_non_data_lines(text: str, has_header: bool | None, separator: str | None) -> CleanedText:
    """Blank the comments, rules and code fences of a text table.

    A comment directly above a table that has no other header, with one field for each column,
    becomes the header. `numpy.savetxt` writes it so.

    Args:
        text: The file's text.
        has_header: Whether the table has a header, or None to infer it.
        separator: The field separator, or None to infer it.
    """
    if _RULE_LINE.search(text, 0, _SCAN_CHARACTERS):
        rules = filter(_is_rule, _find_unquoted(_RULE_LINE, text))
        text = _replace_lines(text, [(line, "") for line in rules])
    hash_lines = _find_unquoted(_HASH_LINE, text) if "#" in text else []
    if not hash_lines:
        return CleanedText(text)

    uncommented = _replace_lines(text, [(line, "") for line in hash_lines])
    first_comment = hash_lines[0].start()
    if not uncommented[first_comment:].strip() and "\n" not in text[:first_comment].strip():
        # At most a header is left, so every row starts with `#`.
        return CleanedText(text)
    layout = infer_layout(uncommented, False, separator)
    comments = [line for line in hash_lines if not _is_hash_part_of_cell(line[0], layout)]
    replacements = [(line, "") for line in comments]
    cleaned = _replace_lines(text, replacements)

    table_start = len(text) - len(text.split("\n", layout.first_data_line - 1)[-1])
    leading_comments = [line for line in comments if line.start() < table_start]
    if has_header is False or not leading_comments:
        return CleanedText(cleaned, len(comments))
    names = _parse_commented_header(leading_comments[-1][0], layout)
    if names is None or _has_other_header(cleaned, names, layout):
        return CleanedText(cleaned, len(comments))
    replacements[len(leading_comments) - 1] = (leading_comments[-1], names)
    return CleanedText(_replace_lines(text, replacements), len(comments) - 1)


def _is_rule(line: re.Match[str]) -> bool:
    """Return whether `line` is a rule or a fence, and not a row of ratings such as `--,+`."""
    if re.search(r"---|===|```|~~~", line[0]):
        return True
    if "+" in line[0] or not re.search(r"--|:-|\|-\|", line[0]):
        return False
    # A short rule counts only directly below the header.
    preceding_text = line.string[max(0, line.start() - _SCAN_CHARACTERS) : line.start()]
    preceding_lines = re.split(r"\n\s*\n|```\w*\n", preceding_text)[-1]
    return preceding_lines.count("\n") == 1 and re.search(r"\w", preceding_lines) is not None


def _find_unquoted(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """Return the lines that match `pattern`, except those inside a multi-line quoted field."""
    lines = []
    position = quote_count = 0
    for line in pattern.finditer(text):
        quote_count += text.count('"', position, line.start())
        if quote_count % 2 == 0:
            lines.append(line)
            position = line.end()
        else:
            position = line.start()
    return lines


def _replace_lines(text: str, replacements: list[tuple[re.Match[str], str]]) -> str:
    parts = []
    position = 0
    for line, replacement in replacements:
        parts += [text[position : line.start()], replacement]
        position = line.end()
    return "".join([*parts, text[position:]])


def _count_fields(line: str, separator: str) -> int:
    return sum(len(cells) for _, cells in split_rows(line, separator))


def _is_hash_part_of_cell(line: str, layout: Layout) -> bool:
    """Return whether the `#` of `line` belongs to a cell, as in `#,name` or `#ff0000,red`."""
    is_marked_as_comment = re.match(r"\s*#+( +[^\s,;|]|\s*$)", line)
    return not is_marked_as_comment and _count_fields(line, layout.separator) == layout.column_count


def _has_other_header(text: str, names: str, layout: Layout) -> bool:
    """Return whether the first row of `text` is a likelier header than the comment `names`."""
    is_all_text = not any(is_number(cell) for row in layout.sample_rows for cell in row)
    is_prose = layout.separator == " " or f"{layout.separator} " in names
    if is_all_text and not is_prose:
        return False  # any first row of text can resemble a header
    return infer_layout(text, None, layout.separator).header is not None


def _parse_commented_header(comment: str, layout: Layout) -> str | None:
    """Return the header line that `comment` holds, or None if its field count does not match."""
    for names in (comment.lstrip("# \t"), comment):  # `#` can itself be the first name
        if _count_fields(names, layout.separator) == layout.column_count > 1:
            return names
    return None
