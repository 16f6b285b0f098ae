"""Rules, and running batches of them until the plan stops changing. Spark: Rule and RuleExecutor."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from simulator.plan.logical import LogicalPlan
from simulator.plan.tree import identity

type Rewrite = Callable[..., LogicalPlan]
type Observer = Callable[[str, LogicalPlan, LogicalPlan], None]
type Order = Literal["down", "up", "whole"]  # From the root, from the leaves, or once on the whole plan.

MAX_ITERATIONS = 100


class Rule(Struct, frozen=True, eq=False):
    name: str
    rewrite: Rewrite
    kinds: frozenset[type] = frozenset()  # The nodes that it is tried on. None named is every node.
    order: Order = "down"
    needs: frozenset[type] = frozenset()  # It passes over a subtree that has none of these.

    def given(self, **arguments: Any) -> Rule:
        """For a rule that needs more than the plan, such as a setting."""
        return replace(self, rewrite=partial(self.rewrite, **arguments))

    def apply(self, plan: LogicalPlan, settled: dict[int, LogicalPlan]) -> LogicalPlan:
        """`settled` holds the subtrees that this rule has left alone before, so it will again."""
        kinds, needs, order, rewrite = self.kinds, self.needs, self.order, self.rewrite
        done: dict[int, tuple[LogicalPlan, LogicalPlan]] = {}  # A shared subtree is rewritten once.

        def visit(node: LogicalPlan) -> LogicalPlan:
            if (needs and needs.isdisjoint(node.kinds)) or (key := identity(node)) in settled:
                return node
            if key in done:
                return done[key][1]
            result = node.map_children(visit) if order == "up" else node
            if order == "whole" or not kinds or type(result) in kinds:
                result = rewrite(result)
            if order == "down":
                result = result.map_children(visit)
            if result is node:
                settled[key] = node
            else:
                done[key] = node, result
            return result

        return visit(plan)


def rule(*kinds: type, order: Order = "down", over: Sequence[type] = ()) -> Callable[[Rewrite], Rule]:
    """Makes a rule of a function, which is then called on each node of these classes.

    A rule that matches only `over` some rarer class says so, and is not tried where that is absent.
    """
    return lambda rewrite: Rule(rewrite.__name__, rewrite, frozenset(kinds), order, frozenset(over or kinds))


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
                if not (each.needs and each.needs.isdisjoint(plan.kinds)):
                    before, plan = plan, each.apply(plan, settled[each])
                    if observer and plan is not before:
                        observer(each.name, before, plan)
            # Two rules may undo each other, so a plan that is merely equal has settled too.
            if plan is start or (hash(plan) == hash(start) and plan == start):
                break
    return plan
