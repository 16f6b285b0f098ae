"""`format_string` and `format_number`, which follow Java's Formatter and DecimalFormat."""

import itertools
import math
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any

import polars as pl

from simulator.errors import IllegalArgumentException, NotSimulated
from simulator.functions import decimals, numbers
from simulator.functions.parameters import ANY, NUMERIC, Constant, one_of
from simulator.functions.printing import as_text
from simulator.functions.registry import spark_function
from simulator.functions.scope import Scope
from simulator.plan import types as t
from simulator.plan.types import INT, STRING

_SPECIFIER = re.compile(
    r"%(?:(?P<position>\d+)\$)?(?P<flags>[-#+ 0,(]*)(?P<width>\d*)(?:\.(?P<precision>\d+))?(?P<conversion>.?)"
)
_CONVERSIONS: dict[str, Any] = {  # The types that each can print.
    **dict.fromkeys("sb", t.DataType),
    **dict.fromkeys("dxo", t.IntegralType),
    **dict.fromkeys("fe", t.FloatType | t.DoubleType),
}
_DECIMAL_FORMAT = re.compile(r"([^#0-9.,;%'E]*)([#,]*[0,]*)(?:\.(0*)(#*))?([^#0-9.,;%'E]*)")
_SURE_DIGITS = 12  # A double holds these with three to spare.


def _is_negative(number: pl.Expr) -> pl.Expr:
    """By the sign bit, so that -0.0 is."""
    return number.cast(pl.Float64).reinterpret(dtype=pl.Int64) < 0


def _rounded(
    number: pl.Expr, places: int, exactly: Callable[[Any, int], str], scope: Scope
) -> tuple[pl.Expr, pl.Expr]:
    """The digits before the point, and this many after it.

    Far from a tie, every way of rounding gives the same. `exactly` writes the other numbers, and long ones.
    """
    double, quick_places = number.cast(pl.Float64), min(places, _SURE_DIGITS)
    scaled = double.abs() * 10**quick_places
    is_clear = (
        (scaled < 10**_SURE_DIGITS) & ((scaled - scaled.round()).abs() < 0.49) & (places == quick_places)
    )
    digits = scope.series(pl.when(is_clear).then(scaled.round()))
    text = decimals.from_unscaled(digits, t.DecimalType(38, quick_places)).cast(pl.String)
    if text.has_nulls():
        others = pl.when(digits.is_null() & double.is_finite()).then(number).otherwise(0)
        text = text.fill_null(scope.per_value(lambda value: exactly(value, places), others))
    whole = text.str.head(-places - 1) if places else text
    return pl.lit(whole), pl.lit(text).str.tail(places)


def _with_commas(digits: pl.Expr, scope: Scope) -> pl.Expr:
    whole = scope.series(digits)
    width = 3 * math.ceil((numbers.magnitude(whole.str.len_bytes()) or 1) / 3)
    padded = pl.lit(whole.str.pad_start(width))
    groups = [padded.str.slice(start, 3) for start in range(0, width, 3)]
    return pl.concat_str(groups, separator=",").str.strip_chars_start(" ,")


def _half_up(value: float, places: int, conversion: str = "f") -> str:
    """Java's printf rounds the digits that it would print, not the bits."""
    with localcontext(rounding=ROUND_HALF_UP):
        return format(Decimal(repr(abs(value))), f".{places}{conversion}")


def _with_exponent(value: float, places: int) -> str:
    digits, _, exponent = _half_up(value, places, "e").partition("e")
    return f"{digits}e{int(exponent) if value else 0:+03}"


def _unsigned(number: pl.Expr, kind: str, flags: str, places: int, scope: Scope) -> pl.Expr:
    if kind == "e":
        finite = pl.when(number.is_finite()).then(number).otherwise(0)
        return pl.lit(scope.per_value(lambda value: _with_exponent(value, places), finite))
    if kind == "d":
        whole, fraction = number.cast(pl.String).str.strip_prefix("-"), None
    else:
        whole, fraction = _rounded(number, places, _half_up, scope)
    whole = _with_commas(whole, scope) if "," in flags else whole
    return whole if fraction is None or not places else whole + "." + fraction


def _signed(number: pl.Expr, digits: pl.Expr, flags: str, width: int) -> pl.Expr:
    def between(before: str, after: str = "") -> pl.Expr:
        filled = digits.str.pad_start(max(width - len(before + after), 0), "0") if "0" in flags else digits
        unless_infinite = pl.when(number.is_infinite()).then(pl.lit("Infinity")).otherwise(filled)
        return before + unless_infinite + after

    negative = between("(", ")") if "(" in flags else between("-")
    positive = between("+" if "+" in flags else " " if " " in flags else "")
    signed = pl.when(_is_negative(number)).then(negative).otherwise(positive)
    return pl.when(number.is_nan()).then(pl.lit("NaN")).otherwise(signed)


def _java_string(value: pl.Expr, data_type: t.DataType, scope: Scope) -> pl.Expr:
    """Java is handed the value as Spark holds it: a date is its number of days."""
    if data_type.parts() or data_type == t.BINARY:
        raise NotSimulated(f"format_string on a value of {data_type.sql}")
    if isinstance(data_type, t.DatetimeType | t.AnsiIntervalType):
        return value.to_physical().cast(pl.String)
    return pl.lit(as_text(scope.series(value), data_type, scope.settings))


def _converted(specifier: re.Match[str], value: pl.Expr, data_type: t.DataType, scope: Scope) -> pl.Expr:
    """What takes the place of one specifier."""
    _, flags, size, precision, conversion = specifier.groups()
    kind, width = conversion.lower(), int(size or 0)
    if kind not in _CONVERSIONS or "#" in flags:
        raise NotSimulated(f"`{specifier[0]}` in format_string")
    limit = int(precision) if precision else None
    if not isinstance(data_type, _CONVERSIONS[kind]):
        message = f"`{specifier[0]}` cannot print a value of {data_type.sql}."
        scope.fail(value.is_not_null(), lambda *_: IllegalArgumentException(None, message))
        text = pl.lit("null"[:limit])
    elif kind == "b":
        text = (value.fill_null(False) if data_type == t.BOOLEAN else value.is_not_null()).cast(pl.String)
    elif kind == "s":
        text = _java_string(value, data_type, scope).fill_null("null").str.slice(0, limit)
    else:
        if kind in "xo":
            bits, code = (
                value.reinterpret(signed=False).fill_null(0),
                f"0{width}{kind}" if "0" in flags else kind,
            )
            text = pl.lit(scope.per_value(lambda number: format(number, code), bits))
        else:
            text = _signed(value, _unsigned(value, kind, flags, int(precision or 6), scope), flags, width)
        text = pl.when(value.is_null()).then(pl.lit("null"[:limit])).otherwise(text)
    text = text.str.to_uppercase() if conversion.isupper() else text
    if not width:
        return text
    return text.str.pad_end(width) if "-" in flags else text.str.pad_start(width)


@spark_function(
    Constant(STRING), ANY, aliases=["printf"], null=lambda call: call.args[0].nullable, null_intolerant=False
)
def format_string(template: str | None, *values: pl.Expr, scope: Scope) -> pl.Expr:
    """Java's printf: `%s`, `%d`, `%.2f`, `%e`, `%x`, `%o` and `%b`, with their flags and widths."""
    if template is None:
        return pl.lit(None)
    parts, end, in_turn = [], 0, itertools.count(1)
    for specifier in _SPECIFIER.finditer(template):
        parts.append(pl.lit(template[end : specifier.start()]))
        end = specifier.end()
        if specifier["conversion"] in ("%", "n"):
            parts.append(pl.lit(specifier["conversion"].replace("n", "\n")))
            continue
        position = int(specifier["position"] or next(in_turn))
        if not 1 <= position <= len(values):
            message = f"The format '{template}' has no argument for `{specifier[0]}`."
            raise IllegalArgumentException(None, message)
        value = pl.lit(scope.series(values[position - 1]))
        parts.append(_converted(specifier, value, scope.types[position], scope))
    return pl.concat_str(*parts, pl.lit(template[end:]))


def _half_even(value: float | Decimal, places: int) -> str:
    """Java's DecimalFormat prints a double's shortest digits, and looks at its bits only to break a tie."""
    shortest = Decimal(str(value))
    exact = shortest if int(shortest.as_tuple().exponent) >= -places else Decimal(value)
    return format(exact.copy_abs(), f".{places}f")


@spark_function(NUMERIC, Constant(one_of(INT, t.StringType)), returns=STRING, null=True)
def format_number(number: pl.Expr, places: int | str, *, scope: Scope) -> pl.Expr:
    """With commas and this many decimal places, or by a pattern such as `#,##0.00`. A tie rounds to even."""
    if isinstance(places, int) and places < 0:
        return pl.lit(None)
    pattern = (places or "#,##0") if isinstance(places, str) else f"#,##0.{'0' * places}"
    shape = _DECIMAL_FORMAT.fullmatch(pattern)
    if not shape or ("," in shape[2] and len(shape[2].rpartition(",")[2]) != 3):
        raise NotSimulated(f"format_number with the pattern '{pattern}'")
    prefix, before_point, required, optional, suffix = shape.groups("")

    whole, fraction = _rounded(number, len(required + optional), _half_even, scope)
    if optional:
        fraction = fraction.str.strip_chars_end("0").str.pad_end(len(required), "0")
    least = before_point.count("0") if "0" in pattern else 1
    if least == 0:  # 0.5 is `.5`, but zero is still `0`.
        whole = pl.when((whole == "0") & (fraction != "")).then(pl.lit("")).otherwise(whole)
    whole = whole.str.zfill(least) if least > 1 else whole
    whole = _with_commas(whole, scope) if "," in before_point else whole
    digits = pl.concat_str(whole, pl.lit("."), fraction).str.strip_suffix(".")

    sign = pl.when(_is_negative(number)).then(pl.lit("-" + prefix)).otherwise(pl.lit(prefix))
    double = number.cast(pl.Float64)
    text = pl.concat_str(
        sign, pl.when(double.is_infinite()).then(pl.lit("∞")).otherwise(digits), pl.lit(suffix)
    )
    return pl.when(double.is_nan()).then(pl.lit("NaN")).otherwise(text)
