"""Building conditions out of others. Spark: PredicateHelper."""

from collections.abc import Iterable
from functools import reduce

from simulator.plan.expressions import Call, Expression
from simulator.plan.types import BooleanType


def predicate(name: str, *args: Expression) -> Call:
    """A boolean call on arguments whose types fit already, such as `predicate("isnotnull", a)`."""
    from simulator.functions.registry import lookup

    return Call(lookup(name), args, BooleanType())


def conjoin(conditions: Iterable[Expression | None], operator: str = "and") -> Expression | None:
    """The reverse of `split`. Missing conditions are passed over."""
    parts = [condition for condition in conditions if condition is not None]
    return reduce(lambda left, right: predicate(operator, left, right), parts) if parts else None


def implied(condition: Expression, columns: frozenset[int]) -> Expression | None:
    """What a condition says of these columns alone: (a = 1 AND x > 0) OR a = 2 implies a = 1 OR a = 2."""
    if condition.references <= columns:
        return condition
    match condition:
        case Call("and", args):
            return conjoin(implied(arg, columns) for arg in args)
        case Call("or", args):  # If one branch says nothing of the columns, then neither does the whole.
            branches = [implied(arg, columns) for arg in args]
            return conjoin(branches, "or") if all(branches) else None
    return None
