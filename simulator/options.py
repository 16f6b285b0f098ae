"""The options that shape a run, from the command line or a script's `# /// cachelab` block."""

from contextvars import ContextVar
from typing import Literal

from msgspec import Struct

from simulator.errors import LimitExceeded

type Mode = Literal["classic", "serverless"]


class Limits(Struct, frozen=True):
    """Past these, a run is refused at once, before it can exhaust the machine."""

    rows: int = 50_000_000  # Out of one operator in one stage.
    bytes: int = 2 << 30  # Of those rows.
    collected_rows: int = 10_000_000  # Turned into Python objects.
    partitions: int = 100_000
    plan_nodes: int = 30_000  # Counting a shared subtree each time that it appears, as Spark does.
    expression_nodes: int = 100_000  # Of one operator, counted likewise.
    plan_depth: int = 10_000
    steps: int = 20_000
    printed_bytes: int = 32 << 20
    file_bytes: int = 2 << 30  # Read by one scan.

    def check(self, limit: str, wanted: int) -> None:
        if wanted > getattr(self, limit):
            raise LimitExceeded(limit, getattr(self, limit), wanted)


# Those of the run in progress, for code as far from its session as the body of a function.
current_limits = ContextVar("limits", default=Limits())


class Options(Struct, frozen=True):
    executors: int = 2
    cores: int = 1
    storage_memory: int | None = None  # Bytes per executor. None is Spark's default.
    conf: dict[str, str] = {}
    baseline: Literal["spark", "databricks"] = "spark"
    environment: int = 5
    cache_preview: bool = True
    performance_mode: Literal["optimized", "standard"] = "optimized"
    # In one session. Databricks has such limits, and does not say them.
    max_active_snapshots: int | None = None
    max_total_snapshots: int | None = None
    tables: dict[str, str] = {}  # Table name -> the file that stands in for it.
    mounts: dict[str, str] = {}  # The job's path -> the folder that stands in for it.
    kill_executors: tuple[tuple[int, int], ...] = ()  # (executor, line): lost just before that line runs.
    limits: Limits = Limits()
    keep_going: bool = False
    allow_side_effects: bool = False
    argv: tuple[str, ...] = ()
