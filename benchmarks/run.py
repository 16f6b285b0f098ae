"""Times whole processes side by side, and prints Markdown tables. See docs/performance.md."""

import argparse
import compileall
import sys
import tempfile
from pathlib import Path

from command_lines import COMMANDS, CommandLines
from timing import HERE
from workloads import WORKLOADS, Workloads


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    tables, sizes = ["workloads", "scaling", "commands"], ["small", "large"]
    parser.add_argument("workloads", nargs="*", choices=WORKLOADS, help="default: all")
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=COMMANDS)
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--sizes", nargs="+", choices=sizes, default=sizes, help="of the workloads")
    parser.add_argument("--peers", nargs="*", choices=["polars", "sail", "spark"], default=["polars"])
    parser.add_argument("--sail-python", default=sys.executable, help="a Python that has pysail")
    parser.add_argument("--runs", type=int, default=3, help="the quickest counts; Spark runs once")
    options = parser.parse_args()
    for package in ("commands", "course", "simulator", "visualize", "workshop"):  # As an installer does.
        compileall.compile_dir(HERE.parent / package, quiet=1)
    print("Each cell gives wall time, CPU time and peak memory.")
    with tempfile.TemporaryDirectory() as folder:
        workloads = Workloads(options, Path(folder))
        if "workloads" in options.tables:
            workloads.beside_peers()
        if "scaling" in options.tables:
            workloads.scaling()
        if "commands" in options.tables:
            CommandLines(options, Path(folder)).table()


if __name__ == "__main__":
    main()
