"""The elements of a column of arrays or maps as one flat column, for their functions to work on."""

from collections.abc import Sequence
from functools import cached_property

import polars as pl

from simulator.errors import SparkRuntimeException
from simulator.functions.nested import elements_of, keep_where, origins, regroup
from simulator.functions.scope import Scope, Values
from simulator.options import current_limits
from simulator.plan.expressions import Call
from simulator.plan.types import ArrayType, MapType


def array_type(call: Call, position: int = 0) -> ArrayType:
    data_type = call.args[position].data_type
    assert isinstance(data_type, ArrayType)
    return data_type


def map_type(call: Call, position: int = 0) -> MapType:
    data_type = call.args[position].data_type
    assert isinstance(data_type, MapType)
    return data_type


def within_memory(sizes: pl.Series, limit: str = "rows") -> pl.Series:
    """Spark builds one row's value at a time. Here all the rows' values exist at once."""
    current_limits.get().check(limit, int(sizes.cast(pl.Float64).sum()))
    return sizes


class Slots:
    """The places in lists of these lengths."""

    def __init__(self, lengths: pl.Series) -> None:
        self.lengths = lengths

    @cached_property
    def rows(self) -> pl.Series:
        return origins(self.lengths)

    @cached_property
    def starts(self) -> pl.Series:
        sizes = self.lengths.fill_null(0).cast(pl.Int64)
        return sizes.cum_sum() - sizes

    @cached_property
    def positions(self) -> pl.Series:
        return (pl.int_range(len(self.rows), eager=True) - self.starts.gather(self.rows)).cast(pl.Int32)

    def regroup(self, values: pl.Series) -> pl.Series:
        return regroup(values, self.lengths)

    def count(self, chosen: pl.Series) -> pl.Series:
        """How many are chosen in each list."""
        before = pl.concat([pl.Series([0]), chosen.fill_null(False).cast(pl.Int64).cum_sum()])
        return before.gather(self.starts + self.lengths) - before.gather(self.starts)

    def any(self, chosen: pl.Series) -> pl.Series:
        return self.count(chosen) > 0


class Elements(Slots):
    def __init__(self, lists: Values, scope: Scope) -> None:
        self.lists = scope.series(lists)
        self.values = elements_of(self.lists)
        super().__init__(self.lists.list.len())

    def kept(self, chosen: pl.Series) -> pl.Series:
        return regroup(self.values.filter(chosen), self.count(chosen))

    def at(self, rows: pl.Series, positions: pl.Series) -> pl.Series:
        """Null where that row has no such position."""
        inside = (positions >= 0) & (positions < self.lengths.gather(rows))
        return self.values.gather(keep_where(self.starts.gather(rows) + positions, inside))

    def index_in(self, own: pl.Series, other: Elements, theirs: pl.Series) -> pl.Series:
        """For each of `own`, where an equal one of `theirs` is in the same row. Null equals null."""
        wanted = pl.DataFrame({"row": self.rows, "value": own})
        held = pl.DataFrame({"row": other.rows, "value": theirs}).with_row_index().unique(["row", "value"])
        return wanted.join(held, on=["row", "value"], how="left", nulls_equal=True, maintain_order="left")[
            "index"
        ]


def first_of_each(rows: pl.Series, values: pl.Series) -> pl.Series:
    """Whether each value is the first like it in its row."""
    pairs = pl.DataFrame({"row": rows, "value": values})
    return pairs.select(pl.struct("row", "value").is_first_distinct()).to_series()


def zipped(arrays: Sequence[Elements]) -> tuple[Slots, list[pl.Series]]:
    """Side by side, the shorter ones padded with nulls."""
    slots = Slots(pl.DataFrame({str(i): array.lengths for i, array in enumerate(arrays)}).max_horizontal())
    return slots, [array.at(slots.rows, slots.positions) for array in arrays]


def entries(keys: pl.Series, values: pl.Series) -> pl.Series:
    return pl.DataFrame({"key": keys, "value": values}).to_struct()


def checked_map(slots: Slots, keys: pl.Series, values: pl.Series, scope: Scope) -> pl.Series:
    """Fails the rows that would have a null key, or a key twice."""
    if keys.has_nulls():
        error = SparkRuntimeException("NULL_MAP_KEY", "A map's key cannot be null.", sqlstate="2200E")
        scope.fail(slots.any(keys.is_null()), lambda *_: error)
    repeated = ~first_of_each(slots.rows, keys)
    if repeated.any():
        message = f"A map would have the key {keys.filter(repeated).first()!s} twice."
        scope.fail(
            slots.any(repeated),
            lambda *_: SparkRuntimeException("DUPLICATED_MAP_KEY", message, sqlstate="23505"),
        )
    return slots.regroup(entries(keys, values))


def index_of_zero(*_: object) -> Exception:
    message = "There is no index 0: the first element is 1, and the last is -1."
    return SparkRuntimeException("INVALID_INDEX_OF_ZERO", message, sqlstate="22003")


def element_from_one(lists: pl.Expr, index: pl.Expr, scope: Scope) -> pl.Expr:
    """Counting from 1, or from the end if the index is negative. Null past the end."""
    scope.fail(index == 0, index_of_zero)
    return lists.list.get(index - (index > 0).cast(pl.Int32), null_on_oob=True)
