"""Operators that work within a partition and need no shuffle."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from simulator.cluster.rdd import RDD, Flow, Scope, Transform, union_rdd
from simulator.cluster.tasks import TaskSet
from simulator.functions.evaluate import evaluate, matching
from simulator.functions.sorting import sort_rows
from simulator.options import current_limits
from simulator.plan.expressions import (
    Attribute,
    Call,
    Expression,
    NamedExpression,
    SortOrder,
    attributes,
    references_of,
    split,
)
from simulator.plan.logical import union_output
from simulator.plan.optimizer.folding import is_null_intolerant
from simulator.plan.partitioning import (
    BroadcastDistribution,
    Distribution,
    HashPartitioning,
    OrderedDistribution,
    Partitioning,
    Projection,
    SinglePartition,
    UnknownPartitioning,
)
from simulator.plan.physical.base import SparkPlan, UnaryExec, listed
from simulator.plan.rows import PARTITION, assemble, keys

if TYPE_CHECKING:
    from simulator.execution.session import Session


def project(
    frame: pl.DataFrame, columns: Sequence[NamedExpression], limit: int | None = None
) -> pl.DataFrame:
    return assemble(frame[PARTITION], columns, evaluate(frame, columns, limit))


def map_rows(operator: UnaryExec, session: Session, compute: Transform, flow: Flow) -> RDD:
    """rand() and its like go on from row to row, and so need each partition in one piece."""
    if all(expression.deterministic for expression in operator.expressions):
        return operator.child.execute(session).map_rows(operator.scope, compute, flow)
    return operator.map_child(session, compute, flow)


class Projecting(UnaryExec, frozen=True):
    """An operator that renames and drops columns, and keeps what is known of those that remain."""

    if TYPE_CHECKING:

        @property
        def columns(self) -> tuple[NamedExpression, ...]: ...

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return attributes(self.columns)

    @cached_property
    def projection(self) -> Projection:
        return Projection(self.columns)

    @cached_property
    def partitioning(self) -> Partitioning:
        return self.projection.partitioning(self.child.partitioning)

    @property
    def input_ordering(self) -> tuple[SortOrder, ...]:
        return self.child.ordering

    @cached_property
    def equivalents(self) -> tuple[tuple[Expression, ...], ...]:
        groups = (self._ways_to_write(key.child) for key in self.input_ordering)
        return tuple(tuple(group) for group in groups if len(group) > 1)

    @cached_property
    def ordering(self) -> tuple[SortOrder, ...]:
        kept = []
        for key in self.input_ordering:
            if not (ways := self._ways_to_write(key.child)):
                break
            kept.append(key.copy(child=ways[0]))
        return tuple(kept)

    def _ways_to_write(self, key: Expression) -> list[Expression]:
        return [way for same in self.child.equal_to(key) for way in self.projection.of(same)]


class ProjectExec(Projecting, frozen=True):
    codegen = True

    columns: tuple[NamedExpression, ...]
    child: SparkPlan

    def make_rdd(self, session: Session) -> RDD:
        return map_rows(
            self, session, lambda f, tasks: project(f, self.columns, tasks.limit), Flow.ROW_FOR_ROW
        )

    def details(self) -> list[str]:
        return [listed("Output", self.columns), listed("Input", self.child.output)]


def _passes_null_on(expression: Expression) -> bool:
    return not expression.children or (
        is_null_intolerant(expression) and all(map(_passes_null_on, expression.children))
    )


class FilterExec(UnaryExec, frozen=True):
    codegen = True

    condition: Expression
    child: SparkPlan

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        tests = (
            part for part in split(self.condition) if isinstance(part, Call) and part.name == "isnotnull"
        )
        not_null = references_of(test for test in tests if _passes_null_on(test.args[0]))
        return tuple(c.with_nullable(False) if c.expr_id in not_null else c for c in self.child.output)

    def make_rdd(self, session: Session) -> RDD:
        def keep(frame: pl.DataFrame, tasks: TaskSet) -> pl.DataFrame:
            return frame.filter(matching(frame, self.condition, tasks.limit))

        return map_rows(self, session, keep, Flow.STREAMING)

    def details(self) -> list[str]:
        return [listed("Input", self.child.output), f"Condition : {self.condition}"]


class SortExec(UnaryExec, frozen=True):
    """Sorts each partition. A global sort is the same, after an exchange by range."""

    codegen = True

    order: tuple[SortOrder, ...]
    is_global: bool
    child: SparkPlan

    @cached_property
    def ordering(self) -> tuple[SortOrder, ...]:
        return self.order

    def required_distributions(self) -> Sequence[Distribution | None]:
        return [OrderedDistribution(self.order) if self.is_global else None]

    def make_rdd(self, session: Session) -> RDD:
        return self.map_child(session, lambda frame, _: sort_rows(frame, self.order), Flow.BLOCKING)

    def arguments(self) -> Sequence[object]:
        return [self.order, self.is_global, "0"]


class SampleExec(UnaryExec, frozen=True):
    codegen = True

    lower: float
    upper: float
    with_replacement: bool
    seed: int
    child: SparkPlan

    def make_rdd(self, session: Session) -> RDD:
        from simulator.functions.sampling import sample

        def draw(frame: pl.DataFrame, _: TaskSet) -> pl.DataFrame:
            return sample(frame, self.lower, self.upper, self.with_replacement, self.seed)

        return self.map_child(session, draw, Flow.STREAMING)


class GenerateExec(UnaryExec, frozen=True):
    codegen = True

    generator: Call
    kept: tuple[Attribute, ...]
    outer: bool
    generated: tuple[Attribute, ...]
    child: SparkPlan

    @property
    def supports_codegen(self) -> bool:
        return self.generator.name not in ("replicaterows", "json_tuple")

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return self.kept + self.generated

    @cached_property
    def ordering(self) -> tuple[SortOrder, ...]:
        return ()

    def make_rdd(self, session: Session) -> RDD:
        def multiply(frame: pl.DataFrame, _: TaskSet) -> pl.DataFrame:
            rows, values = self._generate(frame)
            current_limits.get().check("rows", len(rows))
            kept = frame[[PARTITION, *keys(self.kept)]][rows]
            return kept.hstack([v.alias(c.key) for c, v in zip(self.generated, values, strict=True)])

        return self.map_child(session, multiply, Flow.STREAMING)

    def _generate(self, frame: pl.DataFrame) -> tuple[pl.Series, list[pl.Series]]:
        """For each new row, the input row that it comes from; and the new columns."""
        if self.generator.name != "replicaterows":
            from simulator.functions.generators import generate

            return generate(frame, self.generator, self.outer)
        times, *values = evaluate(frame, self.generator.args)
        rows = pl.int_range(frame.height, eager=True).repeat_by(times).explode().drop_nulls()
        return rows, [column.gather(rows) for column in values]


class ExpandExec(UnaryExec, frozen=True):
    codegen = True

    projections: tuple[tuple[Expression, ...], ...]
    columns: tuple[Attribute, ...]
    child: SparkPlan

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return self.columns

    @cached_property
    def partitioning(self) -> Partitioning:
        return UnknownPartitioning(0)

    @cached_property
    def ordering(self) -> tuple[SortOrder, ...]:
        return ()

    def make_rdd(self, session: Session) -> RDD:
        def expand(frame: pl.DataFrame, _: TaskSet) -> pl.DataFrame:
            n = len(self.projections)
            current_limits.get().check("rows", frame.height * n)
            copies = [
                assemble(frame[PARTITION], self.columns, evaluate(frame, row)) for row in self.projections
            ]
            position = pl.int_range(frame.height * n, eager=True)
            # A row's copies stay together.
            return pl.concat(copies)[position % n * frame.height + position // n]

        return self.map_child(session, expand, Flow.STREAMING)

    def arguments(self) -> Sequence[object]:
        return [tuple(f"[{', '.join(map(str, row))}]" for row in self.projections), self.columns]


class CoalesceExec(UnaryExec, frozen=True):
    num_partitions: int
    child: SparkPlan

    @cached_property
    def partitioning(self) -> Partitioning:
        return SinglePartition() if self.num_partitions == 1 else UnknownPartitioning(self.num_partitions)

    @cached_property
    def ordering(self) -> tuple[SortOrder, ...]:
        return ()

    def make_rdd(self, session: Session) -> RDD:
        rdd = self.child.execute(session)
        if self.num_partitions == 1 and not rdd.num_partitions:  # An aggregate above still needs its task.
            return self.empty_partition(session)
        return rdd.coalesce(self.scope, self.num_partitions)


class ColumnarToRowExec(UnaryExec, frozen=True):
    """Parquet is read in batches of columns, and the operators above want rows."""

    codegen = True

    child: SparkPlan

    def make_rdd(self, session: Session) -> RDD:
        return map_rows(self, session, lambda frame, _: frame, Flow.ROW_FOR_ROW)


class UnionExec(SparkPlan, frozen=True):
    inputs: tuple[SparkPlan, ...]

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return union_output([child.output for child in self.inputs])

    @cached_property
    def partitioning(self) -> Partitioning:
        """If all the inputs are hashed alike, so is the result, and their partitions are merged."""
        first, *others = (c.partitioning.renamed(c.output, self.output) for c in self.inputs)
        alike = all(other.canonical is first.canonical for other in others)
        mergeable = isinstance(first, HashPartitioning | SinglePartition)
        return (
            first if alike and mergeable and first.references <= self.output_ids else UnknownPartitioning(0)
        )

    @property
    def supports_codegen(self) -> bool:
        def stands_in_the_way(plan: SparkPlan) -> bool:
            is_broadcast_join = any(
                isinstance(need, BroadcastDistribution) for need in plan.required_distributions()
            )
            several_inputs = len(plan.children) > 1 and not is_broadcast_join
            return several_inputs or not all(expression.deterministic for expression in plan.expressions)

        below = (node for child in self.inputs for node in child.walk())
        return isinstance(self.partitioning, UnknownPartitioning) and not any(map(stands_in_the_way, below))

    def make_rdd(self, session: Session) -> RDD:
        rdds = [renamed(child.execute(session), child.output, self.output) for child in self.inputs]
        return union_rdd(self.scope, rdds, not isinstance(self.partitioning, UnknownPartitioning))


def renamed(rdd: RDD, old: Sequence[Attribute], new: Sequence[Attribute]) -> RDD:
    """The same rows under other ids."""

    def rename(frame: pl.DataFrame, _: TaskSet) -> pl.DataFrame:
        return assemble(frame[PARTITION], new, (frame[column.key] for column in old))

    return rdd.map_partitions(Scope(rdd.scope.name), rename, Flow.ROW_FOR_ROW)
