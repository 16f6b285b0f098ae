"""`cachelab workshop watch`: checks a file whenever it is saved."""

import sys
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue

from rich.console import Console

from simulator.errors import UsageError
from workshop import coach
from workshop.folder import Workshop
from workshop.pack import Exercise

PAUSE_SECONDS = 0.2
KEYS = "Save the file to check it. Or type h (hint), n (next), l (list), a number or q (quit), then Enter."


class Watch:
    def __init__(self, workshop: Workshop, first: Exercise) -> None:
        self.workshop, self.exercise = workshop, first
        self.typed: SimpleQueue[str] = SimpleQueue()
        self.checked = self.settling = self._saved_at()

    def run(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        word = str(self.exercise)
        with suppress(KeyboardInterrupt):
            while word not in ("q", "quit"):
                try:
                    self.obey(word)
                except UsageError as error:
                    coach.say(str(error), colour="red")
                coach.put()
                coach.say(KEYS)
                word = self.wait()

    def wait(self) -> str:
        """For a typed line, or for a save, which counts as typing the exercise's name."""
        while True:
            with suppress(Empty):
                return self.typed.get(timeout=PAUSE_SECONDS)
            before, self.settling = self.settling, self._saved_at()
            if before != self.settling:
                continue  # An editor may save in several moves.
            changed = [each for each, at in self.settling.items() if at != self.checked.get(each)]
            if changed:
                exercise = max(changed, key=self.settling.__getitem__)
                self.checked = self.checked | {exercise: self.settling[exercise]}
                return str(exercise)

    def obey(self, word: str) -> None:
        match word:
            case "h" | "hint":
                coach.give_hint(self.workshop, self.exercise)
            case "l" | "list":
                coach.show_list(self.workshop)
            case "n" | "next":
                self.check(self.workshop.next_from(self.exercise.name, skip=True) or self.exercise)
            case _:
                self.check(self.workshop.pack.find(word) if word else self.exercise)

    def check(self, exercise: Exercise) -> None:
        self.exercise = exercise
        Console().clear()
        coach.introduce(exercise)
        grade = self.workshop.check(exercise)
        if grade.passed and sys.stdout.isatty():  # The explanation needs the story's room.
            Console().clear()
            coach.heading(exercise)
        coach.show_grade(self.workshop, exercise, grade)
        if grade.passed:
            coach.put()
            coach.point_to_next(self.workshop, exercise)

    def _listen(self) -> None:
        for line in sys.stdin.buffer:
            self.typed.put(line.decode(errors="replace").strip())
        if sys.stdin.isatty():  # Ctrl-D. With no terminal, there are still saves to watch.
            self.typed.put("q")

    def _saved_at(self) -> dict[Exercise, int]:
        times = {}
        for exercise in self.workshop.pack.exercises:
            with suppress(OSError):
                times[exercise] = self.workshop.path(exercise).stat().st_mtime_ns
        return times
