"""Times whole processes side by side, and prints Markdown tables. See docs/performance.md."""

import argparse
import compileall
import math
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
CACHELAB = [sys.executable, "-m", "cachelab"]
SPARK_OPTIONS = "--master local[2] --driver-memory 4g --conf spark.ui.enabled=false"
LESSON = "count-then-groupby"
TIMEOUT_SECONDS = 120
LINTED_FILES = 1000


class Workload(NamedTuple):
    small: int
    large: int
    unit: str = "rows"
    reads: str | None = None


WORKLOADS = {
    "blog": Workload(1200, 10_000_000),
    "join": Workload(1000, 5_000_000),
    "window": Workload(2000, 5_000_000),
    "sort": Workload(1000, 5_000_000),
    "top": Workload(1000, 10_000_000),
    "distinct": Workload(1000, 10_000_000),
    "arithmetic": Workload(1000, 5_000_000),
    "udf": Workload(1000, 2_000_000),
    "sql": Workload(1000, 10_000_000),
    "parquet": Workload(1000, 10_000_000, reads="parquet"),
    "csv": Workload(1000, 3_000_000, reads="csv"),
    "quoted": Workload(1000, 3_000_000, reads="quoted"),
    "json": Workload(1000, 2_000_000, reads="json"),
    "stream": Workload(1000, 10_000_000, reads="parquet"),
    "churn": Workload(1000, 1_000_000),
    "loop": Workload(10, 200, "rounds"),
    "partitions": Workload(10, 2000, "partitions"),
    "columns": Workload(10, 500, "columns"),
}


class Timing(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    answer: float  # NaN if it printed none.

    def __str__(self) -> str:
        return f"{self.wall:.2f} s, {self.cpu:.2f} s, {self.megabytes:,.0f} MB"


def time_once(command: Sequence[str], folder: Path, statuses: Sequence[int]) -> Timing | None:
    """None if it failed or took too long."""
    environment = os.environ | {
        "TMPDIR": str(folder),
        "PYTHONUNBUFFERED": "1",
        "PYSPARK_PYTHON": command[0],
        "SAIL_EXECUTION__CHECKPOINT__PATH": folder.as_uri(),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_SUBMIT_ARGS": f"{SPARK_OPTIONS} pyspark-shell",
    }
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=output, stderr=output, cwd=folder, env=environment, process_group=0
        )
        deadline = threading.Timer(TIMEOUT_SECONDS, os.killpg, [process.pid, signal.SIGKILL])
        deadline.daemon = True
        deadline.start()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        deadline.cancel()
        output.seek(0)
        text = output.read().decode(errors="replace")
    if os.waitstatus_to_exitcode(status) not in statuses:
        print(f"{' '.join(command[1:])} failed: {text.strip()[-300:]}", file=sys.stderr)
        return None
    answer = re.search(r"answer=(\d[\d.e+-]+)", text)
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Timing(wall, usage.ru_utime + usage.ru_stime, megabytes, float(answer[1]) if answer else math.nan)


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder

    def best(self, command: Sequence[str], runs: int, statuses: Sequence[int] = (0,)) -> Timing | None:
        timings: list[Timing] = []
        while len(timings) < runs and (timing := time_once(command, self.folder, statuses)):
            timings.append(timing)
        return min(timings, default=None)

    def job(self, engine: str, name: str, size: int) -> Timing | None:
        data, reads = self.folder / str(size), WORKLOADS[name].reads
        if reads and not (data / reads).exists():
            subprocess.run([sys.executable, HERE / "inputs.py", data / reads, str(size), reads], check=True)
        script = str(HERE / "spark_jobs.py")
        memory = ["--storage-memory", str(max(10 * size, 100_000))] if name == "churn" else []
        command = {
            "cachelab": [*CACHELAB, "run", script, *memory, "--"],
            "polars": [sys.executable, str(HERE / "polars_jobs.py")],
            "sail": [self.options.sail_python, str(HERE / "on_sail.py"), script],
            "spark": [sys.executable, script],
        }[engine]
        runs = 1 if engine == "spark" else self.options.runs
        return self.best([*command, name, str(size), str(data)], runs)

    def workloads(self, names: Iterable[str]) -> None:
        peers = self.options.peers
        heading("Workload", "Size", "cachelab", *(cell for peer in peers for cell in (peer, f"÷ {peer}")))
        for name in names:
            for size in (getattr(WORKLOADS[name], which) for which in self.options.sizes):
                ours = self.job("cachelab", name, size)
                cells = [cell for peer in peers for cell in beside(ours, self.job(peer, name, size), peer)]
                row(name, f"{size:,} {WORKLOADS[name].unit}", ours or "failed", *cells)

    def scaling(self, names: Iterable[str]) -> None:
        heading("Workload", "Size", "A tenth", "All", "Ratio")
        for name in names:
            size = WORKLOADS[name].large
            tenth, whole = (self.job("cachelab", name, n) for n in (size // 10, size))
            ratio = ratios(whole, tenth) if tenth and whole else ""
            row(name, f"{size:,} {WORKLOADS[name].unit}", tenth or "failed", whole or "failed", ratio)

    def commands(self) -> None:
        lessons = sorted((HERE.parent / "scenarios" / "lessons").glob("*/[0-9]*.py"))
        (self.folder / "sources").mkdir()
        for n in range(LINTED_FILES):
            shutil.copy(lessons[n % len(lessons)], self.folder / "sources" / f"job_{n}.py")
        runs = 2 * self.options.runs
        bare = self.best([sys.executable, "-c", "import polars"], runs)
        heading("Command", "cachelab", "÷ `import polars`")
        row("`import polars`", bare, "")

        def report(label: str, timing: Timing | None) -> None:
            row(label, timing or "failed", ratios(timing, bare) if timing and bare else "")

        exports = [f"export {LESSON} --force -o run.{suffix}" for suffix in ("html", "svg", "json")]
        for line in ("--help", "list", f"run {LESSON}", f"compare {LESSON}", *exports, "compare run.json"):
            report(f"`{line}`", self.best([*CACHELAB, *line.split()], runs))
        report(f"`lint` on {LINTED_FILES:,} files", self.best([*CACHELAB, "lint", "sources"], 1, (0, 1)))
        timings = ((self.best([*CACHELAB, "compare", str(p)], self.options.runs), p.stem) for p in lessons)
        ranked = sorted(pair for pair in timings if pair[0])
        for label, (timing, lesson) in (("median", ranked[len(ranked) // 2]), ("slowest", ranked[-1])):
            report(f"`compare`, the {label} of {len(ranked)} lessons ({lesson[3:]})", timing)


def ratios(ours: Timing, theirs: Timing) -> str:
    return ", ".join(f"{mine / other:.2f}" for mine, other in zip(ours[:3], theirs[:3], strict=True))


def beside(ours: Timing | None, theirs: Timing | None, peer: str) -> tuple[object, str]:
    if not (ours and theirs):
        return theirs or "failed", ""
    if not math.isclose(ours.answer, theirs.answer, rel_tol=1e-7):
        return theirs, f"the answers differ: {ours.answer} and {theirs.answer}"
    if peer == "spark":  # Its JVM outlives the process that is measured, so only the wall time is known.
        return f"{theirs.wall:.1f} s", f"{ours.wall / theirs.wall:.3f}"
    return theirs, ratios(ours, theirs)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    tables, sizes = ["workloads", "scaling", "commands"], ["small", "large"]
    parser.add_argument("workloads", nargs="*", choices=WORKLOADS, help="default: all")
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--sizes", nargs="+", choices=sizes, default=sizes)
    parser.add_argument("--peers", nargs="*", choices=["polars", "sail", "spark"], default=["polars"])
    parser.add_argument("--sail-python", default=sys.executable, help="a Python that has pysail")
    parser.add_argument("--runs", type=int, default=3, help="the quickest counts; Spark runs once")
    options = parser.parse_args()
    for package in ("commands", "simulator", "visualize"):  # As an installer does.
        compileall.compile_dir(HERE.parent / package, quiet=1)
    print("Each cell gives wall time, CPU time and peak memory.")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        if "workloads" in options.tables:
            bench.workloads(options.workloads or WORKLOADS)
        if "scaling" in options.tables:
            bench.scaling(options.workloads or WORKLOADS)
        if "commands" in options.tables:
            bench.commands()


if __name__ == "__main__":
    main()
