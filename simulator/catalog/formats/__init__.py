"""The file formats, each read and written as Spark does with the same options. `base` has their interface."""

from importlib import import_module
from typing import TYPE_CHECKING

from simulator.errors import NotSimulated

if TYPE_CHECKING:
    from simulator.catalog.formats.base import FileFormat

FORMATS = {
    "csv": "csv.CSV",
    "json": "json.JSON",
    "parquet": "parquet.Parquet",
    "text": "text.Text",
    "delta": "parquet.Parquet",  # With a log: see `simulator.catalog.delta`.
}


def format_class(name: str) -> type[FileFormat]:
    if name not in FORMATS:
        from difflib import get_close_matches

        close = get_close_matches(name, FORMATS, n=1, cutoff=0.65)
        hint = f"Did you mean `{close[0]}`?" if close else f"It reads and writes {', '.join(FORMATS)}."
        raise NotSimulated(f"the data source `{name}`", hint)
    module, _, class_name = FORMATS[name].partition(".")
    found: type[FileFormat] = getattr(import_module(f"{__name__}.{module}"), class_name)
    return found
