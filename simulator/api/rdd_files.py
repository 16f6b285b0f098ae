"""Text files as RDDs. They go through Hadoop's input formats, which split files otherwise than Spark SQL does."""

import math
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from io import BytesIO
from typing import TYPE_CHECKING, Any

import polars as pl

from simulator.catalog.listing import matching_paths
from simulator.catalog.store import FileStatus, qualified, resolve
from simulator.cluster.pickled import FrameBuilder
from simulator.cluster.python import TaskContext
from simulator.cluster.rdd import RDD, Flow, Scope, source_rdd
from simulator.cluster.tasks import TaskSet
from simulator.errors import AnalysisException, NotSimulated, Py4JJavaError, SparkException
from simulator.trace.events import DataWritten

if TYPE_CHECKING:
    from simulator.api.context import SparkContext
    from simulator.api.rdd_core import RDDCore

_BLOCK_SIZE = 32 << 20  # Of Hadoop's local file system.
_LINE_END = re.compile(rb"\r\n?|\n|\Z")
_COMPRESSED = {".gz": "gzip", ".bz2": "bz2"}


def _failure(message: str, hint: str | None = None) -> Py4JJavaError:
    return Py4JJavaError(SparkException(None, message, hint=hint))


def _input_files(ctx: SparkContext, paths: str) -> list[FileStatus]:
    store = ctx._cluster.files
    found: list[FileStatus] = []
    for path in re.split(r",(?![^{]*\})", paths):
        try:
            matches = [status for match in matching_paths(store, path) if (status := store.status(match))]
        except AnalysisException as missing:
            raise _failure(f"Input path does not exist: {qualified(resolve(path))}", missing.hint) from None
        for status in matches:
            found += store.list_folder(status.path) if status.is_dir else [status]
    found = [file for file in found if not file.name.startswith(("_", "."))]
    for file in found:
        if file.is_dir:
            raise _failure(
                f"Path {qualified(file.path)} is a directory, and textFile does not look inside it."
            )
    ctx._cluster.options.limits.check("file_bytes", sum(file.size for file in found))
    return found


def _suffix(file: FileStatus) -> str:
    return "." + file.name.rpartition(".")[2]


def _content(ctx: SparkContext, file: FileStatus) -> bytes:

    if _suffix(file) in (".deflate", ".lz4", ".snappy", ".zst"):
        raise NotSimulated(f"reading a {_suffix(file)} file into an RDD")
    try:
        data = ctx._cluster.files.read(file.path)
        if _suffix(file) in _COMPRESSED:
            limits = ctx._cluster.options.limits
            with import_module(_COMPRESSED[_suffix(file)]).open(BytesIO(data)) as stream:
                data = stream.read(limits.file_bytes + 1)
            limits.check("file_bytes", len(data))
    except (OSError, EOFError) as error:
        raise _failure(f"Cannot read {qualified(file.path)}: {error}") from None
    return data


def _reading(ctx: SparkContext, name: str, splits: Sequence[Callable[[], list[Any]]]) -> RDD:
    def compute(tasks: TaskSet) -> pl.DataFrame:
        builder = FrameBuilder(ctx._cluster.options.limits, 1024)
        for partition in tasks.partitions:
            builder.add(partition, splits[partition]())
        tasks.count_input(frame := builder.frame())
        return frame

    records = source_rdd(ctx._cluster, Scope(name), len(splits), compute).named("HadoopRDD")
    return records.map_partitions(Scope(name), lambda frame, _: frame, Flow.ROW_FOR_ROW)


def _decoded(data: bytes, use_unicode: bool) -> str | bytes:
    return data.decode(errors="replace") if use_unicode else data


def text_file(ctx: SparkContext, paths: str, min_partitions: int, use_unicode: bool) -> RDD:
    files = _input_files(ctx, paths)
    size = max(1, min(sum(file.size for file in files) // min_partitions, _BLOCK_SIZE))

    def split(file: FileStatus, start: int, end: int | None) -> Callable[[], list[Any]]:
        def lines() -> list[Any]:
            data = _content(ctx, file)
            # A split reads on to the end of the line that it stops in, and the next one skips that line.
            first = _after_line(data, start) if start else len(BOM_UTF8) * data.startswith(BOM_UTF8)
            own = data[first : None if end is None else _after_line(data, end)]
            return [_decoded(line, use_unicode) for line in own.splitlines()]

        return lines

    splits = []
    for file in files:
        # The last split may be a tenth larger than the others.
        cuts = 0 if _suffix(file) in _COMPRESSED else max(0, math.ceil(file.size / size - 1.1))
        ctx._cluster.options.limits.check("partitions", cuts)
        splits += [split(file, i * size, (i + 1) * size if i < cuts else None) for i in range(cuts + 1)]
    return _reading(ctx, "textFile", splits)


def _after_line(data: bytes, position: int) -> int:
    found = _LINE_END.search(data, position)
    return found.end() if found else len(data)


def whole_text_files(ctx: SparkContext, paths: str, min_partitions: int, use_unicode: bool) -> RDD:
    files = _input_files(ctx, paths)
    full = math.ceil(sum(file.size for file in files) / min_partitions)
    groups: list[list[FileStatus]] = []
    filled = full
    for file in files:
        if filled >= full:
            groups.append([])
            filled = 0
        groups[-1].append(file)
        filled += file.size

    def split(group: list[FileStatus]) -> Callable[[], list[Any]]:
        return lambda: [(qualified(file.path), _decoded(_content(ctx, file), use_unicode)) for file in group]

    return _reading(ctx, "wholeTextFiles", [split(group) for group in groups])


def save_text(rdd: RDDCore, path: str) -> None:
    cluster, folder = rdd.ctx._cluster, resolve(path)
    if cluster.files.exists(folder):
        raise _failure(f"FileAlreadyExistsException: Output directory {qualified(folder)} already exists")

    def as_text(elements: Iterator[Any]) -> tuple[int, bytes]:
        lines = [
            (element if isinstance(element, bytes) else str(element).encode()) + b"\n" for element in elements
        ]
        if task := TaskContext.running:
            task.log.task.output_records += len(lines)
        return len(lines), b"".join(lines)

    parts = rdd._each_partition("saveAsTextFile", as_text)
    try:
        for partition, (_, text) in enumerate(parts):
            cluster.files.write(f"{folder}/part-{partition:05}", text)
        cluster.files.write(f"{folder}/_SUCCESS", b"")
    except OSError as error:
        raise _failure(f"Cannot write {qualified(folder)}: {error}") from None
    cluster.recorder.emit(DataWritten(folder, False, "error", sum(rows for rows, _ in parts)))
