"""The events of Spark's listener bus that a trace needs, with only the fields that it needs.

Nothing else is decoded, so the configuration and the environment, with their secrets, never leave the file.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated

import msgspec
from msgspec import Struct, field

from simulator.errors import UsageError

type Count = Annotated[int, msgspec.Meta(ge=0, lt=1 << 62)]
type Partitions = Annotated[int, msgspec.Meta(ge=0, le=10_000_000)]


def spelled(name: str) -> str:
    """Core Spark writes `stage_id` as "Stage ID"."""
    words = {"id": "ID", "ids": "IDs", "of": "of", "rdd": "RDD"}
    return " ".join(words.get(word, word.capitalize()) for word in name.split("_"))


class Core(Struct, rename=spelled, gc=False): ...


class Sql(Struct, rename="camel"): ...


class Level(Core):
    use_disk: bool = False
    use_memory: bool = False
    use_off_heap: bool = False
    deserialized: bool = False
    replication: int = 1

    def __bool__(self) -> bool:
        return self.use_disk or self.use_memory

    def __str__(self) -> str:
        memory = "Memory (off heap) " if self.use_off_heap else "Memory "
        form = "Deserialized" if self.deserialized else "Serialized"
        return f"{'Disk ' * self.use_disk}{memory * self.use_memory}{form} {self.replication}x Replicated"


class Rdd(Core):
    rdd_id: Count
    name: str
    storage_level: Level
    number_of_partitions: Partitions
    parent_ids: list[int] = []
    scope: str = ""  # JSON, in a string.


class Accumulable(Core):
    id: int
    name: str | None = None
    value: object = None


class StageInfo(Core):
    stage_id: Count
    number_of_tasks: Count
    stage_name: str = ""
    rdd_info: list[Rdd] = []
    parent_ids: list[int] = []
    failure_reason: str | None = None
    accumulables: list[Accumulable] = []


class Properties(Struct):
    execution: str = field(name="spark.sql.execution.id", default="")
    call_site: str = field(name="callSite.short", default="")
    description: str = field(name="spark.job.description", default="")


class TaskInfo(Core):
    index: Count
    executor_id: str
    launch_time: Count
    finish_time: Count
    partition_id: int = -1


class ShuffleRead(Core):
    total_records_read: Count = 0
    remote_bytes_read: Count = 0
    local_bytes_read: Count = 0


class ShuffleWrite(Core):
    shuffle_records_written: Count = 0
    shuffle_bytes_written: Count = 0


class Records(Core):
    records_read: Count = 0
    records_written: Count = 0


class TaskMetrics(Core):
    shuffle_read_metrics: ShuffleRead = field(default_factory=ShuffleRead)
    shuffle_write_metrics: ShuffleWrite = field(default_factory=ShuffleWrite)
    input_metrics: Records = field(default_factory=Records)
    output_metrics: Records = field(default_factory=Records)


class EndReason(Core):
    reason: str


class Failure(Core):
    message: str | None = None


class JobResult(Core):
    exception: Failure | None = None


class BlockManager(Core):
    executor_id: str


class BlockUpdate(Core):
    block_manager_id: BlockManager
    block_id: str
    storage_level: Level
    memory_size: Count
    disk_size: Count


class ExecutorInfo(Core):
    total_cores: Count


class Metric(Sql, gc=False):
    name: str
    accumulator_id: int


class PlanInfo(Sql):
    node_name: str
    simple_string: str = ""
    children: list[PlanInfo] = []
    metrics: list[Metric] = []


class LogStart(Core):
    spark_version: str = ""


class ApplicationStart(Core):
    app_name: str
    timestamp: Count


class ApplicationEnd(Core): ...


class ExecutorAdded(Core):
    executor_id: str
    executor_info: ExecutorInfo


class ExecutorRemoved(Core):
    executor_id: str
    timestamp: Count


class BlockManagerAdded(Core):
    block_manager_id: BlockManager
    maximum_memory: Count


class JobStart(Core):
    job_id: Count
    submission_time: Count
    stage_infos: list[StageInfo]
    properties: Properties | None = None


class JobEnd(Core):
    job_id: int
    completion_time: Count
    job_result: JobResult


class StageSubmitted(Core):
    stage_info: StageInfo


class StageCompleted(Core):
    stage_info: StageInfo


class TaskEnd(Core):
    stage_id: int
    task_end_reason: EndReason
    task_info: TaskInfo
    task_type: str = ""
    task_metrics: TaskMetrics = field(default_factory=TaskMetrics)


class BlockUpdated(Core):
    block_updated_info: BlockUpdate


class UnpersistRDD(Core):
    rdd_id: int


class SQLAdaptiveExecutionUpdate(Sql):
    execution_id: int
    spark_plan_info: PlanInfo
    physical_plan_description: str = ""


class SQLExecutionStart(SQLAdaptiveExecutionUpdate):
    description: str | None = None
    root_execution_id: int | None = None


class SQLExecutionEnd(Sql):
    execution_id: int


class DriverAccumUpdates(Sql):
    execution_id: int
    accum_updates: list[tuple[int, int]]


DECODERS = {
    kind.__name__.encode(): msgspec.json.Decoder(kind)
    for kind in (
        LogStart, ApplicationStart, ApplicationEnd, ExecutorAdded, ExecutorRemoved, BlockManagerAdded,
        JobStart, JobEnd, StageSubmitted, StageCompleted, TaskEnd, BlockUpdated, UnpersistRDD,
        SQLExecutionStart, SQLAdaptiveExecutionUpdate, SQLExecutionEnd, DriverAccumUpdates,
    )
}  # fmt: skip
EVENT_NAME = re.compile(rb'\s*\{\s*"Event"\s*:\s*"(?:[\w.]*SparkListener)?([^"]*)"')

SECRET = re.compile(
    r"(?i)(?<=://)[^/\s@]{1,500}(?=@)|"
    r"((?:secret|password|pwd|token|credential|(?:access|account|api)[._-]?key|\bsig)[\w.-]{0,200}\s?=\s?)[^\s&;,)\]]+"
)


def events_of(lines: Iterable[bytes], log: str) -> Iterator[object]:
    for number, line in enumerate(lines, 1):
        name = EVENT_NAME.match(line)
        try:
            if name and name[1] in DECODERS:
                yield DECODERS[name[1]].decode(line)
            elif not name and line.strip():
                raise ValueError("it is no event")
        except (ValueError, RecursionError) as error:
            if line.endswith(b"\n"):  # Otherwise it is the last line, cut off as it was written.
                raise UsageError(f"{log} is damaged at line {number:,}: {error}.") from None


def without_secrets(text: str, most: int) -> str:
    """Plans and error messages can quote a URL or an option that holds a secret."""
    return SECRET.sub(lambda match: f"{match[1] or ''}(hidden)", text[:most])
