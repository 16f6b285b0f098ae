"""The folder that a run has for `tempfile`, and for Spark's real writes."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from simulator.trace import codec
from simulator.trace.model import VERSION, Run, Trace

# Long enough that show() cuts a path off before its random part.
PREFIX = "cachelab-scratch-"
# As long as that part, so that printed tables stay aligned.
STEADY_NAME = PREFIX + "00000000"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True) as name:
        yield Path(name).resolve()


def without_random_name(run: Run, scratch: Path) -> Run:
    """The same script and options give the same trace, so the folder's name must not show in it."""
    data, name = codec.encode(Trace(VERSION, [run])), scratch.name.encode()
    return codec.decode(data.replace(name, STEADY_NAME.encode())).runs[0] if name in data else run
