"""What a run had done by each step, folded from its tasks and events. Each fold is made once."""

from collections import Counter
from collections.abc import Iterable
from copy import copy
from functools import cache, cached_property
from itertools import chain

from msgspec import Struct
from msgspec.structs import astuple

from simulator.trace import events
from simulator.trace.events import BlockId, Event, Place
from simulator.trace.model import Frame, Run, Stage, Step, StorageEntry, Task
from visualize import text

type Beat = Event | Stage  # A stage stands for its own end.
type Tally = tuple[Counter[tuple[int, type]], list[Event]]


class Work(Struct, frozen=True):
    """The sums over some tasks."""

    tasks: int = 0
    time_ms: float = 0
    source_rows: int = 0
    input_records: int = 0
    output_records: int = 0
    read_records: int = 0
    read_bytes: int = 0
    write_records: int = 0
    write_bytes: int = 0

    @staticmethod
    def of(tasks: list[Task]) -> Work:
        return Work(
            len(tasks),
            sum(task.end_ms - task.start_ms for task in tasks),
            sum(task.source_rows for task in tasks),
            sum(task.input_records for task in tasks),
            sum(task.output_records for task in tasks),
            sum(task.shuffle_read_records for task in tasks),
            sum(task.shuffle_read_bytes for task in tasks),
            sum(task.shuffle_write_records for task in tasks),
            sum(task.shuffle_write_bytes for task in tasks),
        )

    @staticmethod
    def total(parts: Iterable[Work]) -> Work:
        return Work(*map(sum, zip(*map(astuple, parts), strict=True)))


class StageWork:
    def __init__(self, stage: Stage) -> None:
        self.lanes: dict[tuple[int, int], list[Task]] = {}  # By executor and slot, in launch order.
        for task in stage.tasks:
            self.lanes.setdefault((task.executor, task.slot), []).append(task)
        self.by_lane = {lane: Work.of(tasks) for lane, tasks in self.lanes.items()}
        self.total = Work.total(self.by_lane.values())
        self.start_ms = min((tasks[0].start_ms for tasks in self.lanes.values()), default=0)
        self.end_ms = max((tasks[-1].end_ms for tasks in self.lanes.values()), default=0)
        self.durations = _quartiles([task.end_ms - task.start_ms for task in stage.tasks])
        self.inputs = _quartiles([task.input_records for task in stage.tasks])
        self.reads = _quartiles([task.shuffle_read_records for task in stage.tasks])
        self.writes = _quartiles([task.shuffle_write_records for task in stage.tasks])


def _quartiles(values: list[float]) -> list[float]:
    """The least, the quartiles and the greatest, each one of the values, as in the Spark UI."""
    values.sort()
    return [values[min(len(values) * quarter // 4, len(values) - 1)] for quarter in range(5) if values]


class Blocks:
    """Where every block is, and how often each store was read."""

    def __init__(self) -> None:
        # By executor and place: each block's size, the least recently used first.
        self.held: dict[tuple[int, Place], dict[BlockId, int]] = {}
        self.hits: Counter[int] = Counter()
        self.misses: Counter[int] = Counter()
        self.stale: set[int] = set()
        self.cut: set[int] = set()
        self.losses: Counter[int] = Counter()

    def at(self, executor: int, place: Place) -> dict[BlockId, int]:
        return self.held.setdefault((executor, place), {})

    def count(self, executor: int) -> int:
        return len(self.at(executor, "memory").keys() | self.at(executor, "disk").keys())

    def after(self, happened: list[Event]) -> Blocks:
        if not happened:
            return self
        later = Blocks()
        vars(later).update({name: copy(value) for name, value in vars(self).items()})
        later.held = {where: dict(blocks) for where, blocks in self.held.items()}
        for event in happened:
            later._apply(event)
        return later

    def _apply(self, event: Event) -> None:
        match event:
            case events.BlockStored(block=block):
                self.at(event.executor, event.place)[block] = event.size
            case events.BlockHit(block=block):
                self.hits[block[0]] += 1
                if block in (held := self.at(event.executor, event.place)):
                    held[block] = held.pop(block)
            case events.BlockMissed(block=block):
                self.misses[block[0]] += 1
            case events.BlockEvicted(block=block):
                self.at(event.executor, "memory").pop(block, None)
                if event.to_disk:
                    self.at(event.executor, "disk").setdefault(block, event.size_on_disk)
            case events.BlockRemoved(block=block):
                self.at(event.executor, "memory").pop(block, None)
                self.at(event.executor, "disk").pop(block, None)
            case events.LineageCut():
                self.cut.add(event.rdd)
            case events.ExecutorLost():
                self.losses[event.executor] += 1
            case events.StoreRead(stale=True):
                self.stale.add(event.rdd)
                self.hits[event.rdd] += not self.misses[event.rdd]  # A cache's blocks count its hits.
            case events.StoreRead():
                self.hits[event.rdd] += 1


def tally_of(happened: list[Event]) -> Tally:
    """How many events of each kind each store's blocks had, and the events that are about no block."""
    counts: Counter[tuple[int, type]] = Counter()
    others = []
    for event in happened:
        if block := getattr(event, "block", None):
            counts[block[0], type(event)] += 1
        else:
            others.append(event)
    return counts, others


def stages_of(step: Step) -> list[Stage]:
    return list(chain.from_iterable(job.stages for job in step.jobs))


class History:
    def __init__(self, run: Run, label: str) -> None:
        self.run, self.label = run, label
        self.source = text.split_lines(run.source)
        self.frames = {frame.id: frame for frame in run.frames}
        self._work: dict[int, StageWork] = {}
        self.beats = cache(self._beats)
        self.tally = cache(lambda index: tally_of(run.steps[index].events))
        self._blocks = [Blocks()]
        self._executors: list[dict[int, Work]] = [{}]
        self._uses: list[dict[int, Counter[str]]] = [{}]

    def source_line(self, number: int) -> str:
        return self.source[number - 1] if 0 < number <= len(self.source) else ""

    def work(self, stage: Stage) -> StageWork:
        # By identity, because a stage that is tried again keeps its number.
        if id(stage) not in self._work:
            self._work[id(stage)] = StageWork(stage)
        return self._work[id(stage)]

    def total(self, stages: Iterable[Stage]) -> Work:
        return Work.total(self.work(stage).total for stage in stages)

    def _beats(self, index: int) -> list[Beat]:
        """The step's events, with the end of each stage after those that it caused."""
        step = self.run.steps[index]
        happened = step.events
        last = {event.stage: position for position, event in enumerate(happened)}
        beats: list[Beat] = []
        position = 0
        for stage in stages_of(step):
            start_ms = self.work(stage).start_ms
            while position < len(happened) and (
                position <= last.get(stage.id, -1)
                or (happened[position].stage is None and happened[position].at_ms <= start_ms)
            ):
                beats.append(happened[position])
                position += 1
            beats.append(stage)
        return beats + happened[position:]

    def blocks_before(self, index: int) -> Blocks:
        for step in self.run.steps[len(self._blocks) - 1 : index]:
            self._blocks.append(self._blocks[-1].after(step.events))
        return self._blocks[index]

    def executors_before(self, index: int) -> dict[int, Work]:
        for step in self.run.steps[len(self._executors) - 1 : index]:
            self._executors.append(self.add_work(self._executors[-1], stages_of(step)))
        return self._executors[index]

    def add_work(self, before: dict[int, Work], stages: list[Stage]) -> dict[int, Work]:
        after = dict(before)
        for stage in stages:
            for (executor, _), work in self.work(stage).by_lane.items():
                after[executor] = Work.total([after.get(executor, Work()), work])
        return after

    def frame_uses_before(self, index: int) -> dict[int, Counter[str]]:
        for step in self.run.steps[len(self._uses) - 1 : index]:
            uses = dict(self._uses[-1]) if step.queries else self._uses[-1]
            for use in (use for query in step.queries for use in query.frames):
                uses[use.frame] = counts = Counter(uses.get(use.frame))
                counts[use.how] += 1
            self._uses.append(uses)
        return self._uses[index]

    def fold_all(self) -> None:
        end = len(self.run.steps)
        self.blocks_before(end)
        self.executors_before(end)
        self.frame_uses_before(end)
        for index in range(end):
            self.tally(index)

    @cached_property
    def stores(self) -> dict[int, StorageEntry]:
        """Every store that the run had, as it was last seen."""
        return {entry.rdd: entry for step in self.run.steps for entry in step.storage}

    @cached_property
    def first_failure(self) -> int:
        """The index of the first step with an error that the script did not expect, or -1."""
        return next(
            (at for at, step in enumerate(self.run.steps) if step.error and not step.error.expected), -1
        )

    def holder(self, entry: StorageEntry) -> Frame | None:
        """The DataFrame that reads a store. A checkpoint gives a new one, where a cache marks the old."""
        if entry.frame is None:
            return None
        return self._checkpoints.get((entry.frame, entry.line, entry.kind)) or self.frames.get(entry.frame)

    @cached_property
    def _checkpoints(self) -> dict[tuple[int, int, str], Frame]:
        kinds = {"checkpoint": "checkpoint", "localCheckpoint": "local checkpoint"}
        made = (frame for frame in self.run.frames if frame.operation in kinds and frame.parents)
        return {(frame.parents[0], frame.line, kinds[frame.operation]): frame for frame in made}

    def store_name(self, rdd: int) -> str:
        """The variable that holds it, where there is one."""
        if (entry := self.stores.get(rdd)) is None:
            return f"RDD {rdd}"
        if (frame := self.holder(entry)) and frame.name:
            return frame.name
        # Spark names a DataFrame's store by its plan, unless it is a table's.
        if frame and not entry.name.startswith("In-memory table"):
            return f"unnamed (line {entry.line})"
        return entry.name.partition("\n")[0][:60] or f"RDD {rdd}"

    @property
    def about(self) -> str:
        """The sign of a modelled figure."""
        return "" if self.run.measured else "≈"

    def size(self, amount: float) -> str:
        return f"{self.about if amount else ''}{text.size(amount)}"

    def duration(self, ms: float) -> str:
        return f"{self.about if ms else ''}{text.duration(ms)}"
