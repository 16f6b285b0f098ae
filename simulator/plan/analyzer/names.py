"""Column names as the DataFrame API takes them, and what stands for a column until it is analyzed."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from simulator.errors import AnalysisException
from simulator.plan.expressions import Attribute, Expression, Literal
from simulator.plan.logical import Aggregate, LogicalPlan, Project
from simulator.plan.types import IntegerType
from simulator.plan.unresolved import UnresolvedAttribute, UnresolvedOrdinal, UnresolvedStar

UNASSIGNED = -1  # One Column object may serve many queries, so its alias gets an id at each analysis.
_PART = r"`((?:[^`]|``)*)`|([^.`]+)"


class DatasetColumn(Expression, frozen=True):
    """Classic `df["a"]`: bound at once, and remembering its DataFrame in case of a self join."""

    column: Attribute
    plan_id: int
    position: int

    @cached_property
    def children(self) -> tuple[Expression, ...]:
        return ()

    def __str__(self) -> str:
        return self.column.name


class DeferredExpression(Expression, frozen=True):
    """An expression that depends on its arguments' types. `build` gets them resolved."""

    name: str
    build: Callable[..., Expression]
    args: tuple[Expression, ...] = ()
    named: str | None = None  # A template for its column's name, which gets the arguments' names.

    def __str__(self) -> str:
        return f"'{self.name}({', '.join(map(str, self.args))})"


class UnresolvedRegex(Expression, frozen=True):
    """`colRegex`: a star over the columns whose names match."""

    pattern: str


def split_name(name: str) -> tuple[str, ...]:
    """A dot separates parts, except between backticks. Unlike in SQL, any other character is fine."""
    if "." not in name and "`" not in name:
        return (name,)
    if not re.fullmatch(f"(?:{_PART})(?:\\.(?:{_PART}))*", name):
        raise AnalysisException(
            "INVALID_ATTRIBUTE_NAME_SYNTAX",
            f"The column name {name!r} has a stray dot or backtick.",
            hint="Put backticks around a name that has a dot in it, and double a backtick inside them.",
            sqlstate="42601",
        )
    return tuple([plain or quoted.replace("``", "`") for quoted, plain in re.findall(_PART, name)])


def name_expression(name: str, plan_id: int | None = None) -> Expression:
    """What `col(name)` means: a column, a nested field, or a star."""
    if name == "*" or name.endswith(".*"):
        return UnresolvedStar(split_name(name)[:-1], plan_id=plan_id)
    return UnresolvedAttribute(split_name(name), plan_id)


def as_ordinal(key: Expression) -> Expression:
    """In `groupBy` and `orderBy`, as in SQL, `lit(1)` means the first column."""
    return (
        UnresolvedOrdinal(key.value) if isinstance(key, Literal) and key.data_type == IntegerType() else key
    )


def select(
    columns: Iterable[Expression], child: LogicalPlan, keys: Iterable[Expression] | None = None
) -> LogicalPlan:
    """A projection, or with keys an aggregate, of columns that the analyzer has yet to name."""
    unnamed: Any = tuple(columns)
    return Project(unnamed, child) if keys is None else Aggregate(tuple(keys), unnamed, child)
