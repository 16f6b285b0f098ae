"""The course as questions and answers, for screen readers and simple terminals: no colour, no drawing."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator
from itertools import groupby

from course.figures import Place
from course.lesson import Lesson, find_lesson, without_giveaways
from course.progress import Progress
from course.rehearsal import LETTERS, MARKUP, Puzzle, rehearse
from course.sitting import Sitting, lines_to_read
from simulator.errors import UsageError
from simulator.trace.model import Step
from simulator.trace.wording import counted, listed
from visualize import narration
from visualize.history import History, stages_of
from visualize.text import plain, split_lines

WIDEST = 100
MOST_STEPS, MOST_STAGES = 4, 8


class _Quit(Exception):
    pass


def say(*paragraphs: str) -> None:
    width = min(shutil.get_terminal_size().columns, WIDEST) - 1
    for paragraph in paragraphs:
        words = plain(MARKUP.sub(r"\1\2", paragraph))
        item = paragraph.startswith("- ")
        indent = "  " * item
        text = textwrap.fill(
            words, width, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
        )
        print(text if item else f"\n{text}")


def print_contents(lessons: list[Lesson], progress: Progress) -> None:
    print(f"Lessons: {progress.summary(lessons)}.")
    for chapter, members in groupby(enumerate(lessons, 1), lambda pair: pair[1].chapter):
        say(chapter)
        for number, lesson in members:
            score = progress.scores.get(lesson.name)
            done = f" Done, {score.right} of {score.asked}." if score else ""
            print(plain(f"{number:>4}. {lesson.name}: {lesson.title}{done}"))


def teach(lessons: list[Lesson], progress: Progress, lesson: Lesson | None) -> None:
    try:
        if lesson is None:
            print_contents(lessons, progress)
            lesson = _choose(lessons, progress.next_of(lessons) or lessons[0], progress)
        while True:
            number = lessons.index(lesson) + 1
            say(f"Lesson {number} of {len(lessons)}, {lesson.name}. {lesson.title}")
            _sit(Sitting(rehearse(lesson), progress))
            following = lessons[number] if number < len(lessons) else progress.next_of(lessons)
            if following is None:
                say("That was the last lesson. Now try a job of your own: cachelab compare job.py")
                return
            lesson = _choose(lessons, following, progress)
    except _Quit, EOFError, KeyboardInterrupt:
        say(f"Goodbye. Lessons: {progress.summary(lessons)}.")


def _ask(prompt: str) -> str:
    reply = input(f"\n{plain(prompt)} ").strip()
    if not sys.stdin.isatty():
        print(plain(reply))
    if reply.lower() in ("q", "quit", "exit"):
        raise _Quit
    return reply


def _choose(lessons: list[Lesson], offered: Lesson, progress: Progress) -> Lesson:
    while reply := _ask(f"Enter starts {offered.name}. Or type a lesson's number, list, or q to quit:"):
        try:
            if reply.lower() != "list":
                return find_lesson(lessons, reply)
            print_contents(lessons, progress)
        except UsageError as error:
            say(str(error))
    return offered


def _sit(sitting: Sitting) -> None:
    for page in sitting.pages:
        if page.kind == "end":
            say(sitting.summary())
        elif page.puzzle is None:
            say(f"{page.title}.", *page.prose)
            if page is sitting.pages[0]:
                say("The script.")
                _print_code(without_giveaways(sitting.lesson.code))
            _ask("Enter goes on:")
        elif page.kind == "ask":
            say(f"{page.title}.", *page.prose)
            sitting.answer(page.number, _answer(page.puzzle))
            say(*sitting.feedback(page.number))
        else:
            for side in page.puzzle.watched.on_each_side():
                _print_what_happened(side)
            _ask("Enter goes on:")


def _print_code(code: str, only: Iterable[int] | None = None) -> None:
    print()
    for number, text in lines_to_read(code):
        if text.strip() and (only is None or number in only):
            print(f"{number:>4}  {plain(text)}")


def _answer(puzzle: Puzzle) -> int:
    _print_code(puzzle.code, {*puzzle.edited, puzzle.line})
    letters = list(LETTERS[: len(puzzle.choices)])
    while True:
        print()
        for letter, choice in zip(letters, puzzle.choices, strict=True):
            print(f"  {letter}) {plain(choice)}")
        reply = _ask(f"Your answer ({letters[0]} to {letters[-1]}; s shows the script, q quits):").lower()
        if (letter := reply.rstrip(").")) in letters:
            return letters.index(letter)
        # The answer itself will do too: "900" for "900 rows".
        meant = [
            index
            for index, choice in enumerate(puzzle.choices)
            if f"{choice.lower()} ".replace(",", "").startswith(f"{reply.replace(',', '')} ")
        ]
        if len(meant) == 1:
            return meant[0]
        if reply == "s":
            _print_code(puzzle.code)
        else:
            say(f"Please type one of the letters {listed(letters)}.")


def _print_what_happened(place: Place) -> None:
    history = History(place.run, place.run.mode)
    say(f"What line {place.line} did on {place.run.mode}:")
    busy = [step for step in place.steps if step.jobs or step.error] or place.steps[-1:]
    for step in busy[:MOST_STEPS]:
        say(*(f"- {words}" for words in _account(step, history)))
    if len(busy) > MOST_STEPS:
        say(f"- And {counted(len(busy) - MOST_STEPS, 'more action')}.")


def _account(step: Step, history: History) -> Iterator[str]:
    """What the tabs would show, in sentences."""
    stages = stages_of(step)
    if stages and not step.error:
        read = counted(history.total(stages).source_rows, "source row")
        yield f"{step.action or 'It'} ran {counted(len(step.jobs), 'job')} and read {read}."
        yield " ".join(narration.stage_story(stage, history) for stage in stages[:MOST_STAGES])
    elif not step.error:
        yield "No job ran."
    for entry in step.storage:
        if entry.blocks and any(state != "empty" for state in entry.blocks):
            held = f"{entry.cached_partitions:,} of {counted(entry.partitions, 'block')}"
            yield f"The {entry.kind} of {history.store_name(entry.rdd)} holds {held}."
    yield from (reason.text for reason in step.reasons if reason.kind != "skipped")
    yield from (narration.notice_line(notice).plain for notice in step.notices)
    if printed := split_lines(step.stdout):
        yield f"It printed: {printed[0]}" if len(printed) == 1 else f"It printed {len(printed):,} lines."
    if step.error:
        yield f"It failed with {step.error.name}: {step.error.message}"
