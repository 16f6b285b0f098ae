"""The trace: runs, their steps, and each step's queries, jobs and storage.

Rows, tasks and record counts are exact. Bytes and times are modelled, unless `Run.measured` is set.
A trace holds counts and samples, never whole datasets.
"""

from typing import Literal

from msgspec import Struct

from simulator.trace.events import Event, StoreKind

VERSION = 1

# Whether rows change with their order, a seed and the partitions, the partitions alone, or in every run.
type Luck = Literal["order", "seed", "partitions", "run"]
type BlockState = Literal["memory", "disk", "evicted", "lost", "empty"]
type How = Literal["computed", "cache", "snapshot", "checkpoint", "shuffle files"]


class PlanNode(Struct):
    name: str  # As in the Spark UI.
    children: list[PlanNode] = []  # Under a cache's scan: the plan that fills the cache.
    detail: str = ""  # Its line in explain(), after the name.
    id: int = 0  # The `operator` of its RDDs.
    rows: int | None = None  # Rows out. None if it did not run in this query.
    stage: int | None = None  # The last stage that ran it or was skipped with it.
    store: int | None = None  # The cache, checkpoint or snapshot that it reads: see `StorageEntry.rdd`.


class FrameUse(Struct):
    """What one query did about one of the script's DataFrames."""

    frame: int
    how: How
    store: int | None = None


class Call(Struct, frozen=True):
    """A function for which it matters how often it runs."""

    name: str
    column: str  # Empty if it is not what makes a column, as in a filter.
    udf: bool
    deterministic: bool
    ran: bool  # The optimizer drops it from a query that does not use its column.
    seed: int | None = None
    tasks: int = 0  # Of the stage that ran it.


class Piece(Struct, omit_defaults=True):
    """A DataFrame or a view that a query computed."""

    work: int  # The same for two that have the same plan. A piece has a higher number than its inputs.
    frames: list[int] = []
    view: str = ""
    inputs: list[int] = []  # By `work`, once for each use.
    rows: int = 0  # That it started from, in sources and in stores.
    source_rows: int = 0
    data: int = 0  # Which files it read: the same number means the same files, unchanged.
    operations: list[str] = []  # The notable ones that ran, in it or in its inputs: "join", "csv scan", ...
    calls: list[Call] = []  # Its own, not those of its inputs.
    times: int = 1
    fills: int | None = None  # The cache that it was computed for.
    cached: bool = False  # It is what that cache holds, and not only one of its inputs.


class StoreScan(Struct):
    """How much of a store a query needed."""

    store: int
    rows: int
    kept_rows: int  # After the filter that follows the scan.
    columns: list[int]  # By position.
    of_columns: int


class NearMiss(Struct):
    """A store that the query could be expected to read, and did not."""

    store: int
    cause: Literal["planned before", "plan differs", "not derived"]
    wanted: str = ""  # For "plan differs": the first node that differs, in the query
    stored: str = ""  # and in the cached plan.


class Query(Struct):
    id: int
    plan: PlanNode  # The final physical plan.
    job_ids: list[int] = []
    action: str = ""
    initial_plan: PlanNode | None = None  # What AQE started from.
    texts: dict[str, str] = {}  # Spark's text of the "analyzed", "optimized" and "physical" plans.
    plan_size: int = 0  # Nodes in the analyzed plan.
    plan_depth: int = 0
    frames: list[FrameUse] = []
    pieces: list[Piece] = []  # Inputs first.
    scans: list[StoreScan] = []
    near_misses: list[NearMiss] = []


class Task(Struct, gc=False):
    partition: int
    shuffle_read_records: int = 0
    shuffle_write_records: int = 0
    input_records: int = 0  # As the Spark UI counts them: a cache hit counts batches, not rows.
    output_records: int = 0
    source_rows: int = 0  # Rows read from files, ranges and lists, as opposed to any store.
    shuffle_read_bytes: int = 0
    shuffle_write_bytes: int = 0
    executor: int = 0
    slot: int = 0
    start_ms: float = 0
    end_ms: float = 0


class RddInfo(Struct):
    """A box in a stage's DAG."""

    id: int
    name: str  # The operator that made it, such as "Exchange" or "map".
    parents: list[int] = []
    operator: int | None = None  # A `PlanNode.id`.
    cached: bool = False
    rows: int | None = None  # Rows out in this stage. None if it was not computed.


class Shuffle(Struct):
    """What a map stage wrote."""

    id: int
    partitioning: str
    partitions: int
    flows: list[tuple[int, int, int]] = []  # (map partition, reduce partition, rows): the largest, if many.
    partition_rows: list[int] = []
    columns: list[str] = []
    samples: dict[int, list[list[str]]] = {}  # A few rows of the first reduce partitions that have any.


class Stage(Struct):
    id: int
    skipped: bool
    task_count: int  # Tasks submitted; if it was skipped, all its partitions.
    tasks: list[Task] = []  # Successful attempts, in launch order.
    name: str = ""
    parents: list[int] = []
    rdds: list[RddInfo] = []  # Inputs first.
    shuffle: Shuffle | None = None
    failure: str | None = None
    reused_job: int | None = None  # Skipped because this job left its shuffle files,
    covered_by: int | None = None  # or because this store holds everything downstream.


class Job(Struct):
    id: int
    stages: list[Stage] = []  # Ancestors first.
    description: str = ""  # As in the Spark UI: "count at job.py:12".
    purpose: str = "result"  # Or "map stage", "broadcast", "sampling", "cache fill", "checkpoint", ...
    query: int | None = None
    failed: bool = False
    start_ms: float = 0
    end_ms: float = 0


class StorageEntry(Struct):
    """A row of the Storage tab. Unlike Spark's tab, it also lists a store that is still empty."""

    rdd: int
    kind: StoreKind
    cached_partitions: int  # Partitions with a block on an executor: 0 for a store that has no blocks.
    partitions: int
    level: str
    name: str = ""
    memory_bytes: int = 0
    disk_bytes: int = 0
    rows: int = 0
    blocks: list[BlockState] = []  # By partition.
    frame: int | None = None
    line: int = 0  # Where it was made.
    created_ms: float = 0


class Error(Struct):
    condition: str | None
    type: str
    message: str
    line: int = 0
    hint: str | None = None
    expected: bool = False  # The script declared it with `# fails on ...`.
    follows: int | None = None  # The line of an earlier failure that this one only follows from.

    @property
    def name(self) -> str:
        """Spark's condition, or else the exception's class."""
        return self.condition or self.type


class Notice(Struct):
    """Something that the reader must know to trust the step."""

    kind: Literal["model", "refused", "not run", "ignored", "nondeterministic"]
    message: str
    line: int = 0


class Result(Struct):
    """Rows that an action returned or wrote, in enough detail to compare two runs."""

    what: str  # "collect", "table orders", "path /out"
    columns: list[str]
    rows: int
    digest: str  # Of all the rows, in any order. Empty if the script did not read them all.
    ordered: bool = False
    sample: list[list[str]] = []
    sequence: str = ""  # Of the rows in the order that they came.
    sorted_by: str = ""
    luck: Luck | None = None  # What the rows depend on, beside the data,
    because: str = ""  # and through which call.
    steady: str = ""  # With luck: "which columns:their digest", for the part that does not depend on it.
    whole: str = ""  # For a show() that was given a second look: the digest of all that it chose from.
    layout: str = ""  # Of files: their format and options.
    settings: dict[str, str] = {}  # The configuration that can change an answer.
    line: int = 0


class Reason(Struct):
    """Why a step did, or did not, have to do some work."""

    kind: str  # "hit", "miss", "skipped", "lineage", "store" or "job".
    text: str
    lines: list[int] = []
    cause: str = ""  # Within the kind: "never cached", "evicted", "shuffle files", ...


class Step(Struct):
    statement: int  # The first line of the top-level statement.
    stdout: str = ""
    error: Error | None = None
    queries: list[Query] = []
    jobs: list[Job] = []
    storage: list[StorageEntry] = []  # After the step.
    last_line: int = 0  # Of the statement.
    line: int = 0  # Of the action, which may be inside a function or a loop.
    action: str | None = None
    frame: int | None = None  # The DataFrame that the action was called on.
    events: list[Event] = []
    results: list[Result] = []
    reasons: list[Reason] = []
    notices: list[Notice] = []
    frames_made: int = 0  # How many of `Run.frames` exist after the step.
    start_ms: float = 0
    end_ms: float = 0


class Frame(Struct):
    """One of the script's DataFrames."""

    id: int
    operation: str
    line: int
    parents: list[int] = []
    name: str | None = None  # The variable that held it, if one did.


class Finding(Struct):
    code: str
    line: int
    title: str
    evidence: str
    fix: str


class Executor(Struct):
    id: int
    cores: int
    memory: int  # Bytes for blocks.


class Run(Struct):
    mode: str  # "classic", "serverless", or "spark" for a real run.
    steps: list[Step] = []
    script: str = ""  # The file's name.
    source: str = ""
    settings: dict[str, str] = {}  # The options that differ from the defaults.
    executors: list[Executor] = []
    frames: list[Frame] = []
    findings: list[Finding] = []
    notices: list[Notice] = []
    measured: bool = False
    outputs: list[Result] = []  # Each table and file that it wrote, as it was in the end.
    ended: Literal["finished", "stopped", "interrupted", "running"] = "finished"


class VerdictItem(Struct):
    line: int
    text: str
    condition: str | None = None
    fix: str | None = None
    rows: list[str] = []  # The first rows that differ.
    modelled: bool = False  # It rests on cachelab's model, not on what Databricks documents.
    replacement: str | None = None  # Code to paste.


class Verdict(Struct):
    outcome: str  # "fails on serverless", "cannot tell", "runs the same", ...
    exit_status: int
    summary: str = ""
    baseline: str = "spark"
    items: list[VerdictItem] = []


class Trace(Struct):
    version: int
    runs: list[Run]
    verdict: Verdict | None = None
