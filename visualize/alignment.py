"""Pairs the steps of the runs in a trace, so that the sides move together."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby, zip_longest
from typing import NamedTuple

from simulator.trace.model import Run, Step, Trace
from visualize.history import History
from visualize.operators import operator_names
from visualize.scene import Scene
from visualize.styles import DIFFERENT_STEP, FAILED_STEP, SAME_STEP, Mark
from visualize.text import size

PASSES_SHOWN = 2  # Of a loop. The first often fills a cache, and the second shows how the rest will go.
_INCIDENTAL = {"Project", "ColumnarToRow", "AQEShuffleRead"}


class Moment(NamedTuple):
    """One position of a replay. For each run: the last step that it has reached, and whether that is now."""

    indexes: tuple[int, ...]
    ran: tuple[bool, ...]


class Alignment:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.histories = [History(*pair) for pair in zip(trace.runs, _labels(trace.runs), strict=True)]
        self.same_script = len({run.source for run in trace.runs}) == 1
        self.moments: list[Moment] = []
        reached = [-1] * len(trace.runs)
        for indexes in self._paired():
            reached = [last if index is None else index for index, last in zip(indexes, reached, strict=True)]
            self.moments.append(Moment(tuple(reached), tuple(index is not None for index in indexes)))
        if not self.moments:
            self.moments.append(Moment(tuple(reached), (False,) * len(reached)))

    @property
    def title(self) -> str:
        return " and ".join(dict.fromkeys(run.script for run in self.trace.runs))

    @property
    def settings(self) -> list[str]:
        """The options that shaped the runs. Going on after an error shows for itself."""
        given = {option: value for run in self.trace.runs for option, value in run.settings.items()}
        given.pop("keep-going", None)
        if given.get("storage-memory", "").isdecimal():
            given["storage-memory"] = size(int(given["storage-memory"]))
        return [f"{option}={value}" for option, value in given.items()]

    def scene(self, position: int, side: int, beat: int | None = None) -> Scene:
        moment = self.moments[position]
        return Scene(self.histories[side], moment.indexes[side], ran=moment.ran[side], beat=beat)

    def scenes(self, position: int) -> list[Scene]:
        return [self.scene(position, side) for side in range(len(self.histories))]

    def steps(self, position: int) -> list[Step]:
        """Of the sides that ran one."""
        indexes, ran = self.moments[position]
        return [run.steps[indexes[side]] for side, run in enumerate(self.trace.runs) if ran[side]]

    @cached_property
    def active(self) -> list[int]:
        """The positions at which something happened. Most lines only add to a plan."""
        return [at for at in range(len(self.moments)) if not all(map(is_quiet, self.steps(at)))]

    @cached_property
    def differences(self) -> list[int]:
        # Serverless splits all work in its own way, so its numbers of tasks would make every step differ.
        alike = len({run.mode == "serverless" for run in self.trace.runs}) == 1
        return [at for at in self.active if len({_outline(s, with_tasks=alike) for s in self.scenes(at)}) > 1]

    @cached_property
    def marks(self) -> dict[int, Mark]:
        """The sign of each active position."""
        marks = dict.fromkeys(self.active, SAME_STEP) | dict.fromkeys(self.differences, DIFFERENT_STEP)
        return marks | {at: FAILED_STEP for at in marks if any(step.error for step in self.steps(at))}

    def fold_all(self) -> None:
        """Does now what a jump to the last step would otherwise wait for."""
        if self.marks:  # Asking for them works them out too.
            for history in self.histories:
                history.fold_all()

    def position_of(self, line: int, side: int = 0) -> int | None:
        """The first action on this line, or else the statement that holds it."""
        found = None
        for position, (indexes, ran) in enumerate(self.moments):
            if ran[side]:
                step = self.trace.runs[side].steps[indexes[side]]
                if step.line == line:
                    return position
                if found is None and step.statement <= line <= step.last_line:
                    found = position
        return found

    def _paired(self) -> Iterator[tuple[int | None, ...]]:
        if len(self.histories) == 1:
            yield from ((index,) for index in range(len(self.trace.runs[0].steps)))
            return

        def statement_text(side: int, indexes: list[int]) -> Hashable:
            step = self.trace.runs[side].steps[indexes[0]]
            source = self.histories[side].source
            return step.statement if self.same_script else tuple(source[step.statement - 1 : step.last_line])

        def action_text(side: int, index: int) -> Hashable:
            step = self.trace.runs[side].steps[index]
            return step.action, self.histories[side].source_line(step.line)

        left, right = map(_statements, self.trace.runs)
        for ones, others in _pairs(left, right, statement_text):
            yield from _pairs(ones or [], others or [], action_text)


def _statements(run: Run) -> list[list[int]]:
    indexes = range(len(run.steps))
    return [list(group) for _, group in groupby(indexes, lambda index: run.steps[index].statement)]


def _pairs[T](
    left: list[T], right: list[T], key: Callable[[int, T], Hashable]
) -> Iterator[tuple[T | None, T | None]]:
    """Equal items face each other, and so do the items between them, in order."""

    def numbered(side: int, items: list[T]) -> list[Hashable]:
        # The tenth pass of a loop matches only the tenth pass, which also keeps the matching linear.
        seen: Counter[Hashable] = Counter()
        keys: list[Hashable] = []
        for item in items:
            seen[found := key(side, item)] += 1
            keys.append((found, seen[found]))
        return keys

    matcher = SequenceMatcher(None, numbered(0, left), numbered(1, right), autojunk=False)
    for _, left_start, left_end, right_start, right_end in matcher.get_opcodes():
        yield from zip_longest(left[left_start:left_end], right[right_start:right_end])


def _labels(runs: list[Run]) -> list[str]:
    for labels in ([run.mode for run in runs], [run.script for run in runs]):
        if len(set(labels)) == len(runs):
            return labels
    return [f"{run.script} ({number})" for number, run in enumerate(runs, 1)]


def worth_showing(alignment: Alignment, positions: Iterable[int]) -> Iterator[tuple[int, bool]]:
    """Each position, and whether it is one of a loop's first passes, or has news of its own."""
    passes: Counter[Hashable] = Counter()
    notices: set[str] = set()
    for position in positions:
        steps = alignment.steps(position)
        passes[place := tuple((step.statement, step.line, step.action) for step in steps)] += 1
        news = {notice.message for step in steps for notice in step.notices} - notices
        notices |= news
        yield position, passes[place] <= PASSES_SHOWN or bool(news) or any(step.error for step in steps)


def is_quiet(step: Step) -> bool:
    return not (step.queries or step.jobs or step.events or step.stdout or step.error or step.notices)


def _outline(scene: Scene, *, with_tasks: bool) -> Hashable:
    """Equal for two steps that did the same work in the same way, with the same outcome."""
    step = scene.step
    names = [name for query in step.queries for name in operator_names(query.plan) if name not in _INCIDENTAL]
    return (
        tuple(names),
        scene.history.total(scene.stages).source_rows,
        tuple((stage.skipped, stage.task_count) for stage in scene.stages) if with_tasks else bool(step.jobs),
        step.error and (step.error.condition, step.error.type),
        step.action != "explain" and step.stdout,  # Its text has ids, which differ for no real reason.
        tuple(result.digest for result in step.results),
    )
