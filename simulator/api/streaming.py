"""`spark.readStream` and `df.writeStream`."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Self

from simulator.api.arguments import refused
from simulator.api.column import expect
from simulator.api.dataframe import DataFrame
from simulator.api.foreach_batch import BatchFunction, copied, function_sink
from simulator.api.readwriter import FrameWriter, Reader, named_options
from simulator.api.streaming_query import StreamingQuery
from simulator.catalog.catalog import WAREHOUSE
from simulator.catalog.formats import format_class
from simulator.catalog.formats.base import flag
from simulator.catalog.store import resolve
from simulator.catalog.write_job import Destination, run_into
from simulator.catalog.writing import check_writable, create_table, partition_columns
from simulator.errors import (
    AnalysisException,
    IllegalArgumentException,
    NotSimulated,
    PySparkValueError,
    refuse_arguments,
)
from simulator.plan.analyzer import resolve_expression
from simulator.plan.analyzer.names import name_expression
from simulator.plan.logical import LogicalPlan
from simulator.plan.types import StructType, TimestampType
from simulator.plan.unresolved import AnalysisBarrier, Deferred
from simulator.sql.names import parse_multipart
from simulator.streaming.batches import check_supported
from simulator.streaming.checkpoint import Checkpoint
from simulator.streaming.query import StreamExecution, Trigger, streams_of
from simulator.streaming.relation import EventTimeWatermark, is_streaming, stream_of_paths, stream_of_table
from simulator.streaming.sinks import V2_WRITE, Sink, file_sink, memory_sink

_MILLISECONDS = {
    "microsecond": 1e-3, "millisecond": 1, "second": 1e3, "minute": 6e4, "hour": 36e5, "day": 864e5,
    "week": 6048e5,
}  # fmt: skip


def _milliseconds(interval: str) -> float:
    part = rf"\s*([0-9]+(?:\.[0-9]+)?)\s*({'|'.join(_MILLISECONDS)})s?\s*"
    text = interval.strip().lower().removeprefix("interval")
    if not re.fullmatch(f"(?:{part})+", text):
        raise IllegalArgumentException(
            "INVALID_INTERVAL_FORMAT", f"{interval!r} is not like '10 seconds'.", sqlstate="22006"
        )
    return sum(float(number) * _MILLISECONDS[unit] for number, unit in re.findall(part, text))


def with_watermark(df: DataFrame, eventTime: str, delayThreshold: str) -> DataFrame:
    def mark(child: LogicalPlan) -> LogicalPlan:
        try:
            _milliseconds(re.sub("(?i)month|year", "day", delayThreshold))  # A trigger cannot have these.
        except IllegalArgumentException:
            message = f"The delay {delayThreshold!r} is not like '10 minutes'."
            raise AnalysisException("CANNOT_PARSE_INTERVAL", message, sqlstate="22006") from None
        column = resolve_expression(name_expression(eventTime), child, df._dataset.session)
        if column.data_type != TimestampType():
            message = f"The event time `{eventTime}` must be a timestamp."
            raise AnalysisException("EVENT_TIME_IS_NOT_ON_TIMESTAMP_TYPE", message, sqlstate="42K09")
        return AnalysisBarrier(
            EventTimeWatermark(column, delayThreshold, child) if is_streaming(child) else child
        )

    return df._derive(Deferred("withWatermark", mark, (df._plan,)), "withWatermark")


class DataStreamReader(Reader):
    def _plan(
        self, format: str, paths: list[str], schema: StructType | None, options: dict[str, str]
    ) -> LogicalPlan:
        return stream_of_paths(self._session, format, paths, schema, options)

    def parquet(self, path: str, *args: Any, **options: Any) -> DataFrame:
        return self.load(path, "parquet", **named_options("readStream.parquet", args, options))

    def table(self, tableName: str) -> DataFrame:
        parts, options = parse_multipart(tableName), dict(self._options)
        plan = Deferred("table", lambda: AnalysisBarrier(stream_of_table(self._session, parts, options)))
        return self._spark._frame(plan, "readStream.table")

    name = refused("DataStreamReader.name")


class DataStreamWriter(FrameWriter):
    def __init__(self, df: DataFrame) -> None:
        super().__init__(df)
        self._output_mode, self._trigger = "append", Trigger()
        self._name: str | None = None
        self._function: BatchFunction | None = None
        if self._session.compute.client.analyzes_early:
            self._streaming_plan()

    def _streaming_plan(self) -> LogicalPlan:
        plan = self._df._dataset.analyzed()
        if not is_streaming(plan):
            message = "writeStream needs a DataFrame that comes from readStream."
            raise AnalysisException("WRITE_STREAM_NOT_ALLOWED", message, sqlstate="42601")
        return plan

    def outputMode(self, outputMode: str) -> Self:
        if outputMode.lower() not in ("append", "update", "complete"):
            message = f"The output mode is append, update or complete, not {outputMode!r}."
            raise IllegalArgumentException("STREAMING_OUTPUT_MODE.INVALID", message, sqlstate="42KDE")
        self._output_mode = outputMode.lower()
        return self

    def queryName(self, queryName: str) -> Self:
        expect(queryName, "queryName", str)
        self._name = queryName
        return self

    def trigger(
        self,
        *,
        processingTime: str | None = None,
        once: bool | None = None,
        continuous: str | None = None,
        availableNow: bool | None = None,
        realTime: str | None = None,
    ) -> Self:
        refuse_arguments("trigger", realTime=realTime)
        if [processingTime, once, continuous, availableNow].count(None) != 3:
            raise PySparkValueError(
                "ONLY_ALLOW_SINGLE_TRIGGER", "A stream takes exactly one kind of trigger."
            )
        if False in (once, availableNow):
            raise PySparkValueError("VALUE_NOT_TRUE", "`once` and `availableNow` can only be True.")
        if once or availableNow:
            self._trigger = Trigger("Once" if once else "AvailableNow")
        else:
            interval = _milliseconds(processingTime or continuous or "")
            self._trigger = Trigger("Continuous" if continuous else "ProcessingTime", interval)
        return self

    def foreachBatch(self, func: BatchFunction) -> Self:
        self._function = func if self._session.compute.client.runs_batch_functions else copied(func)
        return self.format("foreachBatch")

    def foreach(self, f: Any) -> Self:
        if not callable(f):
            raise NotSimulated("writeStream.foreach with a writer object")
        return self.foreachBatch(lambda batch, _: batch.foreach(f))

    def _prepare(
        self,
        format: str | None,
        mode: str | None,
        partition_by: Sequence[str] | None,
        name: str | None,
        options: dict[str, Any],
    ) -> LogicalPlan:
        self.options(**options)
        setters: list[Callable[[Any], object]] = [
            self.format,
            self.outputMode,
            self.partitionBy,
            self.queryName,
        ]
        for setter, value in zip(setters, (format, mode, partition_by, name), strict=True):
            if value is not None:
                setter(value)
        plan, compute = self._streaming_plan(), self._session.compute
        if self._trigger.is_endless:
            compute.require("endless trigger", self._trigger.kind)
        if "checkpointlocation" not in self._options:
            compute.require("temporary checkpoint location")
        if self._trigger.kind == "Continuous":
            raise NotSimulated("continuous processing")
        check_supported(plan, self._output_mode)
        return plan

    def start(
        self,
        path: str | None = None,
        format: str | None = None,
        outputMode: str | None = None,
        partitionBy: Sequence[str] | None = None,
        queryName: str | None = None,
        **options: Any,
    ) -> StreamingQuery:
        plan = self._prepare(format, outputMode, partitionBy, queryName, {**options, "path": path})
        session = self._session
        match source := self._format or session.compute.default_format:
            case "foreachbatch" if self._function:
                sink = function_sink(self._df.sparkSession, self._function)
                return self._start(plan, sink, self._checkpoint(required=False))
            case "memory" if not self._name:
                raise AnalysisException(
                    "_LEGACY_ERROR_TEMP_1194", "The memory sink names its view by queryName."
                )
            case "memory":
                checkpoint = self._checkpoint(required=False)
                if checkpoint.recover()[1]:
                    raise AnalysisException(
                        "_LEGACY_ERROR_TEMP_1299", "A memory sink cannot resume from a checkpoint."
                    )
                return self._start(
                    plan, self._as_action(memory_sink(session, plan, self._name or "")), checkpoint
                )
            case "console":
                return self._start(plan, self._print, self._checkpoint(required=False))
            case "noop":
                sink = self._as_action(lambda _, batch: run_into(session, batch, V2_WRITE))
                return self._start(plan, sink, self._checkpoint(required=False))
        format_class(source)
        if not (target := self._options.get("path")):
            raise IllegalArgumentException("_LEGACY_ERROR_TEMP_2047", "start() needs a path.")
        session.compute.check_path(target)
        partition_by = partition_columns(plan.schema, self._partition_by)
        return self._write_to(plan, Destination(resolve(target), source, partition_by, self._write_options))

    def toTable(
        self,
        tableName: str,
        format: str | None = None,
        outputMode: str | None = None,
        partitionBy: Sequence[str] | None = None,
        queryName: str | None = None,
        **options: Any,
    ) -> StreamingQuery:
        plan = self._prepare(format, outputMode, partitionBy, queryName, options)
        catalog = self._session.catalog
        name = catalog.qualify(parse_multipart(tableName))
        if not catalog.find(name):
            place = {key: value for key, value in self._options.items() if key == "path"}
            create_table(
                self._session, name, plan.schema.toNullable(), self._format, self._partition_by, place
            )
        check_writable(table := catalog.table(name))
        return self._write_to(plan, Destination.of(table, self._write_options))

    table = toTable  # Databricks has both names.

    @property
    def _write_options(self) -> dict[str, str]:
        return {key: value for key, value in self._options.items() if key != "checkpointlocation"}

    def _write_to(self, plan: LogicalPlan, to: Destination) -> StreamingQuery:
        if self._output_mode != "append":
            message = f"A {to.format} sink cannot take the output mode {self._output_mode}."
            raise AnalysisException("STREAMING_OUTPUT_MODE.UNSUPPORTED_DATASOURCE", message, sqlstate="42KDE")
        format_class(to.format)(
            {k: v for k, v in to.options.items() if k != "path"}, self._session.conf.settings
        ).check_options(writing=True)
        return self._start(
            plan, self._as_action(file_sink(self._session, to)), self._checkpoint(required=True)
        )

    def _checkpoint(self, *, required: bool) -> Checkpoint:
        store = self._session.app.files
        root = self._session.conf.get("spark.sql.streaming.checkpointLocation")
        location = self._options.get("checkpointlocation")
        if required and not (location or root):
            message = "This sink needs the option checkpointLocation."
            raise AnalysisException("_LEGACY_ERROR_TEMP_1298", message)
        location = location or f"{root or WAREHOUSE}/{(root and self._name) or store.new_id()}"
        self._session.compute.check_path(location)
        self._session.app.outputs.bookkeeping.add(resolve(location))
        return Checkpoint(store, resolve(location))

    def _start(self, plan: LogicalPlan, sink: Sink, checkpoint: Checkpoint) -> StreamingQuery:
        app = self._session.app
        for other in streams_of(app):
            if other.is_active and self._name and (other.name, other.session) == (self._name, self._session):
                raise IllegalArgumentException(None, f"A query called {self._name} is running already.")
            other.stopped |= other.id == checkpoint.query_id  # A restart stops the earlier run.
        execution = StreamExecution(self._session, plan, sink, self._trigger, checkpoint, self._name)
        app.clock.timers.append(execution)
        execution.poll()
        return StreamingQuery(execution)

    def _as_action(self, sink: Callable[[int, LogicalPlan], object]) -> Sink:
        def add_batch(number: int, batch: LogicalPlan) -> None:
            with self._session.recorder.action(f"batch {number}", self._df._dataset.id):
                sink(number, batch)

        return add_batch

    def _print(self, number: int, batch: LogicalPlan) -> None:
        print(f"{'-' * 43}\nBatch: {number}\n{'-' * 43}")
        frame = self._df.sparkSession._frame(AnalysisBarrier(batch), "console")
        frame.show(int(self._options.get("numrows", 20)), flag(self._options, "truncate", True))
