"""What the API and the SQL parser build: names that the analyzer has yet to look up.

Until it is analyzed, any node of `logical` may hold these too. A `Project` or an `Aggregate` may then
list expressions that have no name yet.
"""

from collections.abc import Callable, Sequence
from typing import Any

from simulator.plan.expressions import Expression
from simulator.plan.logical import JoinType, LogicalPlan


class UnresolvedAttribute(Expression, frozen=True):
    parts: tuple[str, ...]
    plan_id: int | None = None  # `df["a"]` is looked up in that DataFrame's part of the plan.

    def __str__(self) -> str:
        return "'" + ".".join(self.parts)


class UnresolvedStar(Expression, frozen=True):
    target: tuple[str, ...] = ()
    excluded: tuple[tuple[str, ...], ...] = ()
    plan_id: int | None = None

    def __str__(self) -> str:
        return ".".join([*self.target, "*"])


class UnresolvedFunction(Expression, frozen=True):
    """Any function or operator, by its SQL name: `sum`, `+`, `and`, `when`, `in`, `isnull`."""

    name: str
    args: tuple[Expression, ...]
    is_distinct: bool = False
    filter: Expression | None = None
    ignore_nulls: bool = False

    def __str__(self) -> str:
        return f"'{self.name}({'distinct ' * self.is_distinct}{', '.join(map(str, self.args))})"


class UnresolvedExtractValue(Expression, frozen=True):
    """`a[key]`: a struct's field, an array's element or a map's value."""

    child: Expression
    key: Expression

    def __str__(self) -> str:
        return f"{self.child}[{self.key}]"


class UnresolvedLambda(Expression, frozen=True):
    """Its body names the variables as it would name columns."""

    body: Expression
    variables: tuple[str, ...]


class MultiAlias(Expression, frozen=True):
    """Names for the several columns of a generator."""

    child: Expression
    names: tuple[str, ...]


class UnresolvedOrdinal(Expression, frozen=True):
    """GROUP BY 1 or ORDER BY 1."""

    position: int


class GroupingSets(Expression, frozen=True):
    """ROLLUP, CUBE or GROUPING SETS, among the grouping expressions of an `Aggregate`."""

    listed: tuple[Expression, ...]  # Keys named before GROUPING SETS. One that is in no set is always null.
    sets: tuple[tuple[Expression, ...], ...]


class AnalysisBarrier(LogicalPlan, frozen=True):
    """A plan that is analyzed already. The analyzer unwraps it and looks no further."""

    child: LogicalPlan


class WithPlanId(LogicalPlan, frozen=True):
    """Marks the part of a plan that is one DataFrame."""

    plan_id: int
    child: LogicalPlan


class Deferred(LogicalPlan, frozen=True):
    """A step that needs its inputs' schemas, or the file system, before it can say what it is.

    `build` gets the analyzed inputs and returns a plan, which is analyzed in turn: put an `AnalysisBarrier`
    around each input. So `fillna` or `read.csv` is as eager or as late as analysis is.
    """

    operation: str
    build: Callable[..., LogicalPlan]
    inputs: tuple[LogicalPlan, ...] = ()

    def arguments(self) -> Sequence[object]:
        return [self.operation]


class UnresolvedRelation(LogicalPlan, frozen=True):
    parts: tuple[str, ...]


class UnresolvedWith(LogicalPlan, frozen=True):
    names: tuple[str, ...]
    definitions: tuple[LogicalPlan, ...]
    child: LogicalPlan


class UnresolvedHaving(LogicalPlan, frozen=True):
    condition: Expression
    child: LogicalPlan


class UsingJoin(LogicalPlan, frozen=True):
    """A join on columns of the same name, which keeps one of each. None means all that the sides share."""

    left: LogicalPlan
    right: LogicalPlan
    how: JoinType
    names: tuple[str, ...] | None


class UnresolvedHint(LogicalPlan, frozen=True):
    hint: str
    parameters: tuple[Any, ...]  # Expressions: literals, and names of columns or relations.
    child: LogicalPlan


class UnresolvedInlineTable(LogicalPlan, frozen=True):
    names: tuple[str, ...]
    rows: tuple[tuple[Expression, ...], ...]


class ToDF(LogicalPlan, frozen=True):
    """New names for all the columns: `toDF`, or `AS t(a, b)`."""

    names: tuple[str, ...]
    child: LogicalPlan


class LateralView(LogicalPlan, frozen=True):
    generator: Expression
    outer: bool
    qualifier: str | None
    names: tuple[str, ...]
    child: LogicalPlan


class Pivot(LogicalPlan, frozen=True):
    grouping: tuple[Expression, ...] | None  # None in SQL: every column that is not otherwise used.
    column: Expression
    values: tuple[Expression, ...]
    aggregates: tuple[Expression, ...]
    child: LogicalPlan


class Unpivot(LogicalPlan, frozen=True):
    ids: tuple[Expression, ...] | None  # None means all the other columns, here and in `values`.
    values: tuple[Expression, ...] | None
    variable_name: str
    value_name: str
    child: LogicalPlan
