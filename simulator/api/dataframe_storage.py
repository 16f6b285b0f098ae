"""The DataFrame methods that keep its rows or its plan: caches, checkpoints, views and writers.

What a cache or a checkpoint means is up to the compute: see `simulator.compute`.
"""

from typing import TYPE_CHECKING, Self

from simulator.api.column import expect
from simulator.api.dataframe_base import BaseDataFrame
from simulator.cluster.storage_level import StorageLevel
from simulator.errors import AnalysisException, ParseException
from simulator.plan.unresolved import AnalysisBarrier

if TYPE_CHECKING:
    from simulator.api.dataframe import DataFrame
    from simulator.api.readwriter import DataFrameWriter, DataFrameWriterV2
    from simulator.api.streaming import DataStreamWriter


class StorageMethods(BaseDataFrame):
    def cache(self) -> Self:
        return self._persist("cache", StorageLevel.MEMORY_AND_DISK_DESER)

    def persist(self, storageLevel: StorageLevel = StorageLevel.MEMORY_AND_DISK_DESER) -> Self:
        expect(storageLevel, "storageLevel", StorageLevel)
        return self._persist("persist", storageLevel)

    def _persist(self, name: str, level: StorageLevel) -> Self:
        with self._action(name):
            self._session.compute.persist(self._dataset, level)
        self._dataset.is_cached = True
        return self

    def unpersist(self, blocking: bool = False) -> Self:
        """Blocks go at once here, so there is never anything to wait for."""
        with self._action("unpersist"):
            self._session.compute.unpersist(self._dataset)
        self._dataset.is_cached = False
        return self

    @property
    def is_cached(self) -> bool:
        """Classic keeps only a flag on this object. A Spark Connect client asks the server."""
        if self._session.compute.client.asks_if_cached:
            return self.storageLevel != StorageLevel.NONE
        return self._dataset.is_cached

    @property
    def storageLevel(self) -> StorageLevel:
        return self._session.compute.storage_level(self._dataset)

    def checkpoint(self, eager: bool = True) -> Self:
        return self._checkpoint("checkpoint", eager=eager, local=False, level=None)

    def localCheckpoint(self, eager: bool = True, storageLevel: StorageLevel | None = None) -> Self:
        if storageLevel is not None:
            expect(storageLevel, "storageLevel", StorageLevel)
        return self._checkpoint("localCheckpoint", eager=eager, local=True, level=storageLevel)

    def _checkpoint(self, name: str, *, eager: bool, local: bool, level: StorageLevel | None) -> Self:
        with self._action(name):
            dataset = self._session.compute.checkpoint(self._dataset, eager=eager, local=local, level=level)
        return type(self)(dataset, self.sparkSession)

    def createTempView(self, name: str) -> None:
        self._create_view(name, replace=False, is_global=False)

    def createOrReplaceTempView(self, name: str) -> None:
        self._create_view(name, replace=True, is_global=False)

    registerTempTable = createOrReplaceTempView

    def createGlobalTempView(self, name: str) -> None:
        self._create_view(name, replace=False, is_global=True)

    def createOrReplaceGlobalTempView(self, name: str) -> None:
        self._create_view(name, replace=True, is_global=True)

    def _create_view(self, name: str, *, replace: bool, is_global: bool) -> None:
        """A view keeps the plan and no rows, so each query on it computes them again."""
        from simulator.sql.names import parse_multipart

        expect(name, "name", str)
        try:
            parts = parse_multipart(name)
        except ParseException:
            message, hint = f"{name!r} is not a name for a view.", "Use letters, digits and _, or backticks."
            raise AnalysisException("_LEGACY_ERROR_TEMP_1321", message, hint=hint) from None
        if len(parts) > 1:
            message = f"A temporary view is in no schema, so its name cannot have a dot: {name}."
            raise AnalysisException("TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", message, sqlstate="428EK")
        plan = AnalysisBarrier(self._dataset.analyzed())
        self._session.catalog.create_temp_view(parts[0], plan, replace=replace, is_global=is_global)

    @property
    def write(self) -> DataFrameWriter:
        from simulator.api.readwriter import DataFrameWriter

        return DataFrameWriter(self._frame)

    @property
    def isStreaming(self) -> bool:
        from simulator.streaming.relation import is_streaming

        return is_streaming(self._dataset.analyzed())

    @property
    def writeStream(self) -> DataStreamWriter:
        from simulator.api.streaming import DataStreamWriter

        return DataStreamWriter(self._frame)

    def withWatermark(self, eventTime: str, delayThreshold: str) -> DataFrame:
        from simulator.api.streaming import with_watermark

        return with_watermark(self._frame, eventTime, delayThreshold)

    def writeTo(self, table: str) -> DataFrameWriterV2:
        from simulator.api.readwriter import DataFrameWriterV2

        return DataFrameWriterV2(self._frame, table)
