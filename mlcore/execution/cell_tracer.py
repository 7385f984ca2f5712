"""Runs in a chapter's kernel, and attributes each use of a file to a cell or inline expression."""

import builtins
import itertools
import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from types import FrameType, ModuleType
from typing import Any

from mlcore.execution import events

_PROGRAM_MODULE = "mlcore.execution.program"


class CellTracer:
    """Emits each distinct access once for every cell or inline expression that makes it.

    Args:
        emit_event: Called with the kind and the value of each event.
        trace_read: Called with the file of each imported module, to report it as read.
    """

    def __init__(
        self, emit_event: Callable[[str, Any], None], trace_read: Callable[[str], None]
    ) -> None:
        self._emit_event = emit_event
        self._trace_read = trace_read
        self._inline_indices = itertools.count()
        self._scope_accesses: set[str] = set()
        # The accesses made while each module was first imported, as JSON.
        self._module_accesses: defaultdict[str, set[str]] = defaultdict(set)
        self._is_tracing_imports = False

    def start_cell(self, code: str) -> None:
        """Attribute the accesses that follow to the cell whose source is `code`."""
        self._scope_accesses.clear()
        self._emit_event(events.CELL_START, code)

    def start_inline_expression(self) -> None:
        """Attribute the accesses that follow to the chapter's next inline expression."""
        self._scope_accesses.clear()
        self._emit_event(events.INLINE_START, next(self._inline_indices))

    def record_access(self, kind: str, value: Any) -> None:
        """Attribute the event `[kind, value]` to the current scope and to the importing modules."""
        access = json.dumps([kind, value])
        stack = [
            (frame.f_globals.get("__name__"), frame.f_code.co_name) for frame in _iter_frames()
        ]
        # A Program lists its own data, which is handed in only if the program is.
        if kind != events.PROGRAM_USE and any(module == _PROGRAM_MODULE for module, _ in stack):
            return
        for module, function in stack:
            if function == "<module>" and module not in (None, "__main__"):
                self._module_accesses[str(module)].add(access)
        if access not in self._scope_accesses:
            self._scope_accesses.add(access)
            self._emit_event(kind, value)
        if kind == events.FILE_READ and value.endswith(".py") and not self._is_tracing_imports:
            self._trace_imports()

    def _trace_imports(self) -> None:
        """A repeated import reads no file, so repeat the accesses of the first import.

        The hook is installed only once a local module is read, so other chapters pay nothing.
        """
        self._is_tracing_imports = True
        original_import = builtins.__import__

        def import_with_tracing(
            name: str,
            globals: Any = None,
            locals: Any = None,
            fromlist: Sequence[str] | None = (),
            level: int = 0,
        ) -> ModuleType:
            module = original_import(name, globals, locals, fromlist, level)
            full_name = getattr(module, "__name__", name) if level else name
            parents = itertools.accumulate(full_name.split("."), "{}.{}".format)
            for module_name in (*parents, *(f"{full_name}.{item}" for item in fromlist or ())):
                self._replay_import(module_name)
            return module

        builtins.__import__ = import_with_tracing

    def _replay_import(self, module_name: str) -> None:
        if file := getattr(sys.modules.get(module_name), "__file__", None):
            self._trace_read(file)
        for access in sorted(self._module_accesses.get(module_name, ())):
            self.record_access(*json.loads(access))


def _iter_frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame:
        yield frame
        frame = frame.f_back
