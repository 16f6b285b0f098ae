"""Simpler forms of conditions and comparisons. Each keeps SQL's three-valued logic."""

import math
from decimal import Decimal

from simulator.functions.evaluate import fold
from simulator.functions.registry import lookup
from simulator.plan.expressions import (
    FALSE,
    TRUE,
    Call,
    Cast,
    Expression,
    Literal,
    conjoin,
    distinct,
    predicate,
    split,
)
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


def simplify_and_or(call: Call) -> Expression:
    """a AND true -> a, and (a AND b) OR (a AND c) -> a AND (b OR c). Spark: BooleanSimplification."""
    neutral, deciding, other = (TRUE, FALSE, "or") if call.name == "and" else (FALSE, TRUE, "and")
    left, right = call.args
    if deciding in call.args:
        return deciding
    if neutral in call.args:
        return right if left == neutral else left
    if not call.deterministic:
        return call
    lefts, rights = split(left, other), split(right, other)
    shared = {part.canonical for part in lefts} & {part.canonical for part in rights}
    if shared:
        common, left_rest = partition(lefts, lambda part: part.canonical in shared)
        rest = conjoin(left_rest, other), conjoin((p for p in rights if p.canonical not in shared), other)
        if rest[0] and rest[1]:
            common.append(predicate(call.name, rest[0], rest[1]))
        return conjoin(common, other) or call
    parts = split(call, call.name)
    unique = distinct(parts)
    return call if len(unique) == len(parts) else conjoin(unique, call.name) or call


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
    widens = bits < _BITS.get(cast.data_type, 53 if cast.data_type == DoubleType() else 0)
    if not widens or not abs(value) < 2 ** (bits - 1) - 1:
        return call
    if value != math.trunc(value):
        if name in ("=", "<=>"):
            return call
        # No whole number lies between the two, so only the side on which the fraction fell matters.
        rounded_up = value < 0
        name = (">=" if rounded_up else ">") if name[0] == ">" else ("<" if rounded_up else "<=")
    return predicate(name, column, Literal(math.trunc(value), column.data_type))


def unwrap_date_cast_in_comparison(call: Call) -> Expression:
    """to_date(ts) = d -> ts >= d AND ts < d + 1, and likewise for a date that is compared with a timestamp."""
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
    if len(unique) > 10:  # spark.sql.optimizer.inSetConversionThreshold
        return predicate("inset", value, *unique)
    return call if len(unique) == len(options) else call.copy(args=(value, *unique))


def like_simplification(call: Call) -> Expression:
    """a LIKE 'x%' -> startswith(a, 'x'), which needs no regular expression."""
    match call.args:
        case (text, Literal(str(pattern)) as literal) if "_" not in pattern and "\\" not in pattern:
            middle = pattern.strip("%")
            if middle and "%" not in middle:
                name = [["=", "startswith"], ["endswith", "contains"]][pattern[0] == "%"][pattern[-1] == "%"]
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
            if len(args) % 2 == 0:
                return condition.copy(args=(*map(null_as_false, args), FALSE))
            return condition.map_children(null_as_false)
    return condition
