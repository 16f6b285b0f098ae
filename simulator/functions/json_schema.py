"""The schema that Spark infers from JSON text. Spark: JsonInferSchema."""

from collections.abc import Iterable
from typing import Any, Literal

import polars as pl

from simulator.functions.json_strict import decoded, integer_of
from simulator.functions.json_values import BROKEN, JsonOptions, document
from simulator.plan import types as t

_FIRST_TEXTS, _MOST_TEXTS = 100, 20_000  # At a time.
_ABSORBED: dict[t.DataType, Any] = {t.STRING: Any, t.BOOLEAN: bool, t.LONG: integer_of(64), t.DOUBLE: float}


def infer_json(texts: pl.Series, options: JsonOptions) -> tuple[list[t.DataType], bool]:
    """The distinct types of the documents, and whether one is not JSON. Merge them with `merged_type`."""
    found: dict[t.DataType, None] = {}
    is_broken, start = False, 0
    while start < len(texts):
        # Only the texts that could change the struct found so far need a closer look.
        some = texts.slice(start, min(start + _FIRST_TEXTS, _MOST_TEXTS))
        start += len(some)
        struct = merged_type(kind for kind in found if isinstance(kind, t.StructType))
        known = decoded(some, struct, _absorbed_by, closed=True) if struct != t.NULL else None
        if known and all(known):
            continue
        some = some.filter([value is None for value in known]) if known else some
        documents = [document(text, options) for text in some.drop_nulls().unique().to_list() if text.strip()]
        shapes = {_shape(value) for value in documents if value is not BROKEN}
        found |= dict.fromkeys(_type_of(shape, options) for shape in sorted(shapes, key=str))
        is_broken |= BROKEN in documents
    return list(found), is_broken


def _absorbed_by(data_type: t.DataType) -> Any:
    """The values that leave this type as it is. An empty string counts as null."""
    return _ABSORBED.get(data_type, Literal[""])


def _shape(value: Any) -> Any:
    """Hashable and cheap, so that a type is built only once for each distinct shape."""
    if type(value) is dict:
        return tuple([(key, _shape(item)) for key, item in value.items()])
    if type(value) is list:
        return frozenset(map(_shape, value))
    if type(value) is int and not -(1 << 63) <= value < 1 << 63:
        return len(str(abs(value)))
    return type(value) if value != "" else type(None)


def _type_of(shape: Any, options: JsonOptions) -> t.DataType:
    match shape:
        case tuple():
            return t.StructType([t.StructField(key, _type_of(item, options)) for key, item in shape])
        case frozenset():
            return t.ArrayType(merged_type(_type_of(item, options) for item in shape))
        case _ if shape is type(None):
            return t.NULL
        case _ if options.primitivesAsString:
            return t.STRING
        case int():
            return t.DecimalType(shape, 0) if shape <= 38 else t.DOUBLE
    return {bool: t.BOOLEAN, int: t.LONG, str: t.STRING}.get(shape, t.DOUBLE)


def merged_type(types: Iterable[t.DataType]) -> t.DataType:
    """The type that reads them all. Whatever does not agree is read as a string."""
    distinct = set(types) - {t.NULL}
    if len(distinct) <= 1:
        return next(iter(distinct), t.NULL)
    if all(isinstance(kind, t.StructType) for kind in distinct):
        fields: dict[str, list[t.DataType]] = {}
        for name, inner, _ in (part for struct in distinct for part in struct.parts()):
            fields.setdefault(name, []).append(inner)
        return t.StructType([t.StructField(name, merged_type(inner)) for name, inner in fields.items()])
    if all(isinstance(kind, t.ArrayType) for kind in distinct):
        return t.ArrayType(merged_type(array.parts()[0][1] for array in distinct))
    if not all(isinstance(kind, t.NumericType) for kind in distinct):
        return t.STRING
    return (
        t.DOUBLE
        if t.DOUBLE in distinct
        else t.DecimalType(max(getattr(k, "precision", 20) for k in distinct), 0)
    )


def canonical_type(data_type: t.DataType) -> t.DataType | None:
    """Fields by name, and string where only nulls were seen. A struct without fields is dropped."""
    if isinstance(data_type, t.StructType):
        fields = [(name, canonical_type(data_type[name].dataType)) for name in sorted(data_type.names)]
        kept = [t.StructField(name, inner) for name, inner in fields if inner is not None]
        return t.StructType(kept) if kept else None
    if isinstance(data_type, t.ArrayType):
        element = canonical_type(data_type.elementType)
        return None if element is None else t.ArrayType(element)
    return t.STRING if data_type == t.NULL else data_type
