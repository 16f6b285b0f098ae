"""An event log on disk, as lines: one file or a rolling folder, compressed or not, finished or not."""

import os
import re
from collections.abc import Callable, Iterator
from io import BufferedIOBase, BufferedReader
from pathlib import Path

from simulator.errors import UsageError

type OnRead = Callable[[float], None]  # With the share that has been read.

ZSTD, GZIP = b"\x28\xb5\x2f\xfd", b"\x1f\x8b"
OTHER_CODECS = {b"LZ4Block": "lz4", b"\x82SNAPPY": "snappy", b"ZV\x00": "lzf", b"ZV\x01": "lzf"}
FIRST_EVENT = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"Event"\s*:')
PART = re.compile(r"events_([0-9]+)_.*")
LONGEST_LINE = 64 << 20


def is_event_log(target: str) -> bool:
    if os.path.isdir(target):
        return any(name.startswith(("appstatus_", "events_")) for name in os.listdir(target))
    if not (os.path.isfile(target) and os.access(target, os.R_OK)):
        return False
    with open(target, "rb") as file:
        head = file.read(64)
    return head.startswith((ZSTD, GZIP, *OTHER_CODECS)) or bool(FIRST_EVENT.match(head))


def parts_of(log: Path) -> list[Path]:
    if not log.is_dir():
        return [log]
    numbered = sorted((int(part[1]), log / part[0]) for part in map(PART.fullmatch, os.listdir(log)) if part)
    parts = [path for _, path in numbered]
    if not parts:
        inside = sorted(str(path) for path in log.iterdir() if is_event_log(str(path)))
        advice = f" Name one application's log, such as {inside[-1]}." if inside else ""
        raise UsageError(f"{log} is not an event log: it has no events_* files.{advice}")
    # The history server may have compacted the older parts into one.
    return parts[max((at for at, path in enumerate(parts) if path.suffix == ".compact"), default=0) :]


def log_lines(log: Path, on_read: OnRead | None = None) -> Iterator[bytes]:
    from compression.zstd import ZstdError
    from zlib import error as GzipError

    try:
        parts = parts_of(log)
        total, done = sum(part.stat().st_size for part in parts), 0
        for part in parts:
            with part.open("rb") as file:
                for number, line in enumerate(lines_of(decompressed(file, part), part)):
                    yield line
                    if on_read and total and number % 512 == 0:
                        on_read((done + file.tell()) / total)
            done += part.stat().st_size
    except (OSError, ZstdError, GzipError) as error:
        raise UsageError(f"Cannot read {log}: {getattr(error, 'strerror', None) or error}.") from None


def decompressed(file: BufferedReader, path: Path) -> BufferedIOBase:
    head = file.peek(8)
    if head.startswith(ZSTD):
        from compression.zstd import ZstdFile

        return ZstdFile(file)
    if head.startswith(GZIP):
        from gzip import GzipFile

        return GzipFile(fileobj=file)
    for magic, codec in OTHER_CODECS.items():
        if head.startswith(magic):
            raise UsageError(
                f"{path} is compressed with {codec}, and cachelab reads plain, zstd and gzip logs. "
                "Run the job with spark.eventLog.compression.codec=zstd."
            )
    return file


def lines_of(stream: BufferedIOBase, path: Path) -> Iterator[bytes]:
    try:
        if (head := stream.readline(64)) and not FIRST_EVENT.match(head):
            raise UsageError(f'{path} is not a Spark event log, whose lines begin with {{"Event":.')
        line = head.removeprefix(b"\xef\xbb\xbf") + (
            b"" if head.endswith(b"\n") else stream.readline(LONGEST_LINE)
        )
        while line:
            if len(line) >= LONGEST_LINE:
                raise UsageError(
                    f"{path} has an event of over {LONGEST_LINE >> 20} MiB, which is too large to read."
                )
            yield line
            line = stream.readline(LONGEST_LINE)
    except EOFError:
        return  # Spark is still writing it, or was killed.
