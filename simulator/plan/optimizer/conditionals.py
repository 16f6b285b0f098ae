"""Simpler forms of CASE, IF and the functions about null."""

from simulator.plan.conditions import predicate
from simulator.plan.expressions import FALSE, TRUE, Call, Cast, Expression, Literal
from simulator.plan.optimizer.build import null_of


def is_null(expression: Expression) -> bool:
    return isinstance(expression, Literal) and expression.value is None


def null_propagation(call: Call) -> Expression:
    """isnull(a) -> false if a is never null, and coalesce(null, a) -> a."""
    if call.name != "coalesce":
        if call.args[0].nullable:
            return call
        return FALSE if call.name == "isnull" else TRUE
    kept = [arg for arg in call.args if not is_null(arg)]
    never_null = next((position for position, arg in enumerate(kept) if not arg.nullable), len(kept))
    kept = kept[: never_null + 1]
    if len(kept) < 2:
        return kept[0] if kept else null_of(call)
    return call if len(kept) == len(call.args) else call.copy(args=tuple(kept))


def _branches(call: Call) -> tuple[list[tuple[Expression, Expression]], Expression | None]:
    """IF and CASE are both (condition, value, ..., otherwise)."""
    pairs = list(zip(call.args[::2], call.args[1::2], strict=False))
    return pairs, call.args[-1] if len(call.args) % 2 else None


def simplify_conditionals(call: Call) -> Expression:
    """Drops the branches that can never be taken. CASE WHEN a THEN true ELSE false END -> a <=> true."""
    branches, otherwise = _branches(call)
    kept = [(test, value) for test, value in branches if test != FALSE and not is_null(test)]
    if not kept:
        return otherwise or null_of(call)
    first_test, first_value = kept[0]
    if first_test == TRUE:
        return first_value
    if otherwise and call.deterministic and all(v.canonical is otherwise.canonical for _, v in kept):
        return otherwise
    if len(kept) == 1 and {first_value, otherwise} == {TRUE, FALSE}:
        test = predicate("<=>", first_test, TRUE) if first_test.nullable else first_test
        return test if otherwise == FALSE else predicate("not", test)
    args = [part for branch in kept for part in branch]
    if otherwise and not (call.name == "when" and is_null(otherwise)):  # ELSE NULL goes without saying.
        args.append(otherwise)
    return call if len(args) == len(call.args) else call.copy(args=tuple(args))


def push_foldable_into_branches(outer: Call | Cast) -> Expression:
    """(CASE WHEN a THEN 'x' ELSE 'y' END) = 'x' -> CASE WHEN a THEN 'x' = 'x' ELSE 'y' = 'x' END"""
    varying = [child for child in outer.children if not child.foldable]
    match varying:
        case [Call("if" | "when") as choice]:
            branches, otherwise = _branches(choice)
        case _:
            return outer
    otherwise = otherwise or null_of(choice)
    outcomes = [*(value for _, value in branches), otherwise]
    if sum(not value.foldable for value in outcomes) > 1:  # The copies would not fold away.
        return outer

    def applied(value: Expression) -> Expression:
        return outer.map_children(lambda child: value if child is choice else child)

    args = [part for test, value in branches for part in (test, applied(value))]
    return choice.copy(args=(*args, applied(otherwise)), data_type=outer.data_type)
