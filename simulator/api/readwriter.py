"""`spark.read`, `df.write` and `df.writeTo`. They collect options, and `simulator.catalog` does the work."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

from simulator.api.arguments import java_text, refused, unpacked
from simulator.api.column import Column, expect, name_or_column
from simulator.api.dataframe import DataFrame
from simulator.api.session import SparkSession
from simulator.catalog.formats import format_class
from simulator.catalog.reading import as_plan, relation_of_paths
from simulator.errors import AnalysisException, IllegalArgumentException, NotSimulated
from simulator.plan.logical import LogicalPlan
from simulator.plan.types import DataType, StructType
from simulator.plan.unresolved import AnalysisBarrier, Deferred, UnresolvedAttribute, UnresolvedRelation
from simulator.sql.names import parse_multipart
from simulator.streaming.relation import is_streaming
from simulator.trace.model import Notice

if TYPE_CHECKING:
    from simulator.catalog.buckets import BucketSpec
    from simulator.catalog.catalog import Table
    from simulator.catalog.writing import SaveMode

type Paths = str | os.PathLike[str] | Sequence[str] | None

_SAVE_MODES: dict[str, SaveMode] = {
    "append": "append", "overwrite": "overwrite", "ignore": "ignore", "error": "error",
    "errorifexists": "error", "default": "error",
}  # fmt: skip


# After the path. Some options are not among them: `csv(path, delimiter=";")` is a TypeError in PySpark.
_PARAMETERS = {
    "read.csv": """schema sep encoding quote escape comment header inferSchema ignoreLeadingWhiteSpace
        ignoreTrailingWhiteSpace nullValue nanValue positiveInf negativeInf dateFormat timestampFormat
        maxColumns maxCharsPerColumn maxMalformedLogPerPartition mode columnNameOfCorruptRecord multiLine
        charToEscapeQuoteEscaping samplingRatio enforceSchema emptyValue locale lineSep pathGlobFilter
        recursiveFileLookup modifiedBefore modifiedAfter unescapedQuoteHandling""",
    "read.json": """schema primitivesAsString prefersDecimal allowComments allowUnquotedFieldNames
        allowSingleQuotes allowNumericLeadingZero allowBackslashEscapingAnyCharacter mode
        columnNameOfCorruptRecord dateFormat timestampFormat multiLine allowUnquotedControlChars lineSep
        samplingRatio dropFieldIfAllNull encoding locale pathGlobFilter recursiveFileLookup modifiedBefore
        modifiedAfter allowNonNumericNumbers useUnsafeRow""",
    "read.parquet": """mergeSchema pathGlobFilter recursiveFileLookup datetimeRebaseMode int96RebaseMode
        modifiedBefore modifiedAfter""",
    "readStream.parquet": "mergeSchema pathGlobFilter recursiveFileLookup datetimeRebaseMode int96RebaseMode",
    "read.text": "wholetext lineSep pathGlobFilter recursiveFileLookup modifiedBefore modifiedAfter",
    "write.csv": """mode compression sep quote escape header nullValue escapeQuotes quoteAll dateFormat
        timestampFormat ignoreLeadingWhiteSpace ignoreTrailingWhiteSpace charToEscapeQuoteEscaping encoding
        emptyValue lineSep""",
    "write.json": "mode compression dateFormat timestampFormat lineSep encoding ignoreNullFields",
    "write.parquet": "mode partitionBy compression",
}


def named_options(call: str, args: Sequence[Any], options: dict[str, Any]) -> dict[str, Any]:
    names = _PARAMETERS[call].split()
    if len(args) > len(names):
        raise TypeError(f"{call}() takes at most {len(names) + 1} arguments")
    for name in options:
        if name not in names[len(args) :]:
            raise TypeError(f"{call}() got an unexpected keyword argument {name!r}")
    return dict(zip(names, args, strict=False)) | options


class WithOptions:
    def __init__(self) -> None:
        self._options: dict[str, str] = {}  # Spark ignores the case of their names.
        self._format: str | None = None
        self._partition_by: Sequence[str] = ()

    def option(self, key: str, value: Any) -> Self:
        if value is not None:
            self._options[key.lower()] = java_text(value)
        return self

    def options(self, **options: Any) -> Self:
        for key, value in options.items():
            self.option(key, value)
        return self

    def format(self, source: str) -> Self:
        self._format = source.lower().replace("com.databricks.spark.csv", "csv")
        return self


class Reader(WithOptions):
    """What reading a batch and reading a stream have in common."""

    def __init__(self, spark: SparkSession) -> None:
        super().__init__()
        self._spark, self._session = spark, spark._session
        self._schema: StructType | None = None

    def schema(self, schema: StructType | str) -> Self:
        parsed = DataType.fromDDL(schema) if isinstance(schema, str) else schema
        expect(parsed, "schema", StructType)
        self._schema = StructType(list(parsed))  # type: ignore[call-overload]
        return self

    def load(
        self,
        path: Paths = None,
        format: str | None = None,
        schema: StructType | str | None = None,
        **options: Any,
    ) -> DataFrame:
        if hasattr(path, "getNumPartitions"):
            raise NotSimulated("parsing an RDD of strings as CSV")
        if format:
            self.format(format)
        if schema is not None:
            self.schema(schema)
        given = dict(self.options(**options)._options)
        paths = [] if path is None else [path] if isinstance(path, str | os.PathLike) else list(path)
        names = [os.fspath(name) for name in (*paths, *filter(None, [given.pop("path", None)]))]
        source, struct = self._format or self._session.compute.default_format, self._schema
        plan = Deferred(source, lambda: AnalysisBarrier(self._plan(source, names, struct, given)))
        return self._spark._frame(plan, f"read.{source}")

    def _plan(
        self, format: str, paths: list[str], schema: StructType | None, options: dict[str, str]
    ) -> LogicalPlan:
        return as_plan(relation_of_paths(self._session, format, paths, schema, options))

    def csv(self, path: Paths, *args: Any, **options: Any) -> DataFrame:
        return self.load(path, "csv", **named_options("read.csv", args, options))

    def json(self, path: Any, *args: Any, **options: Any) -> DataFrame:
        options = named_options("read.json", args, options)
        if not hasattr(path, "getNumPartitions"):
            return self.load(path, "json", **options)
        from simulator.catalog.formats.json import JSON

        if (schema := options.pop("schema", None)) is not None:
            self.schema(schema)
        texts = self._spark.createDataFrame(path.map(str), "string")._dataset.execution().to_rdd()
        parser = JSON(dict(self.options(**options)._options), self._session.conf.settings)
        return self._spark._frame(parser.plan_of_rdd(self._session, texts, self._schema), "read.json")

    def text(self, paths: Paths = None, *args: Any, **options: Any) -> DataFrame:
        return self.load(
            paths or options.pop("path", None), "text", **named_options("read.text", args, options)
        )

    orc, xml, changes = refused("ORC files"), refused("XML files"), refused("a table's change feed")


class DataFrameReader(Reader):
    def table(self, tableName: str) -> DataFrame:
        expect(tableName, "tableName", str)
        if self._schema is not None:
            raise AnalysisException(
                "_LEGACY_ERROR_TEMP_1189", "A table has its own schema, so none may be given."
            )
        parts, options, catalog = parse_multipart(tableName), dict(self._options), self._session.catalog
        with_options = Deferred("table", lambda: AnalysisBarrier(catalog.lookup_relation(parts, options)))
        return self._spark._frame(with_options if options else UnresolvedRelation(parts), "table")

    def parquet(self, *paths: str, **options: Any) -> DataFrame:
        known = {key: options.pop(key) for key in _PARAMETERS["read.parquet"].split() if key in options}
        for key in options:
            message = (
                f"PySpark's parquet() ignores the keyword `{key}`. Use .option() or .schema() before it."
            )
            self._session.recorder.notice(Notice("ignored", message))
        return self.load(paths, "parquet", **known)

    jdbc = refused("JDBC")


class FrameWriter(WithOptions):
    def __init__(self, df: DataFrame) -> None:
        super().__init__()
        self._df, self._session = df, df._dataset.session

    def partitionBy(self, *cols: str | Sequence[str]) -> Self:
        self._partition_by = tuple(unpacked(cols))
        return self

    clusterBy = refused("clusterBy")

    def _act(self, name: str, write: Callable[[LogicalPlan], object]) -> None:
        with self._session.recorder.action(name, self._df._dataset.id):
            write(self._df._dataset.analyzed())


class DataFrameWriter(FrameWriter):
    _mode: SaveMode = "error"
    _bucket_by: tuple[int, tuple[str, ...]] | None = None
    _sort_by: tuple[str, ...] = ()

    def __init__(self, df: DataFrame) -> None:
        super().__init__(df)
        if self._session.compute.client.analyzes_early and is_streaming(df._dataset.analyzed()):
            message = "A streaming DataFrame is written with writeStream."
            raise AnalysisException("CALL_ON_STREAMING_DATASET_UNSUPPORTED", message, sqlstate="42KDE")

    def mode(self, saveMode: str | None) -> Self:
        if saveMode is not None and saveMode.lower() not in _SAVE_MODES:
            message = f"The save mode is append, overwrite, ignore or errorifexists, not {saveMode!r}."
            raise AnalysisException("INVALID_SAVE_MODE", message, sqlstate="42000")
        self._mode = self._mode if saveMode is None else _SAVE_MODES[saveMode.lower()]
        return self

    def bucketBy(self, numBuckets: int, col: str | Sequence[str], *cols: str) -> Self:
        expect(numBuckets, "numBuckets", int)
        self._bucket_by = numBuckets, (*unpacked([col]), *cols)
        return self

    def sortBy(self, col: str | Sequence[str], *cols: str) -> Self:
        self._sort_by = (*unpacked([col]), *cols)
        return self

    def _buckets(self) -> BucketSpec | None:
        from simulator.catalog.buckets import BucketSpec

        if self._sort_by and not self._bucket_by:
            raise AnalysisException("SORT_BY_WITHOUT_BUCKETING", "sortBy needs bucketBy.", sqlstate="42601")
        return self._bucket_by and BucketSpec(*self._bucket_by, self._sort_by)

    def _refuse_buckets(self, method: str) -> None:
        if self._buckets():
            message = f"bucketBy works with saveAsTable, and not with {method}."
            raise AnalysisException(f"_LEGACY_ERROR_TEMP_{1313 if self._sort_by else 1312}", message)

    def _set(
        self,
        format: str | None,
        mode: str | None,
        partition_by: Sequence[str] | None,
        options: dict[str, Any],
    ) -> None:
        self.mode(mode).options(**options)
        if format:
            self.format(format)
        if partition_by is not None:
            self.partitionBy(partition_by)

    def save(
        self,
        path: str | None = None,
        format: str | None = None,
        mode: str | None = None,
        partitionBy: Sequence[str] | None = None,
        **options: Any,
    ) -> None:
        from simulator.catalog.write_job import discard
        from simulator.catalog.writing import write_files

        self._set(format, mode, partitionBy, {**options, "path": path})
        self._refuse_buckets("save")
        session, source = self._session, self._format or self._session.compute.default_format
        if source == "noop":
            return self._act("save", lambda query: discard(session, query, self._mode))
        format_class(source)
        if not (target := self._options.get("path")):
            raise IllegalArgumentException("_LEGACY_ERROR_TEMP_2047", "save() needs a path.")
        settings = source, self._mode, self._options, self._partition_by
        return self._act("save", lambda query: write_files(session, query, target, *settings))

    def saveAsTable(
        self,
        name: str,
        format: str | None = None,
        mode: str | None = None,
        partitionBy: Sequence[str] | None = None,
        **options: Any,
    ) -> None:
        self._set(format, mode, partitionBy, options)
        _save_as_table(self, name, self._mode, self._buckets())

    def insertInto(self, tableName: str, overwrite: bool | None = None) -> None:
        from simulator.catalog.writing import insert_into

        self._refuse_buckets("insertInto")
        if self._partition_by:
            message = "insertInto takes its partition columns from the table, so leave out partitionBy."
            raise AnalysisException("PARTITION_BY_NOT_ALLOWED_WITH_INSERT_INTO", message, sqlstate="42601")
        replaces = self._mode == "overwrite" if overwrite is None else overwrite
        session, parts = self._session, parse_multipart(tableName)
        self._act(
            "insertInto",
            lambda query: insert_into(
                session, query, session.catalog.table(parts), overwrite=replaces, options=self._options
            ),
        )

    def csv(self, path: str, *args: Any, **options: Any) -> None:
        self.save(path, "csv", **named_options("write.csv", args, options))

    def json(self, path: str, *args: Any, **options: Any) -> None:
        self.save(path, "json", **named_options("write.json", args, options))

    def parquet(self, path: str, *args: Any, **options: Any) -> None:
        self.save(path, "parquet", **named_options("write.parquet", args, options))

    def text(self, path: str, compression: str | None = None, lineSep: str | None = None) -> None:
        self.save(path, "text", compression=compression, lineSep=lineSep)

    orc, xml, jdbc = refused("ORC files"), refused("XML files"), refused("JDBC")


def _save_as_table(
    writer: FrameWriter, table: str, mode: SaveMode, buckets: BucketSpec | None = None
) -> None:
    from simulator.catalog.writing import save_table

    session = writer._session
    name = session.catalog.qualify(parse_multipart(table))
    settings = writer._format, writer._options, writer._partition_by
    writer._act(
        "saveAsTable", lambda query: save_table(session, query, name, mode, *settings, buckets=buckets)
    )


class DataFrameWriterV2(FrameWriter):
    """In Apache Spark, only `create` works on a Parquet table. The rest need Delta."""

    def __init__(self, df: DataFrame, table: str) -> None:
        super().__init__(df)
        self._table = table

    def using(self, provider: str) -> Self:
        return self.format(provider)

    tableProperty = refused("DataFrameWriterV2.tableProperty")

    def partitionedBy(self, *cols: Column | str) -> Self:
        names = [key.parts[-1] for key in map(name_or_column, cols) if isinstance(key, UnresolvedAttribute)]
        if len(names) < len(cols):
            raise NotSimulated("partitionedBy with anything but the names of columns")
        return self.partitionBy(names)

    def create(self) -> None:
        _save_as_table(self, self._table, "error")

    def createOrReplace(self) -> None:
        catalog = self._session.catalog
        name = catalog.qualify(parse_multipart(self._table))
        if (self._format or catalog.default_format(name)) != "delta":
            message = "Only a Delta table can be replaced in one step."
            raise AnalysisException("UNSUPPORTED_FEATURE.TABLE_OPERATION", message, sqlstate="0A000")
        _save_as_table(self.option("overwriteSchema", True), self._table, "overwrite")

    def replace(self) -> None:
        self._existing()
        self.createOrReplace()

    def append(self) -> None:
        self._existing()
        _save_as_table(self, self._table, "append")

    def overwritePartitions(self) -> None:
        self._existing()
        _save_as_table(self.option("partitionOverwriteMode", "dynamic"), self._table, "overwrite")

    def overwrite(self, condition: Column) -> None:
        from simulator.catalog import delta_writing
        from simulator.catalog.write_job import Destination

        to, where = Destination.of(self._existing(), self._options), name_or_column(condition)
        self._act(
            "overwrite",
            lambda query: delta_writing.write(self._session, query, to, overwrite=True, replace_where=where),
        )

    def _existing(self) -> Table:
        table = self._session.catalog.table(parse_multipart(self._table))
        if not table.log:
            message = f"writeTo cannot change {table.full_name}, which is not a Delta table. Use df.write."
            raise AnalysisException("_LEGACY_ERROR_TEMP_1012", message)
        return table
