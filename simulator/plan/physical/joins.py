"""The join operators. One side is streamed, and each of its rows looks for matches in the other."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import polars as pl

from simulator.cluster.rdd import RDD, Flow, NarrowDependency, Scope, source_rdd, union_rdd
from simulator.cluster.tasks import TaskSet, only
from simulator.functions.evaluate import evaluate
from simulator.plan import partitioning as layouts
from simulator.plan.expressions import Attribute, Expression, SortOrder
from simulator.plan.join_types import INNER_LIKE
from simulator.plan.logical import JoinType, join_output
from simulator.plan.partitioning import Distribution, HashPartitioning, Partitioning, UnknownPartitioning
from simulator.plan.physical import matching
from simulator.plan.physical.base import SparkPlan, listed, too_many_rows
from simulator.plan.physical.matching import INNER, OUTER
from simulator.plan.rows import PARTITION, keys, no_rows, values_of
from simulator.plan.slices import SLICE_ROWS

if TYPE_CHECKING:
    from simulator.execution.session import Session

_TESTS = ("LeftSemi", "LeftAnti", "ExistenceJoin")  # They ask only whether a left row has a match.


class JoinExec(SparkPlan, frozen=True):
    finds_columns_by_id = True
    codegen = True
    hashes: ClassVar[bool] = False  # A hash table gives the rows of one key newest first.

    left_keys: tuple[Expression, ...]
    right_keys: tuple[Expression, ...]
    how: JoinType
    condition: Expression | None
    left: SparkPlan
    right: SparkPlan
    builds_left: bool = False
    exists: Attribute | None = None

    @cached_property
    def output(self) -> tuple[Attribute, ...]:
        return join_output(self.left.output, self.right.output, self.how, self.exists)

    def sides[T](self, left: T, right: T) -> tuple[T, T]:
        """(streamed, built)"""
        return (right, left) if self.builds_left else (left, right)

    @property
    def keeps_built_rows(self) -> bool:
        """Whether the result depends on which rows of the built side found no match."""
        match self.how:
            case "Inner" | "Cross":
                return False
            case "FullOuter":
                return True
            case "RightOuter":
                return not self.builds_left
        return self.builds_left

    def pairs(self, streamed: pl.DataFrame, built: pl.DataFrame, by_partition: bool) -> pl.DataFrame:
        outer_keys, inner_keys = self.sides(self.left_keys, self.right_keys)
        outer = matching.key_frame(streamed, outer_keys, by_partition)
        inner = matching.key_frame(built, inner_keys, by_partition)
        if self.how in _TESTS and not (self.condition or self.builds_left):  # One match is as good as many.
            inner = inner.unique() if inner.width else inner.head(1)
        pairs = matching.candidate_pairs(outer, inner, newest_first=self.hashes)
        return matching.satisfying(streamed, built, pairs, self.condition) if self.condition else pairs

    def streamed_rows(self, streamed: pl.DataFrame, built: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
        """The part of the result that comes out as the streamed side goes by."""
        if self.how in _TESTS:
            return no_rows(self.output) if self.builds_left else self._tested(streamed, pairs[OUTER])
        if self.how == "LeftSingle" and pairs[OUTER].is_duplicated().any():
            raise too_many_rows()
        if self.how in ("FullOuter", "RightOuter" if self.builds_left else "LeftOuter", "LeftSingle"):
            pairs = matching.with_unmatched(streamed, pairs)
        return matching.side_by_side(streamed, built, pairs)[[PARTITION, *keys(self.output)]]

    def built_rows(self, streamed: pl.DataFrame, built: pl.DataFrame, matched: pl.Series) -> pl.DataFrame:
        """The part that is known only at the end."""
        if self.how in _TESTS:
            return self._tested(built, matched)
        alone = built.filter(~matching.has_match(built, matched))
        nulls = [column.clear(alone.height) for column in values_of(streamed)]
        return alone.hstack(nulls)[[PARTITION, *keys(self.output)]]

    def _tested(self, left: pl.DataFrame, matched: pl.Series) -> pl.DataFrame:
        found = matching.has_match(left, matched)
        if self.exists:
            return left.hstack([found.alias(self.exists.key)])
        return left.filter(found if self.how == "LeftSemi" else ~found)

    def join_partitions(self, left: pl.DataFrame, right: pl.DataFrame, _: TaskSet) -> pl.DataFrame:
        """For two sides whose partitions line up."""
        streamed, built = self.sides(left, right)
        pairs = self.pairs(streamed, built, by_partition=True)
        rows = self.streamed_rows(streamed, built, pairs)
        if not self.keeps_built_rows:
            return rows
        return self.with_built_rows(rows, self.built_rows(streamed, built, pairs[INNER]))

    def with_built_rows(self, rows: pl.DataFrame, built_rows: pl.DataFrame) -> pl.DataFrame:
        return pl.concat([rows, built_rows])

    @property
    def join_type(self) -> str:
        return f"{self.how}({self.exists})" if self.exists else self.how

    @property
    def build_side(self) -> str:
        return "BuildLeft" if self.builds_left else "BuildRight"

    def summary(self, number: int) -> str:
        return f"{self.name} {self.join_type} {self.build_side} ({number})"

    def details(self) -> list[str]:
        key_lines = [listed("Left keys", self.left_keys), listed("Right keys", self.right_keys)]
        return [
            *(key_lines if self.left_keys else []),
            f"Join type: {self.join_type}",
            f"Join condition: {self.condition}",
        ]


class ShuffledJoin(JoinExec, frozen=True):
    """Both sides are hashed by their keys into the same number of partitions."""

    zips_inputs = True

    is_skewed: bool = False  # AQE has split its large partitions, so equal keys may be apart.

    @property
    def name(self) -> str:
        return super().name + "(skew=true)" * self.is_skewed

    def required_distributions(self) -> Sequence[Distribution | None]:
        return [
            None if self.is_skewed else layouts.ClusteredDistribution(k)
            for k in (self.left_keys, self.right_keys)
        ]

    @cached_property
    def partitioning(self) -> Partitioning:
        left, right = self.left.partitioning, self.right.partitioning
        known = {"Inner": [left, right], "Cross": [left, right], "RightOuter": [right], "FullOuter": []}
        return layouts.any_of(known.get(self.how, [left]), left.num_partitions)

    def make_rdd(self, session: Session) -> RDD:
        return self.left.execute(session).zip_partitions(
            self.scope, self.right.execute(session), self.join_partitions
        )


class SortMergeJoinExec(ShuffledJoin, frozen=True):
    def required_orderings(self) -> Sequence[tuple[SortOrder, ...]]:
        return [tuple(map(SortOrder, side)) for side in (self.left_keys, self.right_keys)]

    @cached_property
    def ordering(self) -> tuple[SortOrder, ...]:
        if self.how == "FullOuter":
            return ()
        by_left, by_right = self.required_orderings()
        return by_right if self.how == "RightOuter" else by_left

    @cached_property
    def equivalents(self) -> tuple[tuple[Expression, ...], ...]:
        if self.how not in INNER_LIKE:
            return (self.right if self.how == "RightOuter" else self.left).equivalents
        pairs = zip(self.left_keys, self.right_keys, strict=True)
        return tuple((*self.left.equal_to(left), *self.right.equal_to(right)) for left, right in pairs)

    def make_rdd(self, session: Session) -> RDD:
        if self.how == "FullOuter":
            return super().make_rdd(session)
        parents = self.left.execute(session), self.right.execute(session)
        first, second = self.sides(*parents)

        def merge(tasks: TaskSet) -> pl.DataFrame:
            streamed = first.rows(tasks.blocking())
            # A task with nothing to stream never asks for a row of the other side, and so fetches none.
            has_key = streamed
            if nullable := [
                key.is_not_null()
                for key in evaluate(streamed, self.sides(self.left_keys, self.right_keys)[0])
                if key.has_nulls()
            ]:
                has_key = streamed[[PARTITION]].filter(*nullable)
            busy = {tasks.logs[partition] for partition in tasks.counts(has_key)}
            idle = {
                log: (log.task.shuffle_read_records, log.task.shuffle_read_bytes)
                for log in tasks.logs.values()
                if log not in busy
            }
            buffered = second.rows(tasks.blocking())
            for log, read in idle.items():
                log.task.shuffle_read_records, log.task.shuffle_read_bytes = read
            return self.join_partitions(*self.sides(streamed, buffered), tasks)

        return RDD(
            session.cluster, self.scope, first.num_partitions, [*map(NarrowDependency, parents)], merge
        )

    def with_built_rows(self, rows: pl.DataFrame, built_rows: pl.DataFrame) -> pl.DataFrame:
        """In a full join, the merge gives an unmatched right row when it passes its key, not at the end."""
        halves = zip(evaluate(rows, self.left_keys), evaluate(built_rows, self.right_keys), strict=True)
        merged = [pl.lit(pl.concat(half).alias(f"key {i}")) for i, half in enumerate(halves)]
        return super().with_built_rows(rows, built_rows).sort(merged, maintain_order=True)

    def arguments(self) -> Sequence[object]:
        return [self.left_keys, self.right_keys, self.join_type, self.condition]

    def summary(self, number: int) -> str:
        return f"{self.name} {self.join_type} ({number})"


class ShuffledHashJoinExec(ShuffledJoin, frozen=True):
    hashes = True

    @cached_property
    def ordering(self) -> tuple[SortOrder, ...]:
        return () if self.keeps_built_rows else self.sides(self.left, self.right)[0].ordering

    def arguments(self) -> Sequence[object]:
        return [self.left_keys, self.right_keys, self.join_type, self.build_side, self.condition]


class BroadcastJoin(JoinExec, frozen=True):
    """Every task has the whole built side, so the streamed side stays where it is."""

    null_aware: bool = False

    def required_distributions(self) -> Sequence[Distribution | None]:
        built = layouts.BroadcastDistribution(self.sides(self.left_keys, self.right_keys)[1], self.null_aware)
        return self.sides(None, built)

    @cached_property
    def partitioning(self) -> Partitioning:
        return (
            UnknownPartitioning(0)
            if self.keeps_built_rows
            else self.sides(self.left, self.right)[0].partitioning
        )

    @cached_property
    def ordering(self) -> tuple[SortOrder, ...]:
        return () if self.keeps_built_rows else self.sides(self.left, self.right)[0].ordering

    def make_rdd(self, session: Session) -> RDD:
        streamed, small = self.sides(self.left, self.right)
        built = small.broadcast(session)

        def join(frame: pl.DataFrame, _: TaskSet) -> pl.DataFrame:
            rows = self.streamed_rows(frame, built, self.pairs(frame, built, by_partition=False))
            if not (self.null_aware and built.height):
                return rows
            # NOT IN is never true of a null, nor of anything if the list holds a null.
            has_null = evaluate(built, self.right_keys)[0].has_nulls()
            return rows.clear() if has_null else rows.filter(evaluate(rows, self.left_keys)[0].is_not_null())

        rdd = streamed.execute(session)
        by_row = self._makes_no_more_rows(built) and all(e.deterministic for e in self.expressions)
        return (rdd.map_rows if by_row else rdd.map_partitions)(self.scope, join, Flow.STREAMING)

    def _makes_no_more_rows(self, built: pl.DataFrame) -> bool:
        """A lookup in a small table. A large one would be hashed again for every batch."""
        columns = self.sides(self.left_keys, self.right_keys)[1]
        if (
            not columns
            or built.height > SLICE_ROWS // 10
            or not all(isinstance(c, Attribute) for c in columns)
        ):
            return False
        return matching.key_frame(built, columns, by_partition=False).is_unique().all()


class BroadcastHashJoinExec(BroadcastJoin, frozen=True):
    hashes = True

    @cached_property
    def partitioning(self) -> Partitioning:
        """After an inner join, rows that were hashed by one side's keys are hashed by the other's too."""
        layout = self.sides(self.left, self.right)[0].partitioning
        if self.how not in ("Inner", "Cross"):
            return layout
        streamed_keys, built_keys = self.sides(self.left_keys, self.right_keys)
        same = {mine.canonical: theirs for mine, theirs in zip(streamed_keys, built_keys, strict=True)}
        hashed = (part for part in layout.alternatives if isinstance(part, HashPartitioning))
        others = (part.map_children(lambda key: same.get(key.canonical, key)) for part in hashed)
        return layouts.any_of([layout, *others], layout.num_partitions)

    def arguments(self) -> Sequence[object]:
        return [
            self.left_keys,
            self.right_keys,
            self.join_type,
            self.build_side,
            self.condition,
            self.null_aware,
            False,
        ]


class BroadcastNestedLoopJoinExec(BroadcastJoin, frozen=True):
    """With no equality to hash, every row is tried against every row."""

    @property
    def supports_codegen(self) -> bool:
        return not self.keeps_built_rows

    def make_rdd(self, session: Session) -> RDD:
        if not self.keeps_built_rows:
            return super().make_rdd(session)
        # No one task knows which broadcast rows matched nothing, so an extra job finds out first.
        streamed, small = self.sides(self.left, self.right)
        built, cluster = small.broadcast(session), session.cluster
        seen = cluster.materialize(streamed.execute(session), purpose="find matches")
        rest = self.built_rows(seen, built, self.pairs(seen, built, by_partition=False)[INNER])
        n = cluster.default_parallelism
        slices = ((pl.int_range(1, rest.height + 1, eager=True) * n - 1) // max(rest.height, 1)).cast(
            pl.UInt32
        )
        rest = rest.with_columns(slices.alias(PARTITION))
        tail = source_rdd(cluster, Scope(self.name), n, lambda tasks: only(rest, tasks.partitions))
        return tail if self.how in _TESTS else union_rdd(Scope(self.name), [super().make_rdd(session), tail])

    def arguments(self) -> Sequence[object]:
        return [self.build_side, self.join_type, self.condition]


class CartesianProductExec(JoinExec, frozen=True):
    """One task for each pair of partitions."""

    codegen = False
    finds_columns_by_id = False

    def make_rdd(self, session: Session) -> RDD:
        return self.left.execute(session).cartesian(
            self.scope, self.right.execute(session), self.join_partitions
        )

    def arguments(self) -> Sequence[object]:
        return [self.condition]

    def summary(self, number: int) -> str:
        return f"{self.name} Inner ({number})"
