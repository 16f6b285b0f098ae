"""Runs a script in one mode, a top-level statement at a time, and records the steps."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from time import sleep as really_sleep
from types import FrameType, ModuleType

from simulator.api import active
from simulator.api.dataframe import DataFrame
from simulator.api.modules import simulated_pyspark
from simulator.errors import NotSimulated, PySparkException, UsageError
from simulator.execution.application import Application
from simulator.options import Mode, Options
from simulator.script import failures
from simulator.script.cells import Notebook, widget_values
from simulator.script.consequences import Consequences
from simulator.script.deep_stack import call_with_deep_stack
from simulator.script.faults import Faults
from simulator.script.guard import Guard, SideEffectRefused
from simulator.script.header import changed_settings
from simulator.script.imports import own_modules
from simulator.script.predefined import predefined_names
from simulator.script.process import own_process, replaced
from simulator.script.scratch import scratch_folder, without_random_name
from simulator.script.statements import Script, Statement
from simulator.trace.model import Notice, Run, Step
from simulator.trace.recorder import Recorder

type OnStep = Callable[[Run], None]


def simulate(
    script: Script, mode: Mode, options: Options, on_step: OnStep | None = None, *, leave_files: bool = False
) -> Run:
    """New files that the script makes with plain Python are removed afterwards, unless `leave_files`."""
    with scratch_folder() as scratch:
        runner = Runner(script, mode, options, scratch, on_step)
        runner.run_to_the_end()
        if not leave_files:
            runner.guard.remove_made_files()
    return without_random_name(runner.run, scratch)


class Runner:
    def __init__(
        self, script: Script, mode: Mode, options: Options, scratch: Path, on_step: OnStep | None
    ) -> None:
        self.script, self.options, self.scratch, self.on_step = script, options, scratch, on_step
        self.file = str(script.path)
        self.run = Run(mode, script=script.name, source=script.source, settings=changed_settings(options))
        self.recorder = Recorder(self.run)
        self.recorder.line, self.recorder.on_action = self.line, self.before_action
        self.faults = Faults(script, options.kill_executors)
        self.guard = Guard(scratch, self.refused)
        self.consequences = Consequences()
        self.printed: list[tuple[Step, bytearray]] = []
        self.printed_bytes = 0
        self.main = ModuleType("__main__")
        self.scope = vars(self.main)
        self.named_globally: set[int] = set()
        try:
            self.app = Application(mode, options, self.recorder, scratch)
        except (PySparkException, NotSimulated) as error:
            raise UsageError(f"The cluster cannot start with these options: {error}") from None

    def run_to_the_end(self) -> None:
        with ExitStack() as stack:
            argv = [self.file, *self.options.argv]
            at_exit = stack.enter_context(own_process(self.main, argv, self.scratch, self.receive_output))
            stack.enter_context(own_modules(self.script.path.parent))
            stack.enter_context(simulated_pyspark())
            stack.enter_context(replaced(time, "sleep", self.sleep))
            spark = stack.enter_context(active.activated(self.app))
            substituting = partial(self.app.session.compute.require, "hive variable")
            notebook = Notebook(
                spark, self.scope, self.script.path, self.recorder.notice, self.options.argv, substituting
            )
            names = active.current().predefined = predefined_names(spark, notebook)
            self.scope |= names | {"__file__": self.file}
            if not self.options.allow_side_effects:
                stack.enter_context(self.guard.watching())
            if not call_with_deep_stack(lambda: self.run_statements(at_exit)):
                self.run.ended = "interrupted"
                self.recorder.close_step()
        for step, data in self.printed:
            step.stdout = data.decode(errors="replace")
        for executor, lines in self.faults.pending:
            text = f"Executor {executor} was not killed, because line {lines.start} never ran."
            self.run.notices.append(Notice("ignored", text, lines.start))
        if self.run.ended == "finished":
            self.run.notices += [Notice("ignored", text) for text in self.unused_inputs(notebook)]

    def unused_inputs(self, notebook: Notebook) -> Iterator[str]:
        """A slip in one of these names would leave the script reading something else, without a word."""
        for table in self.app.catalog.unread_stand_ins():
            yield f"The script never read {table}, which --table supplies."
        if notebook.mentioned:  # Otherwise its arguments are not for widgets.
            for name in sorted(widget_values(self.options.argv).keys() - notebook.mentioned):
                yield f"The script has no widget `{name}`. It has {', '.join(sorted(notebook.mentioned))}."

    def run_statements(self, at_exit: list[Callable[[], object]]) -> None:
        self.thread = threading.current_thread()
        self.faults.watch(self.app.session.cluster.kill_executor)
        for statement in self.script.statements:
            self.recorder.open_step(statement.line, statement.last_line)
            goes_on = self.execute(statement)
            self.recorder.close_step()
            self.report_progress()
            if not goes_on or self.run.ended != "finished":
                break
        while at_exit:
            with suppress(Exception, SystemExit, NotSimulated):  # Python, too, exits as it would have.
                at_exit.pop()()
            self.recorder.close_step()
        if self.run.ended == "finished":
            self.run.outputs = self.app.outputs.final(self.guard.made)

    def execute(self, statement: Statement) -> bool:
        """Whether the next statement should run."""
        declared = statement.declared.get(self.run.mode)
        try:
            self.options.limits.check("steps", len(self.run.steps))
            exec(statement.code, self.scope)
        except KeyboardInterrupt:
            self.run.ended = "interrupted"
            return False
        except BaseException as exception:
            exited = isinstance(exception, SystemExit)
            if isinstance(exception, SystemExit) and not exception.code:
                return False
            error = self.recorder.step.error = failures.describe(exception, self.file, statement.line)
            error.expected = failures.is_declared(error, declared)
            self.consequences.note_failure(statement, exception, error)
            out_of_steps = len(self.run.steps) > self.options.limits.steps
            if exited or out_of_steps or not (error.expected or self.options.keep_going):
                self.run.ended = "stopped"
        else:
            self.consequences.succeeded(statement)
            if declared:
                self.recorder.notice(
                    Notice("ignored", f"A comment expects {declared} here, but nothing failed.")
                )
        finally:
            self.name_frames(self.scope, statement.code.co_names)
            with suppress(Exception):  # The script may have wrapped the stream, or put anything there.
                sys.stdout.flush()
        return True

    # What the engine and the script call back

    def line(self) -> int:
        """The script's line that is running. This is also the moment to see its functions' variables."""
        calls, frame = list[FrameType](), sys._getframe().f_back
        while frame:
            if frame.f_code.co_filename == self.file:
                calls.append(frame)
            frame = frame.f_back
        for call in reversed(calls):  # A caller's name for a DataFrame says more than a parameter's.
            variables = call.f_locals
            names = call.f_code.co_names if variables is self.scope else variables.keys()
            self.name_frames(variables, names)
        return calls[0].f_lineno if calls else self.recorder.step.statement

    def name_frames(self, variables: Mapping[str, object], names: Iterable[str]) -> None:
        """The first name stays, except that a global one replaces a local, which many calls may share."""
        for name in names:
            if type(value := variables.get(name)) is DataFrame and name != "_sqldf":
                frame = self.run.frames[value._dataset.id]
                if variables is self.scope and frame.id not in self.named_globally:
                    self.named_globally.add(frame.id)
                    frame.name = name
                frame.name = frame.name or name

    def before_action(self) -> None:
        self.options.limits.check("steps", len(self.run.steps))
        self.report_progress()

    def sleep(self, seconds: float) -> None:
        """A script sleeps to let a stream get on, so the simulated clock moves too."""
        really_sleep(seconds)
        if threading.current_thread() is self.thread and not self.recorder.in_action:
            self.app.clock.wait(seconds * 1000)

    def report_progress(self) -> None:
        if self.on_step:
            self.on_step(self.run)

    def receive_output(self, data: bytes) -> None:
        self.printed_bytes += len(data)
        self.options.limits.check("printed_bytes", self.printed_bytes)
        if not self.printed or self.printed[-1][0] is not self.recorder.step:
            self.printed.append((self.recorder.step, bytearray()))
        self.printed[-1][1].extend(data)

    def refused(self, refusal: SideEffectRefused) -> None:
        self.recorder.notice(Notice("refused", str(refusal)))
