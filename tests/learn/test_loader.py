import pytest

from course.lesson import load_lessons
from simulator.errors import UsageError


def test_answers_come_from_the_trace(pack, rehearsed):
    [lesson] = load_lessons(pack(("0, 10, 1", "0, 10, 2")))
    rehearsal = rehearsed(lesson)
    (count, rdd), (edited,) = rehearsal.predictions, rehearsal.what_ifs

    assert (lesson.name, lesson.chapter, lesson.title) == ("twice", "First steps", "Count twice.")
    assert rehearsal.explanation == ["Line 4 read 5 rows."]
    assert (count.choices, count.right) == (["0 rows", "5 rows", "20 rows"], 1)
    assert rdd.choices[rdd.right] == "only serverless"
    assert (edited.choices, edited.right, edited.edited) == (["5 rows", "15 rows"], 1, [3])
    assert edited.because == ["It was 5."]


def test_a_replay_gives_no_later_answer_away(pack, rehearsed):
    trace = rehearsed(*load_lessons(pack())).predictions[0].watched.trace
    assert trace.verdict is None
    for run in trace.runs:
        assert run.steps[-1].statement == 4
        assert "fails on" not in run.source
        assert "predict" not in run.source


def test_a_file_saved_on_windows(pack, rehearsed):
    folder = pack(('"""Count', '\ufeff"""Zähle'), ("\n", "\r\n"), name="größe.py")
    [lesson] = load_lessons(folder)
    assert (lesson.name, lesson.title) == ("größe", "Zähle twice.")
    assert rehearsed(lesson).explanation == ["Line 4 read 10 rows."]


def test_order_helpers_and_twins(pack):
    pack(name="10-last.py")
    folder = pack(name="2-first.py")
    (folder / "helper.py").write_text("x = 1")
    assert [lesson.name for lesson in load_lessons(folder)] == ["first", "last"]
    with pytest.raises(UsageError, match="has the same name, last"):
        load_lessons(pack(name="11-last.py"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("# /// lesson", "# lesson", "no `# /// lesson` block"),
        ("# ///\n", "# ///\nprint(1)\n", "must end the file"),
        ('# tab = "Jobs"', 'tab = "Jobs"', "line 18 does not start with #"),
        ("guesses = [0, 20]", "guesses = 0, 20", "at line 16"),
        ("# guesses = [0, 20]", "# choices = [0, 20]", "unknown field `choices`"),
        ("# guesses = [0, 20]", "#", "needs guesses"),
        ('"Jobs"', '"Job"', "Invalid enum value 'Job'"),
        ('"""Count twice."""', "", "needs a docstring"),
        ("ids = spark", "ids = = spark", "line 3 is not Python"),
        ('rdd = "ids.rdd"', 'rdd = "ids."', "exactly one line of the code, and is on 2"),
        ("{rdd}", "{rod}", "no line is named `rod`"),
        ("rdd.fails", "rdd.fials", "must end in one of jobs"),
        ("rdd.fails", "rdd.spark.fails", "`spark` is neither"),
        ('"0, 10," =', '"ids" =', "exactly once"),
        ('"0, 30,"', '"0,\\n30,"', "keep the number of lines"),
        ("  # fails on serverless: NOT_IMPLEMENTED", "", "add `# fails on serverless: NOT_IMPLEMENTED`"),
    ],
)
def test_a_fault_is_named(pack, rehearsed, old, new, message):
    with pytest.raises(UsageError, match=r"01-twice\.py") as raised:
        rehearsed(*load_lessons(pack((old, new))))
    assert message in str(raised.value)
