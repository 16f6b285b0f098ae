"""`sequence`: an array that counts over integers, dates or timestamps."""

import polars as pl

from simulator.errors import IllegalArgumentException
from simulator.functions.coercion import common_type, type_mismatch, unify
from simulator.functions.elements import Slots, within_memory
from simulator.functions.intervals import in_days, shifted
from simulator.functions.notation import optional_text
from simulator.functions.parameters import ANY
from simulator.functions.registry import spark_function
from simulator.functions.scope import Scope
from simulator.functions.time_units import DAY
from simulator.plan import types as t
from simulator.plan.expressions import Call
from simulator.plan.types import ArrayType


def _sequence_types(call: Call) -> Call:
    numbers = isinstance(common_type(call, [0, 1]), t.IntegralType)
    call = unify(call, None if numbers else [0, 1])
    bound, *steps = (arg.data_type for arg in call.args[1:])
    intervals = all(isinstance(step, t.AnsiIntervalType | t.CalendarIntervalType) for step in steps)
    if not isinstance(bound, t.IntegralType) and not (isinstance(bound, t.DatetimeType) and intervals):
        raise type_mismatch(
            call, "SEQUENCE_WRONG_INPUT_TYPES", "it counts in integers, or over dates by an interval"
        )
    return call


def _months_and_rest(step: pl.Expr, data_type: t.DataType) -> tuple[pl.Expr, pl.Expr]:
    """The rest is a number, or microseconds."""
    match data_type:
        case t.YearMonthIntervalType():
            return step, pl.lit(0)
        case t.CalendarIntervalType():
            months, days, microseconds = map(step.struct.field, ("months", "days", "microseconds"))
            return months, days.cast(pl.Int64) * DAY + microseconds
    return pl.lit(0), step.cast(pl.Int64)


@spark_function(
    ANY,
    prepare=_sequence_types,
    returns=lambda call: ArrayType(call.args[0].data_type, False),
    shown=lambda call: f"sequence({optional_text(call, 2)}, Some({call.settings.time_zone}))",
)
def sequence(start: pl.Expr, stop: pl.Expr, step: pl.Expr | None = None, *, scope: Scope) -> pl.Series:
    """From start to stop, both included. The step is 1, or one day, unless it is given."""
    is_number = isinstance(scope.types[0], t.IntegralType)
    zone = scope.settings.time_zone if scope.types[0] == t.TIMESTAMP else "UTC"
    if not is_number:
        start, stop = start.cast(pl.Datetime("us")), stop.cast(pl.Datetime("us"))
    if step is None:
        months, amount = (
            pl.lit(0),
            pl.when(stop < start).then(-1).otherwise(1) * pl.lit(1 if is_number else DAY, pl.Int64),
        )
    else:
        months, amount = _months_and_rest(step, scope.types[2])
    span, stride = stop.cast(pl.Int64) - start.cast(pl.Int64), months.cast(pl.Int64) * 28 * DAY + amount
    backwards = (span != 0) & (span.sign() != stride.sign())
    scope.fail(
        backwards,
        lambda *bounds: IllegalArgumentException(None, "The step of a sequence leads away from its end."),
    )
    count = pl.when(backwards | (span == 0)).then(0).otherwise(span // stride) + (1 if is_number else 2)
    slots = Slots(within_memory(scope.series(count)))
    named = {"start": start, "stop": stop, "months": months, "amount": amount, "sign": span.sign()}
    rows = pl.DataFrame({name: scope.series(value).gather(slots.rows) for name, value in named.items()})
    index = pl.lit(slots.positions.cast(pl.Int64))
    offset = pl.col("amount") * index
    if is_number:
        return slots.regroup(rows.select(pl.col("start") + offset).to_series())
    # Months and days vary in length, so there are candidates to spare and those past the end are dropped.
    value = shifted(pl.col("start"), pl.col("months") * index, *in_days(offset), zone)
    past_the_end = (pl.col("sign") == 0) | ((value - pl.col("stop")).cast(pl.Int64).sign() == pl.col("sign"))
    inside = (index == 0) | ~past_the_end
    values, kept = rows.select(value=value, kept=inside).get_columns()
    return Slots(slots.count(kept)).regroup(values.filter(kept))
