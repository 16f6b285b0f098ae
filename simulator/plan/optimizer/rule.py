"""Rules, and running batches of them until the plan stops changing. Spark: Rule and RuleExecutor."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

from msgspec import Struct

from simulator.plan.logical import LogicalPlan
from simulator.plan.tree import identity

type Rewrite = Callable[..., LogicalPlan]
type Observer = Callable[[str, LogicalPlan, LogicalPlan], None]
type Order = Literal["down", "up", "whole"]  # From the root, from the leaves, or once on the whole plan.

MAX_ITERATIONS = 100


class Rule(Struct, frozen=True, eq=False):
    name: str
    rewrite: Rewrite
    kinds: frozenset[type] | None  # The nodes that it is tried on. None is every node.
    order: Order = "down"

    def given(self, **arguments: Any) -> Rule:
        """For a rule that needs more than the plan, such as a setting."""
        return Rule(self.name, partial(self.rewrite, **arguments), self.kinds, self.order)

    def apply(self, plan: LogicalPlan, settled: dict[int, LogicalPlan]) -> LogicalPlan:
        """`settled` holds the subtrees that this rule has left alone before, so it will again."""
        kinds, rewrite = self.kinds, self.rewrite
        done: dict[int, tuple[LogicalPlan, LogicalPlan]] = {}  # A shared subtree is rewritten once.

        def attempt(node: LogicalPlan) -> LogicalPlan:
            return rewrite(node) if kinds is None or type(node) in kinds else node

        def visit(node: LogicalPlan) -> LogicalPlan:
            if identity(node) in settled or (kinds is not None and kinds.isdisjoint(node.kinds)):
                return node
            if identity(node) in done:
                return done[identity(node)][1]
            if self.order == "whole":
                result = rewrite(node)
            elif self.order == "up":
                result = attempt(node.map_children(visit))
            else:
                result = attempt(node).map_children(visit)
            if result is node:
                settled[identity(node)] = node
            done[identity(node)] = node, result
            return result

        return visit(plan)


def rule(*kinds: type, order: Order = "down") -> Callable[[Rewrite], Rule]:
    """Makes a rule of a function, which is then called on each node of these classes."""
    return lambda rewrite: Rule(rewrite.__name__, rewrite, frozenset(kinds) or None, order)


class Batch(Struct, frozen=True):
    name: str
    rules: Sequence[Rule]
    once: bool = False


def run_batches(batches: Sequence[Batch], plan: LogicalPlan, observer: Observer | None = None) -> LogicalPlan:
    """`observer` hears of each rule that fired, with the plan before and after."""
    settled: dict[Rule, dict[int, LogicalPlan]] = defaultdict(dict)
    for batch in batches:
        for _ in range(1 if batch.once else MAX_ITERATIONS):
            start = plan
            for each in batch.rules:
                if each.kinds is None or not each.kinds.isdisjoint(plan.kinds):
                    before, plan = plan, each.apply(plan, settled[each])
                    if observer and plan is not before:
                        observer(each.name, before, plan)
            # Two rules may undo each other, so a plan that is merely equal has settled too.
            if plan is start or (hash(plan) == hash(start) and plan == start):
                break
    return plan
