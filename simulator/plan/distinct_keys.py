"""Which columns tell a plan's rows apart."""

from collections.abc import Sequence

from simulator.plan import logical as op
from simulator.plan.expressions import Expression, aliases_in
from simulator.plan.join_keys import join_keys
from simulator.plan.logical import Aggregate, LogicalPlan, Project


def is_unique_on(plan: LogicalPlan, keys: Sequence[Expression]) -> bool:
    """Whether no two rows can agree on all these keys. Spark: DistinctKeyVisitor."""
    match plan:
        case Aggregate(grouping, columns):
            known = {key.substitute(aliases_in(columns)).canonical for key in keys}
            return all(key.canonical in known for key in grouping)
        case Project(columns, child):
            return Aggregate in child.kinds and is_unique_on(
                child, [k.substitute(aliases_in(columns)) for k in keys]
            )
        case op.Join(left, how="LeftSemi" | "LeftAnti" | "ExistenceJoin"):
            return is_unique_on(left, keys)
        case op.Join(left, right, how) if (equal := join_keys(plan)).left:
            return (
                how in ("Inner", "LeftOuter")
                and is_unique_on(right, equal.right)
                and is_unique_on(left, keys)
            ) or (
                how in ("Inner", "RightOuter")
                and is_unique_on(left, equal.left)
                and is_unique_on(right, keys)
            )
        case op.Filter() | op.Sort() | op.Window() | op.LocalLimit() | op.GlobalLimit() | op.Offset():
            return is_unique_on(plan.child, keys)
        case op.Repartition() | op.RepartitionByExpression() | op.Sample(with_replacement=False):
            return is_unique_on(plan.child, keys)
    return False
