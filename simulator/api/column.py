"""`pyspark.sql.Column`. A Column only records an expression: the analyzer looks up its names later."""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any, NoReturn

from simulator.api.active import application
from simulator.api.arguments import unpacked
from simulator.compute.client import Client
from simulator.errors import (
    IllegalArgumentException,
    NotSimulated,
    PySparkAttributeError,
    PySparkTypeError,
    PySparkValueError,
    refuse_arguments,
)
from simulator.functions.literals import literal, literal_source
from simulator.plan.analyzer.names import UNASSIGNED, DatasetColumn, name_expression
from simulator.plan.compound import Subquery, WindowExpression
from simulator.plan.expressions import Alias, Attribute, Cast, Expression, Literal, SortOrder
from simulator.plan.types import DataType
from simulator.plan.unresolved import (
    MultiAlias,
    UnresolvedAttribute,
    UnresolvedExtractValue,
    UnresolvedFunction,
)

if TYPE_CHECKING:
    from simulator.api.window import WindowSpec

type ColumnOrName = Column | str


def expect(value: object, argument: str, *kinds: type) -> None:
    """PySpark's check of an argument's Python type."""
    if not isinstance(value, kinds):
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise PySparkTypeError(
            "NOT_EXPECTED_TYPE",
            f"`{argument}` must be of type {wanted}, not {type(value).__name__}.",
            hint="F.lit(value) makes a Column of a constant." if Column in kinds else None,
        )


def name_or_column(column: ColumnOrName) -> Expression:
    """An argument where a string names a column, as in `select("a")` or `F.sum("a")`."""
    expect(column, "col", Column, str)
    return name_expression(column) if isinstance(column, str) else column._expression


def value_or_column(value: Any) -> Expression:
    """An argument where a string is a constant, as in `col("a") == "b"`."""
    if isinstance(value, Column):
        return value._expression
    return literal(value.value if isinstance(value, Enum) else value)


def names_or_columns(arguments: Sequence[Any]) -> tuple[Expression, ...]:
    return tuple([name_or_column(column) for column in unpacked(arguments)])


def sort_orders(keys: Iterable[Expression]) -> tuple[SortOrder, ...]:
    return tuple([key if isinstance(key, SortOrder) else SortOrder(key) for key in keys])


def call(name: str, *args: Any) -> Column:
    """A function or an operator by its SQL name. Arguments that are not Columns are constants."""
    return Column(UnresolvedFunction(name, tuple([value_or_column(arg) for arg in args])))


def _unary(name: str) -> Callable[[Column], Column]:
    return lambda self: call(name, self)


def _binary(name: str) -> Callable[[Column, Any], Column]:
    return lambda self, other: call(name, self, other)


def _reversed(name: str) -> Callable[[Column, Any], Column]:
    return lambda self, other: call(name, other, self)


def _commuted(name: str) -> Callable[[Column, Any], Column]:
    def operator(self: Column, other: Any) -> Column:
        return call(name, self, other) if _client().commutes_operands else call(name, other, self)

    return operator


def _client() -> Client:
    return application().session.compute.client


def _ordering(*, ascending: bool, nulls_first: bool) -> Callable[[Column], Column]:
    def order(self: Column) -> Column:
        key = self._expression
        return Column(SortOrder(key.child if isinstance(key, SortOrder) else key, ascending, nulls_first))

    return order


class Column:
    def __init__(self, expression: Expression) -> None:
        self._expression = expression

    __add__, __radd__ = _binary("+"), _commuted("+")
    __mul__, __rmul__ = _binary("*"), _commuted("*")
    __and__ = __rand__ = _binary("and")
    __or__ = __ror__ = _binary("or")
    __sub__, __rsub__ = _binary("-"), _reversed("-")
    __truediv__, __rtruediv__ = _binary("/"), _reversed("/")
    __mod__, __rmod__ = _binary("%"), _reversed("%")
    __pow__, __rpow__ = _binary("power"), _reversed("power")
    __lt__, __le__, __gt__, __ge__ = _binary("<"), _binary("<="), _binary(">"), _binary(">=")
    __neg__, __invert__ = _unary("negative"), _unary("not")
    eqNullSafe = _binary("<=>")
    bitwiseOR, bitwiseAND, bitwiseXOR = _binary("|"), _binary("&"), _binary("^")
    contains, startswith, endswith = _binary("contains"), _binary("startswith"), _binary("endswith")
    like, rlike, ilike = _binary("like"), _binary("rlike"), _binary("ilike")
    isNull, isNotNull, isNaN = _unary("isnull"), _unary("isnotnull"), _unary("isnan")
    asc = asc_nulls_first = _ordering(ascending=True, nulls_first=True)
    asc_nulls_last = _ordering(ascending=True, nulls_first=False)
    desc = desc_nulls_last = _ordering(ascending=False, nulls_first=False)
    desc_nulls_first = _ordering(ascending=False, nulls_first=True)

    def __eq__(self, other: object) -> Column:  # type: ignore[override]
        return call("=", self, other)

    def __ne__(self, other: object) -> Column:  # type: ignore[override]
        return ~call("=", self, other)

    def between(self, lowerBound: Any, upperBound: Any) -> Column:
        return call("and", self >= lowerBound, self <= upperBound)

    def isin(self, *cols: Any) -> Column:
        from simulator.api.dataframe import DataFrame

        if len(cols) == 1 and isinstance(cols[0], DataFrame):
            match self._expression:
                case UnresolvedFunction("struct", values):
                    pass
                case value:
                    values = (value,)
            return Column(Subquery("in", cols[0]._plan, UNASSIGNED, values))
        return call("in", self, *(cols[0] if len(cols) == 1 and isinstance(cols[0], list | set) else cols))

    def substr(self, startPos: int | Column, length: int | Column) -> Column:
        if type(startPos) is not type(length):
            raise PySparkTypeError(
                "NOT_SAME_TYPE", "`startPos` and `length` must be two ints or two Columns."
            )
        expect(startPos, "startPos", Column, int)
        return call("substr", self, startPos, length)

    def when(self, condition: Column, value: Any) -> Column:
        expect(condition, "condition", Column)
        return self._extend_case("when", condition, value)

    def otherwise(self, value: Any) -> Column:
        return self._extend_case("otherwise", value)

    def _extend_case(self, method: str, *more: Any) -> Column:
        match self._expression:
            case UnresolvedFunction("when", branches) if len(branches) % 2 == 0:
                return call("when", *map(Column, branches), *more)
        raise IllegalArgumentException(None, f"{method}() must follow a when() that has no otherwise() yet.")

    def alias(self, *alias: str, metadata: dict[str, Any] | None = None) -> Column:
        refuse_arguments("Column.alias", metadata=metadata or None)
        if len(alias) != 1:
            return Column(MultiAlias(self._expression, alias))
        expect(alias[0], "alias", str)
        return Column(Alias(self._expression, alias[0], UNASSIGNED))

    name = alias

    def cast(self, dataType: DataType | str) -> Column:
        return self._cast(dataType, is_try=False)

    astype = cast

    def try_cast(self, dataType: DataType | str) -> Column:
        return self._cast(dataType, is_try=True)

    def _cast(self, data_type: DataType | str, *, is_try: bool) -> Column:
        from simulator.sql.ddl import parse_data_type

        expect(data_type, "dataType", DataType, str)
        target = parse_data_type(data_type) if isinstance(data_type, str) else data_type
        match value := self._expression:
            case Cast(UnresolvedAttribute((*_, name)) | DatasetColumn(Attribute(name)) | Alias(_, name)):
                value = Alias(value, name, UNASSIGNED) if _client().keeps_name_through_casts else value
        return Column(Cast(value, target, is_try=is_try, explicit=True))

    def over(self, window: WindowSpec) -> Column:
        from simulator.api.window import WindowSpec

        expect(window, "window", WindowSpec)
        return Column(
            WindowExpression(self._expression, window._partition_by, window._order_by, window._frame)
        )

    def transform(self, f: Callable[[Column], Column]) -> Column:
        return f(self)

    def outer(self) -> NoReturn:
        raise NotSimulated("Column.outer", "Write the correlated subquery in spark.sql(...), or as a join.")

    def __getitem__(self, key: Any) -> Column:
        if not isinstance(key, slice):
            return Column(UnresolvedExtractValue(self._expression, value_or_column(key)))
        if key.step is not None:
            raise PySparkValueError("SLICE_WITH_STEP", "A slice of a Column cannot have a step.")
        return self.substr(key.start, key.stop)

    def getItem(self, key: Any) -> Column:
        return self[key]

    def getField(self, name: Any) -> Column:
        return self[name]

    def __getattr__(self, item: str) -> Column:
        if item.startswith("__"):
            raise PySparkAttributeError("CANNOT_ACCESS_TO_DUNDER", f"A Column has no attribute `{item}`.")
        return self[item]

    def withField(self, fieldName: str, col: Column) -> Column:
        from simulator.plan.analyzer.structs import update_field

        expect(fieldName, "fieldName", str)
        expect(col, "col", Column)
        return Column(update_field(self._expression, fieldName, col._expression))

    def dropFields(self, *fieldNames: str) -> Column:
        from simulator.plan.analyzer.structs import update_field

        struct = self._expression
        for name in fieldNames:
            struct = update_field(struct, name, None)
        return Column(struct)

    def __iter__(self) -> NoReturn:
        raise PySparkTypeError(
            "NOT_ITERABLE",
            "A Column cannot be iterated: it describes values and holds none.",
            hint="Python's own max, min and sum do this. Use F.max, F.min and F.sum.",
        )

    def __contains__(self, item: object) -> NoReturn:
        raise PySparkValueError(
            "CANNOT_APPLY_IN_FOR_COLUMN",
            "Python's `in` does not work on a Column.",
            hint="Use column.contains(text) or F.array_contains(column, value).",
        )

    def __bool__(self) -> NoReturn:
        raise PySparkValueError(
            "CANNOT_CONVERT_COLUMN_INTO_BOOL",
            "A Column has a value for each row, so Python cannot treat it as one True or False.",
            hint="Write & for `and`, | for `or` and ~ for `not`, with each comparison in parentheses.",
        )

    def __repr__(self) -> str:
        return f"Column<'{_text(self._expression)}'>"


def _text(expression: Expression) -> str:
    match expression:
        case UnresolvedFunction("when", args):
            branches = [
                f"WHEN {_text(test)} THEN {_text(value)}"
                for test, value in zip(args[::2], args[1::2], strict=False)
            ]
            return " ".join(["CASE", *branches, *[f"ELSE {_text(args[-1])}"] * (len(args) % 2), "END"])
        case UnresolvedExtractValue(child, key):
            return f"{_text(child)}[{_text(key)}]"
        case Literal():
            return literal_source(expression)
        case UnresolvedFunction(name, args, is_distinct):
            return (
                f"{'!' if name == 'not' else name}({'DISTINCT ' * is_distinct}{', '.join(map(_text, args))})"
            )
        case Alias(child, name):
            return f"{_text(child)} AS {name}"
        case Cast(child, data_type):
            return f"CAST({_text(child)} AS {data_type.sql})"
        case SortOrder(child):
            return f"{_text(child)} {expression.direction}"
    return expression.sql.removeprefix("'")
