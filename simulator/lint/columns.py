"""Follows the column names that cannot be cached, from where they are made to where they are renamed."""

import ast
import re
from collections.abc import Iterable, Sequence

from simulator.compute.refusals import UNCACHEABLE_CHARACTERS
from simulator.lint.sql import KEEPS_A_PLAIN_NAME, bad_names_in_expression, plain_name
from simulator.lint.values import HOLE, BadName, Column, Frame, Text, Value

KEEP_COLUMNS = {
    "filter", "where", "orderBy", "sort", "sortWithinPartitions", "limit", "offset", "distinct", "sample",
    "dropDuplicates", "drop_duplicates", "repartition", "repartitionByRange", "coalesce", "alias", "hint",
    "fillna", "dropna", "union", "unionAll", "unionByName", "join", "crossJoin", "withColumn",
    "localCheckpoint",
}  # fmt: skip
GROUPING = {"groupBy", "groupby", "rollup", "cube"}
SHORTHANDS = {"sum": "sum", "avg": "avg", "mean": "avg", "min": "min", "max": "max"}


def owners_of(values: Iterable[Value]) -> tuple[tuple[Frame, ast.expr, str], ...]:
    return tuple(owner for value in values if isinstance(value, Column) for owner in value.owners)


def function_column(function: str, call: ast.Call, arguments: Sequence[Value]) -> Column:
    """`F.sum("amount")` is called sum(amount)."""
    first = arguments[0] if arguments else None
    if function == "expr" and isinstance(first, Text):
        return Column((), next(bad_names_in_expression(first.text), None))
    if function in ("col", "column") and isinstance(first, Text):
        return Column((), _given(first))
    if re.fullmatch(rf"{KEEPS_A_PLAIN_NAME}|col|column|expr|lit|(pandas_)?udf|asc.*|desc.*", function):
        return Column(owners_of(arguments))
    texts = [each.text for each in arguments if isinstance(each, Text) and HOLE not in each.text]
    inside = ", ".join(texts).replace("*", "1") if len(texts) == len(arguments) else HOLE
    return unnamed(call, f"{SHORTHANDS.get(function, function)}({inside})", arguments)


def unnamed(node: ast.expr, name: str, operands: Iterable[Value]) -> Column:
    alias = f'{ast.unparse(node)}.alias("{plain_name(name) or "value"}")'
    return Column(owners_of(operands), BadName(name, alias if isinstance(node, ast.Call) else None))


def method_column(column: Column, method: str, arguments: Sequence[Value]) -> Column:
    owners = owners_of([column, *arguments])
    if method in ("alias", "name"):
        return Column(owners, _given(arguments[0]) if arguments else None)
    return Column(owners, column.bad_name if method in ("cast", "over", "otherwise", "when") else None)


def names_after(frame: Frame, method: str, call: ast.Call, arguments: Sequence[Value]) -> tuple[BadName, ...]:
    """Where it cannot be sure that a bad name is still there, it lets go of it."""
    made = [each.bad_name for each in arguments if isinstance(each, Column) and each.bad_name]
    texts = [each.text for each in arguments if isinstance(each, Text)]
    if frame.grouping == "pivoted":
        return ()
    if frame.grouping and method in SHORTHANDS:
        function = SHORTHANDS[method]
        fixed = (f'.agg(F.{function}("{text}").alias("{function}_{plain_name(text)}"))' for text in texts)
        return tuple(BadName(f"{function}({text})", fix) for text, fix in zip(texts, fixed, strict=True))
    if method == "agg":
        match call.args:
            case [ast.Dict(values=[ast.Constant(str(function)), *_])]:
                made.append(BadName(f"{function}({HOLE})"))
        return (*(frame.bad_names if frame.grouping else ()), *made)
    if method == "select" or method in GROUPING:
        names = [text.lower() for text in texts if method == "select" and HOLE not in text]
        made += [BadName(name) for name in dict.fromkeys(names) if names.count(name) > 1]
        return (*made, *(bad for bad in frame.bad_names if "*" in texts or bad.name in texts))
    if method == "selectExpr":
        return tuple(bad for text in texts for bad in bad_names_in_expression(text))
    if method in ("withColumnRenamed", "drop") and len(texts) == len(arguments) and texts:
        gone = texts[:1] if method == "withColumnRenamed" else texts
        known = any(bad.name in gone for bad in frame.bad_names) or not any("(" in text for text in gone)
        kept = [
            bad for bad in frame.bad_names if known and bad.name not in gone and HOLE not in "".join(gone)
        ]
        return (*kept, *filter(None, map(_given, arguments[1:] if method == "withColumnRenamed" else ())))
    if method == "withColumn" and arguments and (new := _given(arguments[0])):
        return (*frame.bad_names, new)
    return frame.bad_names if method in KEEP_COLUMNS or (frame.grouping and method == "count") else ()


def _given(name: Value) -> BadName | None:
    if isinstance(name, Text) and any(character in UNCACHEABLE_CHARACTERS for character in name.text):
        return BadName(name.text.strip("`"))
    return None
