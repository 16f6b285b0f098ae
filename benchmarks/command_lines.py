"""The table of commands: each on a small and a large input, beside a bare `import polars`."""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from timing import CACHELAB, HERE, Timing, best, heading, ratios, row
from views import LESSON, LONG_SCRIPTS, first_screen, long_script, saved_trace

type Rows = Iterator[tuple[str, str, Timing | None]]  # A command, its input, and what it took.

COMMANDS = ["help", "list", "run", "compare", "tui", "export", "lint", "advise", "learn", "workshop"]
COMMANDS += ["verify", "replay"]
PACK = HERE.parent / "scenarios"
LESSONS = sorted(PACK.glob("lessons/*/[0-9]*.py"))
EXERCISES = sorted(PACK.glob("exercises/[0-9]*"))
A_LESSON = f"`{LESSON}`"
A_JOB, JOB = "`blog`, 1,000,000 rows", [str(HERE / "spark_jobs.py"), "--", "blog", "1000000", "."]
LINTED_FILES, LEARNERS, LOG_MEGABYTES = 1000, 100, 100


class CommandLines:
    """A method for each name in `COMMANDS`. A quick command is noisier, so it runs twice as often."""

    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder

    def table(self) -> None:
        bare = best([sys.executable, "-c", "import polars"], self.folder, 2 * self.options.runs)
        heading("Command", "Input", "cachelab", "÷ `import polars`")
        row("`import polars`", "", bare, "")
        for name in self.options.commands:
            for command, given, timing in getattr(self, name)():
                ratio = ratios(timing, bare) if timing and bare else ""
                row(f"`{command}`", given, timing or "failed", ratio)

    def quick(self, *arguments: str, status: int = 0) -> Timing | None:
        return best([*CACHELAB, *arguments], self.folder, 2 * self.options.runs, status)

    def slow(self, *arguments: str, status: int = 0) -> Timing | None:
        return best([*CACHELAB, *arguments], self.folder, self.options.runs, status)

    def once(self, *arguments: str) -> Timing | None:
        return best([*CACHELAB, *arguments], self.folder, 1)

    def on_screen(self, words: bytes, *arguments: str) -> Timing:
        return min(first_screen(arguments, self.folder, words) for _ in range(2 * self.options.runs))

    def long_traces(self) -> Iterator[tuple[str, str]]:
        for name in LONG_SCRIPTS:
            yield f"A trace of {name}", saved_trace(long_script(name, self.folder), self.folder)

    def help(self) -> Rows:
        yield "--help", "", self.quick("--help")

    def list(self) -> Rows:
        yield "list", "", self.quick("list")

    def run(self) -> Rows:
        yield "run", A_LESSON, self.quick("run", LESSON)
        yield "run", A_JOB, self.slow("run", *JOB)

    def compare(self) -> Rows:
        yield "compare", A_LESSON, self.quick("compare", LESSON)
        ranked = sorted(
            (timing, path.stem) for path in LESSONS if (timing := self.slow("compare", str(path)))
        )
        for label, (timing, lesson) in (("median", ranked[len(ranked) // 2]), ("slowest", ranked[-1])):
            yield "compare", f"The {label} of {len(ranked)} lessons (`{lesson[3:]}`)", timing
        for name in LONG_SCRIPTS:
            yield "compare", f"A script of {name}", self.slow("compare", long_script(name, self.folder))
        yield "compare", "A lesson's trace", self.quick("compare", saved_trace(LESSON, self.folder))
        for label, trace in self.long_traces():
            yield "compare", label, self.slow("compare", trace)

    def tui(self) -> Rows:
        for label, target in [(A_LESSON, LESSON), *self.long_traces()]:
            yield "tui", f"{label}, to the first replay", self.on_screen(b"Verdict", "tui", target)

    def export(self) -> Rows:
        for name in ("run.html", "run.svg", "run.json"):
            yield f"export -o {name}", A_LESSON, self.quick("export", LESSON, "--force", "-o", name)
            for label, trace in self.long_traces():
                yield f"export -o {name}", label, self.slow("export", trace, "--force", "-o", name)

    def lint(self) -> Rows:
        (self.folder / "sources").mkdir()
        for n in range(LINTED_FILES):
            shutil.copy(LESSONS[n % len(LESSONS)], self.folder / "sources" / f"job_{n}.py")
        yield "lint", "One file", self.quick("lint", str(PACK / "exercises/11-no-rdds/starter.py"), status=1)
        yield "lint", f"{LINTED_FILES:,} files", self.slow("lint", "sources", status=1)

    def advise(self) -> Rows:
        yield "advise", A_LESSON, self.quick("advise", LESSON)
        yield "advise", A_JOB, self.slow("advise", *JOB)

    def learn(self) -> Rows:
        yield "learn --list", "", self.quick("learn", "--list")
        yield "learn", "To the list of lessons", self.on_screen(b"choose", "learn")
        yield "learn", f"{A_LESSON}, to its first page", self.on_screen(b"The puzzle", "learn", LESSON)
        yield "learn --plain", f"{A_LESSON}, to its first page", self.quick("learn", "--plain", LESSON)

    def workshop(self) -> Rows:
        yield "workshop init", f"{len(EXERCISES)} exercises", self.once("workshop", "init", "shop")
        yield "workshop list", "", self.quick("workshop", "list", "--in", "shop")
        for exercise in EXERCISES:
            shutil.copy(exercise / "solution.py", self.folder / "shop" / f"{exercise.name}.py")
        yield "workshop check", "One solution", self.quick("workshop", "check", "1", "--in", "shop")
        every = f"{len(EXERCISES)} solutions"
        yield "workshop check --all", every, self.once("workshop", "check", "--all", "--in", "shop")
        for n in range(LEARNERS):
            shutil.copytree(self.folder / "shop", self.folder / "class" / f"learner-{n}")
        yield "workshop report", f"{LEARNERS} learners", self.slow("workshop", "report", "class")
        yield "workshop validate", "The built-in pack", self.once("workshop", "validate", str(PACK))

    def verify(self) -> Rows:
        if "spark" in self.options.peers:
            yield "verify", A_LESSON, self.once("verify", LESSON)
            yield "verify", A_JOB, self.once("verify", *JOB)

    def replay(self) -> Rows:
        for megabytes, label in ((0, "A log of 3 queries"), (LOG_MEGABYTES, f"A log of {LOG_MEGABYTES} MB")):
            log = self.folder / f"log-{megabytes}"
            subprocess.run([sys.executable, HERE / "event_log.py", log, str(megabytes)], check=True)
            yield "replay", label, self.slow("replay", str(log), status=1)  # One of its jobs fails.
