"""One run's world: the compute, its cluster, and the catalog and files that outlive sessions."""

import itertools
from collections.abc import Callable
from pathlib import Path

from simulator.catalog.catalog import Catalog
from simulator.catalog.store import FileStore
from simulator.cluster.clock import Clock
from simulator.cluster.cluster import Cluster
from simulator.compute.base import Compute
from simulator.compute.classic import Classic
from simulator.compute.serverless import Serverless
from simulator.execution.lineage import Lineage
from simulator.execution.outputs import Outputs
from simulator.execution.session import Session
from simulator.functions.xorshift import restart_seeds
from simulator.options import Mode, Options, current_limits
from simulator.pipelines.stores import StoredTables
from simulator.plan.expressions import restart_expr_ids
from simulator.plan.physical.base import restart_plan_ids
from simulator.trace.model import StorageEntry
from simulator.trace.recorder import Recorder

COMPUTES: dict[Mode, Callable[[Application, Cluster], Compute]] = {
    "classic": Classic,
    "serverless": Serverless,
}


class Application:
    def __init__(self, mode: Mode, options: Options, recorder: Recorder, scratch: Path) -> None:
        restart_expr_ids()
        restart_plan_ids()
        restart_seeds()
        current_limits.set(options.limits)
        self.mode, self.options, self.recorder = mode, options, recorder
        self.clock = Clock()
        self.files = FileStore(scratch, options)
        self.outputs = Outputs(self)
        self.lineage = Lineage(recorder)
        self.stored_tables = StoredTables(self)
        self.semantic_hashes: dict[object, int] = {}  # A number for each plan that has been asked for one.
        self.query_ids = itertools.count()
        self.computes: list[Compute] = []
        self.session = self.session_on_new_compute()
        self.catalog = Catalog(self)
        recorder.now_ms, recorder.storage = (lambda: self.clock.now_ms), self.storage
        recorder.run.executors = self.session.cluster.describe_executors()

    def session_on_new_compute(self) -> Session:
        # Jobs, stages and RDDs are numbered across clusters, so that an id means one thing in the trace.
        sibling = self.computes[0].cluster if self.computes else None
        cluster = Cluster(self.options, self.recorder, self.clock, self.files, sibling)
        self.computes.append(COMPUTES[self.mode](self, cluster))
        return Session(self, self.computes[-1])

    def storage(self) -> list[StorageEntry]:
        return [e for compute in self.computes for e in compute.storage()] + self.stored_tables.entries()
