"""One run as it stood after a step, or after some of the step's events."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from msgspec.structs import replace

from simulator.trace import events
from simulator.trace.events import Event
from simulator.trace.model import BlockState, Stage, Step, StorageEntry
from visualize.history import Beat, Blocks, History, Tally, stages_of, tally_of

type PlanView = Literal["graph", "initial", "physical", "optimized", "analyzed"]


class Look(NamedTuple):
    """How a scene is to be drawn."""

    width: int
    other: Scene | None = None  # The side to mark differences from.
    selected: str = ""
    plan: PlanView = "graph"
    open_caches: bool | None = None  # None opens the plan under a cache only if it ran.


class Scene:
    def __init__(self, history: History, index: int, *, ran: bool = True, beat: int | None = None) -> None:
        """`ran` is false where only the other side has a step. `index` is then the last that this one ran."""
        self.history, self.run, self.index, self.ran = history, history.run, index, ran
        self.step = self.run.steps[index] if ran else Step(statement=0)
        self.beat = beat if beat is not None and beat < len(self.beats) else None

    @property
    def beats(self) -> list[Beat]:
        return self.history.beats(self.index) if self.ran else []

    @property
    def tally(self) -> Tally:
        return self.history.tally(self.index) if self.ran and self.beat is None else tally_of(self.events)

    @cached_property
    def events(self) -> list[Event]:
        if self.beat is None:
            return self.step.events
        return [beat for beat in self.beats[: self.beat] if not isinstance(beat, Stage)]

    @cached_property
    def stages(self) -> list[Stage]:
        """Those that have ended or been skipped."""
        if self.beat is None:
            return stages_of(self.step)
        return [beat for beat in self.beats[: self.beat] if isinstance(beat, Stage)]

    @cached_property
    def pending(self) -> set[int]:
        return {stage.id for stage in stages_of(self.step)} - {stage.id for stage in self.stages}

    @cached_property
    def blocks(self) -> Blocks:
        if self.beat is None:
            return self.history.blocks_before(self.index + 1)
        return self.history.blocks_before(self.index).after(self.events)

    @property
    def now_ms(self) -> float:
        return self.run.steps[self.index].end_ms if self.index >= 0 else 0

    @cached_property
    def storage(self) -> list[StorageEntry]:
        if self.beat is None:
            return self.run.steps[self.index].storage if self.index >= 0 else []
        before = self.run.steps[self.index - 1].storage if self.index else []
        states = {entry.rdd: list(entry.blocks) for entry in before}
        entries = {entry.rdd: entry for entry in before + self.step.storage}
        for event in self.events:
            if isinstance(event, events.StoreCreated) and event.rdd in entries:
                states[event.rdd] = []
            elif isinstance(event, events.StoreDropped):
                states.pop(event.rdd, None)
            elif (change := _block_change(event)) and (cells := states.get(change[0])) is not None:
                cells += ["empty"] * (change[1] + 1 - len(cells))
                cells[change[1]] = change[2]
        return [self._part_filled(entries[rdd], cells) for rdd, cells in states.items()]

    def _part_filled(self, entry: StorageEntry, cells: list[BlockState]) -> StorageEntry:
        cells += ["empty"] * (len(entry.blocks) - len(cells))
        sizes = {"memory": 0, "disk": 0}
        for (_, place), held in self.blocks.held.items():
            sizes[place] += sum(size for (rdd, _), size in held.items() if rdd == entry.rdd)
        if not cells:
            return entry
        cached = cells.count("memory") + cells.count("disk")
        return replace(
            entry,
            blocks=cells,
            cached_partitions=cached,
            memory_bytes=sizes["memory"],
            disk_bytes=sizes["disk"],
        )


def facing(scenes: Sequence[Scene]) -> Iterable[tuple[Scene, Scene | None]]:
    """Each with the one on the other side, if there are two."""
    return zip(scenes, scenes[::-1] if len(scenes) == 2 else [None], strict=True)


def _block_change(event: Event) -> tuple[int, int, BlockState] | None:
    match event:
        case events.BlockStored():
            return *event.block, event.place
        case events.BlockEvicted():
            return *event.block, "disk" if event.to_disk else "evicted"
        case events.BlockRemoved():
            return *event.block, "lost" if event.cause == "executor lost" else "empty"
    return None
