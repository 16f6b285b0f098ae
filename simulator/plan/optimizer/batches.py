"""The rules, in the order in which they run."""

from collections.abc import Callable

from simulator.conf import SQLConf
from simulator.plan.compound import PythonUDF, Subquery
from simulator.plan.expressions import Call, Expression
from simulator.plan.logical import LogicalPlan
from simulator.plan.optimizer import (
    aggregates,
    aliases,
    constraints,
    distinct_aggregates,
    filters,
    finish_analysis,
    floating_point,
    folding,
    joins,
    limits,
    local_relations,
    merge_subqueries,
    projections,
    python_udfs,
    set_operations,
    sorts,
    subqueries,
    windows,
)
from simulator.plan.optimizer.rule import Batch, Observer, Rule, run_batches

_PRUNE = (projections.column_pruning, projections.remove_project_before_filter)
_LOCAL = (local_relations.convert_to_local_relation, local_relations.propagate_empty_relation)


class Optimizer:
    def __init__(
        self, conf: SQLConf, value_now: Callable[[Call], Expression | None], observer: Observer | None = None
    ) -> None:
        self.conf, self.value_now, self.observer = conf, value_now, observer

    def optimize(self, plan: LogicalPlan) -> LogicalPlan:
        plan = self._finish_analysis(plan)
        # Most queries have neither, and looking for them at every node of every batch would cost.
        found = {kind for node in plan.walk() for expression in node.computed for kind in expression.kinds}
        has_subqueries, has_udfs = Subquery in found, PythonUDF in found
        batches = self._batches(has_subqueries) + _last_batches(has_subqueries or has_udfs)
        return run_batches(batches, plan, self.observer)

    def _finish_analysis(self, plan: LogicalPlan) -> LogicalPlan:
        def in_subqueries(node: LogicalPlan) -> LogicalPlan:
            return subqueries.map_subqueries(node, lambda s: s.copy(plan=self._finish_analysis(s.plan)))

        rules = [
            finish_analysis.eliminate_subquery_aliases,
            finish_analysis.replace_expressions.given(value_now=self.value_now),
            Rule("finish_subqueries", in_subqueries),
        ]
        return run_batches([Batch("Finish analysis", rules, once=True)], plan, self.observer)

    def _optimize_subqueries(self, plan: LogicalPlan) -> LogicalPlan:
        def optimized(subquery: Subquery) -> Subquery:
            # The outer query reads the subquery's columns by their ids, so those must stay.
            batches = self._batches(has_subqueries=True, keep=subquery.plan.output_ids)
            result = run_batches(batches, subquery.plan)
            if subquery.kind == "scalar":  # The others join the outer plan, and are finished with it.
                result = run_batches(_last_batches(has_udfs_or_subqueries=True), result)
            return subquery.copy(plan=result)

        return subqueries.map_subqueries(plan, optimized)

    def _operator_rules(self, remove_aliases: Rule) -> list[Rule]:
        """The heart of the optimizer. One rule makes work for another, so they run until none has any."""
        threshold = self.conf.size("spark.sql.autoBroadcastJoinThreshold")
        return [
            # Move work towards the scans.
            projections.push_projection_down,
            joins.reorder_join,
            joins.eliminate_outer_join,
            filters.push_down_predicates,
            joins.push_down_left_semi_anti_join.given(broadcast_threshold=threshold),
            limits.limit_push_down,
            windows.limit_push_down_through_window,
            *_PRUNE,
            # Merge neighbours, and share their shuffles.
            sorts.collapse_repartition.given(default_partitions=self.conf.shuffle_partitions),
            projections.collapse_project,
            windows.collapse_window,
            limits.eliminate_limits,
            set_operations.combine_unions,
            windows.transpose_window,
            windows.eliminate_window_partitions,
            windows.pull_up_project_alias_through_window,
            # Work out what is known already, and drop what that makes needless.
            joins.optimize_join_condition,
            folding.constant_propagation,
            folding.foldable_propagation,
            folding.simplify_expressions,
            constraints.prune_filters,
            remove_aliases,
            aggregates.remove_redundant_aggregates,
            aggregates.collapse_grouped_sum_of_count,
            projections.remove_noop_operators,
        ]

    def _batches(self, has_subqueries: bool, keep: frozenset[int] = frozenset()) -> list[Batch]:
        remove_aliases = aliases.remove_redundant_aliases.given(keep=keep)
        operators = self._operator_rules(remove_aliases)
        decorrelate = [
            limits.eliminate_limits,  # While a subquery is no join yet, the most rows are easier to tell.
            subqueries.pull_up_correlated_predicates,
            Rule("optimize_subqueries", self._optimize_subqueries),
        ]
        grouping = [aggregates.pull_out_grouping_expressions, aggregates.eliminate_distinct]
        unions = [
            projections.remove_noop_operators,
            set_operations.combine_unions,
            set_operations.remove_noop_union,
        ]
        replace = [set_operations.replace_set_operation, set_operations.replace_distinct_with_aggregate]
        infer = [constraints.infer_filters_from_generate, constraints.infer_filters_from_constraints]
        to_joins = [subqueries.rewrite_predicate_subquery] if has_subqueries else []
        tidy = [
            filters.push_down_predicates,
            limits.limit_push_down,
            *_PRUNE,
            projections.collapse_project,
            remove_aliases,
            projections.remove_noop_operators,
        ]
        return [
            Batch("Subqueries", decorrelate if has_subqueries else [], once=True),
            Batch("Hints", [finish_analysis.eliminate_resolved_hint], once=True),
            Batch("Grouping", grouping, once=True),
            Batch("Union", unions, once=True),
            Batch("LocalRelation early", _LOCAL),
            Batch("Replace operators", replace),
            Batch("Aggregate", [aggregates.simplify_grouping]),
            Batch("Operators, before inferring filters", operators),
            Batch("Infer filters", infer, once=True),
            Batch("Operators, after inferring filters", operators),
            Batch("Extra predicates", [filters.push_extra_predicate_through_join], once=True),
            Batch("Push extra predicates", [filters.push_down_predicates, constraints.prune_filters]),
            Batch("Eliminate sorts", [sorts.eliminate_sorts], once=True),
            Batch("Decimals", [aggregates.decimal_aggregates], once=True),
            Batch("Distinct aggregates", [distinct_aggregates.rewrite_distinct_aggregates], once=True),
            Batch("LocalRelation", [*_LOCAL, sorts.optimize_one_row_plan]),
            Batch("Subqueries to joins", to_joins + tidy, once=True),
        ]


def _last_batches(has_udfs_or_subqueries: bool) -> list[Batch]:
    """These add operators that the earlier rules would not know how to move."""
    merge, extract = [], []
    if has_udfs_or_subqueries:
        merge = [merge_subqueries.merge_scalar_subqueries]
        extract = [
            python_udfs.extract_python_udf_from_join_condition,
            python_udfs.extract_python_udf_from_aggregate,
            python_udfs.extract_python_udfs,
        ]
    tidy = [
        *_PRUNE,
        limits.limit_push_down,
        filters.push_predicate_through_non_join,
        projections.push_projection_down,
        projections.remove_noop_operators,
    ]
    return [
        Batch("Floating-point keys", [floating_point.normalize_floating_numbers], once=True),
        Batch("Merge subqueries", merge, once=True),
        Batch("Extract Python UDFs", extract + tidy, once=True),
        Batch("Window group limit", [windows.infer_window_group_limit, limits.eliminate_limits], once=True),
    ]
