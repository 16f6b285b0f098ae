import shlex
import sys
from contextlib import nullcontext

import pytest

from simulator.script.child import Request, Simulation
from simulator.script.scenarios import scenarios

JOB = "rows = spark.range(100, numPartitions=4).cache()\nrows.count()\nprint('total', rows.count())\n"


@pytest.fixture
def started(tmp_path):
    def started(source):
        (tmp_path / "job.py").write_text(source)
        return Simulation(Request([str(tmp_path / "job.py")], ["classic"]))

    return started


def test_changes_run_again_at_the_same_step(drive, started):
    @drive(started(JOB))
    async def _(user):
        await user.sees("step 1/3")
        await user.press("end", "4", "m", *"lots", "enter")
        assert "bad value for `storage-memory`" in user.screen
        await user.press("ctrl+u", *"1m", "enter")
        await user.sees("4 misses")
        assert (user.line, user.app.replay.tab) == (3, "Storage")
        await user.sees("storage-memory=")
        await user.press("k", "down", "enter")
        await user.sees("kill-executor=1@3")
        await user.sees("6 misses")
        assert "storage-memory=" in user.screen


def test_a_script_that_never_ends_is_cancelled(drive, started, tmp_path):
    @drive(
        started("print('before')\nimport time\ntime.sleep(0.2)\nwhile True:\n    spark.range(1).count()\n")
    )
    async def _(user):
        await user.until(lambda: any(f"step {digit}" in user.screen for digit in "456789"))
        await user.press("ctrl+c")
        await user.sees("Cancelled")
        await user.press("7")
        assert user.app.replay.scenes[0].step.stdout == "before\n"


def test_saving_runs_again_and_a_slip_keeps_the_last_replay(drive, started, tmp_path):
    @drive(started("print('first')\n"))
    async def _(user):
        await user.sees("step 1/1")
        (tmp_path / "job.py").write_text("print('first'\n")
        await user.sees("last run that worked")
        (tmp_path / "job.py").write_text("print('first')\nprint('second')\n")
        await user.sees("step 1/2")


def test_a_lesson_is_edited_as_a_copy(drive, tmp_path, monkeypatch):
    lesson = scenarios()[0]
    original = lesson.path.read_bytes()
    (tmp_path / f"{lesson.name}.py").write_text("# mine\n")
    editor = [sys.executable, "-c", "import sys; open(sys.argv[1], 'w').write('print(\"edited\")')"]
    monkeypatch.setenv("VISUAL", shlex.join(editor))

    @drive(Request([], ["classic"]))
    async def _(user):
        monkeypatch.setattr(user.app, "suspend", nullcontext)  # There is no terminal to hand over.
        await user.press("enter")
        await user.sees("step 1/")
        await user.press("e")
        await user.sees('print("edited")')

    assert lesson.path.read_bytes() == original
    assert (tmp_path / f"{lesson.name}.py").read_text() == "# mine\n"
    assert (tmp_path / f"{lesson.name}-2.py").read_text() == 'print("edited")'
