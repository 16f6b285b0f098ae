"""What each physical operator is for, and how a plan's nodes are shown."""

import re

from simulator.trace.model import PlanNode
from visualize import styles
from visualize.styles import Mark

# Nodes that only wrap another. The Spark UI draws none of them as an operator either.
_WRAPPERS = re.compile(r"AdaptiveSparkPlan|WholeStageCodegen|InputAdapter|\w+QueryStage")
_EXPRESSION_ID = re.compile(r"#\d+L?")

# The first name that a node's own starts with is its entry.
_SENTENCES = {
    "InMemoryTableScan": "Reads a cache. A partition that is not stored is computed by the plan above it.",
    "Scan ExistingRDD": "Reads an RDD that the planner cannot see into: a checkpoint, or rows from Python.",
    "Scan Snapshot": "Reads the rows that serverless saved at cache(). The name is cachelab's own.",
    "Scan OneRowRelation": "Gives one empty row, for a query that has no table.",
    "Scan": "Reads files. This work is done again by every action that no store saves from it.",
    "LocalTableScan": "Gives rows that are part of the plan itself, on the driver.",
    "EmptyRelation": "Stands for a part of the plan that AQE found to have no rows.",
    "Range": "Makes a sequence of numbers, split evenly among its partitions.",
    "Exchange": "A shuffle: one stage writes its rows to files by partition, and the next one fetches them.",
    "BroadcastExchange": "Collects one side of a join on the driver, and sends a copy to every executor.",
    "ReusedExchange": "Reads the output of an identical exchange elsewhere in this plan.",
    "AQEShuffleRead": "Reads a shuffle as AQE chose, once it knew the sizes: merged, split or in place.",
    "Project": "Computes, renames or drops columns, one row at a time.",
    "Filter": "Keeps the rows for which its condition is true.",
    "ColumnarToRow": "Takes batches of columns apart into rows.",
    "HashAggregate": "Groups rows in a hash table: within each partition first, and again after the shuffle.",
    "ObjectHashAggregate": "Groups rows in a hash table of objects, for functions such as collect_list.",
    "SortAggregate": "Groups rows that are sorted by key, because its buffers do not suit a hash table.",
    "SortMergeJoin": "Walks through two sides that are partitioned and sorted by the join key.",
    "Sort": "Sorts each partition. A global sort has a range shuffle before it.",
    "BroadcastHashJoin": "Looks up each row in a broadcast copy of the small side. The large side stays put.",
    "ShuffledHashJoin": "Builds a hash table from one side of each partition, and probes it with the other.",
    "BroadcastNestedLoopJoin": "Tries every row against every broadcast row, as there is no equality to use.",
    "CartesianProduct": "Pairs every partition of one side with every partition of the other.",
    "Union": "Passes on the partitions of all its inputs. No rows move.",
    "Coalesce": "Merges partitions with no shuffle, so the whole stage runs in fewer tasks.",
    "CollectLimit": "Takes the first rows. It tries one partition, then more, until it has enough.",
    "CollectTail": "Takes the last rows, starting from the last partition.",
    "TakeOrderedAndProject": "Keeps the top rows of each partition and merges them, with no full sort.",
    "LocalLimit": "Stops each partition after so many rows.",
    "GlobalLimit": "Applies the limit to the one partition that holds all the rows.",
    "WindowGroupLimit": "Drops rows that cannot rank high enough, before the window is computed.",
    "Window": "Computes a function over each row's neighbours, in rows that are partitioned and sorted.",
    "Expand": "Gives several rows for each one, for rollups and for several distinct aggregates.",
    "Generate": "Gives a row for each element, as explode does.",
    "Sample": "Keeps a random share of the rows, from a seed.",
    "BatchEvalPython": "Sends rows to a Python worker, which runs a UDF on each.",
    "ArrowEvalPython": "Sends Arrow batches to a Python worker, which runs a UDF on them.",
    "MapIn": "Hands each partition to a Python function, in batches.",
    "FlatMap": "Hands each group to a Python function.",
    "Subquery": "Runs a query of its own first, and gives its result to the operator below.",
    "ReusedSubquery": "Uses the result of an identical subquery.",
    "WriteFiles": "Writes each partition's rows to files.",
    "Execute": "Runs a command, such as a write.",
}


def unwrapped(node: PlanNode) -> PlanNode:
    while len(node.children) == 1 and _WRAPPERS.match(node.name):
        node = node.children[0]
    return node


def reads_cache(node: PlanNode) -> bool:
    return node.name.startswith(("InMemoryTableScan", "Scan In-memory table"))


def is_exchange(node: PlanNode) -> bool:
    return node.name.startswith(("Exchange", "BroadcastExchange", "ReusedExchange", "Subquery"))


def operators(plan: PlanNode, *, under_caches: bool = False) -> list[PlanNode]:
    """From the root, each node before its inputs."""
    found, waiting = [], [plan]
    while waiting:
        found.append(node := unwrapped(waiting.pop()))
        if under_caches or not reads_cache(node):
            waiting += reversed(node.children)
    return found


def chain(node: PlanNode) -> list[PlanNode]:
    """It and its inputs, as far as a source, a join, a cache or an exchange."""
    found = [node]
    while len(node.children) == 1 and not (reads_cache(node) or is_exchange(node)):
        found.append(node := unwrapped(node.children[0]))
    return found


def operator_names(plan: PlanNode) -> tuple[str, ...]:
    # The two modes have different default catalogs, so a table's full name is no difference.
    return tuple(re.sub(r" \S+\.", " ", node.name.strip()) for node in operators(plan))


def mark_of(node: PlanNode) -> Mark:
    if reads_cache(node):
        return styles.CACHE
    if node.name.startswith("Scan Snapshot"):
        return styles.SNAPSHOT
    if node.name.startswith("Scan ExistingRDD") and node.store is not None:
        return styles.CHECKPOINT
    if is_exchange(node):
        return styles.EXCHANGE
    return styles.SOURCE if node.name.startswith(("Scan", "Range", "LocalTableScan")) else styles.OPERATOR


def sentence(node: PlanNode) -> str:
    name = "InMemoryTableScan" if reads_cache(node) else node.name
    return next((words for start, words in _SENTENCES.items() if name.startswith(start)), "")


def without_ids(detail: str) -> str:
    return _EXPRESSION_ID.sub("", detail)


def gist(node: PlanNode) -> str:
    """The part of its line in explain() that tells it from other nodes of its kind."""
    detail = without_ids(node.detail[:400]).replace(" NULLS FIRST", "").replace(" NULLS LAST", "").strip()
    if node.name == "Exchange":
        return partitioning_gist(detail)
    if found := re.match(r"\(?keys?=\[(.*?)\], functions=\[(.*?)\]", detail):
        return " by ".join(filter(None, [found[2], found[1]]))
    if "Join" in node.name and (found := re.match(r"\[(.*?)\], \[.*?\], (\w+)", detail)):
        return f"{found[2]} on {found[1]}"
    if node.name.startswith(("Scan", "BroadcastExchange")):
        return ""
    if found := re.match(r"\(limit=(\d+), orderBy=\[(.*?)\]", detail):
        return f"top {found[1]} by {found[2]}"
    found = re.match(r"\[(.*?)\](,|$)", detail)
    return found[1] if found else detail


def partitioning_gist(partitioning: str) -> str:
    if found := re.match(r"(hash|range)partitioning\((.*), (\d+)\)", without_ids(partitioning)):
        return f"{found[1]}({found[2]}) → {found[3]}"
    if found := re.match(r"RoundRobinPartitioning\((\d+)\)", partitioning):
        return f"round robin → {found[1]}"
    return "all → 1" if partitioning.startswith("SinglePartition") else without_ids(partitioning)
