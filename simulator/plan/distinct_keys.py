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
            if Aggregate not in child.kinds:  # Nothing else makes rows unique.
                return False
            aliases = aliases_in(columns)
            return is_unique_on(child, [key.substitute(aliases) for key in keys])
        case op.Join(left, how="LeftSemi" | "LeftAnti" | "ExistenceJoin"):
            return is_unique_on(left, keys)
        case op.Join(left, right, how) if (equal := join_keys(plan)).left:
            # A side's rows stay unique if each of them finds one match at most.
            if (
                how in ("Inner", "LeftOuter")
                and is_unique_on(right, equal.right)
                and is_unique_on(left, keys)
            ):
                return True
            if how in ("Inner", "RightOuter") and is_unique_on(left, equal.left):
                return is_unique_on(right, keys)
        case op.Filter() | op.Sort() | op.Window() | op.LocalLimit() | op.GlobalLimit() | op.Offset():
            return is_unique_on(plan.child, keys)
        case op.Repartition() | op.RepartitionByExpression() | op.Sample(with_replacement=False):
            return is_unique_on(plan.child, keys)
    return False
