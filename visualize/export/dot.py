"""Plans, stage DAGs and lineage as DOT, in the Spark UI's colours."""

import html
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from graphviz import Digraph

from simulator.trace.wording import counted
from visualize import styles
from visualize.export import View
from visualize.graph import Group, JobGraph, Node
from visualize.lineage import family
from visualize.scene import Look, Scene, facing
from visualize.styles import Mark
from visualize.tabs.sql import plan_graph
from visualize.text import fit, line

MOST_GRAPHS = 12
_FONT = "Helvetica,Arial,DejaVu Sans,sans-serif"
_INK, _GREY, _STAGE, _DIFFERENT = "#22272f", "#6a7280", "#ff99ac", "#d97706"
# The fill and the border of a node.
_COLOURS: dict[Mark, tuple[str, str]] = {
    styles.SOURCE: ("#fff3c4", "#d9b43a"),
    styles.EXCHANGE: ("#a0dfff", "#1c8fd1"),
    styles.CACHE: ("#b9f5b4", "#35b52c"),
    styles.CHECKPOINT: ("#ecd9ff", "#a569e0"),
    styles.SNAPSHOT: ("#bdf2ea", "#17a596"),
}
_OPERATOR, _IDLE = ("#dff3ff", "#3ec0ff"), ("#eeeeee", "#adadad")


def _escaped(words: str, most: int = 44) -> str:
    """For a label in Graphviz's HTML, where a backslash still starts an escape such as \\N."""
    return html.escape(fit(line(words), most).plain, quote=False).replace("\\", "\\\\") or " "


def _label(title: str, *small: str, colour: str = _INK, most: int = 44) -> str:
    rows = [f'<font color="{colour}"><b>{_escaped(title, most)}</b></font>']
    rows += [f'<font point-size="10" color="#4a5160">{_escaped(each, most)}</font>' for each in small if each]
    cells = "".join(f"<tr><td>{row}</td></tr>" for row in rows)
    return f'<<table border="0" cellspacing="0" cellpadding="1">{cells}</table>>'


def picture(view: View, scenes: Sequence[Scene], other: Scene | None = None, *, titled: bool = True) -> str:
    """Two scenes are marked where they differ from each other, and one where it differs from `other`."""
    graph = Digraph(
        graph_attr={"fontname": _FONT, "fontsize": "12", "nodesep": "0.3", "ranksep": "0.28", "pad": "0.15"},
        node_attr={
            "fontname": _FONT,
            "fontsize": "12",
            "shape": "box",
            "margin": "0.12,0.04",
            "height": "0.3",
        },
        edge_attr={"color": "#555555", "arrowsize": "0.6"},
    )
    names = (f"n{number}" for number in count())
    for scene, opposite in facing(scenes):
        step = scene.step
        place = f"line {step.line}: {scene.history.source_line(step.line).strip()}" if scene.ran else ""
        title = _label(scene.history.label, place, most=64) if titled else ""
        with _cluster(
            graph, names, label=title, labeljust="c", color="#d5d9e0" if titled else "transparent"
        ) as side:
            look = Look(0, opposite or other)
            if not _VIEWS[view](side, names, scene, look):
                absent = step.error.name if step.error else "Nothing ran here"
                side.node(next(names), _label(absent, colour=_GREY), shape="plaintext")
    return str(graph.source)


@contextmanager
def _cluster(graph: Digraph, names: Iterator[str], **attributes: str) -> Iterator[Digraph]:
    with graph.subgraph(name=f"cluster_{next(names)}") as cluster:
        cluster.attr(**{"style": "rounded", "labeljust": "l", "margin": "10"} | attributes)
        yield cluster


def _plans(graph: Digraph, names: Iterator[str], scene: Scene, look: Look) -> bool:
    for index in range(len(scene.step.queries))[:MOST_GRAPHS]:
        _tree(graph, names, plan_graph(scene, index, look._replace(open_caches=True)))
    return _rest(graph, names, len(scene.step.queries), "queries")


def _stages(graph: Digraph, names: Iterator[str], scene: Scene, look: Look) -> bool:
    jobs = [job for job in scene.step.jobs if job.stages]
    for job in jobs[:MOST_GRAPHS]:
        with _cluster(
            graph, names, label=_label(f"Job {job.id}", job.purpose), color="transparent"
        ) as cluster:
            _tree(cluster, names, JobGraph(job, scene).build())
    return _rest(graph, names, len(jobs), "jobs")


def _rest(graph: Digraph, names: Iterator[str], number: int, what: str) -> bool:
    if number > MOST_GRAPHS:
        graph.node(
            next(names), _label(f"{number - MOST_GRAPHS:,} more {what}", colour=_GREY), shape="plaintext"
        )
    return number > 0


def _tree(graph: Digraph, names: Iterator[str], root: Node) -> None:
    nodes = {root: next(names)}
    groups: dict[Group | None, list[Node]] = {}
    for node in (waiting := [root]):
        groups.setdefault(node.group, []).append(node)
        nodes |= {each: next(names) for each in node.inputs}
        waiting += node.inputs
    for group, members in groups.items():
        if group is None:
            for node in members:
                _node(graph, nodes[node], node)
            continue
        colour = _IDLE[1] if group.idle else "#c4262e" if group.style == styles.BAD else _STAGE
        label = f'<<font point-size="10" color="{_GREY}">{_escaped(group.title)}</font>>'
        style = "rounded,dashed" if group.idle else "rounded"
        with _cluster(graph, names, label=label, color=colour, style=style) as cluster:
            for node in members:
                _node(cluster, nodes[node], node)
    for node, name in nodes.items():
        for each in node.inputs:
            graph.edge(nodes[each], name, color=_IDLE[1] if each.idle else None)


def _node(graph: Digraph, name: str, node: Node) -> None:
    fill, border = _IDLE if node.idle else _COLOURS.get(node.mark, _OPERATOR)
    rows = "" if node.rows is None else counted(node.rows, "row")
    small = " · ".join(filter(None, [node.note and fit(line(node.note), 38 - len(rows)).plain, rows]))
    graph.node(
        name,
        _label(node.label + " ≠" * node.differs, small, colour=_GREY if node.idle else _INK),
        style="filled,rounded" + ",dashed" * (node.mark == styles.CACHE),
        fillcolor=fill,
        color=_DIFFERENT if node.differs else border,
        width="2.9",  # So that the edge into a stage passes to the right of its title.
        ordering="in",  # The left side of a join stays on the left.
        penwidth="2" if node.differs else "1",
    )


def _lineage(graph: Digraph, names: Iterator[str], scene: Scene, look: Look) -> bool:
    members = {member: next(names) for member in family(scene)[0]}
    for member, name in members.items():
        fill, border = _COLOURS[styles.STORES[member.store.kind]] if member.store else _OPERATOR
        counts = {"computed": member.uses["computed"], "reused": member.reuses}
        uses = ", ".join(f"{verb} {number:,}×" for verb, number in counts.items() if number)
        made = f"line {member.frame.line}: {'.'.join(member.operations)}"
        label = _label(member.name + (f" ({member.store.kind})" if member.store else ""), made, uses)
        graph.node(name, label, style="filled,rounded", fillcolor=fill, color=border)
        for parent in member.parents:
            cut = (
                {"style": "dashed", "label": " cut", "fontname": _FONT, "fontsize": "10"}
                if member.cut
                else {}
            )
            graph.edge(members[parent], name, **cut)
    return bool(members)


_VIEWS = {"plan": _plans, "stages": _stages, "lineage": _lineage}
