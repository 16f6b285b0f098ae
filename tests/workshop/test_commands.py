import csv
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from workshop import folder, report
from workshop.grader import Grader
from workshop.pack import Pack

FIRST = Pack().exercises[0]
FILE = Path("ws", FIRST.file_name)


@pytest.fixture
def shop(cli, monkeypatch):
    """shop("check") -> (status, all output with its lines joined), in a pack of one exercise."""
    monkeypatch.setenv("COLUMNS", "100")

    def shop(*arguments):
        status, out, err = cli("workshop", *arguments)
        return status, " ".join((out + err).split())

    assert shop("new-pack", "pack")[0] == shop("init", "ws", "--pack", "pack")[0] == 0
    return shop


@pytest.fixture
def quickly(monkeypatch):
    """Grades in this process."""
    grader = Grader(FIRST)
    for module in (folder, report):
        monkeypatch.setattr(module, "grade_apart", lambda _, path, data: grader.grade(path, data))


def edit(path, old, new):
    path = Path(path)
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_a_learner_works_through_the_built_in_pack(cli, shop, quickly, monkeypatch):
    count = len(Pack().exercises)
    assert f"{count} exercises" in shop("init", "mine")[1]
    monkeypatch.chdir("mine")
    status, said = shop("check")
    assert status == 1
    assert "Rows read from rides: 1,800. The goal is at most 600." in said
    assert "cachelab tui 01-read-once.py --mode classic" in said
    assert cli("run", FIRST.file_name)[0] == 0
    assert [shop("hint")[1].count("Hint ") for _ in range(4)] == [1, 2, 3, 3]
    edit(FIRST.file_name, "# TODO", "rides.cache()  #")
    assert "01-read-once edited" in shop("list")[1]
    status, said = shop("check")
    assert (status, "Next is 02-near-miss.py" in said) == (0, True)
    assert "02-near-miss.py" in shop("hint")[1]
    assert "+ fines = late.groupBy" in shop("solution", "near-miss")[1]
    assert cli("run", "02-near-miss.solution.py")[0] == 0
    monkeypatch.chdir("data")
    assert f"1 of {count} exercises done" in shop("check", "--all")[1]


def test_attempts_that_make_the_same_file_pass_when_all_are_checked(shop):
    shop("init", "mine")
    holds_a_file = b"open('notes.txt', 'w').close()\n__import__('time').sleep(0.2)\n"
    for exercise in Pack().exercises[:2]:
        Path("mine", exercise.file_name).write_bytes(exercise.solution.content + holds_a_file)
    said = shop("check", "--all", "--in", "mine")[1]
    assert "✓ 01-read-once: passed. ✓ 02-near-miss: passed. · 03-released-too-soon: not started." in said


def test_init_overwrites_nothing_and_restores_what_is_missing(shop):
    FILE.write_text("mine")
    Path("ws/data/rides.csv").unlink()
    shop("hint", "--in", "ws")
    assert "Wrote data/rides.csv" in shop("init", "ws")[1]
    assert FILE.read_text() == "mine"
    assert "Hint 2" in shop("hint", "--in", "ws")[1]


def test_reset_keeps_every_attempt(shop):
    for work in (b"first\r\n", b"second"):
        FILE.write_bytes(work)
        shop("reset", FILE)
    assert "kept" not in shop("reset", FILE)[1]
    assert [path.read_bytes() for path in sorted(Path("ws").glob("*.attempt-*"))] == [b"first\r\n", b"second"]
    assert FILE.read_bytes() == FIRST.starter.content


def test_files_saved_on_windows_work_the_same(shop, quickly):
    FILE.write_bytes(FIRST.solution.content)
    before = shop("check", FILE)
    for path in [path for path in Path().rglob("*") if path.is_file()]:
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert "read-once passed" in shop("list", "--in", "ws")[1]
    assert shop("check", FILE) == before
    assert shop("validate", "pack") == (
        0,
        "✓ exercise 01-read-once ✓ lesson count-then-groupby The pack is ready.",
    )


def test_a_check_uses_neither_the_learners_header_nor_their_data(shop, quickly):
    FILE.write_bytes(FIRST.solution.content.replace(b"# table", b"# executors = 9\n# table"))
    Path("ws/data/rides.csv").write_text("ride\n")
    status, said = shop("check", FILE)
    assert (status, "has no effect here" in said) == (0, True)


@pytest.mark.parametrize(
    ("source", "status", "words"),
    [
        (b"def (", 1, "line 1: SyntaxError"),
        ("x = 1".encode("utf-16"), 1, "not UTF-8"),
        (b"raise ValueError('\\x1b[2J')", 1, "␛[2J"),
        (b"spark.range(1).write.jdbc('url', 't')", 3, "cannot be checked: NOT_SIMULATED"),
    ],
)
def test_a_broken_attempt_gets_a_plain_answer(shop, quickly, source, status, words):
    FILE.write_bytes(source)
    answer = shop("check", FILE)
    assert (answer[0], words in answer[1]) == (status, True)


def test_an_endless_attempt_is_stopped(shop):
    edit("ws/.pack/exercises/01-read-once/exercise.toml", "hints =", "seconds = 1\nhints =")
    FILE.write_text("import time\ntime.sleep(100)")
    assert "stopped after 1 s" in shop("check", FILE)[1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{", "is damaged"),
        ("[" * 9999, "is damaged"),
        ('{"version": 1}', "is damaged"),
        ('{"version": 2}', "Upgrade"),
    ],
    ids=range(4),
)
def test_unreadable_progress_is_named_and_left_alone(shop, text, words):
    Path("ws/workshop.json").write_text(text)
    for call in (["check", "--in", "ws"], ["init", "ws"]):
        status, said = shop(*call)
        assert (status, words in said) == (2, True)
    assert Path("ws/workshop.json").read_text() == text
    assert shop("report", "ws")[0] == 1


def test_a_failed_save_leaves_the_old_progress(shop, monkeypatch):
    before = {path: path.read_bytes() for path in Path("ws").glob("*.json*")}

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    assert "No space left" in shop("hint", "--in", "ws")[1]
    assert {path: path.read_bytes() for path in Path("ws").glob("*.json*")} == before


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (["list"], "There is one in ws"),
        (["hint", "raed-once", "--in", "ws"], "Did you mean read-once?"),
        (["init", "ws/README.md"], "is a file"),
        (["init", "new", "--pack", "ws"], "has no pack.toml"),
        (["init", "pack/ws", "--pack", "pack"], "inside the pack"),
        (["new-pack", "ws"], "is in use"),
        (["report", "pack"], "holds none"),
    ],
)
def test_a_wrong_call_says_what_to_do(shop, call, words):
    status, said = shop(*call)
    assert (status, words in said) == (2, True)


def test_watch_checks_a_file_when_it_is_saved(shop):
    command = [sys.executable, "-u", "-m", "cachelab", "workshop", "watch", "--in", "ws"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as watch:

        def screen():
            lines = []
            while (line := watch.stdout.readline()) and not line.startswith("Save the file"):
                lines.append(line)
            return "".join(lines)

        try:
            assert "Not yet" in screen()
            print("h", file=watch.stdin, flush=True)
            assert "Hint 1 of 3" in screen()
            FILE.write_bytes(FIRST.solution.content)
            assert "Passed" in screen()
            print("q", file=watch.stdin, flush=True)
            assert watch.wait(10) == 0
        finally:
            watch.kill()


def test_a_report_keeps_names_as_text(cli, shop, quickly):
    for number, name in enumerate(["=x", "陳, 小美", "a\x1b[2J"]):
        shop("init", f"class/{number}", "--pack", "pack", "--name", name)
    shop("solution", "1", "--in", "class/0")
    Path("class/0", FIRST.file_name).write_bytes(FIRST.solution.content)
    for number in (0, 1):
        shop("check", "--in", f"class/{number}")
    rows = list(csv.DictReader(io.StringIO(cli("workshop", "report", "class", "--csv")[1].lstrip("\ufeff"))))
    assert [(row["learner"], row["passed"], row["01-read-once"]) for row in rows] == [
        ("'=x", "1", "passed with solution"),
        ("陳, 小美", "0", "failing"),
        ("a␛[2J", "0", "not started"),
    ]
    assert "=x s 1 0 陳, 小美 ✗ 0 0" in shop("report", "class")[1]


def test_a_recheck_does_not_take_the_folders_word(shop, quickly):
    progress = json.loads(Path("ws/workshop.json").read_text())
    FILE.write_text("pass")
    progress["exercises"]["read-once"] |= {"passed": True, "digest": folder.digest_of(b"pass")}
    Path("ws/workshop.json").write_text(json.dumps(progress))
    assert "ws ✓" in shop("report", "ws")[1]
    assert "ws ✗" in shop("report", "ws", "--recheck", "--pack", "pack")[1]
    assert "Name that pack" in shop("report", "ws", "--recheck")[1]


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("exercise.toml", "= 600", "= 6000", "starter.py passes"),
        ("exercise.toml", "= 600", "= 60", "solution.py does not pass"),
        ("exercise.toml", "rows-read.rides", "speed", "has a goal `speed`"),
        ("exercise.toml", "= 600", "= 600\nrows-read.ride = 1", "neither starter.py nor solution.py reads"),
        ("exercise.toml", "hints = [", "hints = ['extra',", "length <= 3"),
        ("starter.py", "TODO", "To do", "exactly one TODO"),
        ("solution.py", "rides.cache()", "rides.cash()", "solution.py does not run"),
        ("solution.py", "main.reports", "main.scratch", "must write its results"),
        (
            "data.py",
            "def rides(random):",
            "def rides(random):\n    random.seed(0)",
            "Typed-in rows would pass",
        ),
        ("data.py", "def rides(random):", "def rides(_):\n    import random", "other rows each time"),
        ("data.py", "def rides", "def trips", "no function rides"),
    ],
)
def test_validate_finds_an_authors_slips(shop, file, old, new, words):
    shutil.rmtree("pack/lessons")
    edit(f"pack/exercises/01-read-once/{file}", old, new)
    status, said = shop("validate", "pack")
    assert (status, words in said) == (1, True), said


def test_validate_runs_the_lessons_too(shop):
    shutil.rmtree("pack/exercises")
    edit("pack/lessons/01-basics/01-count-then-groupby.py", "# /// lesson", "1 / 0\n# /// lesson")
    status, said = shop("validate", "pack")
    assert (status, "✗ lesson count-then-groupby" in said) == (1, True)
