"""The DataFrame methods that choose rows, order them or move them between partitions."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any, Self

from simulator.api.arguments import unpacked
from simulator.api.column import Column, ColumnOrName, expect, name_or_column, names_or_columns, sort_orders
from simulator.api.dataframe_base import BaseDataFrame
from simulator.errors import IllegalArgumentException, PySparkIndexError, PySparkTypeError, PySparkValueError
from simulator.functions.coercion import is_orderable
from simulator.functions.xorshift import new_seed
from simulator.plan.analyzer.names import as_ordinal
from simulator.plan.analyzer.scope import Scope
from simulator.plan.expressions import SortOrder
from simulator.plan.logical import (
    Deduplicate,
    Filter,
    LogicalPlan,
    Offset,
    Repartition,
    RepartitionByExpression,
    Sample,
    Sort,
    limit,
)


class RowMethods(BaseDataFrame):
    def filter(self, condition: ColumnOrName) -> Self:
        expect(condition, "condition", Column, str)
        expression = self._parse(condition) if isinstance(condition, str) else condition._expression
        return self._derive(Filter(expression, self._plan), "filter")

    where = filter

    def limit(self, num: int) -> Self:
        expect(num, "num", int)
        return self._derive(limit(num, self._plan), "limit")

    def offset(self, num: int) -> Self:
        expect(num, "num", int)
        return self._derive(Offset(num, self._plan), "offset")

    def distinct(self) -> Self:
        return self._deduplicate(None, "distinct")

    def dropDuplicates(self, subset: Iterable[str] | None = None) -> Self:
        if subset is None:
            return self._deduplicate(None, "dropDuplicates")
        if isinstance(subset, str) or not isinstance(subset, Iterable):
            expect(subset, "subset", list, tuple)
        names = list(subset)
        for name in names:
            expect(name, "subset", str)
        return self._deduplicate(names, "dropDuplicates")

    drop_duplicates = dropDuplicates

    def _deduplicate(self, names: Sequence[str] | None, operation: str) -> Self:
        def build(scope: Scope, child: LogicalPlan) -> LogicalPlan:
            keys = scope.columns if names is None else [key for name in names for key in scope.require(name)]
            return Deduplicate(tuple(dict.fromkeys(keys)), child)

        return self._derive_from_schema(operation, build)

    # Order

    def orderBy(self, *cols: Any, ascending: Any = True) -> Self:
        return self._sorted(cols, ascending, "orderBy", is_global=True)

    sort = orderBy

    def sortWithinPartitions(self, *cols: Any, ascending: Any = True) -> Self:
        return self._sorted(cols, ascending, "sortWithinPartitions", is_global=False)

    def _sorted(self, cols: Sequence[Any], ascending: Any, operation: str, *, is_global: bool) -> Self:
        if not cols:
            raise PySparkValueError("CANNOT_BE_EMPTY", f"{operation} needs a column to sort by.")
        expect(ascending, "ascending", bool, int, list)
        keys = [self._sort_key(column) for column in unpacked(cols)]
        directions = ascending if isinstance(ascending, list) else [ascending] * len(keys)
        order = sort_orders(
            (key if up else key.desc())._expression for key, up in zip(keys, directions, strict=False)
        )
        return self._derive(
            Sort(tuple(key.map_children(as_ordinal) for key in order), is_global, self._plan), operation
        )

    def _sort_key(self, column: ColumnOrName | int) -> Column:
        if not isinstance(column, int):
            return Column(name_or_column(column))
        if column == 0:
            raise PySparkIndexError("ZERO_INDEX", "Columns are counted from 1 here.")
        return self._column(column - 1) if column > 0 else self._column(-column - 1).desc()

    # Partitions

    def coalesce(self, numPartitions: int) -> Self:
        expect(numPartitions, "numPartitions", int)
        return self._derive(Repartition(numPartitions, False, self._plan), "coalesce")

    def repartition(self, numPartitions: int | ColumnOrName, *cols: Any) -> Self:
        count, keys = _count_and_keys(numPartitions, cols)
        if count is not None and not keys:
            return self._derive(Repartition(count, True, self._plan), "repartition")
        expressions = names_or_columns(keys)
        if any(isinstance(key, SortOrder) for key in expressions):
            raise IllegalArgumentException(
                None, "repartition hashes its keys.", hint="To sort, use repartitionByRange."
            )
        return self._derive(RepartitionByExpression(expressions, self._plan, count), "repartition")

    def repartitionByRange(self, numPartitions: int | ColumnOrName, *cols: Any) -> Self:
        count, keys = _count_and_keys(numPartitions, cols)
        if not keys:
            raise PySparkValueError("CANNOT_BE_EMPTY", "repartitionByRange needs a column.")
        order = sort_orders(names_or_columns(keys))
        return self._derive(RepartitionByExpression(order, self._plan, count), "repartitionByRange")

    # Samples

    def sample(self, withReplacement: Any = None, fraction: Any = None, seed: Any = None) -> Self:
        if isinstance(withReplacement, float):  # sample(0.5) or sample(0.5, 42)
            withReplacement, fraction, seed = False, withReplacement, seed if fraction is None else fraction
        if not (isinstance(withReplacement, bool | None) and isinstance(fraction, float)):
            message = "sample takes a fraction that is a float, such as 1.0, with an optional bool before it."
            raise PySparkTypeError("NOT_EXPECTED_TYPE", message)
        if fraction < 0 or (fraction > 1 and not withReplacement):
            raise IllegalArgumentException(None, f"The fraction {fraction} is not between 0 and 1.")
        return self._derive(
            Sample(
                0.0, fraction, bool(withReplacement), new_seed() if seed is None else int(seed), self._plan
            ),
            "sample",
        )

    def randomSplit(self, weights: Sequence[float], seed: int | None = None) -> list[Self]:
        if any(weight < 0 for weight in weights):
            raise PySparkValueError("VALUE_NOT_POSITIVE", "No weight can be negative.")
        total, shared_seed = sum(weights), new_seed() if seed is None else int(seed)
        if not total:
            raise IllegalArgumentException(None, "The weights must add up to more than 0.")

        def split(lower: float, upper: float) -> Any:
            # Each split reads the input again and draws the same numbers, so the order must be fixed.
            def build(scope: Scope, child: LogicalPlan) -> LogicalPlan:
                order = sort_orders(column for column in scope.columns if is_orderable(column.data_type))
                return Sample(lower, upper, False, shared_seed, Sort(order, False, child) if order else child)

            return self._derive_from_schema("randomSplit", build)

        return [split(*bounds) for bounds in pairwise(accumulate((w / total for w in weights), initial=0.0))]


def _count_and_keys(first: int | ColumnOrName, rest: Sequence[Any]) -> tuple[int | None, Sequence[Any]]:
    expect(first, "numPartitions", Column, int, str)
    return (first, rest) if isinstance(first, int) else (None, (first, *rest))
