"""Resolved expressions. Operators and built-in functions are all `Call`s, defined in `simulator.functions`.

`str(expression)` is its text in a plan, and `expression.sql` is the name that it gives a column.
"""

import itertools
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

from msgspec import Struct, StructMeta
from msgspec.structs import astuple

from simulator.plan.tree import Canonical, TreeNode, map_in
from simulator.plan.types import BooleanType, DataType, LongType

if TYPE_CHECKING:
    from simulator.functions.registry import Function

_expr_ids = itertools.count()


def new_expr_id() -> int:
    return next(_expr_ids)


def restart_expr_ids() -> None:
    """Each run counts from 0, so that the same script gives the same trace."""
    global _expr_ids
    _expr_ids = itertools.count()


class Settings(Struct, frozen=True):
    """The configuration that an expression keeps from the moment when it was analyzed."""

    ansi: bool = True
    time_zone: str = "UTC"
    time_parser_policy: str = "CORRECTED"


class Expression(TreeNode["Expression"], frozen=True):
    if TYPE_CHECKING:  # Each is a field of some expressions and a property of others.

        @property
        def data_type(self) -> DataType: ...
        @property
        def nullable(self) -> bool: ...

    @cached_property
    def references(self) -> frozenset[int]:
        """The ids of the input columns that it reads."""
        return frozenset().union(*[child.references for child in self.children])

    @cached_property
    def deterministic(self) -> bool:
        return all(child.deterministic for child in self.children)

    @cached_property
    def foldable(self) -> bool:
        """Whether it has one value for all rows, which the optimizer can work out."""
        return False

    @cached_property
    def text(self) -> str:
        """Its `str`, kept: the trace prints each plan several times, and later plans share its parts."""
        return str(self)

    @property
    def sql(self) -> str:
        return str(self)

    @cached_property
    def canonical(self) -> Canonical:
        """The same for two expressions that mean the same over the same input. Spark: semanticEquals."""
        return self.canonical_from(lambda child: child.canonical)

    def canonical_from(self, of: Callable[[Expression], Canonical]) -> Canonical:
        return Canonical.of(type(self), map_in(astuple(self), Expression, of))

    def substitute(self, replacements: Mapping[int, Expression]) -> Expression:
        """Put expressions in the places of the columns with these ids."""
        if replacements.keys().isdisjoint(self.references):
            return self
        return self.map_children(lambda child: child.substitute(replacements))


Expression.family = Expression


class Literal(Expression, frozen=True):
    """`value` is hashable: see `simulator.functions.literals`."""

    value: Any
    data_type: DataType

    @cached_property
    def canonical(self) -> Canonical:
        """Spark's sets and maps of expressions tell 0.0 from -0.0, whose hashes differ."""
        return Canonical.of(Literal, map_in(astuple(self), float, repr))

    def canonical_from(self, of: Callable[[Expression], Canonical]) -> Canonical:
        """Two plans are compared without hashes, so there -0.0 is 0.0. NaN is always itself."""
        return Canonical.of(Literal, map_in(astuple(self), float, lambda number: repr(number + 0.0)))

    @property
    def nullable(self) -> bool:
        return self.value is None

    @cached_property
    def foldable(self) -> bool:
        return True

    @cached_property
    def text(self) -> str:
        from simulator.functions.literals import literal_text

        return literal_text(self)

    def __str__(self) -> str:
        return self.text

    @property
    def sql(self) -> str:
        from simulator.functions.literals import literal_sql

        return literal_sql(self)


TRUE, FALSE = Literal(True, BooleanType()), Literal(False, BooleanType())


class NamedExpression(Expression, frozen=True):
    """A column of an operator's output. Its id tells it from any other column of the same name."""

    if TYPE_CHECKING:

        @property
        def name(self) -> str: ...
        @property
        def expr_id(self) -> int: ...
        @property
        def qualifier(self) -> tuple[str, ...]: ...

    @cached_property
    def attribute(self) -> Attribute:
        """How the operator above refers to it."""
        return Attribute(self.name, self.data_type, self.nullable, self.expr_id, self.qualifier)

    @cached_property
    def key(self) -> str:
        """The name of the polars column that holds its values."""
        return str(self.expr_id)

    @cached_property
    def label(self) -> str:
        return f"{self.name}#{self.expr_id}{'L' if isinstance(self.data_type, LongType) else ''}"

    def new_instance(self) -> Self:
        return self.copy(expr_id=new_expr_id())


class Attribute(NamedExpression, frozen=True):
    """Spark: AttributeReference."""

    name: str
    data_type: DataType
    nullable: bool
    expr_id: int
    qualifier: tuple[str, ...] = ()

    @classmethod
    def new(cls, name: str, data_type: DataType, nullable: bool = True) -> Attribute:
        return cls(name, data_type, nullable, new_expr_id())

    @cached_property
    def attribute(self) -> Attribute:
        return self

    @cached_property
    def references(self) -> frozenset[int]:
        return frozenset([self.expr_id])

    def canonical_from(self, of: Callable[[Expression], Canonical]) -> Canonical:
        return Canonical.of(Attribute, self.expr_id)

    def substitute(self, replacements: Mapping[int, Expression]) -> Expression:
        return replacements.get(self.expr_id, self)

    def with_nullable(self, nullable: bool) -> Attribute:
        return self if nullable == self.nullable else self.copy(nullable=nullable)

    def __str__(self) -> str:
        return self.label

    @property
    def sql(self) -> str:
        return self.name


class Alias(NamedExpression, frozen=True):
    child: Expression
    name: str
    expr_id: int
    qualifier: tuple[str, ...] = ()

    @classmethod
    def new(cls, child: Expression, name: str) -> Alias:
        return cls(child, name, new_expr_id())

    @cached_property
    def data_type(self) -> DataType:
        return self.child.data_type

    @cached_property
    def nullable(self) -> bool:
        return self.child.nullable

    def canonical_from(self, of: Callable[[Expression], Canonical]) -> Canonical:
        return of(self.child)

    def __str__(self) -> str:
        return f"{self.child.text} AS {self.label}"

    @property
    def sql(self) -> str:
        return f"{self.child.sql} AS {self.name}"


class _MatchedByName(StructMeta):
    """msgspec would have `case Call(...)` match the fields in order, whatever the class says."""

    __match_args__ = property(lambda _: ("name", "args"))  # type: ignore[literal-required]


class Call(Expression, frozen=True, metaclass=_MatchedByName):
    """A built-in function or operator, with coerced arguments. Match it as `Call("and", (a, b))`."""

    __match_args__ = ("name", "args")
    _MIRRORED: ClassVar = {">": "<", ">=": "<="}

    function: Function
    args: tuple[Expression, ...]
    data_type: DataType
    settings: Settings = Settings()
    detail: Hashable = None  # What else identifies the call, such as a struct field or a random seed.

    @property
    def name(self) -> str:
        return self.function.name

    @cached_property
    def nullable(self) -> bool:
        return self.function.nullable(self)

    @cached_property
    def deterministic(self) -> bool:
        return self.function.deterministic and all(arg.deterministic for arg in self.args)

    @cached_property
    def foldable(self) -> bool:
        return self.function.foldable and all(arg.foldable for arg in self.args)

    def canonical_from(self, of: Callable[[Expression], Canonical]) -> Canonical:
        """`a AND b` is `b AND a`, and `0 < a` is `a > 0`."""
        name = self.name
        args = split(self, name) if name in ("and", "or", "+", "*") else self.args
        if name in ("and", "or", "+", "*", "=", "<=>", "greatest", "least"):
            # Spark sorts them by their hashes, which can put 0.0 and -0.0 in different places.
            operands = sorted([arg.canonical if type(arg) is Literal else of(arg) for arg in args], key=hash)
        elif name == "in":
            operands = [of(args[0]), *sorted(map(of, args[1:]), key=hash)]
        elif name in self._MIRRORED:
            name, operands = self._MIRRORED[name], [*map(of, args[::-1])]
        else:
            operands = [*map(of, args)]
        # The optimizer builds logic and comparisons without settings, which cannot change their result.
        settings = None if self.data_type == BooleanType() else self.settings
        return Canonical.of(name, self.data_type, settings, self.detail, *operands)

    def __str__(self) -> str:
        return self.function.text(self)

    @property
    def sql(self) -> str:
        return self.function.sql(self)


class Cast(Expression, frozen=True):
    child: Expression
    data_type: DataType
    settings: Settings = Settings()
    is_try: bool = False
    explicit: bool = False  # Written by the user. A cast that coercion added is left out of column names.

    @cached_property
    def nullable(self) -> bool:
        from simulator.functions.casts import cast_is_nullable

        return cast_is_nullable(self)

    @cached_property
    def foldable(self) -> bool:
        return self.child.foldable

    def canonical_from(self, of: Callable[[Expression], Canonical]) -> Canonical:
        return Canonical.of(Cast, of(self.child), self.data_type, self.settings, self.is_try)

    def __str__(self) -> str:
        return f"{'try_' * self.is_try}cast({self.child} as {self.data_type.simpleString()})"

    @property
    def sql(self) -> str:
        if not self.explicit:
            return self.child.sql
        return f"{'TRY_' * self.is_try}CAST({self.child.sql} AS {self.data_type.sql})"


class SortOrder(Expression, frozen=True):
    child: Expression
    ascending: bool = True
    nulls_first: bool = True

    @property
    def data_type(self) -> DataType:
        return self.child.data_type

    @property
    def nullable(self) -> bool:
        return self.child.nullable

    @property
    def direction(self) -> str:
        return f"{'ASC' if self.ascending else 'DESC'} NULLS {'FIRST' if self.nulls_first else 'LAST'}"

    def __str__(self) -> str:
        return f"{self.child} {self.direction}"

    @property
    def sql(self) -> str:
        return f"{self.child.sql} {self.direction}"


def unaliased(column: Expression) -> Expression:
    return column.child if isinstance(column, Alias) else column


def split(expression: Expression | None, operator: str = "and") -> list[Expression]:
    """`a AND (b AND c)` -> [a, b, c]. A missing condition has no parts."""
    parts, waiting = [], [] if expression is None else [expression]
    while waiting:
        part = waiting.pop()
        if isinstance(part, Call) and part.function.name == operator:
            waiting += reversed(part.args)
        else:
            parts.append(part)
    return parts


def references_of(expressions: Iterable[Expression]) -> frozenset[int]:
    return frozenset().union(*[expression.references for expression in expressions])


def attributes_in(expressions: Iterable[Expression]) -> list[Attribute]:
    """The columns that they read, each once, in order of appearance."""
    return list({a.expr_id: a for e in expressions for a in e.collect(Attribute)}.values())


def aliases_in(columns: Iterable[Expression]) -> dict[int, Expression]:
    """What each alias stands for, ready for `substitute`."""
    return {column.expr_id: column.child for column in columns if isinstance(column, Alias)}


def attributes(columns: Iterable[NamedExpression]) -> tuple[Attribute, ...]:
    return tuple([column.attribute for column in columns])


def distinct[E: Expression](expressions: Iterable[E]) -> list[E]:
    """The first of each meaning. Spark: ExpressionSet."""
    seen: dict[object, E] = {}
    for position, expression in enumerate(expressions):
        seen.setdefault(expression.canonical if expression.deterministic else position, expression)
    return list(seen.values())


def by_position(old: Sequence[Attribute], new: Sequence[Expression]) -> dict[int, Expression]:
    """Maps one output onto another, ready for `substitute`."""
    return {before.expr_id: after for before, after in zip(old, new, strict=True)}
