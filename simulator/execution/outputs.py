"""Each table and file that a run wrote, as it stands when the run ends."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from simulator.catalog.catalog import WAREHOUSE, Table
from simulator.catalog.store import is_under
from simulator.errors import NotSimulated, Py4JJavaError, PySparkException
from simulator.execution.chance import Chances, strongest
from simulator.execution.results import comparable, described, described_text, note_luck
from simulator.plan.expressions import Attribute
from simulator.plan.rows import keys
from simulator.plan.types import TimestampType
from simulator.trace.model import Result
from simulator.trace.texts import without_incidentals

if TYPE_CHECKING:
    from simulator.catalog.write_job import Destination
    from simulator.execution.application import Application

LARGEST_TEXT = 64 << 20
# These say how to write, and leave no mark on what is written.
PASSING_OPTIONS = {
    "path", "checkpointlocation", "overwriteschema", "mergeschema", "partitionoverwritemode", "replacewhere",
    "maxrecordsperfile", "compression",
}  # fmt: skip


class Written(Struct):
    """One write job."""

    to: Destination
    output: tuple[Attribute, ...]
    files: dict[str, pl.DataFrame]  # The rows in each.
    result: Result
    chances: Chances


class Outputs:
    def __init__(self, app: Application) -> None:
        self.app = app
        self.writes: dict[str, list[Written]] = {}  # By location.
        self.bookkeeping = {WAREHOUSE}  # Folders that hold no answer of the job's, such as checkpoints.

    def note(self, written: Written) -> None:
        earlier = self.writes.setdefault(written.to.location, [])
        if written.to.format == "delta":  # Its log can say what is left of them.
            for write in earlier:
                write.files = {}
        earlier[:] = [w for w in earlier if written.to.format == "delta" or self._remaining(w)] + [written]

    def final(self, made_by_python: Iterable[str]) -> list[Result]:
        catalog = self.app.catalog
        tables = {table.location: table for table in catalog.changed_tables(self.writes)}
        # A DELETE may change a Delta table's log alone.
        for path in sorted(self.app.files.changes()):
            if "/_delta_log/" in path and not is_under(path, WAREHOUSE):
                self.writes.setdefault(path.partition("/_delta_log/")[0], [])
        paths = (location for location in self.writes if not is_under(location, WAREHOUSE))
        found = [
            self._stored(location, tables.get(location)) for location in dict.fromkeys([*tables, *paths])
        ]
        found += [
            Result(f"table {self._short(name)}", [], 0, "0", layout="dropped") for name in catalog.dropped()
        ]
        return [*filter(None, found), *self._files(made_by_python, tables)]

    def _short(self, name: tuple[str, ...]) -> str:
        return ".".join(name).removeprefix("spark_catalog.").removeprefix("main.").removeprefix("default.")

    def _remaining(self, write: Written) -> list[pl.DataFrame]:
        return [rows for path, rows in write.files.items() if self.app.files.exists(path)]

    def _stored(self, location: str, table: Table | None) -> Result | None:
        writes, log = self.writes.get(location, []), self.app.catalog.delta_log(location)
        what = f"table {self._short(table.name)}" if table else f"path {without_incidentals(location)}"
        if not (table or self.app.files.exists(location)):
            return None
        try:
            result = self._of_log(location, writes) if log.exists else self._of_files(writes, table)
        except (PySparkException, Py4JJavaError, NotSimulated) as error:
            return Result(what, [], 0, "", because=f"The {what} cannot be read back: {error}")
        layout = _layout(writes[-1]) if writes and not table else ""
        if not writes:
            return replace(result, what=what)
        return replace(
            result, what=what, layout=layout, line=writes[-1].result.line, settings=writes[-1].result.settings
        )

    def _of_log(self, location: str, writes: list[Written]) -> Result:
        commit = self.app.catalog.delta_log(location).latest()
        if writes and {file.path for file in commit.files} == writes[-1].files.keys():
            columns = [f"{field.name} {field.dataType.simpleString()}" for field in commit.schema.fields]
            if columns == writes[-1].result.columns:
                return writes[-1].result

        from simulator.catalog.reading import as_plan, relation_of_log
        from simulator.plan.physical.files import scan_now

        relation = as_plan(relation_of_log(self.app.session, self.app.catalog.delta_log(location), None, {}))
        by_name = {column.name: column for column in relation.output}
        output = [by_name[name] for name in commit.schema.names]
        return self._described(scan_now(relation, self.app.session).select(keys(output)), output, writes)

    def _of_files(self, writes: list[Written], table: Table | None) -> Result:
        parts = [(write, self._remaining(write)) for write in writes]
        if len(parts) == 1 and len(parts[0][1]) == len(writes[0].files):
            return writes[0].result
        # Appends to a folder need not agree on their columns.
        output = {(c.name, c.data_type): c for write, frames in parts if frames for c in write.output}
        frames = [
            frame.select(
                pl.col(c.key).alias(output[c.name, c.data_type].key) for c in dict.fromkeys(write.output)
            )
            for write, frames in parts
            for frame in frames
        ]
        if not frames:
            fields = table.schema.fields if table else []
            return Result("", [f"{field.name} {field.dataType.simpleString()}" for field in fields], 0, "0")
        columns = list(output.values())
        return self._described(pl.concat(frames, how="diagonal").select(keys(columns)), columns, writes)

    def _described(self, rows: pl.DataFrame, output: list[Attribute], writes: list[Written]) -> Result:
        values = list(map(comparable, rows.get_columns()))
        result = described("", values, output, self.app.session.conf.settings, rows.height)
        by_name = {
            column.name: chance
            for write in writes
            for column in write.output
            if (chance := write.chances.columns.get(column.expr_id))
        }
        columns = {column.expr_id: by_name[column.name] for column in output if column.name in by_name}
        note_luck(result, values, output, Chances(strongest(*(w.chances.rows for w in writes)), columns))
        return result

    def _files(self, made_by_python: Iterable[str], tables: Iterable[str]) -> Iterator[Result]:
        """Those that no DataFrame wrote: plain Python's, `dbutils`' and an RDD's."""
        store = self.app.files
        checkpoints = (compute.cluster.checkpoint_dir for compute in self.app.computes)
        skipped = {
            *self.bookkeeping,
            *self.writes,
            *tables,
            *(c.removeprefix("file:") for c in checkpoints if c),
        }
        paths = store.changes()
        for top in (str(store.scratch), *made_by_python):
            paths |= {top, *(f"{folder}/{name}" for folder, _, names in os.walk(top) for name in names)}
        contents: dict[str, list[bytes]] = {}
        for path in sorted(paths):
            if any(is_under(path, folder) for folder in skipped) or re.search(
                r"/_SUCCESS$|\.crc$|/__pycache__/", path
            ):
                continue
            status = store.status(path)
            if status and not status.is_dir and (path in store.changes() or os.path.isfile(path)):
                # However many parts there are, they are one output.
                contents.setdefault(re.sub(r"/part-\d{5}[^/]*$", "/part-*", path), []).append(
                    store.read(path)
                )
        for path, parts in contents.items():
            yield _of_bytes(f"file {without_incidentals(path)}", b"".join(parts))
        for path in store.deleted():
            if not (store.exists(path) or any(is_under(path, folder) for folder in skipped)):
                yield Result(f"path {path}", [], 0, "0", layout="deleted")


def _of_bytes(what: str, content: bytes) -> Result:
    if b"\0" not in content and len(content) <= LARGEST_TEXT:
        return described_text(
            what, pl.Series([content.decode(errors="backslashreplace")]).str.split("\n").explode()
        )
    digest = f"{pl.Series([content]).hash()[0]:x}"
    return Result(what, [], 1, digest, luck="order", because="the order and the encoding of what is in it")


def _layout(write: Written) -> str:
    to = write.to
    options = [
        f"{key}={value.lower() if value in ('True', 'False') else value}"
        for key, value in sorted(to.options.items())
        if key not in PASSING_OPTIONS
    ]
    parts = [to.format, *(f"partitioned by {name}" for name in to.partition_by), *options]
    if to.format in ("csv", "json") and any(column.data_type == TimestampType() for column in write.output):
        parts.append(f"times in {write.result.settings['spark.sql.session.timeZone']}")
    return ", ".join(parts)
