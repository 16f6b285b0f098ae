"""`--kill-executor 1@12`: an executor is lost just before line 12 first runs, wherever that line is."""

import ast
import sys
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any

from simulator.errors import UsageError
from simulator.script.statements import Script


class Faults:
    def __init__(self, script: Script, kills: Sequence[tuple[int, int]]) -> None:
        self.file = str(script.path)
        self.pending = [(executor, lines_around(script, line)) for executor, line in kills]

    def watch(self, kill: Callable[[int], None]) -> None:
        """Trace this thread's lines until the last fault has struck."""

        def on_line(frame: FrameType, event: str, _: object) -> Any:
            if frame.f_code.co_filename != self.file:
                return None
            if event == "line":
                for fault in [fault for fault in self.pending if frame.f_lineno in fault[1]]:
                    self.pending.remove(fault)
                    kill(fault[0])
                if not self.pending:
                    sys.settrace(None)
            return on_line

        if self.pending:
            sys.settrace(on_line)


def lines_around(script: Script, line: int) -> range:
    """Those of the innermost statement on this line or, for a comment or a blank line, of the next one."""
    nodes = [node for top in script.statements for node in ast.walk(top.node) if isinstance(node, ast.stmt)]
    spans = [range(node.lineno, (node.end_lineno or node.lineno) + 1) for node in nodes]
    later = [span for span in spans if span[-1] >= line]
    if line < 1 or not later:
        raise UsageError(
            f"Cannot kill an executor at line {line}: {script.name} has no statement there or after."
        )
    starting = [span for span in later if span.start == line]
    return max(starting, key=len) if starting else min(later, key=lambda span: (span[-1], len(span)))
