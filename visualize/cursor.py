"""Where a replay stands, and the ways in which it can move."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from visualize.alignment import Alignment
from visualize.scene import Scene


class Pin(NamedTuple):
    pane: int  # It holds this pane,
    run: int  # with this run's step
    position: int  # at this position.
    followed: int  # The run that the other pane shows.


class Cursor:
    def __init__(self, alignment: Alignment) -> None:
        self.alignment = alignment
        self.position = alignment.active[0] if alignment.active else 0
        self.beat: int | None = None  # How many of the step's events have happened. None is all.
        self.pin: Pin | None = None

    def runs(self) -> list[int]:
        """The run in each pane."""
        if pin := self.pin:
            return [pin.run if pane == pin.pane else pin.followed for pane in (0, 1)]
        return list(range(len(self.alignment.histories)))

    def is_pinned(self, pane: int) -> bool:
        return self.pin is not None and self.pin.pane == pane

    def scenes(self) -> list[Scene]:
        return [
            self.alignment.scene(self.pin.position, run)
            if self.pin and self.is_pinned(pane)
            else self.alignment.scene(self.position, run, self.beat)
            for pane, run in enumerate(self.runs())
        ]

    def beats(self) -> int:
        moving = [run for pane, run in enumerate(self.runs()) if not self.is_pinned(pane)]
        return max(len(self.alignment.scene(self.position, run).beats) for run in moving)

    def go(self, position: int) -> None:
        self.position, self.beat = position, None

    def go_among(self, positions: list[int], by: int) -> bool:
        """To the next or the previous of these, if there is one."""
        index = (
            bisect_right(positions, self.position) if by > 0 else bisect_left(positions, self.position) - 1
        )
        if moved := 0 <= index < len(positions):
            self.go(positions[index])
        return moved

    def step(self, by: int) -> bool:
        if self.beat is not None and by > 0:
            self.beat = None
            return True
        return self.go_among(self.alignment.active, by)

    def event(self, by: int) -> bool:
        beats = self.beats()
        beat = (beats if self.beat is None else self.beat) + by
        if not 1 <= beat <= beats:
            if not self.go_among(self.alignment.active, by):
                return False
            beats = self.beats()
            beat = 1 if by > 0 else beats
        self.beat = beat if beats else None
        return True

    def toggle_pin(self, pane: int) -> None:
        run = self.runs()[pane]
        self.pin = None if self.pin else Pin(pane, run, self.position, run)

    def follow_other_run(self) -> None:
        if pin := self.pin:
            self.pin = pin._replace(followed=(pin.followed + 1) % len(self.alignment.histories))

    def carried_to(self, alignment: Alignment) -> Cursor:
        """The same place in a new run of the script, which may have been edited."""
        cursor = Cursor(alignment)
        cursor.position = _nearest(self.alignment, self.position, alignment)
        if self.pin and max(self.pin.run, self.pin.followed) < len(alignment.histories):
            cursor.pin = self.pin._replace(position=_nearest(self.alignment, self.pin.position, alignment))
        return cursor


def _nearest(old: Alignment, position: int, new: Alignment) -> int:
    def code(alignment: Alignment, at: int) -> list[str]:
        return [scene.history.source_line(scene.step.line) for scene in alignment.scenes(at) if scene.ran][:1]

    wanted = code(old, position)
    candidates = [at for at in range(len(new.moments)) if code(new, at) == wanted] or new.active or [0]
    return min(candidates, key=lambda at: abs(at - position))
