"""`delta.tables`: the methods of `DeltaTable` run the same commands as SQL."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn, Self

from simulator.api.arguments import unpacked
from simulator.api.column import Column
from simulator.api.dataframe import DataFrame
from simulator.catalog.catalog import Table
from simulator.catalog.store import resolve
from simulator.errors import AnalysisException, NotSimulated
from simulator.functions.literals import literal
from simulator.plan.expressions import TRUE, Expression
from simulator.plan.logical import LogicalPlan
from simulator.plan.unresolved import UnresolvedRelation
from simulator.sql.commands import delta, describe
from simulator.sql.commands.base import Statement, answer
from simulator.sql.commands.merge import Clause, merge_into
from simulator.sql.names import Name, parse_multipart
from simulator.sql.parser import parse_expression

if TYPE_CHECKING:
    from simulator.api.session import SparkSession

__all__ = ["DeltaMergeBuilder", "DeltaTable", "configure_spark_with_delta_pip"]

type Value = Column | str  # A string is SQL, not a constant.
type Values = Mapping[str, Value]


def configure_spark_with_delta_pip[Builder](
    spark_session_builder: Builder, extra_packages: object = None
) -> Builder:
    """It only adds Delta's jars, and here Delta tables are built in."""
    return spark_session_builder


def _condition(value: Value | None) -> Expression:
    return TRUE if value is None else _expression(value)


def _expression(value: Value) -> Expression:
    if not isinstance(value, Column | str):
        raise TypeError(f"Expected a Column or a string of SQL, not {type(value).__name__}. Use F.lit(...).")
    return parse_expression(value) if isinstance(value, str) else value._expression


def _assignments(values: Values | None) -> delta.Assignments:
    if not isinstance(values, Mapping):
        raise ValueError("The new values must be a dict from columns to expressions.")
    return [(parse_multipart(name), _expression(value)) for name, value in values.items()]


def _is_delta(spark: SparkSession, parts: Name) -> bool:
    found = spark._session.catalog.find(parts)
    return isinstance(found, Table) and found.log is not None


class _Refusing(type):
    def __getattr__(cls, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise NotSimulated(f"`{cls.__name__}.{name}`")


class DeltaTable(metaclass=_Refusing):
    def __init__(self, spark: SparkSession, parts: Name, alias: str | None = None) -> None:
        if not _is_delta(spark, parts):
            raise AnalysisException(
                "DELTA_MISSING_DELTA_TABLE", f"`{parts[-1]}` is not a Delta table.", sqlstate="42P01"
            )
        self._spark, self._parts, self._alias = spark, parts, alias

    def __getattr__(self, name: str) -> Any:
        return _Refusing.__getattr__(type(self), name)

    @classmethod
    def forName(cls, sparkSession: SparkSession, tableOrViewName: str) -> Self:
        return cls(sparkSession, sparkSession._session.catalog.get(parse_multipart(tableOrViewName)).name)

    @classmethod
    def forPath(cls, sparkSession: SparkSession, path: str) -> Self:
        return cls(sparkSession, ("delta", resolve(path)))

    @classmethod
    def isDeltaTable(cls, sparkSession: SparkSession, identifier: str) -> bool:
        return _is_delta(sparkSession, ("delta", resolve(identifier)))

    def alias(self, aliasName: str) -> DeltaTable:
        return DeltaTable(self._spark, self._parts, aliasName)

    def toDF(self) -> DataFrame:
        return self._frame(delta.aliased(UnresolvedRelation(self._parts), self._alias), "toDF")

    def _frame(self, plan: LogicalPlan, operation: str) -> DataFrame:
        return DataFrame(self._spark._session.dataset(plan, operation), self._spark)

    def _run(self, verb: str, command: Callable[..., LogicalPlan | None], *args: object) -> DataFrame:
        statement = Statement(verb, lambda session: command(session, self._parts, *args))
        return self._frame(statement.run(self._spark._session) or answer("", []), verb)

    def delete(self, condition: Value | None = None) -> None:
        self._run("delete", delta.delete, self._alias, _condition(condition))

    def update(self, condition: Value | None = None, set: Values | None = None) -> None:
        self._run("update", delta.update, self._alias, _assignments(set), _condition(condition))

    def merge(self, source: DataFrame, condition: Value) -> DeltaMergeBuilder:
        return DeltaMergeBuilder(self, source, _expression(condition), ())

    def history(self, limit: int | None = None) -> DataFrame:
        return self._run("history", describe.history, limit)

    def optimize(self) -> DeltaOptimizeBuilder:
        return DeltaOptimizeBuilder(self)

    def vacuum(self, retentionHours: float | None = None) -> DataFrame:
        return self._run(
            "vacuum", delta.vacuum, delta.RETENTION_HOURS if retentionHours is None else retentionHours
        )

    def restoreToVersion(self, version: int) -> DataFrame:
        return self._run("restore", delta.restore, True, literal(version))

    def restoreToTimestamp(self, timestamp: str) -> DataFrame:
        return self._run("restore", delta.restore, False, literal(timestamp))


class DeltaOptimizeBuilder:
    def __init__(self, table: DeltaTable) -> None:
        self._table = table

    def where(self, partitionFilter: str) -> NoReturn:
        raise NotSimulated("OPTIMIZE of only some partitions")

    def executeCompaction(self) -> DataFrame:
        return self.executeZOrderBy()

    def executeZOrderBy(self, *cols: str | list[str]) -> DataFrame:
        return self._table._run(
            "optimize", delta.optimize, [parse_multipart(name) for name in unpacked(cols)]
        )


class DeltaMergeBuilder:
    def __init__(
        self, table: DeltaTable, source: DataFrame, on: Expression, clauses: tuple[Clause, ...]
    ) -> None:
        self._table, self._source, self._on, self._clauses = table, source, on, clauses

    def _when(
        self, when: str, condition: Value | None, action: str, values: delta.Assignments | None
    ) -> DeltaMergeBuilder:
        clause = Clause(when, _condition(condition), action, values)
        return DeltaMergeBuilder(self._table, self._source, self._on, (*self._clauses, clause))

    def whenMatchedUpdate(
        self, condition: Value | None = None, set: Values | None = None
    ) -> DeltaMergeBuilder:
        return self._when("MATCHED", condition, "UPDATE", _assignments(set))

    def whenMatchedUpdateAll(self, condition: Value | None = None) -> DeltaMergeBuilder:
        return self._when("MATCHED", condition, "UPDATE", None)

    def whenMatchedDelete(self, condition: Value | None = None) -> DeltaMergeBuilder:
        return self._when("MATCHED", condition, "DELETE", [])

    def whenNotMatchedInsert(
        self, condition: Value | None = None, values: Values | None = None
    ) -> DeltaMergeBuilder:
        return self._when("NOT MATCHED", condition, "INSERT", _assignments(values))

    def whenNotMatchedInsertAll(self, condition: Value | None = None) -> DeltaMergeBuilder:
        return self._when("NOT MATCHED", condition, "INSERT", None)

    def whenNotMatchedBySourceUpdate(
        self, condition: Value | None = None, set: Values | None = None
    ) -> DeltaMergeBuilder:
        return self._when("NOT MATCHED BY SOURCE", condition, "UPDATE", _assignments(set))

    def whenNotMatchedBySourceDelete(self, condition: Value | None = None) -> DeltaMergeBuilder:
        return self._when("NOT MATCHED BY SOURCE", condition, "DELETE", [])

    def withSchemaEvolution(self) -> NoReturn:
        raise NotSimulated("a MERGE with schema evolution", "Add the columns with ALTER TABLE first.")

    def execute(self) -> DataFrame:
        table = self._table
        return table._run(
            "merge", merge_into, table._alias, self._source._dataset.plan, self._on, self._clauses
        )
