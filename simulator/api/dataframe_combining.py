"""The DataFrame methods that take a second DataFrame: joins, set operations and subqueries."""

from functools import reduce
from typing import Any, Self

from simulator.api.arguments import insist
from simulator.api.column import Column, expect, value_or_column
from simulator.api.dataframe_base import BaseDataFrame
from simulator.errors import AnalysisException, PySparkTypeError
from simulator.plan.analyzer.analyzer import name_folding
from simulator.plan.analyzer.names import UNASSIGNED
from simulator.plan.compound import Subquery
from simulator.plan.logical import Except, Intersect, Join, JoinType, LogicalPlan, Union
from simulator.plan.unresolved import AnalysisBarrier, Deferred, UnresolvedHint, UsingJoin, WithPlanId

_JOIN_TYPES: dict[str, JoinType] = {
    "inner": "Inner",
    "cross": "Cross",
    **dict.fromkeys(["left", "leftouter"], "LeftOuter"),
    **dict.fromkeys(["right", "rightouter"], "RightOuter"),
    **dict.fromkeys(["outer", "full", "fullouter"], "FullOuter"),
    **dict.fromkeys(["semi", "leftsemi"], "LeftSemi"),
    **dict.fromkeys(["anti", "leftanti"], "LeftAnti"),
}


def _plan_of(other: BaseDataFrame) -> LogicalPlan:
    if not isinstance(other, BaseDataFrame):
        message = f"`other` must be a Spark DataFrame, and this is {type(other)}."
        raise PySparkTypeError("NOT_EXPECTED_TYPE", message)
    return other._plan


def _union(*inputs: LogicalPlan) -> Union:
    """A union that is analyzed already, as on classic, is merged into this one. Its cache is then missed."""
    merged: list[LogicalPlan] = []
    for plan in inputs:
        match plan:
            case WithPlanId(_, AnalysisBarrier(Union(earlier))) | AnalysisBarrier(Union(earlier)):
                merged += map(AnalysisBarrier, earlier)
            case _:
                merged.append(plan)
    return Union(tuple(merged))


class CombiningMethods(BaseDataFrame):
    def join(self, other: Self, on: Any = None, how: str | None = None) -> Self:
        insist(isinstance(how, str | None), "The join type must be a string.")
        join_type = _JOIN_TYPES.get((how or "inner").lower().replace("_", ""))
        if join_type is None:
            message = f"There is no join type {how!r}; the types are {', '.join(_JOIN_TYPES)}."
            raise AnalysisException("UNSUPPORTED_JOIN_TYPE", message, sqlstate="0A000")
        left, right = self._plan, _plan_of(other)
        if on is None and how is None:
            return self._derive(Join(left, right, join_type), "join")
        keys = on if isinstance(on, list) else [] if on is None else [on]
        if all(isinstance(key, str) for key in keys):
            return self._derive(UsingJoin(left, right, join_type, tuple(keys)), "join")
        insist(all(isinstance(key, Column) for key in keys), "`on` must be all names, or all Columns.")
        return self._derive(Join(left, right, join_type, reduce(Column.__and__, keys)._expression), "join")

    def crossJoin(self, other: Self) -> Self:
        return self._derive(Join(self._plan, _plan_of(other), "Cross"), "crossJoin")

    def hint(self, name: str, *parameters: Any) -> Self:
        expect(name, "name", str)
        values = parameters[0] if len(parameters) == 1 and isinstance(parameters[0], list) else parameters
        if not all(isinstance(value, str | float | int | Column) for value in values):
            message = "A hint's parameters are names, numbers or Columns."
            raise PySparkTypeError("DISALLOWED_TYPE_FOR_CONTAINER", message)
        return self._derive(UnresolvedHint(name, tuple(map(value_or_column, values)), self._plan), "hint")

    def union(self, other: Self) -> Self:
        return self._derive(_union(self._plan, _plan_of(other)), "union")

    unionAll = union

    def unionByName(self, other: Self, allowMissingColumns: bool = False) -> Self:
        from simulator.plan.analyzer.set_operations import by_name

        def build(left: LogicalPlan, right: LogicalPlan) -> LogicalPlan:
            return _union(
                *by_name(left, right, name_folding(self._session), allow_missing=allowMissingColumns)
            )

        return self._derive(Deferred("unionByName", build, (self._plan, _plan_of(other))), "unionByName")

    def intersect(self, other: Self) -> Self:
        return self._derive(Intersect(self._plan, _plan_of(other), is_all=False), "intersect")

    def intersectAll(self, other: Self) -> Self:
        return self._derive(Intersect(self._plan, _plan_of(other), is_all=True), "intersectAll")

    def subtract(self, other: Self) -> Self:
        return self._derive(Except(self._plan, _plan_of(other), is_all=False), "subtract")

    def exceptAll(self, other: Self) -> Self:
        return self._derive(Except(self._plan, _plan_of(other), is_all=True), "exceptAll")

    def scalar(self) -> Column:
        return Column(Subquery("scalar", self._plan, UNASSIGNED))

    def exists(self) -> Column:
        return Column(Subquery("exists", self._plan, UNASSIGNED))

    def sameSemantics(self, other: Self) -> bool:
        return self._dataset.analyzed().canonical is self._session.analyze(_plan_of(other)).canonical

    def semanticHash(self) -> int:
        """Equal for equal plans within one run. It is not the number that Spark gives."""
        known = self._session.app.semantic_hashes
        number: int = known.setdefault(self._dataset.analyzed().canonical, len(known))
        return number
