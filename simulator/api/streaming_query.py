"""The handle on a started stream, and `spark.streams`. Waiting moves the clock, and never blocks."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from simulator.api.arguments import refused
from simulator.errors import NotSimulated, StreamingQueryException
from simulator.streaming.query import StreamExecution, streams_of
from simulator.trace.model import Notice

if TYPE_CHECKING:
    from simulator.api.session import SparkSession
    from simulator.execution.session import Session


class StreamingQueryProgress(dict[str, Any]):
    def __missing__(self, key: str) -> Any:
        raise NotSimulated(f"`{key}` in a stream's progress")

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_"):
            raise AttributeError(key)
        return (
            json.dumps(self, indent=4 if key == "prettyJson" else None)
            if key in ("json", "prettyJson")
            else self[key]
        )


def _wait(session: Session, streams: Sequence[StreamExecution], seconds: float | None) -> bool:
    """Until one of the streams ends, and whether one did."""
    if all(stream.is_active for stream in streams):
        if seconds is None:
            for stream in streams_of(session.app):
                stream.poll(drain=True)
        else:
            session.app.clock.wait(1000 * seconds)
    ended = [stream for stream in streams if not stream.is_active]
    if ended and ended[-1].error:
        raise ended[-1].error
    if not ended and seconds is None:
        message = "Spark would wait here for ever. All that has arrived is handled, and the run goes on."
        session.recorder.notice(Notice("model", message))
    return bool(ended)


class StreamingQuery:
    def __init__(self, execution: StreamExecution) -> None:
        self._execution = execution
        self.id, self.runId, self.name = execution.id, execution.run_id, execution.name

    @property
    def isActive(self) -> bool:
        return self._execution.is_active

    def awaitTermination(self, timeout: float | None = None) -> bool | None:
        ended = _wait(self._execution.session, [self._execution], timeout)
        return None if timeout is None else ended

    def processAllAvailable(self) -> None:
        self._execution.poll(drain=True)
        if self._execution.error:
            raise self._execution.error

    def stop(self) -> None:
        self._execution.stopped = True

    def exception(self) -> StreamingQueryException | None:
        return self._execution.error

    @property
    def status(self) -> dict[str, Any]:
        message = "Waiting for data to arrive" if self.isActive else "Stopped"
        return {"message": message, "isDataAvailable": False, "isTriggerActive": False}

    @property
    def recentProgress(self) -> list[StreamingQueryProgress]:
        return [StreamingQueryProgress(progress) for progress in self._execution.progress[-100:]]

    @property
    def lastProgress(self) -> StreamingQueryProgress | None:
        return next(reversed(self.recentProgress), None)

    explain = refused("StreamingQuery.explain")


class StreamingQueryManager:
    def __init__(self, spark: SparkSession) -> None:
        self._session = spark._session

    @property
    def _streams(self) -> list[StreamExecution]:
        return [stream for stream in streams_of(self._session.app) if stream.session is self._session]

    @property
    def active(self) -> list[StreamingQuery]:
        return [StreamingQuery(stream) for stream in self._streams if stream.is_active]

    def get(self, id: str) -> StreamingQuery | None:
        return next((query for query in self.active if query.id == id), None)

    def awaitAnyTermination(self, timeout: float | None = None) -> bool | None:
        ended = _wait(self._session, [stream for stream in self._streams if not stream.forgotten], timeout)
        return None if timeout is None else ended

    def resetTerminated(self) -> None:
        for stream in self._streams:
            stream.forgotten = not stream.is_active

    addListener = removeListener = refused("a StreamingQueryListener")
