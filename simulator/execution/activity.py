"""What the operators of a query really did, read from its jobs."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from simulator.plan.compound import PythonUDF
from simulator.plan.expressions import Call, Expression
from simulator.plan.physical.base import SparkPlan
from simulator.plan.physical.exchange import ReusedExchangeExec
from simulator.plan.physical.scans import InMemoryTableScanExec, RDDScanExec, ReusedSubqueryExec
from simulator.trace.model import Job, Stage

_REPEATS = ("sampling", "checkpoint")


def inputs_of(operator: SparkPlan) -> list[SparkPlan]:
    """As the Spark UI draws them: under a cache's scan is the plan that fills the cache."""
    if isinstance(operator, InMemoryTableScanExec):
        return [operator.relation.cache.plan]
    if isinstance(operator, RDDScanExec) and operator.relation.origin:
        return [operator.relation.origin.value]
    return [*operator.children, *operator.wrapped, *(subquery.plan for subquery in operator.subqueries)]


def is_leaf(operator: SparkPlan) -> bool:
    return not (operator.children or operator.wrapped)


def is_reuse(operator: SparkPlan) -> bool:
    return isinstance(operator, ReusedExchangeExec | ReusedSubqueryExec)


def calls_in(expressions: Sequence[Expression]) -> list[Call | PythonUDF]:
    return [part for e in expressions for part in e.walk() if isinstance(part, Call | PythonUDF)]


class Activity:
    """Operators are keyed by their ids."""

    def __init__(self, plans: Sequence[SparkPlan], jobs: Sequence[Job]) -> None:
        self.operators: dict[int, SparkPlan] = {}
        waiting = list(plans)
        while waiting:
            if (operator := waiting.pop()).id not in self.operators:
                self.operators[operator.id] = operator
                waiting += inputs_of(operator)
        self.stages: dict[int, Stage] = {}  # The last that ran it or, if none did, was skipped with it.
        self.rows: dict[int, int] = {}  # Out of it.
        self.source_rows: dict[int, int] = {}  # Into a scan, whose parser may drop some.
        # A sampling job and a checkpoint job compute the same rows as another job, if there is one.
        self._count_jobs([job for job in jobs if job.purpose not in _REPEATS])
        self._count_jobs([job for job in jobs if job.purpose in _REPEATS])

    def _count_jobs(self, jobs: Sequence[Job]) -> None:
        """An operator that has its count already keeps it."""
        rows, source_rows = defaultdict[int, int](int), defaultdict[int, int](int)
        for job in jobs:
            for stage in job.stages:
                self._count(stage, rows, source_rows)
        self.rows, self.source_rows = {**rows, **self.rows}, {**source_rows, **self.source_rows}

    def _count(self, stage: Stage, rows: dict[int, int], source_rows: dict[int, int]) -> None:
        produced: dict[int, int] = {}  # An operator may make several RDDs, and the last is its output.
        for rdd in stage.rdds:
            if rdd.operator is not None:
                if not stage.skipped or rdd.operator not in self.stages:
                    self.stages[rdd.operator] = stage
                if rdd.rows is not None:
                    produced[rdd.operator] = rdd.rows
        sources = []
        for key, count in produced.items():
            rows[key] += count
            if (operator := self.operators.get(key)) and _reads_a_source(operator):
                sources.append(key)
        for key in sources:
            alone = len(sources) == 1
            source_rows[key] += sum(task.source_rows for task in stage.tasks) if alone else produced[key]

    def was_skipped(self, operator: SparkPlan) -> bool:
        return operator.id in self.stages and self.stages[operator.id].skipped

    @cached_property
    def ran(self) -> list[SparkPlan]:
        return [operator for key, operator in self.operators.items() if key in self.rows]

    @cached_property
    def names(self) -> str:
        return " ".join({operator.name for operator in self.ran})

    @cached_property
    def functions(self) -> dict[str, Stage]:
        return {call.name: self.stages[each.id] for each in self.ran for call in calls_in(each.expressions)}

    @cached_property
    def columns(self) -> set[int]:
        return {column.expr_id for operator in self.ran for column in operator.output}

    @cached_property
    def shares_work(self) -> bool:
        """Whether two parts of the plan read one exchange or subquery."""
        return any(map(is_reuse, self.operators.values()))


def _reads_a_source(operator: SparkPlan) -> bool:
    return is_leaf(operator) and operator.store is None and not is_reuse(operator)
