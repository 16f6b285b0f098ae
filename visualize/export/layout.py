"""Lays out DOT with the Graphviz library in pygraphviz's wheel, so no `dot` program is needed.

It works in a process of its own, because the library's font code writes warnings straight to the terminal.
That process runs this file as a script, so it imports nothing of cachelab's, and starts quickly.
"""

import pickle
import subprocess
import sys


class LayoutError(Exception):
    pass


def render(sources: list[str], suffix: str) -> list[bytes]:
    if not sources:
        return []
    command = [sys.executable, "-P", __file__, suffix]
    done = subprocess.run(command, input=pickle.dumps(sources), capture_output=True)
    if done.returncode:
        raise LayoutError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or done.returncode)
    return list(pickle.loads(done.stdout))


if __name__ == "__main__":
    from pygraphviz import AGraph

    options = "-Gdpi=144" if sys.argv[1] == "png" else ""
    given = pickle.load(sys.stdin.buffer)
    drawn = [AGraph(string=source).draw(format=sys.argv[1], prog="dot", args=options) for source in given]
    pickle.dump(drawn, sys.stdout.buffer)
