"""Which column a name means. Spark: AttributeSeq.resolve."""

from collections.abc import Callable, Sequence
from functools import cached_property
from operator import attrgetter

from simulator.errors import AnalysisException
from simulator.plan.analyzer.notes import notes
from simulator.plan.expressions import Attribute
from simulator.plan.logical import LogicalPlan
from simulator.sql.names import quoted

type Fold = Callable[[str], str]  # Lower case, unless names are case-sensitive.


class Scope:
    def __init__(self, columns: Sequence[Attribute], fold: Fold, hidden: Sequence[Attribute] = ()) -> None:
        self.columns, self.fold, self.hidden = columns, fold, hidden

    @classmethod
    def of(cls, plans: Sequence[LogicalPlan], fold: Fold) -> Scope:
        columns: tuple[Attribute, ...] = sum([plan.output for plan in plans], ())
        return cls(columns, fold, [column for plan in plans for column in notes(plan).hidden])

    @cached_property
    def by_id(self) -> dict[int, Attribute]:
        return {column.expr_id: column for column in (*self.hidden, *self.columns)}

    @cached_property
    def names(self) -> list[str]:
        return list(map(self.fold, map(attrgetter("name"), self.columns)))

    @cached_property
    def _by_name(self) -> dict[str, Attribute]:
        return dict(zip(self.names, self.columns, strict=True))

    def named(self, name: str) -> list[Attribute]:
        key = self.fold(name)
        if key not in self._by_name:
            return []
        if len(self._by_name) == len(self.columns):
            return [self._by_name[key]]
        return [column for column, own in zip(self.columns, self.names, strict=True) if own == key]

    def qualified_by(self, qualifier: Sequence[str], columns: Sequence[Attribute]) -> list[Attribute]:
        """`t` and `default.t` both fit a column of `spark_catalog.default.t`."""
        wanted = [self.fold(part) for part in qualifier]
        return [c for c in columns if [self.fold(part) for part in c.qualifier[-len(wanted) :]] == wanted]

    def find(self, parts: Sequence[str]) -> tuple[Attribute, Sequence[str]] | None:
        """The column, spelled as it was asked for, and the parts left over, which are nested fields."""
        for position in reversed(range(len(parts))):
            name = parts[position]
            found = self.named(name)
            if position:
                hidden = [column for column in self.hidden if self.fold(column.name) == self.fold(name)]
                found = self.qualified_by(parts[:position], found + hidden)
            if len({column.expr_id for column in found}) > 1:
                raise ambiguous(parts, [quoted([*column.qualifier, column.name]) for column in found])
            if found:
                return found[0] if found[0].name == name else found[0].copy(name=name), parts[position + 1 :]
        return None

    def require(self, name: str) -> list[Attribute]:
        """The columns of exactly this name, for the methods that take no qualifier or nested field."""
        if found := self.named(name):
            return found
        raise unresolved([name], self.columns, "UNRESOLVED_COLUMN_AMONG_FIELD_NAMES")


def ambiguous(parts: Sequence[str], candidates: Sequence[str]) -> AnalysisException:
    return AnalysisException(
        "AMBIGUOUS_REFERENCE",
        f"{quoted(parts)} could be any of {len(candidates)} columns: {', '.join(candidates)}.",
        hint='Say which one, as in left["key"] or "alias.key", or join on the name, which keeps one copy.',
        sqlstate="42704",
    )


def unresolved(
    parts: Sequence[str], columns: Sequence[Attribute], condition: str = "", where: str = "here"
) -> AnalysisException:
    from difflib import get_close_matches

    names = {column.name.lower(): column.name for column in columns}
    listed = ", ".join(list(names.values())[:20]) + ", ..." * (len(names) > 20)
    dotted = ".".join(parts)
    close = [names[name] for name in get_close_matches(parts[-1].lower(), names, n=1)]
    if len(parts) > 1 and dotted.lower() in names:
        hint = f"The dot is part of the name, so it needs backticks: `{dotted}`."
    elif close and close[0] == parts[-1] and len(parts) > 1:
        hint = f"There is a `{close[0]}`, but not under the qualifier {quoted(parts[:-1])}."
    elif close:
        hint = f"Did you mean `{close[0]}`?"
    else:
        hint = "Check whether an earlier step dropped or renamed it."
    return AnalysisException(
        condition or f"UNRESOLVED_COLUMN.{'WITH' if names else 'WITHOUT'}_SUGGESTION",
        f"There is no column {quoted(parts)} {where}" + (f"; the columns are {listed}." if names else "."),
        hint=hint,
        sqlstate="42703",
    )
