"""JSON text to typed columns and back, by Spark's rules. Functions and JSON files share it."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial, reduce
from itertools import repeat
from typing import Any

import polars as pl
from msgspec import DecodeError, Raw, Struct
from msgspec.json import decode

from simulator.errors import NotSimulated
from simulator.functions.datetime_patterns import format_timestamps, parse_timestamps
from simulator.functions.elements import Slots, entries
from simulator.functions.json_strict import decoded, integer_of
from simulator.functions.nested import elements_of, keep_where, regroup
from simulator.functions.parsing import NUMBER, parse_date, parse_timestamp
from simulator.functions.printing import as_text
from simulator.functions.time_units import SECOND
from simulator.functions.values import from_python
from simulator.plan import types as t
from simulator.plan.expressions import Settings

BROKEN = object()  # What a text that is not JSON parses to.
_STRICT_ATOMS: dict[t.DataType, Any] = {
    t.STRING: str, t.BOOLEAN: bool, t.FloatType(): float, t.DOUBLE: float,
    t.ByteType(): integer_of(8), t.ShortType(): integer_of(16), t.INT: integer_of(32), t.LONG: integer_of(64),
}  # fmt: skip
_DECODER = json.JSONDecoder(parse_float=Decimal)
_LOOSE = re.compile(
    r""""(?:[^"\\]|\\.)*"|'((?:[^'\\]|\\.)*)'|(//[^\n]*|/\*.*?\*/)|([\w$]+)(?=\s*:)""", re.DOTALL
)
_ESCAPES = {chr(code): f"\\u{code:04X}" for code in range(32)} | {
    c: json.dumps(c)[1:-1] for c in '"\\\b\t\n\f\r'
}
_NOT_FINITE = {"NaN": float("nan")} | {
    s + n: float(s + "inf") for s in ("", "+", "-") for n in ("Infinity", "INF")
}


class JsonOptions(Struct, frozen=True):
    """Spark: JSONOptions, under the same names."""

    timeZone: str = "UTC"
    dateFormat: str | None = None
    timestampFormat: str | None = None
    timestampNTZFormat: str | None = None
    allowSingleQuotes: bool = True
    allowComments: bool = False
    allowUnquotedFieldNames: bool = False
    primitivesAsString: bool = False
    ignoreNullFields: bool = True
    mode: str = "PERMISSIVE"
    columnNameOfCorruptRecord: str = "_corrupt_record"

    @classmethod
    def of(cls, options: Mapping[str, str], time_zone: str) -> JsonOptions:
        """Refuses any option that is not a field."""
        names = {name.lower(): name for name in cls.__struct_fields__}
        chosen: dict[str, Any] = {"timeZone": time_zone}
        for key, value in options.items():
            if key.lower() not in names:
                raise NotSimulated(f"the JSON option `{key}`")
            name = names[key.lower()]
            chosen[name] = value.lower() == "true" if isinstance(getattr(cls(), name), bool) else value
        return cls(**chosen)


def document(text: str, options: JsonOptions = JsonOptions()) -> Any:
    """The first value in the text, or `BROKEN`. A number with a fraction or an exponent is a Decimal."""

    def standard(token: re.Match[str]) -> str:
        quoted, comment, name = token.groups()
        if quoted is not None and options.allowSingleQuotes:
            return '"' + re.sub(r'\\.|"', lambda c: {"\\'": "'", '"': '\\"'}.get(c[0], c[0]), quoted) + '"'
        if name and options.allowUnquotedFieldNames:
            return f'"{name}"'
        return " " if comment and options.allowComments else token[0]

    for is_loose in (False, True):
        try:
            return _DECODER.raw_decode((_LOOSE.sub(standard, text) if is_loose else text).lstrip())[0]
        except ValueError, RecursionError:
            continue
    return BROKEN


def compact(value: Any) -> str:
    """A parsed value, written again as Jackson would."""
    match value:
        case dict():
            return "{" + ",".join(f"{compact(key)}:{compact(item)}" for key, item in value.items()) + "}"
        case list():
            return "[" + ",".join(map(compact, value)) + "]"
        case Decimal() if value and not 0.001 <= abs(value) < 10**7:
            return str(as_text(pl.Series([float(value)]), t.DOUBLE, Settings())[0])
        case Decimal():
            return repr(float(value))
    return json.dumps(value, ensure_ascii=False)


def unquoted(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else compact(value)


def parse_json(
    texts: pl.Series, data_type: t.DataType, options: JsonOptions, from_file: bool = False
) -> tuple[pl.Series, pl.Series]:
    """The values, and which texts are malformed. A struct keeps the fields that could be read.

    Where an array of structs is wanted, one object counts as an array of one. A blank text gives null.
    What is read as a string from a file keeps its spacing and digits; `from_json` writes it afresh.
    """
    if (strict := decoded(texts, data_type, _strict_atom)) is None:
        return _parse_carefully(texts, data_type, options, from_file)
    values, malformed = _converted(strict, data_type, options, is_strict=True)
    odd = (values.is_null() & texts.is_not_null()).arg_true()
    if odd.is_empty():
        return values, malformed
    others, also_malformed = _parse_carefully(texts[odd], data_type, options, from_file)
    order = pl.int_range(len(texts), eager=True).scatter(odd, pl.int_range(len(odd), eager=True) + len(texts))
    return pl.concat([values, others])[order], pl.concat([malformed, also_malformed])[order]


def _strict_atom(data_type: t.DataType) -> Any:
    return _STRICT_ATOMS.get(data_type, Any)


def _parse_carefully(
    texts: pl.Series, data_type: t.DataType, options: JsonOptions, from_file: bool
) -> tuple[pl.Series, pl.Series]:
    wraps = isinstance(data_type, t.ArrayType) and isinstance(data_type.elementType, t.StructType)
    documents: list[Any] = []
    for text in texts.to_list():
        value = document(text, options) if text and not text.isspace() else None
        if from_file and isinstance(value, dict | list):
            with suppress(DecodeError):  # Single quotes and the like.
                value = _with_source(value, text, data_type)
        is_null_word = value is None and text and not text.isspace()
        documents.append(BROKEN if is_null_word else [value] if wraps and isinstance(value, dict) else value)
    return _converted(documents, data_type, options)


def _with_source(value: Any, source: str | Raw, data_type: t.DataType) -> Any:
    """Puts the text as it was written wherever a string is wanted and something else was found."""
    match value, data_type:
        case dict() | list() | Decimal(), t.StringType():
            return source.strip() if isinstance(source, str) else bytes(source).decode()
        case dict(), t.StructType() | t.MapType():
            sources = decode(source, type=dict[str, Raw])
            types = {name: inner for name, inner, _ in data_type.parts()}
            if isinstance(data_type, t.MapType):
                types = dict.fromkeys(value, data_type.valueType)
            return {key: _with_source(value[key], sources[key], types[key]) for key in types if key in value}
        case dict(), t.ArrayType(elementType=element):
            return _with_source(value, source, element) if isinstance(element, t.StructType) else value
        case list(), t.ArrayType(elementType=element):
            pairs = zip(value, decode(source, type=list[Raw]), strict=True)
            return [_with_source(item, raw, element) for item, raw in pairs]
    return value


def _struct_of(fields: Sequence[Any], struct: t.StructType, present: pl.Series) -> pl.Series:
    if not fields:
        empty = pl.Series([{}], dtype=t.polars_type(struct))
        return keep_where(empty.new_from_index(0, len(present)), present)
    return keep_where(pl.DataFrame(dict(zip(t.field_keys(struct), fields, strict=True))).to_struct(), present)


def read_times(texts: pl.Series, data_type: t.DataType, options: JsonOptions) -> pl.Series:
    zone = options.timeZone if data_type == t.TIMESTAMP else None
    if pattern := _pattern(data_type, options):
        return parse_timestamps(texts, pattern, zone).cast(t.polars_type(data_type))
    return parse_date(texts) if data_type == t.DATE else parse_timestamp(texts, zone)


def _pattern(data_type: t.DataType, options: JsonOptions) -> str | None:
    if data_type == t.DATE:
        return options.dateFormat
    return options.timestampFormat if data_type == t.TIMESTAMP else options.timestampNTZFormat


def _converted(
    values: list[Any], data_type: t.DataType, options: JsonOptions, is_strict: bool = False
) -> tuple[pl.Series, pl.Series]:
    """One column of parsed values at a time. A value that does not fit is null and malformed.

    Values from `decoded` are strict: their containers, and the `_STRICT_ATOMS`, are known to fit.
    """

    def of_kind(*kinds: type) -> list[Any]:
        return [value if type(value) in kinds else None for value in values]

    fine = pl.Series([False]).new_from_index(0, len(values))
    if is_strict and data_type in _STRICT_ATOMS:
        return pl.Series(values, dtype=t.polars_type(data_type)), fine
    given = ~fine if all(values) else pl.Series([value is not None for value in values], dtype=pl.Boolean)
    match data_type:
        case t.StructType():
            if is_strict:
                present, keys = given, map("f{}".format, range(len(data_type)))
                columns = (list(map(getattr, values, repeat(key), repeat(None))) for key in keys)
            else:
                objects = of_kind(dict)
                present = pl.Series([item is not None for item in objects], dtype=pl.Boolean)
                columns = ([o.get(name) if o else None for o in objects] for name in data_type.names)
            fields = [
                _converted(column, field.dataType, options, is_strict)
                for column, field in zip(columns, data_type, strict=True)
            ]
            malformed = reduce(lambda bad, field: bad | field[1], fields, given & ~present)
            return _struct_of([column for column, _ in fields], data_type, present), malformed
        case t.ArrayType() | t.MapType():
            is_map = isinstance(data_type, t.MapType)
            held = of_kind(dict if is_map else list)
            slots = Slots(
                pl.Series([None if items is None else len(items) for items in held], dtype=pl.UInt32)
            )
            flat = [item for items in held if items for item in (items.values() if is_map else items)]
            items, bad = _converted(flat, data_type.parts()[-1][1], options, is_strict)
            lost = slots.any(bad & items.is_null())
            if is_map:
                items = entries(
                    pl.Series([key for keys in held if keys for key in keys], dtype=pl.String), items
                )
            return keep_where(slots.regroup(items), ~lost), slots.any(bad).fill_null(given)
        case t.StringType():
            read = pl.Series(
                [None if value is BROKEN else unquoted(value) for value in values], dtype=pl.String
            )
        case t.BooleanType():
            read = pl.Series(of_kind(bool), dtype=pl.Boolean)
        case t.IntegralType():
            read = pl.Series(of_kind(int), dtype=t.polars_type(data_type), strict=False)
        case t.FloatType() | t.DoubleType():
            numbers = of_kind(int, float, Decimal, str)
            floats = [
                _NOT_FINITE.get(n) if isinstance(n, str) else n if n is None else float(n) for n in numbers
            ]
            read = pl.Series(floats, dtype=t.polars_type(data_type))
        case t.DecimalType():
            texts = [str(number).replace(",", "") for number in of_kind(int, Decimal, str)]
            read = from_python(
                [Decimal(n) if re.fullmatch(NUMBER, n) else None for n in texts], data_type, Settings()
            )
        case t.BinaryType():
            read = pl.Series(of_kind(str), dtype=pl.String).str.decode("base64", strict=False)
        case t.DatetimeType():
            read = read_times(pl.Series(of_kind(str), dtype=pl.String), data_type, options)
            if data_type == t.TIMESTAMP:
                seconds = pl.Series(of_kind(int), dtype=pl.Int64, strict=False)
                read = read.fill_null((seconds * SECOND).cast(read.dtype))
        case _:
            raise NotSimulated(f"reading {data_type.sql} from JSON")
    return read, given & read.is_null()


def json_text(values: pl.Series, data_type: t.DataType, options: JsonOptions) -> pl.Series:
    """Null stays null, except inside another value."""

    def inner(part: pl.Series, part_type: t.DataType) -> pl.Series:
        return json_text(part, part_type, options).fill_null("null")

    match data_type:
        case t.StructType():
            write = partial(json_text, options=options) if options.ignoreNullFields else inner
            pairs = zip(values.struct.unnest(), data_type, strict=True)
            members = [f"{compact(field.name)}:" + write(column, field.dataType) for column, field in pairs]
            joined = pl.concat_str(members or [pl.lit("")], separator=",", ignore_nulls=True)
            return pl.select(pl.when(values.is_not_null()).then("{" + joined + "}")).to_series()
        case t.ArrayType(elementType=element):
            return "[" + regroup(inner(elements_of(values), element), values.list.len()).list.join(",") + "]"
        case t.MapType(keyType=key_type, valueType=value_type):
            keys, items = elements_of(values).struct.unnest().get_columns()
            pairs_text = inner(as_text(keys, key_type, Settings()), t.STRING) + ":" + inner(items, value_type)
            return "{" + regroup(pairs_text, values.list.len()).list.join(",") + "}"
        case t.StringType():
            text = values.str.replace_many(_ESCAPES)
        case t.BinaryType():
            text = values.bin.encode("base64")
        case t.DatetimeType():
            default = (
                "yyyy-MM-dd" + "'T'HH:mm:ss.SSS" * (data_type != t.DATE) + "XXX" * (data_type == t.TIMESTAMP)
            )
            zone = options.timeZone if data_type == t.TIMESTAMP else "UTC"
            instant = pl.lit(values.cast(pl.Datetime("us")))
            text = pl.select(
                format_timestamps(instant, _pattern(data_type, options) or default, zone)
            ).to_series()
        case _:
            text = as_text(values, data_type, Settings())
            if values.dtype.is_float():
                return text.zip_with(values.is_finite(), '"' + text + '"')
            if isinstance(data_type, t.NumericType | t.BooleanType | t.NullType):
                return text
    return '"' + text + '"'
