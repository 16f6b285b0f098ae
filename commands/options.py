"""The arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

Mode = Literal["classic", "serverless"]
Overrides = dict[str, Any]

Target = Annotated[
    str,
    Argument(
        metavar="TARGET",
        help="A scenario's name, a script, a notebook, a saved trace, an event log, or - for stdin.",
    ),
]
Other = Annotated[str | None, Argument(metavar="OTHER", help="A second one, to stand beside it in one mode.")]
OneMode = Annotated[Mode | None, Option("--mode", help="Run in this mode only.")]
AsJson = Annotated[bool, Option("--json", help="Print the trace as JSON, and nothing else.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show every step in full.")]
Environment = Annotated[
    int | None, Option(metavar="N", help="The serverless environment version.  [default: 5]")
]
CachePreview = Annotated[
    bool | None, Option("--cache-preview/--no-cache-preview", help="Serverless caching.  [default: on]")
]


def shaping(
    context: typer.Context,
    executors: Annotated[
        int | None, Option(metavar="N", help="Executors in the cluster.  [default: 2]")
    ] = None,
    cores: Annotated[
        int | None, Option(metavar="N", help="Task slots of each executor.  [default: 1]")
    ] = None,
    storage_memory: Annotated[
        str | None, Option(metavar="SIZE", help="Each executor's memory for blocks, such as 64k or 2g.")
    ] = None,
    conf: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="Configure the classic cluster.")
    ] = None,
    baseline: Annotated[
        Literal["spark", "databricks"] | None,
        Option(help="Classic is Apache Spark 4.3 (the default), or a Spark 3.5 Databricks runtime."),
    ] = None,
    environment: Environment = None,
    cache_preview: CachePreview = None,
    performance_mode: Annotated[
        Literal["optimized", "standard"] | None, Option(help="Of serverless.  [default: optimized]")
    ] = None,
    max_active_snapshots: Annotated[
        int | None, Option(metavar="N", help="A cap on a serverless session's snapshots at one time.")
    ] = None,
    max_total_snapshots: Annotated[
        int | None, Option(metavar="N", help="A cap on all that it ever takes.")
    ] = None,
    table: Annotated[
        list[str] | None, Option(metavar="NAME=FILE", help="A file to stand in for a table.")
    ] = None,
    mount: Annotated[
        list[str] | None, Option(metavar="PATH=DIR", help="A folder to stand in for a path.")
    ] = None,
    kill_executor: Annotated[
        list[str] | None, Option(metavar="N@LINE", help="Lose executor N just before that line runs.")
    ] = None,
    limit: Annotated[list[str] | None, Option(metavar="NAME=N", help="Change a limit, such as rows.")] = None,
    keep_going: Annotated[
        bool, Option("--keep-going", help="After an error, run the next statement.")
    ] = False,
    allow_side_effects: Annotated[
        bool, Option("--allow-side-effects", help="Let it change files, start programs and use the network.")
    ] = False,
) -> Overrides:
    """The options that shape a run, as fields of `Options`. Those left out are the script's to set."""
    given = {name: value for name, value in locals().items() if value is not None}
    del given["context"], given["keep_going"], given["allow_side_effects"]

    from simulator.script.header import parse_options

    switches = {"keep_going": keep_going, "allow_side_effects": allow_side_effects, "argv": context.obj}
    return parse_options(given, Path.cwd()) | {field: value for field, value in switches.items() if value}


def shapes_a_run(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command all the options above, in its one parameter `overrides`."""
    shared = inspect.signature(shaping).parameters
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "overrides"]

    def with_options(**given: Any) -> None:
        overrides = shaping(**{name: given.pop(name) for name in shared})
        command(overrides=overrides, **given)

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    with_options.__doc__ = command.__doc__
    return with_options


def sides(target: str, other: str | None, mode: Mode | None) -> tuple[list[str], list[Mode]]:
    """One target runs in both modes unless one is named. Two run in one mode."""
    if other is not None:
        return [target, other], [mode or "classic"]
    return [target], [mode] if mode else ["classic", "serverless"]
