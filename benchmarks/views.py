"""How soon the TUI shows a replay, and how long it takes to draw a step: python benchmarks/views.py

It runs the real command in a pseudo-terminal of 200×50, presses keys, and times what comes back.
It needs Linux. The processor time of the TUI's process is given too, because other load hardly changes it.
"""

import os
import pty
import select
import statistics
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from visualize.tabs.index import SIDE_TABS

LESSON = "count-then-groupby"
SCRIPTS = {
    "1,000 steps": """
rows = spark.range(1000, numPartitions=4).cache()
for n in range(1000):
    rows.filter(rows.id > n).count()
""",
    "100,000 tasks": """
rows = spark.range(100_000, numPartitions=25_000)
for n in range(4):
    rows.groupBy(rows.id % (n + 2)).count().collect()
""",
}
CACHELAB = [sys.executable, "-m", "cachelab"]
RIGHT, LEFT, END, HOME = b"\x1b[C", b"\x1b[D", b"\x1b[F", b"\x1b[H"
SILENCE_SECONDS = 0.15  # After this long with no output, the screen is complete.


class Terminal:
    def __init__(self, descriptor: int, pid: int) -> None:
        self.descriptor, self.pid = descriptor, pid

    def processor_time(self) -> float:
        threads = Path(f"/proc/{self.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def wait_for(self, words: bytes) -> None:
        seen = b""
        while words not in seen:
            seen = seen[-len(words) :] + os.read(self.descriptor, 1 << 20)

    def settle(self) -> float:
        """When the last output came."""
        last = time.perf_counter()
        while select.select([self.descriptor], [], [], SILENCE_SECONDS)[0]:
            os.read(self.descriptor, 1 << 20)
            last = time.perf_counter()
        return last

    def press(self, key: bytes) -> tuple[float, float]:
        start, used = time.perf_counter(), self.processor_time()
        os.write(self.descriptor, key)
        select.select([self.descriptor], [], [], 5)
        return self.settle() - start, self.processor_time() - used


@contextmanager
def opened(target: str) -> Iterator[Terminal]:
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, 200))
    with subprocess.Popen([*CACHELAB, "tui", target], stdin=theirs, stdout=theirs, stderr=theirs) as process:
        yield (terminal := Terminal(ours, process.pid))
        os.write(ours, b"q")
        terminal.settle()
    os.close(ours)
    os.close(theirs)


def first_screen(target: str) -> float:
    start = time.perf_counter()
    with opened(target) as terminal:
        terminal.wait_for(b"Verdict")
        return time.perf_counter() - start


def step_times(target: str) -> list[tuple[float, float]]:
    with opened(target) as terminal:
        terminal.wait_for(b"Verdict")
        time.sleep(1)
        terminal.settle()
        times = []
        for tab in range(1, len(SIDE_TABS) + 1):
            terminal.press(str(tab % len(SIDE_TABS) + 1).encode())
            times += map(terminal.press, [RIGHT, RIGHT, END, LEFT, LEFT, HOME])
        return times


def main() -> None:
    print(f"{'':<22}{'first screen':>14}{'step: median, worst':>22}{'its processor time':>22}")
    with tempfile.TemporaryDirectory() as folder:
        targets = {LESSON: LESSON}
        for name, source in SCRIPTS.items():
            script, saved = Path(folder, "job.py"), Path(folder, f"{len(targets)}.json")
            script.write_text(source)
            with saved.open("wb") as file:  # A script that fails would be quick to draw, so it is checked.
                subprocess.run([*CACHELAB, "compare", script, "--json"], stdout=file, check=True)
            targets[f"{name}, saved"] = str(saved)
        for name, target in targets.items():
            first = statistics.median(first_screen(target) for _ in range(5))
            clocks = zip(*step_times(target), strict=True)
            steps = [f"{statistics.median(each) * 1000:.0f} ms, {max(each) * 1000:.0f} ms" for each in clocks]
            print(f"{name:<22}{first:>12.2f} s{steps[0]:>22}{steps[1]:>22}")


if __name__ == "__main__":
    main()
