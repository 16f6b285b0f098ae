"""The DataFrame methods that run jobs.

Notice which plan each one runs. `collect`, `toPandas` and `explain` use the DataFrame's own execution,
which classic keeps, shuffle files and all. `count`, `show` and `take` plan a new query at every call.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import polars as pl
from msgspec.structs import replace

from simulator.api.column import Column, call, expect
from simulator.api.dataframe_base import BaseDataFrame
from simulator.api.local_iterator import one_at_a_time
from simulator.api.row import Row
from simulator.errors import IllegalArgumentException, PySparkValueError, refuse_arguments
from simulator.execution.results import record_result, result_of
from simulator.plan.analyzer.names import select
from simulator.plan.expressions import Attribute
from simulator.plan.logical import Tail, limit
from simulator.plan.relations import LocalRelation, LogicalRelation
from simulator.plan.unresolved import AnalysisBarrier, UnresolvedFunction, UnresolvedStar
from simulator.trace.model import Result

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from simulator.api.dataframe import DataFrame
    from simulator.api.rdd import RDD

_EXPLAIN_MODES = ("simple", "extended", "codegen", "cost", "formatted")


class Actions(BaseDataFrame):
    def count(self) -> int:
        rows: int = self._collect(
            "count", select([call("count", 1).alias("count")._expression], self._plan, keys=())
        )[0][0]
        return rows

    def collect(self) -> list[Row]:
        with self._action("collect"):
            execution = self._dataset.execution()
            return self._rows(execution.collect(), execution.output)

    def take(self, num: int) -> list[Row]:
        expect(num, "num", int)
        return self._collect("take", limit(num, self._plan))

    def head(self, n: int | None = None) -> Any:
        with self._action("head"):
            return self.first() if n is None else self.take(n)

    def first(self) -> Row | None:
        with self._action("first"):
            return next(iter(self.take(1)), None)

    def tail(self, num: int) -> list[Row]:
        expect(num, "num", int)
        has_rdds = self._session.compute.client.has_rdds
        if not has_rdds or isinstance(self._dataset.execution().optimized, LocalRelation):
            return self._collect("tail", Tail(num, self._plan))
        execution = self._dataset.execution()
        with self._action("tail"), execution.running() as rdd:
            frame = self._session.cluster.take(rdd, num, from_end=True)
            record_result(self._session, "tail", frame, execution.analyzed)
            return self._rows(frame, execution.output)

    def isEmpty(self) -> bool:
        with self._action("isEmpty"):
            execution = self._dataset.query(limit(1, select([], self._plan)))
            if not self._session.compute.client.has_rdds or isinstance(execution.optimized, LocalRelation):
                return not execution.collect().height
            with execution.running() as rdd:  # Run as an RDD, the limit shuffles a row from every partition.
                frame = self._session.cluster.take(rdd, 1)
            return not record_result(self._session, "isEmpty", frame, execution.analyzed).rows

    def show(self, n: int = 20, truncate: bool | int = True, vertical: bool = False) -> None:
        from simulator.api.show import show_string

        expect(n, "n", int)
        expect(vertical, "vertical", bool)
        if not str(truncate).lstrip("-").isdecimal():
            expect(truncate, "truncate", bool, int, float)
        n = min(max(n, 0), 2**31 - 2)
        with self._action("show"):
            analyzed = self._dataset.analyzed()
            cells = [UnresolvedFunction("toprettystring", (column,)) for column in analyzed.output]
            # One row more than it prints, to know whether to say "only showing top n rows".
            rows = self._collect("show", limit(n + 1, select(cells, AnalysisBarrier(analyzed))))
            names = [column.name for column in analyzed.output]
            width = 20 if truncate is True else int(truncate)
            print(show_string(names, rows, n, width, vertical=vertical))

    def display(self) -> None:
        """As in a Databricks notebook."""
        from simulator.script.cells import display

        display(self)

    def toLocalIterator(self, prefetchPartitions: bool = False) -> Iterator[Row]:
        """One job for each partition, run when the loop gets to it. Spark Connect runs them all as one."""
        if not self._session.compute.client.has_rdds:
            with self._action("toLocalIterator"):
                return iter(self.collect())
        recorder, execution = self._session.recorder, self._dataset.execution()
        with self._action("toLocalIterator"), execution.running() as rdd:
            query, results, fetched = recorder.query, recorder.step.results, list[pl.DataFrame]()
            results.append(unread := Result("toLocalIterator", [], 0, "", line=recorder.step.line))

        def fetch(partition: int) -> list[Row]:
            outer, recorder.query = recorder.query, query
            try:
                fetched.append(self._session.cluster.run_job(rdd, [partition]))
            finally:
                recorder.query = outer
            if len(fetched) == rdd.num_partitions:
                whole = result_of(self._session, unread.what, pl.concat(fetched), execution.analyzed)
                results[results.index(unread)] = replace(whole, line=unread.line)
            return self._rows(fetched[-1], execution.output)

        return one_at_a_time(fetch, rdd.num_partitions, prefetch=prefetchPartitions)

    def toPandas(self) -> pd.DataFrame:
        frame, output = self._collect_batches("toPandas")
        from simulator.api.to_pandas import pandas_frame

        return pandas_frame(frame, output, self._session.conf.settings)

    def toArrow(self) -> pa.Table:
        frame, output = self._collect_batches("toArrow")
        from simulator.api.to_pandas import arrow_table

        return arrow_table(frame, output)

    def _collect_batches(self, name: str) -> tuple[pl.DataFrame, Sequence[Attribute]]:
        """Classic makes Arrow batches on the executors, so even a limit or a local table takes a job."""
        from simulator.api.udf import require_pandas

        require_pandas(name)
        from simulator.api.to_pandas import check_field_names

        with self._action(name):
            execution = self._dataset.execution()
            for column in execution.output:
                check_field_names(column.data_type)
            if not self._session.compute.client.has_rdds:
                return execution.collect(), execution.output
            with execution.running() as rdd:
                frame = self._session.cluster.run_job(rdd)
            record_result(self._session, name, frame, execution.analyzed)
            return frame, execution.output

    @cached_property
    def rdd(self) -> RDD:
        self._session.compute.require("rdd")
        from simulator.api.rdd_conversions import rdd_of

        return rdd_of(self._frame)

    def toJSON(self, use_unicode: bool = True) -> RDD:
        row = call("to_json", call("struct", Column(UnresolvedStar())))
        rows = self._derive(select([row._expression], self._plan), "toJSON").rdd
        return rows.map(itemgetter(0) if use_unicode else lambda row: row[0].encode())

    def foreach(self, f: Callable[[Row], None]) -> None:
        def each(rows: Iterator[Row]) -> None:
            for row in rows:
                f(row)

        with self._action("foreach"):
            self.foreachPartition(each)

    def foreachPartition(self, f: Callable[[Iterator[Row]], None]) -> None:
        from simulator.api.rdd_conversions import rdd_of

        with self._action("foreachPartition"):
            rdd_of(self._frame).foreachPartition(f)

    def mapInPandas(
        self, func: Callable[..., Any], schema: Any, barrier: bool = False, profile: Any = None
    ) -> DataFrame:
        from simulator.api.udf import map_in_pandas

        refuse_arguments("DataFrame.mapInPandas", barrier=barrier or None, profile=profile)
        return map_in_pandas(self._frame, func, schema)

    def explain(self, extended: bool | str | None = None, mode: str | None = None) -> None:
        if extended is not None and mode is not None:
            raise PySparkValueError("CANNOT_SET_TOGETHER", "explain takes `extended` or `mode`, not both.")
        expect(extended, "extended", bool, str, type(None))
        expect(mode, "mode", str, type(None))
        mode = (
            extended if isinstance(extended, str) else mode or ("extended" if extended else "simple")
        ).lower()
        if mode not in _EXPLAIN_MODES:
            message = f"There is no explain mode {mode!r}; the modes are {', '.join(_EXPLAIN_MODES)}."
            raise IllegalArgumentException(None, message)
        with self._action("explain"):
            print(self._dataset.execution().explain(mode))

    def inputFiles(self) -> list[str]:
        scans = self._dataset.execution().optimized.collect(LogicalRelation)
        return list(dict.fromkeys(path for scan in scans for path in scan.relation.input_files()))

    def isLocal(self) -> bool:
        return isinstance(self._dataset.analyzed(), LocalRelation)
