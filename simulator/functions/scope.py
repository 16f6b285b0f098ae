"""What the body of a function can ask of the evaluator, and how a row's failure travels."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import polars as pl
from msgspec import Struct

from simulator.errors import Py4JJavaError, PySparkException
from simulator.functions.values import from_python
from simulator.options import current_limits
from simulator.plan.compound import LambdaFunction
from simulator.plan.expressions import Call, Cast
from simulator.plan.rows import PARTITION
from simulator.plan.types import STRING, ArrayType, DataType, polars_type

if TYPE_CHECKING:
    from simulator.functions.evaluate import Evaluator

type Values = pl.Expr | pl.Series


class Failure(Struct, frozen=True):
    """Rows for which an expression fails. It is raised only if Spark would evaluate one of them."""

    rows: pl.Series  # Boolean; of length 1 if it holds for every row.
    error: Callable[[int], Exception]

    def within(self, reached: pl.Series) -> Failure:
        return Failure(self.rows & reached, self.error)

    def scattered(self, origins: pl.Series, height: int) -> Failure:
        """The same failure in a frame of `height` rows, where `origins` says which row each came from."""
        rows = stretch(self.rows, len(origins)).arg_true()
        failed = origins.gather(rows)
        mask = pl.int_range(height, eager=True).is_in(failed.cast(pl.Int64).implode())
        return Failure(mask, lambda row: self.error(rows[failed.index_of(row) or 0]))


def stretch(series: pl.Series, height: int) -> pl.Series:
    """A constant is held as one value until something needs a whole column of it."""
    if series.dtype == pl.List and len(series) < height:
        current_limits.get().check("rows", int(series.list.len().sum()) * height)
    return series if len(series) == height else series.new_from_index(0, height)


def value_at(series: pl.Series, row: int) -> Any:
    return series.slice(row if len(series) > 1 else 0, 1).to_list()[0]


class Scope:
    """One call, or one cast, over one frame of rows."""

    def __init__(
        self, expression: Call | Cast, arguments: Sequence[pl.Series], height: int, evaluator: Evaluator
    ) -> None:
        self.expression, self.settings, self.result_type = (
            expression,
            expression.settings,
            expression.data_type,
        )
        self.arguments, self.height, self.evaluator = arguments, height, evaluator
        self.failures: list[Failure] = []

    @property
    def call(self) -> Call:
        assert isinstance(self.expression, Call)
        return self.expression

    @property
    def types(self) -> list[DataType]:
        return [arg.data_type for arg in self.expression.children]

    @property
    def partition(self) -> pl.Series:
        """Each row's partition. Only for a function that is not deterministic, or does not fold."""
        return self.evaluator.frame[PARTITION]

    def series(self, values: Values) -> pl.Series:
        """Computes an expression over the arguments now, for a body that uses it often or must look at it."""
        if isinstance(values, pl.Series):
            return values
        columns = {str(i): arg for i, arg in enumerate(self.arguments) if len(arg) == self.height}
        constants = {str(i): arg for i, arg in enumerate(self.arguments) if len(arg) != self.height}
        for name in constants.keys() & values.meta.root_names() if constants else ():
            columns[name] = stretch(constants[name], self.height)
        return stretch(pl.DataFrame(columns).select(values).to_series(), self.height)

    def fail(self, where: Values, error: Callable[..., Exception]) -> None:
        """Fails these rows. `error` gets the Python values of the row's arguments."""
        rows = self.series(where)
        if rows.any():
            self.failures.append(
                Failure(rows, lambda row: error(*[value_at(a, row) for a in self.arguments]))
            )

    def fail_if_ansi(self, where: Values, error: Callable[..., Exception]) -> None:
        if self.settings.ansi:
            self.fail(where, error)

    def per_value(
        self, compute: Callable[..., Any], *inputs: Values, returns: DataType | None = None
    ) -> pl.Series:
        """For what polars cannot express: calls Python once for each distinct row of `inputs`.

        A null among them gives null, unless the function tolerates nulls. One of Spark's exceptions fails
        the row. Values are as polars has them: a struct is a dict, and a timestamp is naive, in UTC.
        """
        skips_nulls = not isinstance(self.expression, Call) or self.expression.function.null_intolerant
        columns = [self.series(values) for values in inputs]
        height = self.height if any(len(column) == 1 for column in columns) else len(columns[0])
        rows = pl.DataFrame({str(i): stretch(column, height) for i, column in enumerate(columns)})
        has_zeros = any(column.dtype.is_float() and (column == 0).any() for column in columns)
        if height > 64 and not has_zeros:  # To `unique`, -0.0 is the same as 0.0.
            distinct = rows.unique().with_row_index()
            joined = rows.join(distinct, on=rows.columns, how="left", nulls_equal=True, maintain_order="left")
            rows, positions = distinct.drop("index"), joined["index"]
        else:
            positions = pl.Series(range(height), dtype=pl.UInt32)
        results: list[Any] = []
        errors: dict[int, Exception] = {}
        for position, row in enumerate(rows.rows()):
            try:
                results.append(None if skips_nulls and None in row else compute(*row))
            except (PySparkException, Py4JJavaError) as error:
                results.append(None)
                errors[position] = error
        if errors:
            self.failures.append(Failure(positions.is_in(list(errors)), lambda row: errors[positions[row]]))
        data_type = returns or self.result_type
        if data_type.toNullable() == ArrayType(STRING):  # Polars would make a Series of each list.
            return from_python(results, data_type, self.settings).gather(positions)
        return pl.Series(results, dtype=polars_type(data_type)).gather(positions)

    def apply(self, function: LambdaFunction, rows: pl.Series, *variables: pl.Series) -> pl.Series:
        """Evaluates a lambda for many elements at once. `rows` says which row each element belongs to."""
        bound = {str(v.expr_id): values for v, values in zip(function.variables, variables, strict=False)}
        values, failures = self.evaluator.on_rows(rows, function.body, bound)
        self.failures += failures
        return values
