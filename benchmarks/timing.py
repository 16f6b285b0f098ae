"""The time and memory of a whole process, and the Markdown rows that show them."""

import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple

HERE = Path(__file__).resolve().parent
CACHELAB = [sys.executable, "-m", "cachelab"]
SPARK_OPTIONS = "--master local[2] --driver-memory 4g --conf spark.ui.enabled=false"
TIMEOUT_SECONDS = 120


class Timing(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    answer: float = math.nan  # If it printed none.

    def __str__(self) -> str:
        return f"{self.wall:.2f} s, {self.cpu:.2f} s, {self.megabytes:,.0f} MB"


class Process:
    """A command that works in a scratch folder, and is killed if it takes too long."""

    def __init__(self, command: Sequence[str], folder: Path, stdin: int, output: int | IO[bytes]) -> None:
        environment = os.environ | {
            "TMPDIR": str(folder),
            "XDG_DATA_HOME": str(folder),
            "PYTHONUNBUFFERED": "1",
            "PYSPARK_PYTHON": command[0],
            "SAIL_EXECUTION__CHECKPOINT__PATH": folder.as_uri(),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "PYSPARK_SUBMIT_ARGS": f"{SPARK_OPTIONS} pyspark-shell",
        }
        self.start = time.perf_counter()
        self.child = subprocess.Popen(
            command, stdin=stdin, stdout=output, stderr=output, cwd=folder, env=environment, process_group=0
        )
        self.deadline = threading.Timer(TIMEOUT_SECONDS, os.killpg, [self.child.pid, signal.SIGKILL])
        self.deadline.daemon = True
        self.deadline.start()

    def elapsed(self) -> float:
        return time.perf_counter() - self.start

    def wait(self) -> tuple[int, Timing]:
        """Its exit status, and what it took."""
        _, status, usage = os.wait4(self.child.pid, 0)
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        timing = Timing(self.elapsed(), usage.ru_utime + usage.ru_stime, megabytes)
        self.deadline.cancel()
        return os.waitstatus_to_exitcode(status), timing


def time_once(command: Sequence[str], folder: Path, expected: int) -> Timing | None:
    """None if it took too long, or ended with another status than the expected one."""
    with tempfile.TemporaryFile() as output:
        status, timing = Process(command, folder, subprocess.DEVNULL, output).wait()
        output.seek(0)
        text = output.read().decode(errors="replace")
    if status != expected:
        print(f"{' '.join(command[1:])} failed: {text.strip()[-300:]}", file=sys.stderr)
        return None
    answer = re.search(r"answer=(\d[\d.e+-]+)", text)
    return timing._replace(answer=float(answer[1])) if answer else timing


def best(command: Sequence[str], folder: Path, runs: int, expected: int = 0) -> Timing | None:
    timings: list[Timing] = []
    while len(timings) < runs and (timing := time_once(command, folder, expected)):
        timings.append(timing)
    return min(timings, default=None)


def ratios(ours: Timing, theirs: Timing) -> str:
    return ", ".join(f"{mine / other:.2f}" for mine, other in zip(ours[:3], theirs[:3], strict=True))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))
