"""A started stream. It has no thread of its own: its batches run when it starts and when the clock moves."""

from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from simulator.errors import Py4JJavaError, PySparkException, SparkException, StreamingQueryException
from simulator.plan.logical import LogicalPlan
from simulator.streaming.batches import Batch, batch_of, batches, sources_of
from simulator.streaming.checkpoint import Checkpoint
from simulator.streaming.relation import Offset
from simulator.streaming.sinks import Sink

if TYPE_CHECKING:
    from simulator.execution.application import Application
    from simulator.execution.session import Session


class Trigger(Struct, frozen=True):
    kind: Literal["AvailableNow", "Once", "ProcessingTime", "Continuous"] = "ProcessingTime"
    interval_ms: float = 0

    @property
    def is_endless(self) -> bool:
        return self.kind in ("ProcessingTime", "Continuous")


def streams_of(app: Application) -> list[StreamExecution]:
    return [timer for timer in app.clock.timers if isinstance(timer, StreamExecution)]


class StreamExecution:
    def __init__(
        self,
        session: Session,
        plan: LogicalPlan,
        sink: Sink,
        trigger: Trigger,
        checkpoint: Checkpoint,
        name: str | None,
    ) -> None:
        self.session, self.plan, self.sink, self.trigger = session, plan, sink, trigger
        self.checkpoint, self.name = checkpoint, name
        self.id, self.run_id = checkpoint.query_id, session.app.files.new_id()
        self.number, self.offsets, self._unfinished = checkpoint.recover()
        self.stopped = self.forgotten = False
        self.error: StreamingQueryException | None = None
        self.progress: list[dict[str, Any]] = []
        self._due_ms = self._until_ms = session.app.clock.now_ms
        self._idle = self._running = False

    @property
    def is_active(self) -> bool:
        return not (self.stopped or self.session.stopped)

    def due(self, until_ms: float) -> float | None:
        """For the clock: its next trigger. Once one has found nothing, so would the rest of that wait."""
        is_new_wait, self._until_ms = until_ms != self._until_ms, until_ms
        self._idle &= not is_new_wait
        return None if self._idle or self._running or not self.is_active else self._due_ms

    def fire(self) -> None:
        self.poll()

    def poll(self, *, drain: bool = False) -> None:
        """Run the batches that are due by now. To `drain` is to wait for every trigger that has work."""
        if self._running or not self.is_active:
            return
        self._running = True
        try:
            self._run_due(drain or not self.trigger.is_endless)
        except (PySparkException, Py4JJavaError) as cause:
            hint = cause.hint if isinstance(cause, PySparkException) else None
            message = f"The stream {self.name or self.id} ended with {type(cause).__name__}: {cause}"
            self.error = StreamingQueryException("STREAM_FAILED", message, hint=hint, sqlstate="XXKST")
            self.error.__cause__ = cause
        finally:
            self._running = False
        self.stopped |= self.error is not None or not self.trigger.is_endless

    def _run_due(self, drain: bool) -> None:
        clock, sources = self.session.app.clock, sources_of(self.plan)
        offsets = self.offsets or [Offset()] * len(sources)
        if len(offsets) != len(sources):
            raise SparkException(
                None, f"The checkpoint is of a query with {len(offsets)} sources, not {len(sources)}."
            )
        self.offsets = [source.begin(offset) for source, offset in zip(sources, offsets, strict=True)]
        if self._unfinished:
            self._run(batch_of(self.plan, self.offsets, self._unfinished))
            self._unfinished = None
        for batch in batches(self.plan, self.offsets, limited=self.trigger.kind != "Once"):
            if self.stopped or (self._due_ms > clock.now_ms and not drain):
                return
            clock.advance(max(0, self._due_ms - clock.now_ms))
            self._run(batch)
            self._due_ms += self.trigger.interval_ms
        self._idle = True
        if interval := self.trigger.interval_ms:  # The triggers since then have found nothing to do.
            self._due_ms += max(0, (clock.now_ms - self._due_ms) // interval + 1) * interval

    def _run(self, batch: Batch) -> None:
        started = self.session.app.clock.wall_time()
        self.checkpoint.begin(self.number, batch)
        self.sink(self.number, batch.plan)
        self.checkpoint.commit(self.number)
        # As in Spark, a batch that foreachBatch reads twice counts twice.
        sources = [
            {"description": str(source), "numInputRows": new.rows_read}
            for source, new in zip(sources_of(self.plan), batch.inputs, strict=True)
        ]
        self.progress.append(
            {
                "id": self.id,
                "runId": self.run_id,
                "name": self.name,
                "timestamp": started.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
                "batchId": self.number,
                "numInputRows": sum(new.rows_read for new in batch.inputs),
                "stateOperators": [],
                "sources": sources,
            }
        )
        self.number, self.offsets = self.number + 1, batch.offsets
