"""What may appear where. Spark: CheckAnalysis."""

from collections.abc import Iterable

from simulator.errors import AnalysisException, IllegalArgumentException
from simulator.functions.coercion import is_orderable
from simulator.plan.analyzer.markers import Grouping, OuterGenerator, TimeWindow
from simulator.plan.compound import AggregateExpression, WindowExpression
from simulator.plan.expressions import Call, Expression
from simulator.plan.types import BooleanType


def is_generator(expression: Expression) -> bool:
    return isinstance(expression, OuterGenerator) or (
        isinstance(expression, Call) and expression.function.kind == "generator"
    )


def check_scalar(expressions: Iterable[Expression], operator: str) -> None:
    """Each must be computed from one row alone."""
    for part in (part for expression in expressions for part in expression.walk()):
        if isinstance(part, WindowExpression) and operator in ("WHERE", "HAVING"):
            raise AnalysisException(
                "WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE",
                f"A window function cannot be used in {operator} or filter().",
                hint="Add it as a column first, then filter on that column.",
                sqlstate="42601",
            )
        if isinstance(part, AggregateExpression) and operator == "WHERE":
            raise AnalysisException(
                "INVALID_WHERE_CONDITION",
                f"{part.sql} needs a group of rows, and a filter sees one row at a time.",
                hint="Aggregate first, then filter on the result (HAVING, in SQL).",
                sqlstate="42903",
            )
        if isinstance(part, AggregateExpression | WindowExpression | TimeWindow):
            message = f"{part.sql} cannot be used in {operator}."
            hint = "Select it as a column first."
            raise AnalysisException("UNSUPPORTED_EXPR_FOR_OPERATOR", message, hint=hint, sqlstate="42K0E")
        if is_generator(part):
            message = f"{part.sql} makes rows, so it belongs in a select and not in {operator}."
            raise AnalysisException("UNSUPPORTED_GENERATOR.OUTSIDE_SELECT", message, sqlstate="42K0E")
        check_leftover(part)


def check_not_nested(arguments: Iterable[Expression]) -> None:
    if generator := next(filter(is_generator, arguments), None):
        raise AnalysisException(
            "UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS",
            f"{generator.sql} makes rows, so it cannot be inside an expression.",
            hint="Select it on its own first.",
            sqlstate="42K0E",
        )


def check_leftover(expression: Expression) -> None:
    """Calls that only make sense inside something that is not there."""
    if isinstance(expression, Grouping):
        message = f"{expression} needs a rollup, a cube or grouping sets."
        raise AnalysisException("UNSUPPORTED_GROUPING_EXPRESSION", message, sqlstate="42K0E")
    if isinstance(expression, Call) and expression.function.kind == "window":
        message, hint = f"{expression.sql} is a window function.", "Add .over(window), or OVER (...) in SQL."
        raise AnalysisException("WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE", message, hint=hint, sqlstate="42601")


def as_condition(condition: Expression, operator: str) -> Expression:
    check_scalar([condition], operator)
    if condition.data_type == BooleanType():
        return condition
    message = f"The condition {condition.sql} must be true or false, and it is {condition.data_type.sql}."
    if operator == "JOIN":
        raise AnalysisException("JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE", message, sqlstate="42K0E")
    raise AnalysisException("DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN", message, sqlstate="42K09")


def check_orderable(keys: Iterable[Expression]) -> None:
    for key in keys:
        if not is_orderable(key.data_type):
            message = f"Rows cannot be sorted by {key.sql}, since maps have no order."
            raise AnalysisException("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", message, sqlstate="42K09")


def check_comparable(columns: Iterable[Expression]) -> None:
    for column in columns:
        if not is_orderable(column.data_type):
            raise AnalysisException(
                "UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE",
                f"Distinct and set operations compare rows, and the map in {column.sql} cannot be compared.",
                hint="Turn it into an array with map_entries, or drop it.",
                sqlstate="0A000",
            )


def check_row_count(rows: int) -> None:
    if rows < 0:
        message = f"A number of rows cannot be negative, and this is {rows}."
        raise AnalysisException("INVALID_LIMIT_LIKE_EXPRESSION.IS_NEGATIVE", message, sqlstate="42K0E")


def check_partition_count(partitions: int | None) -> None:
    if partitions is not None and partitions < 1:
        raise IllegalArgumentException(None, f"There must be 1 partition or more, not {partitions}.")
