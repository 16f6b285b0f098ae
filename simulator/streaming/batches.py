"""Turns a streaming plan into batch plans over the files that are new. Spark: MicroBatchExecution."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import TYPE_CHECKING

from msgspec import Struct

from simulator.catalog.delta import DataFile
from simulator.catalog.relation import FileRelation
from simulator.errors import AnalysisException, NotSimulated
from simulator.plan import logical
from simulator.plan.logical import LogicalPlan
from simulator.plan.relations import LogicalRelation
from simulator.streaming.relation import EventTimeWatermark, Offset, Source, StreamingRelation, is_streaming

if TYPE_CHECKING:
    from simulator.execution.session import Session


class Batch(Struct):
    plan: LogicalPlan
    inputs: list[FileRelation]  # One for each source, like the offsets.
    offsets: list[Offset]  # Once it is done.


def sources_of(plan: LogicalPlan) -> list[Source]:
    return list(dict.fromkeys(leaf.source for leaf in plan.collect(StreamingRelation)))


def batch_of(plan: LogicalPlan, offsets: list[Offset], files: list[list[DataFile]]) -> Batch:
    inputs = {
        source: source.relation.only(new, object())
        for source, new in zip(sources_of(plan), files, strict=True)
    }

    def as_batch(node: LogicalPlan) -> LogicalPlan:
        if isinstance(node, StreamingRelation):
            return LogicalRelation(node.output, inputs[node.source])
        return node.child if isinstance(node, EventTimeWatermark) else node

    after = [old.after(new) for old, new in zip(offsets, files, strict=True)]
    return Batch(plan.transform_up(as_batch), list(inputs.values()), after)


def batches(plan: LogicalPlan, offsets: list[Offset], *, limited: bool) -> Iterator[Batch]:
    """All that has arrived since the offsets, which `Source.begin` has seen."""
    arrived = [
        source.batches(old, limited=limited) for source, old in zip(sources_of(plan), offsets, strict=True)
    ]
    for files in zip_longest(*arrived):
        batch = batch_of(plan, offsets, [new or [] for new in files])
        offsets = batch.offsets
        yield batch


def new_rows(
    session: Session, plan: LogicalPlan, offsets: Mapping[str, Offset]
) -> tuple[LogicalPlan | None, dict[str, Offset]]:
    """For a streaming table: one batch of all that is new, or None, and the offsets to pass next time."""
    check_supported(plan, "append")
    sources = sources_of(plan)
    names = [f"{number} {source}" for number, source in enumerate(sources)]
    begun = [source.begin(offsets.get(name, Offset())) for name, source in zip(names, sources, strict=True)]
    batch = next(batches(plan, begun, limited=False), None)
    return batch.plan if batch else None, dict(zip(names, batch.offsets if batch else begun, strict=True))


def check_supported(plan: LogicalPlan, output_mode: str) -> None:
    """What Spark refuses on a stream, and then what we do. Spark: UnsupportedOperationChecker."""
    nodes = [node for node in plan.walk() if is_streaming(node)]
    aggregates = any(isinstance(node, logical.Aggregate | logical.Distinct) for node in nodes)
    needs_watermark = aggregates and output_mode == "append" and not plan.contains(EventTimeWatermark)
    if needs_watermark or (output_mode == "complete" and not aggregates):
        problem = "an aggregate with no watermark" if aggregates else "a query with no aggregate"
        message = f"The output mode {output_mode} does not work for {problem}."
        raise AnalysisException("STREAMING_OUTPUT_MODE.UNSUPPORTED_OPERATION", message, sqlstate="42KDE")
    for node in nodes:
        match node:
            case logical.Window():
                message = "A window function cannot run on a stream. Use it inside foreachBatch."
                raise AnalysisException(
                    "NON_TIME_WINDOW_NOT_SUPPORTED_IN_STREAMING", message, sqlstate="42KDE"
                )
            case logical.Sort() if output_mode != "complete":
                raise _not_on_a_stream("A sort")
            case logical.SetOperation() | logical.Sample() | logical.Offset():
                raise _not_on_a_stream(node.name)
            case logical.Union() if not all(map(is_streaming, node.inputs)):
                raise _not_on_a_stream("A union with a batch DataFrame")
            case logical.Join() if not all(map(is_streaming, node.children)):
                keeps_static = (
                    ("RightOuter",) if is_streaming(node.left) else ("LeftOuter", "LeftSemi", "LeftAnti")
                )
                if node.how in ("FullOuter", *keeps_static):
                    raise _not_on_a_stream(f"A {node.how} join that keeps rows of the static side")
    for node in nodes:
        keeps_state = isinstance(
            node, logical.Aggregate | logical.Distinct | logical.Deduplicate | logical.GlobalLimit
        )
        if keeps_state or (isinstance(node, logical.Join) and all(map(is_streaming, node.children))):
            hint = "Inside foreachBatch, each batch is an ordinary DataFrame."
            raise NotSimulated(f"a streaming {node.name}, which keeps state between batches", hint)


def _not_on_a_stream(what: str) -> AnalysisException:
    return AnalysisException(
        "_LEGACY_ERROR_TEMP_3102", f"{what} cannot run on a stream. Use it inside foreachBatch."
    )
