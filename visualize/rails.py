"""Draws a graph in text, with its sources at the top, as the Spark UI does.

Rows flow down a rail through each node's sign. The branches of a join stand side by side if there is room.
If not, they take turns and their rails pass each other, as in `git log --graph`.

    ╭─┴──┴─ Stage 2 · 200 tasks ─╮
    │ ○  │ Sort                  │
    │ │  ○ Sort                  │
    │ ├──╯                       │
    │ ○ SortMergeJoin            │
    ╰────────────────────────────╯
"""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from rich.text import Text

from simulator.trace.wording import counted
from visualize import styles
from visualize.drawing import Drawing, Target
from visualize.graph import Group, Node
from visualize.styles import FAINT
from visualize.text import fit, line

NARROWEST_LANE = 32
WIDEST_LANE = 72
LANE_FOR_UNITS = 48  # In a narrower one, "rows" is said once, in the frame.
RAIL_PITCH = 3
ROOM_FOR_LABEL = 24


class _Port(NamedTuple):
    """Where the rail from another stage must arrive."""

    x: int
    y: int
    node: Node


def draw_graph(root: Node, width: int) -> Drawing:
    return _Rails(root, width).drawing()


def _lanes(node: Node, within: Group | None = None, *, whole: bool) -> int:
    """The rails that lead into it: from all its sources, or only from the edge of one stage."""
    if not whole and node.group is not within:
        return 1
    return sum([_lanes(each, within, whole=whole) for each in node.inputs]) or 1


class _Rails:
    """Works from the root, so y counts upwards."""

    def __init__(self, root: Node, width: int) -> None:
        self.root, self.width = root, width
        lanes = _lanes(root, whole=True)
        self.abreast = lanes * NARROWEST_LANE <= width
        self.lane = min(width // lanes if self.abreast else width, WIDEST_LANE)
        self.cells: defaultdict[int, dict[int, Text | tuple[str, str]]] = defaultdict(dict)
        self.targets: list[Target] = []

    def drawing(self) -> Drawing:
        height = self._stage(self.root, 2, 0)
        drawing = Drawing(self.width)
        for y in reversed(range(height)):
            row, end = Text(), 0
            for x, piece in sorted(self.cells[y].items()):
                row.append(" " * (x - end))
                if isinstance(piece, Text):
                    row.append_text(piece)
                    end = x + piece.cell_len
                else:
                    row.append(*piece)
                    end = x + len(piece[0])
            drawing.lines.append(row)
        flipped = [target._replace(row=height - 1 - target.row) for target in self.targets]
        drawing.targets = sorted(flipped, key=lambda target: (target.row, target.start))
        return drawing

    def _right_edge(self, x: int) -> int:
        return x - 3 + self.lane if self.abreast else self.lane - 1

    def _rail(self, x: int, start: int, end: int) -> None:
        for y in range(start, end):
            self.cells[y][x] = ("│", FAINT)

    def _stage(self, root: Node, x: int, bottom: int) -> int:
        """Draws a stage and all that feeds it, and returns the first free row."""
        ports: list[_Port] = []
        columns = [x]
        top = self._branch(root, root.group, x, bottom + bool(root.group), ports, columns)
        for port in ports:
            self._rail(port.x, port.y, top)
        if root.group:
            right = self._right_edge(max(columns))
            self._frame(root.group, x - 2, right, bottom, top, sorted(port.x for port in ports))
            top += 1
        end = top
        for port in ports:
            start = top if self.abreast else end
            self._rail(port.x, top, start)
            end = max(end, self._stage(port.node, port.x, start))
        return end

    def _branch(
        self, node: Node, group: Group | None, x: int, y: int, ports: list[_Port], columns: list[int]
    ) -> int:
        """Draws the part of a branch that is in this stage. `ports` gains its inputs, from right to left."""
        columns.append(x)
        while node.group is group:
            self._label(node, x, y, ports)
            y += 1
            if len(node.inputs) != 1:
                break
            node = node.inputs[0]
        else:
            ports.append(_Port(x, y, node))
            return y
        placed: list[tuple[int, Node]] = []
        at = x
        for each in node.inputs:
            if self.abreast or not placed or at + ROOM_FOR_LABEL <= self.lane:
                placed.append((at, each))
                at += _lanes(each, group, whole=self.abreast) * (self.lane if self.abreast else RAIL_PITCH)
            else:
                summary = f"+ {each.label}, {counted(each.size(), 'node')}"
                self._label(Node(summary, styles.Mark("├", FAINT), group, idle=True), x, y, ports)
                y += 1
        if len(placed) > 1:
            joins = "┴".join("─" * (right - left - 1) for (left, _), (right, _) in pairwise(placed))
            self.cells[y][x] = (f"├{joins}╯", FAINT)
            y += 1
        end = y
        for at, each in reversed(placed):
            start = y if self.abreast or each.group is not group else end
            self._rail(at, y, start)
            end = max(end, self._branch(each, group, at, start, ports, columns))
        return end

    def _label(self, node: Node, x: int, y: int, ports: list[_Port]) -> None:
        start = 2 + (x if self.abreast else max([x, *(port.x for port in ports)]))
        room = self._right_edge(x) - 1 - start
        style = FAINT if node.idle else node.mark.style
        emphasis = f"bold {style}" if node.mark.style and not node.idle else style
        flag = line((" ≠", styles.DIFFERENT)) if node.differs else Text()
        name = line((node.label, emphasis))
        rows = "" if node.rows is None else " " + counted(node.rows, "row")
        if self.lane < LANE_FOR_UNITS:
            rows = rows.rpartition(" ")[0]
        name = line(fit(name, room - len(rows) - flag.cell_len), flag)
        if node.note and room - len(rows) - name.cell_len >= min(len(node.note) + 1, 11):
            name = line(name, (" " + node.note, FAINT))
        self.cells[y][x] = (node.mark.sign, style or FAINT)
        self.cells[y][start] = line(fit(name, room - len(rows), pad=True), rows)
        if node.explain:
            self.targets.append(Target(node.key, y, x, start + room, node.explain))

    def _frame(self, group: Group, left: int, right: int, bottom: int, top: int, ports: list[int]) -> None:
        for y in range(bottom + 1, top):
            self.cells[y][left] = self.cells[y][right] = ("┆" if group.idle else "│", group.style)
        dash = "┄" if group.idle else "─"
        self.cells[bottom][left] = (
            f"╰{dash}{'┬' if bottom else dash}{dash * (right - left - 3)}╯",
            group.style,
        )
        gaps = [end - start - 1 for start, end in pairwise([left, *ports, right])]
        pieces = [dash * gap for gap in gaps]
        if group.title:
            index = max(range(len(gaps)), key=lambda index: min(gaps[index], len(group.title) + 3))
            title = fit(line(group.title), gaps[index] - 3).plain
            pieces[index] = f"{dash * (1 if ports else 2)} {title} ".ljust(gaps[index], dash)[: gaps[index]]
        if self.lane < LANE_FOR_UNITS and not group.idle and pieces[-1].endswith(dash * 7):
            pieces[-1] = pieces[-1][:-6] + " rows "
        self.cells[top][left] = (f"╭{'┴'.join(pieces)}╮", group.style)
