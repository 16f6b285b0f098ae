"""LIKE, and the functions that take a Java regular expression.

Polars runs a pattern when it would read it as Java does. Otherwise Python does, once for each distinct text.
"""

import re
from collections.abc import Iterator
from itertools import islice

import polars as pl

from simulator.errors import AnalysisException, SparkRuntimeException
from simulator.functions.evaluate import fold
from simulator.functions.java_regex import (
    ENDS_IN_LINE_BREAK,
    Regex,
    compile_regex,
    like_to_regex,
    replacement_parts,
)
from simulator.functions.notation import printed_by
from simulator.functions.parameters import Constant
from simulator.functions.registry import spark_function, spark_rewrite
from simulator.functions.resolve import call_of
from simulator.functions.scope import Scope, Values
from simulator.plan.expressions import Call, Expression
from simulator.plan.types import BOOLEAN, INT, STRING, ArrayType

PATTERN = Constant(STRING)
_PLAIN_TEXT = re.compile(r"[^.$|()\[{^?*+\\]*|\\(?P<escaped>[^0-9a-zA-Z])")  # A pattern that means itself.


def _escape_as_detail(call: Call) -> Expression:
    escape = fold(call.args[2]).value if call.args[2:] else "\\"
    if len(escape or "") != 1:
        raise AnalysisException(
            "INVALID_ESCAPE_CHAR", "The escape of LIKE is one character.", sqlstate="42604"
        )
    return call.copy(args=call.args[:2], detail=None if escape == "\\" else escape)


def _like_text(call: Call, args: list[str]) -> str:
    return " LIKE ".join(args) + (f" ESCAPE '{call.detail}'" if call.detail else "")


@spark_function(
    STRING,
    PATTERN,
    Constant(STRING, required=True),
    returns=BOOLEAN,
    prepare=_escape_as_detail,
    **printed_by(_like_text),
)
def like(text: pl.Expr, pattern: str, escape: str | None = None, *, scope: Scope) -> pl.Expr:
    """Whether the whole text fits: `%` is any characters, and `_` is any one."""
    escape = str(scope.call.detail or "\\")
    try:
        return text.str.contains(like_to_regex(pattern, escape))
    except ValueError as error:
        raise AnalysisException(
            f"INVALID_FORMAT.ESC_{'IN_THE_MIDDLE' if str(error) else 'AT_THE_END'}",
            f"In the pattern '{pattern}', {escape} must come before %, _ or itself.",
            sqlstate="42601",
        ) from None


@spark_rewrite(STRING, STRING, Constant(STRING, required=True), prepare=_escape_as_detail)
def ilike(
    text: Expression, pattern: Expression, escape: Expression | None = None, *, call: Call
) -> Expression:
    """LIKE, whatever the case."""
    return call_of(
        "like", call, call_of("lower", call, text), call_of("lower", call, pattern), call.detail or "\\"
    )


def _for_polars(regex: Regex, text: pl.Expr, scope: Scope, *, repeatedly: bool = False) -> str | None:
    """The pattern as polars reads it, or None if its matches in these texts could differ from Java's."""
    if repeatedly and regex.matches_empty:
        return None
    if regex.anchored_at_end and scope.series(text.str.contains(ENDS_IN_LINE_BREAK)).any():
        return None
    return regex.rust


def _matches(regex: Regex, text: str) -> Iterator[re.Match[str]]:
    """After an empty match Java moves on by a character, where Python would try for a longer one."""
    position = 0
    while position <= len(text) and (found := regex.for_python().search(text, position)):
        yield found
        position = found.end() + (not found[0])


@spark_function(
    STRING,
    PATTERN,
    returns=BOOLEAN,
    aliases=["regexp", "regexp_like"],
    **printed_by(lambda call, args: f"{call.function.spelling.upper()}({', '.join(args)})"),
)
def rlike(text: pl.Expr, pattern: str, *, scope: Scope) -> Values:
    """Whether the pattern matches anywhere in the text."""
    regex = compile_regex(pattern, "rlike")
    if (rust := _for_polars(regex, text, scope)) is not None:
        return text.str.contains(rust)
    return scope.per_value(lambda value: bool(regex.for_python().search(value)), text)


def _has_group(regex: Regex, group: int, text: pl.Expr, scope: Scope) -> bool:
    """Spark notices a missing group only in a row that matches."""
    if not 0 <= group <= regex.groups:
        error = SparkRuntimeException(
            "INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX",
            f"The pattern '{regex.source}' has {regex.groups} groups, so there is no group {group}.",
            hint="Group 0 is the whole match, and each pair of parentheses makes another.",
            sqlstate="22023",
        )
        _fail_matches(regex, text, scope, error)
    return 0 <= group <= regex.groups


def _fail_matches(regex: Regex, text: pl.Expr, scope: Scope, error: Exception) -> None:
    found = scope.per_value(lambda value: any(_matches(regex, value)), text, returns=BOOLEAN)
    scope.fail(found, lambda *_: error)


@spark_function(STRING, PATTERN, Constant(INT))
def regexp_extract(text: pl.Expr, pattern: str, group: int = 1, *, scope: Scope) -> Values:
    """A group of the first match, or the empty string."""
    regex = compile_regex(pattern, "regexp_extract")
    if not _has_group(regex, group, text, scope):
        return pl.lit("")
    if (rust := _for_polars(regex, text, scope)) is not None:
        return text.str.extract(rust, group).fill_null("")
    return scope.per_value(lambda value: next((m[group] or "" for m in _matches(regex, value)), ""), text)


@spark_function(STRING, PATTERN, Constant(INT), returns=ArrayType(STRING))
def regexp_extract_all(text: pl.Expr, pattern: str, group: int = 1, *, scope: Scope) -> Values:
    """A group of every match."""
    regex = compile_regex(pattern, "regexp_extract_all")
    if not _has_group(regex, group, text, scope):
        return pl.lit([], pl.List(pl.String))
    rust = _for_polars(regex, text, scope, repeatedly=True)
    # Polars gives whole matches. A group is found by matching again, unless the surroundings count.
    if rust is not None and not (group and re.search(r"\\[bBAz]|(?<!\[)\^|\$", rust)):
        found = text.str.extract_all(rust)
        return found.list.eval(pl.element().str.extract(rust, group).fill_null("")) if group else found
    return scope.per_value(lambda value: [found[group] or "" for found in _matches(regex, value)], text)


@spark_rewrite(STRING)
def regexp_count(text: Expression, pattern: Expression, *, call: Call) -> Expression:
    """The number of matches."""
    return call_of("array_size", call, call_of("regexp_extract_all", call, text, pattern, 0))


@spark_rewrite(STRING)
def regexp_substr(text: Expression, pattern: Expression, *, call: Call) -> Expression:
    """The first match, or null."""
    return call_of("nullif", call, call_of("regexp_extract", call, text, pattern, 0), "")


@spark_function(STRING, PATTERN, Constant(INT), returns=INT)
def regexp_instr(text: pl.Expr, pattern: str, group: int = 0, *, scope: Scope) -> Values:
    """Where the first match starts, or 0. As in Spark, the group makes no difference."""
    regex = compile_regex(pattern, "regexp_instr")
    return scope.per_value(lambda value: next((m.start() + 1 for m in _matches(regex, value)), 0), text)


@spark_function(STRING, PATTERN, Constant(STRING), Constant(INT, required=True))
def regexp_replace(
    text: pl.Expr, pattern: str, replacement: str, position: int = 1, *, scope: Scope
) -> Values:
    """Replaces every match. In the replacement, `$1` is the first group."""
    regex = compile_regex(pattern, "regexp_replace")
    try:
        parts = replacement_parts(replacement, regex)
    except ValueError as problem:
        message = f"regexp_replace cannot use the replacement '{replacement}': {problem}."
        _fail_matches(
            regex, text, scope, SparkRuntimeException("INVALID_REGEXP_REPLACE", message, sqlstate="22023")
        )
        return text
    if position == 1 and (rust := _for_polars(regex, text, scope, repeatedly=bool(parts))) is not None:
        template = "".join(
            f"${{{part}}}" if isinstance(part, int) else part.replace("$", "$$") for part in parts
        )
        # Polars takes a pattern without special characters for plain text, and the template with it.
        return text.str.replace_all(f"(?:{rust})", template)

    def replaced(value: str) -> str:
        if position > max(len(value), 1):
            return value
        pieces, rest, end = [value[: position - 1]], value[position - 1 :], 0
        for found in _matches(regex, rest):
            pieces += [
                rest[end : found.start()],
                *(p if isinstance(p, str) else found[p] or "" for p in parts),
            ]
            end = found.end()
        return "".join(pieces) + rest[end:]

    return scope.per_value(replaced, text)


def _split_at(text: pl.Expr, separator: str, limit: int) -> pl.Expr:
    parts = text.str.split(separator)
    if not separator:  # That splits into characters, of which an empty text has none.
        parts = pl.when(text == "").then(pl.lit([""])).otherwise(parts)
    if limit <= 0:
        return parts
    shortened = pl.concat_list(parts.list.head(limit - 1), parts.list.slice(limit - 1).list.join(separator))
    return pl.when(parts.list.len() > limit).then(shortened).otherwise(parts)


@spark_function(STRING, PATTERN, Constant(INT), returns=ArrayType(STRING, False))
def split(text: pl.Expr, pattern: str, limit: int = -1, *, scope: Scope) -> Values:
    """The pieces between matches: at most `limit` of them, if that is positive."""
    if plain := _PLAIN_TEXT.fullmatch(pattern):
        return _split_at(text, plain["escaped"] or pattern, limit)
    regex = compile_regex(pattern, "split")
    rust = _for_polars(regex, text, scope, repeatedly=True)
    if rust is not None and limit <= 0:
        return text.str.split(rust, literal=False)

    def pieces(value: str) -> list[str]:
        cuts = (match.span() for match in _matches(regex, value) if match.end())
        found, start = [], 0
        for before, after in islice(cuts, limit - 1 if limit > 0 else None):
            found.append(value[start:before])
            start = after
        return [*found, value[start:]]

    return scope.per_value(pieces, text, returns=ArrayType(STRING))
