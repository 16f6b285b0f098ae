"""Keeps a dry run dry, by listening to Python's audit events.

A script may make new files. It may not change one that it did not make, start a program or use the network.
This is a guard rail and no sandbox: native code raises no audit events.
"""

import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from simulator.script.native_writers import WRITE, announce_native_writes

WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_TRUNC | os.O_APPEND | os.O_CREAT

PROGRAMS = {
    "subprocess.Popen", "os.system", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn",
    "os.startfile", "pty.spawn", "webbrowser.open", "_posixsubprocess.fork_exec", "_winapi.CreateProcess",
}  # fmt: skip
NETWORK = {
    "socket.bind", "socket.connect", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo",
    "socket.gethostbyname", "socket.gethostbyaddr", "socket.getnameinfo",
}  # fmt: skip
FILES = {
    "open", "os.mkdir", "os.remove", "os.rmdir", "os.rename", "os.truncate", "os.link", "os.symlink",
    "os.chmod", "os.chown", "shutil.rmtree", "sqlite3.connect", WRITE,
}  # fmt: skip
WATCHED = PROGRAMS | NETWORK | FILES | {"os.kill", "os.killpg"}


class SideEffectRefused(PermissionError):
    def __init__(self, what: str) -> None:
        super().__init__(f"This is a dry run, so the script may not {what}.")


class Guard:
    def __init__(self, scratch: Path, on_refusal: Callable[[SideEffectRefused], None]) -> None:
        self.on_refusal = on_refusal
        self.scratch = os.path.realpath(scratch)
        self.made: set[str] = set()  # Outside the scratch folder. All that is in a folder counts with it.
        self._bystanders = set(threading.enumerate())
        self._stragglers: list[threading.Thread] | None = None  # Set when the run ends.

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Watch every thread that starts from now on, for as long as it lives."""
        install_hook()
        _guards[:] = [*(guard for guard in _guards if guard.has_threads()), self]
        try:
            yield
        finally:
            self._stragglers = [thread for thread in threading.enumerate() if thread not in self._bystanders]

    def has_threads(self) -> bool:
        return self._stragglers is None or any(thread.is_alive() for thread in self._stragglers)

    def watches(self, thread: threading.Thread) -> bool:
        return thread not in self._bystanders if self._stragglers is None else thread in self._stragglers

    def remove_made_files(self) -> None:
        for path in self.made:
            with suppress(OSError):
                shutil.rmtree(path) if os.path.isdir(path) and not os.path.islink(path) else os.remove(path)

    def check(self, event: str, args: tuple[Any, ...]) -> None:
        if event in PROGRAMS:
            self.refuse("start a program")
        elif event in NETWORK:
            # Libraries bind to a spare port as they are imported, to see whether there is IPv6.
            if not (event == "socket.bind" and args[1][1:2] == (0,)):
                self.refuse("use the network")
        elif event in FILES:
            self.check_file(event, args)
        elif args[1]:
            self.refuse("signal a process")

    def check_file(self, event: str, args: tuple[Any, ...]) -> None:
        match event, args:
            case "open", (path, _, flags) if flags & WRITE_FLAGS and not isinstance(path, int):
                target = os.path.realpath(os.fsdecode(path))
                if flags & os.O_EXCL:
                    self.create(target)
                elif not os.path.exists(target) or os.path.isfile(target):  # Not /dev/null or a terminal.
                    self.write(target, "append to" if flags & os.O_APPEND else "overwrite")
            case _, (str(path),) if event == WRITE:
                if "://" in path.removeprefix("file://"):
                    self.refuse("use the network")
                self.write(os.path.realpath(os.path.expanduser(path.removeprefix("file://"))))
            case "sqlite3.connect", (database,):
                name = os.fsdecode(database)
                if name not in ("", ":memory:") and "mode=ro" not in name and "mode=memory" not in name:
                    self.write(
                        os.path.realpath(name.removeprefix("file:").partition("?")[0]), "open for writing"
                    )
            case ("os.mkdir", (path, _, folder)) | ("os.symlink", (_, path, folder)):
                self.create(entry(path, folder))
            case "os.remove" | "os.rmdir" | "shutil.rmtree", (path, folder):
                self.change(entry(path, folder), "delete")
            case "os.rename" | "os.link", (source, target, source_folder, target_folder):
                old, new = entry(source, source_folder), entry(target, target_folder)
                self.change(old, "move" if event == "os.rename" else "link to")
                self.write(new)
            case "os.truncate" | "os.chmod" | "os.chown", (path, *_) if not isinstance(path, int):
                self.change(os.path.realpath(os.fsdecode(path)), "change")

    def create(self, path: str) -> None:
        if not (self.is_own(path) or os.path.lexists(path)):
            self.made.add(path)

    def change(self, path: str, verb: str) -> None:
        if not self.is_own(path) and os.path.lexists(path):
            self.refuse(f"{verb} {path}, which was there before")

    def write(self, path: str, verb: str = "overwrite") -> None:
        self.change(path, verb)
        self.create(path)

    def is_own(self, path: str) -> bool:
        if "__pycache__" in path.split(os.sep):
            return True  # Python's import system keeps these.
        inside = Path(path)
        return inside.is_relative_to(self.scratch) or any(
            str(at) in self.made for at in (inside, *inside.parents)
        )

    def refuse(self, what: str) -> None:
        refusal = SideEffectRefused(what)
        self.on_refusal(refusal)
        raise refusal


def entry(path: Any, folder: int | None) -> str:
    """The directory entry that a call names: a link itself, not what it points to."""
    name = os.fsdecode(path)
    if folder is not None and folder >= 0:
        name = os.path.join(folder_path(folder), name)
    parent, last = os.path.split(name.rstrip(os.sep) or name)
    return os.path.normpath(os.path.join(os.path.realpath(parent), last))


def folder_path(descriptor: int) -> str:
    """`shutil.rmtree` names each file relative to an open folder."""
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return os.readlink(f"/proc/self/fd/{descriptor}")


_guards: list[Guard] = []


@cache
def install_hook() -> None:
    """Once, because Python cannot remove an audit hook."""

    def hook(event: str, args: tuple[Any, ...]) -> None:
        if event in WATCHED:
            for guard in _guards:
                if guard.watches(threading.current_thread()):
                    guard.check(event, args)
                    return

    sys.addaudithook(hook)
    announce_native_writes()
