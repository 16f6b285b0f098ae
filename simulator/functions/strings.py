"""String functions. Positions count characters, from 1."""

import itertools
import re
from collections.abc import Callable
from typing import Any

import polars as pl

from simulator.errors import ArrayIndexOutOfBoundsException, NotSimulated, SparkRuntimeException
from simulator.functions.coercion import unify
from simulator.functions.elements import within_memory
from simulator.functions.parameters import ANY, Constant, one_of
from simulator.functions.registry import spark_function, spark_rewrite
from simulator.functions.resolve import call_of, coerce_argument
from simulator.functions.scope import Scope, stretch
from simulator.plan.expressions import Call, Expression, Literal
from simulator.plan.types import BINARY, BOOLEAN, INT, STRING, ArrayType, BinaryType, StringType

# Arrives as a `pl.Expr`. Its default is a Python value, of which the registry makes a literal.
type Defaulted = Any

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


@spark_function(STRING, returns=BOOLEAN, shown="Contains({args})", named="contains({args})")
def contains(text: pl.Expr, part: pl.Expr) -> pl.Expr:
    """Whether the part occurs in the text."""
    return text.str.contains(part, literal=True)


@spark_function(STRING, returns=BOOLEAN, shown="StartsWith({args})", named="startswith({args})")
def startswith(text: pl.Expr, prefix: pl.Expr) -> pl.Expr:
    """Whether the text starts so."""
    return text.str.starts_with(prefix)


@spark_function(STRING, returns=BOOLEAN, shown="EndsWith({args})", named="endswith({args})")
def endswith(text: pl.Expr, suffix: pl.Expr) -> pl.Expr:
    """Whether the text ends so."""
    return text.str.ends_with(suffix)


def _position_of(part: pl.Expr, text: pl.Expr) -> pl.Expr:
    return (text.str.find(part, literal=True).cast(pl.Int32) + 1).fill_null(0)


@spark_function(
    STRING,
    STRING,
    INT,
    returns=INT,
    aliases=["position"],
    null_intolerant=False,
    null=lambda call: call.args[0].nullable or call.args[1].nullable,
)
def locate(part: pl.Expr, text: pl.Expr, start: Defaulted = 1) -> pl.Expr:
    """Where the part first occurs at or after `start`, or 0."""
    found = _position_of(part, text.str.slice((start - 1).clip(0)))
    return (
        pl.when(start.is_not_null() & (part.is_null() | text.is_null()))
        .then(None)
        .when((start < 1).fill_null(True))
        .then(0)
        .when(part == "")
        .then(1)
        .otherwise(pl.when(found > 0).then(found + start - 1).otherwise(0))
    )


def _with_occurrence(call: Call) -> Expression:
    return call.copy(args=(*call.args, Literal(1, INT))) if len(call.args) == 3 else call


@spark_function(STRING, STRING, Constant(INT), returns=INT, prepare=_with_occurrence)
def instr(
    text: pl.Expr, part: pl.Expr, start: int | None = None, occurrence: int | None = None, *, scope: Scope
) -> pl.Expr | pl.Series:
    """Where the part first occurs, or 0."""
    if start is None or occurrence is None:
        return _position_of(part, text)
    if start < 1 or occurrence < 1:
        raise NotSimulated("instr with a start or an occurrence below 1")

    def nth(whole: str, wanted: str) -> int:
        found = re.compile(f"(?={re.escape(wanted)})").finditer(whole, start - 1)
        return next((match.start() + 1 for match in itertools.islice(found, occurrence - 1, None)), 0)

    return scope.per_value(nth, text, part)


@spark_function(STRING, returns=INT)
def find_in_set(item: pl.Expr, items: pl.Expr) -> pl.Expr:
    """The item's position in a list separated by commas, or 0."""
    found = _position_of("," + item + ",", "," + items + ",")
    commas = ("," + items).str.head(found).str.count_matches(",", literal=True)
    return pl.when(item.str.contains(",", literal=True)).then(0).otherwise(commas)


def _lengths(lengths: pl.Expr, scope: Scope) -> pl.Series:
    return within_memory(scope.series(lengths.clip(0)), "bytes")


@spark_function(STRING, Constant(INT))
def repeat(text: pl.Expr, times: int, *, scope: Scope) -> pl.Series:
    """The text, this many times."""
    _lengths(text.str.len_bytes().cast(pl.Int64) * times, scope)
    once, repeated = scope.series(text), scope.series(pl.lit(""))
    for bit in f"{max(times, 0):b}":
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


def _pieces(text: pl.Expr, delimiter: pl.Expr) -> pl.Expr:
    return pl.when(delimiter == "").then(pl.list(text)).otherwise(text.str.split(delimiter))


@spark_function(STRING)
def replace(text: pl.Expr, old: pl.Expr, new: Defaulted = "") -> pl.Expr:
    """Replaces every occurrence. Nothing here is a pattern."""
    return _pieces(text, old).list.join(new)


@spark_function(STRING, Constant(STRING))
def translate(text: pl.Expr, old: str, new: str) -> pl.Expr:
    """Replaces each character of `old` by the one at its place in `new`, or drops it if there is none."""
    mapping = {character: new[old.index(character) :][:1] for character in old}
    return text.str.replace_many(list(mapping), list(mapping.values())) if mapping else text


@spark_function(STRING, STRING, INT)
def substring_index(text: pl.Expr, delimiter: pl.Expr, count: pl.Expr) -> pl.Expr:
    """What comes before the count-th delimiter, or after it if the count is negative."""
    pieces = text.str.split(delimiter)
    kept = pl.when(count < 0).then(pieces.list.tail(count.abs())).otherwise(pieces.list.head(count.abs()))
    return pl.when(delimiter == "").then(pl.lit("")).otherwise(kept.list.join(delimiter))


def optional_text(call: Call, position: int) -> str:
    """The arguments as Spark prints them when the one at `position` is an Option."""
    last = f"Some({call.args[position]})" if call.args[position:] else "None"
    return ", ".join([*map(str, call.args[:position]), last])


def index_of_zero(*_: object) -> Exception:
    message = "There is no index 0: the first element is 1, and the last is -1."
    return SparkRuntimeException("INVALID_INDEX_OF_ZERO", message, sqlstate="22003")


@spark_function(
    STRING,
    STRING,
    INT,
    null=True,
    shown="element_at(stringsplitsql({0}, {1}), {2}, Some(), false)",
    named="{name}({args})",
)
def split_part(text: pl.Expr, delimiter: pl.Expr, index: pl.Expr, *, scope: Scope) -> pl.Expr:
    """One piece of the text, or the empty string if there are too few."""
    scope.fail(index == 0, index_of_zero)
    return (
        _pieces(text, delimiter).list.get(index - (index > 0).cast(pl.Int32), null_on_oob=True).fill_null("")
    )


@spark_function(
    INT,
    STRING,
    returns=STRING,
    null=True,
    null_intolerant=False,
    shown=lambda call: f"elt({', '.join(map(str, call.args))}, {str(call.settings.ansi).lower()})",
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
