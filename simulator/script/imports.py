"""The script's own modules: importable from its folder, apart from ours, and forgotten after the run."""

import builtins
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, Literal

OUR_FOLDER = Path(__file__).parents[2]
OUR_NAMES = {"cachelab", "commands", "scenarios", "simulator", "tui", "visualize"}
THEIRS = "__script__"  # The package under which a module of the script's with one of those names is loaded.


@contextmanager
def own_modules(folder: Path) -> Iterator[None]:
    path, known, plain_import = sys.path, set(sys.modules), builtins.__import__
    searched = set(sys.path_importer_cache)
    sys.path = [str(folder), *path]
    clashes = {name for name in OUR_NAMES if (folder / name).is_dir() or (folder / f"{name}.py").is_file()}
    if clashes and folder != OUR_FOLDER:
        sys.modules[THEIRS] = ModuleType(THEIRS)
        sys.modules[THEIRS].__path__ = [str(folder)]
        builtins.__import__ = redirecting(plain_import, clashes)
    try:
        yield
    finally:
        # Python keeps a finder for each folder that it has searched, even one that has left `sys.path`.
        added = sys.path_importer_cache.keys() - searched - set(path)
        folders = {str(folder), *(getattr(sys.path_importer_cache.pop(entry), "path", "") for entry in added)}
        new = set(sys.modules) - known
        theirs = {name for name in new - OUR_NAMES if "." not in name and lies_in(sys.modules[name], folders)}
        for name in new:
            if name.partition(".")[0] in theirs | {THEIRS}:
                del sys.modules[name]
        sys.path, builtins.__import__ = path, plain_import


def lies_in(module: ModuleType, folders: set[str]) -> bool:
    spec = getattr(module, "__spec__", None)
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    homes = {os.path.dirname(place) for place in places if os.sep in place and not is_installed(place)}
    return bool(homes & folders)


def redirecting(plain_import: Callable[..., ModuleType], clashes: set[str]) -> Callable[..., ModuleType]:
    def script_import(
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or top not in clashes or not globals or is_ours(globals):
            return plain_import(name, globals, locals, fromlist, level)
        module = plain_import(f"{THEIRS}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[f"{THEIRS}.{top}"]

    return script_import


def is_ours(module_globals: Mapping[str, Any]) -> bool:
    return str(module_globals.get("__name__")).partition(".")[0] in OUR_NAMES


def whose(frame: FrameType) -> Literal["ours", "library", "script"]:
    module, file = str(frame.f_globals.get("__name__")), frame.f_code.co_filename
    if is_ours(frame.f_globals):
        return "ours"
    if module != "__main__" and (is_installed(file) or module.partition(".")[0] in sys.stdlib_module_names):
        return "library"
    return "script"


def is_installed(file: str) -> bool:
    return "site-packages" in file or "dist-packages" in file
