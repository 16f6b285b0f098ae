"""The table that `show()` prints. Spark: Dataset.showString."""

import re
from collections.abc import Sequence
from functools import partial

_MINIMUM_WIDTH = 3
_ESCAPES = str.maketrans(
    {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\f": r"\f", "\b": r"\b", "\v": r"\v", "\a": r"\a"}
)
# East Asian wide characters, and those that Java stores as two chars.
_TWO_CELLS = (
    "[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe10-\ufe19\ufe30-\ufe6f\uff00-\uff60\uffe0-\uffe6"
    "\U00010000-\U0010ffff]"
)


def show_string(
    names: Sequence[str], rows: Sequence[Sequence[str]], n: int, truncate: int, *, vertical: bool
) -> str:
    header = [name.translate(_ESCAPES) for name in names]
    cells = [[_truncated(cell.translate(_ESCAPES), truncate) for cell in row] for row in rows[:n]]
    lines = _records(header, cells) if vertical else _table(header, cells, align_right=truncate > 0)
    if vertical and not cells:
        return "(0 rows)"
    footer = f"only showing top {n} row{'s' * (n != 1)}" if len(rows) > n else ""
    return "\n".join([*lines, footer])


def _truncated(text: str, limit: int) -> str:
    """Java measures and cuts text in UTF-16 units."""
    units = text.encode("utf-16-le", "replace")
    if limit <= 0 or len(units) <= 2 * limit:
        return text
    kept, dots = (limit, "") if limit < 4 else (limit - 3, "...")
    return units[: 2 * kept].decode("utf-16-le", "surrogatepass").encode(errors="replace").decode() + dots


def _width(text: str) -> int:
    return len(text) if text.isascii() else len(text) + len(re.findall(_TWO_CELLS, text))


def _padded(text: str, width: int, *, align_right: bool = False) -> str:
    padding = " " * (width - _width(text))
    return padding + text if align_right else text + padding


def _table(header: list[str], rows: list[list[str]], *, align_right: bool) -> list[str]:
    widths = [max(_MINIMUM_WIDTH, *map(_width, column)) for column in zip(header, *rows, strict=True)]
    rule = f"+{'+'.join('-' * width for width in widths)}+"

    def line(row: list[str]) -> str:
        return f"|{'|'.join(map(partial(_padded, align_right=align_right), row, widths, strict=True))}|"

    return [rule, line(header), rule, *map(line, rows), rule]


def _records(header: list[str], rows: list[list[str]]) -> list[str]:
    name_width = max([_MINIMUM_WIDTH, *map(_width, header)])
    value_width = max([_MINIMUM_WIDTH, *(_width(cell) for row in rows for cell in row)])
    lines = []
    for number, row in enumerate(rows):
        lines.append(f"-RECORD {number}".ljust(name_width + value_width + 5, "-"))
        lines += [
            f" {_padded(name, name_width)} | {_padded(cell, value_width)} "
            for name, cell in zip(header, row, strict=True)
        ]
    return lines
