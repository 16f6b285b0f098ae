"""The process in which scripts run on Apache Spark: python -m simulator.real.driver ORDERS_FILE

It notes what each statement printed and raised, and leaves a marker in Spark's event log after each.
"""

import importlib
import os
import sys
from contextlib import chdir, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec

from simulator.script import failures
from simulator.script.cells import Notebook, display
from simulator.script.imports import own_modules
from simulator.script.process import own_process, replaced
from simulator.script.statements import Statement
from simulator.script.targets import load_script
from simulator.trace.model import Error, Step


class Order(msgspec.Struct):
    path: str
    content: bytes
    folder: str  # Has `events` for the logs, and gets `report.json`.
    temp: str  # For the script's `tempfile`.
    directory: str  # The working directory.
    conf: dict[str, str]
    argv: tuple[str, ...]
    keep_going: bool


class Report(msgspec.Struct):
    steps: list[Step] = []
    logs: dict[str, int] = {}  # Each event log's name -> the index of the step in which it began.
    stopped: bool = False


class Driver:
    def __init__(self, order: Order) -> None:
        self.order, self.report, self.folder = order, Report(), Path(order.folder)
        self.pyspark: Any = importlib.import_module("pyspark")
        self.script = load_script(Path(order.path), order.content)
        self.printed = bytearray()

    def run(self) -> None:
        main, argv = ModuleType("__main__"), [self.order.path, *self.order.argv]
        start_context = self.pyspark.SparkContext.__init__

        def start_as_ordered(
            context: Any, master: Any = None, appName: Any = None, *args: Any, conf: Any = None, **kwargs: Any
        ) -> None:
            """Whatever master the script names, it runs where the user said."""
            conf = (conf or self.pyspark.SparkConf()).setAll(list(self.order.conf.items()))
            start_context(
                context, None, appName or conf.get("spark.app.name", "verify"), *args, conf=conf, **kwargs
            )

        with chdir(self.order.directory), replaced(self.pyspark.SparkContext, "__init__", start_as_ordered):
            scope = vars(main)
            # A script that makes its own SparkContext would be refused a second one.
            if "SparkContext(" not in self.script.source:
                sql = importlib.import_module("pyspark.sql")
                spark = sql.SparkSession.builder.config(map=self.order.conf).getOrCreate()
                notebook = Notebook(spark, scope, self.script.path, lambda notice: None, self.order.argv)
                scope |= {"spark": spark, "sc": spark.sparkContext, "__notebook__": notebook}
                if "sqlContext" in self.script.source:
                    scope["sqlContext"] = sql.SQLContext(spark.sparkContext, spark)
            scope |= {"display": display, "__file__": self.order.path}
            self.note_logs()
            with (
                own_process(main, argv, Path(self.order.temp), self.printed.extend),
                own_modules(self.script.path.parent),
            ):
                for statement in self.script.statements:
                    if not self.execute(statement, scope):
                        break
            if self.pyspark.SparkContext._active_spark_context:
                importlib.import_module("pyspark.sql").SparkSession.builder.getOrCreate().stop()
        (self.folder / "report.json").write_bytes(msgspec.json.encode(self.report))

    def execute(self, statement: Statement, scope: dict[str, Any]) -> bool:
        step, goes_on = Step(statement.line, last_line=statement.last_line, line=statement.line), True
        try:
            exec(statement.code, scope)
        except SystemExit as exited:
            step.error = Error(None, "SystemExit", str(exited), step.line) if exited.code else None
            goes_on = False
        except Exception as exception:
            step.error = describe(exception, step.line)
            step.error.expected = failures.is_declared(step.error, statement.declared.get("classic"))
            goes_on = step.error.expected or self.order.keep_going
        self.report.stopped = bool(step.error) and not goes_on
        step.stdout = self.printed.decode(errors="replace")
        self.printed.clear()
        self.note_logs()
        self.report.steps.append(step)
        if context := self.pyspark.SparkContext._active_spark_context:
            # Spark logs this event and does nothing else about it.
            marker = context._jvm.org.apache.spark.scheduler.SparkListenerLogStart(context.version)
            context._jsc.sc().listenerBus().post(marker)
        return goes_on

    def note_logs(self) -> None:
        for name in os.listdir(self.folder / "events"):
            if not name.startswith("."):
                self.report.logs.setdefault(name.removesuffix(".inprogress"), len(self.report.steps))


def describe(exception: Exception, line: int) -> Error:
    cause: Any = getattr(exception, "java_exception", exception)
    error = Error(None, type(exception).__name__, failures.message_of(exception)[:500], line)
    with suppress(Exception):  # Only Spark's own exceptions have a condition.
        error.condition = cause.getCondition()
    return error


if __name__ == "__main__":
    for order in msgspec.json.decode(Path(sys.argv[1]).read_bytes(), type=list[Order]):
        Driver(order).run()
