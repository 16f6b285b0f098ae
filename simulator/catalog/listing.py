"""Finds the data files under some paths, and the partition columns in their folders' names.

Spark: InMemoryFileIndex and PartitioningUtils.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from urllib.parse import unquote

from simulator.catalog.delta import DataFile
from simulator.catalog.store import FileStatus, FileStore, is_under, lineage_of, qualified, resolve
from simulator.errors import (
    AnalysisException,
    IllegalArgumentException,
    Py4JJavaError,
    SparkException,
    SparkRuntimeException,
)
from simulator.plan.types import (
    DataType,
    DateType,
    DecimalType,
    DoubleType,
    IntegerType,
    LongType,
    NullType,
    StringType,
    TimestampType,
)

NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
SINK_LOG = "_spark_metadata"  # In a folder that a stream writes, only the files listed here count.
_WILDCARD = re.compile(r"[*?\[{]")


def path_not_found(path: str) -> AnalysisException:
    folder = re.sub(r"/[^/]*([*?\[{].*|\.[^/]*)$", "", path)
    return AnalysisException(
        "PATH_NOT_FOUND",
        f"Path does not exist: {qualified(resolve(path))}.",
        hint=f"If the job expects this path to exist, supply it with --mount {folder}=DIR.",
        sqlstate="42K03",
    )


def has_wildcards(path: str) -> bool:
    return _WILDCARD.search(path) is not None


def matching_paths(store: FileStore, path: str, *, required: bool = True) -> list[str]:
    """The locations that a path names. It may have Hadoop's wildcards: `*`, `?`, `[a-c]` and `{a,b}`."""
    if not path:
        raise IllegalArgumentException(None, "A path cannot be empty.")
    # The working directory's own name is no pattern.
    here = resolve(".")
    found = sorted({match for choice in _choices(path) for match in _glob(store, resolve(choice), here)})
    if required and not found:
        raise path_not_found(path)
    return found


def _choices(pattern: str) -> list[str]:
    if braces := re.search(r"\{([^{}]*)\}", pattern):
        before, after = pattern[: braces.start()], pattern[braces.end() :]
        return [choice for part in braces[1].split(",") for choice in _choices(before + part + after)]
    return [pattern]


def _fits(name: str, pattern: str) -> bool:
    return any(fnmatchcase(name, choice.replace("[^", "[!")) for choice in _choices(pattern))


def _glob(store: FileStore, pattern: str, here: str) -> list[str]:
    if not has_wildcards(pattern.removeprefix(here)):
        return [pattern] if store.exists(pattern) else []
    parent, name = posixpath.split(pattern)
    folders = [
        folder for folder in _glob(store, parent, here) if (found := store.status(folder)) and found.is_dir
    ]
    return [entry.path for folder in folders for entry in _entries(store, folder) if _fits(entry.name, name)]


def _entries(store: FileStore, folder: str) -> list[FileStatus]:
    try:
        return store.list_folder(folder)
    except OSError as error:
        raise Py4JJavaError(
            SparkException(None, f"Cannot list {qualified(folder)}: {error.strerror}.")
        ) from None


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or (name.startswith("_") and "=" not in name) or name.endswith("._COPYING_")


def _leaves(store: FileStore, status: FileStatus) -> Iterator[FileStatus]:
    for entry in _entries(store, status.path) if status.is_dir else [status]:
        if not _is_hidden(entry.name):
            yield from _leaves(store, entry) if entry.is_dir else [entry]


def list_files(
    store: FileStore, roots: Sequence[str], options: Mapping[str, str]
) -> tuple[tuple[str, ...], list[DataFile]]:
    """The partition columns and the files. A subfolder counts only if its name is `column=value`."""
    found = [status for root in roots if (status := store.status(root))]
    leaves = list(
        islice((leaf for top in found for leaf in _leaves(store, top)), store.limits.partitions + 1)
    )
    store.limits.check("partitions", len(leaves))
    if len(roots) == 1 and store.exists(log := f"{roots[0]}/{SINK_LOG}"):
        logged = "".join(
            store.read(batch.path).decode() for batch in store.list_folder(log) if batch.name[0] != "."
        )
        names = set(re.findall(r'([^/"]+)","size"', logged))
        leaves = [leaf for leaf in leaves if leaf.name in names]
    if "pathglobfilter" in options:
        leaves = [leaf for leaf in leaves if _fits(leaf.name, options["pathglobfilter"])]
    if options.get("recursivefilelookup", "").lower() == "true":
        return (), [DataFile(leaf) for leaf in leaves]

    bases = {status.path if status.is_dir else posixpath.dirname(status.path) for status in found}
    if "basepath" in options:
        base = resolve(options["basepath"])
        if not all(is_under(root, base) for root in roots):
            raise IllegalArgumentException(None, f"The basePath {base} is not above every path that is read.")
        bases = {base}
    parsed = {folder: _parse_folder(folder, bases) for folder in {posixpath.dirname(f.path) for f in leaves}}
    layouts = {tuple(name.lower() for name in values) for _, values in parsed.values() if values}
    if not layouts:
        named = set(roots)
        return (), [DataFile(f) for f in leaves if f.path in named or posixpath.dirname(f.path) in named]
    if len({top for top, _ in parsed.values()}) > 1:
        message = (
            "The partition folders do not all hang from one root. Read each root alone, or set basePath."
        )
        raise SparkRuntimeException("CONFLICTING_DIRECTORY_STRUCTURES", message, sqlstate="KD009")
    if len(layouts) > 1:
        message = f"The folders name different partition columns: {sorted(layouts)}."
        raise SparkRuntimeException("CONFLICTING_PARTITION_COLUMN_NAMES", message, sqlstate="KD009")
    placed = [(leaf, values) for leaf in leaves if (values := parsed[posixpath.dirname(leaf.path)][1])]
    return tuple(placed[0][1]), [DataFile(leaf, tuple(values.values())) for leaf, values in placed]


def _parse_folder(folder: str, bases: set[str]) -> tuple[str, dict[str, str | None]]:
    """`/t/a=1/b=2` -> ("/t", {"a": "1", "b": "2"})"""
    values: dict[str, str | None] = {}
    for top in lineage_of(folder):
        name, equals, value = posixpath.basename(top).partition("=")
        if top in bases or (values and not equals):
            break
        if equals:
            values = {unquote(name): None if value == NULL_PARTITION else unquote(value), **values}
    return top if values else folder, values


def partition_folder(names: Sequence[str], values: Sequence[str | None]) -> str:
    """The reverse: `/a=1/b=2`, or nothing if there are no partition columns."""

    def escape(text: str) -> str:
        return re.sub(r"""[\x00-\x1f\x7f"#%'*/:=?\\{\[\]^]""", lambda char: f"%{ord(char[0]):02X}", text)

    pairs = zip(names, values, strict=True)
    return "".join(f"/{escape(name)}={escape(value) if value else NULL_PARTITION}" for name, value in pairs)


def partition_type(values: set[str | None]) -> DataType:
    types = {_type_of(value) for value in values if value is not None}
    chains: tuple[list[DataType], ...] = (
        [NullType()],
        [IntegerType(), DoubleType()],
        [IntegerType(), LongType(), DecimalType(38, 0)],
        [DateType(), TimestampType()],
    )
    for chain in chains:
        if types <= set(chain):
            return max(types, key=chain.index, default=NullType())
    return StringType()


def _type_of(text: str) -> DataType:
    if re.fullmatch(r"[+-]?[0-9]{1,38}", text):
        bits = int(text).bit_length()
        return IntegerType() if bits < 32 else LongType() if bits < 64 else DecimalType(38, 0)
    if re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|NaN|-?Infinity", text):
        return DoubleType()
    if re.fullmatch(r"\d{4}-(0\d|1[0-2])-[0-3]\d( \d\d:\d\d:\d\d(\.\d)?)?", text):
        return TimestampType() if " " in text else DateType()
    return StringType()
