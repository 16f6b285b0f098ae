"""The command line: what it prints, and how it exits."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import cachelab

COMMAND = [sys.executable, cachelab.__file__]


def test_first_lesson_reads_the_source_then_the_store_then_the_checkpoint(cli):
    status, out, err = cli("compare", "count-then-groupby", "--json")
    assert (status, err) == (0, "")

    def leaf(node):
        return leaf(node["children"][0]) if node["children"] and "Scan" not in node["name"] else node["name"]

    for run, stored in zip(json.loads(out)["runs"], ["InMemoryTableScan", "Scan Snapshot"], strict=True):
        leaves = [leaf(step["queries"][0]["plan"]) for step in run["steps"] if step["stdout"]]
        expected = ["Range", "Range", stored, stored, "Scan ExistingRDD", "Scan ExistingRDD"]
        assert [name[: len(start)] for name, start in zip(leaves, expected, strict=True)] == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run count-then-group", "Did you mean count-then-groupby?"),
        ("run jobs.py", "Did you mean job.py?"),
        ("run .", "is a folder"),
        ("run job.py --mode spark", "--mode"),
        ("run job.py --storage-memory lots", "such as 64k"),
        ("run job.py --executors 0", "from 1 to"),
        ("run job.py --conf spark.sql.shuffle.partitions", "NAME=VALUE"),
        ("run job.py --conf spark.sql.shuffle.partitions=many", "spark.sql.shuffle.partitions"),
        ("run job.py --table orders=absent.csv", "absent.csv"),
        ("run job.py --limit row=5", "The limits are"),
        ("run job.py --kill-executor 2@1", "no executor 2"),
        ("run job.py --kill-executor 1@99", "no statement there"),
        ("run newer.json", "Upgrade cachelab"),
        ("run newer.json --cores 2", "no option can change"),
        ("compare job.py --mode classic", "two scripts"),
        ("tui job.py", "needs a terminal"),
        ("export job.py -o job.py", "job.py"),
    ],
)
def test_wrong_call(cli, arguments, message):
    Path("job.py").write_text("print(1)")
    Path("newer.json").write_text('{"version": 99, "runs": "of another shape"}')
    status, out, err = cli(*arguments.split())
    assert (status, out) == (2, "")
    assert message in err


def test_two_scripts_run_in_one_mode_with_the_arguments(cli):
    for name in ("a.py", "b.py"):
        Path(name).write_text("import sys\nprint(sys.argv[1:])")
    _, out, _ = cli("compare", "a.py", "b.py", "--mode", "serverless", "--json", "--", "--json", "--")
    assert [(run["script"], run["mode"], run["steps"][1]["stdout"]) for run in json.loads(out)["runs"]] == [
        (name, "serverless", "['--json', '--']\n") for name in ("a.py", "b.py")
    ]


def test_secret_in_an_option_stays_out_of_the_trace(cli):
    Path("job.py").write_text("pass")
    status, out, _ = cli("run", "job.py", "--json", "--conf", "spark.shop.password=hush")
    assert status == 0
    assert "hush" not in out


@pytest.mark.parametrize("arguments", [[], ["--help"], ["list"], ["--version"], ["run", "--help"]])
def test_quick_commands_import_no_engine_and_no_view(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], capture_output=True, text=True
    )
    assert (done.returncode, "cachelab" in done.stdout) == (0, True)
    assert not {"polars", "pydantic", "rich", "textual"} & set(done.stderr.split())


def test_standard_input_to_json_and_nothing_else():
    source = "import os\nos.write(1, b'stray')\nprint('größe')".encode()
    done = subprocess.run([*COMMAND, "run", "-", "--json"], input=source, capture_output=True)
    assert json.loads(done.stdout)["runs"][0]["steps"][2]["stdout"] == "größe\n"
    assert done.stderr == b"stray"


def test_both_modes_read_the_same_standard_input(tmp_path):
    (tmp_path / "job.py").write_text("print(input())")
    done = subprocess.run(
        [*COMMAND, "compare", tmp_path / "job.py", "--json"], input=b"7\n", capture_output=True
    )
    assert [run["steps"][0]["stdout"] for run in json.loads(done.stdout)["runs"]] == ["7\n", "7\n"]


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_reader_that_leaves_early(tmp_path, options):
    (tmp_path / "job.py").write_text("print('line\\n' * 20_000)")
    command = [*COMMAND, "run", tmp_path / "job.py", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(
    "endless", ["for _ in range(10**9): pass", "time.sleep(60)", "while True: spark.range(9).count()"]
)
def test_ctrl_c_shows_the_steps_so_far_and_leaves_nothing(tmp_path, endless):
    (tmp_path / "temp").mkdir()
    (tmp_path / "job.py").write_text(
        f"import sys, time\nprint('so far')\nprint(file=sys.stderr, flush=True)\n{endless}"
    )
    with subprocess.Popen(
        [*COMMAND, "compare", tmp_path / "job.py", "--json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path / "temp")},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
    ) as process:
        process.stderr.readline()
        time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=20)
    [run] = json.loads(out)["runs"]
    assert (process.returncode, err, run["ended"], run["steps"][1]["stdout"]) == (
        130,
        b"",
        "interrupted",
        "so far\n",
    )
    assert os.listdir(tmp_path / "temp") == []
