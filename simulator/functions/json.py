"""Functions that read and write JSON text."""

import json
import re
from collections.abc import Sequence
from typing import Any

import polars as pl

from simulator.errors import AnalysisException, Py4JJavaError, SparkException
from simulator.functions.coercion import type_mismatch
from simulator.functions.evaluate import fold
from simulator.functions.generators import Generated, rows_of
from simulator.functions.json_schema import canonical_type, infer_json, merged_type
from simulator.functions.json_values import (
    BROKEN,
    JsonOptions,
    compact,
    document,
    json_text,
    parse_json,
    unquoted,
)
from simulator.functions.nested import keep_where
from simulator.functions.parameters import ANY, Constant
from simulator.functions.registry import spark_function
from simulator.functions.resolve import wrong_argument_count
from simulator.functions.scope import Scope
from simulator.plan import types as t
from simulator.plan.expressions import Call
from simulator.plan.types import INT, STRING, ArrayType, StructField, StructType

_STEP = r"\.([^.\[]+)|\['([^'?]+)'\]|\[(\d+|\*)\]"


def constant_options(call: Call, position: int) -> dict[str, str]:
    given = call.args[position:]
    if given and not (given[0].foldable and isinstance(given[0].data_type, t.MapType)):
        message = f"The options of {call.name} must be a map() of constant strings."
        raise AnalysisException("INVALID_OPTIONS.NON_MAP_FUNCTION", message, sqlstate="42K06")
    return {str(key): str(value) for key, value in fold(given[0]).value} if given else {}


def _options(call: Call, position: int) -> JsonOptions:
    options = constant_options(call, position)
    return JsonOptions.of(
        {k: v for k, v in options.items() if k.lower() != "multiline"}, call.settings.time_zone
    )


def _check_container(call: Call, data_type: t.DataType) -> None:
    if not isinstance(data_type, StructType | ArrayType | t.MapType):
        raise type_mismatch(
            call, "INVALID_JSON_SCHEMA", f"{data_type.sql} is not a struct, an array or a map"
        )


def constant_schema(call: Call) -> t.DataType:
    from simulator.sql.ddl import parse_data_type

    if not call.args[1:]:
        raise wrong_argument_count(call.function, "2 or 3", 1)
    if not call.args[1].foldable or not isinstance(text := fold(call.args[1]).value, str):
        message = f"The schema of {call.name} must be a constant string, and {call.args[1].sql} is not."
        raise AnalysisException("INVALID_SCHEMA.NON_STRING_LITERAL", message, sqlstate="42K07")
    return (
        t.from_json_value(json.loads(text)) if text.lstrip().startswith(("{", '"')) else parse_data_type(text)
    )


def _with_schema(call: Call) -> Call:
    """Leaves only the text as an argument, as Spark does."""
    schema, options, prepared = constant_schema(call), _options(call, 2), call.copy(args=call.args[:1])
    _check_container(prepared, schema)
    if isinstance(schema, t.MapType) and schema.keyType != STRING:
        raise type_mismatch(prepared, "INVALID_JSON_MAP_KEY_TYPE", "the keys of a JSON object are strings")
    if options.mode.upper() == "DROPMALFORMED":
        message = "from_json cannot drop rows: its mode is PERMISSIVE or FAILFAST."
        raise AnalysisException("PARSE_MODE_UNSUPPORTED", message, sqlstate="42601")
    return prepared.copy(detail=(schema.toNullable(), options))


def _detail(call: Call) -> tuple[t.DataType, JsonOptions]:
    assert isinstance(call.detail, tuple)
    return call.detail


def scala_text(data_type: t.DataType) -> str:
    """A type as it prints in the JVM."""
    match data_type:
        case StructField(name=name, dataType=inner, nullable=nullable):
            return f"StructField({name},{scala_text(inner)},{str(nullable).lower()})"
        case StructType():
            return f"StructType({','.join(map(scala_text, data_type))})"
        case ArrayType(elementType=element, containsNull=nullable):
            return f"ArrayType({scala_text(element)},{str(nullable).lower()})"
        case t.MapType(keyType=key, valueType=value, valueContainsNull=nullable):
            return f"MapType({scala_text(key)},{scala_text(value)},{str(nullable).lower()})"
    return repr(data_type).removesuffix("()").replace(" ", "")


def _from_json_text(call: Call) -> str:
    fields = call.data_type.fields if isinstance(call.data_type, StructType) else [call.data_type]
    schema = ", ".join(map(scala_text, fields))
    return f"from_json({schema}, {call.args[0]}, Some({call.settings.time_zone}), false)"


@spark_function(
    STRING,
    ANY,
    prepare=_with_schema,
    returns=lambda call: _detail(call)[0],
    null=True,
    shown=_from_json_text,
    named=lambda call: (
        "entries" if isinstance(call.data_type, t.MapType) else f"from_json({call.args[0].sql})"
    ),
)
def from_json(text: pl.Expr, schema: None = None, options: None = None, *, scope: Scope) -> pl.Series:
    """Parses JSON into a struct, an array or a map. What does not fit the schema is null."""
    data_type, chosen = _detail(scope.call)
    texts = scope.series(text)
    values, malformed = parse_json(texts, data_type, chosen)
    if chosen.mode.upper() == "FAILFAST":
        condition = "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION"
        scope.fail(
            malformed,
            lambda bad: Py4JJavaError(SparkException(condition, f"{bad} does not fit.", sqlstate="22023")),
        )
    if not isinstance(data_type, StructType) or not malformed.any():
        return values
    fields = values.struct.unnest()
    if chosen.columnNameOfCorruptRecord in fields:
        fields = fields.with_columns(keep_where(texts, malformed).alias(chosen.columnNameOfCorruptRecord))
    return keep_where(fields.to_struct(), values.is_not_null() | malformed)


def for_one_field(call: Call, field: StructField) -> Call | None:
    """A from_json that parses only this field, unless an option could tell. Spark: OptimizeCsvJsonExprs."""
    schema, options = StructType([field]), _detail(call)[1]
    if (
        options != JsonOptions.of({}, call.settings.time_zone)
        or field.name == options.columnNameOfCorruptRecord
    ):
        return None
    return call.copy(data_type=schema, detail=(schema, options))


def _with_options(call: Call) -> Call:
    prepared = call.copy(args=call.args[:1], detail=(call.args[0].data_type, _options(call, 1)))
    if call.name == "to_json":
        _check_container(prepared, call.args[0].data_type)
    return prepared


def _to_json_text(call: Call) -> str:
    evaluator = (
        f"StructsToJsonEvaluator(Map(),{scala_text(call.args[0].data_type)},Some({call.settings.time_zone}))"
    )
    return f"invoke({evaluator}.evaluate({call.args[0]}))"


@spark_function(ANY, prepare=_with_options, returns=STRING, null=True, shown=_to_json_text)
def to_json(value: pl.Expr, options: None = None, *, scope: Scope) -> pl.Series:
    """A struct, an array or a map as JSON. A struct's null fields are left out."""
    return json_text(scope.series(value), scope.types[0], _detail(scope.call)[1])


@spark_function(Constant(STRING, required=True), ANY, prepare=_with_options, null=False)
def schema_of_json(text: str, options: None = None, *, scope: Scope) -> pl.Expr:
    """The schema that Spark infers from one example, in DDL."""
    types, is_broken = infer_json(pl.Series([text]), _detail(scope.call)[1])
    if is_broken:
        raise Py4JJavaError(SparkException(None, f"{text} is not JSON."))
    inferred, nothing = merged_type(types), StructType()
    return pl.lit(
        (canonical_type(inferred) or (ArrayType(nothing) if isinstance(inferred, ArrayType) else nothing)).sql
    )


def _found(value: Any, steps: Sequence[tuple[str, str, str]], is_inside_wildcard: bool = False) -> list[Any]:
    """What a path leads to: nothing, or one value, or inside a wildcard any number of them."""
    if not steps:
        return [value]
    (dotted, quoted, index), *rest = steps
    if not index:
        item = value.get(dotted or quoted) if isinstance(value, dict) else None
        return [] if item is None else _found(item, rest, is_inside_wildcard)
    if not isinstance(value, list):
        return []
    if index != "*":
        return [found for item in value[int(index) :][:1] for found in _found(item, rest, is_inside_wildcard)]
    matches = [found for item in value for found in _found(item, rest, True)]
    if len(matches) > 1 or is_inside_wildcard:
        return [matches]
    return [_Quoted(match) if isinstance(match, str) else match for match in matches]


class _Quoted(str):
    """A string that a wildcard found, which keeps its quotes."""


@spark_function(STRING, Constant(STRING), null=True)
def get_json_object(text: pl.Expr, path: str, *, scope: Scope) -> pl.Expr | pl.Series:
    """The part of a JSON text at a path such as `$.items[0].name`."""
    if not re.fullmatch(rf"\$(?:{_STEP})*", path):
        return pl.lit(None)
    steps = re.findall(_STEP, path)

    def at_path(value: str) -> str | None:
        parsed = document(value)
        for found in _found(parsed, steps) if parsed is not BROKEN else ():
            return found if type(found) is str else compact(found)
        return None

    if not re.fullmatch(r"\$(?:\.[a-zA-Z_]\w*|\[\d+\])+", path, re.ASCII):
        return scope.per_value(at_path, text)
    # Polars is right about strings, booleans and small integers. Python looks again at the other rows.
    quick = scope.series(text.str.json_path_match(path))
    doubtful = quick.str.contains(r"^[\[{]|^-?[0-9]+(?:[.eE]|[0-9]{18})").fill_null(True)
    return scope.per_value(at_path, pl.when(doubtful).then(text)).zip_with(doubtful, quick)


@spark_function(STRING, returns=INT, null=True)
def json_array_length(text: pl.Expr, *, scope: Scope) -> pl.Series:
    """The number of elements of a JSON array."""
    return scope.per_value(
        lambda value: len(items) if isinstance(items := document(value), list) else None, text
    )


@spark_function(STRING, returns=ArrayType(STRING), null=True)
def json_object_keys(text: pl.Expr, *, scope: Scope) -> pl.Series:
    """The keys of a JSON object."""
    return scope.per_value(
        lambda value: list(keys) if isinstance(keys := document(value), dict) else None, text
    )


@spark_function(
    STRING,
    kind="generator",
    returns=lambda call: rows_of(*(StructField(f"c{i}", STRING) for i in range(len(call.args) - 1))),
)
def json_tuple(texts: pl.Series, key: pl.Series, *more: pl.Series, call: Call) -> Generated:
    """One row, with the values of these keys of a JSON object as strings."""
    documents = [document(text or "") for text in texts.to_list()]
    objects = [parsed if isinstance(parsed, dict) else {} for parsed in documents]
    columns = [
        pl.Series(
            [unquoted(held.get(name)) for held, name in zip(objects, names.to_list(), strict=True)],
            dtype=pl.String,
        )
        for names in (key, *more)
    ]
    return pl.repeat(1, len(texts), eager=True), columns
