"""Lost executors, deleted checkpoints and failing tasks."""

import pytest

from simulator.options import Limits
from simulator.trace import events

ORDERS = """
import shutil, tempfile
from pyspark import StorageLevel
spark.conf.set("spark.sql.adaptive.enabled", "false")
sc.setCheckpointDir(folder := tempfile.mkdtemp())
orders = spark.range(0, 1200, 1, 4).selectExpr("id % 24 customer_id").repartition(6, "customer_id")
"""


def shape(step):
    stages = [stage for job in step.jobs for stage in job.stages]
    return " ".join(f"({s.task_count})" if s.skipped else f"[{s.task_count}]" for s in stages)


def of_kind(step, kind):
    return [event for event in step.events if isinstance(event, kind)]


@pytest.mark.parametrize(
    ("kept", "stages", "recomputed"),
    [
        ("cache()", "[2] [6] [1]", 3),
        ("persist(StorageLevel.MEMORY_AND_DISK_2)", "(4) [6] [1]", 0),
        ("checkpoint()", "[6] [1]", 0),
        ("localCheckpoint(storageLevel=StorageLevel.MEMORY_AND_DISK_2)", "[6] [1]", 0),
    ],
)
def test_what_a_lost_executor_costs(simulate, kept, stages, recomputed):
    script = f"kept = orders.{kept}\nkept.count()\nlab.kill_executor(1)\nprint(kept.count())"
    step = simulate(ORDERS + script).steps[-1]
    assert (step.stdout, shape(step), len(of_kind(step, events.BlockMissed))) == (
        "1200\n",
        stages,
        recomputed,
    )


def test_an_uncached_frame_reruns_only_its_lost_map_tasks(simulate):
    script = "before = orders.collect()\nlab.kill_executor(0)\nprint(orders.collect() == before)"
    *_, loss, again = simulate(ORDERS + script).steps
    assert of_kind(loss, events.ExecutorLost)[0].map_outputs == 2
    assert (again.stdout, shape(again)) == ("True\n", "[2] [6]")


def test_a_local_checkpoint_cannot_be_rebuilt(simulate):
    step = simulate(ORDERS + "kept = orders.localCheckpoint()\nlab.kill_executor(1)\nkept.count()").steps[-1]
    assert (step.error.type, step.error.condition) == ("Py4JJavaError", "CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND")
    assert step.jobs[0].failed
    assert step.storage[0].blocks.count("lost") == 3


def test_a_deleted_checkpoint_fails_before_any_task_starts(simulate):
    step = simulate(ORDERS + "kept = orders.checkpoint()\nshutil.rmtree(folder)\nkept.count()").steps[-1]
    assert (step.error.type, step.error.condition) == ("Py4JJavaError", None)
    assert "part-00000" in step.error.message
    assert not any(stage.tasks for stage in step.jobs[0].stages)


def test_a_skipped_stage_says_what_made_it_unnecessary(simulate):
    script = "orders.collect()\norders.collect()\norders.cache()\norders.count()\norders.count()"
    first, reused, *_, cached = simulate(ORDERS + script).steps[-5:]
    assert reused.jobs[0].stages[0].reused_job == first.jobs[0].id
    assert cached.jobs[0].stages[0].covered_by == cached.storage[0].rdd


def test_tasks_before_a_failing_one_keep_their_blocks_and_their_counts(simulate):
    run = simulate(
        """
        seen = sc.accumulator(0)
        numbers = sc.parallelize(range(8), 8).map(lambda n: seen.add(1) or 1 // (5 - n)).cache()
        numbers.count()
        print(seen.value)
        """,
        keep_going=True,
    )
    failed, after = run.steps[-2:]
    assert failed.error.condition == "PYTHON_EXCEPTION"
    assert "ZeroDivisionError" in failed.error.message
    assert (failed.storage[0].cached_partitions, after.stdout) == (5, "5\n")


def test_a_lost_shuffle_is_rerun_when_the_cache_that_stood_for_it_is_evicted(simulate):
    run = simulate(
        """
        import random
        from pyspark import StorageLevel
        pairs = sc.parallelize(range(80), 4).map(lambda n: (n, random.Random(n).randbytes(1000)))
        parent = pairs.partitionBy(4).persist(StorageLevel.MEMORY_ONLY_2)
        parent.count()
        lab.kill_executor(1)
        print(parent.mapValues(lambda data: data[::-1]).cache().count())
        """,
        storage_memory=95_000,
    )
    step = run.steps[-1]
    assert (step.stdout, shape(step)) == ("80\n", "[2] [4]")
    assert not step.jobs[0].failed


@pytest.mark.parametrize(
    ("script", "limit"),
    [
        ("sc.parallelize([1], 10**9)", "partitions"),
        ("spark.range(9).repartition(10**6).count()", "partitions"),
        ("sc.range(10**12).count()", "collected_rows"),
        ("import itertools\nsc.range(1).flatMap(itertools.count).collect()", "collected_rows"),
    ],
)
def test_work_past_a_limit_is_refused(simulate, script, limit):
    error = simulate(script, limits=Limits(collected_rows=10_000)).steps[-1].error
    assert error.condition == "NOT_SIMULATED"
    assert f"`{limit}`" in error.message
