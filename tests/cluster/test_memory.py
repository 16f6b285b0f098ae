"""Blocks, budgets and eviction. The expected figures were measured on Spark 4.3.0."""

import pytest

from simulator.trace import events

# Each block is about 200,000 incompressible longs, 1.6 MB, and the executor has 10 MiB.
SETUP = """
from pyspark import StorageLevel
from pyspark.sql import functions as F
spark.conf.set("spark.sql.adaptive.enabled", "false")
def blocks(n, level, seed=0, rows=200_000):
    values = spark.range(seed, seed + n * rows, 1, n).select(F.xxhash64("id").alias("h"))
    return values.repartition(n, "h").persist(getattr(StorageLevel, level))
def read(frame):
    frame.agg(F.max("h")).collect()
"""
SIGNS = {"memory": "M", "disk": "d", "evicted": ".", "lost": "x", "empty": " "}


@pytest.fixture
def reads(simulate):
    def reads(script):
        run = simulate(SETUP + script, executors=1, storage_memory=10 << 20)
        assert not any(step.error for step in run.steps)
        return [step for step in run.steps if step.jobs]

    return reads


def held(step):
    return ["".join(SIGNS[state] for state in entry.blocks) for entry in step.storage]


def computed(step):
    return [event.block[1] for event in step.events if isinstance(event, events.BlockMissed)]


def shape(step):
    return [(stage.task_count, stage.skipped) for job in step.jobs for stage in job.stages]


def test_a_cache_that_overflows_ends_one_block_short_and_recomputes_what_is_missing(reads):
    steps = reads("a = blocks(8, 'MEMORY_ONLY')\nread(a)\nread(a)\nread(a)")
    assert [held(step) for step in steps] == [[".MMMMM.."], ["M.MMMM.."], [".MMMMM.."]]
    assert [computed(step) for step in steps[1:]] == [[0, 6, 7], [1, 6, 7]]
    assert shape(steps[1]) == [(8, True), (8, False), (1, False)]


@pytest.mark.parametrize("level", ["MEMORY_AND_DISK", "MEMORY_AND_DISK_DESER"])
def test_with_disk_nothing_is_recomputed(reads, level):
    first, second = reads(f"a = blocks(8, '{level}')\nread(a)\nread(a)")
    assert held(first) == ["dMMMMMdd"]
    assert first.storage[0].disk_bytes == pytest.approx(4_808_096, rel=0.01)
    assert computed(second) == []


def test_two_caches_push_each_other_out(reads):
    steps = reads("a, b = blocks(4, 'MEMORY_ONLY'), blocks(4, 'MEMORY_ONLY', 1)\nread(a)\nread(b)\nread(a)")
    assert [held(step) for step in steps[1:]] == [["...M", "MMMM"], ["MMMM", "...M"]]
    assert computed(steps[2]) == [0, 1, 2]


def test_two_caches_with_disk_spill_instead(reads):
    level = "MEMORY_AND_DISK_DESER"
    steps = reads(f"a, b = blocks(4, '{level}'), blocks(4, '{level}', 1)\nread(a)\nread(b)\nread(a)")
    assert held(steps[1]) == ["dddM", "MMMM"]
    assert computed(steps[2]) == []


def test_a_read_counts_as_a_use(reads):
    script = "a, b, c = (blocks(n, 'MEMORY_ONLY', i) for i, n in enumerate([2, 2, 3]))\n"
    steps = reads(script + "read(a)\nread(b)\nread(a)\nread(c)")
    assert held(steps[-1]) == ["MM", "..", "MMM"]


def test_a_block_that_never_fits_evicts_on_its_way(reads):
    script = "a, big = blocks(2, 'MEMORY_ONLY'), blocks(1, 'MEMORY_ONLY', 1, 1_600_000)\nread(a)\nread(big)"
    step = reads(script)[-1]
    assert held(step) == [".M", "."]
    [evicted] = [event for event in step.events if isinstance(event, events.BlockEvicted)]
    assert evicted.to_make_room_for == (step.storage[1].rdd, 0)


@pytest.mark.parametrize(
    ("column", "deserialized", "serialized"),
    [
        ("id", 102_880, 2_944),
        ("xxhash64(id)", 802_784, 803_912),
        ("id * 1.5d", 802_784, 423_584),
        ("cast(id % 24 as int)", 102_368, 2_929),
        ("id % 3 = 0", 15_008, 2_660),
        ("'TW'", 4_512, 2_596),
        ("concat('user_', id)", 1_393_400, 411_979),
        ("if(id % 2 = 1, null, id * 1000)", 602_912, 455_170),
    ],
)
def test_block_sizes_are_close_to_sparks(simulate, column, deserialized, serialized):
    run = simulate(f"""
        from pyspark import StorageLevel
        spark.range(0, 100_000, 1, 4).selectExpr("{column}").cache().count()
        spark.catalog.clearCache()
        spark.range(0, 100_000, 1, 4).selectExpr("{column}").persist(StorageLevel.DISK_ONLY).count()
    """)
    cached = next(step for step in run.steps if step.action == "count")
    assert cached.storage[0].memory_bytes == pytest.approx(deserialized, rel=0.03)
    assert run.steps[-1].storage[0].disk_bytes == pytest.approx(serialized, rel=0.1)


def test_a_local_checkpoint_keeps_rows_as_objects(simulate):
    run = simulate("spark.range(0, 100_000, 1, 4).localCheckpoint()")
    assert run.steps[-1].storage[0].memory_bytes == 7_600_064


def test_a_task_whose_input_was_just_evicted_computes_it_again_and_once(simulate):
    run = simulate(
        """
        import random
        calls = sc.accumulator(0)
        def noise(n):
            calls.add(1)
            return random.Random(n).randbytes(1000)
        parent = sc.parallelize(range(80), 4).map(noise).cache()
        parent.count()
        child = parent.map(lambda data: data[::-1]).cache()
        print(child.count(), calls.value)
        """,
        executors=1,
        storage_memory=95_000,
    )
    step = run.steps[-1]
    parent = step.storage[0].rdd
    misses = [e for e in step.events if isinstance(e, events.BlockMissed) and e.block[0] == parent]
    assert misses
    assert step.stdout == f"80 {80 + 20 * len(misses)}\n"
