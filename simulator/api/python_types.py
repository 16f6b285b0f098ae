"""How PySpark finds the Spark type of Python values, and checks values against a type that it is given."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import reduce
from itertools import chain
from typing import Any

from simulator.api.arguments import java_text
from simulator.errors import NotSimulated, PySparkTypeError, PySparkValueError
from simulator.plan import types as t

_NULL: t.DataType = t.NULL
_INFERRED: dict[type, t.DataType] = {
    type(None): _NULL, bool: t.BooleanType(), int: t.LongType(), float: t.DoubleType(), str: t.STRING,
    bytes: t.BinaryType(), bytearray: t.BinaryType(), Decimal: t.DecimalType(38, 18), date: t.DateType(),
    datetime: t.TimestampType(), timedelta: t.DayTimeIntervalType(),
}  # fmt: skip
_ACCEPTED: dict[type, tuple[type, ...]] = {
    t.BooleanType: (bool,), t.ByteType: (int,), t.ShortType: (int,), t.IntegerType: (int,),
    t.LongType: (int,), t.FloatType: (float,), t.DoubleType: (float,), t.DecimalType: (Decimal,),
    t.BinaryType: (bytes, bytearray), t.DateType: (date,), t.TimestampType: (datetime,),
    t.TimestampNTZType: (datetime,), t.DayTimeIntervalType: (timedelta,), t.ArrayType: (list, tuple),
    t.MapType: (dict,),
}  # fmt: skip


def infer_schema(rows: Iterable[Any], names: Sequence[str] = ()) -> t.StructType:
    """Every row has a say. Parts for which all rows hold None are left as NullType."""
    schema, seen = t.StructType([]), set()
    for row in rows:
        if (shape := _row_shape(row)) not in seen:
            seen.add(shape)
            struct = _struct_of(_named_values(row, names))
            schema = _merge_structs(schema, struct) if schema else struct
    return schema


def _row_shape(row: Any) -> object:
    """Rows of one shape have one type, and a shape is far quicker to find."""
    if isinstance(row, (tuple, list)):
        return tuple(_own_names(row)), *map(_shape, row)
    fields = row if isinstance(row, dict) else getattr(row, "__dict__", {})
    return type(row), tuple(fields), *map(_shape, fields.values())


def _shape(value: Any) -> object:
    if (kind := type(value)) in _INFERRED:
        return kind
    if isinstance(value, dict):
        return kind, _shape(list(value)), _shape(list(value.values()))
    if isinstance(value, list):
        return kind, *dict.fromkeys(map(_shape, value))
    # Any other object is a shape of its own, since its attributes may lead anywhere.
    return _row_shape(value) if isinstance(value, tuple) else object()


def is_complete(data_type: t.DataType) -> bool:
    return data_type != _NULL and all(is_complete(part) for _, part, _ in data_type.parts())


def _own_names(row: Sequence[Any]) -> Sequence[str]:
    """Those of a Row or a named tuple."""
    return getattr(row, "__fields__", None) or getattr(row, "_fields", ())


def _named_values(row: Any, names: Sequence[str] = ()) -> list[tuple[str, Any]]:
    if isinstance(row, tuple | list):
        numbered = [f"_{i + 1}" for i in range(len(names), len(row))]
        return list(zip(_own_names(row) or [*names, *numbered], row, strict=False))
    if isinstance(row, dict) or hasattr(row, "__dict__"):
        return sorted((row if isinstance(row, dict) else vars(row)).items())
    message = f"A row is a tuple, list, dict or object, and this is {type(row).__name__}."
    hint = "Write one value as (value,), or give the type."
    raise PySparkTypeError("CANNOT_INFER_SCHEMA_FOR_TYPE", message, hint=hint, sqlstate="42K09")


def _struct_of(fields: Sequence[tuple[str, Any]]) -> t.StructType:
    struct = t.StructType([])
    for name, value in fields:
        try:
            struct.add(name, _type_of(value))
        except TypeError as error:
            raise PySparkTypeError(
                "CANNOT_INFER_TYPE_FOR_FIELD", f"No Spark type fits `{name}`: {error}"
            ) from None
    return struct


def _type_of(value: Any) -> t.DataType:
    def common(values: Iterable[Any]) -> t.DataType:
        return reduce(_merge, map(_type_of, values), _NULL)

    if type(value) in _INFERRED:
        return _INFERRED[type(value)]
    if isinstance(value, time):
        raise NotSimulated("the TIME type")
    if isinstance(value, dict):
        return t.MapType(common(value), common(value.values()))
    return t.ArrayType(common(value)) if isinstance(value, list) else _struct_of(_named_values(value))


def _merge(one: t.DataType, other: t.DataType) -> t.DataType:
    match one, other:
        case (t.NullType(), known) | (known, t.NullType()):
            return known
        case (t.AtomicType(), t.StringType()) | (t.StringType(), t.AtomicType()):
            return t.STRING
        case t.StructType(), t.StructType():
            return _merge_structs(one, other)
        case t.ArrayType(), t.ArrayType():
            return t.ArrayType(_merge(one.elementType, other.elementType))
        case t.MapType(), t.MapType():
            return t.MapType(_merge(one.keyType, other.keyType), _merge(one.valueType, other.valueType))
    if one != other:
        message = f"One column holds both {type(one).__name__} and {type(other).__name__} values."
        raise PySparkTypeError(
            "CANNOT_MERGE_TYPE", message, hint="Make them alike, or give a schema.", sqlstate="42K09"
        )
    return one


def _merge_structs(one: t.StructType, other: t.StructType) -> t.StructType:
    given = {field.name: field.dataType for field in other}
    merged = [
        t.StructField(field.name, _merge(field.dataType, given.get(field.name, _NULL))) for field in one
    ]
    return t.StructType([*merged, *(field for field in other if field.name not in one.names)])


def checked_rows(
    rows: Sequence[Any], schema: t.StructType, *, verify: bool, lenient: bool
) -> list[Sequence[Any]]:
    """The columns of these rows, each as `_checked` gives it."""
    if verify and type(None) in map(type, rows):
        raise PySparkValueError("FIELD_NOT_NULLABLE", "A whole row cannot be None.")
    columns = _by_field(rows, t.StructField("", schema), schema)
    return [_checked(*pair, verify=verify, lenient=lenient) for pair in zip(columns, schema, strict=True)]


def _checked(values: Sequence[Any], field: t.StructField, *, verify: bool, lenient: bool) -> Sequence[Any]:
    """A column's values, verified, with structs as tuples and whatever is in a string column as text.

    `lenient` lets an int stand for a double, as Spark Connect does.
    """
    data_type, kinds = field.dataType, set(map(type, values))
    if verify and not field.nullable and type(None) in kinds:
        raise PySparkValueError(
            "FIELD_NOT_NULLABLE_WITH_NAME", f"`{field.name}` is not nullable, and got None."
        )
    kinds.discard(type(None))
    if data_type == t.STRING:
        return values if kinds <= {str} else [None if v is None else java_text(v) for v in values]
    accepted = _ACCEPTED.get(type(data_type), (object,))
    if lenient and accepted == (float,) and int in kinds:
        values = [float(value) if type(value) is int else value for value in values]
        kinds.discard(int)
    if wrong := {k for k in kinds if not issubclass(k, accepted) or (k is bool and accepted == (int,))}:
        if verify:
            raise _unacceptable(field, next(value for value in values if type(value) in wrong))
        values = [None if type(value) in wrong else value for value in values]

    def inner(
        items: Sequence[Any], part: t.DataType, nullable: bool, name: str = field.name
    ) -> Sequence[Any]:
        return _checked(items, t.StructField(name, part, nullable), verify=verify, lenient=lenient)

    present = [value for value in values if value is not None]
    match data_type:
        case t.IntegralType(bounds=(low, high)) if verify and present:
            if not low <= min(present) <= max(present) <= high:
                raise PySparkValueError("VALUE_OUT_OF_BOUNDS", f"`{field.name}` holds only {low} to {high}.")
        case t.ArrayType(elementType=element):
            items = iter(
                inner([item for value in present for item in value], element, data_type.containsNull)
            )
            return [None if value is None else [next(items) for _ in value] for value in values]
        case t.MapType():
            keys = iter(inner([key for value in present for key in value], data_type.keyType, False))
            flat = [item for value in present for item in value.values()]
            items = iter(inner(flat, data_type.valueType, data_type.valueContainsNull))
            return [value and {next(keys): next(items) for _ in value} for value in values]
        case t.StructType():
            columns = [
                inner(column, f.dataType, f.nullable, f.name)
                for column, f in zip(_by_field(present, field, data_type), data_type, strict=True)
            ]
            tuples = zip(*columns, strict=True) if columns else iter([()] * len(present))
            return [None if value is None else next(tuples) for value in values]
    return values


def _by_field(structs: Sequence[Any], field: t.StructField, struct: t.StructType) -> list[Sequence[Any]]:
    """A tuple or a Row gives its values by position, and a dict or an object by name."""
    names, width = struct.names, len(struct)

    def in_order(value: Any) -> Iterable[Any]:
        if isinstance(value, (tuple, list)):
            if len(value) != width:
                message = f"The schema has {width} fields, and {value!r:.200} has {len(value)} values."
                raise PySparkValueError("FIELD_STRUCT_LENGTH_MISMATCH", message)
            return value
        if not isinstance(value, dict) and not hasattr(value, "__dict__"):
            raise _unacceptable(field, value)
        return map((value if isinstance(value, dict) else vars(value)).get, names)

    cells = list(chain.from_iterable(map(in_order, structs)))
    return [cells[i::width] for i in range(width)]


def _unacceptable(field: t.StructField, value: Any) -> PySparkTypeError:
    subject = f"`{field.name}`" if field.name else "A row"
    message = f"{subject} is {field.dataType.sql}, which cannot take {value!r:.200}."
    return PySparkTypeError("FIELD_DATA_TYPE_UNACCEPTABLE" + "_WITH_NAME" * bool(field.name), message)
