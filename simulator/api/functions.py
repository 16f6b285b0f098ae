"""`pyspark.sql.functions`. A function only records its name and arguments, as SQL text would.

Most are made on first use from `function_signatures`. Those written out here do something more.
"""

import builtins
import itertools
from ast import literal_eval
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from simulator.api.active import application
from simulator.api.arguments import java_text
from simulator.api.column import Column, ColumnOrName, call, expect, name_or_column, value_or_column
from simulator.api.function_signatures import AS_IN_SQL, SIGNATURES, SQL_NAMES
from simulator.errors import NotSimulated, PySparkValueError
from simulator.functions.registry import find
from simulator.plan.expressions import Expression
from simulator.plan.types import DataType
from simulator.plan.unresolved import UnresolvedAttribute, UnresolvedFunction, UnresolvedLambda

if TYPE_CHECKING:
    from simulator.api.dataframe import DataFrame


def col(col: str) -> Column:
    expect(col, "col", str)
    return Column(name_or_column(col))


def lit(col: Any) -> Column:
    if not isinstance(col, list):
        return Column(value_or_column(col))
    if any(isinstance(item, Column) for item in col):
        raise PySparkValueError("COLUMN_IN_LIST", "lit() takes plain values.", hint="Use F.array(...).")
    return call("array", *map(lit, col))


def expr(str: str) -> Column:
    from simulator.sql.parser import parse_expression

    expect(str, "str", builtins.str)
    return Column(parse_expression(str))


def when(condition: Column, value: Any) -> Column:
    expect(condition, "condition", Column)
    return call("when", condition, value)


def broadcast(df: DataFrame) -> DataFrame:
    from simulator.api.dataframe import DataFrame

    expect(df, "df", DataFrame)
    return df.hint("broadcast")


def call_function(funcName: str, *cols: ColumnOrName) -> Column:
    expect(funcName, "funcName", str)
    return Column(UnresolvedFunction(funcName, tuple(map(name_or_column, cols))))


def unix_timestamp(timestamp: ColumnOrName | None = None, format: str = "yyyy-MM-dd HH:mm:ss") -> Column:
    moment = call("current_timestamp") if timestamp is None else Column(name_or_column(timestamp))
    return call("unix_timestamp", moment, format)


def window(
    timeColumn: ColumnOrName,
    windowDuration: str,
    slideDuration: str | None = None,
    startTime: str | None = None,
) -> Column:
    expect(windowDuration, "windowDuration", str)
    time = Column(name_or_column(timeColumn))
    return call("window", time, windowDuration, slideDuration or windowDuration, startTime or "0 second")


column, call_udf = col, call_function

_SIGNATURE_OF = {name: signature for signature, names in SIGNATURES.items() for name in names.split()}
_ORDERINGS = [way + nulls for way in ("asc", "desc") for nulls in ("", "_nulls_first", "_nulls_last")]
_FROM_UDF = ["udf", "pandas_udf", "PandasUDFType", "UserDefinedFunction"]
_WRITTEN_OUT = "broadcast call_function call_udf col column expr lit unix_timestamp when window"
_SEED_AT = {"rand": 0, "randn": 0, "uuid": 0, "uniform": 2}
_TAKES_A_LIST = {"array", "create_map", "map_concat", "struct"}
_lambda_ids: WeakKeyDictionary[object, Iterator[int]] = WeakKeyDictionary()  # Each run counts from 1.

__all__ = [*_WRITTEN_OUT.split(), *_SIGNATURE_OF, *_ORDERINGS, *_FROM_UDF, *AS_IN_SQL.split()]


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    # Nothing is kept in this module's globals, where `map`, `filter` and `sum` would hide Python's own.
    if name in _FROM_UDF:
        return getattr(import_module("simulator.api.udf"), name)
    if name not in _made:
        _made[name] = _make(name)
        _made[name].__name__ = _made[name].__qualname__ = name
    return _made[name]


_made: dict[str, Callable[..., Column]] = {}


def _make(name: str) -> Callable[..., Column]:
    if name in _SIGNATURE_OF or name in AS_IN_SQL.split():
        return lambda *args, **keywords: _invoke(name, args, keywords)
    if name in _ORDERINGS:
        return lambda col: getattr(Column(name_or_column(col)), name)()
    raise AttributeError(f"module 'pyspark.sql.functions' has no attribute {name!r}")


def _parameters(name: str) -> list[str]:
    """As `function_signatures` writes them."""
    if name in _SIGNATURE_OF:
        return _SIGNATURE_OF[name].split()
    if not (function := find(name)):
        raise NotSimulated(f"the function `{name}`")
    return [
        "*" * p.variadic + "!" * p.is_constant + p.name + "?" * (p.optional and not p.variadic)
        for p in function.parameters
    ]


def _invoke(name: str, args: tuple[Any, ...], keywords: dict[str, Any]) -> Column:
    sql_name = SQL_NAMES.get(name, name)
    if name in _TAKES_A_LIST and len(args) == 1 and isinstance(args[0], list | set):
        args = tuple(args[0])
    operands = _bind(name, args, keywords)
    ignore_nulls = False
    match sql_name, operands:
        case (("trim" | "ltrim" | "rtrim"), [_, _]):
            operands.reverse()  # SQL has the characters first.
        case "log", [_]:
            sql_name = "ln"
        case "nth_value", [_, _, _]:
            ignore_nulls = getattr(operands.pop(), "value", False)
        case _ if _SEED_AT.get(sql_name) == len(operands):
            from simulator.functions.xorshift import new_seed

            # The seed belongs to this Column: used twice, it gives the same numbers twice.
            operands.append(value_or_column(new_seed()))
    is_distinct = name.lower().endswith("distinct") and not name.startswith(("approx", "array"))
    return Column(UnresolvedFunction(sql_name, tuple(operands), is_distinct, ignore_nulls=ignore_nulls))


def _bind(name: str, args: tuple[Any, ...], keywords: dict[str, Any]) -> list[Expression]:
    """Matches arguments to parameters as Python would."""
    operands: list[Expression] = []
    positional, keywords = list(args), dict(keywords)
    for parameter in _parameters(name):
        declared, _, default = parameter.partition("=")
        key = declared.strip("!+*?")
        given = bool(positional) or key in keywords
        if "*" in declared:
            operands += [_operand(declared, value) for value in positional]
            positional = []
            continue
        value = positional.pop(0) if positional else keywords.pop(key, None)
        if value is None and default:
            operands.append(value_or_column(literal_eval(default)))
        elif value is not None or (given and not declared.endswith("?")):
            operands.append(_operand(declared, value))
        elif not declared.endswith("?"):
            raise TypeError(f"{name}() is missing the argument {key!r}")
    if keywords:
        raise TypeError(f"{name}() got an unexpected or repeated argument {next(iter(keywords))!r}")
    if positional:
        raise TypeError(f"{name}() takes {len(args) - len(positional)} arguments but got {len(args)}")
    return operands


def _operand(declared: str, value: Any) -> Expression:
    if isinstance(value, Column):
        return value._expression
    if not declared.startswith("!"):
        if callable(value):
            return _lambda(value)
        if isinstance(value, str) or not declared.startswith("+"):
            return name_or_column(value)
    match value:
        case DataType():
            return value_or_column(value.json())
        case dict():
            return call("map", *map(java_text, sum(value.items(), ())))._expression
        case list() | tuple():
            return lit(list(value))._expression
    return value_or_column(value)


def _lambda(function: Callable[..., Any]) -> Expression:
    """Calls the user's function once, on stand-ins for its variables."""
    import inspect

    count = len(inspect.signature(function).parameters)
    if not 1 <= count <= 3:
        raise PySparkValueError(
            "WRONG_NUM_ARGS_FOR_HIGHER_ORDER_FUNCTION", f"A lambda takes 1 to 3 arguments, not {count}."
        )
    ids = _lambda_ids.setdefault(application(), itertools.count(1))
    names = tuple(f"{letter}_{next(ids)}" for letter in "xyz"[:count])
    body = function(*(Column(UnresolvedAttribute((name,))) for name in names))
    if not isinstance(body, Column):
        raise PySparkValueError(
            "HIGHER_ORDER_FUNCTION_SHOULD_RETURN_COLUMN",
            f"A lambda must return a Column, and this one returns a {type(body).__name__}.",
        )
    return UnresolvedLambda(body._expression, names)
