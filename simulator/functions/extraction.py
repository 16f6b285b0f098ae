"""Looking into a value: a struct's field, an array's element, a map's value, or its type."""

import polars as pl

from simulator.errors import ArrayIndexOutOfBoundsException
from simulator.functions import nested
from simulator.functions.casts import check_cast, display_text
from simulator.functions.coercion import type_mismatch
from simulator.functions.parameters import INTEGRAL
from simulator.functions.registry import spark_function, spark_rewrite
from simulator.functions.resolve import coerce_argument
from simulator.functions.scope import Scope, stretch
from simulator.plan import types as t
from simulator.plan.expressions import Call, Cast, Expression, Literal


def _field(call: Call) -> t.StructField:
    container = call.args[0].data_type
    struct = container.elementType if isinstance(container, t.ArrayType) else container
    assert isinstance(struct, t.StructType) and isinstance(call.detail, int)
    return struct.fields[call.detail]


def _field_type(call: Call) -> t.DataType:
    container, field = call.args[0].data_type, _field(call)
    if isinstance(container, t.ArrayType):
        return t.ArrayType(field.dataType, container.containsNull or field.nullable)
    return field.dataType


@spark_function(
    returns=_field_type,
    null=lambda call: (
        call.args[0].nullable or (isinstance(call.args[0].data_type, t.StructType) and _field(call).nullable)
    ),
    shown=lambda call: f"{call.args[0]}.{_field(call).name}",
    named=lambda call: f"{call.args[0].sql}.{_field(call).name}",
    on_series=True,
)
def getfield(container: pl.Series, *, scope: Scope) -> pl.Series:
    ordinal = scope.call.detail
    assert isinstance(ordinal, int)
    if isinstance(container.dtype, pl.Struct):
        return container.struct[ordinal]
    return container.list.eval(pl.element().struct[ordinal])


def _with_key(call: Call) -> Call:
    container, key = call.args
    if isinstance(container.data_type, t.MapType):
        return call.copy(args=(container, coerce_argument(call, 1, container.data_type.keyType)))
    if key.data_type == t.STRING:
        raise type_mismatch(call, "UNEXPECTED_INPUT_TYPE", "an array's index must be an integer")
    return call.copy(args=(container, coerce_argument(call, 1, INTEGRAL)))


def _item_can_be_null(call: Call) -> bool:
    container, key = call.args
    if not isinstance(container.data_type, t.ArrayType):
        return True
    match container, key:
        case Call("array", items), Literal(int(index)) if 0 <= index < len(items):
            return items[index].nullable
    if key.foldable:
        return True
    return not call.settings.ansi or container.nullable or key.nullable or container.data_type.containsNull


def _bad_index(items: list[object], index: int) -> Exception:
    return ArrayIndexOutOfBoundsException(
        "INVALID_ARRAY_INDEX",
        f"There is no index {index} in an array of {len(items)} elements; the first is 0.",
        hint="get(array, index) gives NULL for an index that is out of range.",
        sqlstate="22003",
    )


@spark_function(
    prepare=_with_key,
    returns=lambda call: call.args[0].data_type.parts()[-1][1],
    null=_item_can_be_null,
    shown="{0}[{1}]",
    on_series=True,
)
def getitem(container: pl.Series, key: pl.Series, *, scope: Scope) -> pl.Series:
    container = stretch(container, scope.height)
    if isinstance(scope.types[0], t.MapType):
        return map_value(container, key)
    outside = (key < 0) | (key >= container.list.len())
    scope.fail_if_ansi(outside, _bad_index)
    return container.list.get(nested.keep_where(stretch(key, scope.height), ~outside), null_on_oob=True)


def map_value(maps: pl.Series, key: pl.Series) -> pl.Series:
    rows = nested.origins(maps.list.len())
    keys, values = nested.elements_of(maps).struct.unnest().get_columns()
    found = (keys == (key.gather(rows) if len(key) > 1 else key)).arg_true()
    return values.gather(rows.clear(len(maps)).scatter(rows.gather(found), found))


@spark_rewrite()
def typeof(value: Expression, *, call: Call) -> Expression:
    """The name of the value's type."""
    return Literal(value.data_type.simpleString(), t.STRING)


@spark_function(
    returns=t.STRING,
    null=False,
    null_intolerant=False,
    shown="toprettystring({0}, Some({zone}))",
    named="toprettystring({0})",
    on_series=True,
)
def toprettystring(value: pl.Series, *, scope: Scope) -> pl.Series:
    return display_text(value, scope.types[0], scope.settings)


def _define_cast(data_type: t.DataType, name: str) -> None:
    def convert(value: Expression, *, call: Call) -> Expression:
        check_cast(converted := Cast(value, data_type, call.settings))
        return converted

    convert.__doc__ = f"A cast to {data_type.sql}."
    spark_rewrite(name=name, prepare=lambda call: call.function.replacement(call))(convert)


for _type in (
    t.BOOLEAN,
    t.BYTE,
    t.SHORT,
    t.INT,
    t.LONG,
    t.FLOAT,
    t.DOUBLE,
    t.DecimalType(),
    t.DATE,
    t.TIMESTAMP,
    t.BINARY,
    t.STRING,
):
    _define_cast(_type, _type.simpleString().partition("(")[0])
