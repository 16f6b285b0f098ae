"""The parts of Databricks' `dbutils` that jobs use most. `fs` sees the files as Spark does: in a dry run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, NoReturn

from simulator.catalog.store import FileStatus, is_under, qualified, resolve
from simulator.errors import NotSimulated
from simulator.execution.session import Session
from simulator.script import cells
from simulator.trace.model import Notice

REDACTED = "[REDACTED]"


class Utility:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        part = "" if isinstance(self, DBUtils) else f"{type(self).__name__.lower()}."
        raise NotSimulated(f"dbutils.{part}{name}")


class FileInfo(NamedTuple):
    path: str
    name: str
    size: int
    modificationTime: int

    def isDir(self) -> bool:
        return self.name.endswith("/")

    def isFile(self) -> bool:
        return not self.isDir()


class Fs(Utility):
    def __init__(self, session: Session) -> None:
        self._session, self._files = session, session.app.files

    @contextmanager
    def _using(self, *paths: str) -> Iterator[None]:
        for path in paths:
            self._session.compute.check_path(path)
        try:
            yield
        except OSError as error:
            raise error from None  # From here, it counts as the script's error and not as ours.

    def _status(self, path: str) -> FileStatus:
        if not (status := self._files.status(path)):
            raise FileNotFoundError(f"java.io.FileNotFoundException: there is no file or folder {path}.")
        return status

    def ls(self, dir: str) -> list[FileInfo]:
        with self._using(dir):
            status = self._status(dir)
            listed = self._files.list_folder(dir) if status.is_dir else [status]
        on_dbfs = dir.startswith(("dbfs:", "/Volumes", "/mnt"))
        return [
            FileInfo(
                (f"dbfs:{each.path}" if on_dbfs else qualified(each.path)) + "/" * each.is_dir,
                each.name + "/" * each.is_dir,
                each.size,
                each.modified_ns // 1_000_000,
            )
            for each in listed
        ]

    def head(self, file: str, max_bytes: int = 65536) -> str:
        with self._using(file):
            self._status(file)
            return self._files.read(file)[:max_bytes].decode(errors="replace")

    def put(self, file: str, contents: str, overwrite: bool = False) -> bool:
        with self._using(file):
            if self._files.exists(file) and not overwrite:
                raise FileExistsError(f"{file} already exists. Pass overwrite=True to replace it.")
            self._files.write(file, contents.encode())
        return True

    def mkdirs(self, dir: str) -> bool:
        with self._using(dir):
            self._files.make_folder(dir)
        return True

    def rm(self, dir: str, recurse: bool = False) -> bool:
        with self._using(dir):
            status = self._files.status(dir)
            if status and status.is_dir and not recurse and self._files.list_folder(dir):
                raise OSError(f"The folder {dir} is not empty. Pass recurse=True to delete what is in it.")
            return self._files.delete(dir)

    def cp(self, source: str, dest: str, recurse: bool = False) -> bool:
        with self._using(source, dest):
            status, there = self._status(source), self._files.status(dest)
            if not status.is_dir:
                target = f"{there.path}/{status.name}" if there and there.is_dir else dest
                if resolve(target) == status.path:
                    raise OSError(f"Cannot copy {source} onto itself.")
                self._files.write(target, self._files.read(source))
                return True
            if not recurse:
                raise OSError(f"{source} is a folder. Pass recurse=True to take what is in it.")
            if is_under(resolve(dest), status.path):
                raise OSError(f"Cannot copy {source} into itself.")
            self._files.make_folder(dest)
            return all(
                self.cp(each.path, f"{dest}/{each.name}", True) for each in self._files.list_folder(source)
            )

    def mv(self, source: str, dest: str, recurse: bool = False) -> bool:
        return self.cp(source, dest, recurse) and self.rm(source, recurse)


class Widgets(Utility):
    """A widget has its default, unless the script was given `-- NAME=VALUE`."""

    def __init__(self, notebook: cells.Notebook) -> None:
        self._values, self._mentioned = notebook.widgets, notebook.mentioned
        self._given = dict(self._values)  # As a job's parameters do, these outlast `remove`.

    def text(self, name: str, defaultValue: str, label: str | None = None) -> None:
        self._mentioned.add(name)
        self._values.setdefault(name, defaultValue)

    def dropdown(self, name: str, defaultValue: str, choices: list[str], label: str | None = None) -> None:
        self.text(name, defaultValue)

    combobox = multiselect = dropdown

    def get(self, name: str) -> str:
        self._mentioned.add(name)
        if name not in self._values:
            raise ValueError(f"There is no widget {name!r}. Give it a value with: -- {name}=VALUE")
        return self._values[name]

    def getArgument(self, name: str, defaultValue: str | None = None) -> str:
        return self.get(name) if defaultValue is None or name in self._values else defaultValue

    def getAll(self) -> dict[str, str]:
        self._mentioned.update(self._values)
        return dict(self._values)

    def remove(self, name: str) -> None:
        self._values.pop(name, None)
        self._values |= self._given

    def removeAll(self) -> None:
        self._values.clear()
        self._values |= self._given


class Notebook(Utility):
    def exit(self, value: str) -> NoReturn:
        print(f"Notebook exited: {value}")
        raise SystemExit(0)


class Library(Utility):
    def __init__(self, not_run: Callable[[str], None]) -> None:
        self._not_run = not_run

    def restartPython(self) -> None:
        """It follows a `%pip` cell, which is not run either."""
        self._not_run("dbutils.library.restartPython()")


class Secrets(Utility):
    def __init__(self, notebook: cells.Notebook) -> None:
        self._notebook = notebook

    def get(self, scope: str, key: str) -> str:
        """Jobs mostly pass it on to reach their storage, which `--mount` replaces."""
        message = f"The secret {scope}/{key} was not read: the script got the text {REDACTED}."
        self._notebook.notice(Notice("not run", message))
        return REDACTED


class TaskValues(Utility):
    """The script is a job's only task, so these act as in a notebook that is run by hand."""

    def __init__(self, not_run: Callable[[str], None]) -> None:
        self._not_run = not_run

    def set(self, key: str, value: object) -> None:
        self._not_run(f"dbutils.jobs.taskValues.set({key!r}, ...)")

    def get(self, taskKey: str, key: str, default: object = None, debugValue: object = None) -> object:
        if debugValue is None:
            raise NotSimulated(f"the task `{taskKey}`, which would set `{key}`", "Pass a debugValue.")
        return debugValue


class Jobs(Utility):
    def __init__(self, not_run: Callable[[str], None]) -> None:
        self.taskValues = TaskValues(not_run)


class DBUtils(Utility):
    def __init__(self, session: Session, notebook: cells.Notebook) -> None:
        self.fs, self.widgets, self.notebook = Fs(session), Widgets(notebook), Notebook()
        self.library, self.jobs = Library(notebook.not_run), Jobs(notebook.not_run)
        self.secrets = Secrets(notebook)
