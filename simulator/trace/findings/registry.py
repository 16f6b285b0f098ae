"""The list of findings, which each one joins by itself."""

from collections.abc import Callable, Iterator

from simulator.trace.ledger import Ledger

type Found = Iterator[tuple[int, str, str, str]]  # The line, a title, the evidence and the fix.
type Finder = Callable[[Ledger], Found]

FINDERS: dict[str, Finder] = {}


def finds(finder: Finder) -> Finder:
    """The function's name is the finding's code: `repeated_work` reports `repeated-work`."""
    FINDERS[finder.__name__.replace("_", "-")] = finder
    return finder
