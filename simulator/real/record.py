"""Records what Apache Spark does with test scripts: python -m simulator.real.record SCRIPT_OR_FOLDER ...

Each script really runs, in an empty directory with a copy of the nearest `data` folder above it.
"""

import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from simulator.errors import UsageError
from simulator.real.apache_spark import order_for, read_run, require_spark, run_on_spark
from simulator.real.facts import facts_of
from simulator.real.recordings import write_recording
from simulator.script.header import options_of
from simulator.script.scratch import scratch_folder
from simulator.script.targets import load_script


def record(path: Path, runs: int) -> list[str]:
    """Gives the aspects on which the runs disagreed."""
    data = next(
        (folder / "data" for folder in path.resolve().parents[:3] if (folder / "data").is_dir()), None
    )
    script = load_script(path, path.read_bytes())
    options = options_of(script, {"keep_going": True})
    with ExitStack() as stack:
        orders = []
        for _ in range(runs):
            folder, temp, directory = (stack.enter_context(scratch_folder()) for _ in range(3))
            if data:
                shutil.copytree(data, directory / "data")
            orders.append(
                order_for(replace(script, path=directory / "script.py"), options, folder, temp, directory)
            )
        run_on_spark(orders)
        results = [read_run(order, script) for order in orders]
    return write_recording(path, results[0].settings["spark"], list(map(facts_of, results)))


def main(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Scripts, or folders of them.")],
    runs: Annotated[int, typer.Option(min=1, help="An aspect on which the runs disagree is left out.")] = 3,
) -> None:
    try:
        require_spark()
        for path in paths:
            for script in sorted(path.rglob("*.py")) if path.is_dir() else [path]:
                unstable = record(script, runs)
                print(script, f"(unstable: {', '.join(unstable)})" if unstable else "", flush=True)
    except UsageError as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    typer.run(main)
