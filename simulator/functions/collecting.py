"""Aggregates that keep the values themselves. Spark holds them in a JVM object, which plans show as `buf`."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from simulator.errors import NotSimulated
from simulator.functions import nested
from simulator.functions.aggregates import AGGREGATE, NEVER_NULL
from simulator.functions.aggregation import Aggregate, Reduce
from simulator.functions.coercion import check_orderable, is_orderable, type_mismatch
from simulator.functions.evaluate import fold
from simulator.functions.hashing import murmur3
from simulator.functions.parameters import ANY, Constant, one_of
from simulator.functions.registry import spark_function
from simulator.functions.resolve import wrong_argument_count
from simulator.functions.sorting import sort_rows
from simulator.plan import types as t
from simulator.plan.expressions import Attribute, Call, Expression, Literal, SortOrder
from simulator.plan.rows import PARTITION


class Collecting(Aggregate):
    """Its buffer is the list of the values that are not null."""

    object_buffer = True

    @property
    def buffer(self) -> list[tuple[str, t.DataType]]:
        return [("buf", t.ArrayType(self.input_type))]

    def update(self, value: pl.Series) -> list[Reduce]:
        return [Reduce("list", value)]

    def merge(self, buffer: pl.Series) -> list[Reduce]:
        return [Reduce("list", buffer)]

    def settle(self, *reduced: pl.Series) -> Sequence[pl.Series]:
        return [reduced[0].list.eval(nested.elements_of(pl.element())) if self.merging else reduced[0]]


_ARRAY: dict[str, Any] = NEVER_NULL | {"returns": lambda call: t.ArrayType(call.args[0].data_type, False)}


@spark_function(
    name="collect_list",
    aliases=["array_agg"],
    shown="collect_list({0}, 0, 0, true)",
    named="collect_list({0})",
    **_ARRAY,
)
class CollectList(Collecting):
    """The values that are not null, in the order in which they arrive."""


def _without_maps(call: Call) -> Call:
    if not is_orderable(call.args[0].data_type):
        raise type_mismatch(call, "UNSUPPORTED_INPUT_TYPE", "maps cannot be compared")
    return call


def _hash_codes(values: pl.Series, data_type: t.DataType) -> pl.Series:
    """The JVM's hash code, unsigned. Decimals and nested values get 0, so their order is not Spark's."""
    if data_type == t.STRING:
        return murmur3([values], [data_type]).reinterpret(signed=False)
    if data_type == t.BOOLEAN:
        return (1237 - 6 * values.cast(pl.UInt32)).cast(pl.UInt32)
    if values.dtype.is_nested() or isinstance(data_type, t.DecimalType | t.BinaryType | t.NullType):
        return pl.zeros(len(values), pl.UInt32, eager=True)
    number = values.to_physical()
    if number.dtype.is_float():
        number = number.reinterpret(dtype=pl.Int64 if data_type == t.DOUBLE else pl.Int32)
    wide = number.cast(pl.Int64)
    folded = (wide ^ (wide // (1 << 32))).cast(pl.UInt32, wrap_numerical=True)
    return number.cast(pl.Int32, strict=False).reinterpret(signed=False).fill_null(folded)


@spark_function(
    name="collect_set",
    prepare=_without_maps,
    shown="collect_set({0}, 0, 0, true)",
    named="collect_set({0})",
    **_ARRAY,
)
class CollectSet(Collecting):
    """The distinct values that are not null. Spark promises no order, and gives that of Scala's hash set."""

    def settle(self, *reduced: pl.Series) -> Sequence[pl.Series]:
        return [super().settle(*reduced)[0].list.unique(maintain_order=True)]

    def result(self, *buffer: pl.Series) -> pl.Series:
        values, sizes = nested.elements_of(buffer[0]), buffer[0].list.len()
        rows, codes = nested.origins(sizes), _hash_codes(values, self.input_type)
        spread = codes ^ (codes // (1 << 16))
        # The table starts with 16 buckets, and doubles when it is three quarters full.
        doublings = 32 - (sizes // 12).cast(pl.UInt32).bitwise_leading_zeros()
        bucket = spread % (16 * 2**doublings).cast(pl.UInt32).gather(rows)
        table = pl.DataFrame(
            {"row": rows, "bucket": bucket, "code": spread.reinterpret(signed=True), "value": values}
        )
        return nested.regroup(table.sort("row", "bucket", "code", maintain_order=True)["value"], sizes)


def _with_delimiter_and_order(call: Call) -> Call:
    """The keys of WITHIN GROUP come as sort orders. Their directions become the call's detail."""
    value, delimiter = (*call.args, Literal(None, t.STRING))[:2]
    if value.data_type == t.BinaryType():
        raise NotSimulated(f"{call.function.spelling} of binary values", "Cast them to strings.")
    order = [key for key in call.args[2:] if isinstance(key, SortOrder)]
    if len(order) < len(call.args[2:]):
        raise wrong_argument_count(call.function, "1 or 2", len(call.args))
    directions = tuple((key.ascending, key.nulls_first) for key in order)
    return call.copy(args=(value, delimiter, *(key.child for key in order)), detail=directions)


def _order_of(call: Call, keys: Sequence[Expression]) -> list[SortOrder]:
    directions = call.detail if isinstance(call.detail, tuple) else ()  # A type error comes before them.
    return [SortOrder(key, *direction) for key, direction in zip(keys, directions, strict=False)]


def _listagg_text(call: Call) -> str:
    parts = [*call.args[:2], *_order_of(call, call.args[2:])]
    return f"{call.function.spelling}({', '.join(map(str, parts))}, 0, 0)"


def _listagg_name(call: Call) -> str:
    order = ", ".join(key.sql for key in _order_of(call, call.args[2:]))
    within = f" WITHIN GROUP (ORDER BY {order})" if order else ""
    return f"{call.function.spelling}({', '.join(arg.sql for arg in call.args[:2])}){within}"


@spark_function(
    one_of(t.STRING, t.BinaryType),
    Constant(t.STRING, required=True),
    ANY,
    name="listagg",
    aliases=["string_agg"],
    prepare=_with_delimiter_and_order,
    shown=_listagg_text,
    named=_listagg_name,
    **AGGREGATE,
)
class ListAgg(Collecting):
    """The values that are not null, joined into one string. SQL's WITHIN GROUP (ORDER BY ...) sorts them."""

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        value, _, *keys = call.args
        self.columns = [Attribute("", arg.data_type, True, i) for i, arg in enumerate([value, *keys])]
        self.input_type = t.StructType([t.StructField(c.key, c.data_type) for c in self.columns])

    def update(self, value: pl.Series, delimiter: str | None = None, *order: pl.Series) -> list[Reduce]:
        rows = pl.DataFrame({c.key: values for c, values in zip(self.columns, [value, *order], strict=True)})
        return super().update(nested.keep_where(rows.to_struct(), value.is_not_null()))

    def result(self, *buffer: pl.Series) -> pl.Series:
        sizes, (value, *keys) = buffer[0].list.len(), self.columns
        rows = nested.elements_of(buffer[0]).struct.unnest()
        if keys:  # Each group is sorted as a partition would be.
            rows = rows.with_columns(nested.origins(sizes).alias(PARTITION))
            rows = sort_rows(rows, _order_of(self.call, keys))
        joined = nested.regroup(rows[value.key], sizes).list.join(self.constant(1) or "")
        return nested.keep_where(joined, sizes > 0)


def _breaks_ties(call: Call) -> bool:
    return call.args[1].foldable and bool(fold(call.args[1]).value)


@spark_function(
    ANY,
    Constant(t.BOOLEAN, required=True),
    name="mode",
    prepare=check_orderable,
    shown=lambda call: f"mode({call.args[0]}, 0, 0{', Some(true)' * _breaks_ties(call)})",
    named=lambda call: (
        "mode() WITHIN GROUP (ORDER BY {} DESC)" if _breaks_ties(call) else "mode({})"
    ).format(call.args[0].sql),
    **AGGREGATE,
)
class Mode(Collecting):
    """The most frequent value. Of several, the smallest if `deterministic`, and else any."""

    def update(self, value: pl.Series, deterministic: bool = False) -> list[Reduce]:
        return super().update(value)

    def result(self, *buffer: pl.Series) -> pl.Series:
        tied = buffer[0].list.eval(pl.element().mode().sort())
        if _breaks_ties(self.call):
            return tied.list.first()
        # Spark takes the first in its hash table, whose 64 slots are enough for most groups.
        codes = _hash_codes(nested.elements_of(tied), self.input_type).reinterpret(signed=True)
        slots = nested.regroup(murmur3([codes], [t.INT], seed=0) % 64, tied.list.len())
        return tied.list.get(slots.list.arg_min())
