"""The events that a chapter's kernel reports, in the order in which they occur.

An event is a list `[kind, value]`. Library code reports one with
`sys.audit("mlcore.note", kind, value)`, which has no effect outside a render.
"""

from dataclasses import dataclass, field
from typing import Any

type Event = list[Any]

# Each of these two starts a scope, to which the events that follow belong.
CELL_START = "cell"  # the index among the chapter's code cells
INLINE_START = "inline"  # the index among the chapter's inline expressions

FILE_READ = "read"  # the path, relative to the book if it is inside
DATA_SET_USE = "data"  # the name of the data set
FILE_CREDIT = "credit"  # [path, credit]
PROGRAM_RESULT = "program"  # the fields of a ProgramRecord
PROGRAM_USE = "program-use"  # the `instance_id` of a ProgramRecord
TRUE_CONDITIONS = "conditions"  # for conditional content, such as ["profile", "key"]


@dataclass(frozen=True)
class ProgramRecord:
    """A script and its results in the book, which its hand-in must reproduce.

    Attributes:
        name: The script's file name, without `.py`.
        source: Its text, with the chapter's inputs substituted.
        stdout: What it printed.
        modules: The text of each local module that it imports, by name.
        output_checksums: The checksum of each file that it saved, by relative path.
        data_sets: The names of the data sets that it was given.
        data_files: The paths of the other files that it was given.
        instance_id: Distinguishes the `Program` objects of one chapter.
        is_chapter_code: Whether `source` was assembled from a chapter's own cells.
    """

    name: str
    source: str
    stdout: str
    modules: dict[str, str] = field(default_factory=dict)
    output_checksums: dict[str, str] = field(default_factory=dict)
    data_sets: list[str] = field(default_factory=list)
    data_files: list[str] = field(default_factory=list)
    instance_id: int = 0
    is_chapter_code: bool = False
