"""Missing values: `dropna`, `fillna` and `replace`, which `df.na` offers under shorter names."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from simulator.api.column import Column, call, expect
from simulator.api.dataframe_base import BaseDataFrame
from simulator.errors import IllegalArgumentException, PySparkTypeError, PySparkValueError
from simulator.functions.literals import literal
from simulator.plan.analyzer.names import name_expression, select, split_name
from simulator.plan.analyzer.scope import Scope, unresolved
from simulator.plan.expressions import Attribute
from simulator.plan.logical import Filter, LogicalPlan
from simulator.plan.types import BooleanType, DataType, DoubleType, FloatType, NumericType, StringType

type Subset = str | Sequence[str] | None
_NOT_GIVEN: Any = object()


class NaMethods(BaseDataFrame):
    @property
    def na(self) -> DataFrameNaFunctions:
        return DataFrameNaFunctions(self)

    def dropna(self, how: str | None = "any", thresh: int | None = None, subset: Subset = None) -> Self:
        if how not in ("any", "all", None):
            raise PySparkValueError("VALUE_NOT_ALLOWED", f"`how` must be 'any' or 'all', not {how!r}.")
        names = _names(subset)

        def build(scope: Scope, child: LogicalPlan) -> LogicalPlan:
            checked = [column.name for column in scope.columns] if names is None else names
            least = thresh if thresh is not None else len(checked) if how == "any" else 1
            by_name = names is not None or self._session.compute.client.drops_nulls_by_name
            columns = map(Column, map(name_expression, checked) if by_name else scope.columns)
            return Filter(call("atleastnnonnulls", least, *columns)._expression, child)

        return self._derive_from_schema("dropna", build)

    def fillna(self, value: Any, subset: Subset = None) -> Self:
        expect(value, "value", bool, dict, float, int, str)
        if isinstance(value, dict):
            if not all(isinstance(filler, int | float | str) for filler in value.values()):
                raise IllegalArgumentException(None, "fillna takes only numbers, strings and booleans.")
            fillers = dict(value)
            return self._rewritten(
                "fillna", list(fillers), DataType, lambda c, name: _filled(c, fillers[name])
            )
        filler = _as_jvm(value)
        return self._rewritten("fillna", _names(subset), _kind(value), lambda c, _: _filled(c, filler))

    def replace(self, to_replace: Any, value: Any = _NOT_GIVEN, subset: Subset = None) -> Self:
        pairs = _replacements(to_replace, value)
        kinds = {_kind(item) for pair in pairs.items() for item in pair if item is not None}
        if len(kinds) > 1:
            message = "The old and new values must be all numbers, all strings or all booleans."
            raise PySparkValueError("MIXED_TYPE_REPLACEMENT", message)
        if not pairs:
            return self

        def replaced(attribute: Attribute, _: str) -> Column:
            column = Column(attribute)
            branches = [
                (column == _as_jvm(old), _typed(_as_jvm(new), attribute)) for old, new in pairs.items()
            ]
            return call("when", *(part for branch in branches for part in branch), column)

        return self._rewritten("replace", _names(subset), kinds.pop(), replaced)

    def _rewritten(
        self,
        operation: str,
        names: Sequence[str] | None,
        kind: type,
        change: Callable[[Attribute, str], Column],
    ) -> Self:
        """Changes the named columns, or all. Those of another kind of type are passed over in silence."""

        def build(scope: Scope, child: LogicalPlan) -> LogicalPlan:
            chosen = {column.expr_id: column.name for column in scope.columns} if names is None else {}
            for name in names or ():
                found = scope.find(split_name(name))
                if not found:
                    raise unresolved(split_name(name), scope.columns)
                if not found[1]:
                    chosen[found[0].expr_id] = name
            columns = [
                change(c, chosen[c.expr_id]).alias(c.name)._expression
                if c.expr_id in chosen and isinstance(c.data_type, kind)
                else c
                for c in scope.columns
            ]
            return select(columns, child)

        return self._derive_from_schema(operation, build)


class DataFrameNaFunctions:
    def __init__(self, df: NaMethods) -> None:
        self.drop, self.fill, self.replace = df.dropna, df.fillna, df.replace


def _names(subset: Subset) -> list[str] | None:
    expect(subset, "subset", list, str, tuple, type(None))
    return [subset] if isinstance(subset, str) else None if subset is None else list(subset)


def _kind(value: object) -> type:
    return BooleanType if isinstance(value, bool) else StringType if isinstance(value, str) else NumericType


def _as_jvm(value: Any) -> Any:
    return float(value) if type(value) is int else value


def _typed(value: Any, column: Attribute) -> Column:
    return Column(literal(value)).cast(column.data_type)


def _filled(attribute: Attribute, value: Any) -> Column:
    column = Column(attribute)
    if isinstance(attribute.data_type, DoubleType | FloatType):
        column = call("nanvl", column, _typed(None, attribute))
    return call("coalesce", column, _typed(value, attribute))


def _replacements(old: Any, new: Any) -> Mapping[Any, Any]:
    expect(old, "to_replace", bool, dict, float, int, list, str, tuple)
    if isinstance(old, dict):
        return dict(old)
    if new is _NOT_GIVEN:
        raise PySparkTypeError("ARGUMENT_REQUIRED", "replace needs `value`, unless it is given a dict.")
    expect(new, "value", bool, float, int, list, str, tuple, type(None))
    olds = old if isinstance(old, list | tuple) else [old]
    news = new if isinstance(new, list | tuple) else [new] * len(olds)
    if olds is old and len(olds) != len(news):
        raise PySparkValueError("LENGTH_SHOULD_BE_THE_SAME", f"{len(olds)} values cannot become {len(news)}.")
    return dict(zip(olds, news, strict=False))
