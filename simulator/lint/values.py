"""As much as the linter knows about a variable. None stands for a value that it knows nothing of."""

import ast
from typing import Literal

from msgspec import Struct

HOLE = "\0"  # In a text, a part that is not known.


class Text(Struct):
    text: str
    node: ast.expr  # Where it is written.


class Imported(Struct):
    name: str  # In full: "pyspark.sql.functions".


class Part(Struct):
    """A part of the session."""

    kind: Literal["session", "builder", "conf", "catalog", "reader", "context", "sql context"]


class BadName(Struct):
    """A column name that a snapshot cannot have."""

    name: str
    replacement: str | None = None


class Frame(Struct, eq=False):
    """A DataFrame, or one that is grouped."""

    visible: frozenset[Frame] = frozenset()  # The ancestors whose columns it can resolve,
    hidden: frozenset[Frame] = frozenset()  # and those behind a snapshot or a checkpoint.
    snapshots: frozenset[Frame] = frozenset()  # The cached DataFrames that it reads.
    bad_names: tuple[BadName, ...] = ()
    grouping: Literal["grouped", "pivoted"] | None = None

    @classmethod
    def of(cls, *parents: Frame) -> Frame:
        visible = frozenset(parents).union(*(parent.visible for parent in parents))
        hidden = frozenset[Frame]().union(*(parent.hidden for parent in parents)) - visible
        return cls(visible, hidden, frozenset[Frame]().union(*(parent.snapshots for parent in parents)))

    def cut(self) -> None:
        self.visible, self.hidden, self.snapshots = frozenset(), self.hidden | self.visible, frozenset()


class Column(Struct):
    """Only what matters: the DataFrames that it was taken from, and its name if that is a bad one."""

    owners: tuple[tuple[Frame, ast.expr, str], ...] = ()  # Each with where, and the column's name.
    bad_name: BadName | None = None


class StreamWriter(Struct):
    has_trigger: bool = False
    has_checkpoint: bool = False


type Value = Text | Imported | Part | Frame | Column | StreamWriter | None


class State(Struct):
    """What holds at one point of the program."""

    names: dict[str, Value]  # Also `self.name`.
    released: dict[Frame, int] = {}  # With the line of its unpersist().
    views: dict[str, Frame] = {}

    def copy(self) -> State:
        return State(dict(self.names), dict(self.released), dict(self.views))

    def join(self, other: State) -> State:
        """What holds whichever branch was taken."""
        names = self.names | other.names
        for name, value in self.names.items():
            if names[name] is not value and names[name] != value:
                is_frame = isinstance(value, Frame) and isinstance(names[name], Frame)
                names[name] = Frame() if is_frame else None
        released = {frame: line for frame, line in self.released.items() if frame in other.released}
        return State(names, released, {k: v for k, v in self.views.items() if other.views.get(k) is v})
