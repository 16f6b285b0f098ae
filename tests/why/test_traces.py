"""Reasons and findings need only the trace: saved, read from an event log, or very long."""

import time
from pathlib import Path

import pytest

from simulator.script.api import trace_of_log
from simulator.trace import codec
from simulator.trace.events import BlockHit, BlockMissed, BlockStored, StoreCreated
from simulator.trace.explain import annotate
from simulator.trace.model import VERSION, Frame, Job, Piece, PlanNode, Query, Run, Stage, Step, Task, Trace

LOGS = Path(__file__).parents[1] / "real/logs"


def test_a_saved_trace_is_explained_in_the_same_words(explained):
    run = explained("t = rows.distinct()\nt.count()\nt.cache().count()\nt.show()")
    assert run.findings
    assert annotate(codec.decode(codec.encode(Trace(VERSION, [run]))).runs[0]) == run


@pytest.mark.parametrize(
    "log", ["eventlog_v2_spark43_local", "eventlog_v2_spark43_cluster", "spark35_cluster.gz"]
)
def test_an_event_log_tells_of_hits_and_misses(log):
    (run,) = trace_of_log(str(LOGS / log)).runs
    reasons = [reason for step in run.steps for reason in step.reasons]
    assert {"hit", "miss", "skipped"} <= {reason.kind for reason in reasons}
    assert not any("line 0" in reason.text for reason in reasons)


def test_a_log_without_block_updates_claims_no_miss_for_a_cache():
    (run,) = trace_of_log(str(LOGS / "spark35_local.gz")).runs
    causes = [reason.cause for step in run.steps[:2] for reason in step.reasons if reason.kind != "skipped"]
    assert causes == ["not logged", "not logged"]


def long_run(steps):
    """Each step computes one DataFrame again, fills a cache of its own, and reads the one before."""
    run = Run("classic", frames=[Frame(0, "join", 1, name="joined")])
    for n in range(steps):
        tasks = [Task(p, shuffle_read_records=10) for p in range(100)]
        query = Query(
            n, PlanNode("Project"), pieces=[Piece(1, [0], rows=100, operations=["join"])], plan_size=3
        )
        events = [StoreCreated(n, "cache", line=n)]
        for p in range(100):
            events += [
                BlockMissed((n, p), 0),
                BlockStored((n, p), 0, "memory", 1, 1),
                BlockHit((n - 1, p), 0, "memory"),
            ]
        run.steps.append(
            Step(n, line=n, queries=[query], jobs=[Job(n, [Stage(n, False, 100, tasks)])], events=events)
        )
    return run


def test_the_time_is_linear_in_steps_and_tasks():
    def seconds(steps):
        run, start = long_run(steps), time.process_time()
        assert f"{steps:,} times" in " ".join(finding.title for finding in annotate(run).findings)
        return time.process_time() - start

    assert seconds(1000) < 25 * seconds(100)
