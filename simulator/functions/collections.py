"""Building arrays, maps and structs, and reading from arrays and maps."""

import polars as pl

from simulator.errors import ArrayIndexOutOfBoundsException, SparkRuntimeException
from simulator.functions.casts import cast
from simulator.functions.coercion import common_type, type_mismatch, unify, wider_type
from simulator.functions.elements import Elements, array_type, checked_map, element_from_one, map_type
from simulator.functions.evaluate import fold
from simulator.functions.extraction import map_value
from simulator.functions.nested import keep_where
from simulator.functions.parameters import ANY, ARRAY, MAP, Accepts, Constant
from simulator.functions.regexp import split
from simulator.functions.registry import spark_function, spark_rewrite
from simulator.functions.resolve import call_of, coerce_argument, wrong_argument_count
from simulator.functions.scope import Scope
from simulator.plan import types as t
from simulator.plan.compound import LambdaVariable
from simulator.plan.expressions import Alias, Call, Expression, NamedExpression
from simulator.plan.types import INT, NULL, STRING, ArrayType, MapType, StructField, StructType

_COLLECTION = Accepts((ArrayType, MapType), ArrayType(NULL))


def _any_nullable(args: tuple[Expression, ...]) -> bool:
    return any(arg.nullable for arg in args)


@spark_function(
    ANY,
    prepare=unify,
    returns=lambda call: ArrayType(common_type(call), _any_nullable(call.args)),
    null=False,
    null_intolerant=False,
)
def array(*elements: pl.Expr) -> pl.Expr:
    """An array of the arguments."""
    return pl.list(elements) if elements else pl.lit([])


def _in_pairs(call: Call) -> Call:
    if len(call.args) % 2:
        raise wrong_argument_count(call.function, "an even number of", len(call.args))
    return call


def _map_of_pairs(call: Call) -> MapType:
    keys, values = (common_type(call, range(first, len(call.args), 2)) for first in (0, 1))
    return MapType(keys, values, _any_nullable(call.args[1::2]))


def _unify_pairs(call: Call) -> Call:
    count = len(_in_pairs(call).args)
    return unify(unify(call, range(0, count, 2)), range(1, count, 2))


@spark_function(ANY, prepare=_unify_pairs, returns=_map_of_pairs, null=False, null_intolerant=False)
def map_(*pairs: pl.Expr, scope: Scope) -> pl.Expr | pl.Series:
    """A map from a key, its value, the next key and so on. PySpark calls it `create_map`."""
    if not pairs:
        return pl.lit([])
    keys, values = Elements(pl.list(pairs[::2]), scope), Elements(pl.list(pairs[1::2]), scope)
    return checked_map(keys, keys.values, values.values, scope)


def _struct_type(names: list[str], values: tuple[Expression, ...]) -> StructType:
    return StructType([StructField(n, v.data_type, v.nullable) for n, v in zip(names, values, strict=True)])


def _built(values: tuple[pl.Expr, ...], scope: Scope) -> pl.Expr:
    assert isinstance(scope.result_type, StructType)
    named = [value.alias(key) for key, value in zip(t.field_keys(scope.result_type), values, strict=True)]
    return pl.struct(named) if named else pl.lit({})


def with_field_names(call: Call, first: str = "col{}", start: int = 1) -> Call:
    """Keeps the arguments' names in `detail`, where they outlive the optimizer's changes to the arguments."""
    if call.detail is not None:
        return call
    names = [
        a.name if isinstance(a, NamedExpression) else first.format(i) for i, a in enumerate(call.args, start)
    ]
    return call.copy(
        args=tuple(a.child if isinstance(a, Alias) else a for a in call.args), detail=tuple(names)
    )


def field_names(call: Call) -> list[str]:
    assert isinstance(call.detail, tuple)
    return list(call.detail)


def _struct_name(call: Call) -> str:
    def argument(position: int, name: str, arg: Expression) -> str:
        own = arg.name if isinstance(arg, LambdaVariable) else arg.sql.rpartition(".")[2]
        is_own = name.lower() in (f"col{position}", own.lower())
        return arg.sql if is_own else f"{arg.sql} AS {name}"

    arguments = map(argument, range(1, len(call.args) + 1), field_names(call), call.args, strict=True)
    return f"struct({', '.join(arguments)})"


@spark_function(
    ANY,
    prepare=with_field_names,
    returns=lambda call: _struct_type(field_names(call), call.args),
    null=False,
    null_intolerant=False,
    shown=lambda call: (
        f"struct({', '.join(map('{}, {}'.format, field_names(call), call.args, strict=True))})"
    ),
    named=_struct_name,
)
def struct(*fields: pl.Expr, scope: Scope) -> pl.Expr:
    """A struct whose fields are named after the arguments."""
    return _built(fields, scope)


def _named_struct_type(call: Call) -> StructType:
    names = [fold(arg).value if arg.foldable and arg.data_type == STRING else None for arg in call.args[::2]]
    if None in names:
        raise type_mismatch(
            call, "CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING", "a name must be a constant string"
        )
    return _struct_type(list(map(str, names)), call.args[1::2])


@spark_function(ANY, prepare=_in_pairs, returns=_named_struct_type, null=False, null_intolerant=False)
def named_struct(*pairs: pl.Expr, scope: Scope) -> pl.Expr:
    """A struct from a name, its value, the next name and so on."""
    return _built(pairs[1::2], scope)


@spark_function(
    _COLLECTION,
    returns=INT,
    aliases=["cardinality"],
    null=lambda call: call.settings.ansi and call.args[0].nullable,
    null_intolerant=False,
    shown=lambda call: f"{call.function.spelling}({call.args[0]}, {str(not call.settings.ansi).lower()})",
)
def size(collection: pl.Expr, *, scope: Scope) -> pl.Expr:
    """The number of elements or entries. Without ANSI, a null has the size -1."""
    count = collection.list.len().cast(pl.Int32)
    return count if scope.settings.ansi else count.fill_null(-1)


@spark_function(ARRAY, returns=INT, shown="size({0}, false)", named="array_size({0})")
def array_size(array: pl.Expr) -> pl.Expr:
    """The number of elements."""
    return array.list.len()


def _with_key(call: Call) -> Call:
    """Casts an index to int, and a map's keys and the wanted key to one type."""
    collection, key = call.args
    if not isinstance(held := collection.data_type, MapType):
        return call.with_children([collection, coerce_argument(call, 1, INT)])
    wider = wider_type([held.keyType, key.data_type], call.settings, promote_strings=False)
    if wider is None:
        raise type_mismatch(call, "MAP_FUNCTION_DIFF_TYPES", f"the map's keys are {held.keyType.sql}")
    widened = MapType(wider, held.valueType, held.valueContainsNull)
    return call.with_children([cast(collection, widened, call.settings), cast(key, wider, call.settings)])


def _item_type(call: Call) -> t.DataType:
    return (
        map_type(call).valueType
        if isinstance(call.args[0].data_type, MapType)
        else array_type(call).elementType
    )


def _element_may_be_null(call: Call) -> bool:
    """Spark looks into a constant index only where the array is written out beside it."""
    (collection, key), held = call.args, call.args[0].data_type
    if not isinstance(held, ArrayType) or not call.settings.ansi:
        return True
    if key.foldable and not (isinstance(collection, Call) and collection.name == "array"):
        return True
    return held.containsNull or _any_nullable(call.args)


@spark_function(
    _COLLECTION,
    ANY,
    prepare=_with_key,
    returns=_item_type,
    null=True,
    shown="element_at({0}, {1}, None, false)",
    named="{name}({args})",
)
def try_element_at(collection: pl.Expr, key: pl.Expr, *, scope: Scope) -> pl.Expr | pl.Series:
    """`element_at`, with null for an index past the end."""
    if isinstance(scope.types[0], ArrayType):
        return element_from_one(collection, key, scope)
    return map_value(scope.series(collection), scope.series(key))


@spark_function(
    _COLLECTION,
    ANY,
    prepare=_with_key,
    returns=_item_type,
    null=_element_may_be_null,
    shown="element_at({args}, None, {ansi})",
    named="{name}({args})",
)
def element_at(collection: pl.Expr, key: pl.Expr, *, scope: Scope) -> pl.Expr | pl.Series:
    """A map's value, or an array's element counting from 1, or from the end if the index is negative."""
    if isinstance(scope.types[0], ArrayType):
        scope.fail_if_ansi(
            key.abs() > collection.list.len(),
            lambda elements, index: ArrayIndexOutOfBoundsException(
                "INVALID_ARRAY_INDEX_IN_ELEMENT_AT",
                f"The array has {len(elements)} elements, and none at {index}.",
                hint="try_element_at gives null there.",
                sqlstate="22003",
            ),
        )
    return try_element_at(collection, key, scope=scope)


@spark_function(ARRAY, INT, returns=_item_type, null=True, shown="{0}[{1}]", named="get({args})")
def get(array: pl.Expr, index: pl.Expr) -> pl.Expr:
    """An element counting from 0, or null if there is none."""
    return array.list.get(pl.when(index >= 0).then(index), null_on_oob=True)


@spark_function(MAP, returns=lambda call: ArrayType(map_type(call).keyType))
def map_keys(map: pl.Expr) -> pl.Expr:
    """The keys, in the map's order."""
    return map.list.eval(pl.element().struct.field("key"))


@spark_function(MAP, returns=lambda call: ArrayType(map_type(call).valueType))
def map_values(map: pl.Expr) -> pl.Expr:
    """The values, in the map's order."""
    return map.list.eval(pl.element().struct.field("value"))


def entry_type(held: MapType) -> StructType:
    key, value = (
        StructField("key", held.keyType, False),
        StructField("value", held.valueType, held.valueContainsNull),
    )
    return StructType([key, value])


@spark_function(MAP, returns=lambda call: ArrayType(entry_type(map_type(call)), False))
def map_entries(map: pl.Expr) -> pl.Expr:
    """An array of structs with the fields `key` and `value`."""
    return map


@spark_rewrite(MAP, ANY, prepare=_with_key)
def map_contains_key(map: Expression, key: Expression, *, call: Call) -> Expression:
    """Whether the map has this key."""
    return call_of("array_contains", call, call_of("map_keys", call, map), key)


def _map_of_entries(call: Call) -> MapType:
    entry = array_type(call).elementType
    if not isinstance(entry, StructType) or len(entry) != 2:
        raise type_mismatch(call, "UNEXPECTED_INPUT_TYPE", "it needs an array of structs with two fields")
    return MapType(entry[0].dataType, entry[1].dataType, entry[1].nullable)


@spark_function(
    ARRAY, returns=_map_of_entries, null=lambda call: call.args[0].nullable or array_type(call).containsNull
)
def map_from_entries(pairs: pl.Expr, *, scope: Scope) -> pl.Series:
    """A map from an array of structs that each hold a key and a value."""
    held = Elements(pl.when(pairs.list.drop_nulls().list.len() == pairs.list.len()).then(pairs), scope)
    keys, values = held.values.struct.unnest().get_columns()
    return checked_map(held, keys, values, scope)


def _map_of_arrays(call: Call) -> MapType:
    values = array_type(call, 1)
    return MapType(array_type(call).elementType, values.elementType, values.containsNull)


@spark_function(ARRAY, returns=_map_of_arrays)
def map_from_arrays(keys: pl.Expr, values: pl.Expr, *, scope: Scope) -> pl.Series:
    """A map from its keys and its values."""
    fits = scope.series(keys.list.len() == values.list.len())
    message = "A map needs as many keys as values."
    scope.fail(~fits, lambda *_: SparkRuntimeException("_LEGACY_ERROR_TEMP_2128", message))
    left, right = (Elements(keep_where(scope.series(side), fits), scope) for side in (keys, values))
    return checked_map(left, left.values, right.values, scope)


@spark_function(
    MAP, prepare=unify, returns=lambda call: common_type(call) if call.args else MapType(STRING, STRING)
)
def map_concat(*maps: pl.Expr, scope: Scope) -> pl.Expr | pl.Series:
    """All the entries of these maps. A key may occur only once."""
    return map_from_entries(pl.concat_list(maps), scope=scope) if maps else pl.lit([])


@spark_function(STRING, Constant(STRING), returns=MapType(STRING, STRING))
def str_to_map(text: pl.Expr, between_pairs: str = ",", within_pair: str = ":", *, scope: Scope) -> pl.Series:
    """A map from text such as `a:1,b:2`. The delimiters are regular expressions."""
    pairs = Elements(split(text, between_pairs, scope=scope), scope)
    each = Scope(scope.call, [pairs.values], len(pairs.values), scope.evaluator)
    halves = each.series(split(pl.col("0"), within_pair, 2, scope=each))
    return checked_map(pairs, halves.list.first(), halves.list.get(1, null_on_oob=True), scope)
