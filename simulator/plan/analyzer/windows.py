"""Gives each window function its frame, then moves it from the select list into a `Window` operator."""

from collections.abc import Hashable, Sequence

from simulator.errors import AnalysisException
from simulator.functions.evaluate import fold
from simulator.plan.analyzer.checks import check_leftover, check_orderable
from simulator.plan.compound import AggregateExpression, WindowExpression, WindowFrame
from simulator.plan.expressions import (
    Alias,
    Attribute,
    Call,
    Expression,
    NamedExpression,
    SortOrder,
    attributes,
)
from simulator.plan.logical import LogicalPlan, Project, Window
from simulator.plan.tree import identity
from simulator.plan.types import DatetimeType, DateType, NumericType

_RUNNING_ROWS, _RUNNING_RANGE = WindowFrame("rows", None, 0), WindowFrame("range", None, 0)


def with_frame(window: WindowExpression) -> WindowExpression:
    """Spark: ResolveWindowFrame and ResolveWindowOrder."""
    function = window.function
    check_orderable(window.order_by)
    if isinstance(function, AggregateExpression):
        if function.is_distinct:
            raise AnalysisException(
                "DISTINCT_WINDOW_FUNCTION_UNSUPPORTED",
                f"{function.sql} cannot be computed over a window.",
                hint="F.size(F.collect_set(column).over(window)) counts distinct values.",
                sqlstate="0A000",
            )
    elif not (isinstance(function, Call) and function.function.kind == "window"):
        message = f"{function.sql} is neither an aggregate nor a window function, so it cannot take OVER."
        hint = "Put .over(window) directly on the aggregate or window function inside it."
        if group_aggregates(function):  # Spark takes it for a plain aggregate, and stumbles on that first.
            raise AnalysisException("MISSING_GROUP_BY", message, hint=hint, sqlstate="42803")
        raise AnalysisException("UNSUPPORTED_EXPR_FOR_WINDOW", message, hint=hint, sqlstate="42P20")
    elif not window.order_by:
        message, hint = f"{function.sql} depends on the order of rows.", "Add orderBy to the window."
        raise AnalysisException("WINDOW_FUNCTION_FRAME_NOT_ORDERED", message, hint=hint, sqlstate="42601")
    elif function.name != "nth_value":
        if function.name in ("rank", "dense_rank", "percent_rank"):
            window = window.copy(function=function.copy(args=tuple(key.child for key in window.order_by)))
        return window.copy(frame=_own_frame(function, window.frame))
    frame = window.frame or (_RUNNING_RANGE if window.order_by else WindowFrame("rows", None, None))
    _check_frame(frame, window.order_by)
    return window.copy(frame=frame)


def _own_frame(function: Call, given: WindowFrame | None) -> WindowFrame:
    if function.name in ("lag", "lead"):
        offset = fold(function.args[1]).value * (-1 if function.name == "lag" else 1)
        frame, condition = WindowFrame("rows", offset, offset), "_LEGACY_ERROR_TEMP_1035"
    else:
        frame = _RUNNING_RANGE if function.name == "cume_dist" else _RUNNING_ROWS
        condition = "_LEGACY_ERROR_TEMP_1036"
    if given not in (None, frame):
        hint = "Give it a window with no rowsBetween or rangeBetween."
        raise AnalysisException(condition, f"{function.name} has a frame of its own.", hint=hint)
    return frame


def _check_frame(frame: WindowFrame, order: Sequence[SortOrder]) -> None:
    def mismatch(kind: str, message: str) -> AnalysisException:
        return AnalysisException(f"DATATYPE_MISMATCH.{kind}", message, sqlstate="42K09")

    offsets = [bound for bound in (frame.lower, frame.upper) if bound not in (None, 0)]
    if len(offsets) == 2 and type(frame.lower) is type(frame.upper) and frame.lower > frame.upper:
        raise mismatch("SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON", "The frame ends before it starts.")
    if frame.kind == "rows" or (frame.lower is None and frame.upper is None):
        return
    if not order:
        raise mismatch("RANGE_FRAME_WITHOUT_ORDER", "A range frame needs an ordered window.")
    if offsets and len(order) > 1:
        raise mismatch("RANGE_FRAME_MULTI_ORDER", "A range frame with offsets needs just one sort key.")
    if offsets:
        fits = NumericType | DateType if isinstance(offsets[0], int) else NumericType | DatetimeType
        if not isinstance(order[0].data_type, fits):
            message = f"These offsets cannot be added to a sort key of type {order[0].data_type.sql}."
            raise mismatch("SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE", message)


def group_aggregates(expression: Expression) -> list[AggregateExpression]:
    """The aggregates that collapse rows, which one that runs over a window does not."""
    parts = list(expression.walk())
    windowed = {identity(part.function) for part in parts if isinstance(part, WindowExpression)}
    return [
        part for part in parts if isinstance(part, AggregateExpression) and identity(part) not in windowed
    ]


class WindowExtraction:
    """Splits a select list: `inputs` are computed first, and `on_top_of` adds the windows over them.

    Spark: ExtractWindowExpressions.
    """

    def __init__(self, columns: Sequence[NamedExpression]) -> None:
        self.output = attributes(columns)
        self.inputs: list[NamedExpression] = []
        windowed: list[NamedExpression] = []
        for column in columns:
            has_window = isinstance(column, Alias) and column.contains(WindowExpression)
            (windowed if has_window else self.inputs).append(column)
        self._extracted: dict[Hashable, Attribute] = {}
        self._available = {column.expr_id for column in self.inputs} if windowed else set()
        self.windowed = [column.map_children(self._over_inputs) for column in windowed]
        # A window function in the argument of another is computed first.
        self._inner = WindowExtraction(self.inputs) if windowed else None
        self.inputs = self._inner.inputs if self._inner else self.inputs

    def _input(self, expression: Expression) -> Expression:
        if expression.foldable:
            return expression
        if isinstance(expression, Attribute) and expression.expr_id in self._available:
            return expression
        if expression.canonical not in self._extracted:
            name = f"_w{len(self._extracted)}"
            column = expression if isinstance(expression, Attribute) else Alias.new(expression, name)
            self._extracted[expression.canonical] = column.attribute
            self.inputs.append(column)
        return self._extracted[expression.canonical]

    def _over_inputs(self, expression: Expression) -> Expression:
        match expression:
            case WindowExpression(function, partition_by, order_by):
                if isinstance(function, AggregateExpression):
                    function = function.copy(
                        call=function.call.map_children(self._input),
                        filter=function.filter and self._input(function.filter),
                    )
                else:
                    function = function.map_children(self._input)
                return expression.copy(
                    function=function,
                    partition_by=tuple(map(self._input, partition_by)),
                    order_by=tuple(key.map_children(self._input) for key in order_by),
                )
            case AggregateExpression(call) if call.contains(WindowExpression):
                message = f"{call.name} has a window function inside it."
                raise AnalysisException(
                    "_LEGACY_ERROR_TEMP_1031", message, hint="Add that as a column first."
                )
            case AggregateExpression() | Attribute():
                return self._input(expression)
        check_leftover(expression)
        return expression.map_children(self._over_inputs)

    def on_top_of(self, plan: LogicalPlan) -> LogicalPlan:
        if not self._inner:
            return plan
        plan = self._inner.on_top_of(plan)
        by_spec: dict[Hashable, tuple[WindowExpression, list[NamedExpression]]] = {}

        def extract(expression: Expression) -> Expression:
            match expression:
                case Alias(WindowExpression() as window):
                    column = expression
                case WindowExpression() as window:
                    column = Alias.new(window, f"_we{sum(len(group) for _, group in by_spec.values())}")
                case _:
                    return expression.map_children(extract)
            spec = tuple(
                tuple(key.canonical for key in keys) for keys in (window.partition_by, window.order_by)
            )
            by_spec.setdefault(spec, (window, []))[1].append(column)
            return column.attribute

        results = [result for result in map(extract, self.windowed) if isinstance(result, NamedExpression)]
        for window, columns in by_spec.values():  # One sort serves all the functions of one window.
            plan = Window(tuple(columns), window.partition_by, window.order_by, plan)
        return Project(self.output, Project((*plan.output, *results), plan))
