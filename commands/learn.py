"""`cachelab learn`"""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from commands.terminal import is_interactive, prepare_screen


def learn(
    lesson: Annotated[str | None, Argument(help="A lesson's name or number. Without one, the list.")] = None,
    plain: Annotated[
        bool, Option("--plain", help="Questions and answers only, for screen readers and simple terminals.")
    ] = False,
    pack: Annotated[
        str | None, Option(metavar="DIR", help="Take the lessons of this pack, or of any folder.")
    ] = None,
    contents: Annotated[bool, Option("--list", help="Print the lessons, and which are done.")] = False,
    reset: Annotated[bool, Option("--reset", help="Forget which lessons are done.")] = False,
) -> None:
    """Take the course: predict what Spark will do, then watch it."""
    from course import plain as plain_mode
    from course.lesson import BUILT_IN, find_lesson, load_lessons
    from course.progress import Progress
    from simulator.errors import UsageError
    from simulator.trace import outcome
    from visualize import text

    if (lesson is not None) + contents + reset > 1:
        raise UsageError("Give only one of a lesson, --list and --reset. The last two cover every lesson.")
    folder = BUILT_IN if pack is None else Path(pack)
    if (folder / "lessons").is_dir():
        folder /= "lessons"
    lessons = load_lessons(folder)
    first = None if lesson is None else find_lesson(lessons, lesson)
    simple = os.environ.get("TERM") == "dumb" or not is_interactive()
    if not (plain or simple or contents or reset):
        prepare_screen()

        from course.screens.app import Course

        Course(lessons, folder, first).run()
        return

    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    progress = Progress(lambda words: print(text.plain(words), file=sys.stderr), folder)
    if contents:
        plain_mode.print_contents(lessons, progress)
    elif not reset:
        plain_mode.teach(lessons, progress, first)
    elif progress.forget():
        print(f"Lessons: {progress.summary(lessons)}.")
    else:
        raise Exit(outcome.FAILED)
