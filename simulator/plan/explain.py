"""Plans as Spark prints them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from simulator.plan.logical import LogicalPlan
from simulator.plan.physical.base import SparkPlan
from simulator.plan.physical.scans import EmptyRelationExec, SubqueryExec
from simulator.plan.query_plan import QueryPlan

type Plan = QueryPlan[Any]
type Label = Callable[[Plan, int | None], str]  # From a node, and its code generation stage if it shows.

_RAIL_UNDER = {"": "", "+- ": "   ", ":- ": ":  "}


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

    def write(node: Plan, margin: str, rails: str, branch: str, fused: bool) -> None:
        """`rails` are drawn for the ancestors, and `branch` joins the node to its parent."""
        stage = node.tags.codegen_stage if fused and isinstance(node, SparkPlan) else None
        lines.append(margin + rails + branch + label(node, stage))
        rails += _RAIL_UNDER[branch]
        inner = [plan for plan in node.inner_children if subqueries or not plan.name.endswith("Subquery")]
        write_all(inner, margin, rails + (":  " if node.children else "   "), True)
        if not (isinstance(node, SparkPlan) and node.initial_plan):
            write_all(_below(node), margin, rails, fused)
        elif (current := node.wrapped[0]) is node.initial_plan:
            write_all([current], margin, rails, False)
        else:
            title, margin = "Final" if current.is_result_stage else "Current", " " * len(rails)
            for heading, plan in ((title, current), ("Initial", node.initial_plan)):
                lines.append(f"{margin}+- == {heading} Plan ==")
                write(plan, margin + "   ", "", "", plan is current)

    def write_all(siblings: Sequence[Plan], margin: str, rails: str, fused: bool) -> None:
        for position, node in enumerate(siblings, 1):
            write(node, margin, rails, "+- " if position == len(siblings) else ":- ", fused)

    write(root, "", "", "", True)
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
