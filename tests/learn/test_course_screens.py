import asyncio

import pytest

from course.lesson import load_lessons
from course.progress import Score
from course.screens.app import Course


def drive(folder, script):
    """Each line of the script is some keys or a new size, and the words that must then be on the screen."""

    async def session():
        async with app.run_test(size=(80, 24), notifications=True) as pilot:
            for keys, words in script:
                await (pilot.press(*keys.split()) if isinstance(keys, str) else pilot.resize_terminal(*keys))
                for _ in range(600):
                    await pilot.pause(0.05)
                    screen = "\n".join(strip.text for strip in app.screen._compositor.render_strips())
                    if words in screen:
                        break
                else:
                    pytest.fail(f"After {keys!r}, {words!r} is not on the screen:\n{screen}")

    app = Course(load_lessons(folder), folder)
    asyncio.run(session())
    return app


def test_a_whole_lesson(pack):
    script = [
        ("", "0 of 1 done"),
        ("enter", "Ten ids, in ids."),
        ("enter", "How many rows does line 4 read?"),
        ("a", 'You chose "0 rows"'),
        ("b", 'You chose "0 rows"'),
        ("enter", "Succeeded/Total"),
        ("right", "Which side fails on line 5?"),
        ("up up enter", "Right: only serverless."),
        ("enter", "NOT_IMPLEMENTED"),
        ("enter", "Line 4 read 10 rows."),
        ("f", "Free play"),
        ("L", "Line 4 read 10 rows."),
        ("enter", "3±ids = spark.range(0, 30, 1, 2)"),
        ((160, 45), "││ And now?"),
        ("b enter", "Watch"),
        ("backspace", "Right: 30 rows."),
        ("enter enter", "You got 2 of 3 right."),
        ("enter", "✓ 2/3"),
    ]
    assert drive(pack(), script).progress.scores == {"twice": Score(2, 3)}


def test_a_broken_lesson_and_a_damaged_file(pack, progress_file):
    progress_file.parent.mkdir()
    progress_file.write_text("{")
    folder = pack(("rdd.fails", "rdd.fials"), ("Count twice.", "[bold]Twice[/oops]"))
    script = [
        ("", "progress file was damaged"),
        ("enter", "This lesson cannot run."),
        ("enter escape", "[/oops]"),
    ]
    assert drive(folder, script).progress.scores == {}
