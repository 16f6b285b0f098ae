"""How rows are spread over partitions (`Partitioning`), and how an operator needs them (`Distribution`).

Where the first does not satisfy the second, the planner puts an exchange. That is all that a shuffle is for.
"""

import itertools
from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from simulator.plan.expressions import Alias, Attribute, Expression, NamedExpression, SortOrder, by_position


class Distribution(Struct, frozen=True):
    def partitioning(self, num_partitions: int) -> Partitioning:
        """What an exchange must do to satisfy it."""
        raise NotImplementedError


class AllTuples(Distribution, frozen=True):
    def partitioning(self, num_partitions: int) -> Partitioning:
        return SinglePartition()


class ClusteredDistribution(Distribution, frozen=True):
    """Rows with equal keys are in one partition."""

    keys: tuple[Expression, ...]

    def partitioning(self, num_partitions: int) -> Partitioning:
        return HashPartitioning(self.keys, num_partitions)


class OrderedDistribution(Distribution, frozen=True):
    """Each partition's rows sort before the next one's."""

    order: tuple[SortOrder, ...]

    def partitioning(self, num_partitions: int) -> Partitioning:
        return RangePartitioning(self.order, num_partitions)


class BroadcastDistribution(Distribution, frozen=True):
    """Every task has all the rows: hashed by these keys, or as a list if there are none."""

    keys: tuple[Expression, ...]
    null_aware: bool = False

    def partitioning(self, num_partitions: int) -> Partitioning:
        return BroadcastPartitioning()


def clustered_by(keys: Sequence[Expression]) -> Distribution:
    return ClusteredDistribution(tuple(keys)) if keys else AllTuples()


def meanings(expressions: Iterable[Expression]) -> list[Hashable]:
    return [expression.canonical for expression in expressions]


class Partitioning(Expression, frozen=True):
    """An expression, so that it is renamed and compared along with the plan that holds it."""

    if TYPE_CHECKING:

        @property
        def num_partitions(self) -> int: ...

    def satisfies(self, required: Distribution | None) -> bool:
        return required is None or (isinstance(required, AllTuples) and self.num_partitions == 1)

    @property
    def alternatives(self) -> tuple[Partitioning, ...]:
        return (self,)

    def renamed(self, old: Sequence[Attribute], new: Sequence[Attribute]) -> Partitioning:
        columns = by_position(old, new)
        return self.map_children(lambda key: key.substitute(columns))


class UnknownPartitioning(Partitioning, frozen=True):
    num_partitions: int

    def __str__(self) -> str:
        return f"UnknownPartitioning({self.num_partitions})"


class RoundRobinPartitioning(Partitioning, frozen=True):
    num_partitions: int

    def __str__(self) -> str:
        return f"RoundRobinPartitioning({self.num_partitions})"


class SinglePartition(Partitioning, frozen=True):
    @property
    def num_partitions(self) -> int:
        return 1

    def satisfies(self, required: Distribution | None) -> bool:
        return not isinstance(required, BroadcastDistribution)

    def __str__(self) -> str:
        return "SinglePartition"


class BroadcastPartitioning(Partitioning, frozen=True):
    @property
    def num_partitions(self) -> int:
        return 1

    def satisfies(self, required: Distribution | None) -> bool:
        return required is None or isinstance(required, BroadcastDistribution)


class HashPartitioning(Partitioning, frozen=True):
    keys: tuple[Expression, ...]
    num_partitions: int
    coalesced: Hashable = None  # Which partitions AQE merged. Two sides line up only if that is the same.

    def satisfies(self, required: Distribution | None) -> bool:
        # Rows that agree on (a, b) agree on a, so a hash of fewer keys is enough.
        if isinstance(required, ClusteredDistribution):
            return set(meanings(self.keys)) <= set(meanings(required.keys))
        return super().satisfies(required)

    def __str__(self) -> str:
        return f"hashpartitioning({', '.join(map(str, self.keys))}, {self.num_partitions})"


class RangePartitioning(Partitioning, frozen=True):
    order: tuple[SortOrder, ...]
    num_partitions: int

    def satisfies(self, required: Distribution | None) -> bool:
        match required:
            case OrderedDistribution(order):
                return all(a.canonical is b.canonical for a, b in zip(self.order, order, strict=False))
            case ClusteredDistribution(keys):
                return set(meanings(key.child for key in self.order)) <= set(meanings(keys))
        return super().satisfies(required)

    def __str__(self) -> str:
        return f"rangepartitioning({', '.join(map(str, self.order))}, {self.num_partitions})"


class PartitioningCollection(Partitioning, frozen=True):
    """Several descriptions of one layout. After a join on a = b, rows are hashed by a, and by b too."""

    parts: tuple[Partitioning, ...]

    @property
    def num_partitions(self) -> int:
        return self.parts[0].num_partitions

    def satisfies(self, required: Distribution | None) -> bool:
        return any(part.satisfies(required) for part in self.parts)

    @property
    def alternatives(self) -> tuple[Partitioning, ...]:
        return self.parts

    def __str__(self) -> str:
        return f"({' or '.join(map(str, self.parts))})"


MAX_ALTERNATIVES = 100  # spark.sql.optimizer.expressionProjectionCandidateLimit


def any_of(partitionings: Iterable[Partitioning], num_partitions: int) -> Partitioning:
    parts = (part for partitioning in partitionings for part in partitioning.alternatives)
    known = tuple({p.canonical: p for p in parts if not isinstance(p, UnknownPartitioning)}.values())
    if len(known) > 1:
        return PartitioningCollection(known[:MAX_ALTERNATIVES])
    return known[0] if known else UnknownPartitioning(num_partitions)


class Projection:
    """Says what is known about an operator's input in terms of its output columns."""

    def __init__(self, columns: Sequence[NamedExpression]) -> None:
        self.columns = columns
        self.read = frozenset[int]().union(*[column.references for column in columns])

    def of[E: Expression](self, expression: E) -> list[Expression]:
        """Every way to write the expression above the operator. None, if a column that it needs is gone."""
        if not expression.references <= self.read:
            return []
        found: list[Expression] = [
            column.attribute
            for column in self.columns
            if column.references == expression.references
            and (isinstance(column, Attribute) or (isinstance(column, Alias) and column.deterministic))
            and column.canonical is expression.canonical
        ]
        if not isinstance(expression, Attribute):
            choices = itertools.product(*map(self.of, expression.children))
            found += map(expression.with_children, itertools.islice(choices, MAX_ALTERNATIVES))
        return found

    def partitioning(self, partitioning: Partitioning) -> Partitioning:
        projected = (found for part in partitioning.alternatives for found in self.of(part))
        return any_of((p for p in projected if isinstance(p, Partitioning)), partitioning.num_partitions)
