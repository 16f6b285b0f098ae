"""Simpler forms of conditions and comparisons. Each keeps SQL's three-valued logic."""

import math
from decimal import Decimal

from simulator.functions.evaluate import fold
from simulator.functions.registry import lookup
from simulator.plan.conditions import conjoin, predicate
from simulator.plan.expressions import FALSE, TRUE, Call, Cast, Expression, Literal, distinct, split
from simulator.plan.optimizer.build import null_of, partition
from simulator.plan.types import (
    BooleanType,
    ByteType,
    DataType,
    DateType,
    DoubleType,
    IntegerType,
    LongType,
    ShortType,
    TimestampType,
)

COMPARISONS = ("=", "<=>", "<", "<=", ">", ">=")
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "isnull": "isnotnull", "isnotnull": "isnull"}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_BITS: dict[DataType, int] = {ByteType(): 8, ShortType(): 16, IntegerType(): 32, LongType(): 64}
_DOUBLE_BITS = 53  # A double holds whole numbers of this many bits exactly.
MAX_IN_LIST = 10  # spark.sql.optimizer.inSetConversionThreshold


def simplify_and_or(call: Call) -> Expression:
    """a AND true -> a, a AND false -> false, and a AND a -> a. Spark: BooleanSimplification."""
    neutral, deciding = (TRUE, FALSE) if call.name == "and" else (FALSE, TRUE)
    left, right = call.args
    if deciding in call.args:
        return deciding
    if neutral in call.args:
        return right if left == neutral else left
    if not call.deterministic:
        return call
    return _factored(call) or _without_repeats(call) or call


def _factored(call: Call) -> Expression | None:
    """(a AND b) OR (a AND c) -> a AND (b OR c), and the same with the two operators swapped."""
    inner = "or" if call.name == "and" else "and"
    lefts, rights = (split(side, inner) for side in call.args)
    shared = {part.canonical for part in lefts} & {part.canonical for part in rights}
    if not shared:
        return None
    common, only_left = partition(lefts, lambda part: part.canonical in shared)
    only_right = [part for part in rights if part.canonical not in shared]
    left, right = conjoin(only_left, inner), conjoin(only_right, inner)
    if left and right:  # Otherwise it is a OR (a AND c), which is just a.
        common.append(predicate(call.name, left, right))
    return conjoin(common, inner)


def _without_repeats(call: Call) -> Expression | None:
    parts = split(call, call.name)
    unique = distinct(parts)
    return conjoin(unique, call.name) if len(unique) < len(parts) else None


def simplify_not(call: Call) -> Expression:
    """NOT (a > b) -> a <= b, and De Morgan's laws."""
    match call.args[0]:
        case Call("not", (inner,)):
            return inner
        case Call("and" | "or" as name, args):
            return predicate("or" if name == "and" else "and", *(predicate("not", arg) for arg in args))
        case Call(name, args) if name in _OPPOSITE:
            return predicate(_OPPOSITE[name], *args)
    return call


def simplify_binary_comparison(call: Call) -> Expression:
    """a = a -> true, if a is never null; and a = true -> a."""
    left, right = call.args
    if call.deterministic and left.canonical is right.canonical and (call.name == "<=>" or not left.nullable):
        return FALSE if call.name in ("<", ">") else TRUE
    for value, constant in (call.args, call.args[::-1]):
        if call.name == "<=>" and constant == null_of(constant):
            return predicate("isnull", value)
        is_equality = call.name == "=" or (call.name == "<=>" and not value.nullable)
        if is_equality and constant in (TRUE, FALSE):
            return value if constant == TRUE else predicate("not", value)
    return call


def unwrap_cast_in_binary_comparison(call: Call) -> Expression:
    """cast(int AS bigint) > 3L -> int > 3, which a data source can use."""
    match call.args:
        case (Cast(column) as cast, Literal(int() | float() | Decimal() as value)):
            name = call.name
        case (Literal(int() | float() | Decimal() as value), Cast(column) as cast):
            name = _MIRRORED.get(call.name, call.name)
        case _:
            return call
    bits = _BITS.get(column.data_type, 64)
    exact_bits = _DOUBLE_BITS if cast.data_type == DoubleType() else _BITS.get(cast.data_type, 0)
    loses_nothing, value_fits = bits < exact_bits, abs(value) < 2 ** (bits - 1) - 1
    if not (loses_nothing and value_fits):
        return call
    if value != math.trunc(value):
        if name in ("=", "<=>"):
            return call
        # No whole number lies between the two, so only the side on which the fraction fell matters.
        above, below = (">=", "<") if value < 0 else (">", "<=")  # A negative number is rounded up.
        name = above if name in (">", ">=") else below
    return predicate(name, column, Literal(math.trunc(value), column.data_type))


def unwrap_date_cast_in_comparison(call: Call) -> Expression:
    """to_date(ts) = d -> ts >= d AND ts < d + 1, and likewise for a date against a timestamp."""
    match call.args:
        case (Cast(column) as cast, Literal() as constant):
            name = call.name
        case (Literal() as constant, Cast(column) as cast):
            name = _MIRRORED.get(call.name, call.name)
        case _:
            return call
    kinds = {column.data_type, cast.data_type}
    if name == "<=>" or constant.value is None or kinds != {DateType(), TimestampType()}:
        return call
    start = fold(Cast(constant, column.data_type, cast.settings))
    if column.data_type == DateType():
        if fold(Cast(start, cast.data_type, cast.settings)) == constant:  # It is midnight.
            return predicate(name, column, start)
        return call if name == "=" else predicate(">" if name[0] == ">" else "<=", column, start)
    next_day = Call(lookup("date_add"), (constant, Literal(1, IntegerType())), DateType())
    end = fold(Cast(next_day, column.data_type, cast.settings))
    if name == "=":
        return predicate("and", predicate(">=", column, start), predicate("<", column, end))
    return predicate(">=" if name[0] == ">" else "<", column, end if name in (">", "<=") else start)


def optimize_in(call: Call) -> Expression:
    """a IN (1) -> a = 1, and a long list of constants becomes a set."""
    value, *options = call.args
    if not options:
        return FALSE
    if value == null_of(value):
        return Literal(None, BooleanType())
    if not all(isinstance(option, Literal) for option in options):
        return call
    unique = distinct(options)
    if len(unique) == 1:
        return predicate("=", value, unique[0])
    if len(unique) > MAX_IN_LIST:
        return predicate("inset", value, *unique)
    return call if len(unique) == len(options) else call.copy(args=(value, *unique))


def like_simplification(call: Call) -> Expression:
    """a LIKE 'x%' -> startswith(a, 'x'), which needs no regular expression."""
    match call.args:
        case (text, Literal(str(pattern)) as literal) if "_" not in pattern and "\\" not in pattern:
            middle = pattern.strip("%")
            if middle and "%" not in middle:
                if pattern.startswith("%"):
                    name = "contains" if pattern.endswith("%") else "endswith"
                else:
                    name = "startswith" if pattern.endswith("%") else "="
                return predicate(name, text, literal.copy(value=middle))
            if middle == pattern and pattern.count("%") == 1:
                start, end = (literal.copy(value=part) for part in pattern.split("%"))
                length = Call(lookup("length"), (text,), IntegerType())
                ends = predicate(
                    "and", predicate("startswith", text, start), predicate("endswith", text, end)
                )
                return predicate(
                    "and", predicate(">=", length, Literal(len(pattern) - 1, IntegerType())), ends
                )
    return call


def null_as_false(condition: Expression) -> Expression:
    """Where only `true` counts, null may as well be false. Spark: ReplaceNullWithFalseInPredicate."""
    match condition:
        case Literal(None):
            return FALSE
        case Call("and" | "or"):
            return condition.map_children(null_as_false)
        case Call("if" | "when", args):
            if len(args) % 2 == 0:  # With no ELSE, it would give null.
                return condition.copy(args=(*map(null_as_false, args), FALSE))
            return condition.map_children(null_as_false)
    return condition
