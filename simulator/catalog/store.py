"""The file system as Spark sees it: the real files, with this run's writes laid over them.

Only writes under the run's scratch folder are real. Any other write or deletion is kept in memory and
thrown away, and a URL names nothing but what the run wrote or mounted there.
"""

import errno
import hashlib
import os
import posixpath
import re
import shutil
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from simulator.options import Options

_URL = re.compile(r"([A-Za-z][\w+.-]+://[^/]*)(.*)", re.DOTALL)


class FileStatus(Struct, frozen=True):
    path: str
    size: int
    modified_ns: int
    is_dir: bool = False

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)


def resolve(path: str | os.PathLike[str]) -> str:
    """The one spelling of a location: an absolute path or a URL. DBFS paths count as local ones."""
    text = re.sub(r"^(file|dbfs):/*/|^/dbfs/", "/", os.fspath(path))
    if url := _URL.fullmatch(text):
        return url[1] + posixpath.normpath("/" + url[2].lstrip("/")).rstrip("/")
    return os.path.abspath(text.removeprefix("file:")).replace(os.sep, "/")


def qualified(location: str) -> str:
    """As Spark prints it."""
    return location if _URL.match(location) else f"file:{location}"


def is_under(location: str, folder: str) -> bool:
    return location == folder or location.startswith(folder.rstrip("/") + "/")


def lineage_of(location: str) -> Iterator[str]:
    """The location, then each folder above it."""
    while True:
        yield location
        parent = posixpath.dirname(location)
        if parent == location or parent.endswith("://"):
            return
        location = parent


class FileStore:
    """Every method takes a path as a script would write it, and raises `OSError` as the `os` module does."""

    def __init__(self, scratch: Path, options: Options) -> None:
        self.scratch, self.limits = scratch, options.limits
        self._real_scratch = Path(os.path.realpath(scratch))
        mounts = {resolve(path): os.path.abspath(folder) for path, folder in options.mounts.items()}
        self._mounts = dict(sorted(mounts.items(), reverse=True))  # A nested mount comes before its parent.
        self._files: dict[str, tuple[FileStatus, bytes]] = {}
        self._folders: dict[str, set[str]] = {}  # The overlay's folders, each with what is in it.
        self._hidden: set[str] = set()  # Real files and folders that the run has deleted.
        self._changed: set[str] = set()
        self._ids = 0
        for mount in mounts:
            self._link(mount)

    def new_id(self) -> str:
        """Looks like Spark's random UUIDs, and is the same in every run."""
        self._ids += 1
        digits = hashlib.sha256(str(self._ids).encode()).hexdigest()
        return "-".join([digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:32]])

    def changes(self) -> set[str]:
        """Everywhere that real Spark would have changed something, and this run has not."""
        return set(self._changed)

    def deleted(self) -> list[str]:
        """What real Spark would have deleted."""
        return sorted(path for path in self._hidden if os.path.lexists(self._mounted(path) or ""))

    def is_real(self, path: str) -> bool:
        """Whether a write here reaches the disk. A link that leads out of the scratch folder does not."""
        location = resolve(path)
        return self._mounted(location) == location and Path(os.path.realpath(location)).is_relative_to(
            self._real_scratch
        )

    def status(self, path: str) -> FileStatus | None:
        location = resolve(path)
        if location in self._files:
            return self._files[location][0]
        if location in self._folders:
            return FileStatus(location, 0, 0, is_dir=True)
        try:
            found = os.stat(self._on_disk(location))
        except OSError, ValueError:  # As Hadoop does, whatever the reason that it cannot be seen.
            return None
        is_dir = stat.S_ISDIR(found.st_mode)
        return FileStatus(location, 0 if is_dir else found.st_size, found.st_mtime_ns, is_dir)

    def exists(self, path: str) -> bool:
        return self.status(path) is not None

    def list_folder(self, path: str) -> list[FileStatus]:
        """What is directly in a folder, by name."""
        location = resolve(path)
        children = set(self._folders.get(location, ()))
        try:
            children.update(posixpath.join(location, name) for name in os.listdir(self._on_disk(location)))
        except FileNotFoundError, NotADirectoryError:
            if location not in self._folders:
                raise
        return [status for child in sorted(children) if (status := self.status(child))]

    def source(self, path: str) -> str | bytes:
        """A file as polars reads it best: its path on disk, or its content."""
        location = resolve(path)
        return self._files[location][1] if location in self._files else self._on_disk(location)

    def read(self, path: str, start: int = 0, length: int | None = None) -> bytes:
        """From `start` on. A negative one counts from the end."""
        source = self.source(path)
        if isinstance(source, bytes):
            return source[start : None if length is None else start + length]
        with open(source, "rb") as file:
            file.seek(max(0, os.path.getsize(source) + start) if start < 0 else start)
            return file.read(length)

    def write(self, path: str, content: bytes) -> FileStatus:
        location = resolve(path)
        if (old := self.status(location)) and old.is_dir:
            raise IsADirectoryError(errno.EISDIR, "A folder is in the way", location)
        self.make_folder(posixpath.dirname(location))
        if self.is_real(location):
            Path(location).unlink(missing_ok=True)  # It could be a hard link to a file outside.
            Path(location).write_bytes(content)
            return FileStatus(location, len(content), os.stat(location).st_mtime_ns)
        self._changed.add(location)
        self._files[location] = FileStatus(location, len(content), time.time_ns()), content
        self._link(location)
        return self._files[location][0]

    def make_folder(self, path: str) -> None:
        location = resolve(path)
        if self.is_real(location):
            os.makedirs(location, exist_ok=True)
        elif location not in self._folders:
            if any((found := self.status(folder)) and not found.is_dir for folder in lineage_of(location)):
                raise NotADirectoryError(errno.ENOTDIR, "A file is in the way", location)
            self._folders[location] = set()
            self._changed.add(location)
            self._link(location)

    def delete(self, path: str) -> bool:
        """Remove a file, or a folder with all that is in it. False if there was nothing."""
        location = resolve(path)
        status = self.status(location)
        if status is None:
            return False
        self._forget(location)
        self._folders.get(posixpath.dirname(location), set()).discard(location)
        # The link itself must be in the scratch folder too, and not only what it leads to.
        if not (self.is_real(location) and self.is_real(posixpath.dirname(location))):
            self._hidden.add(location)
            self._changed.add(location)
        elif status.is_dir and not os.path.islink(location):
            shutil.rmtree(location)
        else:
            os.unlink(location)
        return True

    def move(self, folder: str, target: str) -> None:
        self.make_folder(target)
        for entry in self.list_folder(folder):
            if entry.is_dir:
                self.move(entry.path, f"{target}/{entry.name}")
            else:
                self.write(f"{target}/{entry.name}", self.read(entry.path))
        self.delete(folder)

    def _link(self, location: str) -> None:
        for child, folder in zip(lineage_of(location), list(lineage_of(location))[1:], strict=False):
            self._folders.setdefault(folder, set()).add(child)

    def _forget(self, location: str) -> None:
        self._files.pop(location, None)
        for child in self._folders.pop(location, ()):
            self._forget(child)

    def _mounted(self, location: str) -> str | None:
        for mount, folder in self._mounts.items():
            if is_under(location, mount):
                return folder + location.removeprefix(mount)
        return None if _URL.match(location) else location

    def _on_disk(self, location: str) -> str:
        real = self._mounted(location)
        hidden = not self._hidden.isdisjoint(lineage_of(location)) and not self.is_real(location)
        if real is None or hidden:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), location)
        return real
