"""Decodes the JSON texts that hold just what was expected. This is about cachelab's speed, not Spark's.

msgspec checks the types as it parses. Where it accepts a text, Spark reads the same values.
"""

from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from types import GenericAlias
from typing import Annotated, Any

import polars as pl
from msgspec import Meta, defstruct
from msgspec.json import Decoder

from simulator.plan import types as t

WORTH_MSGSPEC = 2_000  # From this many bytes.


def integer_of(bits: int) -> Any:
    return Annotated[int, Meta(ge=-(1 << bits - 1), le=(1 << bits - 1) - 1)]


@lru_cache
def strict_decoder(data_type: t.DataType, atom: Callable[[t.DataType], Any], closed: bool) -> Decoder[Any]:
    """`atom` gives the Python type for a type without parts. A `closed` struct allows no other keys.

    A struct's values are its attributes `f0`, `f1` and so on. Of a key that is repeated, the last counts.
    """

    def python_type(data_type: t.DataType) -> Any:
        inner = [python_type(part) | None for _, part, _ in data_type.parts()]
        match data_type:
            case t.StructType():
                keys = {f"f{at}": name for at, name in enumerate(data_type.names)}
                fields = [(key, field, None) for key, field in zip(keys, inner, strict=True)]
                return defstruct("Object", fields, rename=keys, gc=False, forbid_unknown_fields=closed)
            case t.ArrayType():
                return GenericAlias(list, inner[0])
            case t.MapType():
                return GenericAlias(dict, (str, inner[1]))
        return atom(data_type)

    return Decoder(python_type(data_type), float_hook=Decimal)


def decoded(
    texts: pl.Series, data_type: t.DataType, atom: Callable[[t.DataType], Any], *, closed: bool = False
) -> list[Any] | None:
    """None for each text that holds anything else. None in all if it is not worth trying."""
    if texts.str.len_bytes().sum() < WORTH_MSGSPEC:
        return None
    try:
        decoder = strict_decoder(data_type, atom, closed)
    except ValueError:  # msgspec wants plain and distinct names.
        return None
    # No value has `}` and then `{` inside it, so each of these texts holds at least one whole value.
    if (texts.str.starts_with("{") & texts.str.ends_with("}")).all() and not texts.has_nulls():
        with suppress(ValueError, RecursionError):
            values = decoder.decode_lines(texts.str.join("\n").cast(pl.Binary).item())
            if len(values) == len(texts):
                return values

    def decode(text: str | None) -> Any:
        try:
            return decoder.decode(text) if text else None
        except ValueError, RecursionError:
            return None

    return list(map(decode, texts.to_list()))
