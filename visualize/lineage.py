"""The script's DataFrames as a family tree, with what a run has done about each."""

from collections import Counter

from msgspec import Struct

from simulator.trace.model import Frame, StorageEntry
from visualize.scene import Scene

MOST_MEMBERS = 80


class Member(Struct, eq=False):
    """A DataFrame that a variable held, or that was stored, with the unnamed ones that led to it."""

    frame: Frame
    operations: list[str]
    parents: list[Member]
    uses: Counter[str]  # By `FrameUse.how`, until now.
    now: str  # What this step did about it.
    store: StorageEntry | None
    cut: bool  # Plans start here, and no longer at its parents.

    @property
    def name(self) -> str:
        return self.frame.name or f"({self.frame.operation})"

    @property
    def reuses(self) -> int:
        return self.uses.total() - self.uses["computed"]


def family(scene: Scene) -> tuple[list[Member], int]:
    """Parents first; and how many older members were left out."""
    history = scene.history
    if scene.index < 0:
        return [], 0
    uses = history.frame_uses_before(scene.index + 1)
    now = {use.frame: use.how for query in scene.step.queries for use in query.frames}
    stores = {frame.id: entry for entry in scene.storage if (frame := history.holder(entry))}
    made = scene.run.frames[: scene.run.steps[scene.index].frames_made]
    kept = [frame for frame in made if frame.name or frame.id in stores or frame.id == scene.step.frame]
    members: dict[int, Member] = {}
    for frame in kept[-MOST_MEMBERS:]:
        operations, parents, waiting, seen = [frame.operation], {}, list(frame.parents), set(frame.parents)
        while waiting and len(operations) < MOST_MEMBERS:
            if (found := waiting.pop(0)) in members:
                parents[found] = members[found]
            elif parent := history.frames.get(found):
                operations.append(parent.operation)
                waiting += [each for each in parent.parents if each not in seen]
                seen.update(parent.parents)
        store = stores.get(frame.id)
        cut = store is not None and (store.kind == "snapshot" or store.rdd in scene.blocks.cut)
        counts = uses.get(frame.id, Counter())
        members[frame.id] = Member(
            frame, operations[::-1], list(parents.values()), counts, now.get(frame.id, ""), store, cut
        )
    return list(members.values()), len(kept) - len(members)
