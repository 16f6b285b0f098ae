"""Text to bytes and back: character sets, Base64 and URLs."""

import binascii
import codecs
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote_plus, unquote_plus

import polars as pl

from simulator.errors import IllegalArgumentException, NotSimulated, SparkRuntimeException
from simulator.functions.bitwise import unhex
from simulator.functions.evaluate import fold
from simulator.functions.nested import elements_of
from simulator.functions.parameters import ANY, Constant
from simulator.functions.registry import spark_function, spark_rewrite
from simulator.functions.resolve import call_of
from simulator.functions.scope import Scope, Values
from simulator.functions.strings import with_replaced
from simulator.plan.expressions import Call, Expression
from simulator.plan.types import BINARY, INT, LONG, STRING

_TEXT = Constant(STRING)
_CHARSETS = ("us-ascii", "iso-8859-1", "utf-8", "utf-16be", "utf-16le", "utf-16", "utf-32")


@spark_function(STRING, returns=INT)
def ascii_(text: pl.Expr, *, scope: Scope) -> pl.Series:
    """The code point of the first character, or 0."""
    return scope.per_value(lambda first: ord(first or "\0"), text.str.head(1))


@spark_function(LONG, returns=STRING, aliases=["char"])
def chr_(code: pl.Expr) -> pl.Expr:
    """The character with this code, modulo 256."""
    return pl.when(code < 0).then(pl.lit("")).otherwise((code % 256).str.from_code_point())


@spark_function(BINARY, returns=STRING, shown="static_invoke(Base64.encode({0}, true))", named="base64({0})")
def base64(data: pl.Expr) -> pl.Expr:
    """In Base64, with a line break after every 76 characters."""
    return data.bin.encode("base64").str.replace_all("(.{76})", "${1}\r\n").str.strip_suffix("\r\n")


@spark_function(STRING, returns=BINARY, shown="unbase64({0}, false)", named="unbase64({0})")
def unbase64(text: pl.Expr, *, scope: Scope) -> pl.Series:
    """From Base64. Characters that do not belong to it are skipped."""

    def decoded(value: str) -> bytes:
        try:
            return binascii.a2b_base64(value.encode() + b"==")
        except binascii.Error:
            raise IllegalArgumentException(
                None, f"'{value}' ends in the middle of a byte of Base64."
            ) from None

    return scope.per_value(decoded, text)


def _codec(charset: str) -> str:
    """Java's UTF-16 and UTF-32 are big-endian unless a byte order mark says otherwise."""
    if charset.lower() not in _CHARSETS:
        message = f"'{charset}' is not one of the character sets {', '.join(_CHARSETS)}."
        raise IllegalArgumentException("INVALID_PARAMETER_VALUE.CHARSET", message, sqlstate="22023")
    return re.sub(r"(16|32)$", r"\1be", charset.lower())


def _recoded(value: pl.Expr, recode: Callable[[Any], object], charset: str, scope: Scope) -> pl.Series:
    def checked(text: str | bytes) -> object:
        try:
            return recode(text)
        except UnicodeError:
            message = f"{text!r} does not fit the character set {charset}."
            raise SparkRuntimeException("MALFORMED_CHARACTER_CODING", message, sqlstate="22000") from None

    return scope.per_value(checked, value)


@spark_function(
    STRING,
    _TEXT,
    returns=BINARY,
    null=True,
    shown="static_invoke(Encode.encode({args}, false, false))",
    named="encode({args})",
)
def encode(text: pl.Expr, charset: str, *, scope: Scope) -> Values:
    """The text's bytes in a character set."""
    codec, mark = _codec(charset), "\ufeff" * (charset.lower() == "utf-16")
    return (
        text if codec == "utf-8" else _recoded(text, lambda s: (s and mark + s).encode(codec), charset, scope)
    )


@spark_function(
    BINARY, _TEXT, returns=STRING, null=True, shown="static_invoke(StringDecode.decode({args}, false, false))"
)
def stringdecode(data: pl.Expr, charset: str, *, scope: Scope) -> pl.Series:
    """What `decode` runs when it has two arguments."""
    codec, marks = _codec(charset), (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE, codecs.BOM_UTF32_BE)
    return _recoded(data, lambda b: b.decode(charset if b.startswith(marks) else codec), charset, scope)


@spark_rewrite(ANY)
def decode(value: Expression, second: Expression, *more: Expression, call: Call) -> Expression:
    """Bytes as text in a character set. With more arguments: the result after the first equal value."""
    if not more:
        return call_of("stringdecode", call, value, second)
    cases = [second, *more]
    for position in range(0, len(cases) - 1, 2):
        cases[position] = call_of("<=>", call, value, cases[position])
    return call_of("when", call, *cases)


@spark_function(STRING, Constant(STRING, required=True), returns=BINARY, null=True)
def try_to_binary(text: pl.Expr, form: str | None = None) -> pl.Expr:
    """`to_binary`, with null for a text that does not fit."""
    match (form or "hex").lower():
        case "hex":
            return unhex(text)
        case "base64":
            bare = text.str.replace_all(r"\s", "")
            return bare.str.pad_end((bare.str.len_chars() + 3) // 4 * 4, "=").str.decode(
                "base64", strict=False
            )
        case "utf-8" | "utf8":
            return text.cast(pl.Binary)
    raise NotSimulated(f"to_binary with the format '{form}'", "The formats are hex, base64 and utf-8.")


def _binary_is_nullable(call: Call) -> bool:
    return call.args[0].nullable or not call.args[1:] or str(fold(call.args[1]).value).lower() != "base64"


@spark_function(STRING, Constant(STRING, required=True), returns=BINARY, null=_binary_is_nullable)
def to_binary(text: pl.Expr, form: str | None = None, *, scope: Scope) -> pl.Series:
    """The bytes that a text spells in `hex`, `base64` or `utf-8`."""
    data = scope.series(try_to_binary(text, form))
    scope.fail(
        data.is_null(),
        lambda value, *_: IllegalArgumentException(
            "CONVERSION_INVALID_INPUT", f"'{value}' is not {form or 'hex'}.", sqlstate="22018"
        ),
    )
    return data


@spark_function(STRING, null=True)
def url_encode(text: pl.Expr, *, scope: Scope) -> pl.Expr:
    """As a form's value in a URL."""
    special = elements_of(scope.series(text.str.extract_all("[^a-zA-Z0-9.*_-]"))).unique()
    return with_replaced(text, {c: quote_plus(c).replace("~", "%7E") for c in special})


@spark_function(STRING, null=True)
def try_url_decode(text: pl.Expr, *, scope: Scope) -> pl.Series:
    """`url_decode`, with null for a broken escape."""
    return scope.per_value(
        lambda url: None if re.search("%(?![0-9a-fA-F]{2})", url) else unquote_plus(url), text
    )


@spark_function(STRING, null=True)
def url_decode(text: pl.Expr, *, scope: Scope) -> pl.Series:
    """The reverse of `url_encode`."""
    decoded = try_url_decode(text, scope=scope)
    scope.fail(
        decoded.is_null(),
        lambda url: IllegalArgumentException(
            "CANNOT_DECODE_URL", f"'{url}' has a broken % escape.", sqlstate="22546"
        ),
    )
    return decoded


_URL = (
    r"^(?:(?<PROTOCOL>[a-zA-Z][a-zA-Z0-9+.-]*):)?(?://(?<AUTHORITY>(?:(?<USERINFO>[^/?#@]*)@)?"
    r"(?:(?<HOST>[a-zA-Z0-9.-]+|\[[^\]]*\])(?::[0-9]*)?|[^/?#]+))?)?"
    r"(?<FILE>(?<PATH>/[^?#]*|)(?:\?(?<QUERY>[^#]*))?)(?:#(?<REF>.*))?$"
)
_RELATIVE_URL = r"^(?<FILE>(?<PATH>[^:?#]*)(?:\?(?<QUERY>[^#]*))?)(?:#(?<REF>.*))?$"
_NOT_A_URL = r'[\x00-\x20"<>\\^`{|}]|%[0-9a-fA-F]?(?:[^0-9a-fA-F]|$)'


@spark_function(STRING, _TEXT, null=True)
def try_parse_url(url: pl.Expr, part: str, key: str | None = None) -> pl.Expr:
    """`parse_url`, with null for a text that is no URL."""
    shapes = [shape for shape in (_URL, _RELATIVE_URL) if f"(?<{part}>" in shape]
    if not shapes or (key is not None and part != "QUERY"):
        return pl.lit(None)
    found = pl.coalesce(url.str.extract_groups(shape).struct.field(part) for shape in shapes)
    if key is not None:
        found = found.str.extract(f"(?:&|^){pl.escape_regex(key)}=([^&]*)")
    return pl.when(~url.str.contains(_NOT_A_URL)).then(found)


@spark_function(STRING, _TEXT, null=True)
def parse_url(url: pl.Expr, part: str, key: str | None = None, *, scope: Scope) -> pl.Expr:
    """The HOST, PATH, QUERY, REF, PROTOCOL, FILE, AUTHORITY or USERINFO, or one key of the QUERY."""
    scope.fail_if_ansi(
        url.str.contains(_NOT_A_URL),
        lambda text, *_: IllegalArgumentException("INVALID_URL", f"'{text}' is not a URL.", sqlstate="22P02"),
    )
    return try_parse_url(url, part, key)
