"""Expressions that need more than their own row: aggregates, windows, lambdas, Python UDFs and subqueries."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any
from typing import Literal as OneOf

from simulator.plan.expressions import Attribute, Call, Expression, SortOrder, references_of
from simulator.plan.tree import Canonical
from simulator.plan.types import BooleanType, DataType

if TYPE_CHECKING:
    from simulator.cluster.python import ShippedFunction
    from simulator.plan.logical import LogicalPlan

type AggregateMode = OneOf["Partial", "PartialMerge", "Final", "Complete"]


class AggregateExpression(Expression, frozen=True):
    """An aggregate function in one of its phases. Partial modes give buffers; the others give the result."""

    call: Call
    result_id: int
    is_distinct: bool = False
    filter: Expression | None = None
    mode: AggregateMode = "Complete"
    buffer_ids: tuple[int, ...] = ()  # Given by the planner, and shared by all the phases.

    @property
    def data_type(self) -> DataType:
        return self.call.data_type

    @property
    def nullable(self) -> bool:
        return self.call.nullable

    @property
    def result(self) -> Attribute:
        return Attribute(str(self.call), self.data_type, self.nullable, self.result_id)

    @cached_property
    def buffer(self) -> tuple[Attribute, ...]:
        slots = self.call.function.buffer(self.call)
        return tuple(
            Attribute(name, data_type, True, expr_id)
            for (name, data_type), expr_id in zip(slots, self.buffer_ids, strict=True)
        )

    @cached_property
    def references(self) -> frozenset[int]:
        if self.mode in ("PartialMerge", "Final"):
            return frozenset(self.buffer_ids)
        return self.call.references | (self.filter.references if self.filter else frozenset())

    def canonical_from(self, of: Callable[[Expression], Canonical]) -> Canonical:
        inputs = self.call.name if self.mode in ("PartialMerge", "Final") else tuple(map(of, self.children))
        return Canonical.of(AggregateExpression, self.mode, self.is_distinct, inputs)

    def __str__(self) -> str:
        prefix = {"Partial": "partial_", "PartialMerge": "merge_"}.get(self.mode, "")
        text = str(self.call).replace("(", "(distinct ", self.is_distinct)
        return prefix + text + (f" FILTER (WHERE {self.filter})" if self.filter else "")

    @property
    def sql(self) -> str:
        text = self.call.sql.replace("(", "(DISTINCT ", self.is_distinct)
        return text + (f" FILTER (WHERE {self.filter.sql})" if self.filter else "")


class WindowFrame(Expression, frozen=True):
    """A bound is an offset from the current row: 0 is that row, and None is unbounded."""

    kind: OneOf["rows", "range"]
    lower: Any
    upper: Any

    def __str__(self) -> str:
        def bound(offset: Any, unbounded: str) -> str:
            return f"{unbounded}$()" if offset is None else "currentrow$()" if offset == 0 else str(offset)

        lower, upper = bound(self.lower, "unboundedpreceding"), bound(self.upper, "unboundedfollowing")
        return (
            f"specifiedwindowframe({'RowFrame' if self.kind == 'rows' else 'RangeFrame'}, {lower}, {upper})"
        )

    @property
    def sql(self) -> str:
        def bound(offset: Any, unbounded: str) -> str:
            if offset is None:
                return f"UNBOUNDED {unbounded}"
            return "CURRENT ROW" if offset == 0 else f"{offset} FOLLOWING"

        lower, upper = bound(self.lower, "PRECEDING"), bound(self.upper, "FOLLOWING")
        return f"{self.kind.upper()} BETWEEN {lower} AND {upper}"


class WindowExpression(Expression, frozen=True):
    function: Expression  # A ranking or offset `Call`, or an `AggregateExpression`.
    partition_by: tuple[Expression, ...]
    order_by: tuple[SortOrder, ...]
    frame: WindowFrame | None  # None until the analyzer fills in the default.

    @property
    def data_type(self) -> DataType:
        return self.function.data_type

    @property
    def nullable(self) -> bool:
        return self.function.nullable

    def __str__(self) -> str:
        parts = ", ".join(map(str, [*self.partition_by, *self.order_by, self.frame]))
        return f"{self.function} windowspecdefinition({parts})"

    @property
    def sql(self) -> str:
        clauses = [("PARTITION BY", self.partition_by), ("ORDER BY", self.order_by)]
        parts = [f"{word} {', '.join(e.sql for e in keys)}" for word, keys in clauses if keys]
        return f"{self.function.sql} OVER ({' '.join([*parts, self.frame.sql] if self.frame else parts)})"


class LambdaVariable(Expression, frozen=True):
    name: str
    data_type: DataType
    nullable: bool
    expr_id: int

    def __str__(self) -> str:
        return f"lambda {self.name}#{self.expr_id}"

    @property
    def sql(self) -> str:
        return "namedlambdavariable()"


class LambdaFunction(Expression, frozen=True):
    body: Expression
    variables: tuple[LambdaVariable, ...]

    @property
    def data_type(self) -> DataType:
        return self.body.data_type

    @property
    def nullable(self) -> bool:
        return self.body.nullable

    def canonical_from(self, of: Callable[[Expression], Canonical]) -> Canonical:
        positions: dict[Expression, Expression] = {
            variable: variable.copy(name="", expr_id=position)
            for position, variable in enumerate(self.variables)
        }
        return Canonical.of(LambdaFunction, of(self.body.transform_up(lambda e: positions.get(e, e))))

    def __str__(self) -> str:
        return f"lambdafunction({', '.join(map(str, self.children))}, false)"

    @property
    def sql(self) -> str:
        return f"lambdafunction({', '.join(child.sql for child in self.children)})"


class PythonUDF(Expression, frozen=True):
    """A call that leaves the JVM. The optimizer moves it into an operator of its own."""

    name: str
    function: ShippedFunction
    args: tuple[Expression, ...]
    data_type: DataType
    eval_type: int  # Spark's PythonEvalType: 100 pickled rows, 101 Arrow rows, 200 pandas series, ...
    result_id: int
    is_deterministic: bool = True

    @property
    def nullable(self) -> bool:
        return True

    @cached_property
    def deterministic(self) -> bool:
        return self.is_deterministic and all(arg.deterministic for arg in self.args)

    def canonical_from(self, of: Callable[[Expression], Canonical]) -> Canonical:
        return Canonical.of(PythonUDF, self.function, self.data_type, *map(of, self.args))

    def __str__(self) -> str:
        return Attribute(
            f"{self.name}({', '.join(map(str, self.args))})", self.data_type, True, self.result_id
        ).label

    @property
    def sql(self) -> str:
        args = (re.sub(r"#\d+L?", "", str(arg)) for arg in self.args)
        return f"{self.name}({', '.join(args)})"


class OuterReference(Expression, frozen=True):
    """Inside a subquery, a column of the query around it. To the subquery it is a constant, not an input."""

    column: Attribute

    @cached_property
    def children(self) -> tuple[Expression, ...]:
        return ()

    @property
    def data_type(self) -> DataType:
        return self.column.data_type

    @property
    def nullable(self) -> bool:
        return self.column.nullable

    def canonical_from(self, of: Callable[[Expression], Canonical]) -> Canonical:
        return Canonical.of(OuterReference, self.column.name, self.data_type)

    def __str__(self) -> str:
        return f"outer({self.column})"


class Subquery(Expression, frozen=True):
    """A query inside an expression. `outer` lists the columns that its `OuterReference`s stand for."""

    kind: OneOf["scalar", "exists", "in"]
    plan: LogicalPlan
    expr_id: int
    values: tuple[Expression, ...] = ()  # The left side of IN.
    outer: tuple[Expression, ...] = ()
    conditions: tuple[Expression, ...] = ()  # Once the optimizer has pulled them out of `plan`.

    @cached_property
    def references(self) -> frozenset[int]:
        return references_of((*self.values, *self.outer)) | (
            references_of(self.conditions) - self.plan.output_ids
        )

    @property
    def data_type(self) -> DataType:
        return self.plan.output[0].data_type if self.kind == "scalar" else BooleanType()

    @property
    def nullable(self) -> bool:
        if self.kind == "in":
            return any(column.nullable for column in (*self.values, *self.plan.output))
        return self.kind == "scalar"

    def canonical_from(self, of: Callable[[Expression], Canonical]) -> Canonical:
        return Canonical.of(Subquery, self.kind, self.plan.canonical, *map(of, self.children))

    def __str__(self) -> str:
        outer = f"#{self.expr_id} [{' && '.join(map(str, self.outer + self.conditions))}]"
        if self.kind == "in":
            return f"{', '.join(map(str, self.values))} IN (list{outer})"
        return ("scalar-subquery" if self.kind == "scalar" else "exists") + outer

    @property
    def sql(self) -> str:
        outer = ", ".join(column.sql for column in self.outer)
        if self.kind == "in":
            return f"({', '.join(value.sql for value in self.values)} IN (listquery({outer})))"
        return f"{'scalarsubquery' if self.kind == 'scalar' else 'exists'}({outer})"
