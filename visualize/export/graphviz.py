"""Lays out DOT with the Graphviz library in pygraphviz's wheel, so no `dot` program is needed.

It works in a process of its own, because the library's font code writes warnings straight to the terminal.
"""

import subprocess
import sys

import msgspec

from visualize.export import ExportError


def render(sources: list[str], suffix: str) -> list[bytes]:
    command = [sys.executable, "-P", "-m", __name__, suffix]
    done = subprocess.run(command, input=msgspec.msgpack.encode(sources), capture_output=True)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ExportError(
            f"Graphviz could not draw this ({reason or done.returncode}). A .dot file needs no layout."
        )
    return msgspec.msgpack.decode(done.stdout, type=list[bytes])


if __name__ == "__main__":
    from pygraphviz import AGraph

    options = "-Gdpi=144" if sys.argv[1] == "png" else ""
    given = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=list[str])
    drawn = [AGraph(string=source).draw(format=sys.argv[1], prog="dot", args=options) for source in given]
    sys.stdout.buffer.write(msgspec.msgpack.encode(drawn))
