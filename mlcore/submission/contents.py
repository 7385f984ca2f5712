"""Collects the programs and data of a hand-in from what its chapters' visible content used."""

import re
from contextlib import chdir
from dataclasses import dataclass, field, replace
from pathlib import Path

from mlcore.core.errors import MlcoreError
from mlcore.execution import events, scripts
from mlcore.execution.events import ProgramRecord
from mlcore.submission.chapter_code import LibraryDependencyError, build_program
from mlcore.submission.execution_record import ExecutionRecord
from mlcore.submission.packaging import FileContents
from mlcore.submission.visible_content import VisibleContent, find_visible_content
from mlcore.tables import dataset_sources
from mlcore.tables.canonical_files import build_canonical_files

_CONFIGURATION_FILES = (dataset_sources.DECLARATIONS_FILE, "matplotlibrc")


@dataclass
class HandInContents:
    """What a hand-in takes from its chapters.

    Attributes:
        programs: The scripts, with their results in the book.
        files: The data files, and the book's own modules.
        credits: The source and licence of each data file.
        notices: Limitations, for the terminal and the README.
    """

    programs: list[ProgramRecord] = field(default_factory=list)
    files: FileContents = field(default_factory=dict)
    credits: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def add_chapter(self, root: Path, record: ExecutionRecord) -> None:
        """Add what the visible cells and inline expressions of one chapter used.

        Args:
            root: The temporary copy of the book, in which the chapter was executed.
            record: That execution.

        Raises:
            MlcoreError: If the chapter used a path outside the book, or ran another chapter's
                script with different inputs.
        """
        visible = find_visible_content(root, record)
        programs = record.select_programs(visible.scopes)
        input_files = record.select_input_files(root, visible.scopes)
        visible_data_sets = set(record.select_events(events.DATA_SET_USE, visible.scopes))
        visible_data_sets |= {*program.data_sets for program in programs}
        data_set_paths: set[Path] = set()
        with chdir(root):
            for name in dict.fromkeys(record.select_events(events.DATA_SET_USE)):
                source = dataset_sources.find_dataset_source(name)
                paths = {path.resolve() for path in source.paths}
                data_set_paths |= paths
                # `provenance(data)` reads a data set's files without loading it.
                if name in visible_data_sets or paths <= {Path(n).resolve() for n in input_files}:
                    self._add_data_set(source)
                    input_files = [n for n in input_files if Path(n).resolve() not in paths]
        record.check_paths_inside(root, data_set_paths)

        input_files = [name for name in input_files if not Path(name).is_absolute()]
        module_files = [name for name in input_files if name.endswith(".py")]
        data_files = set(input_files) - {*module_files, *_CONFIGURATION_FILES}
        for program in programs:
            self._add_program(program)
            data_files.update(program.data_files)
        if not programs:
            self._add_chapter_code(root, record.chapter, visible, module_files)

        file_credits = dict(record.select_events(events.FILE_CREDIT, visible.scopes))
        for name in sorted(data_files):
            self.files[name] = (root / name).read_bytes()
            self._add_credit(f"{name}: supplied by the author. {file_credits.get(name, '')}")

    def _add_data_set(self, source: dataset_sources.DatasetSource) -> None:
        files = build_canonical_files(source.name)
        self.files |= files
        is_unchanged = [path.read_bytes() for path in source.paths] == list(files.values())
        conversion = (
            "" if is_unchanged else " It has been tidied into a plain form for the programs."
        )
        self._add_credit(f"{', '.join(files)}: {source.status}.{conversion} {source.credit}")
        notice = f"The {source.name} data is not the course's: it is {source.status}."
        if source.is_stand_in and notice not in self.notices:
            self.notices.append(notice)

    def _add_credit(self, credit: str) -> None:
        if credit.strip() not in self.credits:
            self.credits.append(credit.strip())

    def _add_program(self, program: ProgramRecord) -> None:
        for index, existing in enumerate(self.programs):
            if existing.name == program.name:
                if existing.source != program.source:
                    raise MlcoreError(f"Two chapters run {program.name}.py with different inputs.")
                longest_stdout = max(existing.stdout, program.stdout, key=len)
                self.programs[index] = replace(existing, stdout=longest_stdout)
                return
        self.programs.append(program)

    def _add_chapter_code(
        self, root: Path, chapter: str, visible: VisibleContent, module_files: list[str]
    ) -> None:
        try:
            source, stdout = build_program(visible.blocks)
        except LibraryDependencyError as line:
            self.notices.append(
                f"The code of {chapter} is not included, because it cannot run outside the book: "
                f"`{line}`."
            )
            return
        if not source:
            return
        name = re.sub(r"\W", "_", Path(chapter).stem)
        # Python would import the program itself instead of a module of the same name.
        module_names = scripts.find_imported_modules(source) | {
            Path(file).stem for file in module_files
        }
        if name in module_names | {program.name for program in self.programs}:
            name += "_program"
        self.programs.append(ProgramRecord(name, source, stdout, is_chapter_code=True))
        required_modules = scripts.find_imported_modules(source) | set(
            scripts.read_local_modules(source, root)
        )
        for file in module_files:
            if file.split("/")[0].removesuffix(".py") in required_modules:
                self.files[file] = (root / file).read_bytes()
