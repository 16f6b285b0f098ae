"""Each starter fails, each right solution passes, and cheats do not."""

import tomllib
from functools import cache
from itertools import batched
from pathlib import Path

import pytest

from simulator.script.targets import load_script
from workshop.authoring import exercise_problems
from workshop.grader import Grader, compare_reports, kept_statements, reports
from workshop.pack import PRACTICE, Exercise, Pack

PACK = Pack()
ATTEMPTS = tomllib.loads(Path(__file__).with_name("attempts.toml").read_text(encoding="utf-8"))

each_exercise = pytest.mark.parametrize("name", [exercise.name for exercise in PACK.exercises])


@cache
def grader(name):
    return Grader(PACK.find(name))


def failures(name, source):
    grade = grader(name).grade(Path("attempt.py").absolute(), source.encode())
    return [" ".join([mark.text, *mark.details]) for mark in grade.marks if not mark.passed]


def run(own, source):
    return own.run(load_script(Path("attempt.py").absolute(), source.encode()), PRACTICE)


def test_the_exercises_share_one_data_folder_and_each_has_other_solutions():
    PACK.check_tables()
    for exercise in PACK.exercises:
        assert sum("fails" not in attempt for attempt in ATTEMPTS[exercise.name]) >= 2


@each_exercise
def test_the_starter_fails_and_the_solution_passes(name):
    assert list(exercise_problems(grader(name))) == []


@pytest.mark.parametrize(
    ("name", "attempt"),
    [
        pytest.param(name, each, id=f"{name}-{n}")
        for name in ATTEMPTS
        for n, each in enumerate(ATTEMPTS[name])
    ],
)
def test_an_attempt_is_graded_by_what_it_does(name, attempt):
    source = PACK.find(name).starter.source
    for old, new in batched(attempt["edit"], 2, strict=True):
        assert old in source
        source = source.replace(old, new)
    found = failures(name, source)
    if "fails" in attempt:
        assert any(attempt["fails"] in failure for failure in found), found
    else:
        assert found == []


@each_exercise
def test_deleting_the_work_or_printing_the_answer_fails(name):
    samples = [table.sample for table in reports(grader(name).reference(PRACTICE)).values()]
    for source in ("", f"print({samples})"):
        assert any("does not write the table" in failure for failure in failures(name, source))


@each_exercise
def test_typed_in_rows_fail_on_the_unseen_data(name):
    exercise, tables = PACK.find(name), list(reports(grader(name).reference(PRACTICE)))
    typist = f"""
for name in {tables}:
    table = spark.table(name)
    rows, schema = [tuple(row) for row in table.collect()], table.schema.simpleString()
    print(f"spark.createDataFrame({{rows}}, {{schema!r}}).write.mode('overwrite').saveAsTable({{name!r}})")
"""
    steps = run(grader(name), exercise.solution.source + typist).steps
    typed = "".join(step.stdout for step in steps if step.statement == steps[-1].statement)
    around = exercise.solution.source if kept_statements(exercise.starter) else ""
    [failure] = failures(name, around + typed)
    assert failure.startswith("On other rows")


@pytest.mark.parametrize(
    "name",
    ["before-and-after", "no-rdds", "build-on-the-snapshot", "frozen-stock", "still-needed", "hand-over"],
)
def test_the_starter_is_right_on_the_other_compute_as_its_story_says(name):
    exercise = Exercise(PACK.find(name).folder)
    exercise.notes.mode = "classic" if exercise.notes.mode == "serverless" else "serverless"
    elsewhere = run(Grader(exercise), exercise.starter.source)
    assert [mark.passed for mark in compare_reports(elsewhere, grader(name).reference(PRACTICE))] == [True]
