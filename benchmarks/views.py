"""How soon the TUI shows a replay, and how long it takes to draw a step: python benchmarks/views.py

It runs the real command in a pseudo-terminal of 200×50, presses keys, and times what comes back.
It needs Linux. The processor time of the TUI's process is given too, because other load hardly changes it.
"""

import os
import pty
import select
import statistics
import subprocess
import tempfile
import termios
import time
from collections.abc import Sequence
from pathlib import Path

from timing import CACHELAB, Process, Timing, heading, row

LESSON = "count-then-groupby"
LONG_SCRIPTS = {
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
SIDE_TABS = "2345671"  # The TUI opens at the first.
RIGHT, LEFT, END, HOME = b"\x1b[C", b"\x1b[D", b"\x1b[F", b"\x1b[H"
SILENCE_SECONDS = 0.15  # After this long with no output, the screen is complete.


class Terminal:
    """A command on a screen of its own."""

    def __init__(self, arguments: Sequence[str], folder: Path) -> None:
        self.screen, self.theirs = pty.openpty()
        termios.tcsetwinsize(self.theirs, (50, 200))
        self.process = Process([*CACHELAB, *arguments], folder, self.theirs, self.theirs)

    def processor_time(self) -> float:
        threads = Path(f"/proc/{self.process.child.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def wait_for(self, words: bytes) -> None:
        seen = b""
        while words not in seen:
            if not select.select([self.screen], [], [], 30)[0]:
                raise TimeoutError(f"The screen never showed {words!r}. It ends in {seen[-300:]!r}.")
            seen = seen[-300:] + os.read(self.screen, 1 << 20)

    def settle(self) -> float:
        """When the last output came."""
        last = time.perf_counter()
        while select.select([self.screen], [], [], SILENCE_SECONDS)[0]:
            os.read(self.screen, 1 << 20)
            last = time.perf_counter()
        return last

    def press(self, key: bytes) -> tuple[float, float]:
        start, used = time.perf_counter(), self.processor_time()
        os.write(self.screen, key)
        select.select([self.screen], [], [], 5)
        return self.settle() - start, self.processor_time() - used

    def quit(self) -> Timing:
        os.write(self.screen, b"q")
        self.settle()
        _, timing = self.process.wait()
        os.close(self.screen)
        os.close(self.theirs)
        return timing


def first_screen(arguments: Sequence[str], folder: Path, words: bytes = b"Verdict") -> Timing:
    """The wall time until the words are on the screen."""
    terminal = Terminal(arguments, folder)
    terminal.wait_for(words)
    wall = terminal.process.elapsed()
    return terminal.quit()._replace(wall=wall)


def step_times(target: str, folder: Path) -> list[tuple[float, float]]:
    terminal = Terminal(["tui", target], folder)
    terminal.wait_for(b"Verdict")
    time.sleep(1)
    terminal.settle()
    times = []
    for tab in SIDE_TABS:
        terminal.press(tab.encode())
        times += map(terminal.press, [RIGHT, RIGHT, END, LEFT, LEFT, HOME])
    terminal.quit()
    return times


def long_script(name: str, folder: Path) -> str:
    script = folder / f"{name.split()[-1]}.py"
    script.write_text(LONG_SCRIPTS[name])
    return script.name


def saved_trace(target: str, folder: Path) -> str:
    saved = folder / f"{Path(target).stem}.json"
    if not saved.exists():
        with saved.open("wb") as file:  # A script that fails would be quick to draw, so it is checked.
            subprocess.run([*CACHELAB, "compare", target, "--json"], stdout=file, cwd=folder, check=True)
    return saved.name


def main() -> None:
    heading("Trace", "First replay on screen", "A step: median, worst", "Its processor time")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        saved = {f"{name}, saved": saved_trace(long_script(name, folder), folder) for name in LONG_SCRIPTS}
        for name, target in {f"`{LESSON}`, simulated first": LESSON, **saved}.items():
            first = statistics.median(first_screen(["tui", target], folder).wall for _ in range(5))
            clocks = zip(*step_times(target, folder), strict=True)
            steps = [f"{statistics.median(each) * 1000:.0f} ms, {max(each) * 1000:.0f} ms" for each in clocks]
            row(name, f"{first:.2f} s", *steps)


if __name__ == "__main__":
    main()
