"""Grading in a process of its own, because an attempt may loop for ever or take Python down with it."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from simulator.errors import UsageError
from workshop.grader import Grade, Grader, Mark
from workshop.pack import Exercise

MOST_AT_ONCE = 8


def checkers() -> ThreadPoolExecutor:
    """Threads to wait for `grade_apart` in. More than there are cores would eat into each check's time."""
    return ThreadPoolExecutor(min(os.process_cpu_count() or 1, MOST_AT_ONCE))


def grade_apart(exercise: Exercise, path: Path, data: bytes) -> Grade:
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "answer.json")
        arguments = [exercise.folder.absolute(), path.absolute(), answer]
        try:
            finished = subprocess.run(
                # -P: a file in the learner's folder must not stand in for one of our modules.
                [sys.executable, "-P", "-m", __name__, *arguments],
                input=data,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=path.parent,
                env=os.environ | {"TMPDIR": folder},  # So that one that is stopped leaves nothing behind.
                timeout=exercise.notes.seconds,
            )
        except subprocess.TimeoutExpired:
            text = (
                f"The check was stopped after {exercise.notes.seconds} s. Does a loop or a stream never end?"
            )
            return Grade([Mark(False, text)])
        if not answer.exists():
            text = f"The check died with status {finished.returncode}. `cachelab run {path.name}` shows more."
            return Grade([Mark(False, text)], cannot_tell=True)
        grade: Grade | str = msgspec.json.decode(answer.read_bytes(), type=Grade | str)
    if isinstance(grade, str):
        raise UsageError(grade)
    return grade


def _serve(folder: Path, path: Path, answer: Path) -> None:
    grade: Grade | str
    try:
        grade = Grader(Exercise(folder)).grade(path, sys.stdin.buffer.read())
    except UsageError as error:
        grade = str(error)
    answer.write_bytes(msgspec.json.encode(grade))


if __name__ == "__main__":
    import gc

    gc.set_threshold(1_000_000)
    _serve(*map(Path, sys.argv[1:]))
    os._exit(0)  # A thread of the script may still be running.
