"""Checks a simulated run against the same script on Apache Spark.

Real Spark really writes. So the simulation goes first, and tells what the script would change.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from simulator.catalog.catalog import WAREHOUSE
from simulator.catalog.store import is_under
from simulator.errors import UsageError
from simulator.options import Options
from simulator.real.apache_spark import order_for, read_run, require_spark, run_on_spark
from simulator.real.facts import ASPECTS, Difference, facts_of, first_difference
from simulator.script.runner import OnStep, Runner
from simulator.script.scratch import scratch_folder, without_random_name
from simulator.script.statements import Script
from simulator.trace import outcome
from simulator.trace.model import VERSION, Run, Trace, Verdict, VerdictItem

SAMPLE_CATALOGS = re.compile(r"(?i)(?<![\w./])`?(main|samples)`?\.`?\w+`?\.\w|\bcatalog\s+(main|samples)\b")
DELTA = re.compile(r"(?i)\busing\s+delta\b|\bdelta\.`")
ONLY_SIMULATED = ("storage_memory", "baseline", "tables", "mounts", "kill_executors")


def verify(script: Script, options: Options, master: str | None, on_step: OnStep | None = None) -> Trace:
    if reason := next(what_spark_lacks(script, options), None):
        raise UsageError(f"{script.name} cannot run on Apache Spark: {reason}.")
    require_spark()
    simulated, targets = dry_run(script, options, on_step)
    if simulated.ended == "interrupted":
        raise KeyboardInterrupt
    if not options.allow_side_effects and (risks := list(risks_of(simulated, targets, master))):
        listed = "".join(f"\n  - {risk}" for risk in risks)
        raise UsageError(f"Apache Spark really writes, and:{listed}\nTo go ahead, add --allow-side-effects.")
    with scratch_folder() as folder, scratch_folder() as temp:
        order = order_for(script, options, folder, temp, Path.cwd(), master)
        run_on_spark([order])
        real = without_random_name(read_run(order, script), temp)
    return Trace(VERSION, [simulated, real], verdict_of(simulated, real))


def what_spark_lacks(script: Script, options: Options) -> Iterator[str]:
    if any(getattr(options, name) != getattr(Options(), name) for name in ONLY_SIMULATED):
        yield "--storage-memory, --baseline, --table, --mount and --kill-executor shape only a simulated run"
    nodes = [node for statement in script.statements for node in ast.walk(statement.node)]
    defined = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    defined |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    remarks = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        match node:
            case ast.Name(id="lab" | "dbutils" as name) if name not in defined:
                yield f"line {node.lineno} uses `{name}`, which it does not have"
            case ast.Call(ast.Attribute(attr="format"), [ast.Constant("delta")]):
                yield f"line {node.lineno} uses Delta, which it does not have"
            case ast.Constant(str(text)) if node not in remarks and DELTA.search(text):
                yield f"line {node.lineno} uses Delta, which it does not have"
            case ast.Constant(str(text)) if node not in remarks and (found := SAMPLE_CATALOGS.search(text)):
                yield f"line {node.lineno} uses the catalog `{found[1] or found[2]}`, which it does not have"


def dry_run(script: Script, options: Options, on_step: OnStep | None) -> tuple[Run, list[str]]:
    """The simulated run, and what it wrote or deleted outside its scratch folder and its warehouse."""
    with scratch_folder() as scratch:
        # Side effects are allowed to the real run only, so that none happens twice.
        runner = Runner(script, "classic", replace(options, allow_side_effects=False), scratch, on_step)
        runner.run_to_the_end()
        runner.guard.remove_made_files()
    changed = runner.app.files.changes() | runner.guard.made
    targets: list[str] = []
    for location in sorted(changed):
        if not any(is_under(location, folder) for folder in (WAREHOUSE, *targets)):
            targets.append(location)
    return without_random_name(runner.run, scratch), targets


def risks_of(simulated: Run, targets: list[str], master: str | None) -> Iterator[str]:
    for target in targets:
        yield f"the script writes or deletes {target}"
    for step in simulated.steps:
        for notice in step.notices:
            if notice.kind == "refused":
                yield f"line {notice.line} was held back in the simulation: {notice.message}"
    for error in outcome.own_errors(simulated)[:1]:
        cause = f"{error.condition or error.type}: {error.message}"
        yield f"the simulation failed at line {error.line}, so it may not have seen every write ({cause})"
    if master:
        yield f"it would run on {master}, whose files and tables cachelab cannot see"


def differences(simulated: Run, real: Run) -> dict[str, Difference | None]:
    """For each aspect that either run has, the first difference."""
    ours, theirs = facts_of(simulated), facts_of(real)
    return {
        aspect: first_difference(aspect, theirs, ours) for aspect in ASPECTS if ours[aspect] or theirs[aspect]
    }


def verdict_of(simulated: Run, real: Run) -> Verdict:
    compared = differences(simulated, real)
    items = [
        VerdictItem(found.line, f"A difference in {ASPECTS[aspect]}.", rows=found.rows())
        for aspect, found in compared.items()
        if found
    ]
    spark = f"Apache Spark {real.settings.get('spark', '')}".strip()
    if any(map(outcome.cannot_tell, outcome.own_errors(simulated))) or outcome.was_refused(simulated):
        return Verdict(
            "cannot tell", outcome.CANNOT_TELL, "Part of the script was not simulated.", items=items
        )
    if items:
        summary = f"The simulation differs from {spark} in {len(items)} of {len(compared)} aspects."
        return Verdict("differs from Spark", outcome.FAILED, summary, items=items)
    return Verdict("agrees with Spark", outcome.FINE, f"The simulation agrees with {spark}.")
