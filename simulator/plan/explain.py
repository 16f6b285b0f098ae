"""Plans as Spark prints them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from simulator.plan.logical import LogicalPlan
from simulator.plan.physical.base import SparkPlan
from simulator.plan.physical.scans import EmptyRelationExec, SubqueryExec
from simulator.plan.query_plan import QueryPlan

type Plan = QueryPlan[Any]
type Label = Callable[[Plan, int | None], str]  # From a node, and its code generation stage if it shows.


def _plain(node: Plan, stage: int | None) -> str:
    return f"*({stage}) {node}" if stage else str(node)


def verbose(node: Plan, stage: int | None) -> str:
    return f"*({stage}) " * bool(stage) + node.verbose_text()


def _below(node: Plan) -> Sequence[Plan]:
    if isinstance(node, EmptyRelationExec):
        return [node.dropped]
    return node.children or (node.wrapped if isinstance(node, SparkPlan) else ())


def tree_text(root: Plan, label: Label = _plain, subqueries: bool = True) -> str:
    lines: list[str] = []

    def write(node: Plan, lasts: tuple[bool, ...], indent: int, fused: bool) -> None:
        rails = "".join("   " if last else ":  " for last in lasts[:-1])
        branch = ("+- " if lasts[-1] else ":- ") if lasts else ""
        stage = node.tags.codegen_stage if fused and isinstance(node, SparkPlan) else None
        lines.append("   " * indent + rails + branch + label(node, stage))
        inner = [plan for plan in node.inner_children if subqueries or not plan.name.endswith("Subquery")]
        for position, plan in enumerate(inner, 1):
            write(plan, (*lasts, not node.children, position == len(inner)), indent, True)
        if isinstance(node, SparkPlan) and node.initial_plan:
            [current] = node.wrapped
            if current is node.initial_plan:
                return write(current, (*lasts, True), indent, False)
            title = "Final" if current.is_result_stage else "Current"
            for heading, plan in ((title, current), ("Initial", node.initial_plan)):
                lines.append(f"{'   ' * len(lasts)}+- == {heading} Plan ==")
                write(plan, (), len(lasts) + 1, plan is current)
            return None
        below = _below(node)
        for position, child in enumerate(below, 1):
            write(child, (*lasts, position == len(below)), indent, fused)
        return None

    write(root, (), 0, True)
    return "\n".join(lines) + "\n"


def _in_numbering_order(node: Plan) -> Iterator[Plan]:
    """Inputs first, but a cache's plan after its scan."""
    if isinstance(node, SparkPlan):
        for plan in (*node.children, *node.wrapped, *filter(None, [node.initial_plan])):
            yield from _in_numbering_order(plan)
    yield node
    for inner in node.inner_children:
        if not inner.name.endswith("Subquery"):
            yield from _in_numbering_order(inner)


def formatted_text(root: SparkPlan) -> str:
    """An outline with numbered operators, then a paragraph on each."""
    numbers: dict[int, int] = {}

    def label(node: Plan, stage: int | None) -> str:
        number = numbers.get(id(node), 0)
        return (
            "* " * bool(stage) + node.summary(number)
            if isinstance(node, SparkPlan)
            else f"{node.name} ({number})"
        )

    def section(plan: SparkPlan) -> tuple[str, list[Plan]]:
        nodes = list(
            {id(node): node for node in _in_numbering_order(plan) if id(node) not in numbers}.values()
        )
        numbers.update({id(node): number for number, node in enumerate(nodes, len(numbers) + 1)})
        return tree_text(plan, label, subqueries=False) + "\n\n" + "".join(map(paragraph, nodes)), nodes

    def paragraph(node: Plan) -> str:
        if isinstance(node, LogicalPlan):
            return f"({numbers[id(node)]}) {node.name}\nArguments: {node.argument_text()}\n\n"
        assert isinstance(node, SparkPlan)
        note = f" [codegen id : {node.tags.codegen_stage}]" if node.tags.codegen_stage else ""
        if original := getattr(node, "original", None):
            note = f" [Reuses operator id: {numbers.get(id(original.value), 'unknown')}]"
        return "\n".join([f"({numbers[id(node)]}) {node.name}{note}", *node.details(), "\n"])

    text, hosts = section(root)
    count = 0
    for host in hosts:  # The list grows as subqueries are written.
        for subquery in host.subqueries if isinstance(host, SparkPlan) else ():
            count += 1
            text += "===== Subqueries =====\n\n" * (count == 1)
            hosting = f"Hosting operator id = {numbers[id(host)]} Hosting Expression = {subquery}"
            text += f"Subquery:{count} {hosting}\n"
            body, nodes = (
                section(subquery.plan.child) if isinstance(subquery.plan, SubqueryExec) else ("", [])
            )
            text += body + "\n"
            hosts += nodes
    return text
