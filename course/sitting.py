"""One learner's way through one lesson: its pages in order, and the answers given so far."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from course.progress import Progress, Score
from course.rehearsal import Prose, Puzzle, Rehearsal
from visualize.text import split_lines


class Page(NamedTuple):
    kind: Literal["read", "ask", "watch", "end"]
    title: str
    prose: Prose
    puzzle: Puzzle | None = None
    number: int = 0  # Of the puzzle, through the whole lesson.


class Sitting:
    def __init__(self, rehearsal: Rehearsal, progress: Progress) -> None:
        self.lesson, self.progress = rehearsal.lesson, progress
        self.puzzles = rehearsal.predictions + rehearsal.what_ifs
        self.pages = list(_pages(rehearsal))
        self.at = 0
        self.answers: dict[int, int] = {}

    @property
    def page(self) -> Page:
        return self.pages[self.at]

    @property
    def score(self) -> Score:
        right = sum(self.puzzles[number].right == choice for number, choice in self.answers.items())
        return Score(right, len(self.puzzles))

    def answer(self, number: int, choice: int) -> None:
        """The lesson is done once its last question has an answer, right or wrong."""
        self.answers[number] = choice
        if len(self.answers) == len(self.puzzles):
            self.progress.record(self.lesson.name, self.score)

    def feedback(self, number: int) -> Prose:
        puzzle, choice = self.puzzles[number], self.answers[number]
        answer = puzzle.choices[puzzle.right]
        if choice == puzzle.right:
            return [f"Right: {answer}.", *puzzle.because]
        reasons = [f"From the trace: {' '.join(puzzle.reasons)}"] if puzzle.reasons else []
        verdict = f'Not quite. You chose "{puzzle.choices[choice]}", and the answer is "{answer}".'
        return [verdict, *puzzle.because, *reasons]

    def summary(self) -> str:
        score = self.score
        again = "" if score.right == score.asked else " The surprises are the ones that you will remember."
        return f"Lesson done. You got {score.right} of {score.asked} right.{again}"


def _pages(rehearsal: Rehearsal) -> Iterator[Page]:
    def asked(title: str, puzzles: list[Puzzle], first: int) -> Iterator[Page]:
        for index, puzzle in enumerate(puzzles):
            which = f" {index + 1} of {len(puzzles)}" * (len(puzzles) > 1)
            yield Page("ask", title + which, puzzle.ask, puzzle, first + index)
            yield Page("watch", "Watch", puzzle.look, puzzle, first + index)

    yield Page("read", "The puzzle", rehearsal.story)
    yield from asked("Predict", rehearsal.predictions, 0)
    yield Page("read", "Why", rehearsal.explanation)
    yield from asked("What if", rehearsal.what_ifs, len(rehearsal.predictions))
    yield Page("end", "Done", [])


def lines_to_read(code: str) -> Iterator[tuple[int, str]]:
    """The numbered lines, less the title, which is shown elsewhere, and less repeated blank lines."""
    previous = ""
    for number, line in enumerate(split_lines(code), 1):
        is_title = number == 1 and line.count('"""') == 2
        if not is_title and (line.strip() or previous):
            yield number, line
            previous = line.strip()
