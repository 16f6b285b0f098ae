"""String functions. Positions count characters, from 1."""

import unicodedata
from collections.abc import Callable

import polars as pl

from simulator.errors import ArrayIndexOutOfBoundsException
from simulator.functions.coercion import type_mismatch, unify
from simulator.functions.elements import within_memory
from simulator.functions.evaluate import fold
from simulator.functions.nested import elements_of
from simulator.functions.notation import WITH_ANSI
from simulator.functions.parameters import ANY, Constant, Defaulted, one_of
from simulator.functions.registry import spark_function, spark_rewrite
from simulator.functions.resolve import call_of, coerce_argument
from simulator.functions.scope import Scope, stretch
from simulator.plan.expressions import Call, Expression, Literal
from simulator.plan.types import BINARY, INT, STRING, ArrayType, BinaryType, StringType

TEXT_OR_BYTES = one_of(STRING, BinaryType)
_TO_THE_END = (1 << 31) - 1


@spark_function(STRING, aliases=["ucase"])
def upper(text: pl.Expr) -> pl.Expr:
    """In capitals."""
    return text.str.to_uppercase()


@spark_function(STRING, aliases=["lcase"])
def lower(text: pl.Expr) -> pl.Expr:
    """In small letters."""
    return text.str.to_lowercase()


@spark_function(STRING)
def initcap(text: pl.Expr) -> pl.Expr:
    """Capitalizes each word. Only a space ends a word."""
    word = pl.element().str.head(1).str.to_titlecase() + pl.element().str.slice(1)
    return text.str.to_lowercase().str.split(" ").list.eval(word).list.join(" ")


@spark_function(TEXT_OR_BYTES, returns=INT, aliases=["len", "char_length", "character_length"])
def length(text: pl.Expr, *, scope: Scope) -> pl.Expr:
    """The number of characters, or of bytes in a binary value."""
    return text.bin.size() if scope.types[0] == BINARY else text.str.len_chars()


@spark_function(TEXT_OR_BYTES, returns=INT)
def octet_length(text: pl.Expr) -> pl.Expr:
    """The number of bytes in UTF-8."""
    return text.cast(pl.Binary).bin.size()


@spark_function(TEXT_OR_BYTES, returns=INT)
def bit_length(text: pl.Expr) -> pl.Expr:
    """The number of bits in UTF-8."""
    return octet_length(text) * 8


@spark_function(one_of(STRING, ArrayType))
def reverse(value: pl.Expr, *, scope: Scope) -> pl.Expr:
    """A string or an array, backwards."""
    if scope.result_type != STRING:
        return value.list.reverse()
    return value.str.split("").list.reverse().list.join("")  # Polars would keep accents with their letters.


@spark_function(STRING, null=True)
def empty2null(text: pl.Expr) -> pl.Expr:
    """Null for the empty string, as a partition's value is when it is written."""
    return pl.when(text != "").then(text)


def _register_trim(name: str, side: str, strip: Callable[[pl.Expr, pl.Expr], pl.Expr], doc: str) -> None:
    def trim(first: pl.Expr, text: pl.Expr | None = None) -> pl.Expr:
        return strip(first, pl.lit(" ")) if text is None else strip(text, first)

    def shown(call: Call) -> str:
        return f"{name}({call.args[-1]}, {f'Some({call.args[0]})' if call.args[1:] else None})"

    def named(call: Call) -> str:
        text = call.args[-1].sql
        return f"TRIM({side} {call.args[0].sql} FROM {text})" if call.args[1:] else f"{name}({text})"

    trim.__doc__ = f"Removes spaces {doc}. Given two arguments, removes the first one's characters."
    spark_function(STRING, name=name, shown=shown, named=named)(trim)


_register_trim("trim", "BOTH", lambda text, some: text.str.strip_chars(some), "from both ends")
_register_trim("ltrim", "LEADING", lambda text, some: text.str.strip_chars_start(some), "from the start")
_register_trim("rtrim", "TRAILING", lambda text, some: text.str.strip_chars_end(some), "from the end")


@spark_rewrite(STRING)
def btrim(text: Expression, characters: Expression | None = None, *, call: Call) -> Expression:
    """Removes spaces, or these characters, from both ends."""
    return call_of("trim", call, *reversed(call.args))


@spark_function(TEXT_OR_BYTES, INT, aliases=["substr"])
def substring(text: pl.Expr, position: pl.Expr, size: Defaulted = _TO_THE_END, *, scope: Scope) -> pl.Expr:
    """Position 0 is read as 1, and a negative one counts from the end."""
    cut = text.bin.slice if scope.types[0] == BINARY else text.str.slice
    offset = position.cast(pl.Int64) - (position > 0).cast(pl.Int64)
    return cut(offset, size.clip(0))


@spark_rewrite(TEXT_OR_BYTES, INT)
def left(text: Expression, size: Expression, *, call: Call) -> Expression:
    """The first characters."""
    return call_of("substring", call, text, 1, size)


@spark_rewrite(STRING, INT)
def right(text: Expression, size: Expression, *, call: Call) -> Expression:
    """The last characters."""
    tail = call_of("substring", call, text, call_of("negative", call, size))
    some = call_of("if", call, call_of("<=", call, size, 0), "", tail)
    return call_of("if", call, call_of("isnull", call, text), Literal(None, STRING), some)


@spark_function(STRING, STRING, INT)
def overlay(text: pl.Expr, new: pl.Expr, position: pl.Expr, size: Defaulted = -1, *, scope: Scope) -> pl.Expr:
    """Puts `new` in the place of `size` characters, or of as many as it has."""
    replaced = pl.when(size < 0).then(new.str.len_chars()).otherwise(size)
    return (
        text.str.slice(0, (position - 1).clip(0))
        + new
        + substring(text, position + replaced, pl.lit(_TO_THE_END), scope=scope)
    )


def _concat_types(call: Call) -> Expression:
    types = [arg.data_type for arg in call.args]
    if any(isinstance(data_type, ArrayType) for data_type in types):
        return unify(call)
    if types and all(data_type == BINARY for data_type in types):
        return call
    return call.with_children([coerce_argument(call, i, STRING) for i in range(len(types))])


def _concat_result(call: Call) -> ArrayType | StringType | BinaryType:
    arrays = [arg.data_type for arg in call.args if isinstance(arg.data_type, ArrayType)]
    if arrays:
        return ArrayType(arrays[0].elementType, any(array.containsNull for array in arrays))
    return BINARY if call.args and call.args[0].data_type == BINARY else STRING


@spark_function(ANY, prepare=_concat_types, returns=_concat_result, aliases=["||"], shown="concat({args})")
def concat(*parts: pl.Expr, scope: Scope) -> pl.Expr:
    """Joins strings, or arrays. One null makes the result null."""
    if isinstance(scope.result_type, ArrayType):
        return pl.concat_list(parts)
    if scope.result_type == BINARY:
        return sum(parts[1:], parts[0])
    return pl.concat_str(parts or [pl.lit("")])


def _concat_ws_types(call: Call) -> Expression:
    wanted = [ArrayType(STRING) if isinstance(arg.data_type, ArrayType) else STRING for arg in call.args]
    return call.with_children([coerce_argument(call, i, data_type) for i, data_type in enumerate(wanted)])


@spark_function(
    Constant(STRING),
    ANY,
    prepare=_concat_ws_types,
    null_intolerant=False,
    null=lambda call: call.args[0].nullable,
)
def concat_ws(separator: str | None, *parts: pl.Expr, scope: Scope) -> pl.Expr:
    """Joins strings and arrays of strings with a separator, and leaves out nulls."""
    if separator is None or not parts:
        return pl.lit(separator and "")
    texts = [
        part
        if data_type == STRING
        else pl.when(part.list.drop_nulls().list.len() > 0).then(part.list.join(separator))
        for part, data_type in zip(parts, scope.types[1:], strict=True)
    ]
    return pl.concat_str(texts, separator=separator, ignore_nulls=True)


def _lengths(lengths: pl.Expr, scope: Scope) -> pl.Series:
    return within_memory(scope.series(lengths.clip(0)), "bytes")


@spark_function(STRING, Constant(INT))
def repeat(text: pl.Expr, times: int, *, scope: Scope) -> pl.Series:
    """The text, this many times."""
    _lengths(text.str.len_bytes().cast(pl.Int64) * times, scope)
    once, repeated = scope.series(text), scope.series(pl.lit(""))
    for bit in f"{max(times, 0):b}":  # By doubling, as polars cannot repeat a text.
        repeated = repeated + repeated + once if bit == "1" else repeated + repeated
    return repeated


@spark_function(INT, returns=STRING)
def space(count: pl.Expr, *, scope: Scope) -> pl.Expr:
    """This many spaces."""
    return _padding(pl.lit(""), count, " ", scope)


def _padding(text: pl.Expr, size: pl.Expr, pad: str, scope: Scope) -> pl.Expr:
    missing = _lengths(size - text.str.len_chars().cast(pl.Int64), scope)
    enough = pad * ((missing.top_k(1).item() or 0) // max(len(pad), 1) + 1)
    return pl.lit(stretch(pl.Series([enough]), scope.height)).str.head(pl.lit(missing))


@spark_function(STRING, INT, Constant(STRING))
def lpad(text: pl.Expr, size: pl.Expr, pad: str = " ", *, scope: Scope) -> pl.Expr:
    """Pads at the start, or cuts the end off, to exactly this length."""
    return _padding(text, size, pad, scope) + text.str.head(size.clip(0))


@spark_function(STRING, INT, Constant(STRING))
def rpad(text: pl.Expr, size: pl.Expr, pad: str = " ", *, scope: Scope) -> pl.Expr:
    """Pads at the end, or cuts the end off, to exactly this length."""
    return text.str.head(size.clip(0)) + _padding(text, size, pad, scope)


def with_replaced(text: pl.Expr, characters: dict[str, str]) -> pl.Expr:
    return text.str.replace_many(characters) if characters else text


@spark_function(STRING, Constant(STRING))
def translate(text: pl.Expr, old: str, new: str) -> pl.Expr:
    """Replaces each character of `old` by the one at its place in `new`, or drops it if there is none."""
    return with_replaced(text, {character: new[old.index(character) :][:1] for character in old})


@spark_function(
    INT,
    STRING,
    returns=STRING,
    null=True,
    null_intolerant=False,
    **WITH_ANSI,
)
def elt(index: pl.Expr, first: pl.Expr, *others: pl.Expr, scope: Scope) -> pl.Expr:
    """The string at this position among the other arguments."""
    count = 1 + len(others)
    scope.fail_if_ansi(
        ~index.is_between(1, count),
        lambda index, *_: ArrayIndexOutOfBoundsException(
            "INVALID_ARRAY_INDEX", f"elt has {count} strings, and none at {index}.", sqlstate="22003"
        ),
    )
    return pl.coalesce(pl.when(index == i).then(text) for i, text in enumerate((first, *others), 1))


def _with_masks(call: Call) -> Expression:
    if any(sign is not None and len(sign) != 1 for sign in (fold(arg).value for arg in call.args[1:])):
        raise type_mismatch(call, "INPUT_SIZE_NOT_ONE", "each mask must be one character")
    return call.copy(args=(*call.args, Literal(None, STRING))) if len(call.args) == 4 else call


@spark_function(
    STRING, Constant(STRING, required=True), prepare=_with_masks, null_intolerant=False, null=True
)
def mask(
    text: pl.Expr,
    upper: str | None = "X",
    lower: str | None = "x",
    digit: str | None = "n",
    other: str | None = None,
    *,
    scope: Scope,
) -> pl.Expr:
    """Hides capitals, small letters, digits and other characters. Null leaves a kind as it is."""
    signs = {"Lu": upper, "Ll": lower, "Nd": digit}
    characters = elements_of(scope.series(text.str.split(""))).unique()
    return with_replaced(text, {c: signs.get(unicodedata.category(c), other) or c for c in characters})


@spark_function(STRING, null=True)
def quote(text: pl.Expr) -> pl.Expr:
    """The text as a SQL literal."""
    return "'" + text.str.replace_all("'", "\\'", literal=True) + "'"
