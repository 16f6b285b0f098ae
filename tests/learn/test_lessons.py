"""The built-in lessons: what they tell a learner, and that Apache Spark does the same."""

import os
import shutil
from pathlib import Path

import pytest

from course.lesson import load_lessons
from course.progress import Progress
from course.sitting import Sitting
from simulator.real.facts import facts_of, first_difference
from simulator.real.recordings import read_recording
from simulator.real.verify import what_spark_lacks
from simulator.script.api import trace_of
from simulator.script.header import options_of
from simulator.script.targets import load_target
from simulator.trace import outcome

HERE = Path(__file__).parent
LESSONS = load_lessons()

each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)


def runs_on_spark(lesson):
    script = load_target(str(lesson.path))
    return not any(what_spark_lacks(script, options_of(script, {"storage_memory": None})))


@each_lesson
def test_answers_and_figures(lesson, rehearsed):
    """If a figure moves, the prose around it may no longer be true. Read it, then UPDATE_GOLDEN=1."""
    sitting, told = Sitting(rehearsed(lesson), Progress(pytest.fail)), []
    for page in sitting.pages:
        if page.kind == "ask":
            choices = [
                f"[{'x' if n == page.puzzle.right else ' '}] {c}" for n, c in enumerate(page.puzzle.choices)
            ]
            told += [f"{page.title}: {' '.join(page.prose)}", "  ".join(choices), *page.puzzle.because]
        elif page.prose:
            told += [f"{page.title}: {page.prose[0]}", *page.prose[1:], ""]
    text, golden = "\n".join(told), HERE / "golden" / f"{lesson.name}.txt"
    if os.environ.get("UPDATE_GOLDEN"):
        golden.write_text(text, encoding="utf-8")
    assert text == golden.read_text(encoding="utf-8")
    assert lesson.plan.what_if
    assert all(question.edit for question in lesson.plan.what_if)


@each_lesson
def test_it_is_a_scenario_that_agrees_with_spark(lesson):
    trace = trace_of([lesson.name], ["classic", "serverless"], {})
    assert outcome.exit_status(trace) == outcome.FINE, trace.verdict
    unmet = [n for run in trace.runs for step in run.steps for n in step.notices if "expects" in n.message]
    assert not unmet
    if runs_on_spark(lesson):
        spark, ours = read_recording(HERE / "recordings" / f"{lesson.name}.py"), facts_of(trace.runs[0])
        assert {"output", "jobs", "storage"} <= spark.keys()
        differences = {aspect: first_difference(aspect, spark, ours) for aspect in spark}
        assert not {aspect: (it.line, it.rows()) for aspect, it in differences.items() if it}


@pytest.mark.java
@pytest.mark.parametrize("lesson", [*filter(runs_on_spark, LESSONS)], ids=lambda lesson: lesson.name)
def test_recording_is_what_spark_does(lesson, tmp_path, monkeypatch):
    """UPDATE_GOLDEN=1 records it anew."""
    from msgspec.structs import replace

    from simulator.real import record

    def with_real_memory(script, overrides):
        options = options_of(script, overrides)
        if not options.storage_memory:
            return options
        conf = {
            "spark.testing.memory": str(2 * options.storage_memory),
            "spark.testing.reservedMemory": "0",
            "spark.memory.fraction": "0.5",
            "spark.buffer.pageSize": "64k",
        }
        return replace(options, storage_memory=None, conf=options.conf | conf)

    monkeypatch.setattr(record, "options_of", with_real_memory)
    script = shutil.copy(lesson.path, tmp_path / f"{lesson.name}.py")
    record.record(script, runs=2)
    if os.environ.get("UPDATE_GOLDEN"):
        shutil.copy(script.with_suffix(".json"), HERE / "recordings")
    assert read_recording(script) == read_recording(HERE / "recordings" / script.name)
