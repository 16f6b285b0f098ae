"""What the full-screen commands need of the terminal."""

import os
import sys

from simulator.errors import UsageError


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def prepare_screen() -> None:
    """Call it before importing Textual, which reads its settings then."""
    if not is_interactive():
        raise UsageError("The interactive view needs a terminal. `cachelab compare` prints the same steps.")
    # A step takes up to four frames, as its scrollbars settle. At the usual 60 a second, it mostly waits.
    os.environ.setdefault("TEXTUAL_FPS", "240")
