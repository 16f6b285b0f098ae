"""Aggregates in Spark's phases: rows update a buffer, buffers merge, and the last gives the result."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar
from typing import Literal as OneOf

import polars as pl

from simulator.functions.evaluate import Evaluator, evaluate, fold, matching
from simulator.functions.nested import elements_of, keep_where
from simulator.functions.packed_keys import WORTH_PACKING, Key, packed
from simulator.functions.registry import lookup
from simulator.functions.scope import Scope, stretch
from simulator.plan import types as t
from simulator.plan.compound import AggregateExpression
from simulator.plan.expressions import Call, Expression, Literal
from simulator.plan.rows import PARTITION

_TOTAL, _LENGTH = pl.col("x").list.sum(), pl.col("x").list.len().alias("length")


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

    def without_rows(self) -> Reduce:
        return Reduce(self.how, *[column.clear() for column in self.columns])

    def of_parts(self, parts: Sequence[pl.Series]) -> Reduce:
        """What gives the same for all the rows, from what this gave for each batch of them."""
        if self.adds_doubles:
            return Reduce(elements_of, pl.concat(parts))
        if self.how in ("count", "sum"):
            return Reduce("sum", pl.concat([part.cast(pl.Int128) for part in parts]))
        return Reduce(self.how, pl.concat(parts))


class Aggregate:
    """An aggregate function, for one call. Register a subclass with `spark_function(kind="aggregate")`.

    `update` takes the function's arguments and `merge` the columns of `buffer`. Both say what to reduce, and
    `settle` makes the reduced columns into a buffer.
    """

    object_buffer: ClassVar[bool] = False
    in_batches = False  # Whether it only counts, adds or compares values, and so need not see all at once.
    update: Callable[..., list[Reduce]]
    merge: Callable[..., list[Reduce]]

    def __init__(self, call: Call) -> None:
        self.call, self.input_type = call, call.args[0].data_type if call.args else t.NULL
        self.kept = pl.Series([True])  # The rows that pass the FILTER. In the others, each argument is null.
        self.height, self.merging, self.has_all_rows = 0, False, True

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


def function_of(expression: AggregateExpression) -> Aggregate:
    call = expression.call.function.replacement(expression.call)
    assert isinstance(call, Call)
    function: Aggregate = call.function.body(call)
    return function


def start(
    frame: pl.DataFrame, expression: AggregateExpression, has_all_rows: bool = True
) -> tuple[Aggregate, list[Reduce]]:
    """The aggregate, and what it needs reduced from this frame's rows or buffers."""
    function = function_of(expression)
    call, function.has_all_rows = function.call, has_all_rows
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
    groups, reduced = group_rows(keys, reductions)
    return groups, with_doubles_added(reductions, reduced)


def group_rows(keys: pl.DataFrame, reductions: Sequence[Reduce]) -> tuple[pl.DataFrame, list[pl.Series]]:
    """The same, with doubles still in lists."""
    if keys.height >= WORTH_PACKING:
        first = keys.to_series()
        if keys.width > 1 and first.name == PARTITION and first.min() == first.max():
            groups, reduced = group_rows(keys[:, 1:], reductions)
            return groups.insert_column(0, first.head(groups.height)), reduced
        if not reductions and (numbers := packed([Key(column) for column in keys])) is not None:
            return keys[numbers.arg_unique()], []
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
    return pl.DataFrame(grouped[: keys.width]), grouped[keys.width :]


def with_doubles_added(reductions: Sequence[Reduce], reduced: Sequence[pl.Series]) -> list[pl.Series]:
    return [_added_in_order(c) if r.adds_doubles else c for r, c in zip(reductions, reduced, strict=True)]


def _added_in_order(lists: pl.Series) -> pl.Series:
    """From first to last, as Spark adds doubles. Polars adds a list so, but a group more exactly."""
    total, lengths = lists.to_frame("x").select_seq(_TOTAL, _LENGTH).get_columns()
    return keep_where(total.zip_with(total != 0, pl.Series([0.0])), lengths > 0)  # Never -0.0.


def finish(function: Aggregate, reduced: Sequence[pl.Series], final: bool) -> list[pl.Series]:
    """The buffer, or if `final` the result."""
    slots = zip(function.settle(*reduced), function.buffer, strict=True)
    buffer = [column.cast(t.polars_type(data_type)) for column, (_, data_type) in slots]
    return [function.result(*buffer).cast(t.polars_type(function.call.data_type))] if final else buffer


def for_no_rows(reduction: Reduce, reduced: pl.Series) -> pl.Series:
    """Fills in what a group without rows gives."""
    if reduction.how == "list":
        return reduced.fill_null(pl.lit([], reduced.dtype))
    return reduced.fill_null(0) if reduction.how == "count" else reduced
