"""Reading and writing the small files of packs and workshop folders."""

import os
from codecs import BOM_UTF8
from collections.abc import Callable
from pathlib import Path

import msgspec

from simulator.errors import UsageError
from simulator.script.saving import write_atomically
from simulator.script.targets import read

LARGEST_FILE = 1 << 20


class _Versioned(msgspec.Struct):
    version: int


def content(path: Path) -> bytes:
    """The same bytes, whichever editor saved them."""
    data = read(path, LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise UsageError(f"{path} is over {LARGEST_FILE >> 20} MiB, too large to be part of a workshop.")
    return data.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")


def load[T](path: Path, decode: Callable[..., T], kind: type[T], version: int = 0, advice: str = "") -> T:
    data = content(path)
    try:
        stated = decode(data, type=_Versioned) if version else None
        if isinstance(stated, _Versioned) and stated.version > version:
            raise UsageError(f"{path} was made by a newer cachelab (format {stated.version}). Upgrade yours.")
        return decode(data, type=kind)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is damaged: {error}. {advice}".rstrip()) from None


def create(path: Path, data: bytes) -> bool:
    """False if something of that name is there already, which is then left alone."""
    if os.path.lexists(path):
        return False
    write_atomically(path, data)
    return True
