"""A checkpoint stores an RDD's rows and then forgets how they were made. Spark: RDDCheckpointData.

What a cache loses is computed again. What a checkpoint loses is gone.
"""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import polars as pl

from simulator.cluster import costs
from simulator.cluster.sizes import unsafe_rows
from simulator.cluster.tasks import Attempt, TaskSet, only
from simulator.errors import Py4JJavaError, SparkException
from simulator.trace.events import LineageCut

if TYPE_CHECKING:
    from simulator.cluster.rdd import RDD


class Checkpoint(ABC):
    def __init__(self, rdd: RDD) -> None:
        self.rdd, self.cluster = rdd, rdd.cluster
        self.done = False
        self.rows = pl.DataFrame()

    @abstractmethod
    def complete(self) -> None:
        """Store what is not stored yet, and cut the lineage."""

    @abstractmethod
    def read(self, tasks: TaskSet) -> pl.DataFrame:
        """What takes the place of computing a partition."""

    def cut_lineage(self, *, reliable: bool) -> None:
        self.done = True
        self.rdd.cut_lineage(f"{type(self).__name__}RDD", self.read)
        self.cluster.recorder.emit(LineageCut(self.rdd.id, reliable))


class LocalCheckpoint(Checkpoint):
    def complete(self) -> None:
        blocks = self.rdd.own_store().blocks
        if missing := [p for p in range(self.rdd.num_partitions) if p not in blocks]:
            self.cluster.scheduler.run_job(self.rdd, missing, "checkpoint")
        self.rows = (blocks[0].rows.frame if blocks else self.rdd.rows(Attempt([]).tasks())).clear()
        self.cut_lineage(reliable=False)

    def read(self, tasks: TaskSet) -> pl.DataFrame:
        if not tasks.logs:
            return self.rows
        block = f"rdd_{self.rdd.id}_{tasks.partitions[0]}"
        lost = SparkException(
            "CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND",
            f"The checkpoint block {block} is gone, with its executor or by unpersist(). "
            "A local checkpoint has no lineage to compute it from.",
            hint="Use checkpoint(), which writes files, or a storage level with two replicas.",
            sqlstate="56000",
        )
        raise Py4JJavaError(lost)


class ReliableCheckpoint(Checkpoint):
    """The files are real and have the modelled size, so a script can delete them. The rows stay in memory."""

    def __init__(self, rdd: RDD) -> None:
        super().__init__(rdd)
        if self.cluster.checkpoint_dir is None:
            unset = SparkException(
                "_LEGACY_ERROR_TEMP_3016",
                "Checkpoint directory has not been set, so there is nowhere to write the files.",
                hint="Call sc.setCheckpointDir(path) first, or use localCheckpoint().",
            )
            raise Py4JJavaError(unset)
        self.directory = f"{self.cluster.checkpoint_dir}/rdd-{rdd.id}"
        self.files: list[str] = []

    def complete(self) -> None:
        store, partitions = self.rdd.own_store(), range(self.rdd.num_partitions)

        def write(frame: pl.DataFrame, tasks: TaskSet) -> pl.DataFrame:
            size_of, counts = unsafe_rows(())(frame), tasks.counts(frame)
            for partition, log in tasks.logs.items():
                sizes[partition] = size_of(partition, counts.get(partition, 0))
                log.extra_ms += sizes[partition].serialized * costs.WRITE_BYTE["disk"]
            return frame

        sizes = dict(store.sizes)
        self.rows = self.cluster.scheduler.run_job(self.rdd, partitions, "checkpoint", finish=write)
        self.files = [f"{self.directory}/part-{partition:05}" for partition in partitions]
        for partition, file in enumerate(self.files):
            self.cluster.files.write(file, bytes(sizes[partition].serialized))
        store.sizes, store.file_bytes = sizes, sum(size.serialized for size in sizes.values())
        self.cut_lineage(reliable=True)

    def check_files(self) -> None:
        """Spark looks for the files when it creates the tasks, so none starts."""
        for file in self.files:
            if not self.cluster.files.exists(file):
                missing = SparkException(
                    None,
                    "Job aborted, task creation failed: java.io.FileNotFoundException: "
                    f"File {file} does not exist. "
                    "A checkpoint has no lineage to compute it from.",
                    hint="Delete a checkpoint directory only after the last action that depends on it.",
                )
                raise Py4JJavaError(missing)

    def read(self, tasks: TaskSet) -> pl.DataFrame:
        sizes = self.rdd.own_store().sizes
        tasks.attempt.files_read.add(self.rdd.id)
        for partition, log in tasks.logs.items():
            log.rows_in += sizes[partition].rows
            log.extra_ms += sizes[partition].serialized * costs.READ_BYTE["disk"]
        return self.rows if len(tasks.logs) == self.rdd.num_partitions else only(self.rows, tasks.logs)
