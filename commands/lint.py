"""`cachelab lint`"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from simulator.lint.files import Findings

from commands.options import CachePreview, Environment


def lint(
    paths: Annotated[
        list[str], Argument(metavar="PATH...", help="Scripts, notebooks, SQL files, folders, or - for stdin.")
    ],
    as_json: Annotated[bool, Option("--json", help="Print the findings as JSON, and nothing else.")] = False,
    environment: Environment = None,
    cache_preview: CachePreview = None,
) -> None:
    """Find what serverless would refuse, without running anything."""
    import json
    from pathlib import Path

    import msgspec

    from simulator.lint.files import lint_paths
    from simulator.script.header import parse_options
    from simulator.trace import outcome
    from visualize.text import plain

    given = {"environment": environment, "cache_preview": cache_preview}
    found = lint_paths(paths, parse_options({k: v for k, v in given.items() if v is not None}, Path()))
    with suppress(BrokenPipeError):
        print(json.dumps(msgspec.to_builtins(found)) if as_json else "\n".join(map(plain, lines_of(found))))
        sys.stdout.flush()
    raise typer.Exit(
        outcome.FAILED if found.problems else outcome.CANNOT_TELL if found.unread else outcome.FINE
    )


def lines_of(found: Findings) -> Iterator[str]:
    from simulator.trace.wording import counted

    for problem in found.problems:
        cell = " (cell {}, line {})".format(*problem.cell) if problem.cell else ""
        model = " (The exact error is cachelab's model.)" * problem.modelled
        yield f"{problem.path}:{problem.line}:{problem.column}: {problem.code} {problem.message}{cell}{model}"
        yield f"    Fix: {problem.fix}"
        if problem.replacement:
            yield f"    Paste: {problem.replacement}"
    for unread in found.unread:
        yield f"{unread.path}: not checked: {' '.join(unread.reason.split())}"
    count = counted(len(found.problems), "finding") if found.problems else "No findings"
    yield f"{count} in {counted(found.files, 'file')}."
