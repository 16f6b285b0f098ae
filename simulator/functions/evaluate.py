"""Computes expressions over a frame, one node at a time. Spark does it a row at a time."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import polars as pl

from simulator.errors import NotSimulated
from simulator.functions.conversions import convert
from simulator.functions.literals import literal_at, literal_series
from simulator.functions.nested import filled
from simulator.functions.scope import Failure, Scope, stretch, value_at
from simulator.options import current_limits
from simulator.plan.compound import LambdaFunction, LambdaVariable
from simulator.plan.expressions import Alias, Attribute, Call, Cast, Expression, Literal, SortOrder
from simulator.plan.rows import PARTITION
from simulator.plan.slices import SLICE_ROWS, map_slices
from simulator.plan.tree import identity
from simulator.plan.types import polars_type

type Outcome = tuple[pl.Series, list[Failure]]  # The series has length 1 if all rows share one value.

_ONE_ROW = pl.DataFrame({PARTITION: pl.Series([0], dtype=pl.UInt32)})


def evaluate(
    frame: pl.DataFrame, expressions: Sequence[Expression], limit: int | None = None
) -> list[pl.Series]:
    """With `limit`, only the first rows of each partition can fail: Spark never pulls the others."""
    outcomes = _outcomes(frame, expressions)
    _raise_first(frame, [failure for _, failures in outcomes for failure in failures], pl.lit(True), limit)
    return [stretch(values, frame.height) for values, _ in outcomes]


def matching(frame: pl.DataFrame, condition: Expression, limit: int | None = None) -> pl.Series:
    """The rows that a filter keeps. With `limit`, a partition stops at its last wanted match."""
    values, failures = _outcomes(frame, [condition])[0]
    kept = stretch(is_true(values), frame.height)
    _raise_first(frame, failures, kept, limit)
    return kept


def _outcomes(frame: pl.DataFrame, expressions: Sequence[Expression]) -> list[Outcome]:
    whole = Evaluator(frame)
    if frame.height > SLICE_ROWS:
        expressions = _sharing_equal_parts(expressions)
        unnamed = (e.child if isinstance(e, Alias | SortOrder) else e for e in expressions)
        whole.compute_in_slices([e for e in unnamed if e.children and e.deterministic])
    return [whole.outcome(expression) for expression in expressions]


def _sharing_equal_parts(expressions: Sequence[Expression]) -> list[Expression]:
    """Equal subtrees become one object, which is computed once. Spark: subexpression elimination."""
    seen: dict[Hashable, Expression] = {}

    def first_of_its_kind(node: Expression) -> Expression:
        spelling = repr(node.value) if isinstance(node, Literal) else None  # To Python, 0.0 equals -0.0.
        key = node, spelling, *map(identity, node.children)
        return seen.setdefault(key, node) if node.deterministic else node

    return [expression.transform_up(first_of_its_kind) for expression in expressions]


def fold(expression: Expression) -> Literal:
    if isinstance(expression, Literal):
        return expression
    settings = getattr(expression, "settings", None)
    return literal_at(evaluate(_ONE_ROW, [expression])[0], expression.data_type, settings)


def is_true(values: pl.Series) -> pl.Series:
    return filled(values.cast(pl.Boolean), False)


def _raise_first(
    frame: pl.DataFrame, failures: list[Failure], output: pl.Expr | pl.Series, limit: int | None
) -> None:
    if not failures:
        return
    rows = frame.select(PARTITION).with_columns(output=output).with_row_index()
    if limit is not None:
        earlier_output = (pl.col("output").cum_sum() - pl.col("output")).over(PARTITION)
        rows = rows.filter(earlier_output < limit)
    order = rows.sort(PARTITION, maintain_order=True)["index"]
    places = [stretch(failure.rows, frame.height).gather(order).index_of(True) for failure in failures]
    if reached := [(place, i) for i, place in enumerate(places) if place is not None]:
        place, i = min(reached)
        raise failures[i].error(order[place])


class Evaluator:
    def __init__(self, frame: pl.DataFrame) -> None:
        self.frame = frame
        self._known: dict[int, tuple[Expression, Outcome]] = {}

    def outcome(self, expression: Expression) -> Outcome:
        if isinstance(expression, Attribute | LambdaVariable):
            return self.frame.get_column(str(expression.expr_id)), []
        if identity(expression) not in self._known:  # A subtree that is shared is computed once.
            self._known[identity(expression)] = expression, self._compute(expression)
        return self._known[identity(expression)][1]

    def compute_in_slices(self, expressions: Sequence[Expression]) -> None:
        """A quicker way to the same outcomes. Any that can fail is left to be computed as a whole."""

        def compute(part: pl.DataFrame) -> list[pl.Series | None]:
            outcomes = map(Evaluator(part).outcome, expressions)
            return [None if failures else stretch(values, part.height) for values, failures in outcomes]

        for expression, *parts in (
            zip(expressions, *map_slices(compute, self.frame), strict=True) if expressions else ()
        ):
            if all(part is not None for part in parts):
                self._known[identity(expression)] = expression, (pl.concat(parts), [])

    def on_rows(self, rows: pl.Series, expression: Expression, bound: Mapping[str, pl.Series]) -> Outcome:
        """Evaluates over some of the rows, or repeats of them. Failures refer to this frame's rows."""
        used = {str(e.expr_id) for e in expression.walk() if isinstance(e, Attribute | LambdaVariable)}
        columns = {c.name: c.gather(rows) for c in self.frame.get_columns() if c.name in {PARTITION, *used}}
        values, failures = Evaluator(pl.DataFrame({**columns, **bound})).outcome(expression)
        return stretch(values, len(rows)), [
            failure.scattered(rows, self.frame.height) for failure in failures
        ]

    def _compute(self, expression: Expression) -> Outcome:
        if self.frame.is_empty():
            return pl.Series(dtype=polars_type(expression.data_type)), []
        match expression:
            case Literal():
                return literal_series(expression), []
            case Alias(child=child) | SortOrder(child=child):
                return self.outcome(child)
            case Cast(child=child):
                values, failures = self.outcome(child)
                scope = Scope(expression, [values], len(values), self)
                converted = convert(values, child.data_type, expression.data_type, scope)
                return converted, failures + scope.failures
            case Call(function=function) if function.is_rewrite:
                return self.outcome(function.replacement(expression))
            case Call(function=function) if function.kind == "scalar":
                return self._call(expression)
            case LambdaFunction():
                return pl.Series([True]), []  # A placeholder: its function applies it.
        raise NotSimulated(f"{expression.sql} in this place of a query")

    def _arguments(self, call: Call) -> tuple[list[pl.Series], list[Failure]]:
        """Spark skips some arguments for some rows. That shows only if they fail, or draw random numbers."""
        arguments: list[pl.Series] = []
        failures: list[Failure] = []
        for arg in reversed(call.args) if call.function.right_first else call.args:
            if not arg.deterministic and call.function.reaches and arguments:
                reached = call.function.reaches(arguments, len(call.args))
                values, failed = self.outcome(arg) if reached is None else self._only_where(reached, arg)
            else:
                values, failed = self.outcome(arg)
                if failed and arguments and (reached := _reached(call, arguments)) is not None:
                    failed = [failure.within(reached) for failure in failed]
            arguments.append(values)
            failures += failed
        return arguments[::-1] if call.function.right_first else arguments, failures

    def _only_where(self, reached: pl.Series, expression: Expression) -> Outcome:
        reached = stretch(is_true(reached), self.frame.height)
        values, failures = self.on_rows(reached.arg_true(), expression, {})
        return values.gather(pl.select(pl.when(reached).then(reached.cum_sum() - 1)).to_series()), failures

    def _call(self, call: Call) -> Outcome:
        function, dtype = call.function, polars_type(call.data_type)
        arguments, failures = self._arguments(call)
        per_row = not function.foldable or any(isinstance(arg, LambdaFunction) for arg in call.args)
        height = self.frame.height if per_row else max(map(len, arguments), default=1)
        with_nulls = [a for a in arguments if a.has_nulls()] if function.null_intolerant else []
        if any(arg.null_count() == len(arg) for arg in with_nulls):
            return pl.Series([None], dtype=dtype), failures
        varying = [i for i, a in enumerate(arguments) if len(a) > 1 and function.parameter(i).is_constant]
        values, failed = (
            self._per_group(call, arguments, varying) if varying else self._run(call, arguments, height)
        )
        if with_nulls and not (function.on_series and not failed):
            present = _all_present(with_nulls)
            failed = [failure.within(present) for failure in failed]
            values = stretch(values, height).zip_with(present, pl.Series([None], dtype=dtype))
        return values, failures + failed

    def _run(self, call: Call, arguments: Sequence[pl.Series], height: int) -> Outcome:
        function, scope = call.function, Scope(call, arguments, height, self)
        given: list[Any] = []
        for position, (arg, values) in enumerate(zip(call.args, arguments, strict=True)):
            if isinstance(arg, LambdaFunction):
                given.append(arg)
            elif function.parameter(position).is_constant:
                given.append(value_at(values, 0))
            elif function.on_series:
                given.append(values)
            elif position and len(values) < height and not values.dtype.is_nested():
                # For a Decimal with its type, `pl.lit` imports numpy.
                scalar = (
                    pl.lit(values).first() if values.dtype.is_decimal() else pl.lit(values[0], values.dtype)
                )
                given.append(scalar)  # Polars has faster paths for a scalar.
            else:
                given.append(pl.col(str(position)))
        code = function.body.__code__
        result = function.body(*given, scope=scope) if code.co_kwonlyargcount else function.body(*given)
        return scope.series(result).cast(polars_type(call.data_type), strict=False), scope.failures

    def _per_group(self, call: Call, arguments: Sequence[pl.Series], varying: Sequence[int]) -> Outcome:
        """The body wants constants where it was given columns, so it runs once for each combination."""
        keys = pl.DataFrame({str(i): arguments[i] for i in varying}).with_row_index()
        parts, failures, size = [], [], 0
        groups = keys.group_by(keys.columns[1:]).agg("index")["index"]
        for rows in groups:
            some = [arg.gather(rows) if len(arg) > 1 else arg for arg in arguments]
            if call.function.null_intolerant and any(some[i].has_nulls() for i in varying):
                parts.append(pl.Series(dtype=polars_type(call.data_type)).clear(len(rows)))
                continue
            values, failed = self._run(call, some, len(rows))
            parts.append(stretch(values, len(rows)))
            current_limits.get().check("bytes", size := size + int(parts[-1].estimated_size()))
            failures += [failure.scattered(rows, keys.height) for failure in failed]
        return pl.concat(parts).gather(groups.explode().arg_sort()), failures


def _reached(call: Call, earlier: Sequence[pl.Series]) -> pl.Series | None:
    if call.function.reaches:
        return call.function.reaches(earlier, len(call.args))
    return _all_present(earlier) if call.function.null_intolerant else None


def _all_present(columns: Sequence[pl.Series]) -> pl.Series:
    present = columns[0].is_not_null()
    for column in columns[1:]:
        present &= column.is_not_null()
    return present
