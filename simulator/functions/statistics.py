"""Variance, its higher relatives and correlation.

Spark keeps a running mean and updates it row by row, and the last digits depend on that. So does this module,
up to a million rows; past that it uses the textbook sums, whose last digits can differ.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import polars as pl

from simulator.functions import numbers
from simulator.functions.aggregates import AGGREGATE
from simulator.functions.aggregation import Aggregate, Reduce
from simulator.functions.nested import keep_where
from simulator.functions.registry import spark_function
from simulator.plan.types import DOUBLE, DataType

_ROW_BY_ROW = 1_000_000
_ROWS_PER_STEP = 300  # Python gets through so many rows, and one for every 20 groups, in a step over columns.

type State = Sequence[Any]  # Numbers for one group, or columns of them for many.


class _Running(Aggregate):
    """A buffer of doubles that starts with the count, `n`.

    `add` takes in a row and `combine` another buffer. `at_once` is the textbook's way to the same buffer.
    """

    slots: Sequence[str]
    add: Callable[[State, State], State]
    combine: Callable[[State, State], State]
    at_once: Callable[..., list[pl.Expr]]

    @property
    def buffer(self) -> list[tuple[str, DataType]]:
        return [(name, DOUBLE) for name in self.slots]

    def reductions(self, *columns: pl.Series) -> list[Reduce]:
        if self.height <= _ROW_BY_ROW:
            return [Reduce("list", column) for column in columns]
        return [Reduce(lambda *xs, i=i: self.at_once(*xs)[i], *columns) for i in range(len(self.slots))]

    def merge(self, *buffer: pl.Series) -> list[Reduce]:
        return [Reduce("list", column) for column in buffer]

    def settle(self, *reduced: pl.Series) -> Sequence[pl.Series]:
        if not reduced[0].dtype.is_nested():
            return [column.fill_null(0) for column in reduced]
        step = self.combine if self.merging else self.add
        lengths = reduced[0].list.len()
        if numbers.magnitude(lengths) * (_ROWS_PER_STEP + len(lengths) // 20) < lengths.sum():
            return self._side_by_side(step, reduced)
        zero: State = [0.0] * len(self.slots)
        groups = zip(*[column.to_list() for column in reduced], strict=True)
        states = [reduce(step, zip(*lists, strict=True), zero) for lists in groups]
        return pl.DataFrame(states, schema=dict.fromkeys(self.slots, pl.Float64), orient="row").get_columns()

    def _side_by_side(
        self, step: Callable[[State, State], State], lists: Sequence[pl.Series]
    ) -> list[pl.Series]:
        """Takes the first row of every group at once, then the second, and so on."""
        lengths = lists[0].list.len()
        state = [pl.zeros(len(lengths), eager=True)] * len(self.slots)
        for position in range(numbers.magnitude(lengths)):
            row, has_row = (
                [column.list.get(position, null_on_oob=True) for column in lists],
                lengths > position,
            )
            state = [new.zip_with(has_row, old) for new, old in zip(step(state, row), state, strict=True)]
        return state


def _per_row(amount: Any, n: Any) -> Any:
    """Without rows the amount is zero, and stays so."""
    return amount / (n + (n == 0))


def _ratio(dividend: pl.Series, divisor: pl.Series) -> pl.Series:
    return numbers.divide(dividend, keep_where(divisor, divisor > 0))


class _Moments(_Running):
    slots: Sequence[str] = ("n", "avg", "m2")

    def update(self, value: pl.Series) -> list[Reduce]:
        return self.reductions(value)

    def at_once(self, x: pl.Expr) -> list[pl.Expr]:
        return [x.count(), x.mean(), *[((x - x.mean()) ** power).sum() for power in (2, 3, 4)]]

    def add(self, state: State, row: State) -> State:
        n, delta = state[0] + 1, row[0] - state[1]
        share = delta / n
        m2 = state[2] + delta * (delta - share)
        if len(state) == 3:
            return n, state[1] + share, m2
        square, share2 = delta * delta, share * share
        m3 = state[3] - 3 * share * m2 + delta * (square - share2)
        m4 = state[-1] - 4 * share * m3 - 6 * share2 * m2 + delta * (delta * square - share * share2)
        return (n, state[1] + share, m2, m3, m4)[: len(state)]

    def combine(self, left: State, right: State) -> State:
        (a, mean, a2, a3, a4), (b, other, b2, b3, b4) = (*left, 0, 0)[:5], (*right, 0, 0)[:5]
        n, delta = a + b, other - mean
        share = _per_row(delta, n)
        m2 = a2 + b2 + delta * share * a * b
        m3 = a3 + b3 + share * share * delta * a * b * (a - b) + 3 * share * (a * b2 - b * a2)
        m4 = (
            a4
            + b4
            + share * share * share * delta * a * b * (a * a - a * b + b * b)
            + 6 * share * share * (a * a * b2 + b * b * a2)
            + 4 * share * (a * b3 - b * a3)
        )
        return (n, mean + share * b, m2, m3, m4)[: len(left)]


_STATISTIC: dict[str, Any] = AGGREGATE | {"returns": DOUBLE}


@spark_function(DOUBLE, name="var_pop", **_STATISTIC)
@spark_function(DOUBLE, name="var_samp", aliases=["variance"], **_STATISTIC)
class Variance(_Moments):
    """The variance of a sample, which is null for one value, or with `_pop` of a whole population."""

    def result(self, *buffer: pl.Series) -> pl.Series:
        return _ratio(buffer[2], buffer[0] - int(self.call.name.endswith("samp")))


@spark_function(DOUBLE, name="stddev_pop", **_STATISTIC)
@spark_function(DOUBLE, name="stddev_samp", aliases=["stddev", "std"], **_STATISTIC)
class StandardDeviation(Variance):
    """The standard deviation of a sample (null for one value), or with `_pop` of a whole population."""

    def result(self, *buffer: pl.Series) -> pl.Series:
        return super().result(*buffer).sqrt()


@spark_function(DOUBLE, name="skewness", **_STATISTIC)
class Skewness(_Moments):
    """How far the values lean to one side of their mean."""

    slots = (*_Moments.slots, "m3")

    def result(self, *buffer: pl.Series) -> pl.Series:
        n, _, m2, m3 = buffer
        return _ratio(n.sqrt() * m3, (m2 * m2 * m2).sqrt())


@spark_function(DOUBLE, name="kurtosis", **_STATISTIC)
class Kurtosis(_Moments):
    """How much heavier the tails are than those of a normal distribution."""

    slots = (*Skewness.slots, "m4")

    def result(self, *buffer: pl.Series) -> pl.Series:
        n, _, m2, _, m4 = buffer
        return _ratio(n * m4, m2 * m2) - 3


@spark_function(DOUBLE, name="covar_pop", **_STATISTIC)
@spark_function(DOUBLE, name="covar_samp", **_STATISTIC)
class Covariance(_Running):
    """The covariance of a sample or of a population, over the rows that have both values."""

    slots: Sequence[str] = ("n", "xAvg", "yAvg", "ck")

    def update(self, x: pl.Series, y: pl.Series) -> list[Reduce]:
        return self.reductions(keep_where(x, y.is_not_null()), keep_where(y, x.is_not_null()))

    def at_once(self, x: pl.Expr, y: pl.Expr) -> list[pl.Expr]:
        dx, dy = x - x.mean(), y - y.mean()
        return [x.count(), x.mean(), y.mean(), (dx * dy).sum(), (dx * dx).sum(), (dy * dy).sum()]

    def add(self, state: State, row: State) -> State:
        (n, x_mean, y_mean, ck, xx, yy), (x, y) = (*state, 0, 0)[:6], row
        n, dx, dy = n + 1, x - x_mean, y - y_mean
        x_mean, y_mean = x_mean + dx / n, y_mean + dy / n
        sums = ck + dx * (y - y_mean), xx + dx * (x - x_mean), yy + dy * (y - y_mean)
        return (n, x_mean, y_mean, *sums)[: len(state)]

    def combine(self, left: State, right: State) -> State:
        (a, x, y, ck, xx, yy), (b, x2, y2, ck2, xx2, yy2) = (*left, 0, 0)[:6], (*right, 0, 0)[:6]
        n, dx, dy = a + b, x2 - x, y2 - y
        x_share, y_share = _per_row(dx, n), _per_row(dy, n)
        sums = (
            ck + ck2 + dx * y_share * a * b,
            xx + xx2 + dx * x_share * a * b,
            yy + yy2 + dy * y_share * a * b,
        )
        return (n, x + x_share * b, y + y_share * b, *sums)[: len(left)]

    def result(self, *buffer: pl.Series) -> pl.Series:
        return _ratio(buffer[3], buffer[0] - int(self.call.name.endswith("samp")))


@spark_function(DOUBLE, name="corr", **_STATISTIC)
class Correlation(Covariance):
    """Pearson's correlation, over the rows that have both values."""

    slots = (*Covariance.slots, "xMk", "yMk")

    def result(self, *buffer: pl.Series) -> pl.Series:
        ck, xx, yy = buffer[3:]
        return _ratio(ck, (xx * yy).sqrt())
