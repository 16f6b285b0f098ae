"""Functions that make rows. Each one gives an array of structs, and `generate` turns those into rows."""

import polars as pl

from simulator.functions.coercion import type_mismatch
from simulator.functions.collections import entry_type
from simulator.functions.elements import Slots, array_type
from simulator.functions.evaluate import evaluate, fold
from simulator.functions.nested import elements_of, keep_where
from simulator.functions.parameters import ANY, ARRAY, Accepts, Constant
from simulator.functions.registry import spark_function
from simulator.plan.expressions import Call
from simulator.plan.types import INT, NULL, ArrayType, MapType, StructField, StructType, polars_type

type Generated = tuple[pl.Series, list[pl.Series]]  # How many rows each input row gives, and their columns.

_COLLECTION = Accepts((ArrayType, MapType))


def generated_schema(call: Call) -> StructType:
    assert isinstance(call.data_type, ArrayType) and isinstance(call.data_type.elementType, StructType)
    return call.data_type.elementType


def generate(frame: pl.DataFrame, call: Call, outer: bool) -> tuple[pl.Series, list[pl.Series]]:
    """The input row of each new row, and the new columns. With `outer`, every input row gives one."""
    counts, columns = call.function.body(*evaluate(frame, call.args), call=call)
    columns = [c.cast(polars_type(f.dataType)) for c, f in zip(columns, generated_schema(call), strict=True)]
    made = Slots(counts.fill_null(0))
    if not outer or (made.lengths > 0).all():
        return made.rows, columns
    padded = Slots(made.lengths.clip(1))
    sources = keep_where(
        made.starts.gather(padded.rows) + padded.positions, made.lengths.gather(padded.rows) > 0
    )
    return padded.rows, [column.gather(sources) for column in columns]


def rows_of(*fields: StructField) -> ArrayType:
    return ArrayType(StructType(list(fields)), False)


def _exploded(call: Call) -> list[StructField]:
    if isinstance(held := call.args[0].data_type, MapType):
        return entry_type(held).fields
    return [StructField("col", array_type(call).elementType, array_type(call).containsNull)]


@spark_function(_COLLECTION, kind="generator", returns=lambda call: rows_of(*_exploded(call)))
def explode(collection: pl.Series, *, call: Call) -> Generated:
    """A row for each element or entry. `explode_outer` also keeps a row that has none."""
    values = elements_of(collection)
    is_map = isinstance(call.args[0].data_type, MapType)
    return collection.list.len(), values.struct.unnest().get_columns() if is_map else [values]


@spark_function(
    _COLLECTION,
    kind="generator",
    returns=lambda call: rows_of(StructField("pos", INT, False), *_exploded(call)),
)
def posexplode(collection: pl.Series, *, call: Call) -> Generated:
    """`explode`, with each element's position from 0. There is also `posexplode_outer`."""
    counts, columns = explode(collection, call=call)
    return counts, [Slots(counts).positions, *columns]


def _inlined(call: Call) -> ArrayType:
    array = array_type(call)
    if not isinstance(struct := array.elementType, StructType):
        raise type_mismatch(call, "UNEXPECTED_INPUT_TYPE", "it needs an array of structs")
    return rows_of(*(struct.toNullable() if array.containsNull else struct))


@spark_function(ARRAY, kind="generator", returns=_inlined)
def inline(structs: pl.Series, *, call: Call) -> Generated:
    """A row for each struct of an array, with a column for each field. There is also `inline_outer`."""
    return structs.list.len(), elements_of(structs).struct.unnest().get_columns()


def _stack_width(call: Call) -> int:
    rows = fold(call.args[0]).value
    if rows is None or rows < 1:
        raise type_mismatch(call, "VALUE_OUT_OF_RANGE", "the number of rows must be positive")
    return int(-(-(len(call.args) - 1) // rows))


def _stacked(call: Call) -> ArrayType:
    width, fields = _stack_width(call), []
    for position in range(width):
        types = [arg.data_type for arg in call.args[1 + position :: width] if arg.data_type != NULL] or [NULL]
        if len({data_type.toNullable() for data_type in types}) > 1:
            problem = (
                f"column {position} would hold {' and '.join(dict.fromkeys(kind.sql for kind in types))}"
            )
            raise type_mismatch(call, "STACK_COLUMN_DIFF_TYPES", problem)
        fields.append(StructField(f"col{position}", types[0]))
    return rows_of(*fields)


@spark_function(Constant(INT, required=True), ANY, kind="generator", returns=_stacked)
def stack(rows: pl.Series, first: pl.Series, *others: pl.Series, call: Call) -> Generated:
    """Deals the other arguments into this many rows."""
    width, values, slots = _stack_width(call), (first, *others), Slots(rows)
    place = slots.positions.cast(pl.Int64) * len(rows) + slots.rows
    columns = []
    for position, field in enumerate(generated_schema(call)):
        column = pl.concat([value.cast(polars_type(field.dataType)) for value in values[position::width]])
        columns.append(column.gather(keep_where(place, place < len(column))))
    return rows, columns
