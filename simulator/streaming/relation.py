"""The sources of a stream. Spark: StreamingRelation, FileStreamSource. Delta: DeltaSource."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from simulator.catalog.catalog import Table
from simulator.catalog.delta import Commit, DataFile, DeltaLog
from simulator.catalog.formats import format_class
from simulator.catalog.formats.base import flag
from simulator.catalog.reading import relation_of_paths, version_wanted
from simulator.catalog.relation import FileRelation
from simulator.catalog.store import qualified
from simulator.conf import parse_bytes
from simulator.errors import (
    AnalysisException,
    IllegalArgumentException,
    NotSimulated,
    UnsupportedOperationException,
)
from simulator.plan.expressions import Attribute, Expression
from simulator.plan.logical import LogicalPlan, UnaryNode
from simulator.plan.relations import LogicalRelation, UnboundedRelation, output_of
from simulator.plan.types import StructType
from simulator.sql.names import quoted

if TYPE_CHECKING:
    from simulator.execution.session import Session

_OWN_OPTIONS = (
    "maxfilespertrigger", "maxbytespertrigger", "latestfirst", "skipchangecommits", "ignoredeletes",
    "ignorechanges", "startingversion",
)  # fmt: skip


class Offset(Struct, frozen=True):
    """How far a source has been read."""

    seen: tuple[str, ...] = ()  # The files' paths.
    start: tuple[int, int] | None = (
        None  # Delta: the version at which the stream began, and when the table did.
    )

    def after(self, files: Sequence[DataFile]) -> Offset:
        return Offset((*self.seen, *(file.path for file in files)), self.start)


class Source:
    """A folder's files, oldest first. A file is new if its path is, so a change to an old one is missed."""

    default_files_per_batch: int | None = None

    def __init__(self, relation: FileRelation, options: Mapping[str, str]) -> None:
        self.relation, self.options = relation, options
        try:
            files, size = options.get("maxfilespertrigger"), options.get("maxbytespertrigger")
            self.most_files = int(files) if files else None if size else self.default_files_per_batch
            self.most_bytes = parse_bytes(size) if size else None
            if any(most is not None and most < 1 for most in (self.most_files, self.most_bytes)):
                raise ValueError
        except ValueError:
            raise IllegalArgumentException(
                None, "A limit for each trigger must be a positive number."
            ) from None

    def __str__(self) -> str:
        return f"FileStreamSource[{qualified(self.relation.root_paths[0])}]"

    def begin(self, offset: Offset) -> Offset:
        return offset

    def unread(self, offset: Offset) -> Iterator[DataFile]:
        seen, newest_first = set(offset.seen), flag(self.options, "latestfirst")
        files = [file for file in self.relation.index.list_files() if file.path not in seen]
        return iter(sorted(files, key=lambda file: file.status.modified_ns, reverse=newest_first))

    def batches(self, offset: Offset, *, limited: bool) -> Iterator[list[DataFile]]:
        """What has arrived by now, cut up by the limits. A batch takes one file even if that is too large."""
        batch: list[DataFile] = []
        size = 0
        for file in self.unread(offset):
            full = len(batch) == self.most_files or size + file.status.size > (
                self.most_bytes or float("inf")
            )
            if limited and batch and full:
                yield batch
                batch, size = [], 0
            batch.append(file)
            size += file.status.size
        if batch:
            yield batch


class DeltaSource(Source):
    """The table as it stood when the stream began, then the files that each later commit adds."""

    default_files_per_batch = 1000

    def __init__(self, relation: FileRelation, options: Mapping[str, str], session: Session) -> None:
        super().__init__(relation, options)
        self.session = session
        self.log: DeltaLog = session.app.catalog.delta_log(relation.root_paths[0])

    def __str__(self) -> str:
        return f"DeltaSource[{qualified(self.log.location)}]"

    def begin(self, offset: Offset) -> Offset:
        born, latest = self.log.at(0).timestamp_ms, self.log.latest().version
        if offset.start and offset.start[1] != born:
            raise UnsupportedOperationException(
                "DIFFERENT_DELTA_TABLE_READ_BY_STREAMING_SOURCE",
                "The table was dropped and made again since this stream last read it.",
                hint="Start from a new checkpoint, or run a full refresh.",
                sqlstate="55019",
            )
        wanted = self.options.get("startingversion", "latest").lower()
        first = (
            latest + 1 if wanted == "latest" else version_wanted(self.session, self.log, wanted, None) or 0
        )
        return offset if offset.start else Offset(offset.seen, (first - 1, born))

    def unread(self, offset: Offset) -> Iterator[DataFile]:
        assert offset.start
        history, seen, start = self.log.history(), set(offset.seen), offset.start[0]
        if "startingversion" not in self.options:
            yield from (file for file in history[start].files if file.path not in seen)
        reached = [
            commit.version for commit in history[start + 1 :] if seen & {file.path for file in commit.added}
        ]
        for commit in history[max(reached, default=start + 1) :]:
            if self._passes_on(commit):
                yield from (file for file in commit.added if file.path not in seen)

    def _passes_on(self, commit: Commit) -> bool:
        """A stream can only add rows to its sink, so it cannot follow a commit that removes any."""
        if not (commit.changes_data and commit.removed):
            return commit.changes_data
        if flag(self.options, "skipchangecommits") or (
            not commit.added and flag(self.options, "ignoredeletes")
        ):
            return False
        if flag(self.options, "ignorechanges"):
            return True
        raise UnsupportedOperationException(
            "DELTA_SOURCE_TABLE_IGNORE_CHANGES" if commit.added else "DELTA_SOURCE_IGNORE_DELETE",
            f"Version {commit.version} of the source ({commit.operation}) changed or removed rows.",
            hint='Skip such commits with .option("skipChangeCommits", "true"), or use a new checkpoint.',
            sqlstate="0A000",
        )


class StreamingRelation(UnboundedRelation, frozen=True):
    source: Source

    def arguments(self) -> Sequence[object]:
        return [self.source, self.output]


class EventTimeWatermark(UnaryNode, frozen=True):
    """It matters only to an operator that keeps state."""

    column: Expression
    delay: str
    child: LogicalPlan


def is_streaming(plan: LogicalPlan) -> bool:
    return StreamingRelation in plan.kinds


def refuse_batch(plan: LogicalPlan) -> None:
    if is_streaming(plan):
        message = "This DataFrame is a stream, so it has no rows until a query on it is started."
        hint = "Use writeStream. Inside foreachBatch, each batch is an ordinary DataFrame."
        raise AnalysisException("_LEGACY_ERROR_TEMP_3102", message, hint=hint)


def _leaf(
    session: Session, relation: FileRelation, output: tuple[Attribute, ...], options: Mapping[str, str]
) -> StreamingRelation:
    if relation.version is not None:
        raise NotSimulated("time travel in a stream", "Use the option startingVersion.")
    is_delta = relation.format_name == "delta"
    return StreamingRelation(
        output, DeltaSource(relation, options, session) if is_delta else Source(relation, options)
    )


def _for_format(options: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in options.items() if key not in _OWN_OPTIONS}


def stream_of_paths(
    session: Session, format: str, paths: Sequence[str], schema: StructType | None, options: Mapping[str, str]
) -> LogicalPlan:
    may_infer = format in ("text", "delta") or session.conf.flag("spark.sql.streaming.schemaInference")
    format_class(format)
    if schema is None and not may_infer:
        message = "A stream of files needs a schema, because its files may not be there yet."
        raise IllegalArgumentException("_LEGACY_ERROR_TEMP_2048", message, hint="Give one with .schema(...).")
    if len(paths) != 1:
        raise IllegalArgumentException("_LEGACY_ERROR_TEMP_2047", "A stream of files reads one path.")
    if format != "delta" and (found := session.app.files.status(paths[0])) and not found.is_dir:
        raise IllegalArgumentException(None, f"A stream watches a folder, and {paths[0]} is a file.")
    relation = relation_of_paths(session, format, paths, schema, _for_format(options), watching=True)
    return _leaf(session, relation, output_of(relation.schema), options)


def stream_of_table(session: Session, parts: Sequence[str], options: Mapping[str, str]) -> LogicalPlan:
    """The analyzed plan of `readStream.table`, or of STREAM in SQL."""
    plan = session.catalog.lookup_relation(parts, _for_format(options))
    if isinstance(session.catalog.find(parts), Table):
        return plan.transform_up(
            lambda node: (
                _leaf(session, node.relation, node.output, options)
                if isinstance(node, LogicalRelation)
                else node
            )
        )
    if not is_streaming(plan):
        message = f"The view {quoted(parts)} is not a stream."
        raise AnalysisException("_LEGACY_ERROR_TEMP_1004", message, hint="Read it with spark.read.table.")
    return plan
