"""The schemas, tables and views that all sessions and clusters share. Spark: ExternalCatalog.

A name here is catalog, schema and table, in lower case. That of a temporary object has one part.
"""

from collections.abc import Callable, Container, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from simulator.catalog.delta import DeltaLog
from simulator.errors import AnalysisException
from simulator.plan.expressions import Expression
from simulator.plan.logical import LogicalPlan
from simulator.plan.types import StructType
from simulator.sql.names import Name, quoted

if TYPE_CHECKING:
    from simulator.catalog.buckets import BucketSpec
    from simulator.execution.application import Application

type TableKind = Literal["table", "temporary table", "materialized view", "streaming table"]

WAREHOUSE = "/warehouse"  # In the overlay.
SCHEMAS = [
    "spark_catalog.default", "main.default", "main.sales", "main.reports", "main.scratch",
    "samples.wanderbricks",
]  # fmt: skip
SAMPLES = ["main.sales.orders", "main.sales.customers", "samples.wanderbricks.bookings"]


class Table:
    def __init__(
        self,
        name: Name,
        format: str,
        location: str,
        schema: StructType,
        partition_by: Sequence[str] = (),
        options: Mapping[str, str] | None = None,
        log: DeltaLog | None = None,
    ) -> None:
        self.name, self.format, self.location, self.options = name, format, location, dict(options or {})
        self.log = log  # Of a Delta table, which keeps its schema there.
        self._schema, self._partition_by = schema, tuple(partition_by)
        self.partitions: set[tuple[str | None, ...]] = set()  # Without a log, only these folders are read.
        self.buckets: BucketSpec | None = None
        self.kind: TableKind = "table"
        self.comment: str | None = None
        self.properties: dict[str, str] = {}
        self.row_filter: Expression | None = None  # Unresolved, like the masks.
        self.masks: dict[str, Expression] = {}  # By lower-case column name.

    @property
    def full_name(self) -> str:
        return ".".join(self.name)

    @property
    def managed(self) -> bool:
        """Whether dropping the table deletes its files."""
        return self.location.startswith(WAREHOUSE + "/")

    @property
    def schema(self) -> StructType:
        return self.log.latest().schema if self.log else self._schema

    @schema.setter
    def schema(self, schema: StructType) -> None:
        self._schema = schema

    @property
    def partition_by(self) -> tuple[str, ...]:
        return self.log.latest().partition_by if self.log else self._partition_by


class StoredView(Struct):
    """A view is analyzed at each use. One made from a DataFrame is fixed by an `AnalysisBarrier`."""

    name: Name
    plan: LogicalPlan
    namespace: Name | None = None  # Where the short names in its plan are looked up.
    text: str | None = None
    comment: str | None = None


class Catalog:
    def __init__(self, app: Application) -> None:
        self.app = app
        self.schemas: set[Name] = {tuple(schema.split(".")) for schema in SCHEMAS}
        self.schema_comments: dict[Name, str] = {}
        self.global_views: dict[str, StoredView] = {}  # By lower-case name.
        self._objects: dict[Name, Table | StoredView] = {}
        self._logs: dict[str, DeltaLog] = {}
        self._unbuilt: dict[Name, Callable[[], Table]] = {}  # Built when they are first used.
        self._promised: set[Name] = set()
        for sample in SAMPLES:
            self._promise(tuple(sample.split(".")), None)
        self._stand_ins = {
            app.session.catalog.qualify(name.replace("`", "").split(".")): file
            for name, file in app.options.tables.items()
        }
        for name, file in self._stand_ins.items():
            self._promise(name, file)

    def unread_stand_ins(self) -> list[str]:
        return [".".join(name) for name in self._stand_ins if name in self._unbuilt]

    def _promise(self, name: Name, file: str | None) -> None:
        self.schemas.add(name[:-1])
        self._promised.add(name)
        self._unbuilt[name] = partial(_build, self.app, name, file)

    def get(self, name: Name) -> Table | StoredView | None:
        if name in self._unbuilt:
            self.put(self._unbuilt[name]())
        return self._objects.get(name)

    def put(self, entry: Table | StoredView) -> None:
        self.check_schema(entry.name[:-1])
        self._unbuilt.pop(entry.name, None)
        self._objects[entry.name] = entry

    def remove(self, name: Name) -> None:
        del self._objects[name]

    def changed_tables(self, written: Container[str]) -> list[Table]:
        """Those that the run made or changed, given the locations that it wrote to."""
        return [
            table
            for name, table in self._objects.items()
            if isinstance(table, Table)
            and (
                name not in self._promised
                or table.location in written
                or (table.log and table.log.latest().version)
            )
        ]

    def dropped(self) -> list[Name]:
        """Those that were there before the run, and are gone."""
        return sorted(self._promised - self._objects.keys() - self._unbuilt.keys())

    def names_in(self, schema: Name) -> list[Name]:
        return sorted(name for name in (*self._objects, *self._unbuilt) if name[:-1] == schema)

    def check_schema(self, schema: Name) -> None:
        if schema not in self.schemas:
            raise AnalysisException(
                "SCHEMA_NOT_FOUND",
                f"There is no schema {quoted(schema)}.",
                hint=f"Run CREATE SCHEMA IF NOT EXISTS {'.'.join(schema)} first, or give the schema a table"
                f" with --table {'.'.join(schema)}.NAME=FILE.",
                sqlstate="42704",
            )

    def delta_log(self, location: str) -> DeltaLog:
        return self._logs.setdefault(location, DeltaLog(self.app.files, location))


def _build(app: Application, name: Name, file: str | None) -> Table:
    from simulator.catalog.samples import build_table

    return build_table(app.session, name, file)
