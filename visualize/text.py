"""Styled lines, and numbers as people read them.

Names, values and script text are the user's. They reach a view only through `line`, which reads no markup
and makes control characters visible.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from rich.console import Console
from rich.text import Text

from visualize.styles import CODE, FAINT

type Part = str | tuple[str, str] | Text

# Controls, line and direction overrides, and what UTF-8 or XML cannot hold.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_WRAPPER = Console(color_system=None)


def _visible(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else f"\\u{code:04x}"


def plain(text: str) -> str:
    """One line that no terminal will act on: an escape becomes ␛."""
    return _UNSAFE.sub(_visible, text.expandtabs(4))


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, it numbers lines as Python does."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def line(*parts: Part, style: str = "") -> Text:
    result = Text()
    for part in parts:
        match part:
            case str():
                result.append(plain(part))
            case (words, part_style):
                result.append(plain(words), part_style)
            case Text():
                result.append_text(part)
    if style:
        result.stylize_before(style)
    return result


def prose(words: str) -> Text:
    """With `code` picked out. The ticks stay, for a reader who has no colours."""
    text = line(words)
    for found in re.finditer("`[^`]+`", text.plain):
        text.stylize(FAINT, *found.span())
        text.stylize(CODE, found.start() + 1, found.end() - 1)
    return text


def fit(text: Text, width: int, *, pad: bool = False) -> Text:
    """Cut to the width with an ellipsis."""
    result = text.copy()
    result.truncate(max(width, 1), overflow="ellipsis", pad=pad)
    return result


def wrap(text: Text, width: int, lead: Part = "") -> list[Text]:
    """The lead starts the first line, and the others hang under its end."""
    first = line(lead)
    room = max(width - first.cell_len, 8)
    pieces = [text] if text.cell_len <= room else list(text.wrap(_WRAPPER, room))
    for piece in pieces[:-1]:
        piece.rstrip()
    return [line(" " * first.cell_len if index else first, piece) for index, piece in enumerate(pieces)]


def flow(items: Iterable[Text], width: int, indent: int = 0) -> list[Text]:
    """As many whole items on each line as fit."""
    lines: list[Text] = []
    for item in items:
        if lines and lines[-1].cell_len + 2 + item.cell_len <= width:
            lines[-1].append("  ").append_text(item)
        else:
            lines += wrap(item, width, " " * (indent if lines else 0))
    return lines


def rule(title: Part, width: int, sign: str = "─") -> Text:
    head = fit(line(title), width - 1)
    return line(head, (" " + sign * (width - head.cell_len - 1), FAINT))


def beside(left: Sequence[Text], right: Sequence[Text], column: int) -> list[Text]:
    return [
        line(fit(one, column, pad=True), (" │ ", FAINT), fit(other, column))
        for one, other in zip_longest(left, right, fillvalue=Text())
    ]


def bar(fraction: float, width: int, style: str) -> Text:
    filled = min(width, max(round(fraction * width), fraction > 0))
    return line(("▇" * filled, style), ("▁" * (width - filled), FAINT))


def size(amount: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if amount < 1024:
            return f"{amount:.0f} B" if unit == "B" else f"{amount:.1f} {unit}"
        amount /= 1024
    return f"{amount:,.1f} TiB"


def duration(ms: float) -> str:
    for unit, length in (("days", 86_400_000), ("h", 3_600_000), ("min", 60_000), ("s", 1000)):
        if ms >= length:
            return f"{ms / length:.1f} {unit}"
    return f"{ms:.0f} ms"
