"""Runs scripts on Apache Spark, and reads what happened from its event logs."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import msgspec
from msgspec.structs import replace

from simulator.errors import UsageError
from simulator.options import Options
from simulator.real.driver import Order, Report
from simulator.real.replay import Replay, read_log
from simulator.script.imports import OUR_FOLDER
from simulator.script.statements import Script
from simulator.trace.model import Run, Step

LOGGING = {
    "spark.eventLog.enabled": "true",
    "spark.eventLog.rolling.enabled": "false",
    "spark.eventLog.compress": "false",
    "spark.eventLog.logBlockUpdates.enabled": "true",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.cleaner.referenceTracking": "false",  # The simulator collects no garbage either.
}
ON_THIS_MACHINE = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    # Whatever Spark's own configuration files say, no metastore or remote file system is within reach.
    "spark.sql.catalogImplementation": "in-memory",
    "spark.hadoop.fs.defaultFS": "file:///",
}


def require_spark() -> None:
    if not find_spec("pyspark"):
        raise UsageError('This needs Apache Spark. Install it with: pip install "spark-cache-lab[spark]"')
    java = shutil.which(
        "java", path=f"{os.environ['JAVA_HOME']}/bin" if os.environ.get("JAVA_HOME") else None
    )
    if not java:
        raise UsageError(
            "Apache Spark needs Java 17 or later, and there is none in JAVA_HOME or on the PATH."
        )
    said = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
    if (version := re.search(r'version "((\d+)[^"]*)"', said)) and int(version[2]) < 17:
        raise UsageError(f"Apache Spark needs Java 17 or later, and {java} is version {version[1]}.")


def order_for(
    script: Script, options: Options, folder: Path, temp: Path, directory: Path, master: str | None = None
) -> Order:
    """`folder` is an empty one, for all that the run leaves behind."""
    (folder / "events").mkdir()
    conf = options.conf | LOGGING | ({} if master else ON_THIS_MACHINE)
    conf |= {
        "spark.master": master or f"local[{options.executors * options.cores}]",
        "spark.eventLog.dir": (folder / "events").as_uri(),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    return Order(
        str(script.path),
        script.content,
        str(folder),
        str(temp),
        str(directory),
        conf,
        options.argv,
        options.keep_going,
    )


def run_on_spark(orders: Sequence[Order]) -> None:
    """One after another, in one JVM."""
    folder = Path(orders[0].folder)
    (folder / "orders.json").write_bytes(msgspec.json.encode(orders))
    # Spark's Python workers need the scripts' own modules too.
    path = [str(OUR_FOLDER), *{os.path.dirname(order.path) for order in orders}, os.environ.get("PYTHONPATH")]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, path)),
        "SPARK_LOCAL_DIRS": str(folder),
        "TZ": "UTC",
    }
    environment.pop("SPARK_REMOTE", None)
    if "spark.driver.bindAddress" in orders[0].conf:
        environment |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    command = [sys.executable, "-P", "-m", "simulator.real.driver", str(folder / "orders.json")]
    with (folder / "spark.log").open("wb") as log:
        # In a group of its own, so that Ctrl-C can end the JVM together with it.
        process = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0
        )
        try:
            process.wait()
        except KeyboardInterrupt:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM) if os.name == "posix" else process.terminate()
            process.wait()
            raise
    if process.returncode:
        lines = (folder / "spark.log").read_text(errors="replace").splitlines()
        said = [line for line in lines if re.match(r"(: )?[\w.]*(Error|Exception)\b", line)] or lines
        raise UsageError("\n    ".join(["Apache Spark could not run the script:", *said[-3:]]))


def read_run(order: Order, script: Script) -> Run:
    """The steps that the driver reported, each with its part of the event logs."""
    folder = Path(order.folder)
    report = msgspec.json.decode((folder / "report.json").read_bytes(), type=Report)
    run = Run("spark", report.steps, script.name, script.source, measured=True)
    run.ended = "stopped" if report.stopped else "finished"
    for name, first in report.logs.items() if run.steps else ():
        logged = share_out(next((folder / "events").glob(f"{name}*")), run.steps[first:])
        run.executors, run.settings = logged.executors, logged.settings
    return run


def share_out(log: Path, steps: list[Step]) -> Run:
    """The markers cut the log into statements."""
    ends: list[int] = []  # How many of the log's own steps there were at each marker.

    def on_marker(replay: Replay) -> None:
        replay.close_step()
        ends.append(len(replay.run.steps))

    logged = read_log(log, on_marker=on_marker)
    line_of: dict[int, int] = {}
    for step, start, end in zip(steps, [0, *ends], [*ends, None], strict=False):
        for part in logged.steps[start:end]:
            line_of[part.line] = step.line
            step.jobs += part.jobs
            step.queries += part.queries
            step.events += (replace(event, line=step.line) for event in part.events)
            step.action = step.action or part.action
        if end:  # With no marker at its end, the statement stopped Spark, and nothing is stored.
            latest = logged.steps[end - 1]
            step.storage = [replace(entry, line=line_of[entry.line]) for entry in latest.storage]
            step.start_ms = logged.steps[start].start_ms if start < end else latest.end_ms
            step.end_ms = latest.end_ms
    return logged
