"""Fewer passes for windows, and fewer rows into them."""

from simulator.plan import logical as op
from simulator.plan.compound import WindowExpression
from simulator.plan.expressions import (
    Alias,
    Attribute,
    Call,
    Literal,
    NamedExpression,
    aliases_in,
    references_of,
    split,
)
from simulator.plan.logical import Filter, LogicalPlan, Project, Window, WindowGroupLimit
from simulator.plan.optimizer.build import inlined
from simulator.plan.optimizer.rule import rule
from simulator.plan.partitioning import meanings
from simulator.plan.relations import no_rows_of
from simulator.plan.statistics import max_rows

MAX_GROUP_LIMIT = 1000  # spark.sql.optimizer.windowGroupLimitThreshold
_NEED_PARTITION_SIZE = ("percent_rank", "ntile", "cume_dist")


def _window_below(plan: Window) -> Window | None:
    """The next window down, if this one reads none of its results."""
    below = plan.child.child if isinstance(plan.child, Project) else plan.child
    return below if isinstance(below, Window) and plan.references <= below.child.output_ids else None


def _projected(plan: Window, merged: LogicalPlan) -> LogicalPlan:
    kept = plan.child.columns if isinstance(plan.child, Project) else plan.child.output
    return Project((*kept, *(column.attribute for column in plan.columns)), merged)


@rule(Window, order="up")
def collapse_window(plan: Window) -> LogicalPlan:
    below = _window_below(plan)
    if below and meanings(plan.partition_by + plan.order_by) == meanings(below.partition_by + below.order_by):
        return _projected(plan, below.copy(columns=below.columns + plan.columns))
    return plan


@rule(Window, order="up")
def transpose_window(plan: Window) -> LogicalPlan:
    """The window with fewer keys goes first, because its shuffle serves both."""
    below = _window_below(plan)
    if below and plan.deterministic and set(meanings(plan.partition_by)) < set(meanings(below.partition_by)):
        return _projected(plan, below.with_children([plan.with_children([below.child])]))
    return plan


def _looks_only_back(column: NamedExpression) -> bool:
    """Whether later rows can be dropped without changing it."""
    match column:
        case Alias(WindowExpression(function, frame=frame)) if frame:
            needs_size = isinstance(function, Call) and function.name in _NEED_PARTITION_SIZE
            return (frame.kind, frame.lower, frame.upper) == ("rows", None, 0) and not needs_size
    return False


def _rank_limit(plan: Filter, rank: NamedExpression) -> int | None:
    """The highest rank that the filter lets through, if it sets one."""
    limits = []
    for part in split(plan.condition):
        match part:
            case Call("=" | "<" | "<=" as name, (Attribute() as column, Literal(int(bound)))):
                pass
            case Call("=" | ">" | ">=" as name, (Literal(int(bound)), Attribute() as column)):
                pass
            case _:
                continue
        if column.expr_id == rank.expr_id:
            limits.append(bound - 1 if name in ("<", ">") else bound)
    return min(limits, default=None)


@rule(Filter, over=[Window])
def infer_window_group_limit(plan: Filter) -> LogicalPlan:
    """For `row_number() <= 3`, each task keeps three rows per group before the shuffle."""
    window = plan.child
    if not (isinstance(window, Window) and window.order_by and all(map(_looks_only_back, window.columns))):
        return plan
    ranks = []
    for column in window.columns:
        match column:
            case Alias(WindowExpression(Call("row_number" | "rank" | "dense_rank") as function)):
                if (limit := _rank_limit(plan, column)) is not None:
                    ranks.append((function.name != "row_number", limit, function))
    if not ranks:
        return plan
    has_ties, limit, function = min(ranks, key=lambda rank: rank[:2])
    if limit <= 0:
        return no_rows_of(plan)
    if limit > MAX_GROUP_LIMIT or max_rows(window.child) <= limit:
        return plan
    if window.partition_by or has_ties:
        top: LogicalPlan = WindowGroupLimit(
            window.partition_by, window.order_by, function, limit, window.child
        )
    else:
        top = op.limit(limit, op.Sort(window.order_by, True, window.child))
    return plan.with_children([window.with_children([top])])


@rule(op.LocalLimit, over=[Window])
def limit_push_down_through_window(plan: op.LocalLimit) -> LogicalPlan:
    """The first rows of a ranking over everything are the first rows of a sort."""
    window = plan.child.child if isinstance(plan.child, Project) else plan.child
    match window:
        case Window(columns, (), (_, *_) as order, child) if max_rows(child) > plan.limit:
            ranks = (found.function for column in columns for found in column.collect(WindowExpression))
            if all(map(_looks_only_back, columns)) and all(isinstance(rank, Call) for rank in ranks):
                limited = window.with_children([op.limit(plan.limit, op.Sort(order, True, child))])
                return limited if window is plan.child else plan.child.with_children([limited])
    return plan


@rule(Window)
def eliminate_window_partitions(plan: Window) -> LogicalPlan:
    """PARTITION BY 1 is no partitioning at all."""
    keys = tuple(key for key in plan.partition_by if not key.foldable)
    if keys == plan.partition_by:
        return plan
    return plan.copy(partition_by=keys).transform_expressions(
        lambda e: e.copy(partition_by=keys) if isinstance(e, WindowExpression) else e
    )


@rule(Project, over=[Window])
def pull_up_project_alias_through_window(plan: Project) -> LogicalPlan:
    """A column that follows from what the windows read is computed above them, so it is not shuffled."""
    windows, source = list[Window](), plan.child
    while isinstance(source, Window):
        windows, source = [*windows, source], source.child
    if not (windows and isinstance(source, Project)):
        return plan
    read = frozenset[int]().union(*(window.references for window in windows))
    passed_on = plan.output_ids - read - references_of(plan.computed)
    lifted = {
        expr_id: value
        for expr_id, value in aliases_in(source.computed).items()
        if expr_id in passed_on and value.deterministic and value.references <= read & source.output_ids
    }
    if not lifted:
        return plan
    result: LogicalPlan = source.copy(columns=tuple(c for c in source.columns if c.expr_id not in lifted))
    for window in reversed(windows):
        result = window.with_children([result])
    return Project(inlined(plan.columns, lifted), result)
