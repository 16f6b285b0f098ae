"""Which of the script's DataFrames and views a query had to compute, and which it found stored.

The script knows the analyzed plan, and tasks run the physical one. The two meet at their leaves.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from simulator.execution.activity import Activity, calls_in, is_leaf, is_reuse
from simulator.plan import expressions
from simulator.plan import logical as op
from simulator.plan.analyzer.notes import notes
from simulator.plan.compound import PythonUDF
from simulator.plan.expressions import Alias
from simulator.plan.physical.base import SparkPlan
from simulator.plan.physical.files import FileSourceScanExec
from simulator.plan.physical.scans import LocalTableScanExec
from simulator.plan.relations import InMemoryRelation, LocalRelation, LogicalRDD, SnapshotRelation
from simulator.plan.tree import identity, remembered
from simulator.trace.model import Call, FrameUse, How, Piece

if TYPE_CHECKING:
    from simulator.execution.application import Application
    from simulator.execution.query_execution import QueryExecution

# A logical operator, what to call it, and a part of the physical operator's name that shows that it ran.
_OPERATIONS: dict[type, tuple[str, str]] = {
    op.Join: ("join", "Join"),
    op.Intersect: ("intersect", "Join"),
    op.Except: ("except", "Aggregate"),
    op.Aggregate: ("aggregation", "Aggregate"),
    op.Distinct: ("distinct", "Aggregate"),
    op.Deduplicate: ("distinct", "Aggregate"),
    op.Window: ("window", "Window"),
    op.Sort: ("sort", "Sort"),
    op.Repartition: ("repartition", "Exchange"),
    op.RepartitionByExpression: ("repartition", "Exchange"),
    op.RebalancePartitions: ("repartition", "Exchange"),
    op.Filter: ("row by row", ""),
    op.Generate: ("row by row", ""),
    op.Sample: ("row by row", ""),
}
_CLOCKS = ("current_timestamp", "localtimestamp")  # Fixed within a query, and new in the next.
_ABOUT_THE_TASK = ("spark_partition_id", "input_file_name")


class Outcome(Struct):
    """What the query did about one node."""

    how: How | None  # None if the optimizer dropped it.
    store: int | None = None
    reads: dict[int, SparkPlan] = {}  # The scans under it that ran, by id.
    operations: dict[str, None] = {}
    inputs: list[int] = []  # The nearest pieces, at it or under it.
    calls: list[Call] = []  # Since those pieces.


class Pieces:
    def __init__(
        self, executions: Sequence[QueryExecution], activity: Activity, filled: Collection[int]
    ) -> None:
        """`filled` has the stores for which tasks computed a block."""
        self.activity, self.filled, self.app = activity, filled, executions[0].session.app
        self.uses: dict[tuple[int, str], FrameUse] = {}
        self.pieces: dict[int, Piece] = {}
        self._done: dict[tuple[int, int], Outcome] = {}
        self._scans: dict[tuple[str, int], SparkPlan] = {}
        for operator in filter(is_leaf, activity.operators.values()):
            for key in _scan_keys(operator):
                known = self._scans.get(key)
                if known is None or activity.rows.get(operator.id, -1) > activity.rows.get(known.id, -1):
                    self._scans[key] = operator
        roots = [self._visit(each.analyzed, each.with_cached_data, None) for each in executions]
        self._count_uses([work for root in roots for work in root.inputs])

    def _count_uses(self, roots: list[int]) -> None:
        """A plan that has a DataFrame in two places computes it twice, unless they share an exchange."""
        times = Counter(roots)
        for work, piece in reversed(self.pieces.items()):
            piece.times = 1 if self.activity.shares_work or piece.cached else max(times[work], 1)
            for below in piece.inputs:
                times[below] += piece.times

    def _visit(self, plan: op.LogicalPlan, used: op.LogicalPlan, fills: int | None) -> Outcome:
        """`used` is the same node after the cache lookup."""
        if (key := (identity(plan), identity(used))) not in self._done:
            if isinstance(used, op.ResolvedHint) and not isinstance(plan, op.ResolvedHint):
                used = used.child  # A hint that was kept over a cache.
            outcome = self._outcome(plan, used, fills)
            frames = list(notes(plan).datasets)
            if how := outcome.how:
                self.uses |= {(frame, how): FrameUse(frame, how, outcome.store) for frame in frames}
            is_cached = isinstance(used, InMemoryRelation)
            if outcome.how == "computed" and (frames or is_cached or isinstance(plan, op.View)):
                outcome = self._add_piece(plan, outcome, fills)
                if isinstance(used, InMemoryRelation) and used.cache.id in self.filled:
                    piece = self.pieces[outcome.inputs[0]]
                    piece.fills, piece.cached = used.cache.id, True
                    # What is built on it starts from the cache, even while that is being filled.
                    outcome = replace(
                        outcome, operations={}, reads=self._read(("store", used.cache.id)).reads
                    )
            self._done[key] = outcome
        return self._done[key]

    def _outcome(self, plan: op.LogicalPlan, used: op.LogicalPlan, fills: int | None) -> Outcome:
        match used:
            case InMemoryRelation(cache=cache) if cache.id in self.filled:
                return self._visit(cache.execution.analyzed, cache.execution.with_cached_data, cache.id)
            case InMemoryRelation(cache=cache) if cache.id not in cache.session.cluster.stores:
                # The plan has outlived its cache, and runs what was under it.
                return self._visit(cache.execution.analyzed, cache.execution.with_cached_data, fills)
            case InMemoryRelation(cache=cache):
                outcome = self._read(("store", cache.id), "cache")
                for frame in notes(cache.execution.analyzed).datasets if outcome.store is not None else ():
                    self.uses[frame, "cache"] = FrameUse(frame, "cache", cache.id)
                return outcome
            case SnapshotRelation(snapshot=snapshot):
                return self._read(("store", snapshot.id), "snapshot")
            case LogicalRDD(rdd=rdd) if rdd.checkpoint_data:
                return self._read(("store", rdd.id), "checkpoint")
            case LocalRelation():
                return self._read(self._local_scan(used))
            case op.Relation():
                return self._read(("column", used.output[0].expr_id if used.output else -1))
        pairs = [*zip(plan.children, used.children, strict=True)]
        pairs += [(a.plan, b.plan) for a, b in zip(plan.subqueries, used.subqueries, strict=True)]
        below = [self._visit(mine, theirs, fills) for mine, theirs in pairs]
        if isinstance(plan, op.Wrapper):
            return below[0]
        outcome = Outcome(next(filter(None, (each.how for each in below)), None))
        for each in below:
            outcome.reads |= each.reads
            outcome.operations |= each.operations
            outcome.inputs += each.inputs
            outcome.calls += each.calls
        if outcome.reads:
            outcome.how = "computed"
            outcome.calls = [*dict.fromkeys([*outcome.calls, *self._calls(plan)])]
            outcome.operations |= dict.fromkeys(self._operations(plan, outcome.calls))
        return outcome

    def _local_scan(self, leaf: LocalRelation) -> tuple[str, int]:
        """The optimizer computes a projection of local rows itself, and the scan then has other columns."""
        local = {key: scan for key, scan in self._scans.items() if isinstance(scan, LocalTableScanExec)}
        if len({scan.id for scan in local.values()}) == 1:
            return next(iter(local))
        return next((key for key in local if not local[key].output_ids.isdisjoint(leaf.output_ids)), ("", 0))

    def _read(self, key: tuple[str, int], how: How = "computed") -> Outcome:
        scan = self._scans.get(key)
        if scan is None or scan.id not in self.activity.rows:
            return Outcome("shuffle files" if scan and self.activity.was_skipped(scan) else None)
        outcome = Outcome(how, scan.store, {scan.id: scan})
        if isinstance(scan, FileSourceScanExec) and not scan.columnar:
            outcome.operations[f"{scan.relation.format_name} scan"] = None
        return outcome

    def _calls(self, plan: op.LogicalPlan) -> Iterator[Call]:
        for column, call in _notable_calls(plan):
            stage = self.activity.functions.get(call.name)
            # The optimizer has put a constant in the place of a clock.
            ran = bool(stage or (column and column.expr_id in self.activity.columns))
            name, tasks = column.name if column else "", len(stage.tasks) if stage else 0
            if isinstance(call, PythonUDF):
                yield Call(call.name, name, True, call.is_deterministic, ran, None, tasks)
            else:
                seed = call.detail if isinstance(call.detail, int) else None
                yield Call(call.name, name, False, False, ran, seed, tasks)

    def _operations(self, plan: op.LogicalPlan, calls: list[Call]) -> Iterator[str]:
        if isinstance(plan, op.Project):
            if any(isinstance(column, Alias) and column.child.children for column in plan.columns):
                yield "row by row"
        elif type(plan) in _OPERATIONS and getattr(plan, "shuffle", True):
            word, physical = _OPERATIONS[type(plan)]
            if physical in self.activity.names:
                yield word
        yield from (f"UDF `{call.name}`" for call in calls if call.udf and call.ran)

    def _add_piece(self, plan: op.LogicalPlan, outcome: Outcome, fills: int | None) -> Outcome:
        work, activity = self._work(plan), self.activity
        if work not in self.pieces:
            scans = outcome.reads.values()
            files = frozenset(s.selected_files for s in scans if isinstance(s, FileSourceScanExec))
            sources = {scan.id for scan in scans if store_of(scan, self.app) is None}
            source_rows = sum(activity.source_rows.get(key, 0) for key in sources)
            self.pieces[work] = Piece(
                work,
                inputs=outcome.inputs,
                rows=source_rows + sum(activity.rows[key] for key in outcome.reads.keys() - sources),
                source_rows=source_rows,
                data=self.app.lineage.number(files) if files else 0,
                operations=list(outcome.operations),
                calls=outcome.calls,
                fills=fills,
            )
        piece = self.pieces[work]
        piece.frames += [frame for frame in notes(plan).datasets if frame not in piece.frames]
        if isinstance(plan, op.View):
            piece.view = plan.identifier[-1]
        return replace(outcome, inputs=[work], calls=[])

    def _work(self, plan: op.LogicalPlan) -> int:
        while isinstance(plan, op.Wrapper):
            plan = plan.child
        # Each analysis may pick a new seed, so a random DataFrame is only known by its id.
        frames = () if plan.deterministic else notes(plan).datasets
        return self.app.lineage.number(("frame", min(frames)) if frames else plan.canonical)


@remembered
def _notable_calls(plan: op.LogicalPlan) -> list[tuple[Alias | None, expressions.Call | PythonUDF]]:
    """The UDFs, and the functions that give another value each time, with the columns that they are in."""
    return [
        (expression if isinstance(expression, Alias) else None, call)
        for expression in plan.computed
        if expression.children or not expression.deterministic
        for call in calls_in([expression])
        if isinstance(call, PythonUDF)
        or call.name in _CLOCKS
        or not (call.function.deterministic or call.name in _ABOUT_THE_TASK)
    ]


def store_of(operator: SparkPlan, app: Application) -> int | None:
    """A table may be a store too, such as a materialized view."""
    if isinstance(operator, FileSourceScanExec):
        return app.stored_tables.id_of(operator.relation)
    return operator.store


def _scan_keys(scan: SparkPlan) -> list[tuple[str, int]]:
    """How the analyzed plan knows a scan: by its store, or by its first column."""
    if scan.store is not None:
        return [("store", scan.store)]
    leaves = scan.tags.logical.collect(op.Relation) if scan.tags.logical else []
    if is_reuse(scan):
        return []
    return [("column", leaf.output[0].expr_id if leaf.output else -1) for leaf in leaves]
