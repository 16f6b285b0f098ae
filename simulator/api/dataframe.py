"""`pyspark.sql.DataFrame`, put together from one class per kind of method.

A transformation only wraps the plan in one more operator. An action hands a plan to the engine.
"""

from typing import Any

from simulator.api.column import Column, expect
from simulator.api.dataframe_actions import Actions
from simulator.api.dataframe_columns import ColumnMethods
from simulator.api.dataframe_combining import CombiningMethods
from simulator.api.dataframe_rows import RowMethods
from simulator.api.dataframe_storage import StorageMethods
from simulator.api.grouped import GroupingMethods
from simulator.api.na import NaMethods
from simulator.api.stat import StatMethods
from simulator.errors import NotSimulated, PySparkAttributeError

_NOT_SIMULATED = {
    *("asTable", "dropDuplicatesWithinWatermark", "executionInfo", "freqItems", "lateralJoin", "mapInArrow"),
    *("mergeInto", "metadataColumn", "nearestByJoin", "observe", "pandas_api", "plot", "repartitionById"),
    *("sql_ctx", "transpose", "withMetadata", "zip", "zipWithIndex"),
}


class DataFrame(
    ColumnMethods,
    RowMethods,
    CombiningMethods,
    GroupingMethods,
    NaMethods,
    StatMethods,
    StorageMethods,
    Actions,
):
    def __getitem__(self, item: Any) -> Any:
        expect(item, "item", Column, int, list, str, tuple)
        if isinstance(item, Column):
            return self.filter(item)
        if isinstance(item, list | tuple):
            return self.select(*item)
        return self._column(item)

    def __getattr__(self, name: str) -> Column:
        if name in ("_jdf", "_sc", "_jmap", "_jcols", "_jseq"):
            self._session.compute.require("jvm", name)
            raise NotSimulated(f"DataFrame.{name}, which reaches into the JVM")
        if name in _NOT_SIMULATED:
            raise NotSimulated(f"DataFrame.{name}")
        if not name.startswith("__") and self._session.compute.has_column(self._dataset, name):
            return self._column(name)
        raise PySparkAttributeError(
            "ATTRIBUTE_NOT_SUPPORTED",
            f"This DataFrame has no column or method `{name}`.",
            hint=None if name.startswith("__") else self._nearest(name),
        )

    def _nearest(self, name: str) -> str | None:
        from difflib import get_close_matches

        close = get_close_matches(name, [known for known in dir(self) if not known.startswith("_")], n=1)
        return f"Did you mean `{close[0]}`?" if close else None

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *filter(str.isidentifier, self.columns)})
