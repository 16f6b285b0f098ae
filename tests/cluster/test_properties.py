"""What must hold for any script, whatever the budget, the storage levels and the executors that are lost."""

import random
from collections import Counter
from itertools import pairwise

import pytest

from simulator.trace import events

LEVELS = [
    "MEMORY_ONLY",
    "MEMORY_ONLY_2",
    "MEMORY_AND_DISK",
    "MEMORY_AND_DISK_DESER",
    "DISK_ONLY",
    "DISK_ONLY_2",
]
STEPS = [
    "{0}.repartition({n}, 'k')",
    "{0}.repartition({n})",
    "{0}.coalesce({n})",
    "{0}.orderBy('v')",
    "{0}.where('v % 3 != 0')",
    "{0}.selectExpr('k', 'xxhash64(v) v')",
    "{0}.union({1})",
    "{0}.join({1}.groupBy('k').agg({{'v': 'max'}}), 'k').select('k', 'v')",
]
SHOW = "print({0}.selectExpr('count(*)', 'sum(k)', 'sum(hash(k, v))').collect())"


def scripts(seed):
    """A random script that keeps nothing, and the same with caches, checkpoints and lost executors."""
    dice = random.Random(seed)
    plain = [
        "import tempfile; from pyspark import StorageLevel; sc.setCheckpointDir(tempfile.mkdtemp())",
        f"spark.conf.set('spark.sql.adaptive.enabled', {dice.random() < 0.5})",
        "spark.conf.set('spark.sql.shuffle.partitions', 5)",
        "f0 = spark.range(0, 3000, 1, 4).selectExpr('id % 50 k', 'xxhash64(id) v')",
    ]
    troubled = list(plain)
    for new in range(1, 6):
        step = dice.choice(STEPS).format(f"f{new - 1}", f"f{dice.randrange(new)}", n=dice.randint(1, 7))
        keeps = [f".persist(StorageLevel.{level})" for level in LEVELS]
        keep = dice.choice([*keeps, "", ".checkpoint(False)", ".localCheckpoint(False)"])
        shows = [SHOW.format(f"f{number}") for number in (new, dice.randint(0, new))]
        loss = f"lab.kill_executor({dice.randrange(2)})" if dice.random() < 0.3 else "pass"
        plain += [f"f{new} = {step}", *shows]
        troubled += [f"f{new} = {step}{keep}", shows[0], loss, shows[1]]
    options = {"storage_memory": dice.choice([0, 10_000, 40_000, 150_000]), "cores": dice.randint(1, 2)}
    return "\n".join(plain), "\n".join(troubled), options | {"executors": dice.randint(2, 3)}


def printed(run):
    return "".join(step.stdout for step in run.steps)


def check_budgets(run):
    in_memory = {}
    for step in run.steps:
        for event in step.events:
            match event:
                case events.BlockStored(place="memory"):
                    assert (event.block, event.executor) not in in_memory
                    in_memory[event.block, event.executor] = event.size
                    used = sum(size for (_, holder), size in in_memory.items() if holder == event.executor)
                    assert used <= run.executors[event.executor].memory
                case events.BlockHit(place="memory"):
                    assert (event.block, event.executor) in in_memory
                case events.BlockEvicted():
                    del in_memory[event.block, event.executor]
                case events.BlockRemoved():
                    in_memory.pop((event.block, event.executor), None)
        assert sum(entry.memory_bytes for entry in step.storage) == sum(in_memory.values())


def check_slots(run):
    stages = [stage for step in run.steps for job in step.jobs for stage in job.stages]
    turns = sorted((t.executor, t.slot, t.start_ms, t.end_ms) for stage in stages for t in stage.tasks)
    for earlier, later in pairwise(turns):
        assert earlier[:2] != later[:2] or earlier[2] < earlier[3] <= later[2]


@pytest.mark.parametrize("seed", range(12))
def test_trouble_changes_the_work_and_never_the_rows(simulate, seed):
    plain, troubled, options = scripts(seed)
    expected, run = printed(simulate(plain)), simulate(troubled, **options)
    if error := run.steps[-1].error:
        assert error.condition == "CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND"
        assert expected.startswith(printed(run))
    else:
        assert printed(run) == expected
    check_budgets(run)
    check_slots(run)


def test_the_same_script_gives_the_same_trace(simulate):
    _, troubled, options = scripts(1)
    assert simulate(troubled, **options) == simulate(troubled, **options)


@pytest.mark.parametrize("adaptive", [True, False])
@pytest.mark.parametrize("step", STEPS[:4])
def test_a_full_scan_reads_every_shuffle_record_that_was_written(simulate, step, adaptive):
    script = f"""
        spark.conf.set('spark.sql.adaptive.enabled', {adaptive})
        rows = spark.range(0, 3000, 1, 4).selectExpr('id % 50 k', 'xxhash64(id) v')
        {step.format("rows", n=3)}.groupBy('k').agg({{'v': 'first'}}).collect()
    """
    totals = Counter()
    for job in simulate(script).steps[-1].jobs:
        for stage in job.stages:
            totals["read"] += sum(task.shuffle_read_records for task in stage.tasks)
            totals["written"] += sum(task.shuffle_write_records for task in stage.tasks)
            totals["flows"] += sum(stage.shuffle.partition_rows) if stage.shuffle else 0
    assert totals["read"] == totals["written"] == totals["flows"] > 0
