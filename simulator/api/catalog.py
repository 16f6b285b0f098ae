"""`spark.catalog`: the same commands as SQL's, as methods."""

import json
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from simulator.api.arguments import java_text
from simulator.catalog import catalog as stored
from simulator.catalog.session_catalog import GLOBAL_TEMP
from simulator.cluster.storage_level import StorageLevel
from simulator.errors import NotSimulated, refuse_arguments
from simulator.execution.query_execution import QueryExecution
from simulator.functions.registry import find
from simulator.plan.types import StructType
from simulator.sql.commands import caching, describe, schemas, show, tables, views
from simulator.sql.commands.base import answer
from simulator.sql.names import Name, matches_pattern, parse_multipart

if TYPE_CHECKING:
    from simulator.api.dataframe import DataFrame
    from simulator.api.session import SparkSession

_NOT_SIMULATED = ("getCreateTableString", "getFunction", "listFunctions")


class CatalogMetadata(NamedTuple):
    name: str
    description: str | None


class Database(NamedTuple):
    name: str
    catalog: str | None
    description: str | None
    locationUri: str


class Table(NamedTuple):
    name: str
    catalog: str | None
    namespace: list[str] | None
    description: str | None
    tableType: str
    isTemporary: bool

    @property
    def database(self) -> str | None:
        return self.namespace[0] if self.namespace else None


class Column(NamedTuple):
    name: str
    description: str | None
    dataType: str
    nullable: bool
    isPartition: bool
    isBucket: bool
    isCluster: bool


class TablePartition(NamedTuple):
    partition: str


def _name(name: str, schema: str | None = None) -> Name:
    return (*parse_multipart(schema), *parse_multipart(name)) if schema else parse_multipart(name)


def _schema(name: str | None) -> Name | None:
    return None if name is None else parse_multipart(name)


class Catalog:
    def __init__(self, spark: SparkSession) -> None:
        self._spark, self._session = spark, spark._session

    def __getattr__(self, name: str) -> NoReturn:
        if name in _NOT_SIMULATED:
            raise NotSimulated(f"spark.catalog.{name}")
        raise AttributeError(f"'Catalog' object has no attribute {name!r}")

    def _fetched[T](self, action: str, items: list[T], *, shown: bool = True) -> list[T]:
        """A listing is a small DataFrame: one job runs its SHOW, and one more fetches each partition."""
        session = self._session
        with session.recorder.action(action):
            rdd = QueryExecution(session, answer("position INT", [(i,) for i in range(len(items))])).to_rdd()
            for partitions in [None] * shown + [[partition] for partition in range(rdd.num_partitions)]:
                session.cluster.run_job(rdd, partitions)
        return items

    # Caches

    def cacheTable(self, tableName: str, storageLevel: StorageLevel | None = None) -> None:
        """Lazy, unlike SQL's CACHE TABLE."""
        caching.cache_table(self._session, _name(tableName), storageLevel)

    def uncacheTable(self, tableName: str) -> None:
        caching.uncache_table(self._session, _name(tableName))

    def isCached(self, tableName: str) -> bool:
        return caching.is_cached(self._session, _name(tableName))

    def clearCache(self) -> None:
        caching.clear(self._session)

    def refreshTable(self, tableName: str) -> None:
        caching.refresh_table(self._session, _name(tableName))

    def refreshByPath(self, path: str) -> None:
        caching.refresh_path(self._session, path)

    # Catalogs and schemas

    def currentCatalog(self) -> str:
        return self._session.catalog.namespace[0]

    def setCurrentCatalog(self, catalogName: str) -> None:
        schemas.use_catalog(self._session, catalogName)

    def listCatalogs(self, pattern: str | None = None) -> list[CatalogMetadata]:
        return [
            CatalogMetadata(c, None) for c in schemas.catalogs(self._session) if matches_pattern(c, pattern)
        ]

    def currentDatabase(self) -> str:
        return self._session.catalog.namespace[1]

    def setCurrentDatabase(self, dbName: str) -> None:
        self._session.catalog.namespace = schemas.existing(self._session, _name(dbName))

    def listDatabases(self, pattern: str | None = None) -> list[Database]:
        names = show.schema_names(self._session, None, pattern)
        return self._fetched("listDatabases", [self._database((name,)) for name in names])

    def getDatabase(self, dbName: str) -> Database:
        return self._database(_name(dbName))

    def _database(self, parts: Name) -> Database:
        catalog, name, comment, location = describe.schema_details(self._session, parts)
        return Database(name, catalog, comment, location)

    def databaseExists(self, dbName: str) -> bool:
        return schemas.full_name(self._session, _name(dbName)) in self._session.app.catalog.schemas

    def createDatabase(
        self, dbName: str, ifNotExists: bool = False, properties: dict[str, str] | None = None
    ) -> None:
        refuse_arguments("spark.catalog.createDatabase", properties=properties or None)
        schemas.create(self._session, _name(dbName), ifNotExists)

    def dropDatabase(self, dbName: str, ifExists: bool = False, cascade: bool = False) -> None:
        schemas.drop(self._session, _name(dbName), ifExists, cascade)

    # Tables and views

    def listTables(self, dbName: str | None = None, pattern: str | None = None) -> list[Table]:
        names = show.names(self._session, _schema(dbName), pattern)
        return self._fetched("listTables", list(map(self._table, names)))

    def listViews(self, dbName: str | None = None, pattern: str | None = None) -> list[Table]:
        names = show.view_names(self._session, _schema(dbName), pattern)
        return self._fetched("listViews", list(map(self._table, names)))

    def getTable(self, tableName: str) -> Table:
        return self._table(_name(tableName))

    def _table(self, parts: Name) -> Table:
        entry = self._session.catalog.get(parts)
        name, is_temporary = entry.name, len(entry.name) < 3
        catalog = None if is_temporary else name[0]
        return Table(
            name[-1], catalog, list(name[-2:-1]), entry.comment, describe.table_type(entry), is_temporary
        )

    def tableExists(self, tableName: str, dbName: str | None = None) -> bool:
        return self._session.catalog.find(_name(tableName, dbName)) is not None

    def listColumns(self, tableName: str, dbName: str | None = None) -> list[Column]:
        parts = _name(tableName, dbName)
        entry = self._session.catalog.get(parts)
        partition_by = entry.partition_by if isinstance(entry, stored.Table) else ()
        bucket_by = entry.buckets.keys if isinstance(entry, stored.Table) and entry.buckets else ()
        clustering = json.loads(show.properties_of(self._session, parts).get(tables.CLUSTERING, "[]"))
        columns = [
            Column(
                c.name,
                c.metadata.get("comment"),
                describe.type_text(c),
                c.nullable,
                c.name in partition_by,
                isBucket=c.name in bucket_by,
                isCluster=[c.name] in clustering,
            )
            for c in describe.columns_of(self._session, parts)
        ]
        return self._fetched("listColumns", columns, shown=False)

    def listPartitions(self, tableName: str) -> list[TablePartition]:
        return [TablePartition(name) for name in show.partition_names(self._session, _name(tableName))]

    def getTableProperties(self, tableName: str) -> dict[str, str]:
        return show.properties_of(self._session, _name(tableName))

    def createTable(
        self,
        tableName: str,
        path: str | None = None,
        source: str | None = None,
        schema: StructType | None = None,
        description: str | None = None,
        **options: object,
    ) -> DataFrame:
        given = {key.lower(): java_text(value) for key, value in options.items()}
        if path:
            given["path"] = path
        columns = schema.fields if schema else []
        spec = tables.TableSpec(columns, source and source.lower(), options=given, comment=description)
        with self._session.recorder.action("createTable"):
            tables.create(self._session, _name(tableName), spec, None, "error")
        return self._spark.table(tableName)

    createExternalTable = createTable

    def dropTable(self, tableName: str, ifExists: bool = False, purge: bool = False) -> None:
        views.drop(self._session, _name(tableName), "TABLE", ifExists)

    def dropView(self, viewName: str, ifExists: bool = False) -> None:
        views.drop(self._session, _name(viewName), "VIEW", ifExists)

    def dropTempView(self, viewName: str) -> bool:
        return self._drop_view(self._session.catalog.temporary.get(viewName.lower()))

    def dropGlobalTempView(self, viewName: str) -> bool:
        return self._drop_view(self._session.catalog.find((GLOBAL_TEMP, viewName)))

    def _drop_view(self, entry: stored.Table | stored.StoredView | None) -> bool:
        if isinstance(entry, stored.StoredView):
            self._session.catalog.drop(entry)
        return isinstance(entry, stored.StoredView)

    def truncateTable(self, tableName: str) -> None:
        tables.truncate(self._session, _name(tableName))

    def analyzeTable(self, tableName: str, noScan: bool = False) -> None:
        with self._session.recorder.action("analyzeTable"):
            tables.analyze(self._session, _name(tableName), scan=not noScan)

    def recoverPartitions(self, tableName: str) -> None:
        tables.repair(self._session, _name(tableName))

    # Functions

    def functionExists(self, functionName: str, dbName: str | None = None) -> bool:
        """Built-in and registered functions are in no schema."""
        return dbName is None and (functionName.lower() in self._session.udfs or bool(find(functionName)))

    def registerFunction(self, name: str, f: Any, returnType: Any = None) -> Any:
        return self._spark.udf.register(name, f, returnType)
