"""A lesson after it has run: its prose with the figures filled in, and the right answer to each question."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from course.figures import MEASURES, Measure, Place
from course.lesson import Lesson, LessonError, Question, without_giveaways
from simulator.errors import UsageError
from simulator.script.api import trace_of
from simulator.script.child import Request, Simulation
from simulator.trace import outcome
from simulator.trace.model import Run, Trace
from simulator.trace.reasons import TOLD_ONCE
from simulator.trace.wording import sentence

LETTERS = "abcde"  # Choices are often numbers, so they are not numbered.
MOST_REASONS = 2

FIGURE = re.compile(r"\{([A-Za-z_][\w.]*)(:n)?\}")
MARKUP = re.compile(r"`([^`]+)`|\*(\w[\w ]*)\*")  # Code, and a term that is stressed.

type Prose = list[str]  # Paragraphs. One that starts with "- " is an item of a list.


class Puzzle(NamedTuple):
    """A question, ready to be asked."""

    ask: Prose
    choices: list[str]
    right: int
    because: Prose
    reasons: list[str]  # The trace's own, for a wrong answer.
    look: Prose
    code: str
    line: int
    edited: list[int]  # The lines that a what-if changes.
    tab: str
    watched: Place  # In a trace that stops there, so that it gives no later answer away.


class Rehearsal(NamedTuple):
    lesson: Lesson
    story: Prose
    predictions: list[Puzzle]
    explanation: Prose
    what_ifs: list[Puzzle]


class Children:
    """Runs each request in a process of its own, all at once. Another thread may cancel them."""

    def __init__(self) -> None:
        self.simulations: list[Simulation] = []
        self.cancelled = False

    def __call__(self, requests: list[Request]) -> list[Trace]:
        self.simulations = [*map(Simulation, requests)]
        if self.cancelled:
            self.cancel()
        try:
            return [simulation.result(lambda _: None) for simulation in self.simulations]
        except UsageError:
            self.cancel()
            raise

    def cancel(self) -> None:
        self.cancelled = True
        for simulation in self.simulations:
            simulation.cancel()


def in_this_process(requests: list[Request]) -> list[Trace]:
    """Quicker than `Children` for many lessons, because the engine is loaded once."""
    traces = []
    for request in requests:
        modes: Any = request.modes
        traces.append(trace_of(request.targets, modes, request.overrides, source=request.source))
        if outcome.exit_status(traces[-1]) == outcome.INTERRUPTED:
            raise KeyboardInterrupt
    return traces


def rehearse(lesson: Lesson, simulate: Callable[[list[Request]], list[Trace]] | None = None) -> Rehearsal:
    """Runs the lesson and its what-ifs. Raises UsageError for any fault in it, so this also validates it."""
    plan = lesson.plan
    edits = [lesson.edited(question) for question in plan.predict + plan.what_if if question.edit]
    modes: list[str] = [*dict.fromkeys(plan.sides)]
    # An edit may bring on an error that no comment declares: that can be its point.
    requests = [
        Request([str(lesson.path)], modes, {"keep_going": True}, code) for code in (lesson.code, *edits)
    ]
    first, *others = (simulate or Children())(requests)
    original = _checked(lesson, first, edited=False)
    edited = {code: _checked(lesson, trace, edited=True) for code, trace in zip(edits, others, strict=True)}
    reader = _Reader(lesson, original, original)

    def puzzle(question: Question) -> Puzzle:
        trace = edited[lesson.edited(question)] if question.edit else original
        return _Reader(lesson, trace, original).puzzle(question)

    return Rehearsal(
        lesson,
        reader.prose(plan.puzzle),
        [puzzle(question) for question in plan.predict],
        reader.prose(plan.explanation),
        [puzzle(question) for question in plan.what_if],
    )


def _checked(lesson: Lesson, trace: Trace, *, edited: bool) -> Trace:
    """The trace as a learner may see it, if it has no error that the lesson did not intend."""
    for run in trace.runs:
        for error in outcome.own_errors(run):
            problem = f"line {error.line} fails on {run.mode}{' once edited' * edited}: {error.message}"
            if outcome.cannot_tell(error):
                raise LessonError(lesson.path, problem)
            if not edited:
                comment = f"# fails on {run.mode}: {error.name}"
                raise LessonError(lesson.path, f"{problem} If that is meant, add `{comment}`.")
    return replace(trace, runs=[replace(run, source=without_giveaways(run.source)) for run in trace.runs])


class _Reader:
    def __init__(self, lesson: Lesson, trace: Trace, before: Trace) -> None:
        self.lesson, self.trace, self.before = lesson, trace, before

    def fault(self, problem: str) -> LessonError:
        return LessonError(self.lesson.path, problem)

    def line(self, name: str) -> int:
        if name not in self.lesson.lines:
            raise self.fault(f"no line is named `{name}`. Its [lines] are {', '.join(self.lesson.lines)}.")
        return self.lesson.lines[name]

    def place(self, name: str, qualifiers: Sequence[str]) -> Place:
        trace = self.before if "before" in qualifiers else self.trace
        runs = {run.mode: run for run in trace.runs}
        side = next((word for word in qualifiers if word != "before"), trace.runs[0].mode)
        if side not in runs:
            raise self.fault(f"`{side}` is neither `before` nor one of its sides, {' and '.join(runs)}.")
        place = Place(trace, runs[side], self.line(name))
        if not place.steps:
            raise self.fault(f"the line named `{name}` never runs on {side}.")
        return place

    def figure(self, path: str) -> tuple[Place, Measure]:
        name, *rest = path.split(".")
        if not rest or rest[-1] not in MEASURES:
            raise self.fault(f"`{path}` must end in one of {', '.join(MEASURES)}.")
        return self.place(name, rest[:-1]), MEASURES[rest[-1]]

    def prose(self, text: str) -> Prose:
        def filled(match: re.Match[str]) -> str:
            if "." in match[1]:
                place, measure = self.figure(match[1])
                words = (measure._replace(noun="") if match[2] else measure).word(measure.read(place))
            else:
                words = f"line {self.line(match[1])}"
            opens = re.search(r"(^|^- |[.?!] )$", match.string[: match.start()])
            return sentence(words) if opens else words

        paragraphs = re.split(r"\n\s*\n|\n(?=- )", text.strip())
        return [FIGURE.sub(filled, " ".join(each.split())) for each in paragraphs if each]

    def guess(self, given: int | str) -> int | str:
        if isinstance(given, str) and (match := FIGURE.fullmatch(given)):
            place, measure = self.figure(match[1])
            return measure.read(place)
        return given

    def puzzle(self, question: Question) -> Puzzle:
        place, measure = self.figure(question.answer)
        answer = measure.read(place)
        values = [*dict.fromkeys([*map(self.guess, question.guesses or measure.choices), answer])]
        if question.guesses:  # Sorted, so that the place of the answer says nothing.
            values.sort(key=lambda value: (isinstance(value, str), value))
        if not 2 <= len(values) <= len(LETTERS):
            raise self.fault(f"`{question.answer}` needs guesses that make 2 to {len(LETTERS)} choices.")
        watched = self.place(question.watch, [place.run.mode]) if question.watch else place
        code, original = self.trace.runs[0].source, self.before.runs[0].source
        pairs = zip(code.split("\n"), original.split("\n"), strict=False)
        return Puzzle(
            ask=self.prose(question.ask),
            choices=[measure.word(value) for value in values],
            right=values.index(answer),
            because=self.prose(question.because),
            reasons=_reasons(watched, measure),
            look=self.prose(question.look),
            code=code,
            line=place.line,
            edited=[number for number, (new, old) in enumerate(pairs, 1) if new != old],
            tab=question.tab,
            watched=_stopping_at(watched),
        )


def _reasons(place: Place, measure: Measure) -> list[str]:
    """Those that bear on the question."""
    sides = list(place.on_each_side()) if measure is MEASURES["fails"] else [place]
    errors = [step.error.message for side in sides for step in side.steps if step.error]
    steps = [step for step in sides[-1].steps if step.jobs] or sides[-1].steps
    reasons = [
        reason.text
        for step in steps
        for reason in step.reasons
        if (reason.kind == "lineage") == (measure is MEASURES["plan_size"]) and reason.cause not in TOLD_ONCE
    ]
    return [*dict.fromkeys(errors or reasons)][:MOST_REASONS]


def _stopping_at(place: Place) -> Place:
    def shortened(run: Run) -> Run:
        steps = [step for step in run.steps if step.statement <= place.steps[-1].statement]
        return replace(run, steps=steps, findings=[])

    runs = {run.mode: shortened(run) for run in place.trace.runs}
    return Place(replace(place.trace, runs=[*runs.values()], verdict=None), runs[place.run.mode], place.line)
