"""An aggregate runs in two steps, so that each task shuffles one row per group. Spark: AggUtils."""

from collections.abc import Sequence

from simulator.errors import AnalysisException
from simulator.functions.registry import PANDAS_AGGREGATE
from simulator.plan.compound import AggregateExpression, AggregateMode
from simulator.plan.expressions import (
    Alias,
    Attribute,
    Call,
    Expression,
    NamedExpression,
    attributes,
    distinct,
    new_expr_id,
)
from simulator.plan.logical import Aggregate
from simulator.plan.optimizer.aggregates import aggregates_in
from simulator.plan.optimizer.build import named_like, partition, replaced
from simulator.plan.optimizer.distinct_aggregates import distinct_inputs, map_inputs
from simulator.plan.optimizer.floating_point import normalized
from simulator.plan.physical.aggregates import (
    HashAggregateExec,
    ObjectHashAggregateExec,
    SortAggregateExec,
    has_fixed_size_buffers,
)
from simulator.plan.physical.base import SparkPlan


def plan_aggregate(plan: Aggregate, child: SparkPlan) -> SparkPlan:
    grouping = [_as_key(key) for key in plan.grouping]
    keys = attributes(grouping)
    in_pandas, built_in = partition(aggregates_in(plan.columns), is_pandas_aggregate)
    if in_pandas and built_in:
        message = f"{in_pandas[0].sql} is a pandas UDF, so it cannot share an agg() with {built_in[0].sql}."
        raise AnalysisException("INVALID_PANDAS_UDF_PLACEMENT", message, sqlstate="0A000")
    aggregates = in_pandas or [_with_buffer(aggregate) for aggregate in built_in]
    values: dict[object, Expression] = {
        old.canonical: key for old, key in zip(plan.grouping, keys, strict=True) if not old.foldable
    }
    values |= {aggregate.canonical: aggregate.result for aggregate in aggregates}
    columns = [
        named_like(column, replaced(column.child, values)) if isinstance(column, Alias) else column
        for column in plan.columns
    ]

    if in_pandas:
        from simulator.plan.physical.pandas_groups import ArrowAggregatePythonExec

        return ArrowAggregatePythonExec(tuple(grouping), tuple(aggregates), tuple(columns), child)

    distincts, regulars = partition(aggregates, lambda aggregate: aggregate.is_distinct)
    if not distincts:
        partial = _step(None, grouping, _in("Partial", regulars), child)
        return _step(keys, keys, _in("Final", regulars), partial, columns)

    # DISTINCT takes two shuffles. The first groups by its arguments too, which removes the duplicates.
    # A constant adds nothing to other keys. Alone it must stay, or an empty input would count as a row.
    inputs = distinct(value for value in distinct_inputs(distincts[0]) if not (value.foldable and keys))
    extra = [_as_key(value) for value in inputs]
    wider = (*keys, *attributes(extra))
    plan_so_far = _step(None, [*grouping, *extra], _in("Partial", regulars), child)
    plan_so_far = _step(wider, wider, _in("PartialMerge", regulars), plan_so_far)
    unique = {value.canonical: key.attribute for value, key in zip(inputs, extra, strict=True)}
    distincts = [a.copy(call=map_inputs(a, lambda arg: unique.get(arg.canonical, arg))) for a in distincts]
    plan_so_far = _step(None, keys, _in("PartialMerge", regulars) + _in("Partial", distincts), plan_so_far)
    return _step(keys, keys, _in("Final", regulars + distincts), plan_so_far, columns)


def is_pandas_aggregate(expression: Expression) -> bool:
    return any(call.name == PANDAS_AGGREGATE for call in expression.collect(Call))


def _as_key(key: Expression) -> NamedExpression:
    return (
        named_like(key, normalized(key))
        if isinstance(key, Attribute)
        else Alias.new(normalized(key), str(key))
    )


def _with_buffer(aggregate: AggregateExpression) -> AggregateExpression:
    return aggregate.copy(
        buffer_ids=tuple(new_expr_id() for _ in aggregate.call.function.buffer(aggregate.call))
    )


def _in(mode: AggregateMode, aggregates: Sequence[AggregateExpression]) -> list[AggregateExpression]:
    """A FILTER belongs to the step that sees the rows."""
    return [a.copy(mode=mode, filter=a.filter if mode == "Partial" else None) for a in aggregates]


def _step(
    clustering: tuple[Attribute, ...] | None,
    grouping: Sequence[NamedExpression],
    aggregates: Sequence[AggregateExpression],
    child: SparkPlan,
    columns: Sequence[NamedExpression] | None = None,
) -> SparkPlan:
    """Without `columns`, it gives its keys and its buffers for the next step."""
    if columns is None:
        columns = [*attributes(grouping), *(slot for aggregate in aggregates for slot in aggregate.buffer)]
    fields = clustering, tuple(grouping), tuple(aggregates), tuple(columns), child
    if has_fixed_size_buffers(aggregates):
        return HashAggregateExec(*fields)
    if any(aggregate.call.function.object_buffer for aggregate in aggregates):
        return ObjectHashAggregateExec(*fields)
    return SortAggregateExec(*fields)
