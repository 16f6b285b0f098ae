"""Hashes and checksums, as functions of a query."""

import hashlib
import zlib
from typing import Any

import polars as pl

from simulator.functions import hashing
from simulator.functions.coercion import type_mismatch
from simulator.functions.parameters import ANY, Constant
from simulator.functions.registry import spark_function
from simulator.functions.scope import Scope, stretch
from simulator.plan.expressions import Call
from simulator.plan.types import BINARY, INT, LONG, STRING, DataType, MapType


def _has_map(data_type: DataType) -> bool:
    return isinstance(data_type, MapType) or any(_has_map(inner) for _, inner, _ in data_type.parts())


def _without_maps(call: Call) -> Call:
    if any(_has_map(arg.data_type) for arg in call.args):
        raise type_mismatch(call, "HASH_MAP_TYPE", "equal maps could hash differently, so none may be hashed")
    return call


_OF_ROWS: dict[str, Any] = {
    "prepare": _without_maps,
    "null": False,
    "null_intolerant": False,
    "on_series": True,
    "shown": "{name}({args}, 42)",  # The seed.
    "named": "{name}({args})",
}


@spark_function(ANY, returns=INT, **_OF_ROWS)
def hash_(first: pl.Series, *others: pl.Series, scope: Scope) -> pl.Series:
    """Murmur3. `pmod(hash(keys), n)` is the partition that a shuffle sends the row to."""
    return hashing.murmur3([stretch(column, scope.height) for column in (first, *others)], scope.types)


@spark_function(ANY, returns=LONG, **_OF_ROWS)
def xxhash64(first: pl.Series, *others: pl.Series, scope: Scope) -> pl.Series:
    """A 64-bit hash."""
    return hashing.xxhash64([stretch(column, scope.height) for column in (first, *others)], scope.types)


def _digest(algorithm: str, data: pl.Expr, scope: Scope) -> pl.Series:
    digest = getattr(hashlib, algorithm)
    return scope.per_value(lambda value: digest(value, usedforsecurity=False).hexdigest(), data)


@spark_function(BINARY, returns=STRING)
def md5(data: pl.Expr, *, scope: Scope) -> pl.Series:
    """The MD5 digest, in hexadecimal."""
    return _digest("md5", data, scope)


@spark_function(BINARY, returns=STRING, aliases=["sha"])
def sha1(data: pl.Expr, *, scope: Scope) -> pl.Series:
    """The SHA-1 digest, in hexadecimal."""
    return _digest("sha1", data, scope)


@spark_function(BINARY, Constant(INT), returns=STRING, null=True)
def sha2(data: pl.Expr, bits: int, *, scope: Scope) -> pl.Series | pl.Expr:
    """The SHA-2 digest of 224, 256, 384 or 512 bits. 0 means 256, and any other length gives null."""
    return _digest(f"sha{bits or 256}", data, scope) if bits in (0, 224, 256, 384, 512) else pl.lit(None)


@spark_function(BINARY, returns=LONG)
def crc32(data: pl.Expr, *, scope: Scope) -> pl.Series:
    """The cyclic redundancy check."""
    return scope.per_value(zlib.crc32, data)
