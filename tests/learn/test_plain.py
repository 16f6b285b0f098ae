import io

import pytest


@pytest.fixture
def learn(cli, rehearsed, monkeypatch):
    def learn(*arguments, typed=()):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{reply}\n" for reply in typed)))
        status, out, err = cli("learn", *arguments)
        return status, " ".join(out.split()), err

    return learn


def test_a_whole_lesson(learn, pack):
    typed = ["7", "twice", "", "z", "A", "", "only serverless", "", "", "30", ""]
    status, out, err = learn("--pack", pack(), typed=typed)
    assert (status, err) == (0, "")
    for words in [
        "There is no lesson 7",
        "Ten ids, in ids.",
        "Please type one of the letters a, b and c.",
        'You chose "0 rows", and the answer is "10 rows". Nothing is stored. From the trace: ids was',
        "What line 4 did on classic: - count ran 2 jobs and read 10 source rows.",
        "Right: only serverless.",
        "It failed with NOT_IMPLEMENTED",
        "You got 2 of 3 right.",
    ]:
        assert words in out
    assert out.isascii()
    assert "# fails on" not in out

    assert "twice: Count twice. Done, 2 of 3." in learn("--pack", pack(), "--list")[1]
    assert "Done" not in learn("--list")[1]
    assert "0 of 1 done" in learn("--pack", pack(), "--reset")[1]


@pytest.mark.parametrize("typed", [[], ["", "q"]])
def test_leaving_early_saves_nothing(learn, progress_file, typed):
    status, out, _ = learn("laziness", typed=typed)
    assert status == 0
    assert "Goodbye" in out
    assert not progress_file.exists()


def test_a_lesson_cannot_drive_the_terminal(learn, pack):
    _, out, _ = learn("1", "--pack", pack(("Ten *ids*", "\\u001b[2J")))
    assert "␛[2J" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lazyness"], "Did you mean laziness?"),
        (["0"], "a number from 1 to"),
        (["--pack", "nowhere"], "There is no folder nowhere"),
        (["--pack", "."], "has no lessons"),
        (["laziness", "--reset"], "only one of"),
    ],
)
def test_wrong_call(learn, arguments, message):
    status, _, err = learn(*arguments)
    assert status == 2
    assert message in err
