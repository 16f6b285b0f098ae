import sqlite3  # noqa: F401 - With some builds of Python it cannot be loaded after pyarrow.
import textwrap
from contextlib import contextmanager
from pathlib import Path

import pytest


@contextmanager
def session(mode):
    from simulator.api.active import activated
    from simulator.api.modules import simulated_pyspark
    from simulator.execution.application import Application
    from simulator.options import Options
    from simulator.script.scratch import scratch_folder
    from simulator.trace.model import Run
    from simulator.trace.recorder import Recorder

    recorder = Recorder(Run(mode, script="test.py"))
    with scratch_folder() as scratch, simulated_pyspark():
        app = Application(mode, Options(), recorder, scratch)
        recorder.open_step(1, 1)
        with activated(app) as spark:
            yield spark


@pytest.fixture
def spark():
    """A fresh classic SparkSession. What it did is in `spark._session.recorder.run`."""
    with session("classic") as spark:
        yield spark


@pytest.fixture
def serverless():
    with session("serverless") as spark:
        yield spark


@pytest.fixture(scope="session")
def simulate():
    """simulate(source, mode="classic", **options) -> Run. The options are fields of `Options`."""
    from simulator.script import runner
    from simulator.script.header import options_of
    from simulator.script.targets import load_script

    def simulate(source, mode="classic", **options):
        script = load_script(Path.cwd() / "script.py", textwrap.dedent(source).removeprefix("\n").encode())
        return runner.simulate(script, mode, options_of(script, options))

    return simulate


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """cli("run", "job.py") -> (exit status, stdout, stderr), in an empty working directory."""
    import cachelab

    monkeypatch.chdir(tmp_path)

    def cli(*arguments):
        return cachelab.call([str(argument) for argument in arguments]), *capfd.readouterr()

    return cli
