"""The reader of event logs, on logs that `logs/job.py` left on Apache Spark 4.3 and 3.5."""

import gzip
import json
import random
from collections import Counter
from compression import zstd
from pathlib import Path

import pytest

from simulator.errors import UsageError
from simulator.real.facts import job_shape
from simulator.real.log_files import log_lines
from simulator.real.replay import read_log
from simulator.trace import codec
from simulator.trace.events import BlockEvicted
from simulator.trace.model import VERSION, Trace

LOGS = Path(__file__).parent / "logs"
LOCAL_43, CLUSTER_43 = LOGS / "eventlog_v2_spark43_local", LOGS / "eventlog_v2_spark43_cluster"
LOCAL_35, CLUSTER_35 = LOGS / "spark35_local.gz", LOGS / "spark35_cluster.gz"
every_log = pytest.mark.parametrize(
    "log", [LOCAL_43, CLUSTER_43, LOCAL_35, CLUSTER_35], ids=lambda log: log.name
)
LINES = list(log_lines(CLUSTER_43))
TEXT = b"".join(LINES)


def happened(step):
    return Counter(type(event).__name__ for event in step.events)


def nodes(node):
    return [node, *(each for child in node.children for each in nodes(child))]


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "log").write_bytes(content)
        return read_log(tmp_path / "log")

    return read


@every_log
def test_jobs_stages_and_records(log):
    run = read_log(log)
    count, grouped = run.steps[:2]
    assert (run.script, run.measured, run.ended) == ("docks", True, "finished")
    assert (count.action, grouped.action) == ("count", "collect")
    assert job_shape(count.jobs[0]) == "4"
    assert [task.shuffle_write_records for task in count.jobs[0].stages[0].tasks] == [300] * 4
    assert sum(task.shuffle_read_records for task in count.jobs[1].stages[-1].tasks) == 1200
    assert count.jobs[1].stages[0].reused_job == 0
    assert [job_shape(job) for job in grouped.jobs] == ["6 (4)"]
    assert [n.rows for n in nodes(grouped.queries[0].plan) if n.name == "InMemoryTableScan"] == [1200]


@every_log
def test_failed_job(log):
    [step] = [step for step in read_log(log).steps if step.error]
    assert step.jobs[0].failed
    assert "is not true" in step.error.message
    assert step.error.condition == ("USER_RAISED_EXCEPTION" if "43" in log.name else None)


@pytest.mark.parametrize("log", [CLUSTER_43, CLUSTER_35], ids=lambda log: log.name)
def test_lost_executor_takes_its_blocks_and_only_they_are_rebuilt(log):
    run = read_log(log)
    _, grouped, loss, recount, _, unpersist = run.steps
    assert [executor.id for executor in run.executors] == [0, 1]
    assert happened(grouped) == {"BlockHit": 6}
    assert grouped.jobs[0].stages[0].covered_by == grouped.storage[0].rdd
    lost = loss.storage[0].blocks.count("lost")
    assert happened(loss) == {"ExecutorLost": 1, "BlockRemoved": lost}
    assert (happened(recount)["BlockMissed"], recount.storage[0].cached_partitions) == (lost, 6)
    assert unpersist.storage == []


def test_rows_of_a_cached_plan_are_those_of_this_query():
    recount = read_log(CLUSTER_43).steps[3]
    assert [node.rows for node in nodes(recount.queries[0].plan) if node.name == "Range"] == [300]


def test_eviction_names_the_block_that_took_its_place(read):
    at = max(at for at, line in enumerate(LINES) if b'"Block ID":"rdd_' in line)
    dropped = json.loads(LINES[at])
    dropped["Block Updated Info"]["Storage Level"] |= {"Use Memory": False, "Use Disk": True}
    other = LINES[at].replace(dropped["Block Updated Info"]["Block ID"].encode(), b"rdd_6_9")
    run = read(b"".join([*LINES[: at + 1], json.dumps(dropped).encode() + b"\n", other]))
    [evicted] = [event for event in run.steps[-1].events if isinstance(event, BlockEvicted)]
    assert (evicted.to_disk, evicted.to_make_room_for) == (True, (6, 9))
    assert run.steps[-1].storage[0].blocks[evicted.block[1]] == "disk"


def test_log_without_block_updates_says_which_setting_adds_them():
    assert "spark.eventLog.logBlockUpdates.enabled" in read_log(LOCAL_35).notices[0].message
    assert read_log(LOCAL_43).notices == []


@every_log
def test_no_secret_reaches_the_trace(log):
    assert b"planted-secret" in b"".join(log_lines(log))
    assert b"planted-secret" not in codec.encode(Trace(VERSION, [read_log(log)]))


@pytest.mark.parametrize("quote", [b"s3a://id:hush@bucket/x", b"jdbc:x;password=hush;", b"/c?sv=1&sig=hush"])
def test_secret_that_a_plan_quotes_is_hidden(read, quote):
    encoded = codec.encode(Trace(VERSION, [read(TEXT.replace(b"step=1", quote))]))
    assert b"(hidden)" in encoded
    assert b"hush" not in encoded


@pytest.mark.parametrize(
    "form",
    [bytes, gzip.compress, zstd.compress, lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")],
    ids=["plain", "gzip", "zstd", "saved on Windows"],
)
def test_every_form_gives_the_same_run(read, form):
    assert read(form(TEXT)) == read_log(CLUSTER_43)


def test_parts_of_a_rolling_log_are_read_in_numeric_order(tmp_path):
    size = len(LINES) // 11 + 1
    for part in range(11):
        (tmp_path / f"events_{part + 1}_app").write_bytes(b"".join(LINES[part * size :][:size]))
    shares = []
    assert read_log(tmp_path, shares.append) == read_log(CLUSTER_43)
    assert shares == sorted(shares)
    assert 0.9 < shares[-1] <= 1


@pytest.mark.parametrize("form", [bytes, gzip.compress, zstd.compress])
def test_log_that_is_still_being_written(read, form):
    content = form(TEXT)
    run = read(content[: len(content) * 2 // 3])
    assert run.ended == "running"
    assert run.steps[0].jobs[0] == read_log(CLUSTER_43).steps[0].jobs[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"LZ4Block\x25", "compressed with lz4"),
        (b"\x82SNAPPY\0", "compressed with snappy"),
        (b"", "not a Spark event log"),
        (b"27/01/05 INFO SparkContext: Running Spark\n", "not a Spark event log"),
        (gzip.compress(b"id,name\n"), "not a Spark event log"),
        (b"\x28\xb5\x2f\xfd" + b"\xff" * 50, "Cannot read"),
        (b"".join([*LINES[:9], b"oops\n", *LINES[9:]]), "damaged at line 10"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(read, content, message):
    with pytest.raises(UsageError, match=message):
        read(content)


def damaged(rng, value):
    """A copy with one value somewhere inside it replaced or left out."""
    if isinstance(value, dict | list) and value and rng.random() < 0.85:
        copy, key = value.copy(), rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        copy[key] = damaged(rng, value[key])
        if rng.random() < 0.1:
            del copy[key]
        return copy
    return rng.choice(
        [0, 1, 7, -1, 2**70] if isinstance(value, int) else ["", "²", "7", None, [], {}, type(value)()]
    )


def test_damaged_logs_are_read_or_refused(read):
    rng, outcomes = random.Random(8), Counter()
    for _ in range(80):
        lines = LINES.copy()
        for at in rng.sample(range(len(lines)), 4):
            changed = json.dumps(damaged(rng, json.loads(LINES[at]))).encode() + b"\n"
            lines[at] = rng.choice([changed, changed, b"", rng.choice(LINES)])
        try:
            trace = Trace(VERSION, [read(b"".join(lines))])
        except UsageError:
            outcomes["refused"] += 1
        else:
            outcomes["read"] += codec.decode(codec.encode(trace)) == trace
    assert outcomes["read"] + outcomes["refused"] == 80
    assert min(outcomes.values()) > 5


def test_commands_take_logs(cli):
    status, out, _ = cli("replay", CLUSTER_43)
    assert status == 1  # One of its jobs failed.
    assert "InMemoryTableScan" in out
    assert "≈" not in out
    _, out, _ = cli("compare", LOCAL_35, LOCAL_43, "--json")
    assert [run["settings"]["spark"][:3] for run in json.loads(out)["runs"]] == ["3.5", "4.3"]
    assert cli("export", LOCAL_43, "-o", "saved.json")[0] == 0
    assert cli("run", "saved.json")[1] == cli("replay", LOCAL_43)[1]


@pytest.mark.parametrize(
    ("target", "message"), [("missing", "No such file"), (LOGS, "Name one application's log")]
)
def test_replay_of_the_wrong_path(cli, target, message):
    status, _, err = cli("replay", target)
    assert status == 2
    assert message in err
