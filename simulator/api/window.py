"""`pyspark.sql.Window`: which rows a window function sees, and in what order."""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from simulator.api.column import expect, names_or_columns, sort_orders
from simulator.plan.compound import WindowFrame
from simulator.plan.expressions import Expression, SortOrder

_LONG_MAX = 2**63 - 1


def _frame(kind: Literal["rows", "range"], start: int, end: int) -> WindowFrame:
    expect(start, "start", int)
    expect(end, "end", int)
    return WindowFrame(kind, None if start <= -_LONG_MAX else start, None if end >= _LONG_MAX else end)


class WindowSpec(Struct, frozen=True):
    _partition_by: tuple[Expression, ...] = ()
    _order_by: tuple[SortOrder, ...] = ()
    _frame: WindowFrame | None = None

    def partitionBy(self, *cols: Any) -> WindowSpec:
        return replace(self, _partition_by=names_or_columns(cols))

    def orderBy(self, *cols: Any) -> WindowSpec:
        return replace(self, _order_by=sort_orders(names_or_columns(cols)))

    def rowsBetween(self, start: int, end: int) -> WindowSpec:
        return replace(self, _frame=_frame("rows", start, end))

    def rangeBetween(self, start: int, end: int) -> WindowSpec:
        return replace(self, _frame=_frame("range", start, end))


class Window:
    unboundedPreceding = -_LONG_MAX - 1
    unboundedFollowing = _LONG_MAX
    currentRow = 0

    partitionBy = WindowSpec().partitionBy
    orderBy = WindowSpec().orderBy
    rowsBetween = WindowSpec().rowsBetween
    rangeBetween = WindowSpec().rangeBetween
