"""What logical and physical plans have in common: columns out, expressions inside. Spark: QueryPlan."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from operator import is_
from typing import TYPE_CHECKING, Any, Self

from msgspec.structs import astuple

from simulator.plan.expressions import Alias, Attribute, Expression, references_of
from simulator.plan.tree import Canonical, TreeNode, bracketed, find_in, identity, map_in
from simulator.plan.types import StructField, StructType


class QueryPlan[Plan: QueryPlan[Any]](TreeNode[Plan], frozen=True):
    if TYPE_CHECKING:  # A field of the leaves and a property of the rest.

        @property
        def output(self) -> tuple[Attribute, ...]: ...

    @cached_property
    def output_ids(self) -> frozenset[int]:
        return frozenset([column.expr_id for column in self.output])

    @property
    def schema(self) -> StructType:
        return StructType([StructField(c.name, c.data_type, c.nullable) for c in self.output])

    @cached_property
    def expressions(self) -> tuple[Expression, ...]:
        return tuple(find_in(astuple(self), Expression))

    @cached_property
    def references(self) -> frozenset[int]:
        """The ids of its children's columns that it reads."""
        inputs = frozenset[int]().union(*[child.output_ids for child in self.children])
        return references_of(self.expressions) & inputs

    @cached_property
    def deterministic(self) -> bool:
        return all(e.deterministic for e in self.computed) and all(c.deterministic for c in self.children)

    @cached_property
    def computed(self) -> tuple[Expression, ...]:
        """Its expressions other than plain columns, which in a wide plan are few."""
        return tuple([expression for expression in self.expressions if type(expression) is not Attribute])

    def find_expressions[E](self, kind: type[E]) -> list[E]:
        return [found for expression in self.computed for found in expression.collect(kind)]

    def map_computed(self, change: Callable[[Expression], Expression]) -> Self:
        """For a change that leaves plain columns as they are."""
        changed = {identity(old): new for old in self.computed if (new := change(old)) is not old}
        return self.map_expressions(lambda old: changed.get(identity(old), old)) if changed else self

    def map_expressions(self, change: Callable[[Expression], Expression]) -> Self:
        changed = [change(expression) for expression in self.expressions]
        same = all(map(is_, self.expressions, changed, strict=True))
        return self if same else self.with_fields(Expression, changed)

    def transform_expressions(self, rule: Callable[[Expression], Expression]) -> Self:
        """Apply a rule, bottom up, inside each of this node's own expressions."""
        return self.map_expressions(lambda expression: expression.transform_up(rule))

    @cached_property
    def canonical(self) -> Canonical:
        """The same for two plans that give the same rows. This is how a cache or an exchange is found again.

        Ids differ between two builds of one query, so a column counts by its position in the input.
        """
        inputs = [column for child in self.children for column in child.output]
        positions = {column.expr_id: position for position, column in enumerate(inputs)}
        done: dict[int, Canonical] = {}

        def normalize(expression: Expression) -> Canonical:
            if isinstance(expression, Attribute):
                position = positions.setdefault(expression.expr_id, len(inputs) + len(positions))
                return Canonical.of(position, expression.data_type)
            if (key := identity(expression)) not in done:
                done[key] = expression.canonical_from(normalize)
                if isinstance(expression, Alias):  # Its name does not count, but that it has one does.
                    done[key] = Canonical.of(Alias, done[key])
                keep.append(expression)
            return done[key]

        keep: list[Expression] = []  # A lambda normalizes a copy, whose id must not be reused.
        fields = map_in(self.meaning(), self.family, lambda child: child.canonical)
        return Canonical.of(type(self), map_in(fields, Expression, normalize))

    def meaning(self) -> tuple[Hashable, ...]:
        """The fields that decide its rows."""
        return astuple(self)

    @property
    def name(self) -> str:
        """As in the Spark UI."""
        return type(self).__name__.removesuffix("Exec")

    def arguments(self) -> Sequence[object]:
        """What follows the name in `explain()`. By default, the fields that are not children."""
        return [field for field in astuple(self) if not find_in((field,), self.family)]

    def argument_text(self) -> str:
        return ", ".join([_argument_text(a) for a in self.arguments() if a is not None and a != ()])

    @property
    def inner_children(self) -> Sequence[QueryPlan[Any]]:
        """Plans that are printed under this node but are not its input, such as the plan of a cache."""
        return ()

    def verbose_text(self) -> str:
        """Its line in explain("extended") and explain("cost")."""
        return str(self)

    def __str__(self) -> str:
        return f"{self.name} {self.argument_text()}".rstrip()


def _argument_text(argument: object) -> str:
    match argument:
        case Expression():
            return argument.text
        case tuple():
            return bracketed(argument)
        case bool():
            return str(argument).lower()
    return str(argument)
