"""Where a stream's batches go. A sink takes a batch's number and its analyzed plan."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING

import polars as pl

from simulator.catalog import delta_writing
from simulator.catalog.listing import SINK_LOG
from simulator.catalog.store import qualified
from simulator.catalog.write_job import Destination, Write, run_into
from simulator.plan.logical import LogicalPlan
from simulator.plan.relations import LocalRelation, LocalRows, output_of
from simulator.plan.rows import PARTITION, no_rows, positional
from simulator.plan.unresolved import AnalysisBarrier, Deferred

if TYPE_CHECKING:
    from simulator.execution.session import Session

type Sink = Callable[[int, LogicalPlan], None]

V2_WRITE = "WriteToDataSourceV2"


def file_sink(session: Session, to: Destination) -> Sink:
    def add_to_delta(number: int, batch: LogicalPlan) -> None:
        delta_writing.write(session, batch, to, overwrite=False, operation="STREAMING UPDATE")

    def add_files(number: int, batch: LogicalPlan) -> None:
        # The folder remembers batch numbers, so a stream with a new checkpoint loses its first batches.
        entry = f"{to.location}/{SINK_LOG}/{number}"
        if session.app.files.exists(entry):
            return
        write = Write(session, batch, to, "stream")
        write.run()
        files = write.save_files()
        lines = [
            json.dumps({"path": qualified(f.path), "size": f.status.size}, separators=(",", ":"))
            for f in files
        ]
        write.save_file(entry, "\n".join(["v1", *lines]).encode())
        write.finish()

    return add_to_delta if to.format == "delta" else add_files


def memory_sink(session: Session, plan: LogicalPlan, view: str) -> Sink:
    """The rows are kept on the driver, behind a temporary view."""
    frames = [positional(no_rows(plan.output), plan.output)]

    def so_far() -> LogicalPlan:
        return AnalysisBarrier(
            LocalRelation(output_of(plan.schema), LocalRows(pl.concat(frames).drop(PARTITION)), fixed=False)
        )

    session.catalog.create_temp_view(view, Deferred("memory", so_far), replace=True)

    def keep(_: int, batch: LogicalPlan) -> None:
        frames.append(run_into(session, batch, V2_WRITE))

    return keep
