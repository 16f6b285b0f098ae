"""A Delta table: Parquet files, and a log that says which of them make up each version.

The log is kept as Delta keeps it, one JSON file of actions for each commit, so moving or deleting the
folder does what it would really do. Checkpoints of the log and deletion vectors are left out.
"""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any
from urllib.parse import quote, unquote

from msgspec import Struct

from simulator.catalog.store import FileStatus, FileStore
from simulator.errors import AnalysisException, NotSimulated
from simulator.plan.types import StructField, StructType

PHYSICAL_NAME = "delta.columnMapping.physicalName"


class DataFile(Struct, frozen=True):
    status: FileStatus
    partition: tuple[str | None, ...] = ()  # The values in its folders' names, still as text.

    @property
    def path(self) -> str:
        return self.status.path


class Commit(Struct, frozen=True):
    """One version: what its commit did, and the table as it stood afterwards."""

    version: int
    timestamp_ms: int
    operation: str  # "WRITE", "UPDATE", "DELETE", "MERGE", ...
    added: tuple[DataFile, ...]
    removed: tuple[DataFile, ...]
    changes_data: bool  # False if it only rearranged the rows, as OPTIMIZE does.
    schema: StructType
    partition_by: tuple[str, ...]
    files: tuple[DataFile, ...]


def physical_name(field: StructField) -> str:
    """A column's name in the files, which renaming it does not change."""
    name: str = field.metadata.get(PHYSICAL_NAME, field.name)
    return name


class DeltaLog:
    def __init__(self, store: FileStore, location: str) -> None:
        self.store, self.location = store, location
        self._read: list[tuple[FileStatus, Commit]] = []

    @property
    def exists(self) -> bool:
        return self.store.exists(f"{self.location}/_delta_log")

    def history(self) -> list[Commit]:
        """Every version, oldest first."""
        if not self.exists:
            return []
        listed = self.store.list_folder(f"{self.location}/_delta_log")
        entries = [entry for entry in listed if entry.name.removesuffix(".json").isdigit()]
        if entries[: len(self._read)] != [entry for entry, _ in self._read]:
            self._read = []  # The folder was replaced.
        for version, entry in enumerate(entries[len(self._read) :], len(self._read)):
            if entry.name != f"{version:020}.json":
                raise NotSimulated(f"the Delta log of {self.location}, whose early commits were cleaned up")
            self._read.append((entry, self._replay(version, entry)))
        return [commit for _, commit in self._read]

    def latest(self) -> Commit:
        return self.at(None)

    def at(self, version: int | None) -> Commit:
        history = self.history()
        if not history:
            raise AnalysisException(
                "DELTA_MISSING_DELTA_TABLE", f"`{self.location}` is not a Delta table.", sqlstate="42P01"
            )
        if version is not None and not 0 <= version < len(history):
            message = f"There is no version {version}: the table has versions 0 to {len(history) - 1}."
            raise AnalysisException("DELTA_VERSION_NOT_FOUND", message, sqlstate="22003")
        return history[-1 if version is None else version]

    def version_at(self, moment: datetime) -> int:
        moment_ms = moment.timestamp() * 1000
        if moment_ms > self.latest().timestamp_ms:
            message = f"{moment} is after the table's last commit."
            raise AnalysisException("DELTA_TIMESTAMP_GREATER_THAN_COMMIT", message, sqlstate="42816")
        versions = [commit.version for commit in self.history() if commit.timestamp_ms <= moment_ms]
        if not versions:
            message = f"{moment} is before the table's first commit."
            raise AnalysisException(
                "DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION", message, sqlstate="42816"
            )
        return versions[-1]

    def commit(
        self,
        operation: str,
        now: datetime,
        *,
        added: Sequence[DataFile] = (),
        removed: Sequence[DataFile] = (),
        schema: StructType | None = None,
        partition_by: Sequence[str] | None = None,
        changes_data: bool = True,
    ) -> Commit:
        """Add a version. The schema and the partitioning stay as they are, unless they are given."""
        history = self.history()
        schema = history[-1].schema if schema is None else schema
        partition_by = history[-1].partition_by if partition_by is None else partition_by
        timestamp = max(int(now.timestamp() * 1000), history[-1].timestamp_ms + 1 if history else 0)
        keys = [physical_name(schema[name]) for name in partition_by]

        def action(file: DataFile, **details: object) -> dict[str, object]:
            path = quote(file.path.removeprefix(self.location + "/"), safe="/=")
            return {"path": path, "size": file.status.size, "dataChange": changes_data, **details}

        actions = [
            {"commitInfo": {"timestamp": timestamp, "operation": operation}},
            {"metaData": {"schemaString": schema.json(), "partitionColumns": list(partition_by)}},
            *({"remove": action(file)} for file in removed),
            *({"add": action(f, partitionValues=dict(zip(keys, f.partition, strict=True)))} for f in added),
        ]
        text = "".join(json.dumps(entry) + "\n" for entry in actions)
        self.store.write(f"{self.location}/_delta_log/{len(history):020}.json", text.encode())
        return self.latest()

    def _replay(self, version: int, entry: FileStatus) -> Commit:
        actions: dict[str, list[dict[str, Any]]] = {"add": [], "remove": [], "metaData": [], "commitInfo": []}
        for line in self.store.read(entry.path).splitlines():
            for kind, action in json.loads(line).items():
                actions.setdefault(kind, []).append(action)
        if any(action.get("deletionVector") for action in actions["add"]):
            raise NotSimulated(f"deletion vectors, which the Delta table at {self.location} has")
        if actions["metaData"]:
            schema = StructType.fromJson(json.loads(actions["metaData"][0]["schemaString"]))
            partition_by = tuple(actions["metaData"][0]["partitionColumns"])
        else:
            schema, partition_by = self._read[-1][1].schema, self._read[-1][1].partition_by
        info = next(iter(actions["commitInfo"]), {})
        timestamp = info.get("timestamp", entry.modified_ns // 10**6)

        def data_file(action: Mapping[str, Any]) -> DataFile:
            status = FileStatus(
                f"{self.location}/{unquote(action['path'])}", action["size"], timestamp * 10**6
            )
            values = [action["partitionValues"].get(physical_name(schema[name])) for name in partition_by]
            return DataFile(status, tuple(values))

        files = {file.path: file for file in self._read[-1][1].files} if version else {}
        removed = tuple(files.pop(f"{self.location}/{unquote(a['path'])}") for a in actions["remove"])
        added = tuple(map(data_file, actions["add"]))
        files.update((file.path, file) for file in added)
        changes_data = any(action["dataChange"] for action in actions["add"] + actions["remove"])
        operation = info.get("operation", "WRITE")
        return Commit(
            version,
            timestamp,
            operation,
            added,
            removed,
            changes_data,
            schema,
            partition_by,
            tuple(files.values()),
        )
