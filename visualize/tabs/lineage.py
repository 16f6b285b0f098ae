"""The Lineage tab: where each DataFrame comes from, and how often it was computed."""

from collections.abc import Iterator

from rich.text import Text

from simulator.trace.wording import counted
from visualize.drawing import Column, Drawing, Row
from visualize.lineage import Member, family
from visualize.scene import Look, Scene
from visualize.styles import FAINT, GOOD, OPERATOR, STORES, STRONG, WARNING
from visualize.text import flow, line

DEEPEST = 6
_COLUMNS = [
    Column("DataFrame", words=True),
    Column("Line", 2),
    Column("Made by", 4, words=True),
    Column("Com-\nputed"),
    Column("Re-\nused", 1),
    Column("In this step", 3, words=True),
]


def draw(scene: Scene, look: Look) -> Drawing:
    drawing = Drawing(look.width)
    members, left_out = family(scene)
    if not members:
        drawing.paragraph("The script has named no DataFrame yet.", FAINT)
        return drawing
    drawing.more(left_out, "DataFrames, older than these")
    columns = (
        _COLUMNS if look.width < 60 else [c._replace(title=c.title.replace("-\n", "")) for c in _COLUMNS]
    )
    drawing.table(columns, [_row(member, twig) for member, twig in _tree(members)])
    legend = {
        member.store.kind: line(STORES[member.store.kind], f" {member.store.kind}")
        for member in members
        if member.store
    }
    cut = [line("✂ cut: plans start here")] if any(member.cut for member in members) else []
    drawing.gap()
    drawing.lines += flow((line(item, style=FAINT) for item in [*legend.values(), *cut]), look.width)
    return drawing


def _tree(members: list[Member]) -> Iterator[tuple[Member, str]]:
    """Each under its first parent, with the lines that lead to it."""
    children: dict[Member | None, list[Member]] = {}
    for member in members:
        children.setdefault(member.parents[0] if member.parents else None, []).append(member)

    def below(parent: Member, indent: str) -> Iterator[tuple[Member, str]]:
        for child in children.get(parent, []):
            last = child is children[parent][-1]
            yield child, indent + ("╰" if last else "├") + ("✂" if child.cut else "─")
            # A long chain stops moving right, or its names would be pushed out of sight.
            yield from below(
                child, indent if len(indent) >= 2 * DEEPEST else indent + ("  " if last else "│ ")
            )

    for root in children[None]:
        yield root, "✂" * root.cut
        yield from below(root, "")


def _row(member: Member, twig: str) -> Row:
    mark = STORES[member.store.kind] if member.store else OPERATOR
    others = "".join(f" + {parent.name}" for parent in member.parents[1:])
    emphasis = f"{STRONG} {mark.style}" if member.now else mark.style
    computed = member.uses["computed"]
    cells = [
        line((twig, FAINT), mark, " ", (member.name, emphasis), (others, FAINT)),
        line(str(member.frame.line), style=FAINT),
        line(".".join(member.operations), style=FAINT),
        line(f"{computed:,}×" if computed else "", style=f"{STRONG} {WARNING}" if computed > 1 else ""),
        line(f"{member.reuses:,}×", style=GOOD) if member.reuses else Text(),
        line("computed")
        if member.now == "computed"
        else line(member.now and f"from {member.now}", style=GOOD),
    ]
    reuses = "".join(
        f", read from {how} {counted(n, 'time')}" for how, n in member.uses.items() if how != "computed"
    )
    about = f"{member.name} was computed {counted(computed, 'time')}{reuses}."
    if member.cut and member.store:
        about += f" Its {member.store.kind} cuts the lineage: later plans do not know what it was made from."
    return Row(cells, f"frame {member.frame.id}", about=about)
