"""The tables of workloads: cachelab beside its peers, and beside itself on a tenth of the size."""

import argparse
import math
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from timing import CACHELAB, HERE, Timing, best, heading, ratios, row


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


class Workloads:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.names = options.workloads or WORKLOADS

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
        return best([*command, name, str(size), str(data)], self.folder, runs)

    def beside_peers(self) -> None:
        peers = self.options.peers
        heading("Workload", "Size", "cachelab", *(cell for peer in peers for cell in (peer, f"÷ {peer}")))
        for name in self.names:
            for size in (getattr(WORKLOADS[name], which) for which in self.options.sizes):
                ours = self.job("cachelab", name, size)
                cells = [cell for peer in peers for cell in beside(ours, self.job(peer, name, size), peer)]
                row(name, f"{size:,} {WORKLOADS[name].unit}", ours or "failed", *cells)

    def scaling(self) -> None:
        heading("Workload", "Size", "A tenth", "All", "Ratio")
        for name in self.names:
            size = WORKLOADS[name].large
            tenth, whole = (self.job("cachelab", name, n) for n in (size // 10, size))
            ratio = ratios(whole, tenth) if tenth and whole else ""
            row(name, f"{size:,} {WORKLOADS[name].unit}", tenth or "failed", whole or "failed", ratio)


def beside(ours: Timing | None, theirs: Timing | None, peer: str) -> tuple[object, str]:
    if not (ours and theirs):
        return theirs or "failed", ""
    if not math.isclose(ours.answer, theirs.answer, rel_tol=1e-7):
        return theirs, f"the answers differ: {ours.answer} and {theirs.answer}"
    if peer == "spark":  # Its JVM outlives the process that is measured, so only the wall time is known.
        return f"{theirs.wall:.1f} s", f"{ours.wall / theirs.wall:.3f}"
    return theirs, ratios(ours, theirs)
