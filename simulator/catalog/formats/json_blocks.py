"""Reads a block of JSON lines with polars' parser, if Spark would read the same. This is about speed.

Polars refuses a value of the wrong type, as long as the type is not string. It differs from Spark in three
ways, which one pattern looks for: it makes a string of anything, of a repeated key it takes the first, and
it accepts half a surrogate pair.
"""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from simulator.catalog.formats.blocks import Block
from simulator.functions.json_values import JsonOptions, read_times
from simulator.plan import types as t

WORTH_POLARS = 100  # From this many lines.
_MOST_KEYS = 40  # With more, the pattern is slow.
_AS_IN_SPARK = t.StringType | t.BooleanType | t.IntegralType | t.DoubleType | t.StructType


def standard_columns(
    block: Block, fields: Sequence[t.StructField], options: JsonOptions
) -> list[pl.Series] | None:
    """The values of these fields. None unless each line is one object, and none is malformed."""
    rows = len(block.initials)
    if rows < WORTH_POLARS or not fields or not (block.initials == ord("{")).all():
        return None
    # Dates and timestamps are strings in the file.
    written = {f.name: t.STRING if isinstance(f.dataType, t.DatetimeType) else f.dataType for f in fields}
    keys = [key for name, data_type in written.items() for key in _keys(name, data_type)]
    has_distinct_names = len(dict(keys)) == len(keys)
    if len(keys) > _MOST_KEYS or not has_distinct_names or not all(_is_plain(*key) for key in keys):
        return None
    if block.as_series.cast(pl.String).str.contains(_doubtful(keys)).item():
        return None
    try:
        table = pl.read_ndjson(
            block.text, schema={name: t.polars_type(kind) for name, kind in written.items()}
        )
    except pl.exceptions.PolarsError:
        return None
    columns = [
        column if field.dataType == written[field.name] else read_times(column, field.dataType, options)
        for field, column in zip(fields, table, strict=True)
    ]
    all_fit = table.null_count().row(0) == tuple(column.null_count() for column in columns)
    return columns if all_fit and table.height == rows else None


def _keys(name: str, data_type: t.DataType) -> Iterator[tuple[str, t.DataType]]:
    """This key and those inside its value, each with the type of its value."""
    yield name, data_type
    for field in data_type if isinstance(data_type, t.StructType) else ():
        yield from _keys(field.name, field.dataType)


def _is_plain(name: str, data_type: t.DataType) -> bool:
    """Whether the name can go into a pattern as it is, and polars reads the type as Spark does."""
    is_known = isinstance(data_type, _AS_IN_SPARK) and data_type != t.StructType([])
    return is_known and re.fullmatch(r"[\w -]+", name) is not None


def _doubtful(keys: Sequence[tuple[str, t.DataType]]) -> str:
    repeated = [f'"{name}".*"{name}"' for name, _ in keys]
    not_a_string = [rf'"{name}"[ \t]*:[ \t]*[^"n \t]' for name, data_type in keys if data_type == t.STRING]
    escape_in_a_key, surrogate = r'\\u[^"]*"[ \t]*:', r"\\u[dD][89a-fA-F]"
    return "|".join([*repeated, *not_a_string, escape_in_a_key, surrogate])
