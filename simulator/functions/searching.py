"""Finding one text in another, and cutting it there. Nothing here is a pattern: `regexp` has those."""

import itertools
from collections.abc import Iterator

import polars as pl

from simulator.errors import NotSimulated
from simulator.functions.elements import element_from_one
from simulator.functions.parameters import Constant, Defaulted
from simulator.functions.registry import spark_function
from simulator.functions.scope import Scope, Values
from simulator.plan.expressions import Call, Expression, Literal
from simulator.plan.types import BOOLEAN, INT, STRING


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


def _places(text: str, part: str, start: int = 0) -> Iterator[int]:
    """Where the part occurs, from 0. Unlike polars, Spark finds two `aa` in `aaa`."""
    place = text.find(part, min(start, len(text)))
    while place >= 0:
        yield place
        place = text.find(part, place + 1)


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
        return next(itertools.islice(_places(whole, wanted, start - 1), occurrence - 1, None), -1) + 1

    return scope.per_value(nth, text, part)


@spark_function(STRING, returns=INT)
def find_in_set(item: pl.Expr, items: pl.Expr) -> pl.Expr:
    """The item's position in a list separated by commas, or 0."""
    found = _position_of("," + item + ",", "," + items + ",")
    commas = ("," + items).str.head(found).str.count_matches(",", literal=True)
    return pl.when(item.str.contains(",", literal=True)).then(0).otherwise(commas)


def _pieces(text: pl.Expr, delimiter: pl.Expr) -> pl.Expr:
    return pl.when(delimiter == "").then(pl.list(text)).otherwise(text.str.split(delimiter))


@spark_function(STRING)
def replace(text: pl.Expr, old: pl.Expr, new: Defaulted = "") -> pl.Expr:
    """Replaces every occurrence. Nothing here is a pattern."""
    return _pieces(text, old).list.join(new)


def _can_overlap(delimiter: str) -> bool:
    return any(delimiter.startswith(delimiter[shift:]) for shift in range(1, len(delimiter)))


def _cut_at_overlapping(text: str, delimiter: str, count: int) -> str:
    if not delimiter or not count:
        return ""
    places = list(_places(text, delimiter))
    if abs(count) > len(places):
        return text
    return text[: places[count - 1]] if count > 0 else text[places[count] + len(delimiter) :]


@spark_function(STRING, STRING, INT)
def substring_index(text: pl.Expr, delimiter: pl.Expr, count: pl.Expr, *, scope: Scope) -> Values:
    """What comes before the count-th delimiter, or after it if the count is negative."""
    if any(map(_can_overlap, scope.arguments[1].drop_nulls().unique())):
        return scope.per_value(_cut_at_overlapping, text, delimiter, count)
    pieces = text.str.split(delimiter)
    kept = pl.when(count < 0).then(pieces.list.tail(count.abs())).otherwise(pieces.list.head(count.abs()))
    return pl.when(delimiter == "").then(pl.lit("")).otherwise(kept.list.join(delimiter))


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
    return element_from_one(_pieces(text, delimiter), index, scope).fill_null("")
