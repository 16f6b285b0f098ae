"""An executor imports the script's own modules for itself, so it shares none of their variables."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

_STANDARD = Path(os.__file__).parent


class WorkerModules:
    def __init__(self) -> None:
        self._shared = set(sys.modules)  # Libraries: importing one twice would be slow, and change nothing.
        self._copies: dict[str, ModuleType] = {}

    @contextmanager
    def in_place_of_the_drivers(self) -> Iterator[None]:
        drivers = self._take_out()
        sys.modules.update(self._copies)
        try:
            yield
        finally:
            self._copies = self._take_out()
            sys.modules.update(drivers)

    def _take_out(self) -> dict[str, ModuleType]:
        self._shared |= {name for name in sys.modules.keys() - self._shared if not _is_the_scripts(name)}
        return {name: sys.modules.pop(name) for name in sys.modules.keys() - self._shared}


def _is_the_scripts(name: str) -> bool:
    if name.partition(".")[0] in sys.stdlib_module_names | {"simulator", "visualize", "cachelab", "tui"}:
        return False
    spec = getattr(sys.modules[name], "__spec__", None)
    places = ([spec.origin] if spec.has_location else spec.submodule_search_locations or []) if spec else []
    return any("-packages" not in place and not Path(place).is_relative_to(_STANDARD) for place in places)
