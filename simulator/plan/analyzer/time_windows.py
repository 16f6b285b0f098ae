"""`window(time, "10 minutes")`: each row gets the windows that it falls in. Spark: TimeWindowing."""

import re
from collections.abc import Sequence

from simulator.errors import AnalysisException
from simulator.functions.casts import cast
from simulator.functions.literals import literal
from simulator.functions.registry import lookup
from simulator.functions.resolve import extract_value, resolve_call
from simulator.plan.analyzer.markers import TimeWindow
from simulator.plan.conditions import predicate
from simulator.plan.expressions import Alias, Attribute, Call, Expression, Literal, Settings, distinct
from simulator.plan.logical import Expand, Filter, LogicalPlan, Project
from simulator.plan.types import LongType

_MICROS = {
    "microsecond": 1,
    "millisecond": 10**3,
    "second": 10**6,
    "minute": 60 * 10**6,
    "hour": 3600 * 10**6,
}
_MICROS |= {"day": 24 * _MICROS["hour"], "week": 7 * 24 * _MICROS["hour"]}
_AMOUNT = rf"\s*([-+]?[0-9]+(?:\.[0-9]*)?)\s*({'|'.join(_MICROS)})s?"


def duration_micros(text: str) -> int:
    """Reads `1 hour 30 minutes`."""
    words = text.strip().lower().removeprefix("interval")
    if re.search("[0-9] *(month|year)", words):
        raise AnalysisException(
            "_LEGACY_ERROR_TEMP_3231", f"{text!r} has no fixed length. Use weeks or days."
        )
    if not re.fullmatch(f"(?:{_AMOUNT})+", words):
        message, hint = f"{text!r} is not a duration.", "Write it as '10 minutes', in weeks or smaller units."
        raise AnalysisException("CANNOT_PARSE_INTERVAL", message, hint=hint, sqlstate="22006")
    return sum(round(float(amount) * _MICROS[unit]) for amount, unit in re.findall(_AMOUNT, words))


def extract_time_window(
    expressions: Sequence[Expression], child: LogicalPlan, settings: Settings
) -> tuple[list[Expression], LogicalPlan]:
    """The expressions over a new column `window`, and the input that has it."""
    window, *others = distinct(
        found for expression in expressions for found in expression.collect(TimeWindow)
    )
    if others:
        message = "One operator cannot have two different time windows, since each multiplies the rows."
        raise AnalysisException("_LEGACY_ERROR_TEMP_1039", message)
    column = Attribute.new("window", window.data_type, nullable=False)
    bounds = _bounds(window, settings)
    has_time = predicate("isnotnull", cast(window.args[0], window.time_type, settings))
    plan: LogicalPlan
    if len(bounds) == 1:
        plan = Project((Alias(bounds[0], "window", column.expr_id), *child.output), Filter(has_time, child))
    else:
        plan = Expand(tuple((bound, *child.output) for bound in bounds), (column, *child.output), child)
        plan = Filter(_contains(window, column, settings) or has_time, plan)

    def replace(part: Expression) -> Expression:
        if isinstance(part, Alias) and part.child is column and part.name == "window":
            return column
        return column if isinstance(part, TimeWindow) else part

    return [expression.transform_up(replace) for expression in expressions], plan


def _lengths(window: TimeWindow) -> tuple[int, int, int]:
    given = [duration_micros(str(arg.value if isinstance(arg, Literal) else arg)) for arg in window.args[1:]]
    duration, slide, start = (*given, *(given[0], 0)[len(given) - 1 :])
    if duration <= 0 or slide <= 0:
        message = "A window's duration and slide must be positive."
        raise AnalysisException("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", message, sqlstate="42K09")
    if slide > duration or abs(start) >= slide:
        message = "A window's slide cannot exceed its duration, and its start must be less than its slide."
        raise AnalysisException("DATATYPE_MISMATCH.PARAMETER_CONSTRAINT_VIOLATION", message, sqlstate="42K09")
    return duration, slide, start


def _bounds(window: TimeWindow, settings: Settings) -> list[Expression]:
    """The latest window that starts at or before the row's time, then each earlier one that may reach it."""
    duration, slide, start = _lengths(window)
    in_utc = Settings(settings.ansi)  # Windows count from the epoch, whatever the session's zone.

    def call(name: str, *args: Expression | int) -> Expression:
        return resolve_call(name, [Literal(a, LongType()) if isinstance(a, int) else a for a in args], in_utc)

    def time(micros: Expression) -> Expression:
        return call("knownnullable", Call(convert, (micros,), window.time_type))

    convert = lookup("precisetimestampconversion")
    micros = Call(convert, (cast(window.args[0], window.time_type, settings),), LongType())
    remainder = call("%", call("-", micros, start), slide)
    latest = call("-", micros, call("when", call("<", remainder, 0), call("+", remainder, slide), remainder))
    starts = [call("-", latest, earlier) for earlier in range(0, duration, slide)]
    return [
        cast(
            call(
                "named_struct",
                literal("start"),
                time(first),
                literal("end"),
                time(call("+", first, duration)),
            ),
            window.data_type,
            in_utc,
        )
        for first in starts
    ]


def _contains(window: TimeWindow, column: Attribute, settings: Settings) -> Expression | None:
    """Where the slide does not divide the duration, the earliest window may end before the row's time."""
    duration, slide, _ = _lengths(window)
    if duration % slide == 0:
        return None
    time = cast(window.args[0], window.time_type, settings)
    start, end = (extract_value(column, literal(field), settings) for field in ("start", "end"))
    return predicate("and", predicate(">=", time, start), predicate("<", time, end))
