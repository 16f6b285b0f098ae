"""A simulated run is a dry run: nothing that was there changes, and nothing leaves the process."""

import os
import socket
import textwrap
import threading
from pathlib import Path

import pytest

from simulator.script.api import trace_of
from simulator.trace import outcome
from simulator.trace.model import VERSION, Trace

IMPORTS = "import os, shutil, socket, sqlite3, subprocess, sys, tempfile; from pathlib import Path\n"


def tree():
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mode) for path in Path().rglob("*")}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    Path("empty").mkdir()
    Path("data/in.csv").write_text("a\n1\n")
    Path("link").symlink_to("data/in.csv")
    return tree()


def refusals(run):
    return [notice for step in run.steps for notice in step.notices if notice.kind == "refused"]


def errors(run):
    return [step.error for step in run.steps if step.error]


@pytest.mark.parametrize(
    "source",
    [
        "open('data/in.csv', 'w')",
        "open(b'data/in.csv', 'a')",
        "open('link', 'r+')",
        "os.open('empty/../data/in.csv', os.O_WRONLY | os.O_TRUNC)",
        "Path('data/in.csv').unlink()",
        "os.remove('link')",
        "os.rmdir('empty/')",
        "os.truncate('data/in.csv', 0)",
        "os.chmod('data/in.csv', 0)",
        "os.remove('in.csv', dir_fd=os.open('data', os.O_RDONLY))",
        "shutil.rmtree('data', ignore_errors=True)",
        "shutil.move('data', tempfile.mkdtemp())",
        "shutil.copy(tempfile.mkstemp()[1], 'data/in.csv')",
        "os.replace(tempfile.mkstemp()[1], 'data/in.csv')",
        "os.makedirs('data', exist_ok=True); shutil.rmtree('data')",
        "os.link('data/in.csv', 'twin'); open('twin', 'w')",
        "os.symlink('data', 'door'); open('door/in.csv', 'w')",
        "at = tempfile.mktemp(); os.symlink(os.path.abspath('data'), at); os.remove(at + '/in.csv')",
        "sqlite3.connect('data/in.csv')",
        "spark.range(2).toPandas().to_csv('data/in.csv')",
        "spark.range(2).toPandas().to_parquet('data/in.csv')",
        "spark.range(2).toPandas().to_parquet('data', partition_cols=['id'])",
        "import polars; polars.DataFrame({'a': [1]}).write_csv(file=Path('link'))",
        "import polars; polars.LazyFrame({'a': [1]}).sink_parquet('data/in.csv')",
        "import pyarrow.csv; pyarrow.csv.write_csv(pyarrow.table({'a': [1]}), 'data/in.csv')",
        "import pyarrow.parquet; pyarrow.parquet.write_table(pyarrow.table({'a': [1]}), 'data/in.csv')",
        "import pyarrow.orc; pyarrow.orc.write_table(pyarrow.table({'a': [1]}), 'data/in.csv')",
        "import pyarrow; pyarrow.ipc.new_file('data/in.csv', pyarrow.schema([]))",
        "spark.range(2).foreach(lambda row: os.remove('data/in.csv'))",
        "from concurrent.futures import *; ThreadPoolExecutor().submit(os.remove, 'data/in.csv').result()",
        "subprocess.run([sys.executable, '-c', 'open(\"ran\", \"w\")'])",
        "os.system('touch ran')",
    ],
)
def test_refused(simulate, files, source):
    run = simulate(IMPORTS + source)
    assert tree() == files
    assert refusals(run)[0].line == 2
    assert [error.condition for error in errors(run)] == [outcome.SIDE_EFFECT]
    assert outcome.exit_status(Trace(VERSION, [run])) == 3


@pytest.mark.parametrize(
    "source",
    [
        "open('data/in.csv').read(); open(os.devnull, 'w').close()",
        "Path('new').touch(); Path('new').write_text('2'); os.rename('new', 'newer'); os.remove('newer')",
        "os.makedirs('data/a/b'); Path('data/a/b/c').touch(); shutil.rmtree('data/a')",
        "os.mkdir('a'); Path('a/c').touch(); os.rename('a', 'b'); open('b/c', 'w').close()",
        "shutil.copytree('data', 'copy')",
        "spark.range(2).toPandas().to_parquet('new'); os.remove('new')",
        "with tempfile.TemporaryDirectory() as folder: shutil.copy('data/in.csv', folder)",
        "tempfile.NamedTemporaryFile(dir='.').close(); tempfile.TemporaryFile(dir='.').close()",
        "sqlite3.connect(':memory:').close()",
        "spark.range(3).write.mode('overwrite').csv('data'); assert spark.read.csv('data').count() == 3",
        "assert dbutils.fs.rm('data', True); assert 'data/' not in [f.name for f in dbutils.fs.ls('.')]",
        "dbutils.fs.mv('data', 'moved', True); assert dbutils.fs.head('moved/in.csv') == 'a\\n1\\n'",
        "dbutils.fs.put('data/in.csv', 'b', True); assert spark.read.csv('data').first()[0] == 'b'",
    ],
)
def test_allowed_and_nothing_stays(simulate, files, source):
    run = simulate(IMPORTS + source)
    assert errors(run) == refusals(run) == []
    assert tree() == files


def test_refusal_is_reported_even_if_the_script_swallows_it(simulate):
    run = simulate(IMPORTS + "try: os.remove('data/in.csv')\nexcept OSError: pass")
    assert (errors(run), len(refusals(run))) == ([], 1)
    assert outcome.exit_status(Trace(VERSION, [run])) == 3


def test_neither_an_exit_handler_nor_a_late_thread_gets_past(simulate, files):
    source = """
        import atexit, contextlib, threading
        def remove():
            with contextlib.suppress(OSError): os.remove('data/in.csv')
        atexit.register(remove)
        threading.Timer(0.1, remove).start()
    """
    run = simulate(IMPORTS + textwrap.dedent(source))
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.join()
    assert refusals(run)
    assert tree() == files


def test_new_file_is_left_as_one_run_would_leave_it():
    Path("job.py").write_text("with open('log.txt', 'a') as log: log.write('ran')")
    trace = trace_of(["job.py"], ["classic", "serverless"], {}, leave_files=True)
    assert outcome.exit_status(trace) == 0
    assert Path("log.txt").read_text() == "ran"


def test_scratch_folder_is_removed(simulate, tmp_path_factory, monkeypatch):
    temp = tmp_path_factory.mktemp("temp")
    monkeypatch.setattr("tempfile.tempdir", str(temp))
    run = simulate(
        IMPORTS + "spark.range(3).write.csv(tempfile.mkdtemp() + '/out'); print(tempfile.gettempdir())"
    )
    assert run.steps[-1].stdout.startswith(str(temp))
    assert os.listdir(temp) == []


def test_side_effects_can_be_allowed(simulate):
    run = simulate(IMPORTS + "os.remove('data/in.csv'); Path('new').touch()", allow_side_effects=True)
    assert errors(run) == []
    assert (Path("data/in.csv").exists(), Path("new").exists()) == (False, True)


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


@pytest.mark.parametrize(
    ("source", "condition"),
    [
        ("socket.socket().connect(('127.0.0.1', PORT))", outcome.SIDE_EFFECT),
        ("import http.client; http.client.HTTPConnection('127.0.0.1', PORT).connect()", outcome.SIDE_EFFECT),
        (
            "from urllib.request import *; build_opener(ProxyHandler({})).open('http://127.0.0.1:PORT')",
            outcome.SIDE_EFFECT,
        ),
        ("spark.read.parquet('http://127.0.0.1:PORT/orders').count()", "PATH_NOT_FOUND"),
    ],
)
def test_network_is_never_reached(simulate, listener, source, condition):
    run = simulate(IMPORTS + source.replace("PORT", str(listener.getsockname()[1])))
    assert errors(run)[0].condition in (condition, "NOT_SIMULATED")
    with pytest.raises(BlockingIOError):
        listener.accept()
