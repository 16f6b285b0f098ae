"""Polars and Arrow open files in native code, which the guard cannot hear. This makes them announce it."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import reduce, wraps
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

WRITE = "cachelab.write"  # An audit event of our own.

WRITERS = {
    "pandas": "DataFrame.to_parquet DataFrame.to_hdf",
    "polars": "DataFrame.write_avro DataFrame.write_csv DataFrame.write_ipc DataFrame.write_ipc_stream "
    "DataFrame.write_json DataFrame.write_ndjson DataFrame.write_parquet LazyFrame.sink_csv "
    "LazyFrame.sink_ipc LazyFrame.sink_ndjson LazyFrame.sink_parquet",
    "pyarrow.csv": "write_csv",
    "pyarrow.dataset": "write_dataset",
    "pyarrow.feather": "write_feather",
    "pyarrow.ipc": "RecordBatchFileWriter.__init__ RecordBatchStreamWriter.__init__",
    "pyarrow.orc": "ORCWriter.__init__",
    "pyarrow.parquet": "ParquetWriter.__init__ write_to_dataset",
}
DESTINATIONS = (
    "base_dir",
    "dest",
    "file",
    "output_file",
    "path",
    "path_or_buf",
    "root_path",
    "sink",
    "where",
)


def announce_native_writes() -> None:
    """In the libraries that are loaded, and in the others as they load."""
    for name in WRITERS.keys() & sys.modules.keys():
        wrap_writers(sys.modules[name])
    sys.meta_path.insert(0, Finder())


class Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in WRITERS else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_wrap(module: ModuleType) -> None:
                execute(module)
                wrap_writers(module)

            spec.loader.exec_module = execute_and_wrap  # type: ignore[method-assign]
        return spec


def wrap_writers(module: ModuleType) -> None:
    for writer in WRITERS[module.__name__].split():
        *owners, name = writer.split(".")
        owner = reduce(getattr, owners, module)
        setattr(owner, name, announcing(getattr(owner, name)))


def announcing(write: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(write)
    def announce_and_write(*args: Any, **kwargs: Any) -> Any:
        for destination in (*args[1:2], *map(kwargs.get, DESTINATIONS)):
            if isinstance(destination, str | os.PathLike):
                sys.audit(WRITE, os.fspath(destination))
        return write(*args, **kwargs)

    return announce_and_write
