"""A run reduced to what must agree with Apache Spark: for each aspect, some lines of text per statement."""

import re
from itertools import groupby

from msgspec import Struct

from simulator.trace.model import Job, PlanNode, Run, Stage

type Facts = dict[str, dict[int, list[str]]]

ASPECTS = {
    "output": "what the script prints",
    "errors": "error conditions",
    "jobs": "each job's stages and task counts",
    "storage": "cached partitions and their levels",
    "plans": "the operators of each query",
    "records": "each task's shuffle records",
    "explain": "the text of explain()",
}

WRAPPER = re.compile(r"WholeStageCodegen.*|InputAdapter|AdaptiveSparkPlan|ColumnarToRow|\w+QueryStage")
OPAQUE = {"InMemoryTableScan", "ReusedExchange", "ReusedSubquery", "EmptyRelation"}
LONG_DOUBLE = re.compile(r"(?=[\d.]{16})\d+\.\d+")


class Difference(Struct):
    line: int
    spark: list[str]
    cachelab: list[str]

    def rows(self) -> list[str]:
        """The first few lines that differ."""
        from difflib import unified_diff

        names = {"-": "Spark:    ", "+": "cachelab: "}
        changes = list(unified_diff(self.spark, self.cachelab, lineterm="", n=0))[2:]
        return [names[change[0]] + change[1:] for change in changes if change[0] in names][:10]


def facts_of(run: Run) -> Facts:
    facts: Facts = {aspect: {} for aspect in ASPECTS}
    stored: list[str] = []
    for line, group in groupby(run.steps, lambda step: step.statement):
        steps = list(group)
        printed = "".join(step.stdout for step in steps)
        jobs = [job for step in steps for job in step.jobs]
        found = {
            "errors": [step.error.condition or step.error.type for step in steps if step.error],
            "jobs": sorted(map(job_shape, jobs)),
            "plans": sorted(
                operators(query.plan) for step in steps for query in step.queries if query.job_ids
            ),
            "records": sorted(filter(None, (shuffle_records(stage) for job in jobs for stage in job.stages))),
        }
        if "== Physical Plan ==" in printed:
            found["explain"] = without_ids(printed)
        else:
            found["output"] = printed.splitlines()
        held = (entry for entry in steps[-1].storage if entry.cached_partitions)
        now = sorted(f"{entry.cached_partitions}/{entry.partitions} {entry.level}" for entry in held)
        if now != stored:
            found["storage"], stored = now or ["empty"], now
        for aspect, lines in found.items():
            if lines:
                facts[aspect][line] = lines
    return facts


def job_shape(job: Job) -> str:
    """ "1 6 (4)" is stages of one and six tasks, and a skipped one of four."""
    stages = sorted((stage.skipped, stage.task_count) for stage in job.stages)
    return " ".join(f"({tasks})" if skipped else str(tasks) for skipped, tasks in stages)


def shuffle_records(stage: Stage) -> str:
    """ "0:12/5" is partition 0, which read twelve records and wrote five."""
    tasks = sorted((t.partition, t.shuffle_read_records, t.shuffle_write_records) for t in stage.tasks)
    return " ".join(f"{partition}:{read}/{written}" for partition, read, written in tasks if read or written)


def operators(node: PlanNode) -> str:
    name = "InMemoryTableScan" if node.name.startswith("Scan In-memory table") else node.name.strip()
    children = [] if name in OPAQUE else [operators(child) for child in node.children]
    if len(children) == 1 and WRAPPER.fullmatch(name):
        return children[0]
    short = " ".join(name.split()[:2])  # A scan's name ends with its table.
    return f"{short}({', '.join(children)})" if children else short


def without_ids(plan: str) -> list[str]:
    plan = re.sub(r"(#|id=#?|RDD\[|\b[xy]_)\d+", r"\1", plan)
    plan = re.sub(r"file:/[^\],\s]*\]?", "file:", plan)
    return [line.rstrip() for line in plan.strip().splitlines()]


def first_difference(aspect: str, spark: Facts, cachelab: Facts) -> Difference | None:
    theirs, ours = spark[aspect], cachelab[aspect]
    for line in sorted(theirs.keys() | ours.keys()):
        pair = theirs.get(line, []), ours.get(line, [])
        if pair[0] != pair[1] and not (aspect == "output" and differ_only_in_rounding(*pair)):
            return Difference(line, *pair)
    return None


def differ_only_in_rounding(first: list[str], second: list[str]) -> bool:
    """The last digits of a sum of doubles depend on its order, and a table's padding on those digits."""

    def rounded(text: str) -> str:
        text = LONG_DOUBLE.sub(lambda number: repr(float(f"{float(number[0]):.12g}")), text)
        return re.sub("-+", "-", text.replace(" ", ""))

    one, other = "\n".join(first), "\n".join(second)
    return bool(LONG_DOUBLE.search(f"{one}\n{other}")) and rounded(one) == rounded(other)
