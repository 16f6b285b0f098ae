"""The immutable tree that expressions and plans share. Spark: TreeNode.

Nodes are msgspec structs, not dataclasses: a struct class costs microseconds to define, and start-up counts.
Plans share subtrees (a loop can double one each round), so every walk visits a node once, by identity.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, cached_property, wraps
from operator import is_
from typing import Any, ClassVar, Concatenate, Self
from weakref import WeakValueDictionary

from msgspec import Struct
from msgspec.structs import astuple, replace

# The same as id(), which would call the dry-run guard's audit hook at every node of every walk.
identity: Callable[[object], int] = object.__hash__


def remembered[Node, **P, T](
    compute: Callable[Concatenate[Node, P], T],
) -> Callable[Concatenate[Node, P], T]:
    """Runs once for each node, like `cached_property`. A later call's other arguments make no difference."""
    key = compute.__qualname__

    @wraps(compute)
    def recall(node: Node, /, *args: P.args, **named: P.kwargs) -> T:
        known: dict[str, T] = node.__dict__
        if key not in known:
            known[key] = compute(node, *args, **named)
        return known[key]

    return recall


def find_in[T](fields: tuple[Any, ...], kind: type[T]) -> list[T]:
    """Every `kind` among the fields, however it is nested in tuples."""
    found: list[T] = []
    for field in fields:
        if type(field) is tuple:
            found += find_in(field, kind)
        elif isinstance(field, kind):
            found.append(field)
    return found


def map_in[T](fields: tuple[Any, ...], kind: type[T], change: Callable[[T], object]) -> tuple[Any, ...]:
    """The same fields with each `kind` among them changed."""
    changed = list(fields)
    for position, field in enumerate(fields):
        if type(field) is tuple:
            changed[position] = map_in(field, kind, change)
        elif isinstance(field, kind):
            changed[position] = change(field)
    return tuple(changed)


class Canonical:
    """What a tree computes, with names and ids left out. Equal trees get the very same object.

    That makes comparing and hashing free at any depth, where Spark compares two rewritten copies.
    """

    __slots__ = ("__weakref__",)
    _known: ClassVar[WeakValueDictionary[Hashable, Canonical]] = WeakValueDictionary()

    @classmethod
    def of(cls, *parts: Hashable) -> Canonical:
        known = cls._known.get(parts)
        if known is None:
            known = cls._known[parts] = cls()
        return known


class Boxed[T](Struct, frozen=True, eq=False):
    """Holds a node in a field without making it a child."""

    value: T


class TreeNode[Node: TreeNode[Any]](Struct, frozen=True, dict=True, cache_hash=True):
    """A node whose children are the fields of its own `family`, alone or in tuples."""

    family: ClassVar[type[Any]]

    @cached_property
    def children(self) -> tuple[Node, ...]:
        return tuple(find_in(astuple(self), self.family))

    @cached_property
    def kinds(self) -> frozenset[type]:
        """The classes of all its nodes, so that a search can pass over a subtree where it cannot match."""
        return frozenset([type(self)]).union(*[child.kinds for child in self.children])

    @cached_property
    def size(self) -> int:
        """Its nodes, counting a shared subtree each time that it appears, as Spark would hold them."""
        return 1 + sum([child.size for child in self.children])

    def copy(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def with_fields[T](self, kind: type[T], new: Sequence[T]) -> Self:
        """A copy with `new` in the places of each `kind` among its fields."""
        replacements = iter(new)
        return type(self)(*map_in(astuple(self), kind, lambda _: next(replacements)))

    def with_new_children(self, children: Sequence[Node]) -> Self:
        """An operator with one input overrides it, which spares the search through its fields."""
        return self.with_fields(self.family, children)

    def with_children(self, children: Sequence[Node]) -> Self:
        """If nothing changed it is this very node."""
        same = all(map(is_, self.children, children, strict=True))
        return self if same else self.with_new_children(children)

    def map_children(self, change: Callable[[Node], Node]) -> Self:
        children, same = [], True
        for old in self.children:
            children.append(new := change(old))
            same &= new is old
        return self if same else self.with_new_children(children)

    def transform_up(self: Any, rule: Callable[[Node], Node]) -> Node:
        """Apply the rule to the leaves first. A rule returns its argument where it does not match."""
        if not self.children:
            return rule(self)
        done: dict[int, Node] = {}

        def visit(node: Node) -> Node:
            if (key := identity(node)) not in done:
                done[key] = rule(node.map_children(visit))
            return done[key]

        return visit(self)

    def transform_down(self: Any, rule: Callable[[Node], Node]) -> Node:
        """Apply the rule to the root first, then to the children of what it returned."""
        done: dict[int, tuple[Node, Node]] = {}  # Holding the old node keeps its id from being reused.

        def visit(node: Node) -> Node:
            if (key := identity(node)) not in done:
                done[key] = node, rule(node).map_children(visit)
            return done[key][1]

        return visit(self)

    def walk(self: Any) -> Iterator[Node]:
        """Parents before children, left to right."""
        seen, stack = set(), [self]
        while stack:
            node = stack.pop()
            if (key := identity(node)) not in seen:
                seen.add(key)
                yield node
                stack += node.children[::-1]

    def collect[T](self, kind: type[T]) -> list[T]:
        return [node for node in self.walk() if isinstance(node, kind)] if self.contains(kind) else []

    def contains(self, *kinds: type) -> bool:
        return _any_is(self.kinds, kinds)


@cache
def _any_is(present: frozenset[type], wanted: tuple[type, ...]) -> bool:
    return any(issubclass(kind, wanted) for kind in present)


def bracketed(items: Iterable[object], separator: str = ", ", limit: int = 25) -> str:
    """A list as Spark's plans print it, cut at spark.sql.debug.maxToStringFields."""
    texts = [str(item) for item in items]
    if len(texts) > limit:
        texts[limit:] = [f"... {len(texts) - limit} more fields"]
    return f"[{separator.join(texts)}]"
