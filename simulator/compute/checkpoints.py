"""A checkpoint is a new DataFrame over an RDD. Nothing is matched: only that new DataFrame reads it."""

from typing import TYPE_CHECKING

from simulator.cluster.rdd import Flow, Scope
from simulator.cluster.sizes import unsafe_rows
from simulator.cluster.storage_level import StorageLevel
from simulator.execution.results import note_chance
from simulator.plan.expressions import by_position
from simulator.plan.logical import Join
from simulator.plan.optimizer.constraints import constraints
from simulator.plan.relations import LogicalRDD
from simulator.plan.statistics import Estimator

if TYPE_CHECKING:
    from simulator.execution.dataset import Dataset


def checkpoint(dataset: Dataset, *, eager: bool, local: bool, level: StorageLevel | None) -> Dataset:
    execution, operation = dataset.execution(), "localCheckpoint" if local else "checkpoint"
    session, plan = dataset.session, execution.executed_plan
    note_chance(session, execution.analyzed)
    estimate = Estimator()
    if execution.optimized.contains(
        Join
    ):  # Spark keeps the sizes that chose the join, even if a cache fills now.
        estimate(execution.optimized)
    with execution.running() as computed:
        rdd = computed.map_partitions(Scope(operation), lambda frame, _: frame, Flow.ROW_FOR_ROW)
        if local:
            rdd.local_checkpoint(level or StorageLevel.MEMORY_AND_DISK_DESER, unsafe_rows(plan.output))
        else:
            rdd.checkpoint()
        rdd.describe_store("local checkpoint" if local else "checkpoint", operation, dataset.id)
        if eager:
            rdd.do_checkpoint()

    # What the planner knew of the rows is kept. Under AQE, that leaves out their partitioning.
    size, facts = estimate(execution.optimized).size, tuple(constraints(execution.optimized).values())
    relation = LogicalRDD(plan.output, rdd, plan.partitioning.alternatives[0], plan.ordering, size, facts)
    renamed = by_position(plan.output, execution.output)
    relation = relation.map_expressions(lambda expression: expression.substitute(renamed))
    result = session.dataset(relation.copy(output=execution.output), operation)
    session.recorder.run.frames[result.id].parents = [dataset.id]
    return result
