"""Aggregates in Spark's phases: rows update a buffer, buffers merge, and the last gives the result."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar
from typing import Literal as OneOf

import polars as pl

from simulator.functions.evaluate import Evaluator, evaluate, fold, matching
from simulator.functions.nested import keep_where
from simulator.functions.packed_keys import WORTH_PACKING, Key, packed
from simulator.functions.registry import lookup
from simulator.functions.scope import Scope, stretch
from simulator.plan import types as t
from simulator.plan.compound import AggregateExpression
from simulator.plan.expressions import Call, Expression, Literal
from simulator.plan.rows import PARTITION
from simulator.plan.slices import SLICE_ROWS

# How to go on from a result, given it in front of more rows.
_RESUMABLE: dict[object, OneOf["sum", "min", "max"]] = {
    "count": "sum",
    "sum": "sum",
    "min": "min",
    "max": "max",
}


class Reduce:
    """One value for each group, from columns of the rows. Windows have quick ways to compute the named kinds.

    `count` counts the values that are not null, and `list` lists them in order. `sum`, `min` and `max` are
    null without any. A function gets the group's values of each column.
    """

    def __init__(
        self, how: OneOf["count", "sum", "min", "max", "list"] | Callable[..., pl.Expr], *columns: pl.Series
    ) -> None:
        self.how, self.columns = how, columns

    @property
    def adds_doubles(self) -> bool:
        return self.how == "sum" and self.columns[0].dtype.is_float()

    def over_group(self, names: Sequence[str]) -> pl.Expr:
        if callable(self.how):
            return self.how(*map(pl.col, names))
        values, column = self.columns[0], pl.col(names[0])
        present = column.drop_nulls() if values.has_nulls() else column
        match self.how:
            case "count":
                return column.count() if values.has_nulls() else pl.len()
            case "list":
                return present
            case "min":
                return column.min()
            case "max":
                return column.nan_max() if values.dtype.is_float() else column.max()
            case "sum" if self.adds_doubles:
                return present  # For `_added_in_order`.
        return pl.when(column.count() > 0).then(column.sum()) if values.has_nulls() else column.sum()


class Aggregate:
    """An aggregate function, for one call. Register a subclass with `spark_function(kind="aggregate")`.

    `update` takes the function's arguments and `merge` the columns of `buffer`. Both say what to reduce, and
    `settle` makes the reduced columns into a buffer.
    """

    object_buffer: ClassVar[bool] = False
    update: Callable[..., list[Reduce]]
    merge: Callable[..., list[Reduce]]

    def __init__(self, call: Call) -> None:
        self.call, self.input_type = call, call.args[0].data_type if call.args else t.NULL
        self.kept = pl.Series([True])  # The rows that pass the FILTER. In the others, each argument is null.
        self.height, self.merging = 0, False

    @property
    def buffer(self) -> list[tuple[str, t.DataType]]:
        return [(self.call.name, self.call.data_type)]

    def constant(self, position: int) -> Any:
        return fold(self.call.args[position]).value

    def settle(self, *reduced: pl.Series) -> Sequence[pl.Series]:
        return reduced

    def result(self, *buffer: pl.Series) -> pl.Series:
        return buffer[0]

    def scope(self, *columns: pl.Series) -> Scope:
        return Scope(self.call, columns, len(columns[0]), Evaluator(pl.DataFrame()))


def start(frame: pl.DataFrame, expression: AggregateExpression) -> tuple[Aggregate, list[Reduce]]:
    """The aggregate, and what it needs reduced from this frame's rows or buffers."""
    call = expression.call.function.replacement(expression.call)
    assert isinstance(call, Call)
    function: Aggregate = call.function.body(call)
    function.height, function.merging = frame.height, expression.mode in ("PartialMerge", "Final")
    if function.merging:
        return function, function.merge(*[frame[slot.key] for slot in expression.buffer])
    if expression.filter is not None:
        function.kept = matching(frame, expression.filter)

    def argument(position: int, arg: Expression) -> Any:
        if call.function.parameter(position).is_constant:
            return fold(arg).value
        if expression.filter is not None:
            arg = Call(lookup("if"), (expression.filter, arg, Literal(None, arg.data_type)), arg.data_type)
        return evaluate(frame, [arg])[0]

    return function, function.update(*[argument(*pair) for pair in enumerate(call.args)])


def reduce_groups(keys: pl.DataFrame, reductions: Sequence[Reduce]) -> tuple[pl.DataFrame, list[pl.Series]]:
    """The distinct keys, in order of first appearance, and each reduction for them."""
    if keys.height < WORTH_PACKING:
        return _reduce(keys, reductions)
    if (
        keys.width > 1
        and (first := keys.to_series()).dtype.is_integer()
        and first.min() == first.max()
        and not first.has_nulls()
    ):
        groups, reduced = reduce_groups(keys[:, 1:], reductions)  # All rows are in one partition.
        return groups.insert_column(0, first.head(groups.height)), reduced
    if not reductions and (numbers := packed([Key(column) for column in keys])) is not None:
        return keys[numbers.arg_unique()], []
    if all(r.how in _RESUMABLE for r in reductions) and any(r.adds_doubles for r in reductions):
        return _reduce_in_slices(keys, reductions)
    return _reduce(keys, reductions)


def _reduce_in_slices(
    keys: pl.DataFrame, reductions: Sequence[Reduce]
) -> tuple[pl.DataFrame, list[pl.Series]]:
    """Each slice goes on from the results so far, so doubles are still added in the order of the rows."""
    hows = [_RESUMABLE[reduction.how] for reduction in reductions]
    inputs = [
        stretch(r.columns[0].is_not_null().cast(pl.UInt32) if r.how == "count" else r.columns[0], keys.height)
        for r in reductions
    ]
    groups, reduced, start = keys.clear(), [values.clear() for values in inputs], 0
    while start < keys.height:
        rows = max(SLICE_ROWS, 20 * groups.height)  # Carrying many groups along must stay cheap.
        resumed = [
            Reduce(how, pl.concat([so_far, values.slice(start, rows)], rechunk=True))
            for how, so_far, values in zip(hows, reduced, inputs, strict=True)
        ]
        groups, reduced = _reduce(pl.concat([groups, keys.slice(start, rows)], rechunk=True), resumed)
        start += rows
    return groups, reduced


def _reduce(keys: pl.DataFrame, reductions: Sequence[Reduce]) -> tuple[pl.DataFrame, list[pl.Series]]:
    columns: dict[str, pl.Series] = {}
    wanted = []
    for i, reduction in enumerate(reductions):
        names = [f"input {i}.{j}" for j in range(len(reduction.columns))]
        columns.update(zip(names, reduction.columns, strict=True))
        wanted.append(reduction.over_group(names).alias(f"reduced {i}"))
    if keys.width == 1 and keys.to_series().is_sorted():  # Then polars takes slices, and needs no hash table.
        keys = keys.to_series().set_sorted().to_frame()
    rows = keys.hstack([stretch(column, keys.height).alias(name) for name, column in columns.items()])
    grouped = rows.group_by(keys.columns, maintain_order=True).agg(wanted).get_columns()
    pairs = zip(reductions, grouped[keys.width :], strict=True)
    return pl.DataFrame(grouped[: keys.width]), [
        _added_in_order(c) if r.adds_doubles else c for r, c in pairs
    ]


def _added_in_order(lists: pl.Series) -> pl.Series:
    """As Spark adds doubles. Polars' own sum is more exact, and so would differ in the last digits."""
    lengths = lists.list.len() if len(lists) > 5_000 else None
    if lengths is None or (longest := lengths.top_k(1).item()) > 100:
        return lists.list.agg(pl.element().cum_sum().last())
    total = pl.zeros(len(lists), eager=True)  # Many short lists are added sooner place by place.
    for place in range(longest):
        total += lists.list.get(place, null_on_oob=True).fill_null(0.0)
    return keep_where(total, lengths > 0)


def finish(function: Aggregate, reduced: Sequence[pl.Series], final: bool) -> list[pl.Series]:
    """The buffer, or if `final` the result."""
    slots = zip(function.settle(*reduced), function.buffer, strict=True)
    buffer = [column.cast(t.polars_type(data_type)) for column, (_, data_type) in slots]
    return [function.result(*buffer).cast(t.polars_type(function.call.data_type))] if final else buffer


def aggregate(
    frame: pl.DataFrame,
    keys: list[str],
    aggregates: Sequence[AggregateExpression],
    every_partition: Sequence[int] | None = None,
) -> pl.DataFrame:
    """The keys, then each aggregate's buffer or result. `every_partition` get a row even if empty."""
    started = [start(frame, expression) for expression in aggregates]
    reductions = [reduction for _, wanted in started for reduction in wanted]
    groups, reduced = reduce_groups(pl.DataFrame([frame[key] for key in keys]), reductions)
    if every_partition is not None and len(every_partition) > groups.height:
        places = {partition: place for place, partition in enumerate(groups[PARTITION])}
        rows = pl.Series([places.get(partition) for partition in every_partition], dtype=pl.UInt32)
        groups = pl.DataFrame({PARTITION: pl.Series(every_partition, dtype=pl.UInt32)})
        reduced = [for_no_rows(r, column.gather(rows)) for r, column in zip(reductions, reduced, strict=True)]
    columns, remaining = {column.name: column for column in groups.get_columns()}, iter(reduced)
    for expression, (function, wanted) in zip(aggregates, started, strict=True):
        final = expression.mode in ("Final", "Complete")
        names = [expression.result.key] if final else [slot.key for slot in expression.buffer]
        columns.update(zip(names, finish(function, [next(remaining) for _ in wanted], final), strict=True))
    return pl.DataFrame(columns)


def for_no_rows(reduction: Reduce, reduced: pl.Series) -> pl.Series:
    """Fills in what a group without rows gives."""
    if reduction.how == "list":
        return reduced.fill_null(pl.lit([], reduced.dtype))
    return reduced.fill_null(0) if reduction.how == "count" else reduced
