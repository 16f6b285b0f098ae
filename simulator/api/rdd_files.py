"""Text files as RDDs. Hadoop's input formats split files otherwise than Spark SQL does."""

import math
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import polars as pl

from simulator.catalog.delta import DataFile
from simulator.catalog.formats.lines import LINE
from simulator.catalog.formats.text import Text
from simulator.catalog.listing import matching_paths
from simulator.catalog.packing import Piece
from simulator.catalog.store import FileStatus, qualified, resolve
from simulator.cluster.pickled import FrameBuilder
from simulator.cluster.python import TaskContext
from simulator.cluster.rdd import RDD, Flow, Scope, source_rdd
from simulator.cluster.tasks import TaskSet
from simulator.errors import AnalysisException, Py4JJavaError, SparkException
from simulator.plan.expressions import Settings
from simulator.trace.events import DataWritten

if TYPE_CHECKING:
    from simulator.api.context import SparkContext
    from simulator.api.rdd_core import RDDCore

_BLOCK_SIZE = 32 << 20  # Of Hadoop's local file system.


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


def _reading(ctx: SparkContext, name: str, partitions: int, read: Callable[[int], list[Any]]) -> RDD:
    def compute(tasks: TaskSet) -> pl.DataFrame:
        builder = FrameBuilder(ctx._cluster.options.limits, 1024)
        for partition in tasks.partitions:
            builder.add(partition, read(partition))
        tasks.count_input(frame := builder.frame())
        return frame

    records = source_rdd(ctx._cluster, Scope(name), partitions, compute).named("HadoopRDD")
    return records.map_partitions(Scope(name), lambda frame, _: frame, Flow.ROW_FOR_ROW)


def _lines(ctx: SparkContext, text: Text, piece: Piece, use_unicode: bool) -> list[Any]:
    try:
        lines = text.records(ctx._cluster.files, [piece])[LINE]
    except OSError as error:
        raise _failure(f"Cannot read {qualified(piece.file.path)}: {error.strerror}.") from None
    return (lines if use_unicode else lines.cast(pl.Binary)).to_list()


def text_file(ctx: SparkContext, paths: str, min_partitions: int, use_unicode: bool) -> RDD:
    files, text = _input_files(ctx, paths), Text({}, Settings())
    size = max(1, min(sum(file.size for file in files) // min_partitions, _BLOCK_SIZE))
    pieces: list[Piece] = []
    for file in files:
        # The last split may be a tenth larger than the others.
        cuts = max(0, math.ceil(file.size / size - 1.1)) if text.is_splittable(file.path) else 0
        ctx._cluster.options.limits.check("partitions", len(pieces) + cuts)
        edges = [*range(0, cuts * size + 1, size), file.size]
        pieces += [Piece(DataFile(file), start, end - start) for start, end in pairwise(edges)]
    return _reading(ctx, "textFile", len(pieces), lambda p: _lines(ctx, text, pieces[p], use_unicode))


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

    def named(file: FileStatus) -> tuple[str, Any]:
        whole = Piece(DataFile(file), 0, file.size)
        return qualified(file.path), _lines(ctx, Text({"wholetext": "true"}, Settings()), whole, use_unicode)[
            0
        ]

    return _reading(ctx, "wholeTextFiles", len(groups), lambda p: list(map(named, groups[p])))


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
