"""A drawing is lines of styled text, and the places in them that can be selected."""

from collections.abc import Callable, Sequence
from itertools import batched, zip_longest
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from visualize.styles import FAINT, GOOD, STRONG
from visualize.text import Part, fit, line, prose, rule, split_lines, wrap

type Explain = Callable[[], list[Text]]


class Target(NamedTuple):
    key: str
    row: int
    start: int
    end: int
    explain: Explain


class Column(NamedTuple):
    title: str  # A newline breaks it over two rows.
    need: int = 0  # When the table is too wide, the highest is left out first. 0 always stays.
    words: bool = False  # Set to the left, and may be cut short.


class Row(NamedTuple):
    cells: Sequence[Part]
    key: str = ""  # A row with a key can be selected, which shows the columns that were left out too.
    style: str = ""
    about: str = ""


class Drawing:
    def __init__(self, width: int) -> None:
        self.width = width
        self.lines: list[Text] = []
        self.targets: list[Target] = []

    def add(self, *parts: Part, style: str = "") -> None:
        self.lines.append(fit(line(*parts, style=style), self.width))

    def paragraph(self, words: str, style: str = "", lead: Part = "") -> None:
        for piece in split_lines(words):
            self.lines += wrap(line(piece, style=style) if style else prose(piece), self.width, lead)
            lead = " " * line(lead).cell_len

    def fix(self, words: str, indent: int = 2) -> None:
        self.paragraph(words, lead=(f"{' ' * indent}Fix: ", f"{STRONG} {GOOD}"))

    def verbatim(self, words: str, most: int | None = None) -> None:
        """Text whose layout matters, such as a table from show(). It is neither wrapped nor cut."""
        pieces = split_lines(words)
        self.lines += map(line, pieces[:most])
        if most is not None:
            self.more(len(pieces) - most, "lines")

    def more(self, number: int, what: str) -> None:
        if number > 0:
            self.add(f"… {number:,} more {what}", style=FAINT)

    def gap(self) -> None:
        if self.lines and self.lines[-1].plain:
            self.lines.append(Text())

    def heading(self, title: Part) -> None:
        self.gap()
        self.lines.append(rule(line(title, style=STRONG), self.width))

    def selectable(self, key: str, explain: Explain = list) -> None:
        """Makes the last line a target, by default with nothing to say."""
        self.targets.append(Target(key, len(self.lines) - 1, 0, self.width, explain))

    def extend(self, other: Drawing) -> None:
        self.targets += [target._replace(row=target.row + len(self.lines)) for target in other.targets]
        self.lines += other.lines

    def tiles[T](self, items: Sequence[T], draw: Callable[[Drawing, T], None], narrowest: int = 46) -> None:
        """A section for each item, as many abreast as fit."""
        across = max(min((self.width + 3) // (narrowest + 3), len(items)), 1)
        column = (self.width + 3) // across - 3
        for row in batched(items, across, strict=False):
            tiles = [Drawing(column) for _ in row]
            for tile, item in zip(tiles, row, strict=True):
                draw(tile, item)
            self.gap()
            for texts in zip_longest(*(tile.lines for tile in tiles), fillvalue=Text()):
                self.lines.append(Text("   ").join(fit(text, column, pad=across > 1) for text in texts))

    def table(self, columns: Sequence[Column], rows: Sequence[Row]) -> None:
        cells = [[line(cell) for cell in row.cells] for row in rows]
        widths = _column_widths(columns, cells, self.width)

        def put(texts: Sequence[Text], style: str) -> None:
            parts: list[Part] = []
            for index, width in widths.items():
                text = texts[index] if texts[index].cell_len <= width else fit(texts[index], width)
                space = " " * (width - text.cell_len)
                parts += [text, space, "  "] if columns[index].words else [space, text, "  "]
            self.add(*parts[:-1], style=style)

        titles = [column.title.split("\n") for column in columns]
        for level in range(-max(len(titles[index]) for index in widths), 0):
            put([line(title[level] if -level <= len(title) else "") for title in titles], f"{STRONG} {FAINT}")
        for row, texts in zip(rows, cells, strict=True):
            put(texts, row.style)
            if row.key:
                self.selectable(row.key, _record(row.about, columns, texts))


def _column_widths(columns: Sequence[Column], cells: list[list[Text]], room: int) -> dict[int, int]:
    """The columns that stay, and how wide each is."""
    titles = [max(map(cell_len, column.title.split("\n"))) for column in columns]
    full = [max([title, *(row[index].cell_len for row in cells)]) for index, title in enumerate(titles)]
    widths = {
        index: min(full[index], max(titles[index], 20 if room > 60 else 14)) if column.words else full[index]
        for index, column in enumerate(columns)
    }

    def spare() -> int:
        return room - sum(widths.values()) - 2 * (len(widths) - 1)

    empty = [not any(row[index].plain for row in cells) for index in widths]
    for index in sorted(widths, key=lambda index: (not empty[index], -columns[index].need)):
        if spare() < 0 and columns[index].need:
            del widths[index]
    for index in sorted(widths, key=lambda index: full[index] - widths[index]):
        if columns[index].words:
            widths[index] = max(min(full[index], widths[index] + spare()), 4)
    return widths


def _record(about: str, columns: Sequence[Column], cells: Sequence[Text]) -> Explain:
    def explain() -> list[Text]:
        fields = [
            line((column.title.replace("\n", " ") + " ", FAINT), cell)
            for column, cell in zip(columns, cells, strict=True)
            if cell.plain
        ]
        return [*([line(about)] if about else []), Text("   ").join(fields)]

    return explain
